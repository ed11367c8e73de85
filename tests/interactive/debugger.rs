//! Real gdb on a host, with code typed at the prompt.

use crate::support::{COMPILERS, Prompt, livecpp};
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

const FUNCTION: &str = "float place(int count) {\n    std::string label = \"typed here\";\n    int doubled = count * 2;\n    \
                        addObject(doubled, 0);\n    return doubled;\n}";

#[test]
fn gdb_stops_in_a_typed_function_and_steps_into_the_host() {
    // Where ptrace is restricted, only an ancestor may attach, unless the process itself allows it.
    const ALLOW: &str = "#include <sys/prctl.h>\nprctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);";
    for compiler in COMPILERS {
        let host = crate::support::build_project("host-example", compiler, &[]).join("host-example");
        let mut prompt = Prompt::of(livecpp(&["repl", "--json"]).arg(&host));
        prompt.ok("int early() { return 5; }");
        let advice = prompt.ok(".debug").stdout;
        prompt.ok(ALLOW);
        // It has the file name that the function will have.
        prompt.ok("1 + 1");
        prompt.ok(FUNCTION);
        let steps = [
            "break place",
            "echo attached\\n",
            "continue",
            "next",
            "next",
            "info locals",
            "step",
            "next",
            "backtrace 3",
            "list early",
            "delete",
            "detach",
        ];
        let mut gdb = Command::new("gdb");
        gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off"])
            .args(advice.split_whitespace().skip(1));
        let mut gdb =
            gdb.args(steps.iter().flat_map(|step| ["-ex", step])).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(gdb.stdout.take().unwrap());
        assert!(output.by_ref().lines().any(|line| line.unwrap() == "attached"));
        assert_eq!(prompt.value("place(21)"), "42");
        let mut seen = String::new();
        output.read_to_string(&mut seen).unwrap();
        let expected = [
            "place (count=21) at ",
            "input-3:2",
            "1\tint early() { return 5; }",
            "2\t    std::string label = \"typed here\";",
            "4\t    addObject(doubled, 0);",
            "doubled = 42",
            "addObject (x=42, y=0) at",
            "scene.cpp",
        ];
        assert!(expected.iter().all(|text| seen.contains(text)), "{compiler}\n{seen}");
        assert!(gdb.wait().unwrap().success());
        assert_eq!(prompt.value("getObjects().size()"), "1");
    }
}

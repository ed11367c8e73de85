//! tcc: when it is chosen, and what it must not get wrong.

use super::Scripts;
use crate::support::finish;

fn program(top: &str, values: &str) -> String {
    format!("#include <stdio.h>\n{top}\nint main(void) {{ printf({values}); return 0; }}\n")
}

#[test]
fn it_is_never_chosen_unasked() {
    let scripts = Scripts::new();
    scripts.write(
        "plain.c",
        program("#if 0x7fffffff + 1 > 0\n#define IT 1\n#else\n#define IT 0\n#endif", r#""%d", IT"#),
    );
    assert_eq!(scripts.output(&["plain.c"]), "1");
}

#[test]
fn when_it_is_named_its_silent_omissions_are_mended_or_refused() {
    let scripts = Scripts::new();
    let packed = "#include <sys/epoll.h>\nstruct __attribute__((packed)) P { char c; int i; };";
    scripts.write("packed.c", program(packed, r#""%zu %zu", sizeof(struct P), sizeof(struct epoll_event)"#));
    assert_eq!(scripts.output(&["--compiler", "tcc", "packed.c"]), scripts.output(&["packed.c"]));

    let vector = "typedef int v4 __attribute__((aligned(16), __vector_size__(16)));";
    scripts.write("vector.c", program(vector, "\"\"")).fails(
        &["--compiler=tcc", "vector.c"],
        1,
        "vector_size",
    );
    let avoided =
        format!("// livecpp: --compiler tcc\n#ifndef __TINYC__\n{vector}\n#endif\nint vector_size;");
    assert_eq!(
        scripts.write("avoided", program(&avoided, r#""%d", __TINYC__ > 0"#)).output(&["avoided"]),
        "1"
    );
    scripts.fails(&["--compiler", "tcc", "-fshort-enums", "packed.c"], 2, "would ignore -fshort-enums");

    scripts.write("a.cpp", "int main() {}").fails(&["--compiler", "tcc", "a.cpp"], 2, "tcc compiles only C");
    let prompt = finish(&mut scripts.command(&["repl", "--compiler", "tcc"]), "");
    assert!(prompt.status == 2 && prompt.stderr.contains("tcc compiles only C"), "{prompt:?}");
}

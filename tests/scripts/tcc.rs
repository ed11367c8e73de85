//! tcc: when it is chosen, and what it must not get wrong.

use super::Scripts;
use crate::support::finish;

fn program(top: &str, values: &str) -> String {
    format!("#include <stdio.h>\n{top}\nint main(void) {{ printf({values}); return 0; }}\n")
}

#[test]
fn by_default_it_takes_only_what_it_cannot_change() {
    let scripts = Scripts::new();
    scripts.write("own.h", "#ifdef __GNUC__\n#define IT 1\n#else\n#define IT 2\n#endif\n");
    let cases = [
        (true, "int f(int n) { return n < 2 ? 1 : n * f(n - 1); }", r#""%d", f(5)"#),
        (false, "int n; int next(void) { return ++n; }", r#""%d %d", next(), next()"#),
        (false, "typedef int v4 __attribute__((vector_size(16)));", r#""%zu", sizeof(v4)"#),
        (false, "#include \"own.h\"", r#""%d", IT"#),
        (false, "#include <sys/epoll.h>", r#""%zu", sizeof(struct epoll_event)"#),
        (false, "struct S { unsigned long a : 40; } s = {1};", r#""%d", s.a << 45 != 0"#),
        (false, "", r#""%d", __builtin_clz(1)"#),
        (false, "// livecpp: -O2", r#""1""#),
    ];
    for (number, (is_for_tcc, top, values)) in cases.into_iter().enumerate() {
        let name = format!("{number}.c");
        let log = scripts.write(&name, program(top, values)).log(&[&name]);
        let last = log.lines().rfind(|line| line.contains("script.c")).unwrap();
        assert_eq!(last.contains("tcc"), is_for_tcc, "{top}: {log}");
        assert_eq!(scripts.output(&[&name]), scripts.output(&["--compiler", "cc", &name]), "{top}");
    }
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

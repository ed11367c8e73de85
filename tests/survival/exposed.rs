//! An exposed local is never used as if it had another type.

use super::*;

#[test]
fn a_functions_own_type_is_not_taken_for_a_global_of_its_name() {
    for (compiler, flags) in COMPILERS.into_iter().flat_map(|it| [(it, THREADED), (it, POLLING)]) {
        let prompt = &mut Prompt::of(&mut repl(compiler, flags));
        eventually(|| prompt.value("frames > 0") == "true");
        assert_eq!(prompt.value("zone.size"), "1");
        for code in ["own.count", "owns[0].count"] {
            assert_has(&prompt.fails(code, "compile").error.message, "has no name outside its function");
        }
        // Without RTTI, nothing says which of the two locals has which type.
        let global = prompt.submit("global.count");
        assert_eq!(global.ok, (compiler, flags) != ("clang++", POLLING), "{}", global.error.message);
    }
}

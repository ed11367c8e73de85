//! The flags that are particular to clang.

use super::{Family, PCH_FILE};

pub const FAMILY: Family = Family {
    name: "clang++",
    plugin_flags: &[
        "-gline-tables-only",
        // The table holds symbol indices, which go stale when an object's symbols are edited.
        "-fno-addrsig",
        "-fno-caret-diagnostics",
        "-fno-crash-diagnostics",
        "-fdiagnostics-show-note-include-stack",
        "-Qunused-arguments",
    ],
    // A session keeps the headers it began with, so the PCH carries their text and is not
    // compared with the files again.
    create_pch_flags: &["-fpch-instantiate-templates", "-Xclang", "-fmodules-embed-all-files"],
    use_pch_flags: &["-Xclang", "-fno-validate-pch", "-include-pch", PCH_FILE],
};

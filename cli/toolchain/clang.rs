//! The flags that are particular to clang.

use super::{Family, PCH_FILE, PCH_OVERLAY};

pub const FAMILY: Family = Family {
    name: "clang++",
    plugin_flags: &[
        "-gline-tables-only",
        // The table holds symbol indices, which go stale when an object's symbols are edited.
        "-fno-addrsig",
        // Optimised or not, a null pointer faults, an empty loop spins and a backtrace has every call.
        "-fno-delete-null-pointer-checks",
        "-fno-finite-loops",
        "-fno-optimize-sibling-calls",
        // Nor does the level change arithmetic, a read through another type or a call of `malloc`.
        "-fwrapv",
        "-ffp-contract=off",
        "-fno-strict-aliasing",
        "-fno-builtin-malloc",
        "-fno-builtin-calloc",
        // Each variable's initialiser stays a function of its own, which can be left out.
        "-mllvm",
        "-force-attribute=_GLOBAL__sub_I_plugin.cpp:noinline",
        "-mllvm",
        "-force-attribute=_GLOBAL__sub_I_plugin.cpp:optnone",
        // A typed `#pragma pack` lies in a file of ours, which clang would say that it leaks from.
        "-Wno-pragma-pack",
        "-fno-caret-diagnostics",
        "-fno-crash-diagnostics",
        "-fdiagnostics-show-note-include-stack",
        "-Qunused-arguments",
    ],
    // With dates, clang would not know the copy of a `#pragma once` header for the one it has read.
    create_pch_flags: &["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"],
    // A session keeps the headers it began with, so clang is shown copies, whose dates differ.
    use_pch_flags: &["-ivfsoverlay", PCH_OVERLAY, "-Xclang", "-fno-validate-pch", "-include-pch", PCH_FILE],
};

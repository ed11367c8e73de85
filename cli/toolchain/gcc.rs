//! The flags that are particular to GCC.

use super::{Family, PCH_HEADER};

pub const FAMILY: Family = Family {
    name: "g++",
    plugin_flags: &[
        "-g1",
        // Unique symbols would tie a plugin's statics to those of every other plugin for good.
        "-fno-gnu-unique",
        // Other plugins change a header's statics too.
        "-fno-ipa-reference",
        "-fno-ipa-reference-addressable",
        // String literals get sections of their own, which tells them from other constants.
        "-fmerge-constants",
        // The same source must give the same bytes, since links are cached by them.
        "-gno-record-gcc-switches",
        "-frandom-seed=livecpp",
        // Optimised or not, an empty loop spins and a backtrace has every call.
        "-fno-finite-loops",
        "-fno-optimize-sibling-calls",
        // Nor does the level change arithmetic, a read through another type, a loop past an array's end, a
        // destructor's stores or an allocation.
        "-fwrapv",
        "-ffp-contract=off",
        "-fno-strict-aliasing",
        "-fno-aggressive-loop-optimizations",
        "-fno-lifetime-dse",
        "-fno-allocation-dce",
        "-fno-builtin-malloc",
        "-fno-builtin-calloc",
        // One line for each note, with no source. Since version 16 the default is a tree.
        "-fdiagnostics-plain-output",
        "-fdiagnostics-column-unit=byte",
        "-fmessage-length=0",
    ],
    create_pch_flags: &[],
    use_pch_flags: &["-Winvalid-pch", "-include", PCH_HEADER],
};

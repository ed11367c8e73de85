//! All that the tests need. To add a tool, add one line to one of these lists.

use super::tools::{self, Tool, debian};

/// From the system's packages, on Linux. A new one is `&debian("program", "package")`, where the program
/// may also be the absolute path of a file that the package holds.
pub const SYSTEM: &[&Tool] = &[
    &tools::GXX,
    // Its package brings libclang.
    &tools::CLANG,
    &tools::CLANG_ADDRESS_SANITIZER,
    &tools::CLANG_LIBCXX,
    &debian("bear", "bear"),
    &debian("ccache", "ccache"),
    &tools::CLANGD,
    &debian("gdb", "gdb"),
    &debian("make", "make"),
    &debian("meson", "meson"),
    &debian("mold", "mold"),
    &debian("pkg-config", "pkgconf"),
    &debian("tcc", "tcc"),
    &tools::CMAKE,
    &tools::NINJA,
    &tools::GOLD,
    &tools::LLD,
    &tools::LLVM_DLLTOOL,
    &tools::MINGW,
    &tools::GXX_AARCH64,
    &tools::MONO,
    &tools::MONO_COMPILER,
    &debian("/usr/include/box2d", "libbox2d-dev"),
    &debian("/usr/include/tinyxml2.h", "libtinyxml2-dev"),
];

/// What the tests in modules named `everywhere` need as well.
pub const EMULATORS: &[&Tool] = &[
    &tools::WINE,
    &debian("/usr/include/wine/wine/msvcrt", "libwine-dev"),
    &debian("qemu-aarch64", "qemu-user"),
];
/// From conda-forge, for the same tests: a program, and its package. They find it on PATH.
pub const DOTNET: (&str, &str) = ("dotnet", "dotnet-sdk");

/// From PyPI. The tests find their programs on PATH, and `python3` can import them.
pub const PYPI: &[&str] = &["jupyter_client", "jupyter_kernel_test"];
pub const PYPI_EVERYWHERE: &[&str] = &[ZIG, "unicorn"];
/// zig carries the headers of macOS, the list of what its C library exports, and the sources of libc++.
pub const ZIG: &str = "ziglang==0.17.1";

//! The system tools that tasks need, and the packages that hold them.

use crate::workspace::run_quietly;
use duct::cmd;

pub struct Tool {
    /// Best first. The later ones serve releases that lack the first one's package.
    pub variants: &'static [Variant],
    pub fedora_package: &'static str,
    pub arch_package: &'static str,
    /// Whether a variant's program can do the job on this machine.
    pub works: fn(program: &str) -> bool,
}

pub struct Variant {
    pub program: &'static str,
    pub debian_package: &'static str,
}

pub const GXX: Tool = tool(&[variant("g++", "g++")], "gcc-c++", "gcc");
pub const CMAKE: Tool = tool(&[variant("cmake", "cmake")], "cmake", "cmake");
pub const NINJA: Tool = tool(&[variant("ninja", "ninja-build")], "ninja-build", "ninja");

pub const MAKE: Tool = tool(&[variant("make", "make")], "make", "make");
pub const MOLD: Tool = tool(&[variant("mold", "mold")], "mold", "mold");
pub const MESON: Tool = tool(&[variant("meson", "meson")], "meson", "meson");
pub const BEAR: Tool = tool(&[variant("bear", "bear")], "bear", "bear");
pub const CCACHE: Tool = tool(&[variant("ccache", "ccache")], "ccache", "ccache");
pub const DPKG_SOURCE: Tool = tool(&[variant("dpkg-source", "dpkg-dev")], "dpkg-dev", "dpkg");

pub const EIGEN: Tool = headers(&[variant("/usr/include/eigen3", "libeigen3-dev")], "eigen3-devel", "eigen");
pub const NLOHMANN_JSON: Tool =
    headers(&[variant("/usr/include/nlohmann", "nlohmann-json3-dev")], "json-devel", "nlohmann-json");

/// Up to Debian 12 gold is part of binutils, which answers to this package name too.
pub const GOLD: Tool = tool(&[variant("ld.gold", "binutils-gold")], "binutils-gold", "binutils");

pub const CLANG: Tool =
    tool(&[variant("clang++-19", "clang-19"), variant("clang++", "clang")], "clang", "clang");

pub const LLD: Tool = tool(&[variant("lld-link-19", "lld-19"), variant("lld-link", "lld")], "lld", "lld");
pub const LLVM_DLLTOOL: Tool =
    tool(&[variant("llvm-dlltool-19", "llvm-19"), variant("llvm-dlltool", "llvm")], "llvm", "llvm");
pub const WINE: Tool = tool(&[variant("wine", "wine")], "wine", "wine");

pub const MINGW: Tool = tool(
    &[variant("x86_64-w64-mingw32-g++", "g++-mingw-w64-x86-64-posix")],
    "mingw64-gcc-c++",
    "mingw-w64-gcc",
);

pub const CLANG_FORMAT: Tool = tool(
    &[variant("clang-format-19", "clang-format-19"), variant("clang-format", "clang-format")],
    "clang-tools-extra",
    "clang",
);

pub const CLANG_TIDY: Tool = tool(
    &[variant("clang-tidy-19", "clang-tidy-19"), variant("clang-tidy", "clang-tidy")],
    "clang-tools-extra",
    "clang",
);

pub const CLANG_REPL: Tool = tool(
    &[variant("clang-repl-22", "clang-tools-22"), variant("clang-repl", "clang-tools")],
    "clang-tools-extra",
    "clang",
);

pub const CLANG_ADDRESS_SANITIZER: Tool = Tool {
    variants: &[variant("clang++-19", "libclang-rt-19-dev"), variant("clang++", "libclang-rt-dev")],
    fedora_package: "compiler-rt",
    arch_package: "compiler-rt",
    works: |compiler| links_with(compiler, "-fsanitize=address"),
};

pub const CLANG_LIBCXX: Tool = Tool {
    variants: &[variant("clang++-19", "libc++-19-dev"), variant("clang++", "libc++-dev")],
    fedora_package: "libcxx-devel",
    arch_package: "libc++",
    works: |compiler| links_with(compiler, "-stdlib=libc++"),
};

/// A library whose `program` is the folder of its headers.
const fn headers(
    variants: &'static [Variant],
    fedora_package: &'static str,
    arch_package: &'static str,
) -> Tool {
    Tool { variants, fedora_package, arch_package, works: |folder| std::path::Path::new(folder).is_dir() }
}

const fn tool(
    variants: &'static [Variant],
    fedora_package: &'static str,
    arch_package: &'static str,
) -> Tool {
    Tool { variants, fedora_package, arch_package, works: is_on_path }
}

const fn variant(program: &'static str, debian_package: &'static str) -> Variant {
    Variant { program, debian_package }
}

pub fn is_on_path(program: &str) -> bool {
    which::which(program).is_ok()
}

fn links_with(compiler: &str, flag: &str) -> bool {
    let link = cmd!(compiler, flag, "-xc++", "-", "-o", "/dev/null");
    run_quietly(link.stdin_bytes("int main() {}")).is_ok()
}

//! The system tools that tasks need, and the packages that hold them.

use crate::workspace::run_quietly;
use duct::cmd;
use std::path::Path;

pub struct Tool {
    pub best: Variant,
    /// For releases that lack the best one's package.
    pub fallback: Option<Variant>,
    pub fedora_package: &'static str,
    pub arch_package: &'static str,
    /// Whether a variant's program can do the job on this machine.
    pub works: fn(program: &str) -> bool,
}

#[derive(Clone, Copy)]
pub struct Variant {
    pub program: &'static str,
    pub debian_package: &'static str,
}

pub const GXX: Tool = tool(&[variant("g++", "g++")], "gcc-c++", "gcc");
pub const GXX_AARCH64: Tool = debian("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu");
pub const CMAKE: Tool = tool(&[variant("cmake", "cmake")], "cmake", "cmake");
pub const NINJA: Tool = tool(&[variant("ninja", "ninja-build")], "ninja-build", "ninja");

pub const GIT: Tool = debian("git", "git");
pub const DPKG_SOURCE: Tool = tool(&[variant("dpkg-source", "dpkg-dev")], "dpkg-dev", "dpkg");

pub const EIGEN: Tool = tool(&[variant("/usr/include/eigen3", "libeigen3-dev")], "eigen3-devel", "eigen");
pub const NLOHMANN_JSON: Tool =
    tool(&[variant("/usr/include/nlohmann", "nlohmann-json3-dev")], "json-devel", "nlohmann-json");

/// Up to Debian 12 gold is part of binutils, which answers to this package name too.
pub const GOLD: Tool = tool(&[variant("ld.gold", "binutils-gold")], "binutils-gold", "binutils");

pub const CLANG: Tool =
    tool(&[variant("clang++-19", "clang-19"), variant("clang++", "clang")], "clang", "clang");

pub const LLD: Tool = tool(&[variant("lld-link-19", "lld-19"), variant("lld-link", "lld")], "lld", "lld");
pub const LLVM_DLLTOOL: Tool =
    tool(&[variant("llvm-dlltool-19", "llvm-19"), variant("llvm-dlltool", "llvm")], "llvm", "llvm");
pub const WINE: Tool = tool(&[variant("wine", "wine")], "wine", "wine");

pub const MONO: Tool = tool(&[variant("mono", "mono-runtime")], "mono-core", "mono");
pub const MONO_COMPILER: Tool = tool(&[variant("mcs", "mono-mcs")], "mono-core", "mono");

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

pub const CLANGD: Tool =
    tool(&[variant("clangd-19", "clangd-19"), variant("clangd", "clangd")], "clang-tools-extra", "clang");

pub const CLANG_REPL: Tool = tool(
    &[variant("clang-repl-22", "clang-tools-22"), variant("clang-repl", "clang-tools")],
    "clang-tools-extra",
    "clang",
);

pub const CLANG_ADDRESS_SANITIZER: Tool = Tool {
    best: variant("clang++-19", "libclang-rt-19-dev"),
    fallback: Some(variant("clang++", "libclang-rt-dev")),
    fedora_package: "compiler-rt",
    arch_package: "compiler-rt",
    works: |compiler| links_with(compiler, "-fsanitize=address"),
};

pub const CLANG_LIBCXX: Tool = Tool {
    best: variant("clang++-19", "libc++-19-dev"),
    fallback: Some(variant("clang++", "libc++-dev")),
    fedora_package: "libcxx-devel",
    arch_package: "libc++",
    works: |compiler| links_with(compiler, "-stdlib=libc++"),
};

/// Debian's Python cannot make a virtual environment by itself.
pub const PYTHON: Tool = Tool {
    works: |python| run_quietly(cmd!(python, "-c", "import ensurepip")).is_ok(),
    ..tool(&[variant("python3", "python3-venv")], "python3", "python")
};

/// A tool whose package has one name everywhere, as far as is known.
pub const fn debian(program: &'static str, package: &'static str) -> Tool {
    tool(&[variant(program, package)], package, package)
}

/// The best variant comes first. A program may be an absolute path, such as a library's folder of headers.
const fn tool(variants: &[Variant], fedora_package: &'static str, arch_package: &'static str) -> Tool {
    let fallback = if let [_, fallback] = variants { Some(*fallback) } else { None };
    let works =
        |program: &str| is_on_path(program) || program.starts_with('/') && Path::new(program).exists();
    Tool { best: variants[0], fallback, fedora_package, arch_package, works }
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

//! DLLs link against our import libraries, and run.

use super::{FREESTANDING, run, windows_host};
use crate::support::{Project, finish};

const MINGW: &str = "x86_64-w64-mingw32-g++";

#[test]
fn other_architectures_import_every_name_as_it_is_exported() {
    let project = Project::unpack("portable", "g++");
    for target in ["i686-pc-windows-msvc", "i686-w64-windows-gnu", "aarch64-pc-windows-msvc"] {
        let is_mingw = target.ends_with("gnu");
        windows_host(&project, target, "", "host.exe");
        run(&project, &format!("clang++ --target={target} {FREESTANDING} plugin.cpp"));
        let exports = run(&project, "llvm-readobj --coff-exports host.exe");
        let lld = format!(
            "lld-link {} /dll /noentry /nodefaultlib /out:plugin.dll",
            if is_mingw { "-lldmingw" } else { "" }
        );
        let gnu_ld = is_mingw.then_some(("gnu", "ld -m i386pe -shared -e 0 -o plugin.dll"));
        for (flavor, link) in [("msvc", &*lld), ("gnu", &*lld)].into_iter().chain(gnu_ld) {
            run(&project, &format!("livecpp implib host.exe -o host.lib --flavor {flavor}"));
            run(&project, &format!("{link} plugin.o host.lib"));
            let imports = run(&project, "llvm-readobj --coff-imports plugin.dll");
            let names =
                imports.lines().filter_map(|line| line.trim().strip_prefix("Symbol: ")?.split(' ').next());
            let found = names.filter(|name| exports.contains(&format!("Name: {name}\n"))).count();
            assert_eq!(found, if target.starts_with("i686") { 8 } else { 6 }, "{target} {flavor}\n{imports}");
            assert!(imports.contains("Name: host.exe\n"), "{imports}");
        }
    }
}

#[test]
fn data_is_marked_and_what_cannot_work_is_refused() {
    let project = Project::unpack("portable", "g++");
    let flags = "/dll /export:main,@99,NONAME /export:beep=kernel32.Beep";
    windows_host(&project, "x86_64-pc-windows-msvc", flags, "host.dll");
    run(&project, "livecpp implib host.dll -o host.lib --def host.def");
    let def = project.read("host.def");
    for line in
        ["LIBRARY \"host.dll\"\n", "\"level\" DATA\n", "\"?limit@@3HB\" DATA\n", "\"twice\"\n", "\"beep\"\n"]
    {
        assert!(def.contains(line), "{def}");
    }
    run(&project, "llvm-dlltool -m i386:x86-64 -d host.def -l theirs.lib");
    let members = |file: &str| run(&project, &format!("llvm-readobj {file}")).replace(file, "");
    assert_eq!(members("host.lib"), members("theirs.lib"));

    project.refuses(&["implib", "host.dll", "-o", "./host.dll"], "name another file");
    project.refuses(&["implib", env!("CARGO_BIN_EXE_livecpp"), "-o", "out.a"], "not a Windows");
    project.write("bare.cpp", "int main() {}");
    run(&project, &format!("{MINGW} bare.cpp -o bare.exe"));
    project.refuses(&["implib", "bare.exe", "-o", "out.a"], "--export-all-symbols");

    // The C runtime supplies this configuration, whose metadata pointer is the only sign of ARM64EC.
    let configuration = ".section .rdata,\"dr\"\n.globl _load_config_used\n.p2align 3\n_load_config_used:\n\
                         .word 320\n.fill 196,1,0\n.xword _load_config_used\n.fill 112,1,0\n";
    project.write("hybrid.s", configuration);
    run(&project, "clang++ --target=arm64ec-pc-windows-msvc -c hybrid.s");
    run(&project, "lld-link /machine:arm64ec hybrid.o /dll /noentry /nodefaultlib /out:hybrid.dll");
    project.refuses(&["implib", "hybrid.dll", "-o", "out.a"], "arm64ec");
    assert!(!project.root.join("out.a").exists());
}

mod everywhere {
    use super::*;
    use crate::support::SCRATCH;
    use std::process::Command;

    /// The host exits with 42 if the plugin called its function and its virtual, and shares its data.
    #[track_caller]
    fn check_under_wine(project: &Project, host: &str) {
        let mut wine = Command::new("wine");
        wine.arg(host).current_dir(&project.root).env("WINEPREFIX", format!("{SCRATCH}/wine"));
        wine.env("WINEDEBUG", "-all")
            .env("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe=")
            .env_remove("DISPLAY");
        let finished = finish(&mut wine, "");
        assert_eq!(finished.status, 42, "{finished:?}");
        fs_err::remove_file(project.root.join("plugin.dll")).unwrap();
    }

    #[test]
    fn plugins_of_gnu_ld_and_lld_link_run_under_wine() {
        let project = Project::unpack("portable", "g++");
        let static_runtime = "-static -fno-rtti -fno-threadsafe-statics";
        project.edit("host.cpp", "extern \"C\" void __main() {}", "");
        run(&project, &format!("{MINGW} {static_runtime} -DRUNS host.cpp -o built.exe"));
        // The old file stays, so a plugin that imported from it would find a second copy.
        run(&project, "cp built.exe renamed-1.0.exe");
        run(&project, "livecpp implib renamed-1.0.exe -o libhost.a");
        for source in ["plugin.cpp", "thunks.cpp"] {
            run(&project, &format!("{MINGW} {static_runtime} -shared {source} -L. -lhost -o plugin.dll"));
            check_under_wine(&project, "renamed-1.0.exe");
        }

        let kernel = run(&project, &format!("{MINGW} -print-file-name=libkernel32.a"));
        let compile =
            format!("clang++ --target=x86_64-pc-windows-msvc {FREESTANDING} -DRUNS host.cpp plugin.cpp");
        run(&project, &compile);
        run(&project, &format!("lld-link host.o {kernel} /nodefaultlib /noimplib /entry:main /out:msvc.exe"));
        for flavor in ["msvc", "gnu"] {
            run(&project, &format!("livecpp implib msvc.exe -o host.lib --flavor {flavor}"));
            run(&project, "lld-link plugin.o host.lib /dll /noentry /nodefaultlib /out:plugin.dll");
            check_under_wine(&project, "msvc.exe");
        }
    }
}

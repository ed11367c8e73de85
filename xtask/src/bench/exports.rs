//! Listing the exports of libLLVM beside nm, and writing an import library beside llvm-dlltool.

use super::report::{self, median, verdict};
use crate::setup::{self, tools};
use anyhow::{Context, Result, ensure};
use duct::{Expression, cmd};
use std::path::Path;
use std::time::Instant;

const TARGET_SPEED_UP: f64 = 2.0;
const EXPORTS: usize = 20_000;

pub fn run(livecpp: &Path, clang: &str, rounds: u32) -> Result<()> {
    let [dlltool, lld_link] = setup::require([&tools::LLVM_DLLTOOL, &tools::LLD])?;
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let mut rows = vec![["Job", "Peer", "Peer's time", "livecpp"].map(String::from)];
    let mut compare = |job: String, peer_name: &str, peer: Expression, ours: Expression| -> Result<()> {
        let (mut theirs, mut own) = (Vec::new(), Vec::new());
        for _ in 0..=rounds {
            theirs.push(time(&peer.dir(folder))?);
            own.push(time(&ours.dir(folder))?);
        }
        let [theirs, own] = [theirs, own].map(|times| median(times[1..].to_vec()).unwrap_or(f64::NAN));
        let result = format!("{own:.0} ({:.1}x, {})", theirs / own, verdict(theirs / own >= TARGET_SPEED_UP));
        rows.push([job, format!("`{peer_name}`"), format!("{theirs:.0}"), result]);
        Ok(())
    };

    let libraries = cmd!("ldd", which::which(dlltool)?).read()?;
    let llvm = libraries.split_whitespace().find(|word| word.contains("/libLLVM"));
    let llvm = llvm.with_context(|| format!("{dlltool} does not use a shared libLLVM"))?;
    let (nm, list) =
        (cmd!("nm", "-DC", "--defined-only", llvm), cmd!(livecpp, "check-exports", llvm, "--list"));
    ensure!(list.read()?.contains("\nllvm::Module::dump() const\n"), "the list of {llvm} is wrong");
    compare(
        format!("List libLLVM's {} exports", nm.read()?.lines().count()),
        "nm -DC --defined-only",
        nm,
        list,
    )?;

    let definition = |n| match n % 10 {
        0 => format!("__declspec(dllexport) int counter_{n};\n"),
        _ => format!("__declspec(dllexport) int update_{n}(Scene&, float) {{ return 0; }}\n"),
    };
    let definitions: String = (0..EXPORTS).map(definition).collect();
    let source = format!(
        "namespace engine {{ struct Scene;\n{definitions}}}\nint main() {{}}\nextern \"C\" {{ int _fltused; }}\n"
    );
    fs_err::write(folder.join("host.cpp"), source)?;
    cmd!(clang, "--target=x86_64-pc-windows-msvc", "-c", "host.cpp").dir(folder).run()?;
    cmd!(lld_link, "host.o", "/nodefaultlib", "/noimplib", "/entry:main", "/out:host.exe")
        .dir(folder)
        .run()?;
    cmd!(livecpp, "implib", "host.exe", "--def", "host.def").dir(folder).run()?;
    for flavor in ["msvc", "gnu"] {
        let peer = cmd!(dlltool, "-m", "i386:x86-64", "-d", "host.def", "-l", "theirs.lib");
        let ours = cmd!(livecpp, "implib", "host.exe", "-o", "ours.lib", "--flavor", flavor);
        compare(format!("Import library for {EXPORTS} exports, {flavor}"), dlltool, peer, ours)?;
        let imports = cmd!("nm", "--print-armap", "ours.lib").dir(folder).stderr_null().unchecked().read()?;
        let indexed =
            imports.lines().filter(|line| line.starts_with("__imp_") && line.contains(" in ")).count();
        ensure!(indexed == EXPORTS, "the {flavor} import library has {indexed} imports");
    }
    println!("## Exports\n");
    println!("Milliseconds: the median of {rounds} after one untimed run. The target is {TARGET_SPEED_UP}x.");
    println!(
        "livecpp uses every core, and the peers one. llvm-dlltool is given a .def file, and writes short imports.\n"
    );
    report::print_table(&rows);
    Ok(())
}

fn time(command: &Expression) -> Result<f64> {
    let start = Instant::now();
    command.stdout_null().run()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

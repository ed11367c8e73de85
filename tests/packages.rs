//! Each way to install livecpp, used outside the checkout. `cargo xtask ci packages` builds the packages and
//! runs these.
#![cfg(target_os = "linux")]

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;
use support::{ROOT, SCRATCH, finish, on_path, succeed};

fn target_dir() -> &'static Path {
    Path::new(SCRATCH).parent().unwrap()
}

fn package(ending: &str) -> PathBuf {
    let files = fs_err::read_dir(target_dir().join("dist")).expect("run this with `cargo xtask ci packages`");
    files.map(|file| file.unwrap().path()).find(|path| path.to_string_lossy().ends_with(ending)).unwrap()
}

/// Starts a project in a new folder with the livecpp in `prefix`, and uses its prompt.
#[track_caller]
fn check_first_use(prefix: &Path, search_path: &std::ffi::OsStr) {
    let project = tempfile::tempdir().unwrap();
    let livecpp = |arguments: &[&str]| {
        let mut command = Command::new(prefix.join("bin/livecpp"));
        command.args(arguments).current_dir(&project).env("PATH", search_path).env_remove("CXX");
        succeed(command.env("LIVECPP_CACHE_DIR", prefix.join("cache")))
    };
    livecpp(&["init", "--yes"]);
    let printed = livecpp(&["repl", "-e", "world.name = \"Mars\";", "-e", "greet()"]);
    assert!(printed.contains("\"Hello, Mars!\""), "{printed}");
}

#[track_caller]
fn check_share(share: &Path) {
    let read = |name| fs_err::read_to_string(share.join(name)).unwrap();
    assert_eq!(read("doc/livecpp/LICENSE"), fs_err::read_to_string(format!("{ROOT}/LICENSE")).unwrap());
    assert!(
        read("man/man1/livecpp.1").contains(".TH livecpp 1")
            && read("man/man1/livecpp-repl.1").contains("attach")
    );
    assert!(read("zsh/site-functions/_livecpp").starts_with("#compdef livecpp"));
    let complete = r#"source "$0"; COMP_WORDS=(livecpp repl --atta); COMP_CWORD=2; _livecpp livecpp --atta repl; echo $COMPREPLY"#;
    let script = share.join("bash-completion/completions/livecpp");
    assert_eq!(succeed(Command::new("bash").args(["-c", complete]).arg(script)), "--attach\n");
}

#[test]
fn the_archive_holds_what_cargo_installs_from_the_crate() {
    let prefix = tempfile::tempdir().unwrap();
    succeed(
        Command::new("tar")
            .args(["--strip-components=1", "-xzf"])
            .arg(package(".tar.gz"))
            .current_dir(&prefix),
    );
    check_share(&prefix.path().join("share"));
    check_first_use(prefix.path(), &std::env::var_os("PATH").unwrap());
}

#[test]
fn pipx_brings_all_but_the_compiler() {
    let folder = tempfile::Builder::new().prefix("livecpp").tempdir().unwrap();
    let (prefix, compiler) = (folder.path(), folder.path().join("compiler"));
    let mut pipx = Command::new("pipx");
    for (variable, name) in [("PIPX_HOME", "pipx"), ("PIPX_BIN_DIR", "bin"), ("PIPX_MAN_DIR", "man")] {
        pipx.env(variable, prefix.join(name));
    }
    succeed(pipx.arg("install").arg(package(".whl")));
    check_share(&prefix.join("pipx/venvs/livecpp/share"));
    assert!(prefix.join("man/man1/livecpp.1").exists());

    fs_err::create_dir(&compiler).unwrap();
    for tool in ["cc", "c++", "as", "ld", "ar", "ranlib", "objcopy"] {
        std::os::unix::fs::symlink(on_path(tool), compiler.join(tool)).unwrap();
    }
    check_first_use(prefix, compiler.as_os_str());
    let doctor = finish(
        Command::new(prefix.join("bin/livecpp"))
            .arg("doctor")
            .current_dir(prefix)
            .env("PATH", compiler)
            .env("LIVECPP_CACHE_DIR", prefix.join("cache")),
        "",
    );
    assert!(doctor.status == 0 && doctor.stdout.contains("venvs/livecpp/bin/ninja"), "{doctor:?}");
}

#[test]
fn cargo_installs_it_from_git() {
    // A repository of the files as they are now, committed or not.
    let repository = Path::new(SCRATCH).join("livecpp.git");
    let _ = std::fs::remove_dir_all(&repository);
    succeed(Command::new("git").args(["init", "--bare"]).arg(&repository));
    for arguments in [&["add", "--all"][..], &["commit", "--no-gpg-sign", "--message=Now"]] {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@invalid", "--work-tree", ROOT]);
        succeed(git.args(arguments).current_dir(ROOT).env("GIT_DIR", &repository));
    }
    let prefix = tempfile::tempdir().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "install",
        "--locked",
        "--debug",
        "--all-features",
        "--git",
        &format!("file://{}", repository.display()),
        "livecpp",
    ]);
    // Debug information would only make the build slower.
    cargo.args(["debug=false", "strip=true"].map(|it| format!("--config=profile.dev.package.livecpp.{it}")));
    cargo.arg("--root").arg(prefix.path()).arg("--target-dir").arg(target_dir());
    succeed(cargo.current_dir(&prefix).env("CARGO_INCREMENTAL", "0"));
    check_first_use(prefix.path(), &std::env::var_os("PATH").unwrap());
}

//! The Jupyter kernel, under the real jupyter_client and jupyter_kernel_test.

use crate::support::{ROOT, build_project, finish, folder, livecpp, succeed};
use serde_json::json;
use std::path::Path;
use std::process::Command;

#[test]
fn jupyter_works_the_installed_kernels() {
    let (data, example) = (folder(), build_project("host-example", "g++", &[]));
    let install = |arguments: &[&str]| {
        let mut command = livecpp(&["kernel", "--install"]);
        succeed(command.args(arguments).env("JUPYTER_DATA_DIR", data.path()).current_dir(&example))
    };
    install(&[]);
    install(&["./host-example"]);
    let mut python = Command::new("python3");
    python.arg("-B").arg(Path::new(ROOT).join("tests/interactive/jupyter.py")).current_dir(&data);
    python.envs(livecpp(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
    succeed(
        python.env_remove("CXX").env("JUPYTER_DATA_DIR", data.path()).env("JUPYTER_RUNTIME_DIR", data.path()),
    );
}

#[test]
fn the_kernel_refuses_an_open_or_unsigned_connection() {
    let folder = folder();
    let file = folder.path().join("connection.json");
    for (ip, key, words) in [("0.0.0.0", "secret", "only on loopback"), ("127.0.0.1", "", "only signed")] {
        let connection = json!({
            "ip": ip, "key": key, "transport": "tcp", "signature_scheme": "hmac-sha256",
            "shell_port": 0, "iopub_port": 0, "stdin_port": 0, "control_port": 0, "hb_port": 0,
        });
        fs_err::write(&file, connection.to_string()).unwrap();
        let finished = finish(livecpp(&["kernel", "-f"]).arg(&file), "");
        assert!(finished.status == 2 && finished.stderr.contains(words), "{finished:?}");
    }
}

#[test]
fn installing_leaves_another_kernel_alone() {
    let prefix = folder();
    let theirs = prefix.path().join("share/jupyter/kernels/python3/kernel.json");
    fs_err::create_dir_all(theirs.parent().unwrap()).unwrap();
    fs_err::write(&theirs, "{}").unwrap();
    for (name, words) in [("Python3", "another program's"), ("../up", "ASCII letters")] {
        let finished =
            finish(livecpp(&["kernel", "--install", "--name", name, "--prefix"]).arg(prefix.path()), "");
        assert!(finished.status == 2 && finished.stderr.contains(words), "{finished:?}");
    }
    assert_eq!(fs_err::read_to_string(theirs).unwrap(), "{}");
}

//! Registers the kernel with Jupyter.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::path::{Path, PathBuf};

/// `arguments` follow the connection file on the kernel's command line. Returns the kernel's folder.
pub fn install(name: &str, arguments: &[String], prefix: Option<&Path>) -> Result<PathBuf> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_allowed),
        "Jupyter cannot call a kernel `{name}`; give --name ASCII letters and digits, with . _ or - between them"
    );
    let data = prefix.map(|prefix| prefix.join("share/jupyter")).or_else(data_folder);
    let folder =
        data.context("there is no home folder; give --prefix")?.join("kernels").join(name.to_lowercase());
    let file = folder.join("kernel.json");
    ensure!(
        std::fs::read_to_string(&file).map_or(!file.exists(), |old| old.contains("livecpp")),
        "{} is another program's kernel; choose another --name",
        folder.display()
    );
    let program = std::env::current_exe()?;
    let program = program.to_str().context("Jupyter needs livecpp at a path that is UTF-8")?;
    let command = [program, "kernel", "--connection-file", "{connection_file}"];
    let specification = json!({
        "argv": Vec::from_iter(command.into_iter().chain(arguments.iter().map(String::as_str))),
        "display_name": format!("C++ ({name})"),
        "language": "c++",
        "interrupt_mode": "message",
        "metadata": {"installed_by": "livecpp"},
    });
    fs_err::create_dir_all(&folder)?;
    crate::whole_file::write(&file, format!("{specification:#}\n").as_bytes())
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(folder)
}

/// The user's, by Jupyter's rules.
fn data_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("JUPYTER_DATA_DIR").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| match std::env::consts::OS {
        "macos" => Some(dirs::home_dir()?.join("Library/Jupyter")),
        _ => Some(dirs::data_dir()?.join("jupyter")),
    })
}

//! Keeps the options given to `livecpp init` in livecpp.toml.

use std::path::{Path, PathBuf};

use anyhow::Result;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Value};

use super::Request;
use crate::project::normalised;
use crate::project::settings::Settings;

pub fn create(root: &Path, target: &str, request: &Request) -> Result<String> {
    Ok(include_str!("../../../templates/livecpp.toml").to_owned() + &update("", root, target, request)?)
}

/// Changes only the keys for which `request` has something new.
pub fn update(text: &str, root: &Path, target: &str, request: &Request) -> Result<String> {
    let kept = Settings::read(root)?;
    let (build, run) = (request.build, request.run);
    let in_project = |path: &Option<PathBuf>| -> Result<Option<String>> {
        let path = path.as_ref().map(std::path::absolute).transpose()?.map(|path| normalised(&path));
        Ok(path.map(|path| match path.strip_prefix(root) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            inside => inside.unwrap_or(&path).display().to_string(),
        }))
    };
    let texts = [
        ("target", kept.target.is_none().then(|| target.to_owned())),
        ("build_dir", in_project(&build.build_dir)?),
        ("preset", build.preset.clone()),
        ("config", build.config.clone()),
        ("cwd", in_project(&run.cwd)?),
    ];

    let body = text.trim_start_matches('\u{feff}');
    let mut document: DocumentMut = body.parse()?;
    let untouched = document.to_string();
    for (key, given) in texts {
        if let Some(given) = given.filter(|given| document.get(key).and_then(Item::as_str) != Some(given)) {
            document[key] = toml_edit::value(given);
        }
    }
    for argument in build.cmake_args.iter().filter(|argument| !kept.cmake_args.contains(argument)) {
        let list = document["cmake_args"].or_insert(Array::new().into());
        list.as_array_mut().into_iter().for_each(|list| list.push(argument));
    }
    let host_args: Vec<_> = run.args.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    if !host_args.is_empty() && host_args != kept.args {
        document["args"] = Array::from_iter(host_args).into();
    }
    if run.paused && !kept.paused {
        document["paused"] = true.into();
    }
    for (name, value) in run.env.iter().filter(|(name, value)| kept.env.get(name) != Some(value)) {
        document["env"].or_insert(InlineTable::new().into())[name] = Value::from(value).into();
    }

    let updated = document.to_string();
    if updated == untouched {
        return Ok(text.to_owned());
    }
    let updated =
        if body.contains("\r\n") { updated.replace("\r\n", "\n").replace('\n', "\r\n") } else { updated };
    Ok(text[..text.len() - body.len()].to_owned() + &updated)
}

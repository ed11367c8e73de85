//! Binds a library's C++ API for C#: a shim that its own compiler builds, and classes that call the shim.
//!
//! The compiler is the judge of what can be bound. Each part of the shim that it refuses, or that needs
//! a symbol which the library lacks, is left out of the next plan with that reason.

mod choice;
mod compiler;
mod csharp;
mod library;
mod output;
mod plan;
mod refusals;
mod shim;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use crate::build::progress::{explain, with_spinner};
use crate::headers::{self, Api};
use crate::toolchain::Request;
use choice::Choice;
use compiler::Compiler;
use library::Libraries;
use plan::{Plan, names};

pub const LEFT_OUT_FILE: &str = "left-out.txt";

pub struct Job {
    pub headers: Vec<PathBuf>,
    /// At least one.
    pub libraries: Vec<PathBuf>,
    pub out: PathBuf,
    pub namespace: Option<String>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub toolchain: Request,
    pub flags: Vec<String>,
}

pub struct Summary {
    pub namespace: String,
    pub classes: usize,
    pub members: usize,
    /// A line for each, with the reason.
    pub left_out: Vec<String>,
}

pub fn csharp(job: &Job) -> Result<Summary> {
    if let Some(namespace) = &job.namespace {
        let is_name = |part: &str| {
            names::word(part) == part && names::escaped(part) == part && !names::reserved().contains(part)
        };
        ensure!(
            namespace.split('.').all(is_name),
            "`{namespace}` cannot be the C# namespace; write one such as Studio.Physics"
        );
    }
    ensure!(!job.out.is_file(), "{} is a file; give --out a folder", job.out.display());
    let libraries = Libraries::read(&job.libraries)?;
    let compiler = Compiler::new(&libraries, &job.toolchain, &job.flags)?;
    let flags = [compiler.parser_flags(), vec!["-fparse-all-comments".to_owned()]].concat();
    let api = headers::read_through_umbrellas(
        &job.headers,
        &compiler.prelude,
        &flags,
        compiler.toolchain.system_folders(),
    )?;
    ensure!(!api.is_empty(), "the headers declare nothing to bind; name those that do, or their folder");
    ensure_fits(&api, &libraries)?;
    let choice = Choice::new(&api, &job.include, &job.exclude)?;

    let (plan, csharp, (shim_file, shim)) = with_spinner("Building the shim", || {
        let includes = headers::source(&job.headers, &compiler.prelude)?;
        let mut refused = BTreeMap::new();
        loop {
            let inputs = plan::Inputs {
                api: &api,
                libraries: &libraries,
                choice: &choice,
                namespace: job.namespace.as_deref(),
                refused: &refused,
            };
            let plan = plan::plan(&inputs);
            let csharp = csharp::files(&plan);
            let source = shim::source(&plan, &includes, csharp.fingerprint);
            let mut more = refusals::mistakes(&source, &compiler)?;
            if more.is_empty() {
                let object = compiler.compile(&source.text)?;
                more = refusals::unreachable(&plan, &object, &libraries, &api);
                if more.is_empty() {
                    let shim = compiler.link(&object, &csharp::shim_name(&plan))?;
                    return anyhow::Ok((plan, csharp, shim));
                }
            }
            for (key, reason) in more {
                explain(format_args!("leaving out {key}: {reason}"));
                ensure!(refused.insert(key, reason.clone()).is_none(), "the shim cannot be built: {reason}");
            }
        }
    })?;

    let summary = summary(&plan);
    let mut files =
        BTreeMap::from_iter(csharp.texts.into_iter().map(|(name, text)| (name, text.into_bytes())));
    let listed = String::from_iter(summary.left_out.iter().flat_map(|line| [line, "\n"]));
    files.insert(LEFT_OUT_FILE.to_owned(), format!("# {}\n{listed}", csharp::MARK).into_bytes());
    files.insert(shim_file, shim);
    output::write(&job.out, &files)?;
    Ok(summary)
}

/// The wrong library would otherwise give a binding of the inline code alone.
fn ensure_fits(api: &Api, libraries: &Libraries) -> Result<()> {
    let is_needed = |it: &&headers::Function| {
        it.definition == headers::Definition::Elsewhere
            && it.dispatch == headers::Dispatch::Direct
            && it.declaration.access == headers::Access::Public
    };
    let Some(first) = api.all_functions().find(is_needed) else { return Ok(()) };
    if api.all_functions().any(|it| libraries.check(&it.symbols).is_ok()) {
        return Ok(());
    }
    let cure = match libraries.check(std::slice::from_ref(&first.declaration.name)) {
        Ok(()) => "it has them with C linkage, so put the header's functions inside `extern \"C\"`",
        Err(_) => "name the right library, or ask `livecpp check-exports --header` why",
    };
    bail!(
        "{} exports none of the headers' functions, such as `{}`; {cure}",
        libraries.main().file_name(),
        first.declaration.qualified_name()
    )
}

fn summary(plan: &Plan) -> Summary {
    let left_out = plan.left_out.iter().map(|it| {
        format!(
            "{}:{}: {}: {}",
            it.file.file_name().unwrap_or_default().display(),
            it.line,
            it.name,
            it.reason
        )
    });
    Summary {
        namespace: plan.root.clone(),
        classes: plan.classes.iter().filter(|it| it.declaration.is_some()).count(),
        members: plan
            .classes
            .iter()
            .map(|it| it.constructors.len() + it.methods.len() + it.fields.len())
            .sum(),
        left_out: left_out.collect(),
    }
}

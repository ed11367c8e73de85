//! Checks that plugins can reach what they should in a binary or a host, and says why they cannot.

mod baseline;
mod browse;
mod build_files;
mod cause;
mod declared;
mod duplicates;
mod evidence;
mod list;
mod needs;
mod pattern;
pub mod report;
mod rules;
mod subject;

pub use browse::Api;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::binary::{names, readable};
use cause::{Cause, Kind};
use evidence::Evidence;
pub use list::list;
pub use needs::{Declared, target_flag};
pub use pattern::{Pattern, Spellings};
use report::{Finding, Report};
pub use subject::Subject;

pub struct Rules {
    pub require: Vec<Pattern>,
    pub forbid: Vec<Pattern>,
    /// Findings about a name that matches are dropped.
    pub ignore: Vec<Pattern>,
    pub declared: Option<Declared>,
    pub baseline: Option<PathBuf>,
    /// Write the baseline rather than compare with it.
    pub update: bool,
}

/// One run of the rules.
struct Check<'a> {
    subject: &'a Subject,
    evidence: &'a dyn Fn() -> &'a Evidence<'a>,
    report: Report,
}

pub fn check(subject: &Subject, rules: &Rules) -> Result<Report> {
    // Gathered only if something is missing.
    let evidence = OnceCell::new();
    let evidence = || evidence.get_or_init(|| Evidence::gather(subject, |_| true));
    let mut check = Check { subject, evidence: &evidence, report: Report::new(&subject.main().path) };
    check.runtime();
    check.export_limit();
    check.patterns(&rules.require, &rules.forbid);
    if let Some(declared) = &rules.declared {
        check.declarations(declared)?;
    }
    check.duplicates(rules.declared.as_ref());
    match &rules.baseline {
        Some(file) if rules.update => check.update_baseline(file)?,
        Some(file) => check.baseline(file)?,
        None => {}
    }
    check.report.ignore(&rules.ignore);
    Ok(check.report)
}

/// For each symbol that a running host lacks, the reason and the cure.
/// `modules` are its executable and libraries.
pub fn explain(pid: u32, modules: &[&Path], symbols: &[String]) -> Result<Vec<(String, String)>> {
    let subject = Subject::running(pid, modules)?;
    // A large host has too many symbols to demangle while the user waits.
    let words = symbols.iter().map(|symbol| {
        let own_name = names::entity(symbol).and_then(|mut entity| entity.path.pop());
        own_name.filter(|name| symbol.contains(name)).unwrap_or_default()
    });
    let words: Vec<_> = words.collect();
    let evidence = Evidence::gather(&subject, |symbol| words.iter().any(|word| symbol.contains(word)));
    let causes = symbols.iter().map(|it| evidence.cause(&readable::name(it), std::slice::from_ref(it)));
    let at_prompt = |cause: Cause| match cause.kind {
        Kind::NeverDefined => {
            (cause.reason, "define it here or in the host, or load its library with .L".to_owned())
        }
        Kind::Stripped => (cause.reason, format!("load its library with .L, or {}", cause.cure)),
        _ => (cause.reason, cause.cure),
    };
    Ok(causes.map(at_prompt).collect())
}

impl Check<'_> {
    fn add(&mut self, finding: Finding) {
        self.report.findings.push(finding);
    }

    /// What a missing symbol is not.
    fn offered(&self) -> &'static str {
        if self.subject.is_host { "reachable" } else { "exported" }
    }
}

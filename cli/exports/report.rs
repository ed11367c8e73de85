//! The findings of a check as text, JSON or GitHub annotations.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::cause::{Cause, Kind};
use super::pattern::{Pattern, Spellings};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

pub struct Report {
    binary: PathBuf,
    pub(super) checked: Vec<String>,
    pub(super) findings: Vec<Finding>,
    ignored: usize,
}

#[derive(Serialize)]
pub(super) struct Finding {
    pub severity: Severity,
    pub rule: Rule,
    pub message: String,
    pub name: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub cause: Option<Kind>,
    pub cure: Option<String>,
    pub nearest: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Rule {
    Runtime,
    Require,
    Forbid,
    Header,
    Baseline,
    DuplicatedData,
    ExportLimit,
}

impl Report {
    pub(super) fn new(binary: &Path) -> Report {
        Report { binary: binary.to_owned(), checked: Vec::new(), findings: Vec::new(), ignored: 0 }
    }

    pub(super) fn count(&mut self, count: usize, noun: &str) {
        self.checked.extend((count > 0).then(|| counted(count, noun)));
    }

    pub(super) fn ignore(&mut self, patterns: &[Pattern]) {
        // A required pattern that matched nothing must still fail.
        let is_ignored = |finding: &Finding| {
            let name = finding.name.as_ref().filter(|_| !matches!(finding.rule, Rule::Require));
            name.is_some_and(|name| {
                patterns.iter().any(|pattern| pattern.matches(&Spellings::of(name, name)))
            })
        };
        let before = self.findings.len();
        self.findings.retain(|finding| !is_ignored(finding));
        self.ignored = before - self.findings.len();
    }

    pub fn deny_warnings(&mut self) {
        let warnings = self.findings.iter_mut().filter(|it| it.severity == Severity::Warning);
        warnings.for_each(|finding| finding.severity = Severity::Error);
    }

    pub fn is_ok(&self) -> bool {
        self.number_of(Severity::Error) == 0
    }

    pub fn render(&self, format: Format) -> Result<String> {
        let (mut text, binary) = (String::new(), self.binary.to_string_lossy());
        if format == Format::Json {
            let (ok, Report { checked, findings, ignored, .. }) = (self.is_ok(), self);
            let report = json!({
                "ok": ok, "binary": binary, "checked": checked, "ignored": ignored, "findings": findings,
            });
            return Ok(format!("{report:#}\n"));
        }
        for finding in &self.findings {
            text += &if format == Format::Github { finding.annotation() } else { finding.text() };
        }
        let counts = [(Severity::Error, "error"), (Severity::Warning, "warning")];
        let counts = counts.map(|(severity, noun)| counted(self.number_of(severity), noun));
        write!(
            text,
            "{}: {}",
            self.binary.file_name().unwrap_or_default().to_string_lossy(),
            counts.join(", ")
        )?;
        if self.ignored > 0 {
            write!(text, ", {} ignored", self.ignored)?;
        }
        if !self.checked.is_empty() {
            write!(text, "; checked {}", self.checked.join(", "))?;
        }
        Ok(text + "\n")
    }

    fn number_of(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Finding {
    pub fn error(rule: Rule, message: String) -> Finding {
        let severity = Severity::Error;
        Finding {
            severity,
            rule,
            message,
            name: None,
            file: None,
            line: None,
            cause: None,
            cure: None,
            nearest: vec![],
        }
    }

    pub fn warning(rule: Rule, message: String) -> Finding {
        Finding { severity: Severity::Warning, ..Self::error(rule, message) }
    }

    pub fn note(rule: Rule, message: String) -> Finding {
        Finding { severity: Severity::Note, ..Self::error(rule, message) }
    }

    pub fn name(self, name: &str) -> Finding {
        Finding { name: Some(name.to_owned()), ..self }
    }

    pub fn at(self, file: &Path, line: u32) -> Finding {
        let file = relative(file, &std::env::current_dir().unwrap_or_default());
        Finding { file: Some(file), line: Some(line), ..self }
    }

    pub fn cure(self, cure: impl Into<String>) -> Finding {
        Finding { cure: Some(cure.into()), ..self }
    }

    pub fn because(self, cause: Cause) -> Finding {
        let message = format!("{}: {}", self.message, cause.reason);
        Finding { message, cause: Some(cause.kind), ..self.cure(cause.cure) }
    }

    fn text(&self) -> String {
        use anstyle::AnsiColor::{BrightCyan, BrightRed, Yellow};
        let (word, colour) = match self.severity {
            Severity::Error => ("error", BrightRed),
            Severity::Warning => ("warning", Yellow),
            Severity::Note => ("note", BrightCyan),
        };
        let style = colour.on_default().bold();
        let place = self.file.as_ref().zip(self.line).map(|(file, line)| format!("{file}:{line}: "));
        format!("{}{style}{word}{style:#}: {}\n", place.unwrap_or_default(), self.body())
    }

    fn annotation(&self) -> String {
        let escaped = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let command = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let place = self.file.as_ref().zip(self.line).map(|(file, line)| {
            // GitHub starts paths at the repository, whichever folder the step runs in.
            let file = match (std::env::var_os("GITHUB_WORKSPACE"), std::path::absolute(file)) {
                (Some(root), Ok(file)) => relative(&crate::project::normalised(&file), root.as_ref()),
                _ => file.clone(),
            };
            format!("file={},line={line},", escaped(&file).replace(':', "%3A").replace(',', "%2C"))
        });
        format!("::{command} {}title=check-exports::{}\n", place.unwrap_or_default(), escaped(&self.body()))
    }

    fn body(&self) -> String {
        let nearest = self.nearest.iter().map(|name| format!("\n  nearest: {name}"));
        let cure = self.cure.iter().map(|cure| format!("\n  fix: {cure}"));
        [self.message.clone()].into_iter().chain(nearest).chain(cure).collect()
    }
}

fn relative(file: &Path, folder: &Path) -> String {
    file.strip_prefix(folder).unwrap_or(file).to_string_lossy().into_owned()
}

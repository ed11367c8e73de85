//! The baseline: a sorted list of exports that a project keeps in git. `docs/exports.md` has the format.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::Check;
use super::build_files::strong_definitions;
use super::cause::Kind;
use super::report::{Finding, Rule, counted};
use super::subject::{Subject, is_plumbing};
use crate::binary::image::{Format, Scope, Symbol};
use crate::binary::{names, readable};

const HEADING: &str = "# livecpp exports, format ";
const VERSION: &str = "1";

impl Check<'_> {
    pub(super) fn baseline(&mut self, file: &Path) -> Result<()> {
        ensure!(file.exists(), "there is no baseline at {}; write it with --update", file.display());
        let text = read(file)?;
        let kept = names_in(&text);
        ensure!(
            !kept.is_empty(),
            "{} lists nothing, so there is nothing to check; write it with --update",
            file.display()
        );
        let (stable, all) = (stable_names(self.subject), names_of(self.subject, |_| true));
        // One that has only become inline is still there.
        let mut removed = Vec::from_iter(kept.iter().filter(|(name, _)| !all.contains(**name)));
        removed.sort_by_key(|(_, line)| **line);
        for (name, line) in removed {
            let mut cause = (self.evidence)().cause(name, &[]);
            if cause.kind == Kind::NeverDefined {
                cause.reason = cause.reason.replacen("declared and never", "no longer", 1);
                cause.cure = "restore it".to_owned();
            }
            cause.cure += "; or accept the change with --update";
            let finding = Finding::error(Rule::Baseline, format!("`{name}` is no longer {}", self.offered()));
            self.add(finding.name(name).at(file, *line).because(cause));
        }
        for name in stable.iter().filter(|name| !kept.contains_key(&***name)) {
            self.add(
                Finding::note(Rule::Baseline, format!("`{name}` is new; --update adds it to the baseline"))
                    .name(name),
            );
        }
        self.report.count(kept.len(), "baseline name");
        Ok(())
    }

    pub(super) fn update_baseline(&mut self, file: &Path) -> Result<()> {
        let names = stable_names(self.subject);
        ensure!(
            !names.is_empty(),
            "{} exports nothing that a baseline would list; --require or --header says why",
            self.subject.main().name()
        );
        let old = if file.exists() { read(file)? } else { String::new() };
        let (kept, ending) = (names_in(&old), if old.contains("\r\n") { "\r\n" } else { "\n" });
        ensure!(
            old.trim().is_empty()
                || old.starts_with(HEADING)
                || kept.keys().any(|name| names.contains(*name)),
            "{} is not a baseline; name another file, or delete that one first",
            file.display()
        );
        let heading = format!("{HEADING}{VERSION}");
        let text: String = [&heading].into_iter().chain(&names).flat_map(|line| [line, ending]).collect();
        if text != old {
            replace(file, &text).with_context(|| format!("cannot write {}", file.display()))?;
        }
        let added = names.iter().filter(|name| !kept.contains_key(&***name)).count();
        let removed = kept.len() + added - names.len();
        let (file, total) = (file.display(), counted(names.len(), "name"));
        self.add(Finding::note(
            Rule::Baseline,
            format!("{file} now has {total}: {added} added, {removed} removed"),
        ));
        self.report.count(names.len(), "baseline name");
        Ok(())
    }
}

fn stable_names(subject: &Subject) -> BTreeSet<String> {
    let format = subject.main().image.format;
    // Only the objects tell which hidden symbols are inline.
    let strong = if subject.reaches_hidden() { strong_definitions(subject) } else { Default::default() };
    names_of(subject, |it| is_stable(it, format) && (it.scope != Scope::Hidden || strong.contains(&it.name)))
}

fn names_of(subject: &Subject, is_wanted: impl Fn(&Symbol) -> bool + Sync) -> BTreeSet<String> {
    let offered = subject.offered().into_par_iter().filter(|it| !matches!(it.scope, Scope::NotFor(_)));
    offered.filter(|symbol| is_wanted(symbol)).map(|symbol| readable::name(&symbol.name)).collect()
}

/// Whether the source alone decides that it is exported, whatever the compiler and the optimiser.
fn is_stable(symbol: &Symbol, format: Format) -> bool {
    let name = &symbol.name;
    // PE has no weak exports, so only the name shows an instantiation.
    let is_instantiation = || match name.strip_prefix('?') {
        Some(_) => readable::shortened(&readable::name(name))
            .0
            .split("operator")
            .next()
            .is_some_and(|it| it.contains('<')),
        None => names::entity(name).is_some_and(|entity| entity.is_instantiation),
    };
    let is_noise = symbol.is_weak || symbol.is_copy || is_plumbing(name) || name.starts_with("_ZZ");
    !(is_noise
        || readable::is_generated(name)
        || readable::is_standard(name)
        || format == Format::Pe && is_instantiation())
}

fn read(file: &Path) -> Result<String> {
    let text = String::from_utf8(fs_err::read(file)?).ok().filter(|text| !text.contains('\0'));
    let text = text.with_context(|| {
        format!("{} is not UTF-8 text; a baseline must be saved as UTF-8", file.display())
    })?;
    let text = text.trim_start_matches('\u{feff}');
    let version = text.lines().next().and_then(|line| line.strip_prefix(HEADING)).map_or(VERSION, str::trim);
    ensure!(
        version == VERSION,
        "{} has format {version}, and this livecpp reads format {VERSION}; upgrade livecpp",
        file.display()
    );
    Ok(text.to_owned())
}

/// Each with its line.
fn names_in(text: &str) -> BTreeMap<&str, u32> {
    text.lines()
        .map(str::trim)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
        .collect()
}

/// Opening it first refuses a read-only file, which a rename would replace.
fn replace(file: &Path, text: &str) -> Result<()> {
    fs_err::OpenOptions::new().create(true).append(true).open(file)?;
    Ok(crate::whole_file::write(file, text.as_bytes())?)
}

//! The checks that need only the binary: the runtime, the limit of PE, and the patterns.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Check;
use super::cause::not_asked_for;
use super::pattern::{Pattern, Spellings};
use super::report::{Finding, Rule};
use crate::binary::image::{Format, Scope};
use crate::binary::readable;

const PE_LIMIT: usize = 65_535;
const NEAR_PE_LIMIT: usize = 60_000;
const MOST_NEAREST: usize = 3;
const MOST_CAUSES: usize = 10;

impl Check<'_> {
    pub(super) fn runtime(&mut self) {
        if !self.subject.is_host {
            return;
        }
        let host = self.subject.main();
        if self.subject.description.is_none() {
            let cure = "call livecpp_enable on its target and configure with -DLIVECPP=ON, or add what \
                        `livecpp flags` prints";
            self.add(
                Finding::error(Rule::Runtime, format!("{} lacks the livecpp runtime", host.name()))
                    .cure(cure),
            );
        } else if !host
            .image
            .exports
            .iter()
            .any(|symbol| crate::binary::abi::mentions(&symbol.name, &["livecpp", "detail"]))
        {
            let message = format!("{} does not export the runtime, so no plugin can load", host.name());
            self.add(Finding::error(Rule::Runtime, message).cure(not_asked_for(host).cure));
        } else {
            self.report.checked.push("the runtime".to_owned());
        }
    }

    pub(super) fn export_limit(&mut self) {
        let image = &self.subject.main().image;
        let count = image.exports.len() + image.unnamed_exports;
        if image.format == Format::Pe && count >= NEAR_PE_LIMIT {
            let message = format!("it has {count} exports, and a PE file can hold {PE_LIMIT}");
            let cure =
                "mark the API __declspec(dllexport) instead of exporting everything, or split it into DLLs";
            self.add(Finding::warning(Rule::ExportLimit, message).cure(cure));
        }
    }

    pub(super) fn patterns(&mut self, require: &[Pattern], forbid: &[Pattern]) {
        if require.is_empty() && forbid.is_empty() {
            return;
        }
        let offered = self.subject.offered().into_par_iter().map(|symbol| {
            let name = readable::name(&symbol.name);
            (Spellings::of(&symbol.name, &name), name, symbol.scope)
        });
        let offered: Vec<_> = offered.collect();
        for pattern in require {
            let mut usable = offered.iter().filter(|(.., scope)| !matches!(scope, Scope::NotFor(_)));
            if !usable.any(|(spellings, ..)| pattern.matches(spellings)) {
                self.unmatched(pattern, offered.iter().map(|(_, name, _)| &**name).collect());
            }
        }
        for pattern in forbid {
            let matched = offered.iter().filter(|(spellings, ..)| pattern.matches(spellings));
            for name in BTreeSet::from_iter(matched.map(|(_, name, _)| name)) {
                let message = format!("`{name}` is {}, and `{}` is forbidden", self.offered(), pattern.text);
                let cure = match self.subject.reaches_hidden() {
                    true => "make it file-local, or set `exports = \"annotated\"` and leave it unmarked",
                    false => "make it file-local, or give it hidden visibility and no export macro",
                };
                self.add(Finding::error(Rule::Forbid, message).name(name).cure(cure));
            }
        }
        self.report.count(require.len(), "required pattern");
        self.report.count(forbid.len(), "forbidden pattern");
    }

    /// Explains the definitions that the pattern would match, or else gives the nearest names.
    fn unmatched(&mut self, pattern: &Pattern, offered: BTreeSet<&str>) {
        let evidence = (self.evidence)();
        let traces = evidence.traces().filter(|it| pattern.matches(&Spellings::of(&it.symbol, &it.name)));
        let mut causes = Vec::from_iter(traces.filter_map(|it| Some((&it.name, evidence.cause_of(it)?))));
        causes.sort_by(|one, other| {
            (one.0, one.1.kind, &one.1.reason).cmp(&(other.0, other.1.kind, &other.1.reason))
        });
        causes.dedup_by_key(|(name, _)| *name);
        let count = causes.len();
        for (name, cause) in causes.into_iter().take(MOST_CAUSES) {
            let mut message =
                format!("`{name}` is required by `{}`, but is not {}", pattern.text, self.offered());
            if count > MOST_CAUSES {
                message += &format!(" (one of {count})");
            }
            self.add(Finding::error(Rule::Require, message).name(name).because(cause));
        }
        if count > 0 {
            return;
        }
        let mut ranked: Vec<_> = offered.into_par_iter().map(|name| (pattern.likeness(name), name)).collect();
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
        let best = ranked.first().map_or(0.0, |(likeness, _)| *likeness);
        let nearest = ranked.iter().take(MOST_NEAREST).filter(|(likeness, _)| *likeness >= best - 0.25);
        let message = format!("nothing {} matches the required `{}`", self.offered(), pattern.text);
        let mut cause = evidence.cause(&pattern.text, &[]);
        if cause.kind == super::Kind::NeverDefined {
            cause.reason = "no such name is defined".to_owned();
            cause.cure = format!("correct the pattern, or {}", cause.cure);
        }
        let finding = Finding::error(Rule::Require, message).because(cause);
        self.add(Finding { nearest: nearest.map(|(_, name)| (*name).to_owned()).collect(), ..finding });
    }
}

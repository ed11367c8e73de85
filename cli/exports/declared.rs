//! Checks that everything which headers declare, and which needs a symbol, can be reached.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, ensure};

use super::cause::{Kind, MARK_IT, cause};
use super::needs::{Need, needs};
use super::report::{Finding, Rule, counted};
use super::{Check, Declared};
use crate::binary::image::Scope;
use crate::binary::readable;
use crate::headers::Visibility;

impl Check<'_> {
    pub(super) fn declarations(&mut self, declared: &Declared) -> Result<()> {
        let mut needs = needs(declared, &self.subject.main().image);
        needs.retain(|need| !declared.marked_only || need.declaration.visibility == Visibility::Marked);
        needs.sort_by_key(|need| (&need.declaration.file, need.declaration.line));
        ensure!(
            !needs.is_empty() || declared.api.all_variables().any(|it| !it.value_type.is_const),
            "the headers {} nothing that needs a symbol, so there is nothing to check; only the named \
             headers count, not those that they include, so name those or their folder",
            if declared.marked_only { "mark" } else { "declare" }
        );
        let reachable = self.subject.reachable();
        let symbols: HashSet<_> = reachable.iter().map(|(_, symbol)| &*symbol.name).collect();
        let tables = symbols.iter().filter(|it| it.starts_with("_ZTV") || it.starts_with("_ZTI"));
        let tables: HashSet<_> = tables.map(|symbol| readable::name(symbol)).collect();
        let pinned = reachable.iter().filter(|(_, symbol)| symbol.scope == Scope::Hidden);
        let pinned: HashSet<_> = pinned.map(|(_, symbol)| &*symbol.name).collect();

        let mut c_headers = BTreeMap::new();
        for Need { declaration, name, symbols: wanted, is_data } in &needs {
            let is_in = |set: &HashSet<&str>| wanted.iter().any(|symbol| set.contains(&**symbol));
            let cause = if *is_data && declaration.visibility == Visibility::Hidden && is_in(&pinned) {
                cause(Kind::Hidden, "its declaration makes it hidden", MARK_IT)
            } else if is_in(&symbols) || wanted.is_empty() && tables.contains(name) {
                continue;
            } else if declaration.scope.is_empty() && symbols.contains(&*declaration.name) && !is_data {
                c_headers.entry(&declaration.file).or_insert(*declaration);
                continue;
            } else {
                (self.evidence)().cause(name, wanted)
            };
            let finding = Finding::error(Rule::Header, format!("`{name}` is not {}", self.offered()));
            self.add(finding.name(name).at(&declaration.file, declaration.line).because(cause));
        }
        for first in c_headers.into_values() {
            let message = format!("`{}` has C linkage, but this header does not say so to C++", first.name);
            let cure = "put the header's functions inside `extern \"C\"`, or check it as C with --std c17";
            self.add(Finding::warning(Rule::Header, message).at(&first.file, first.line).cure(cure));
        }
        let what = if declared.marked_only { "marked declaration" } else { "declaration" };
        self.report.checked.push(counted(needs.len(), what));
        Ok(())
    }
}

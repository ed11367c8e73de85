//! No pointer reaches a bit-field, a reference, a constructor, a base or one of several overloads. A submission
//! that needs one is compiled with no access checks, which would change what templates compute. So it may use none.

use super::Context;
use crate::binary::readable::is_standard;
use crate::binary::{Object, SymbolKind, names};
use crate::build::Source;
use crate::session::syntax::tokens::Tokens;
use crate::session::{Plan, readable};
use anyhow::Result;

const CAUSE: &str = "this private member can be reached only with the compiler's access checks off";

impl Context<'_> {
    pub(super) fn objection_to_unchecked(
        &self,
        typed: &Tokens,
        object: &Object,
        plan: Option<&Plan>,
    ) -> Result<Option<String>> {
        let may_ask = |&index: &usize| {
            let token = &typed[index];
            token.is_identifier()
                && (typed.opens_angles(index + 1) || token.is_capitals() && typed[index + 1].is("("))
                || token.is_any(&["requires", "template"])
                || token.text.starts_with("__is_")
        };
        let written = (0..typed.len()).find(may_ask).map(|index| typed[index].text.to_string());
        let code = object.symbols.iter().filter(|it| it.kind == SymbolKind::Code && it.section.is_some());
        let mut instantiated = code
            .filter(|it| !is_standard(&it.name) && !it.name.contains("livecpp_fact_"))
            .filter_map(|it| names::entity(&it.name));
        let used =
            || instantiated.find(|it| it.is_instantiation).map(|it| readable::text(&it.path.join("::")));
        if let Some(name) = written.or_else(used) {
            return Ok(Some(format!(
                "{CAUSE}, and that could change what `{name}` computes; use the two in separate submissions, or reach the member through a public function"
            )));
        }
        let Some(prefix) = plan.and_then(Plan::prefix) else { return Ok(None) };
        let later = self.builder.compile(&Source { prefix, ..Source::default() }, self.cancel)?;
        Ok(later.object.is_none().then(|| {
            format!("{CAUSE}, so later submissions cannot repeat it; use it in a statement or an ordinary function, and write types in place of `auto`")
        }))
    }
}

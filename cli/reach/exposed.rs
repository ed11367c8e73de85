//! Locals that the host has named with `livecpp::expose`. Each use asks the host for the address again, so code
//! that outlives the guard gets an error.

use super::{tag, tokens_of};
use crate::host::Exposed;
use crate::session::outline::FILE_NAMESPACE;
use crate::session::syntax::tokens::Tokens;
use crate::session::{Borrowed, Session, string_literal};

/// Declares its type. `file` is the tag of the file that exposed it.
pub fn declare(local: &Exposed, file: Option<&str>, session: &Session) -> Result<Borrowed, String> {
    let Exposed { name, type_name, size, .. } = local;
    let own = format!("{FILE_NAMESPACE}{}::", file.unwrap_or_default());
    let type_ = type_name.replace("{anonymous}::", &own).replace("(anonymous namespace)::", &own);
    if [")::", "<lambda", "(lambda", "<unnamed", "(unnamed"].iter().any(|mark| type_.contains(mark)) {
        return Err(format!("`{name}` has the type `{type_name}`, which has no name outside its function"));
    }
    if let Some(rival) = session.type_named_in(&type_) {
        return Err(format!(
            "`{name}` has the host's `{rival}`, and the session has defined its own; .undo that"
        ));
    }
    let alias = alias(local);
    let text = format!(r#"using {alias} = {type_}; static_assert(sizeof({alias}) == {size}, "");"#);
    Ok(Borrowed::new(&format!("livecpp-exposed-{alias}"), tokens_of(&text, None)))
}

pub fn expression(local: &Exposed) -> String {
    let (name, type_name) = (string_literal(&local.name), string_literal(&local.type_name));
    format!("(*static_cast<{}*>(::livecpp::detail::exposed({name}, {type_name})))", alias(local))
}

/// The token at `index`, and the others like it unless one of them may declare a variable of that name.
/// g++ reports only the first use in each function.
pub fn uses(typed: &Tokens, index: usize) -> Vec<usize> {
    let same = (0..typed.len()).filter(|&it| typed[it].text == typed[index].text);
    let same: Vec<_> = same.filter(|&it| !typed.before(it).is_any(&[".", "->", "::"])).collect();
    let may_declare = |&it: &usize| {
        let before = typed.before(it);
        it != index
            && (before.is_identifier()
                || before.is_type_word()
                || before.is_any(&["&", "&&", "*", ">", "[", ",", "const"]))
    };
    if same.iter().any(may_declare) { vec![index] } else { same }
}

fn alias(local: &Exposed) -> String {
    format!("livecpp_exposed_{}", tag(&format!("{} {}", local.type_name, local.file)))
}

//! Borrows the declaration of a name that the compiler does not know.

use super::{Attempt, Lesson};
use crate::reach::statics::{self, Found};
use crate::reach::{exposed, lock};
use crate::session::Borrowed;
use crate::session::syntax::Refusal;
use crate::session::syntax::tokens::Tokens;
use anyhow::Result;

pub struct Loan {
    pub borrowed: Borrowed,
    /// The first token that needs it.
    pub used_at: usize,
    /// If it does not compile: the tag of the file whose scope may mend that, and what to say otherwise.
    file: Option<String>,
    failure: String,
}

impl Attempt<'_> {
    pub(super) fn look_up(&mut self, typed: &Tokens, index: usize) -> Result<Lesson> {
        let name = spelled(typed, index);
        let is_new = self.looked_up.insert(name.clone());
        let refused = |message| Ok(Lesson::Refused(Refusal::new(message, typed[index].at)));
        let local = lock(&self.context.reach.exposed).iter().find(|it| it.name == name).cloned();
        if let Some(local) = local.filter(|_| !self.exposed.contains_key(&index)) {
            self.exposed.extend(exposed::uses(typed, index).into_iter().map(|it| (it, local.clone())));
            if is_new {
                let program = self.context.reach.program()?;
                let file = program.named(&local.file).first().map(|(_, it)| it.tag.clone());
                if self.context.builder.toolchain().is_clang()
                    && let Err(reason) = exposed::check_spelling(&local, &program)
                {
                    return refused(reason);
                }
                let borrowed = match exposed::declare(&local, file.as_deref(), self.context.session) {
                    Ok(borrowed) => borrowed,
                    Err(reason) => return refused(reason),
                };
                let failure =
                    format!("`{name}` has the type `{}`, which the prompt cannot see", local.type_name);
                self.loans.push(Loan { borrowed, used_at: index, file, failure });
            }
            return Ok(Lesson::TryAgain);
        }
        if !is_new {
            return Ok(Lesson::Nothing(None));
        }
        let failure = format!("`{name}` needs a type that the prompt cannot see");
        // The name may be that of a namespace which only the host's sources open.
        let (mut found, mut last) = (statics::find(self.context, &name)?, index);
        while matches!(found, Found::Nothing(_))
            && typed[last + 1].is("::")
            && typed[last + 2].is_identifier()
        {
            last += 2;
            self.looked_up.insert(spelled(typed, last));
            found = statics::find(self.context, &spelled(typed, last))?;
        }
        match found {
            Found::Nothing(note) => return Ok(Lesson::Nothing(note)),
            Found::Refused(message) => return refused(message),
            Found::In(file, borrowed) => {
                self.loans.push(Loan { borrowed, used_at: index, file: Some(file), failure })
            }
        }
        Ok(Lesson::TryAgain)
    }

    /// After an error in a loan: borrows its whole file, for the types and the includes.
    pub(super) fn mend(&mut self, index: usize, typed: &Tokens) -> Result<Lesson> {
        let Loan { used_at, file, failure, .. } = &mut self.loans[index];
        let (used_at, file, failure) = (*used_at, file.take(), failure.clone());
        let refused = |reason: String| {
            Ok(Lesson::Refused(Refusal::new(format!("{failure}: {reason}"), typed[used_at].at)))
        };
        let program = self.context.reach.program()?;
        let is_wanted =
            |tag: &String| Some(tag) == file.as_ref() && !self.context.session.scopes().contains(&&**tag);
        let Some((module, file)) = program.files().find(|(_, it)| is_wanted(&it.tag)) else {
            return refused("#include the header that defines it".to_owned());
        };
        let borrowed = match self.context.outline(module, file, &file.path()) {
            Ok(borrowed) => borrowed,
            Err(error) if self.context.cancel.is_cancelled() => return Err(error),
            Err(error) => return refused(error.to_string()),
        };
        let (own, mut first) = (statics::origin(&file.tag), used_at);
        if let Some(rival) = borrowed.rival_in(self.context.session, &own) {
            let name = program.short_name(file);
            return refused(format!(
                "`.scope {name}` shows it, and gives `{rival}` the meaning that it has there"
            ));
        }
        // The file declares its statics itself.
        self.loans
            .extract_if(.., |it| *it.borrowed.origin == own)
            .for_each(|it| first = first.min(it.used_at));
        self.loans.iter_mut().for_each(|loan| _ = loan.file.take_if(|tag| *tag == file.tag));
        first = self.loans.iter().map(|loan| loan.used_at).fold(first, usize::min);
        self.loans.insert(0, Loan { borrowed, used_at: first, file: None, failure });
        Ok(Lesson::TryAgain)
    }
}

/// The name at `index`, with the qualifiers before it.
pub fn spelled(typed: &Tokens, mut index: usize) -> String {
    let mut name = typed[index].text.to_string();
    while typed.before(index).is("::") && typed.before(index - 1).is_identifier() {
        index -= 2;
        name = format!("{}::{name}", typed[index].text);
    }
    name
}

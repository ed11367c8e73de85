//! The words that the session's headers hold. Their code can refer to no other name of the session's.

use super::syntax::token::words;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct HeaderWords {
    in_code: HashSet<Box<str>>,
    /// What follows the name in each of a macro's definitions.
    macros: HashMap<Box<str>, String>,
}

impl HeaderWords {
    /// From the preprocessor's output, with the definitions of macros left in.
    pub fn of(preprocessed: &str) -> Self {
        let (mut in_code, mut macros) = (HashSet::new(), HashMap::<_, String>::new());
        for line in preprocessed.lines() {
            match line.strip_prefix("#define ").and_then(|rest| Some((words(rest).next()?, rest))) {
                Some((name, rest)) => {
                    macros.entry(name.into()).or_default().extend([&rest[name.len()..], " "])
                }
                None => in_code.extend(words(line)),
            }
        }
        Self { in_code: in_code.into_iter().map(Box::from).collect(), macros }
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.in_code.contains(word)
    }

    pub(super) fn macro_text(&self, name: &str) -> Option<&str> {
        self.macros.get(name).map(String::as_str)
    }
}

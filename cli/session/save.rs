//! The session as a file: one ordinary program where it can be, and otherwise a script to replay.

use super::history::part::{Declared, Kind, Part};
use super::syntax::token::words;
use super::{Session, Submission};
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use std::sync::Arc;

/// How every saved session starts.
pub const SAVED_HEADING: &str = "// A livecpp session.";

/// The line before each submission of a script.
pub const SUBMISSION_MARKER: &str = "//--- submit";

/// A piece of a submission as it would stand in an ordinary program.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Passage {
    Declaration(String),
    Statement(String),
    /// The statements since the last one of these share their locals.
    EndOfScope,
    /// The passage before this would do something else in a program.
    Unfaithful,
}

/// Stands in for the helper of the same name that plugins have.
const ARRAY_COPY: &str = "namespace livecpp { namespace detail {
template <class Array> struct Whole { Array elements; };
template <class Array> const Whole<Array>& whole(const Array& array) { return reinterpret_cast<const Whole<Array>&>(array); }
} }
";

impl Session {
    /// None when no ordinary program means the same: something was redefined, hides a header's name or `main`, is
    /// still undefined, ran and was taken back, or would run differently.
    pub fn as_program(&self, includes: &str) -> Option<String> {
        let redefines = self.submissions.iter().any(|submission| submission.redefines);
        if redefines
            || self.history.respells()
            || self.symbols.awaits_something()
            || self.has_lost_effects
            || self.extends_used_template()
        {
            return None;
        }
        let (mut body, mut scope, mut statements) = (String::new(), Vec::new(), String::new());
        for (number, passage) in
            self.submissions.iter().flat_map(|submission| &submission.program).enumerate()
        {
            match passage {
                Passage::Statement(text) => scope.push(text.as_str()),
                Passage::Unfaithful => return None,
                Passage::EndOfScope => statements += &block(&std::mem::take(&mut scope)),
                Passage::Declaration(text) => {
                    // Statements that a declaration follows run as an initialiser, in their turn.
                    if !statements.is_empty() {
                        let _ = writeln!(
                            body,
                            "static const bool step_{number}_done = ([] {{\n{statements}}}(), true);"
                        );
                        statements.clear();
                    }
                    let _ = writeln!(body, "{text}");
                }
            }
        }
        let _ = writeln!(body, "\nint main() {{\n{statements}}}");
        let helper = if body.contains("livecpp::detail::whole") { ARRAY_COPY } else { "" };
        let includes = includes.replace("LIVECPP_STANDARD", "__cplusplus");
        Some(format!("{SAVED_HEADING}\n{includes}{helper}\n{body}"))
    }

    /// Whether a submission, about to be taken back, may have done more than declare something.
    pub(super) fn had_effects(&self, submission: &Submission) -> bool {
        let mut parts = self.history.parts.iter().filter(|part| part.serial >= submission.serial);
        let initialises = |part: &Arc<Part>| {
            part.declares.iter().any(|it| matches!(it.kind, Kind::Variable(_) | Kind::Attached))
                || part.include().is_some_and(|include| include.text.contains('.'))
        };
        // The prompt's own code, as for `.vars`, only looks.
        !submission.text.contains("::livecpp::detail::")
            && (submission.program.iter().any(|passage| !matches!(passage, Passage::Declaration(_)))
                || parts.any(initialises))
    }

    /// Whether an overload or a specialisation came after a template that names it may have been used. A program has
    /// one instantiation for all uses, made at its end.
    fn extends_used_template(&self) -> bool {
        let mut templates: Vec<&Part> = Vec::new();
        let is_used = |template: &Part, before: u32| {
            let mut between =
                self.submissions.iter().filter(|it| (template.serial + 1..=before).contains(&it.serial));
            between.any(|it| it.program.iter().any(|passage| matches!(passage, Passage::EndOfScope)))
        };
        self.history.parts.iter().any(|part| {
            let is_template = part.code.0.first().is_some_and(|first| first.is("template"));
            let extends =
                |it: &&Declared| it.kind.function().is_some() || is_template && it.kind == Kind::Attached;
            let is_late = part.declares.iter().filter(extends).any(|declared| {
                let names_it = |template: &&&Part| template.code.0.iter().any(|it| it.text == declared.name);
                templates.iter().filter(names_it).any(|template| is_used(template, part.serial))
            });
            templates.extend(is_template.then_some(&**part));
            is_late
        })
    }

    /// `commands` are the dot commands that must come first.
    pub fn as_script(&self, commands: &[String]) -> String {
        let texts = commands
            .iter()
            .map(String::as_str)
            .chain(self.submissions.iter().map(|submission| &*submission.text));
        let submissions: String =
            texts.map(|text| format!("{SUBMISSION_MARKER}\n{}\n", text.trim_end())).collect();
        format!("{SAVED_HEADING} Replay it with .x\n{submissions}")
    }
}

/// A run of statements, as it stands among others in one function.
fn block(statements: &[&str]) -> String {
    // At the prompt a run is a function: `return` ends only that, and its labels are its own.
    let is_function = statements.iter().any(|text| words(text).any(|word| matches!(word, "return" | "goto")));
    let (open, close) = if is_function { ("[]() -> void {", "}();") } else { ("{", "}") };
    match statements {
        [] => String::new(),
        [one] if !one.contains(['\n', '#']) => format!("    {open} {one} {close}\n"),
        several => format!("    {open}\n{}\n    {close}\n", several.join("\n")),
    }
}

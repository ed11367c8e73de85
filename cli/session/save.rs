//! The session as a file: one ordinary program where it can be, and otherwise a script to replay.

use super::Session;
use serde::{Deserialize, Serialize};
use std::fmt::Write;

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
}

/// Stands in for the helper of the same name that plugins have.
const ARRAY_COPY: &str = "namespace livecpp { namespace detail {
template <class Array> struct Whole { Array elements; };
template <class Array> const Whole<Array>& whole(const Array& array) { return reinterpret_cast<const Whole<Array>&>(array); }
} }
";

impl Session {
    /// None when no ordinary program means the same: something was redefined, hides a header's name or
    /// `main`, or is still undefined.
    pub fn as_program(&self, includes: &str) -> Option<String> {
        let redefines = self.submissions.iter().any(|submission| submission.redefines);
        if redefines || self.history.respells() || self.symbols.awaits_something() {
            return None;
        }
        let (mut body, mut scope, mut statements) = (String::new(), Vec::new(), String::new());
        for (number, passage) in
            self.submissions.iter().flat_map(|submission| &submission.program).enumerate()
        {
            match passage {
                Passage::Statement(text) => scope.push(text.as_str()),
                Passage::EndOfScope => {
                    let _ = match std::mem::take(&mut scope)[..] {
                        [] => Ok(()),
                        [one] if !one.contains('\n') => writeln!(statements, "    {{ {one} }}"),
                        ref several => writeln!(statements, "    {{\n{}\n    }}", several.join("\n")),
                    };
                }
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
        Some(format!("{SAVED_HEADING}\n{includes}{helper}\n{body}"))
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

//! Statements. Each run of them is a function, called between the initialisers around it.

use super::Translator;
use crate::session::code::{Code, code};
use crate::session::save::Passage;
use crate::session::syntax::declaration::{Declaration, Name};
use crate::session::syntax::split::{Ending, Piece, Shape};

/// The function of the statements that no initialiser follows. It is called after all initialisers, as `main`
/// would be, because GCC initialises the static members of templates last.
pub const LAST_STATEMENTS: &str = "livecpp_last_statements";

impl Translator<'_> {
    pub(super) fn statement(&mut self, piece: &Piece) {
        let code = self.with_captures(piece.span.clone(), false);
        let is_value = match &piece.shape {
            Shape::Expression => true,
            Shape::Declaration(declaration) => !self.declares(piece, declaration),
            _ => false,
        };
        match piece.ending {
            Ending::NoSemicolon if is_value => {
                self.record_statement(&code!["(void)(", code, ");"]);
                self.statements.push(&show(code));
            }
            ending => {
                let code = code![code, if ending == Ending::NoSemicolon { ";" } else { "" }];
                self.record_statement(&code);
                self.statements.push(&code);
            }
        }
    }

    /// `int x = 5` with no semicolon prints its value.
    pub(super) fn show_variable(&mut self, declaration: &Declaration) {
        let last = declaration.declarators.last().and_then(|declarator| declarator.name.as_ref());
        let is_variable = |name: &&Name| self.names.variable(&self.tokens[name.last()].text, &[]).is_some();
        if let Some(name) = last.filter(is_variable).filter(|_| self.scope.opening.is_empty()) {
            self.statements.push(&show(code![self.tokens.slice(&name.span)]));
        }
    }

    pub(super) fn end_statements(&mut self) {
        if self.statements.is_empty() {
            return;
        }
        let statements = std::mem::take(&mut self.statements);
        let (function, caller) = (self.fresh_name("statements"), self.fresh_name("run"));
        let definition = code![
            "static void",
            function,
            "() {",
            statements,
            "} LIVECPP_HIDDEN",
            self.in_order(),
            "int",
            caller,
            "= (",
            function,
            "(), 0);"
        ];
        self.out.statements.push((self.out.parts.len(), statements));
        self.ends_in_statements = true;
        self.out.program.push(Passage::EndOfScope);
        self.add(definition, Code::default(), Vec::new());
    }

    pub(super) fn finish_statements(&mut self) {
        self.end_statements();
        if let Some((part, statements)) = self.out.statements.last().filter(|_| self.ends_in_statements) {
            let head = code!["void", LAST_STATEMENTS, "() noexcept(false)"];
            self.out.definitions[*part] = code!["LIVECPP_ENTRY", head, ";", head, "{", statements, "}"];
        }
    }
}

fn show(value: Code) -> Code {
    code!["(void)(::livecpp::detail::Show(), (", value, "));"]
}

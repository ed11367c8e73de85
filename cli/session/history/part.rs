//! What the session remembers of one declaration.

use crate::session::code::Code;
use crate::session::syntax::token::Token;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Part {
    /// Of the submission that it came from.
    pub serial: u32,
    /// The file name that its `#line` directives give.
    pub origin: Arc<str>,
    pub scope: Arc<Scope>,
    /// What later submissions see.
    pub code: Code,
    /// An ordinary function whole, if it used a template that had no definition yet.
    pub definition: Option<Code>,
    pub declares: Vec<Declared>,
    /// Class members that an unqualified name in the code may mean.
    pub members: Vec<Arc<str>>,
}

/// The namespace and linkage blocks around a part.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Scope {
    /// The named namespaces, outermost first.
    pub path: Vec<Arc<str>>,
    pub opening: Code,
    pub closing: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Declared {
    /// The namespaces, and for a member the classes, that it lies in.
    pub path: Vec<Arc<str>>,
    pub name: Arc<str>,
    pub kind: Kind,
    /// False for a prototype, an `extern` or a forward declaration.
    pub defined: bool,
    /// What tells overloads, or specialisations, apart.
    pub signature: Vec<Arc<str>>,
    /// The rest of its type: a function's result, or all of a variable's or alias's.
    pub type_words: Vec<Arc<str>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// A class or enumeration.
    Class,
    ClassTemplate,
    Alias,
    /// Of the named enumeration, which is empty when it has no name.
    Enumerator(Arc<str>),
    Variable(Variable),
    /// A variable template or a concept.
    ValueTemplate,
    Function(Function),
    /// A specialisation, or a member whose body stays. It has no name of its own to give up.
    Attached,
    Macro,
    /// A function of ours that makes a lambda.
    Maker,
    /// A variable or function that is private to one of the host's files.
    Borrowed,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// A lambda's `[=]` copies it, as it would a local.
    pub copied: bool,
    pub constant: bool,
    pub array: bool,
    /// Its initialiser is a list in braces.
    #[serde(default)]
    pub listed: bool,
    /// As the compiler settled it; empty until then.
    pub type_name: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub form: FunctionForm,
    pub has_defaults: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FunctionForm {
    /// Later submissions see its prototype.
    Ordinary,
    /// Ordinary, but its body stays so that its result type can be deduced.
    Deduced,
    /// Constexpr, always inlined or deleted: compiled into its callers.
    Inlined,
    Template,
}

impl Part {
    /// The directive, if the part is one `#include`.
    pub fn include(&self) -> Option<&Token> {
        match &self.code.0[..] {
            [only] if only.is_directive(&["include", "include_next", "import"]) => Some(only),
            _ => None,
        }
    }

    /// Whether later submissions see anything of it.
    pub fn is_kept(&self) -> bool {
        !self.code.is_empty() || !self.declares.is_empty() || !self.scope.opening.is_empty()
    }
}

impl Kind {
    pub fn is_type(&self) -> bool {
        matches!(self, Self::Class | Self::ClassTemplate | Self::Alias)
    }

    pub fn function(&self) -> Option<Function> {
        if let Self::Function(function) = self { Some(*function) } else { None }
    }
}

impl Declared {
    pub fn new(path: &[Arc<str>], name: &Arc<str>, kind: Kind) -> Self {
        let (path, name) = (path.to_vec(), name.clone());
        Self { path, name, kind, defined: true, signature: Vec::new(), type_words: Vec::new() }
    }

    /// Whether this gives a template, or a member of one, its body.
    pub fn defines_template(&self) -> bool {
        let is_function =
            self.kind.function().is_some_and(|function| function.form == FunctionForm::Template);
        self.defined && (is_function || self.kind == Kind::Attached)
    }

    pub fn qualified_name(&self) -> String {
        self.path.iter().map(|outer| format!("{outer}::")).chain([self.name.to_string()]).collect()
    }
}

impl Scope {
    pub fn wrap(&self, code: &Code) -> Code {
        crate::session::code::code![self.opening, code, self.closing]
    }
}

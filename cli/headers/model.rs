//! What headers declare, as plain data that outlives libclang and suits any target language.

use std::path::PathBuf;

/// Each list is in the order of declaration. Nested classes and enums are listed with the others.
#[derive(Debug, Default)]
pub struct Api {
    pub classes: Vec<Class>,
    pub enums: Vec<Enum>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    /// They have no symbols or layout until they are instantiated, so only their names are kept.
    pub templates: Vec<Declaration>,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    /// Empty if it has none.
    pub name: String,
    /// The namespaces and classes around it, outermost first.
    pub scope: Vec<String>,
    pub file: PathBuf,
    pub line: u32,
    pub access: Access,
    pub visibility: Visibility,
    /// Its documentation comment, as written.
    pub comment: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Public,
    Protected,
    Private,
}

/// What the source says, whatever the compiler's flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Unmarked,
    /// Default visibility, `dllexport` or `dllimport`, on it or on what encloses it.
    Marked,
    Hidden,
}

#[derive(Debug)]
pub struct Class {
    pub declaration: Declaration,
    pub own_type: Type,
    pub bases: Vec<Base>,
    /// With those of its anonymous unions and structs.
    pub fields: Vec<Field>,
    /// Those that it declares itself: not the inherited or implicit ones.
    pub methods: Vec<Function>,
    pub static_fields: Vec<Variable>,
    /// What it takes from its bases with `using`. Their constructors go by its own name.
    pub usings: Vec<Declaration>,
    pub is_union: bool,
    pub is_abstract: bool,
    pub is_final: bool,
}

#[derive(Debug)]
pub struct Base {
    pub class: Type,
    pub access: Access,
    pub is_virtual: bool,
}

#[derive(Debug)]
pub struct Field {
    pub declaration: Declaration,
    pub value_type: Type,
    pub bit_width: Option<usize>,
}

#[derive(Debug)]
pub struct Enum {
    pub declaration: Declaration,
    pub underlying: Type,
    pub is_scoped: bool,
    pub values: Vec<(Declaration, i128)>,
}

#[derive(Debug)]
pub struct Function {
    pub declaration: Declaration,
    pub role: Role,
    pub dispatch: Dispatch,
    pub definition: Definition,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub is_const: bool,
    pub is_final: bool,
    pub is_variadic: bool,
    /// Also true of a `noexcept(condition)`, whatever its value.
    pub is_noexcept: bool,
    /// As objects spell them. A constructor or destructor has several.
    pub symbols: Vec<String>,
    /// Whether code in the headers refers to it.
    pub is_used_inline: bool,
    /// The statics in its body, if that is in a header.
    pub statics: Vec<Variable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Free,
    Method,
    StaticMethod,
    Constructor,
    Destructor,
    Conversion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Direct,
    Virtual,
    PureVirtual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// In a source file, so a user of the header needs its symbol.
    Elsewhere,
    /// In a header, and one for the whole program.
    Inline,
    /// In a header, and one for each file that includes it.
    FileLocal,
    Deleted,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub value_type: Type,
    /// C++, with macros expanded.
    pub default: Option<String>,
}

#[derive(Debug)]
pub struct Variable {
    pub declaration: Declaration,
    pub value_type: Type,
    pub definition: Definition,
    pub symbol: String,
    pub is_used_inline: bool,
}

/// Canonical: with no typedef left in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    /// In C++, fully qualified.
    pub spelling: String,
    pub is_const: bool,
    /// In bytes, if it is complete.
    pub size: Option<usize>,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Void,
    Bool,
    /// `char` and its wide kin, but not `signed char` or `unsigned char`.
    Character,
    Integer {
        is_signed: bool,
    },
    Float,
    Pointer(Box<Type>),
    Reference(Box<Type>),
    RvalueReference(Box<Type>),
    Array {
        element: Box<Type>,
        length: Option<usize>,
    },
    Function {
        parameters: Vec<Type>,
        result: Box<Type>,
    },
    /// By its [`Declaration::qualified_name`].
    Enum(String),
    /// Likewise. An instantiation has the template's name, and those arguments that are types.
    Class {
        name: String,
        arguments: Vec<Type>,
    },
    Other,
}

impl Declaration {
    pub fn qualified_name(&self) -> String {
        self.scope.iter().flat_map(|part| [part, "::"]).chain([&*self.name]).collect()
    }
}

impl Api {
    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
            && self.enums.is_empty()
            && self.functions.is_empty()
            && self.variables.is_empty()
    }

    /// With the methods.
    pub fn all_functions(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().chain(self.classes.iter().flat_map(|class| &class.methods))
    }

    /// With the static fields, and the statics of inline functions.
    pub fn all_variables(&self) -> impl Iterator<Item = &Variable> {
        let fields = self.classes.iter().flat_map(|class| &class.static_fields);
        self.variables.iter().chain(fields).chain(self.all_functions().flat_map(|it| &it.statics))
    }
}

//! What a binding holds. The C# and the shim are both written from this.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Kind, Value};
use crate::headers::{Access, Declaration};

/// Classes and entries refer to each other by their place in these lists.
#[derive(Default)]
pub struct Plan {
    /// The C# namespace.
    pub root: String,
    pub classes: Vec<Class>,
    pub enums: Vec<Enum>,
    pub entries: Vec<Entry>,
    pub left_out: BTreeSet<LeftOut>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct LeftOut {
    pub file: PathBuf,
    pub line: u32,
    pub name: String,
    pub reason: String,
}

/// Of a type, in C#.
#[derive(Clone, Default)]
pub struct Name {
    /// Below the root.
    pub namespace: Vec<String>,
    pub outer: Option<usize>,
    pub own: String,
    /// As any generated class can spell it.
    pub reference: String,
    /// From `global::` on.
    pub full: String,
    /// One word, unique in the binding.
    pub id: String,
}

#[derive(Default)]
pub struct Class {
    pub name: Name,
    /// None for the class that holds a namespace's functions and variables.
    pub declaration: Option<Declaration>,
    /// In C++.
    pub spelling: String,
    pub parent: Option<usize>,
    pub is_sealed: bool,
    pub has_virtual_destructor: bool,
    pub constructors: Vec<Constructor>,
    pub methods: Vec<Method>,
    pub fields: Vec<Field>,
    /// From unnamed enums.
    pub constants: Vec<Constant>,
    pub other_bases: Vec<OtherBase>,
    pub upkeep: Upkeep,
    /// Its virtual methods, inherited ones too.
    pub slots: Vec<Slot>,
    /// The virtual base whose constructor a subclass calls, and the counts of arguments that it may pass.
    pub virtual_base: Option<(String, BTreeSet<usize>)>,
    /// Its members' names, and those that no member may have.
    pub names: BTreeSet<String>,
}

/// The entries that the runtime calls.
#[derive(Default)]
pub struct Upkeep {
    pub delete: Option<usize>,
    pub share: Option<usize>,
    pub to_handle: Option<usize>,
    pub to_pointer: Option<usize>,
    pub from_parent: Option<usize>,
}

/// A base that C# reaches through a conversion.
pub struct OtherBase {
    pub class: usize,
    pub up: usize,
    pub down: Option<usize>,
}

pub struct Constructor {
    pub comment: Option<String>,
    pub parameters: Vec<Parameter>,
    /// Makes an object of the class itself.
    pub plain: Option<usize>,
    /// Makes the C++ half of a C# subclass, or else says why not.
    pub derived: Result<usize, String>,
}

#[derive(Clone)]
pub struct Method {
    pub name: String,
    pub comment: Option<String>,
    pub access: Access,
    pub entry: usize,
    /// Such as `+`, `[]`, or `cast` for a conversion.
    pub operator: Option<&'static str>,
    /// For a `[]` that can be assigned to.
    pub assign: Option<usize>,
}

pub struct Field {
    pub name: String,
    pub comment: Option<String>,
    pub access: Access,
    /// For an array, these take an index.
    pub read: usize,
    pub write: Option<usize>,
    pub length: Option<usize>,
}

pub struct Enum {
    pub name: Name,
    pub declaration: Declaration,
    pub underlying: &'static str,
    pub values: Vec<Constant>,
}

pub struct Constant {
    pub name: String,
    pub comment: Option<String>,
    pub underlying: &'static str,
    pub value: i128,
}

/// One virtual method as a class has it.
pub struct Slot {
    pub method: Method,
    pub is_pure: bool,
    /// How C++ reaches a C# override, or why it cannot.
    pub route: Result<Override, String>,
}

pub struct Override {
    pub key: String,
    /// In C++, with the class whose body it replaces.
    pub owner: String,
    pub name: String,
    /// May be a more derived type than the C# method's.
    pub result: String,
    pub is_const: bool,
    pub is_noexcept: bool,
    pub is_conversion: bool,
}

/// One function of the shim.
#[derive(Clone)]
pub struct Entry {
    /// The same from one plan to the next, so that what a compiler refuses can be left out.
    pub key: String,
    pub name: String,
    pub receiver: Option<Receiver>,
    /// The class whose protected member it uses.
    pub opens: Option<String>,
    pub parameters: Vec<Parameter>,
    pub result: Value,
    pub action: Action,
    /// For a virtual method, a number that all its overrides share.
    pub virtual_id: Option<usize>,
}

#[derive(Clone)]
pub struct Receiver {
    /// The class of the C# object, and the one that declares the member.
    pub class: String,
    pub owner: String,
    pub is_const: bool,
}

/// A name here is a member's if the entry has a receiver, and else qualified.
#[derive(Clone)]
pub enum Action {
    Call(String),
    New(String),
    /// Throws, in place of a private method that has no body.
    Pure(String),
    /// With the count of arguments that are for the virtual base.
    Derive {
        class: usize,
        for_base: usize,
    },
    /// With no name, these index the receiver itself. All parameters but an assigned value are indices.
    Read(String),
    Write(String),
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub value: Value,
    pub retention: Retention,
    /// The array whose length C# passes here, with no parameter of its own.
    pub length_of: Option<String>,
}

/// What C++ may do with a pointer after the call.
#[derive(Clone, Copy, PartialEq)]
pub enum Retention {
    None,
    /// Use it for as long as the receiver lives.
    Kept,
    /// Keep it for good, or delete it.
    Lent,
}

impl Plan {
    /// The class and its C# bases.
    pub fn line<'a>(&'a self, class: &'a Class) -> impl Iterator<Item = &'a Class> {
        std::iter::successors(Some(class), |it| it.parent.map(|parent| &self.classes[parent]))
    }
}

impl Class {
    pub fn has_subclass(&self) -> bool {
        self.constructors.iter().any(|it| it.derived.is_ok())
    }
}

impl Entry {
    /// Its parameters as an override gets them from C++, where nothing is kept.
    pub fn received(&self) -> Vec<Parameter> {
        let mut parameters = self.parameters.clone();
        for value in parameters.iter_mut().map(|it| &mut it.value) {
            if let Kind::KeptText { is_c_string } = value.kind {
                value.kind = if is_c_string { Kind::CString } else { Kind::Text };
            }
        }
        parameters
    }
}

impl Parameter {
    pub fn retained(name: &str, mut value: Value, retention: Retention) -> Parameter {
        if retention == Retention::Kept && matches!(value.kind, Kind::CString | Kind::Text) {
            value.kind = Kind::KeptText { is_c_string: matches!(value.kind, Kind::CString) };
        }
        Parameter { name: name.to_owned(), value, retention, length_of: None }
    }

    pub fn new(name: &str, value: Value) -> Parameter {
        Self::retained(name, value, Retention::None)
    }
}

/// Those that a C# caller gives.
pub fn given(parameters: &[Parameter]) -> impl Iterator<Item = &Parameter> {
    parameters.iter().filter(|it| it.length_of.is_none())
}

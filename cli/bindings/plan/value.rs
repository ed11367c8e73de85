//! A parameter, result or field, as both sides see it.

#[derive(Clone)]
pub struct Value {
    pub kind: Kind,
    /// In C++, as declared.
    pub spelling: String,
    /// In C#, without `ref`.
    pub name: String,
}

#[derive(Clone)]
pub enum Kind {
    Void,
    Number(Number),
    /// A pointer that C# only carries.
    Address,
    CString,
    Object(Object),
    Text,
    /// A string that C++ may point into after the call, so the receiver keeps a `std::string` of it.
    KeptText {
        is_c_string: bool,
    },
    List(Box<Value>),
    /// A C# array, which C++ sees in place.
    Numbers(Number),
    /// A `ref` argument, which C++ sees in place.
    Place(Number),
    /// A `ref` argument that is copied there and back.
    InOut(Box<Value>),
    /// A list that C++ takes as a pointer to its first item.
    Span(Box<Value>),
}

#[derive(Clone)]
pub struct Number {
    /// The C# primitive that it crosses as.
    pub wire: &'static str,
    /// From `global::` on, if it is an enum.
    pub full_name: String,
}

#[derive(Clone)]
pub struct Object {
    pub id: String,
    pub class: String,
    pub holding: Holding,
    pub has_pointers: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Holding {
    Pointer,
    Reference,
    Value,
    Unique,
    /// In a `unique_ptr` that stays where it is.
    Held,
    Shared,
}

impl Value {
    pub fn void() -> Value {
        Value { kind: Kind::Void, spelling: "void".to_owned(), name: "void".to_owned() }
    }

    pub fn address() -> Value {
        Value { kind: Kind::Address, spelling: "void *".to_owned(), name: "IntPtr".to_owned() }
    }

    pub fn index() -> Value {
        let number = Number { wire: "int", full_name: "int".to_owned() };
        Value { kind: Kind::Number(number), spelling: "int".to_owned(), name: "int".to_owned() }
    }

    /// The object that it is, or that its items are.
    pub fn object(&self) -> Option<&Object> {
        match &self.kind {
            Kind::Object(object) => Some(object),
            Kind::List(inner) | Kind::InOut(inner) | Kind::Span(inner) => inner.object(),
            _ => None,
        }
    }

    /// Whether C# can give one to C++.
    pub fn can_enter(&self) -> bool {
        self.object().is_none_or(|object| object.holding != Holding::Held)
    }

    /// Whether C++ would point into the parcel that brought it.
    pub fn is_view(&self) -> bool {
        self.spelling.contains("basic_string_view")
    }

    pub fn is_reference(&self) -> bool {
        self.spelling.ends_with('&')
    }

    pub fn is_packed(&self) -> bool {
        match &self.kind {
            Kind::Object(object) => object.holding == Holding::Shared,
            kind => matches!(kind, Kind::Text | Kind::List(_) | Kind::Span(_)),
        }
    }

    /// `ref ` or nothing.
    pub fn modifier(&self) -> &'static str {
        if matches!(self.kind, Kind::Place(_) | Kind::InOut(_)) { "ref " } else { "" }
    }
}

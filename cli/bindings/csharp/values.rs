//! The C# that converts a value as it crosses.

use crate::bindings::plan::{Holding, Kind, Number, Parameter, Retention, Value};

/// How a value is on its way to C++.
#[derive(Clone, Copy)]
pub struct Sending<'a> {
    pub retention: Retention,
    /// The object that keeps it, or `null`.
    pub keeper: &'a str,
    /// For the message if it is null.
    pub name: &'a str,
}

/// The type that it has when it comes from C++, or leaves an override.
pub fn wire(value: &Value) -> &str {
    match &value.kind {
        Kind::Void => "void",
        Kind::Number(number) => number.wire,
        _ => "IntPtr",
    }
}

/// The type that an import takes it as.
pub fn argument_wire(parameter: &Parameter) -> String {
    match &parameter.value.kind {
        _ if parameter.value.is_packed() => "byte[]".to_owned(),
        Kind::CString => "byte[]".to_owned(),
        Kind::Numbers(number) => format!("[In, Out] {}[]", number.full_name),
        Kind::Place(number) if number.full_name == "bool" => {
            "[MarshalAs(UnmanagedType.U1)] ref bool".to_owned()
        }
        Kind::Place(number) => format!("ref {}", number.full_name),
        Kind::InOut(_) => "ref IntPtr".to_owned(),
        _ => wire(&parameter.value).to_owned(),
    }
}

pub fn to_cpp(value: &Value, code: &str, sending: Sending) -> String {
    let Sending { retention, keeper, name } = sending;
    match &value.kind {
        _ if value.is_packed() => format!("{}.Bytes", packed(value, code, sending)),
        Kind::Number(number) if value.name == "bool" => format!("({})({code} ? 1 : 0)", number.wire),
        Kind::Number(number) if value.name != number.wire => format!("({}){code}", number.wire),
        Kind::CString => format!("Shim.Utf8({code})"),
        Kind::KeptText { is_c_string: true } => format!("Shim.KeepText({keeper}, Shim.Unbroken({code}))"),
        Kind::KeptText { .. } => format!("Shim.KeepText({keeper}, {})", required(code, name)),
        Kind::Place(_) => format!("ref {code}"),
        Kind::Object(object) if object.holding == Holding::Unique => {
            format!("Classes.{}.Give({code})", object.id)
        }
        Kind::Object(object) => {
            let retained = match retention {
                Retention::None => code.to_owned(),
                Retention::Kept if keeper != "null" => format!("Shim.Keep({keeper}, {code})"),
                _ => format!("Shim.Lend({code})"),
            };
            match object.holding {
                Holding::Pointer => format!("Shim.Pointer({retained})"),
                _ => format!("Shim.Handle({})", required(&retained, name)),
            }
        }
        _ => code.to_owned(),
    }
}

/// `source` is the object that a borrowed one lives in, or `null`.
pub fn from_cpp(value: &Value, code: &str, source: &str) -> String {
    match &value.kind {
        _ if value.is_packed() => unpacked(value, &format!("Interop.Parcel.Take({code})"), source),
        Kind::Number(_) if value.name == "bool" => format!("{code} != 0"),
        Kind::Number(number) if value.name != number.wire => format!("({}){code}", value.name),
        Kind::CString => format!("Shim.Text({code})"),
        Kind::Object(object) => match object.holding {
            Holding::Unique => format!("Classes.{}.Take({code})", object.id),
            Holding::Value => format!(
                "Classes.{}.Own({code}, {})",
                object.id,
                if object.has_pointers { source } else { "null" }
            ),
            _ => format!("Classes.{}.Borrow({code}, {source})", object.id),
        },
        _ => code.to_owned(),
    }
}

/// A new parcel that holds it.
pub fn packed(value: &Value, code: &str, sending: Sending) -> String {
    format!("new Interop.Parcel(){}", write(value, code, sending, 0))
}

pub fn unpacked(value: &Value, parcel: &str, source: &str) -> String {
    read(value, parcel, source, 0)
}

/// A variable that only receives may start as null.
pub fn or_empty(value: &Value, code: &str) -> String {
    match value.kind {
        Kind::Text => format!("{code} ?? \"\""),
        Kind::List(_) => format!("{code} ?? new {} {{ }}", value.name),
        _ => code.to_owned(),
    }
}

fn write(value: &Value, code: &str, sending: Sending, depth: usize) -> String {
    let present = required(code, sending.name);
    match &value.kind {
        Kind::Text => format!(".WriteText({present})"),
        Kind::List(item) if primitive(item).is_some() => format!(".WriteNumbers({present})"),
        Kind::List(item) | Kind::Span(item) => {
            let each = write(item, &format!("_item{depth}"), sending, depth + 1);
            format!(".WriteList({present}, (_parcel{depth}, _item{depth}) => _parcel{depth}{each})")
        }
        Kind::Object(object) if object.holding == Holding::Shared => format!(".WriteShared({code})"),
        Kind::Number(_) => format!(".Write({})", to_cpp(value, code, sending)),
        _ => format!(".WritePointer({})", to_cpp(value, code, sending)),
    }
}

fn read(value: &Value, parcel: &str, source: &str, depth: usize) -> String {
    match &value.kind {
        Kind::Text => format!("{parcel}.ReadText()"),
        Kind::List(item) => match primitive(item) {
            Some(number) => format!("{parcel}.ReadNumbers<{}>()", number.wire),
            None => format!(
                "{parcel}.ReadList(_parcel{depth} => {})",
                read(item, &format!("_parcel{depth}"), source, depth + 1)
            ),
        },
        Kind::Object(object) if object.holding == Holding::Shared => {
            format!("{parcel}.ReadShared(Classes.{})", object.id)
        }
        Kind::Number(number) => from_cpp(value, &format!("{parcel}.Read<{}>()", number.wire), source),
        _ => from_cpp(value, &format!("{parcel}.ReadPointer()"), source),
    }
}

/// A number that is the same bytes on both sides.
fn primitive(value: &Value) -> Option<&Number> {
    if let Kind::Number(number) = &value.kind { (number.wire == value.name).then_some(number) } else { None }
}

fn required(code: &str, name: &str) -> String {
    format!("Shim.Required({code}, \"{}\")", name.trim_start_matches('@'))
}

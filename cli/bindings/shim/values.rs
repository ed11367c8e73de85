//! The C++ that converts a value as it crosses.

use crate::bindings::plan::{Holding, Kind, Value};

/// The type that it crosses as.
pub fn wire(value: &Value) -> &'static str {
    match &value.kind {
        Kind::Void => "void",
        Kind::Number(number) => match number.wire {
            "sbyte" => "std::int8_t",
            "byte" => "std::uint8_t",
            "short" => "std::int16_t",
            "ushort" => "std::uint16_t",
            "int" => "std::int32_t",
            "uint" => "std::uint32_t",
            "long" => "std::int64_t",
            "ulong" => "std::uint64_t",
            float => float,
        },
        Kind::CString => "const char*",
        _ => "void*",
    }
}

/// A C string is returned in a parcel.
pub fn result_wire(value: &Value) -> &'static str {
    if let Kind::CString = value.kind { "void*" } else { wire(value) }
}

/// What C# sent, with exactly the declared type, so that the right overload is called.
pub fn from_csharp(value: &Value, wire: &str) -> String {
    let declared = &value.spelling;
    let as_declared = |code: String| format!("static_cast<{declared}>({code})");
    match &value.kind {
        Kind::Span(item) => as_declared(format!(
            "livecpp_cs::unpack<std::vector<livecpp_cs::Bare<{}>>>({wire}).data()",
            item.spelling
        )),
        _ if value.is_packed() => referred(value, format!("livecpp_cs::unpack<{declared}>({wire})")),
        Kind::Object(object) => {
            let pointer = format!("livecpp_cs::object<{}>({wire})", object.class);
            match object.holding {
                Holding::Pointer => referred(value, format!("livecpp_cs::Bare<{declared}>({pointer})")),
                Holding::Reference => as_declared(format!("*{pointer}")),
                Holding::Value => format!("livecpp_cs::copied_or_moved(*{pointer})"),
                _ => format!("livecpp_cs::Bare<{declared}>({pointer})"),
            }
        }
        Kind::Place(_) if value.is_reference() => {
            format!("*static_cast<livecpp_cs::Bare<{declared}>*>({wire})")
        }
        Kind::KeptText { is_c_string: true } => {
            format!("({wire} ? static_cast<std::string*>({wire})->c_str() : nullptr)")
        }
        Kind::KeptText { .. } => as_declared(format!("*static_cast<std::string*>({wire})")),
        Kind::InOut(inner) => {
            let address = if value.is_reference() { "" } else { "&" };
            format!("{address}livecpp_cs::FromRef<{}>({wire}).get()", inner.spelling)
        }
        Kind::Void | Kind::CString => wire.to_owned(),
        _ => referred(value, format!("(livecpp_cs::Bare<{declared}>){wire}")),
    }
}

pub fn to_csharp(value: &Value, code: &str) -> String {
    match &value.kind {
        _ if value.is_packed() => format!("livecpp_cs::pack({code})"),
        Kind::Object(object) => match object.holding {
            Holding::Reference => format!("livecpp_cs::handle_of({code})"),
            Holding::Value => format!("livecpp_cs::handle(new {}({code}))", object.class),
            _ => format!("livecpp_cs::handle({code})"),
        },
        Kind::InOut(inner) => format!("livecpp_cs::ToRef<{}>({code}).get()", inner.spelling),
        Kind::Void | Kind::CString => code.to_owned(),
        _ => format!("({})({code})", wire(value)),
    }
}

/// A temporary would choose an overload that takes `T&&`.
fn referred(value: &Value, temporary: String) -> String {
    if value.is_reference() { format!("static_cast<{}>({temporary})", value.spelling) } else { temporary }
}

//! What each C++ type becomes in C#.

use super::Planner;
use super::value::{Holding, Kind, Number, Object, Value};
use crate::headers::{Shape, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Result,
    Parameter,
    /// An override has no way to know how many items a pointer has.
    VirtualParameter,
}

impl Planner<'_> {
    /// The error is the reason to leave out what has this type.
    pub(super) fn value(&self, of: &Type, place: Place) -> Result<Value, String> {
        let found = match &of.shape {
            Shape::Pointer(target) => Some(self.pointer(target, place)),
            Shape::Reference(target) if !target.is_const && place != Place::Result => {
                self.changed(target, place)
            }
            Shape::Reference(target) => self.referred(target, true),
            Shape::RvalueReference(target) => self.referred(target, false),
            _ => self.plain(of, false),
        };
        let found = found.filter(|value| place == Place::Result || value.can_enter());
        let found = found.ok_or_else(|| self.unbound(of))?;
        Ok(Value { spelling: of.spelling.clone(), ..found })
    }

    /// `stays` if C++ keeps it.
    pub(super) fn referred(&self, target: &Type, stays: bool) -> Option<Value> {
        self.object(target, target, Holding::Reference).or_else(|| self.plain(target, stays))
    }

    fn plain(&self, of: &Type, stays: bool) -> Option<Value> {
        let (name, arguments) = match &of.shape {
            Shape::Void => return Some(Value::void()),
            Shape::Pointer(target) => {
                return Some(Value { spelling: of.spelling.clone(), ..self.pointer(target, Place::Result) });
            }
            Shape::Class { name, arguments } => (&**name, &arguments[..]),
            _ => return self.number(of),
        };
        let is = |argument: &Type, wanted: &str| matches!(&argument.shape, Shape::Class { name, .. } if name == wanted);
        match (name, arguments) {
            ("std::basic_string", [letter, _, allocator])
                if is_char(letter) && is(allocator, "std::allocator") =>
            {
                Some(value(Kind::Text, of, "string"))
            }
            ("std::basic_string_view", [letter, _]) if is_char(letter) => {
                Some(value(Kind::Text, of, "string"))
            }
            ("std::vector", [item, allocator]) if is(allocator, "std::allocator") => {
                let item =
                    self.plain(item, stays).filter(|it| !matches!(it.kind, Kind::Address | Kind::CString))?;
                let name = format!("{}[]", item.name);
                Some(value(Kind::List(Box::new(item)), of, &name))
            }
            ("std::unique_ptr", [target, deleter]) if is(deleter, "std::default_delete") => {
                self.object(of, target, if stays { Holding::Held } else { Holding::Unique })
            }
            ("std::shared_ptr", [target]) => self.object(of, target, Holding::Shared),
            _ => self.object(of, of, Holding::Value),
        }
    }

    fn pointer(&self, target: &Type, place: Place) -> Value {
        if is_char(target) && target.is_const {
            return value(Kind::CString, target, "string");
        }
        let in_place = || {
            let (number, name) = self.in_place(target).filter(|_| place == Place::Parameter)?;
            let is_array = name != "bool" && (target.is_const || target.size == Some(1));
            Some(match is_array {
                true => value(Kind::Numbers(number), target, &format!("{name}[]")),
                false => value(Kind::Place(number), target, &name),
            })
        };
        let changed = || {
            let is_one = !target.is_const && place != Place::Result && self.number(target).is_none();
            self.changed(target, place).filter(|it| is_one && matches!(it.kind, Kind::InOut(_)))
        };
        let found = self.object(target, target, Holding::Pointer).or_else(in_place).or_else(changed);
        found.unwrap_or_else(Value::address)
    }

    /// What the callee may write to.
    fn changed(&self, target: &Type, place: Place) -> Option<Value> {
        if let Some(object) = self.object(target, target, Holding::Reference) {
            return Some(object);
        }
        if let Some((number, name)) = self.in_place(target).filter(|_| place == Place::Parameter) {
            return Some(value(Kind::Place(number), target, &name));
        }
        let inner = self.plain(target, true).filter(|it| it.can_enter() && !it.is_view())?;
        let can_cross = match &inner.kind {
            Kind::Void | Kind::Address | Kind::CString => false,
            // C++ need not set a pointer before it asks an override for one.
            Kind::Object(object) if object.holding == Holding::Pointer => place == Place::Parameter,
            _ => true,
        };
        let name = inner.name.clone();
        can_cross.then(|| value(Kind::InOut(Box::new(inner)), target, &name))
    }

    /// With the size that it has in memory, which `long` and `wchar_t` may not cross with.
    fn in_place(&self, of: &Type) -> Option<(Number, String)> {
        let Value { kind: Kind::Number(number), name, .. } = self.number(of)? else { return None };
        let wire = match of.shape {
            Shape::Integer { is_signed } => integer(of.size?, is_signed)?,
            Shape::Character => integer(of.size?, false)?,
            _ => return Some((number, name)),
        };
        Some((Number { wire, full_name: wire.to_owned() }, wire.to_owned()))
    }

    fn number(&self, of: &Type) -> Option<Value> {
        let wire = match (&of.shape, of.size?) {
            (Shape::Bool, _) => "byte",
            (Shape::Character, _) if of.spelling.contains("wchar_t") => "uint",
            (Shape::Character, size) => integer(size, false)?,
            (Shape::Integer { is_signed }, size) => {
                integer(if of.spelling.contains("long") { 8 } else { size }, *is_signed)?
            }
            (Shape::Float, _) if of.spelling.contains("long") => return None,
            (Shape::Float, size) => {
                if size == 4 {
                    "float"
                } else {
                    "double"
                }
            }
            (Shape::Enum(name), size) => match self.enum_of.get(name).map(|&index| &self.plan.enums[index]) {
                Some(bound) => {
                    let number = Number { wire: bound.underlying, full_name: bound.name.full.clone() };
                    return Some(value(Kind::Number(number), of, &bound.name.reference));
                }
                None => integer(size, true)?,
            },
            _ => return None,
        };
        let name = if of.shape == Shape::Bool { "bool" } else { wire };
        Some(value(Kind::Number(Number { wire, full_name: name.to_owned() }), of, name))
    }

    fn object(&self, whole: &Type, target: &Type, holding: Holding) -> Option<Value> {
        let source = self.family.find(target)?;
        let class = &self.plan.classes[self.class_of[source]?];
        let has_pointers = self.family.has_field(source, |it| it.spelling.contains(['*', '&']));
        let object =
            Object { id: class.name.id.clone(), class: class.spelling.clone(), holding, has_pointers };
        Some(value(Kind::Object(object), whole, &class.name.reference))
    }

    fn unbound(&self, of: &Type) -> String {
        let target = match &of.shape {
            Shape::Reference(target) | Shape::RvalueReference(target) => target,
            _ => of,
        };
        match &target.shape {
            _ if of.spelling.contains("(unnamed") => "its type has no name".to_owned(),
            Shape::Class { name, arguments } if arguments.is_empty() && !name.starts_with("std::") => {
                format!("`{name}` is not bound")
            }
            _ => format!("`{}` has no C# form", of.spelling),
        }
    }
}

pub fn integer(size: usize, is_signed: bool) -> Option<&'static str> {
    let names =
        if is_signed { ["sbyte", "short", "int", "long"] } else { ["byte", "ushort", "uint", "ulong"] };
    names.get(size.checked_ilog2()? as usize).copied()
}

fn value(kind: Kind, of: &Type, name: &str) -> Value {
    Value { kind, spelling: of.spelling.clone(), name: name.to_owned() }
}

fn is_char(of: &Type) -> bool {
    of.shape == Shape::Character && of.size == Some(1)
}

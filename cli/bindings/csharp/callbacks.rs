//! Writes the static methods through which C++ reaches a class's overrides.

use super::calls::literal;
use super::code::Code;
use super::values::{Sending, from_cpp, or_empty, packed, to_cpp, unpacked, wire};
use crate::bindings::plan::{Class, Entry, Holding, Kind, Plan, Retention, Slot, Value};

pub fn are_needed(class: &Class) -> bool {
    class.has_subclass() || !class.is_sealed && !class.slots.is_empty() && !class.constructors.is_empty()
}

/// Nested in the class, so that they reach its protected methods.
pub fn write(code: &mut Code, plan: &Plan, class: &Class) {
    let name = |position: usize, slot: &Slot| format!("On{}{position}", slot.method.name);
    let is_routed = |slot: &Slot| slot.route.is_ok() && class.has_subclass();
    code.member(None);
    code.block("static class Callbacks", |code| {
        let head = "internal static readonly Interop.Overrides Overrides = new Interop.Overrides(typeof(Callbacks), new Interop.Slot[]";
        code.block_until(head, "});", |code| {
            for (position, slot) in class.slots.iter().enumerate() {
                let types = plan.entries[slot.method.entry].parameters.iter().map(|it| {
                    format!(", typeof({}){}", it.value.name, if it.value.modifier().is_empty() { "" } else { ".MakeByRefType()" })
                });
                let route = match &slot.route {
                    Ok(_) => format!("Callback = \"{}\"", name(position, slot)),
                    Err(reason) => format!("Obstacle = {}", literal(reason)),
                };
                let pure = if slot.is_pure { ", IsPure = true" } else { "" };
                code.line(format!("new Interop.Slot(\"{}\"{}) {{ {route}{pure} }},", slot.method.name, String::from_iter(types)));
            }
        });
        for (position, slot) in class.slots.iter().enumerate().filter(|(_, slot)| is_routed(slot)) {
            callback(code, class, &name(position, slot), &slot.method.name, &plan.entries[slot.method.entry]);
        }
    });
}

fn callback(code: &mut Code, class: &Class, name: &str, method: &str, entry: &Entry) {
    let result = wire(&entry.result);
    let wires =
        String::from_iter(entry.received().iter().map(|it| format!(", {} {}", wire(&it.value), it.name)));
    code.member(None);
    code.line(format!("delegate {result} {name}Type(int _peer, IntPtr _failure{wires});"));
    code.line("[UnmanagedCallersOnly]");
    code.block(format!("static {result} {name}(int _peer, IntPtr _failure{wires})"), |code| {
        code.block("try", |code| {
            code.line(format!("var _self = Interop.Roots.At<{}>(_peer);", class.name.reference));
            let (mut arguments, mut after) = (Vec::new(), Vec::new());
            for (position, parameter) in entry.received().iter().enumerate() {
                let name = &parameter.name;
                let Kind::InOut(inner) = &parameter.value.kind else {
                    arguments.push(from_cpp(&parameter.value, name, "null"));
                    continue;
                };
                let local = format!("_value{position}");
                code.line(format!(
                    "var {local} = {};",
                    unpacked(inner, &format!("Interop.Parcel.TakeFrom({name})"), "null")
                ));
                arguments.push(format!("ref {local}"));
                after.push(format!(
                    "{}.GiveTo({name});",
                    returned_in_parcel(inner, &or_empty(inner, &local), name)
                ));
            }
            let call = format!("_self.{method}({});", arguments.join(", "));
            code.line(if result == "void" { call } else { format!("var _result = {call}") });
            after.iter().for_each(|line| code.line(line));
            if result != "void" {
                code.line(format!("return {};", returned(&entry.result)));
            }
        });
        code.block("catch (System.Exception _error)", |code| {
            code.line("Shim.Fail(_failure, _error);");
            if result != "void" {
                code.line(format!("return default({result});"));
            }
        });
    });
}

fn returned(value: &Value) -> String {
    match &value.kind {
        Kind::CString => "Interop.Parcel.GiveText(_result)".to_owned(),
        _ if value.is_packed() => format!("{}.Give()", returned_in_parcel(value, "_result", "result")),
        _ => to_cpp(value, &outliving(value, "_result"), sending(value, "result")),
    }
}

fn returned_in_parcel(value: &Value, code: &str, name: &str) -> String {
    packed(value, &outliving(value, code), sending(value, name))
}

fn outliving(value: &Value, code: &str) -> String {
    if value.object().is_some() { format!("Shim.Returned({code})") } else { code.to_owned() }
}

/// C++ may delete what it gets a pointer to, as from a `clone`.
fn sending<'a>(value: &Value, name: &'a str) -> Sending<'a> {
    let retention = match value.object().map(|it| it.holding) {
        Some(Holding::Pointer) => Retention::Lent,
        Some(Holding::Reference) => Retention::Kept,
        _ => Retention::None,
    };
    Sending { retention, keeper: "_self", name }
}

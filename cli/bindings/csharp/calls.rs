//! Writes the members that call the shim: methods, fields and constructors.

use super::code::Code;
use super::values::{Sending, from_cpp, or_empty, packed, to_cpp, unpacked};
use crate::bindings::plan::{
    Class, Constructor, Entry, Field, Holding, Kind, Method, Parameter, Plan, given,
};
use crate::headers::Access;

pub fn method(code: &mut Code, plan: &Plan, class: &Class, method: &Method) {
    let entry = &plan.entries[method.entry];
    let overrides_object = entry.parameters.is_empty()
        && entry.receiver.is_some()
        && method.access == Access::Public
        && matches!((&*method.name, &*entry.result.name), ("ToString", "string") | ("GetHashCode", "int"));
    let is_virtual = entry.virtual_id.is_some() && !class.is_sealed;
    let dispatch = if overrides_object {
        "override "
    } else if is_virtual {
        "virtual "
    } else {
        ""
    };
    code.member(method.comment.as_deref());
    if dispatch.is_empty() {
        code.line("[MethodImpl(Shim.Inline)]");
    }
    let head = format!("{}{dispatch}{} {}", modifiers(method.access, entry), entry.result.name, method.name);
    code.block(format!("{head}({})", declared(&entry.parameters)), |code| body(code, entry));
}

pub fn field(code: &mut Code, plan: &Plan, field: &Field) {
    let (read, write) = (&plan.entries[field.read], field.write.map(|it| &plan.entries[it]));
    let (modifiers, item, name) = (modifiers(field.access, read), &read.result.name, &field.name);
    code.member(field.comment.as_deref());
    let Some(length) = field.length else {
        return code.block(format!("{modifiers}{item} {name}"), |code| {
            code.block("get", |code| body(code, read));
            write.inspect(|write| code.block("set", |code| body(code, write)));
        });
    };
    code.block(format!("{modifiers}NativeArray<{item}> {name}"), |code| {
        code.block("get", |code| {
            code.block_until(format!("System.Func<int, {item}> _read = index =>"), "};", |code| {
                body(code, read)
            });
            if let Some(write) = write {
                code.block_until(
                    format!("System.Action<int, {item}> _write = (index, value) =>"),
                    "};",
                    |code| body(code, write),
                );
            }
            code.line(format!(
                "return new NativeArray<{item}>({length}, _read, {});",
                write.map_or("null", |_| "_write")
            ));
        })
    });
}

pub fn constructor(code: &mut Code, plan: &Plan, class: &Class, constructor: &Constructor) {
    let access = if constructor.plain.is_some() { "public" } else { "protected" };
    let (own, id) = (&class.name.own, &class.name.id);
    code.member(constructor.comment.as_deref());
    code.block(
        format!("{access} {own}({}) : base(default(Interop.Blank))", declared(&constructor.parameters)),
        |code| {
            let make = |code: &mut Code, entry: usize, ending: String| {
                code.line("var _life = new Interop.Lifetime(this);");
                call(code, &plan.entries[entry], "this");
                code.line(ending);
            };
            let plain =
                |code: &mut Code, entry| make(code, entry, format!("_life.Own(_result, Classes.{id});"));
            let derived = |code: &mut Code, entry| {
                make(code, entry, format!("_life.OwnSubclass(_result, _table, Classes.{id});"))
            };
            match &constructor.derived {
                Ok(_) => code.line("IntPtr _table = Callbacks.Overrides.TableOf(this);"),
                Err(reason) if super::callbacks::are_needed(class) => {
                    code.line(format!("Callbacks.Overrides.Refuse(this, {});", literal(reason)))
                }
                Err(_) => {}
            }
            match (constructor.plain, &constructor.derived) {
                (Some(first), &Ok(second)) => {
                    code.block("if (_table == IntPtr.Zero)", |code| plain(code, first));
                    code.block("else", |code| derived(code, second));
                }
                (Some(entry), Err(_)) => plain(code, entry),
                (None, &Ok(entry)) => derived(code, entry),
                (None, Err(_)) => unreachable!("such a constructor is left out"),
            }
        },
    );
}

/// Calls the entry with the variables that are named as its parameters, and returns its result.
pub fn body(code: &mut Code, entry: &Entry) {
    let receiver = if entry.receiver.is_some() { "this" } else { "null" };
    call(code, entry, receiver);
    // A function's reference mostly leads into its first object.
    let first = entry.parameters.iter().find(|it| matches!(it.value.kind, Kind::Object(_)));
    let source = first
        .filter(|_| entry.receiver.is_none() && entry.result.is_reference())
        .map_or(receiver, |it| &it.name);
    match entry.result.kind {
        Kind::Void => {}
        Kind::CString => code.line("return Interop.Parcel.TakeText(_result);"),
        _ => code.line(format!("return {};", from_cpp(&entry.result, "_result", source))),
    }
}

fn call(code: &mut Code, entry: &Entry, keeper: &str) {
    let parameters = &entry.parameters;
    let receiver = entry.receiver.as_ref().map(|_| "this");
    let mut arguments = Vec::from_iter(receiver.map(|_| "Shim.Handle(this)".to_owned()));
    arguments.extend(entry.virtual_id.map(|_| "Shim.Director(this)".to_owned()));
    // An object must not be given away to a call that a later argument then stops.
    if parameters.len() > 1
        && parameters.iter().any(|it| it.value.object().is_some_and(|it| it.holding == Holding::Unique))
    {
        parameters.iter().filter_map(check).for_each(|line| code.line(line));
    }
    for (position, Parameter { name, value, retention, length_of }) in parameters.iter().enumerate() {
        let sending = Sending { retention: *retention, keeper, name };
        arguments.push(match (&value.kind, length_of) {
            (Kind::Number(number), Some(array)) => format!("checked(({}){array}.Length)", number.wire),
            (Kind::InOut(inner), _) => {
                code.line(format!(
                    "IntPtr _slot{position} = {}.Give();",
                    packed(inner, &or_empty(inner, name), sending)
                ));
                format!("ref _slot{position}")
            }
            _ => to_cpp(value, name, sending),
        });
    }
    let result = if let Kind::Void = entry.result.kind { "" } else { "var _result = " };
    code.line(format!("{result}Native.{}({});", entry.name, arguments.join(", ")));
    code.line("Shim.Check();");
    let objects = parameters.iter().filter(|it| it.value.object().is_some()).map(|it| &*it.name);
    receiver.into_iter().chain(objects).for_each(|name| code.line(format!("GC.KeepAlive({name});")));
    for (position, Parameter { name, value, .. }) in parameters.iter().enumerate() {
        if let Kind::InOut(inner) = &value.kind {
            code.line(format!(
                "{name} = {};",
                unpacked(inner, &format!("Interop.Parcel.Take(_slot{position})"), receiver.unwrap_or("null"))
            ));
        }
    }
}

/// Throws what sending the argument would.
fn check(Parameter { name, value, .. }: &Parameter) -> Option<String> {
    let present = format!("Shim.Required({name}, {})", literal(name));
    match &value.kind {
        Kind::Object(object) => Some(match object.holding {
            Holding::Pointer => format!("Shim.Pointer({name});"),
            Holding::Unique | Holding::Shared => {
                format!("if ((object){name} != null) Shim.Owned({name}, \"smart pointer\");")
            }
            _ => format!("Shim.Handle({present});"),
        }),
        Kind::CString | Kind::KeptText { is_c_string: true } => Some(format!("Shim.Unbroken({name});")),
        Kind::KeptText { .. } => Some(present + ";"),
        _ => value.is_packed().then(|| present + ";"),
    }
}

pub fn modifiers(access: Access, entry: &Entry) -> String {
    let access = if access == Access::Public { "public" } else { "protected" };
    format!("{access} {}", if entry.receiver.is_none() { "static " } else { "" })
}

pub fn declared(parameters: &[Parameter]) -> String {
    Vec::from_iter(
        given(parameters).map(|it| format!("{}{} {}", it.value.modifier(), it.value.name, it.name)),
    )
    .join(", ")
}

/// JSON's escapes are C#'s too.
pub fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

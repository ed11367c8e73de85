//! Writes the properties, indexers and operators that stand for methods.

use std::collections::BTreeSet;

use super::calls::{body, modifiers};
use super::code::Code;
use crate::bindings::plan::{Class, Entry, Kind, Method, Plan};
use crate::headers::Access;

const BINARY: [&str; 8] = ["+", "-", "*", "/", "%", "&", "|", "^"];
const UNARY: [&str; 4] = ["+", "-", "!", "~"];
/// C# wants both of a pair or neither.
const PAIRS: [(&str, &str); 3] = [("==", "!="), ("<", ">"), ("<=", ">=")];

struct Operator<'a> {
    symbol: &'a str,
    operands: Vec<&'a str>,
    result: &'a str,
    /// Of `left` and `right`, or of `value`.
    code: String,
    may_be_null: bool,
}

pub fn write(code: &mut Code, plan: &Plan, class: &Class) {
    let mut names = class.names.clone();
    let with_entries = || class.methods.iter().map(|it| (it, &plan.entries[it.entry]));
    for (setter, set) in with_entries() {
        let (Some(name), [value]) = (setter.name.strip_prefix("Set"), &set.parameters[..]) else { continue };
        let getter = with_entries().find(|(getter, get)| {
            ["Get", "Is"].iter().any(|verb| getter.name.strip_prefix(verb) == Some(name))
                && get.parameters.is_empty()
                && get.result.name == value.value.name
                && modifiers(getter.access, get) == modifiers(setter.access, set)
        });
        let is_name = name.starts_with(char::is_uppercase) && value.value.modifier().is_empty();
        if let Some((getter, get)) = getter.filter(|_| is_name && !is_inherited_method(plan, class, name))
            && names.insert(name.to_owned())
        {
            code.member(getter.comment.as_deref());
            code.block(format!("{}{} {name}", modifiers(getter.access, get), get.result.name), |code| {
                code.line(format!("get {{ return {}(); }}", getter.name));
                code.line(format!("set {{ {}(value); }}", setter.name));
            });
        }
    }
    let mut casts = BTreeSet::new();
    for (method, entry) in with_entries().filter(|(it, _)| it.access == Access::Public) {
        match (method.operator, &entry.parameters[..]) {
            (Some("[]"), [index]) if index.value.modifier().is_empty() && entry.result.name != "void" => {
                indexer(code, plan, method, &index.value.name, names.contains("Item"))
            }
            (Some("cast"), _)
                if !is_related(plan, class, &entry.result.name) && casts.insert(&entry.result.name) =>
            {
                let (own, to) = (&class.name.reference, &entry.result.name);
                code.member(method.comment.as_deref());
                code.line(format!(
                    "public static explicit operator {to}({own} value) {{ return value.{}(); }}",
                    method.name
                ));
            }
            _ => {}
        }
    }
    let operators = operators(plan, class);
    operators.iter().for_each(|it| operator(code, it));
    if operators.iter().any(|it| it.symbol == "==") {
        let own = &*class.name.reference;
        let compares_values =
            operators.iter().any(|it| it.symbol == "==" && it.operands == [own, own] && it.result == "bool");
        equality(code, plan, class, compares_values);
    }
}

/// C# wants these beside `==`. Nothing tells which fields that compares, so all values hash alike.
fn equality(code: &mut Code, plan: &Plan, class: &Class, compares_values: bool) {
    let own = &class.name.reference;
    let (equals, hash) = match compares_values {
        true => (format!("other is {own} && this == ({own})other"), "0"),
        false => ("base.Equals(other)".to_owned(), "base.GetHashCode()"),
    };
    code.member(None);
    code.line(format!("public override bool Equals(object other) {{ return {equals}; }}"));
    if !class
        .methods
        .iter()
        .any(|it| it.name == "GetHashCode" && plan.entries[it.entry].parameters.is_empty())
    {
        code.member(None);
        code.line(format!("public override int GetHashCode() {{ return {hash}; }}"));
    }
}

fn indexer(code: &mut Code, plan: &Plan, method: &Method, index: &str, is_item_taken: bool) {
    code.member(method.comment.as_deref());
    if is_item_taken {
        code.line("[IndexerName(\"NativeItem\")]");
    }
    code.block(format!("public {} this[{index} index]", plan.entries[method.entry].result.name), |code| {
        code.line(format!("get {{ return {}(index); }}", method.name));
        method.assign.inspect(|&assign| code.block("set", |code| body(code, &plan.entries[assign])));
    });
}

fn operator(code: &mut Code, Operator { symbol, operands, result, code: call, may_be_null }: &Operator) {
    let parameters = match operands[..] {
        [left, right] => format!("{left} left, {right} right"),
        _ => format!("{} value", operands.concat()),
    };
    code.member(None);
    code.block(format!("public static {result} operator {symbol}({parameters})"), |code| {
        if *may_be_null && ["==", "!="].contains(symbol) {
            code.line(format!("if ((object)left == null || (object)right == null) return (object)left {symbol} (object)right;"));
        }
        code.line(format!("return {call};"));
    });
}

/// Its own, and the free ones whose first object is one of it.
fn operators<'a>(plan: &'a Plan, class: &'a Class) -> Vec<Operator<'a>> {
    let owners = plan.classes.iter().filter(|it| it.declaration.is_none() || std::ptr::eq(*it, class));
    let methods = owners.flat_map(|owner| owner.methods.iter().map(move |method| (owner, method)));
    let mut seen = BTreeSet::new();
    let mut found =
        Vec::from_iter(methods.filter_map(|(owner, it)| declared(class, owner, it, &plan.entries[it.entry])));
    found.retain(|it| seen.insert((it.symbol, it.operands.clone())));
    let partner =
        |symbol| PAIRS.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|it| it.0 == symbol).map(|it| it.1);
    let mut whole = Vec::new();
    for it in found {
        match partner(it.symbol).filter(|&other| !seen.contains(&(other, it.operands.clone()))) {
            None => {}
            Some(symbol @ ("==" | "!=")) if it.result == "bool" => whole.push(Operator {
                symbol,
                code: format!("!(left {} right)", it.symbol),
                operands: it.operands.clone(),
                ..it
            }),
            Some(symbol) if it.result == "bool" && it.operands[0] == it.operands[1] => whole.push(Operator {
                symbol,
                code: format!("right {} left", it.symbol),
                operands: it.operands.clone(),
                ..it
            }),
            Some(_) => continue,
        }
        whole.push(it);
    }
    whole
}

fn declared<'a>(
    class: &'a Class,
    owner: &Class,
    method: &'a Method,
    entry: &'a Entry,
) -> Option<Operator<'a>> {
    let symbol =
        method.operator.filter(|_| method.access == Access::Public && entry.result.name != "void")?;
    let values = Vec::from_iter(entry.parameters.iter().map(|it| &it.value));
    let own = entry.receiver.as_ref().map(|_| &*class.name.reference);
    let operands = Vec::from_iter(own.into_iter().chain(values.iter().map(|it| &*it.name)));
    let first_object =
        own.or_else(|| values.iter().find(|it| matches!(it.kind, Kind::Object(_))).map(|it| &*it.name));
    let is_allowed = match operands[..] {
        [_] => UNARY.contains(&symbol),
        [left, "int"] if ["<<", ">>"].contains(&symbol) => left == class.name.reference,
        _ => BINARY.contains(&symbol) || PAIRS.iter().any(|pair| [pair.0, pair.1].contains(&symbol)),
    };
    let code = match (own, operands.len()) {
        (Some(_), 1) => format!("value.{}()", method.name),
        (Some(_), _) => format!("left.{}(right)", method.name),
        (None, 1) => format!("{}.{}(value)", owner.name.full, method.name),
        (None, _) => format!("{}.{}(left, right)", owner.name.full, method.name),
    };
    let may_be_null = entry.result.name == "bool"
        && values.iter().all(|it| matches!(it.kind, Kind::Object(_) | Kind::Text | Kind::CString));
    (is_allowed
        && first_object == Some(&class.name.reference)
        && values.iter().all(|it| it.modifier().is_empty()))
    .then_some(Operator { symbol, operands, result: &entry.result.name, code, may_be_null })
}

fn is_inherited_method(plan: &Plan, class: &Class, name: &str) -> bool {
    plan.line(class).flat_map(|it| &it.methods).any(|it| it.name == name)
}

/// C# has its own conversions between a class and its bases.
fn is_related(plan: &Plan, class: &Class, other: &str) -> bool {
    let derives = |class: &Class, base: &str| {
        plan.line(class).any(|it| {
            it.name.reference == base
                || it.other_bases.iter().any(|it| plan.classes[it.class].name.reference == base)
        })
    };
    derives(class, other)
        || plan.classes.iter().any(|it| it.name.reference == other && derives(it, &class.name.reference))
}

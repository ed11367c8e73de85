//! Writes the C++ subclass that stands for every C# subclass of one class.

use super::Source;
use super::values::{from_csharp, result_wire, to_csharp, wire};
use crate::bindings::plan::{Class, Entry, Holding, Kind, Override, Plan, Value};

pub fn name(class: &Class) -> String {
    format!("livecpp_cs_subclass_{}", class.name.id)
}

pub fn write(source: &mut Source, plan: &Plan, class: &Class) {
    let (name, base, key) = (name(class), &class.spelling, format!("subclass of {}", class.spelling));
    // The director comes first, so that what the object points to outlives its destructor.
    source.add(Some(&key), &format!("namespace {{ struct {name} final : livecpp_cs::Director, {base} {{"));
    let with_base = class
        .virtual_base
        .iter()
        .flat_map(|(base, counts)| counts.iter().map(move |&count| (&**base, count)));
    for (virtual_base, count) in [("", 0)].into_iter().chain(with_base) {
        let each = |spell: fn(usize) -> String| Vec::from_iter((0..count).map(spell));
        let (types, parameters) =
            (each(|n| format!("class B{n}, ")).concat(), each(|n| format!("B{n}&& b{n}, ")).concat());
        let arguments = each(|n| format!("std::forward<B{n}>(b{n})")).join(", ");
        let first = if count == 0 { String::new() } else { format!("{virtual_base}({arguments}), ") };
        source.add(Some(&key), &format!(
            "    template <{types}class... A> explicit {name}(livecpp_cs::ForBase<{count}>, {parameters}A&&... a)\n        \
             : {first}{base}(std::forward<A>(a)...) {{}}"
        ));
    }
    for (position, slot) in class.slots.iter().enumerate() {
        if let Ok(route) = &slot.route {
            source.add(
                Some(&route.key),
                &method(&plan.entries[slot.method.entry], route, position, slot.is_pure),
            );
        }
    }
    source.add(Some(&key), "}; }");
}

fn method(entry: &Entry, route: &Override, slot: usize, is_pure: bool) -> String {
    let Override { owner, name, result, .. } = route;
    let each = |spell: &dyn Fn(usize, &Value) -> String| {
        Vec::from_iter(entry.received().iter().enumerate().map(|(n, it)| spell(n, &it.value)))
    };
    let forwarded = |n: usize, value: &Value| format!("std::forward<{}>(a{n})", value.spelling);
    let parameters = each(&|n, it| format!("livecpp_cs::Id<{}> a{n}", it.spelling)).join(", ");
    let wires = each(&|_, it| format!(", {}", wire(it))).concat();
    let arguments = each(&|n, it| format!(", {}", to_csharp(it, &forwarded(n, it)))).concat();
    let inherited = match is_pure {
        true => format!("livecpp_cs::pure<{result}>(\"{}::{name} is pure virtual\")", &owner[2..]),
        false => format!("{owner}::{name}({})", each(&forwarded).join(", ")),
    };

    let call = format!("callback(cs_peer, &failure{arguments}); failure.rethrow();");
    let (store, returned) = returned(&entry.result, result, slot);
    let mut body = match entry.result.kind {
        Kind::Void => call,
        _ => format!("auto result = {call} return {returned};"),
    };
    if route.is_noexcept {
        body = format!(
            "try {{ {body} }} catch (...) {{ livecpp_cs::report(); return livecpp_cs::fallback<{result}>(); }}"
        );
    }
    let before = if route.is_conversion { String::new() } else { format!("livecpp_cs::Id<{result}> ") };
    let returned_wire = result_wire(&entry.result);
    format!(
        "    {store}{before}{name}({parameters}){}{} override {{
        auto* callback = livecpp_cs::callback<{returned_wire}(livecpp_cs::Root, livecpp_cs::Failure*{wires})>(this, {slot}, {});
        if (!callback) return {inherited};
        livecpp_cs::Failure failure;
        {body}
    }}",
        if route.is_const { " const" } else { "" },
        if route.is_noexcept { " noexcept" } else { "" },
        entry.virtual_id.unwrap_or_default(),
    )
}

/// The field that a result is kept in, if it needs one, and the result as `declared`.
fn returned(value: &Value, declared: &str, slot: usize) -> (String, String) {
    let field = format!("cs_result_{slot}");
    let made = match &value.kind {
        Kind::CString => {
            return (
                format!("mutable std::string {field}; "),
                format!("livecpp_cs::kept_text({field}, result)"),
            );
        }
        _ if value.is_packed() => format!("livecpp_cs::take<{declared}>(result)"),
        Kind::Object(object) if object.holding == Holding::Reference => {
            let object = format!("livecpp_cs::object<{}>(result)", object.class);
            return (
                String::new(),
                format!("*livecpp_cs::downcast<livecpp_cs::Bare<{declared}>>({object}, 0)"),
            );
        }
        Kind::Object(object) if object.holding == Holding::Pointer => format!(
            "livecpp_cs::downcast<std::remove_pointer_t<livecpp_cs::Bare<{declared}>>>(livecpp_cs::object<{}>(result), 0)",
            object.class
        ),
        _ => from_csharp(value, "result"),
    };
    match value.is_reference() {
        true => (
            format!("mutable livecpp_cs::Bare<{declared}> {field}{{}}; "),
            format!("livecpp_cs::kept({field}, {made})"),
        ),
        false => (String::new(), made),
    }
}

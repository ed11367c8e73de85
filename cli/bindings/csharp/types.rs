//! Writes a class or an enum, with the types nested in it.

use super::code::Code;
use super::{callbacks, calls, sugar};
use crate::bindings::plan::{Class, Enum, OtherBase, Plan};

pub fn class(code: &mut Code, plan: &Plan, index: usize) {
    let planned = &plan.classes[index];
    let parent = planned.parent.map_or("NativeObject", |it| &plan.classes[it].name.reference);
    let own = &planned.name.own;
    code.member(planned.declaration.as_ref().and_then(|it| it.comment.as_deref()));
    let head = match planned.declaration {
        None => format!("public static partial class {own}"),
        Some(_) => {
            format!("public {}partial class {own} : {parent}", if planned.is_sealed { "sealed " } else { "" })
        }
    };
    code.block(head, |code| {
        plan.enums.iter().filter(|it| it.name.outer == Some(index)).for_each(|it| enumeration(code, it));
        (0..plan.classes.len())
            .filter(|&it| plan.classes[it].name.outer == Some(index))
            .for_each(|it| class(code, plan, it));
        for constant in &planned.constants {
            code.member(constant.comment.as_deref());
            code.line(format!(
                "public const {} {} = {};",
                constant.underlying, constant.name, constant.value
            ));
        }
        planned.constructors.iter().for_each(|it| calls::constructor(code, plan, planned, it));
        planned.fields.iter().for_each(|it| calls::field(code, plan, it));
        planned.methods.iter().for_each(|it| calls::method(code, plan, planned, it));
        sugar::write(code, plan, planned);
        if planned.declaration.is_some() {
            planned.other_bases.iter().for_each(|it| conversions(code, plan, planned, it));
            wrapping(code, plan, index);
        }
        if callbacks::are_needed(planned) {
            callbacks::write(code, plan, planned);
        }
    });
}

pub fn enumeration(code: &mut Code, planned: &Enum) {
    code.member(planned.declaration.comment.as_deref());
    code.block(format!("public enum {} : {}", planned.name.own, planned.underlying), |code| {
        for value in &planned.values {
            if value.comment.is_some() {
                code.member(value.comment.as_deref());
            }
            code.line(format!("{} = {},", value.name, value.value));
        }
    });
}

fn conversions(code: &mut Code, plan: &Plan, class: &Class, base: &OtherBase) {
    let other = &plan.classes[base.class];
    for (manner, from, to, entry) in
        [("implicit", class, other, Some(base.up)), ("explicit", other, class, base.down)]
    {
        let Some(entry) = entry.map(|it| &plan.entries[it].name) else { continue };
        code.member(Some(&format!("The same object, as a {}.", to.name.own)));
        code.block(format!("public static {manner} operator {}({} value)", to.name.reference, from.name.reference), |code| {
            code.line(format!("return (object)value == null ? null : Classes.{}.View(Native.{entry}(Shim.Handle(value)), value);", to.name.id));
        });
    }
}

fn wrapping(code: &mut Code, plan: &Plan, index: usize) {
    let class = &plan.classes[index];
    let (own, reference, id) = (&class.name.own, &class.name.reference, &class.name.id);
    let converted = |entry: Option<usize>, code: &str| {
        entry.map_or(code.to_owned(), |it| format!("Native.{}({code})", plan.entries[it].name))
    };
    code.member(Some("The object at this address, which stays with its owner."));
    let handle = converted(class.upkeep.to_handle, "pointer");
    code.line(format!(
        "public static {reference} Wrap(IntPtr pointer) {{ return Classes.{id}.Borrow({handle}, null); }}"
    ));
    code.member(Some(&format!("Its address, as a {}*.", &class.spelling[2..])));
    code.line(format!(
        "public IntPtr NativePointer {{ get {{ return {}; }} }}",
        converted(class.upkeep.to_pointer, "Shim.Handle(this)")
    ));

    code.member(None);
    code.line(format!("internal {own}(Interop.Blank blank) : base(blank) {{ }}"));
    code.member(None);
    code.line(format!(
        "internal override Interop.NativeClass NativeClass {{ get {{ return Classes.{id}; }} }}"
    ));
    code.member(None);
    code.block("internal static NativeObject CreateWrapper(IntPtr handle)", |code| {
        for child in plan.classes.iter().filter(|it| it.parent == Some(index)) {
            if let Some(test) = child.upkeep.from_parent {
                code.line(format!(
                    "if (Native.{}(handle) == handle) return Classes.{}.Create(handle);",
                    plan.entries[test].name, child.name.id
                ));
            }
        }
        code.line(format!("return new {reference}(default(Interop.Blank));"));
    });
}

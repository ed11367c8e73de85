//! The parameter lists that a function has in C#, and what C++ may keep of each argument.

use std::collections::BTreeSet;

use super::mapping::Place;
use super::{Holding, Kind, Parameter, Planner, Retention, Value, given, names};
use crate::headers::{Dispatch, Function, Role, Shape, Type};

const TEXT_VIEWS: [&str; 4] =
    ["const char *", "basic_string_view", "basic_string<char> &", "basic_string<char> *"];
const COUNTS: [&str; 4] = ["count", "size", "length", "num"];

/// One way to call a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Whole,
    /// With only so many arguments. C++ works out the defaults of the others.
    First(usize),
    /// With an array for the pointer at this place and the count after it.
    Array(usize),
}

impl Planner<'_> {
    pub(super) fn forms(&self, function: &Function) -> Vec<Form> {
        let parameters = &function.parameters;
        let required = parameters.iter().take_while(|it| it.default.is_none()).count();
        let array = parameters.windows(2).position(|pair| {
            let Shape::Pointer(item) = &pair[0].value_type.shape else { return false };
            let is_plain = |it: usize| self.class_of[it].is_some() && !self.family.is_polymorphic(it);
            let count = pair[1].name.to_lowercase();
            item.is_const
                && self.family.find(item).is_some_and(is_plain)
                && matches!(pair[1].value_type.shape, Shape::Integer { .. })
                && (count == "n" || COUNTS.iter().any(|word| count.contains(word)))
        });
        [Form::Whole]
            .into_iter()
            .chain((required..parameters.len()).map(Form::First))
            .chain(array.map(Form::Array))
            .collect()
    }

    /// `taken` holds the names of any parameters that come before these.
    pub(super) fn parameters(
        &self,
        function: &Function,
        owner: Option<usize>,
        form: Form,
        taken: &mut BTreeSet<String>,
    ) -> Result<Vec<Parameter>, String> {
        if function.is_variadic {
            return Err("it takes `...`".to_owned());
        }
        if function.parameters.iter().any(|it| it.value_type.spelling.contains("__va_list")) {
            return Err("it takes a `va_list`".to_owned());
        }
        let place =
            if function.dispatch == Dispatch::Direct { Place::Parameter } else { Place::VirtualParameter };
        let count = if let Form::First(count) = form { count } else { function.parameters.len() };
        let mut parameters = Vec::new();
        for (position, declared) in function.parameters[..count].iter().enumerate() {
            let value = self.value(&declared.value_type, place)?;
            let retention = self.retention(function, owner, &declared.value_type, &value);
            let name = names::parameter(&declared.name, position, taken);
            parameters.push(Parameter::retained(&name, value, retention));
        }
        if let Form::Array(position) = form
            && let Shape::Pointer(item) = &function.parameters[position].value_type.shape
        {
            let item = self.value(item, Place::Parameter)?;
            let array = &mut parameters[position];
            (array.value.name, array.retention) = (format!("{}[]", item.name), Retention::None);
            array.value.kind = Kind::Span(Box::new(item));
            parameters[position + 1].length_of = Some(array.name.clone());
        }
        Ok(parameters)
    }

    /// A header does not say, so this goes by what such functions mostly do.
    fn retention(&self, function: &Function, owner: Option<usize>, of: &Type, value: &Value) -> Retention {
        let is_constructor = function.role == Role::Constructor;
        let is_setter =
            function.role == Role::Method && !function.is_const && function.result.shape == Shape::Void;
        let is_operator = names::operator_symbol(&function.declaration.name).is_some();
        let may_keep = is_constructor || is_setter && !is_operator;
        let kept_if = |is_kept| if is_kept { Retention::Kept } else { Retention::None };
        if let Kind::CString | Kind::Text = value.kind {
            let is_pointer =
                !matches!(of.shape, Shape::Class { .. } | Shape::RvalueReference(_)) || value.is_view();
            let is_view = |field: &Type| TEXT_VIEWS.iter().any(|it| field.spelling.contains(it));
            return kept_if(
                may_keep && is_pointer && owner.is_some_and(|it| self.family.has_field(it, is_view)),
            );
        }
        let (Some(object), Kind::Object(_) | Kind::List(_)) = (value.object(), &value.kind) else {
            return Retention::None;
        };
        match (&of.shape, object.holding) {
            (Shape::Pointer(target), _) if target.is_const => kept_if(may_keep),
            (_, Holding::Pointer) if !function.is_const => Retention::Lent,
            (Shape::Reference(target), Holding::Reference) if is_constructor => {
                kept_if(self.family.find(target) != owner)
            }
            (Shape::Reference(target), Holding::Reference) => {
                // Nobody copies a polymorphic object.
                let has_identity = self.family.find(target).is_some_and(|it| self.family.is_polymorphic(it));
                kept_if(may_keep && (!target.is_const || has_identity))
            }
            _ => Retention::None,
        }
    }
}

/// What C# tells overloads apart by.
pub fn signature(name: &str, parameters: &[Parameter]) -> String {
    let types =
        Vec::from_iter(given(parameters).map(|it| format!("{}{}", it.value.modifier(), it.value.name)));
    format!("{name}({})", types.join(", "))
}

/// Of two overloads that are one in C#, the one that moves from its argument loses.
pub fn moves(function: &Function) -> bool {
    function.parameters.iter().any(|it| matches!(it.value_type.shape, Shape::RvalueReference(_)))
}

//! Turns fields and variables into C# properties.

use super::mapping::Place;
use super::{Action, Entry, Field, Holding, Kind, Parameter, Planner, Retention, Value, names};
use crate::headers::{Access, Declaration, Definition, Shape, Type, Variable};

impl Planner<'_> {
    pub(super) fn add_fields(&mut self, class: usize, owner: usize) {
        let model = &self.api.classes[owner];
        // One with no name is padding.
        for field in model.fields.iter().filter(|it| !it.declaration.name.is_empty()) {
            let added = self.add_field(class, Some(owner), &field.declaration, &field.value_type, false);
            self.note(class, Some(owner), &field.declaration, added);
        }
        model.static_fields.iter().for_each(|variable| self.add_variable(class, Some(owner), variable));
    }

    pub(super) fn add_variable(&mut self, class: usize, owner: Option<usize>, variable: &Variable) {
        let Variable { declaration, value_type, definition, symbol, .. } = variable;
        let reached = match definition {
            Definition::Elsewhere => self.inputs.libraries.check(std::slice::from_ref(symbol)),
            Definition::FileLocal if !value_type.is_const => {
                Err("each file that includes it has its own".to_owned())
            }
            _ => Ok(()),
        };
        let added = reached.and_then(|()| self.add_field(class, owner, declaration, value_type, true));
        self.note(class, owner, declaration, added);
    }

    fn note(
        &mut self,
        class: usize,
        owner: Option<usize>,
        declaration: &Declaration,
        added: Result<(), String>,
    ) {
        let is_listed = owner.and_then(|it| self.class_of[it]).is_some_and(|it| it != class);
        if let (Err(reason), false) = (added, is_listed || declaration.access == Access::Private) {
            self.leave_out(declaration, &reason);
        }
    }

    fn add_field(
        &mut self,
        class: usize,
        owner: Option<usize>,
        declaration: &Declaration,
        of: &Type,
        is_static: bool,
    ) -> Result<(), String> {
        if declaration.access == Access::Private {
            return Ok(());
        }
        self.inputs.choice.allows(declaration, None)?;
        self.check_access(class, declaration)?;
        let (item, length) = match &of.shape {
            Shape::Array { element, length } => (&**element, Some(length.ok_or("its length is not known")?)),
            _ => (of, None),
        };
        let value = match &item.shape {
            Shape::Reference(_) => self.value(item, Place::Result)?,
            _ => self.referred(item, true).map_or_else(|| self.value(item, Place::Result), Ok)?,
        };
        // A constant in its class may have no address.
        let value =
            if matches!(value.kind, Kind::Number(_)) { self.value(item, Place::Result)? } else { value };

        let plain =
            declaration.name.strip_prefix("m_").filter(|it| !it.is_empty()).unwrap_or(&declaration.name);
        let mut taken = self.plan.classes[class].names.clone();
        taken.extend(self.virtuals.get(&class).into_iter().flatten().map(|(_, method)| method.name.clone()));
        let name = names::avoiding(&names::capitalised(plain), &taken);

        let place = self.member_name(declaration, owner, !is_static);
        let indices = Vec::from_iter(length.map(|_| Parameter::new("index", Value::index())));
        let mut assigned = self.assigned(item);
        // An enum with no name can be spelled only through its field.
        if let Some(parameter) = assigned.as_mut().filter(|it| it.value.spelling.contains("(unnamed")) {
            parameter.value.spelling = format!("decltype({}{place})", if is_static { "" } else { "self." });
        }
        let mut add = |verb: &str, action, parameters, result| {
            let key = format!("{verb} {}", declaration.qualified_name());
            let mut entry = Entry::new(&format!("{verb}_{name}"), key, action, parameters, result);
            self.reach(&mut entry, class, owner, declaration, (!is_static).then_some(false));
            self.add(class, entry)
        };
        let read = add("get", Action::Read(place.clone()), indices.clone(), value)?;
        let write = assigned.and_then(|it| {
            add("set", Action::Write(place), [indices, vec![it]].concat(), Value::void()).ok()
        });
        let class = &mut self.plan.classes[class];
        class.names.insert(name.clone());
        class.fields.push(Field {
            name,
            comment: declaration.comment.clone(),
            access: declaration.access,
            read,
            write,
            length,
        });
        Ok(())
    }

    /// The argument that is assigned to a place of this type, if that can be done.
    pub(super) fn assigned(&self, of: &Type) -> Option<Parameter> {
        let mut value = self.referred(of, false).filter(|_| !of.is_const)?;
        if value.is_view() && matches!(value.kind, Kind::List(_)) {
            return None;
        }
        let retention = match (&value.kind, value.object().map(|it| it.holding)) {
            (Kind::Text, _) if value.is_view() => Retention::Kept,
            (Kind::CString, _) | (_, Some(Holding::Pointer)) => Retention::Kept,
            (_, Some(Holding::Reference)) if self.family.cannot_be_copied(of, &[]) => return None,
            (_, Some(Holding::Reference)) => {
                value.spelling = format!("const {} &", of.spelling);
                Retention::None
            }
            _ => Retention::None,
        };
        Some(Parameter::retained("value", value, retention))
    }
}

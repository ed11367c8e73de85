//! One of libclang's declarations, in the terms of the model.

use std::collections::HashSet;

use clang::ExceptionSpecification::{BasicNoexcept, ComputedNoexcept, DynamicNone, NoThrow};
use clang::{Accessibility, Availability, Entity, EntityKind, EntityVisitResult, Linkage, StorageClass};

use super::types::type_of;
use super::{
    Access, Declaration, Definition, Dispatch, Enum, Function, Parameter, Role, Variable, Visibility,
};

/// The declarations that code in the headers refers to.
pub struct Uses<'tu>(HashSet<Entity<'tu>>);

impl<'tu> Uses<'tu> {
    pub fn within(entities: &[Entity<'tu>]) -> Self {
        let expressions = entities.iter().flat_map(|it| descendants(*it)).filter(Entity::is_expression);
        Uses(expressions.filter_map(|it| Some(it.get_reference()?.get_canonical_entity())).collect())
    }

    fn include(&self, entity: Entity<'tu>) -> bool {
        self.0.contains(&entity.get_canonical_entity())
    }
}

pub fn function<'tu>(entity: Entity<'tu>, uses: &Uses<'tu>) -> Option<Function> {
    let role = match entity.get_kind() {
        EntityKind::Constructor => Role::Constructor,
        EntityKind::Destructor => Role::Destructor,
        EntityKind::ConversionFunction => Role::Conversion,
        EntityKind::Method if entity.is_static_method() => Role::StaticMethod,
        EntityKind::Method => Role::Method,
        _ => Role::Free,
    };
    let dispatch = match entity.is_virtual_method() {
        true if entity.is_pure_virtual_method() => Dispatch::PureVirtual,
        true => Dispatch::Virtual,
        false => Dispatch::Direct,
    };
    let body = entity.get_definition();
    let definition = match entity.get_availability() {
        Availability::Unavailable => Definition::Deleted,
        _ => definition(entity, body.is_some() || entity.is_defaulted() || entity.is_inline_function()),
    };
    let symbols = match role {
        Role::Constructor | Role::Destructor => entity.get_mangled_names()?,
        _ => vec![entity.get_mangled_name()?],
    };
    // The function's type has its parameters as they are passed, with arrays as pointers.
    let types = entity.get_type()?.get_canonical_type().get_argument_types().unwrap_or_default();
    let parameters =
        entity.get_arguments()?.into_iter().zip(types).map(|(parameter, value_type)| Parameter {
            name: parameter.get_name().unwrap_or_default(),
            value_type: type_of(value_type),
            default: initialiser(parameter),
        });
    let statics = body.into_iter().flat_map(descendants).filter(|it| {
        let is_lasting =
            || it.get_storage_class() == Some(StorageClass::Static) || it.get_tls_kind().is_some();
        // A generic lambda's static has no symbol until it is instantiated.
        it.get_kind() == EntityKind::VarDecl && it.get_semantic_parent() == body && is_lasting()
    });
    let statics = statics.filter_map(|it| Some(Variable { definition, ..variable(it, uses)? }));
    Some(Function {
        declaration: declaration(entity),
        role,
        dispatch,
        definition,
        parameters: parameters.collect(),
        result: type_of(entity.get_result_type()?),
        is_const: entity.is_const_method(),
        is_final: has_child(entity, &[EntityKind::FinalAttr]),
        is_variadic: entity.is_variadic(),
        is_noexcept: matches!(
            entity.get_exception_specification(),
            Some(BasicNoexcept | ComputedNoexcept | DynamicNone | NoThrow)
        ),
        symbols,
        is_used_inline: uses.include(entity),
        statics: statics.collect(),
    })
}

pub fn variable<'tu>(entity: Entity<'tu>, uses: &Uses<'tu>) -> Option<Variable> {
    // A constant whose value is in its class is used without a symbol.
    let is_defined = entity.get_definition().is_some() || initialiser(entity).is_some();
    Some(Variable {
        declaration: declaration(entity),
        value_type: type_of(entity.get_type()?),
        definition: definition(entity, is_defined),
        symbol: entity.get_mangled_name()?,
        is_used_inline: uses.include(entity),
    })
}

pub fn enumeration(entity: Entity) -> Option<Enum> {
    let underlying = entity.get_enum_underlying_type()?.get_canonical_type();
    let values = entity.get_children().into_iter().filter_map(|constant| {
        let (signed, unsigned) = constant.get_enum_constant_value()?;
        let value = if underlying.is_signed_integer() { signed.into() } else { unsigned.into() };
        Some((declaration(constant), value))
    });
    Some(Enum {
        declaration: declaration(entity),
        underlying: type_of(underlying),
        is_scoped: entity.is_scoped(),
        values: values.collect(),
    })
}

pub fn declaration(entity: Entity) -> Declaration {
    let place = entity.get_location().map(|place| place.get_expansion_location());
    let is_for_dll = |it: Entity| has_child(it, &[EntityKind::DllExport, EntityKind::DllImport]);
    let owner = entity.get_semantic_parent().filter(|parent| is_class(*parent) && !is_class(entity));
    Declaration {
        name: name(entity),
        scope: scope(entity),
        file: place.and_then(|place| place.file).map(|file| file.get_path()).unwrap_or_default(),
        line: place.map_or(0, |place| place.line),
        access: access(entity),
        visibility: match entity.get_visibility() {
            _ if is_for_dll(entity) || owner.is_some_and(is_for_dll) => Visibility::Marked,
            Some(clang::Visibility::Hidden) => Visibility::Hidden,
            // libclang also calls what has no linkage visible.
            Some(clang::Visibility::Default) if entity.get_linkage() != Some(Linkage::Internal) => {
                Visibility::Marked
            }
            _ => Visibility::Unmarked,
        },
        comment: entity.get_comment(),
    }
}

pub fn name(entity: Entity) -> String {
    entity.get_name().filter(|_| !entity.is_anonymous()).unwrap_or_default()
}

/// Leaves out what code need not spell: `extern "C"`, and inline and unnamed namespaces.
pub fn scope(entity: Entity) -> Vec<String> {
    let spelled = enclosing(entity).filter(|it| it.is_declaration() && !it.is_inline_namespace());
    let mut scope: Vec<_> = spelled.map(name).filter(|name| !name.is_empty()).collect();
    scope.reverse();
    scope
}

pub fn access(entity: Entity) -> Access {
    match entity.get_accessibility() {
        Some(Accessibility::Private) => Access::Private,
        Some(Accessibility::Protected) => Access::Protected,
        Some(Accessibility::Public) | None => Access::Public,
    }
}

/// Innermost first.
pub fn enclosing(entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::successors(entity.get_semantic_parent(), Entity::get_semantic_parent)
}

pub fn is_class(entity: Entity) -> bool {
    matches!(entity.get_kind(), EntityKind::ClassDecl | EntityKind::StructDecl | EntityKind::UnionDecl)
}

pub fn has_child(entity: Entity, kinds: &[EntityKind]) -> bool {
    entity.has_attributes() && entity.get_children().iter().any(|child| kinds.contains(&child.get_kind()))
}

fn definition(entity: Entity, is_defined: bool) -> Definition {
    match entity.get_linkage() {
        Some(Linkage::External) if is_defined => Definition::Inline,
        Some(Linkage::External) => Definition::Elsewhere,
        _ => Definition::FileLocal,
    }
}

/// Printed rather than read from the file, where a macro may hold it.
fn initialiser(entity: Entity) -> Option<String> {
    if !entity.get_children().iter().any(Entity::is_expression) {
        return None;
    }
    let printed = entity.get_pretty_printer().print();
    let value = printed.split_once(" = ").map(|(_, value)| value);
    value.or_else(|| Some(&printed[printed.find('{')?..])).map(str::to_owned)
}

fn descendants(entity: Entity) -> Vec<Entity> {
    let mut found = Vec::new();
    entity.visit_children(|child, _| {
        found.push(child);
        EntityVisitResult::Recurse
    });
    found
}

//! Walks a translation unit, and gathers what the chosen headers declare.

use std::collections::HashSet;

use clang::source::File;
use clang::{Entity, EntityKind, EntityVisitResult, TranslationUnit};

use super::declarations::{self, Uses, access, declaration, enclosing, has_child};
use super::types::type_of;
use super::{Api, Base, Class, Field};

pub fn api<'tu>(unit: &'tu TranslationUnit, is_chosen: impl Fn(File<'tu>) -> bool) -> Api {
    let mut chosen = Vec::new();
    unit.get_entity().visit_children(|entity, _| {
        if matches!(
            entity.get_kind(),
            EntityKind::Namespace | EntityKind::LinkageSpec | EntityKind::UnexposedDecl
        ) {
            return EntityVisitResult::Recurse;
        }
        let file = entity.get_location().and_then(|place| place.get_expansion_location().file);
        chosen.extend(file.is_some_and(&is_chosen).then_some(entity));
        EntityVisitResult::Continue
    });
    let mut collector = Collector { api: Api::default(), seen: HashSet::new(), uses: Uses::within(&chosen) };
    chosen.into_iter().for_each(|entity| collector.add(entity));
    collector.api
}

struct Collector<'tu> {
    api: Api,
    seen: HashSet<Entity<'tu>>,
    uses: Uses<'tu>,
}

impl<'tu> Collector<'tu> {
    /// Leaves a class's fields and methods to [`Self::add_class`], wherever they are defined.
    fn add(&mut self, entity: Entity<'tu>) {
        use EntityKind::*;
        if enclosing(entity)
            .any(|it| matches!(it.get_kind(), ClassTemplate | ClassTemplatePartialSpecialization))
        {
            return;
        }
        let is_member = entity.get_semantic_parent().is_some_and(declarations::is_class);
        let mut is_new = || self.seen.insert(entity.get_canonical_entity());
        match entity.get_kind() {
            ClassDecl | StructDecl | UnionDecl if entity.is_definition() && is_new() => {
                self.add_class(entity)
            }
            EnumDecl if entity.is_definition() && is_new() => {
                self.api.enums.extend(declarations::enumeration(entity))
            }
            FunctionDecl if is_new() => self.api.functions.extend(declarations::function(entity, &self.uses)),
            VarDecl if !is_member && is_new() => {
                self.api.variables.extend(declarations::variable(entity, &self.uses))
            }
            ClassTemplate | FunctionTemplate if is_new() => self.api.templates.push(declaration(entity)),
            FriendDecl => entity.get_children().into_iter().for_each(|friend| self.add(friend)),
            _ => {}
        }
    }

    fn add_class(&mut self, entity: Entity<'tu>) {
        let Some(own_type) = entity.get_type().map(type_of) else { return };
        let mut class = Class {
            declaration: declaration(entity),
            own_type,
            bases: Vec::new(),
            fields: Vec::new(),
            methods: Vec::new(),
            static_fields: Vec::new(),
            usings: Vec::new(),
            is_union: entity.get_kind() == EntityKind::UnionDecl,
            is_abstract: entity.is_abstract_record(),
            is_final: has_child(entity, &[EntityKind::FinalAttr]),
        };
        let position = self.api.classes.len();
        for member in entity.get_children() {
            use EntityKind::*;
            match (member.get_kind(), member.get_type()) {
                (BaseSpecifier, Some(base)) => class.bases.push(Base {
                    class: type_of(base),
                    access: access(member),
                    is_virtual: member.is_virtual_base(),
                }),
                _ if holds_fields(member) => class.fields.extend(fields(member)),
                (UsingDeclaration, _) => class.usings.push(declaration(member)),
                (Method | Constructor | Destructor | ConversionFunction, _) => {
                    class.methods.extend(declarations::function(member, &self.uses));
                }
                (VarDecl, _) => class.static_fields.extend(declarations::variable(member, &self.uses)),
                _ => self.add(member),
            }
        }
        // Before the classes that are nested in it.
        self.api.classes.insert(position, class);
    }
}

fn holds_fields(member: Entity) -> bool {
    member.get_kind() == EntityKind::FieldDecl || member.is_anonymous_record_decl()
}

fn fields(member: Entity) -> Vec<Field> {
    if member.is_anonymous_record_decl() {
        let mut inner =
            Vec::from_iter(member.get_children().into_iter().filter(|it| holds_fields(*it)).flat_map(fields));
        inner.iter_mut().for_each(|field| field.declaration.access = access(member));
        return inner;
    }
    Vec::from_iter(member.get_type().map(|value_type| Field {
        declaration: declaration(member),
        value_type: type_of(value_type),
        bit_width: member.get_bit_field_width(),
    }))
}

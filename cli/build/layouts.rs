//! The layout of each class in a set of headers, as the compiler's debug information gives it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use gimli::constants as dw;

use super::embedded::Embedded;
use super::step::Step;
use super::{Cancel, Workspace, include_line};
use crate::binary::DebugSections;
use crate::binary::debug_types::{CLASSES, Members, Types, mentions_unnamed, size_of};
use crate::toolchain::Toolchain;

/// By qualified name. Types in functions may share a name, and the unnamed enumerations of one scope do.
#[derive(Clone, Default)]
pub struct Layouts(BTreeMap<String, BTreeSet<Layout>>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Layout {
    /// For a local type. Empty where the debug information does not name the function.
    function: Option<String>,
    form: Form,
    size: u64,
    members: Members,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Class,
    /// With the name that messages give it.
    Enumeration(String),
    /// An unnamed enumeration that is the type of nothing.
    Constants,
}

pub enum Difference<'a> {
    /// With the first member that differs, unless only the size does.
    Class(&'a str, Option<&'a str>),
    /// With the first enumerator that has another value, unless only the size differs.
    Enumeration(&'a str, Option<&'a str>),
}

impl Layouts {
    /// `None` if the headers do not compile.
    pub fn of(toolchain: &Toolchain, headers: &[PathBuf]) -> Result<Option<Layouts>> {
        let workspace = Workspace::create()?;
        let mut command = toolchain.compile_command();
        command.extend(Embedded::in_cache()?.include_flags());
        let every_class =
            if toolchain.is_clang() { "-fstandalone-debug" } else { "-femit-class-debug-always" };
        let debug = ["-g2", "-gdwarf-4", "-fno-eliminate-unused-debug-types", every_class];
        // Linking fills in the offsets of the names.
        let files = ["-w", "-Wfatal-errors", "-shared", "layouts.cpp", "-o", "layouts.so"];
        command.extend(debug.into_iter().chain(files).map(String::from));
        let headers = toolchain.forced_includes().iter().chain(headers);
        let source: String = headers.map(|header| include_line(header)).collect::<Result<_>>()?;

        let write = |folder: &Path| fs_err::write(folder.join("layouts.cpp"), source);
        let mut step = Step::start("layouts", workspace.path(), &command, write)?;
        let compiled = step.finish(&[], &Cancel::default(), || ())?;
        compiled.then(|| Self::read(&fs_err::read(step.file("layouts.so"))?)).transpose()
    }

    /// A type that both have, and lay out differently.
    pub fn first_difference<'a>(&'a self, other: &'a Layouts) -> Option<Difference<'a>> {
        self.0.iter().find_map(|(name, ours)| {
            let theirs = other.0.get(name).filter(|theirs| *theirs != ours)?;
            let is_in = |layout: &Layout, all: &BTreeSet<Layout>| all.iter().any(|it| it.is_like(layout));
            let mut lost = ours.iter().filter(|it| !is_in(it, theirs));
            lost.find_map(|old| {
                theirs.iter().filter(|it| !is_in(it, ours)).find_map(|new| old.difference(name, new))
            })
        })
    }

    /// Gives each name of a type another spelling.
    pub fn respell(&mut self, respell: impl Fn(&str) -> String) {
        for (name, layouts) in std::mem::take(&mut self.0) {
            self.0.entry(respell(&name)).or_default().extend(layouts.into_iter().map(|layout| Layout {
                function: layout.function.as_deref().map(&respell),
                members: layout.members.iter().map(|(name, text)| (respell(name), respell(text))).collect(),
                ..layout
            }));
        }
    }

    fn read(library: &[u8]) -> Result<Layouts> {
        let (sections, mut layouts) = (DebugSections::of(library)?, Layouts::default());
        let dwarf = sections.dwarf(library);
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            layouts.add(&Types::of(dwarf.unit(header)?.unit_ref(&dwarf))?);
        }
        Ok(layouts)
    }

    /// The standard library is left out. It keeps its layouts across standards, but not its private names.
    pub fn add(&mut self, types: &Types) {
        let users = types.own_entries(&[dw::DW_TAG_typedef, dw::DW_TAG_variable, dw::DW_TAG_member]);
        let mut names_of_unnamed = HashMap::new();
        for user in users {
            let is_alias = user.tag() == dw::DW_TAG_typedef;
            let is_known = |it: &_| types.is_unnamed(it) && (is_alias || !CLASSES.contains(&it.tag()));
            if let Some(type_) = types.type_entry(&user).filter(is_known) {
                names_of_unnamed.entry(type_.offset()).or_insert_with(|| types.qualified_name(&user));
            }
        }
        for entry in types.own_entries(&[&CLASSES[..], &[dw::DW_TAG_enumeration_type]].concat()) {
            let Some(size) = size_of(&entry) else { continue };
            let (own, other) = (types.qualified_name(&entry), names_of_unnamed.get(&entry.offset()));
            let (name, form) = match (CLASSES.contains(&entry.tag()), types.is_unnamed(&entry), other) {
                (true, false, _) => (own, Form::Class),
                (true, true, Some(alias)) => (alias.clone(), Form::Class),
                // Its layout shows in the type of whatever holds it.
                (true, true, None) => continue,
                (false, false, _) => (own.clone(), Form::Enumeration(own)),
                (false, true, Some(user)) => (own, Form::Enumeration(user.clone())),
                (false, true, None) => (own, Form::Constants),
            };
            let function = types.function_around(&entry).map(|it| types.qualified_name(&it));
            // Each frame leads to the code that it was made by.
            let is_coroutines = name.ends_with(".Frame") || name.contains("coro_frame_ty");
            if !is_coroutines
                && !mentions_unnamed(&name)
                && !function.as_deref().is_some_and(mentions_unnamed)
            {
                self.0.entry(name).or_default().insert(Layout {
                    function,
                    form,
                    size,
                    members: types.members(&entry),
                });
            }
        }
    }
}

impl Layout {
    fn may_be(&self, other: &Layout) -> bool {
        let functions = self.function.as_ref().zip(other.function.as_ref());
        self.function == other.function
            || functions.is_some_and(|(one, other)| one.is_empty() || other.is_empty())
    }

    fn is_like(&self, other: &Layout) -> bool {
        self.may_be(other) && (self.size, &self.members) == (other.size, &other.members)
    }

    fn difference<'a>(&'a self, name: &'a str, new: &'a Layout) -> Option<Difference<'a>> {
        let names = |layout: &'a Layout| layout.members.iter().map(|(name, _)| &**name);
        let changed = self.members.iter().find(|(name, text)| {
            names(new).any(|it| it == name) && !new.members.iter().any(|it| (&it.0, &it.1) == (name, text))
        });
        let changed = changed.map(|(name, _)| &**name);
        match &self.form {
            _ if !self.may_be(new) => None,
            Form::Class => {
                let only_in = |one: &'a Layout, other: &'a Layout| {
                    names(one).find(|name| !names(other).any(|it| it == *name))
                };
                let member = only_in(new, self).or(only_in(self, new)).or(changed);
                (member.is_some() || self.size != new.size).then_some(Difference::Class(name, member))
            }
            // Values that were edited in place are edited constants.
            Form::Constants if names(self).eq(names(new)) => None,
            Form::Constants => changed.map(|_| Difference::Enumeration("", changed)),
            // A new enumerator changes no object, and a new value does.
            Form::Enumeration(title) => {
                let has_grown =
                    self.size != new.size && names(self).any(|name| names(new).any(|it| it == name));
                (changed.is_some() || has_grown).then_some(Difference::Enumeration(title, changed))
            }
        }
    }
}

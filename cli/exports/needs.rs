//! Which symbols the users of some headers need from a binary.

use std::path::PathBuf;

use anyhow::Result;

use super::Subject;
use crate::binary::image::{Format, Image};
use crate::binary::readable;
use crate::headers::{self, Access, Api, Class, Declaration, Definition, Dispatch, Function, Role};
use crate::project::HostBuild;
use crate::toolchain::{Request, Toolchain};

pub struct Declared {
    pub api: Api,
    pub marked_only: bool,
    has_rtti: bool,
}

pub struct Need<'a> {
    pub declaration: &'a Declaration,
    pub name: String,
    /// Any of them will do. A table has none, and is found by its name.
    pub symbols: Vec<String>,
    pub is_data: bool,
}

impl Declared {
    /// Reads `files` with the flags of a host's plugins, or else for the binary's platform, and then with `more_flags`.
    pub fn read(
        subject: &Subject,
        files: &[PathBuf],
        more_flags: &[String],
        marked_only: bool,
    ) -> Result<Self> {
        let (mut flags, prelude) = match HostBuild::of(&subject.main().path) {
            Ok(build) => (Toolchain::for_host(&build, &Request::default())?.header_flags(), build.prelude),
            Err(error) if subject.is_host && subject.description.is_some() => return Err(error),
            Err(_) => (Vec::from_iter(target_flag(&subject.main().image)), Vec::new()),
        };
        flags.extend_from_slice(more_flags);
        let has_rtti = flags.iter().rfind(|it| it.ends_with("rtti")).is_none_or(|it| it != "-fno-rtti");
        let api = headers::read(files, &prelude, &flags)?;
        Ok(Declared { api, marked_only: marked_only || subject.is_annotated(), has_rtti })
    }
}

/// None for this machine's own platform.
pub fn target_flag(image: &Image) -> Option<String> {
    let system = match image.format {
        Format::Elf if [std::env::consts::ARCH, "unknown"].contains(&image.architecture) => return None,
        Format::Elf => "linux-gnu",
        Format::MachO => "apple-macos",
        Format::Pe if image.has_msvc_names() => "pc-windows-msvc",
        Format::Pe => "w64-windows-gnu",
    };
    Some(format!("--target={}-{system}", image.architecture.replace("i386", "i686")))
}

pub fn needs<'a>(declared: &'a Declared, image: &Image) -> Vec<Need<'a>> {
    let need = |declaration, symbols: &[String], is_data| {
        let plain = symbols.iter().map(|symbol| image.undecorated(symbol).to_owned());
        let mut spellings: Vec<_> = plain.collect();
        // MSVC exports an i386 __stdcall function with its underscore.
        spellings.extend(symbols.iter().filter(|it| it.starts_with('_') && it.contains('@')).cloned());
        Some(Need { declaration, name: readable::name(spellings.first()?), symbols: spellings, is_data })
    };
    let functions = declared.api.all_functions().filter(|function| needs_symbol(function));
    let variables = declared.api.all_variables().filter(|it| {
        it.definition == Definition::Elsewhere
            && (it.declaration.access != Access::Private || it.is_used_inline)
    });
    let mut needs = Vec::from_iter(functions.filter_map(|it| need(&it.declaration, &it.symbols, false)));
    needs.extend(variables.filter_map(|it| need(&it.declaration, std::slice::from_ref(&it.symbol), true)));

    // On Windows each module makes its own type info, and with MSVC its own vtables.
    let has_type_info = declared.has_rtti && image.format != Format::Pe;
    for class in &declared.api.classes {
        let Some(name) = owner_of_tables(class, image) else { continue };
        let tables = ["vtable"].into_iter().chain(has_type_info.then_some("typeinfo"));
        needs.extend(tables.map(|table| Need {
            declaration: &class.declaration,
            name: format!("{table} for {name}"),
            symbols: Vec::new(),
            is_data: true,
        }));
    }
    needs
}

/// A private function matters only to the vtable of a subclass, or to inline code.
fn needs_symbol(function: &Function) -> bool {
    let is_callable = match function.dispatch {
        Dispatch::PureVirtual => function.role == Role::Destructor,
        Dispatch::Virtual => true,
        Dispatch::Direct => function.declaration.access != Access::Private || function.is_used_inline,
    };
    is_callable && function.definition == Definition::Elsewhere
}

/// The class's name as symbols spell it, if it has a key function: only that function's object has its tables.
fn owner_of_tables(class: &Class, image: &Image) -> Option<String> {
    let mut methods = class.methods.iter();
    let key =
        methods.find(|it| it.dispatch == Dispatch::Virtual && it.definition == Definition::Elsewhere)?;
    let symbol = Some(image.undecorated(key.symbols.first()?)).filter(|symbol| symbol.starts_with("_Z"))?;
    let name = readable::name(symbol);
    let name = readable::shortened(&name).0;
    Some(name[..name.find("::operator ").or(name.rfind("::"))?].to_owned())
}

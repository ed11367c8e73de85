//! A compiled object of any format: its symbols, which section refers to which symbol, and edits before it is linked.

use super::code::Processor;
use super::import_library::Flavor;
use super::sites::Site;
use super::{Plugin, abi, coff, elf, mach};
use anyhow::Result;
use std::collections::HashMap;

pub struct Object {
    /// Named as in ELF, with no prefix that the format adds.
    pub symbols: Vec<Symbol>,
    /// For each section, the symbols that it refers to. Each function and variable has a section of its own.
    pub references: Vec<Vec<usize>>,
    pub sites: Vec<Site>,
    /// The sections that list initialisers.
    pub initialisers: Vec<usize>,
    file: Box<dyn Format>,
}

/// What each object format does in its own way. Symbols and sections are numbered as in the [`Object`].
pub(super) trait Format {
    fn processor(&self) -> Processor;
    /// After the loader has done with it.
    fn is_writable(&self, section: usize) -> bool;
    /// Whether it lists functions that are declared destructors.
    fn lists_finalisers(&self, _section: usize) -> bool {
        false
    }
    /// Its size and alignment, where the format tells those of one symbol.
    fn shape(&self, _section: usize) -> Option<(usize, u64)> {
        None
    }
    /// None for a section of zeros that takes no room in the file.
    fn contents(&self, section: usize) -> Option<&[u8]>;
    fn rename(&mut self, symbol: usize, name: &str);
    fn make_private(&mut self, symbol: usize);
    /// For a symbol that has the section to itself.
    fn replace_contents(&mut self, symbol: usize, section: usize, contents: &[u8]);
    /// Also drops the relocations of the code that was there.
    fn overwrite(&mut self, section: usize, offset: usize, code: &[u8]) -> Result<()>;
    /// Has a call or a pointer lead to another function of the object.
    fn divert(&mut self, site: &Site, function: usize) -> Result<()>;
    fn can_share(&self) -> bool {
        true
    }
    /// Adds a symbol for each, in order. `symbols` are those before that.
    fn share(&mut self, symbols: &[Symbol], shares: &[Share]) -> Result<()>;
    /// A symbol that is not private means, in the plugin too, the first definition of its name in the host.
    fn link(self: Box<Self>, symbols: &[Symbol], sites: &[Site], linking: &Linking) -> Result<Plugin>;
}

/// A second name for a definition, which the loader may bind to another module's.
pub struct Share {
    pub symbol: usize,
    pub name: String,
    pub linkage: Linkage,
    /// The references that go by the new name. All others mean the plugin's own copy.
    pub sites: Vec<Site>,
}

/// A file that the linker's command names, and its contents.
pub type LinkedFile = (String, Vec<u8>);

/// Takes the object and any further files, and returns the linker's output.
type RunLinker<'a> = dyn Fn(&[u8], &[LinkedFile]) -> Result<Vec<u8>> + 'a;

pub struct Linking<'a> {
    pub run: &'a RunLinker<'a>,
    /// Names a function to call after the initialisers, if the object has it.
    pub last: &'a str,
    /// The file name of the module to import a symbol from, for a format that must name one.
    pub module_of: &'a dyn Fn(&str) -> Option<String>,
    pub flavor: Flavor,
}

#[derive(Debug, Clone)]
pub struct Symbol {
    pub name: String,
    pub linkage: Linkage,
    pub kind: SymbolKind,
    /// None when another module must define it.
    pub section: Option<usize>,
    /// Used other than by a call or a virtual table.
    pub address_taken: bool,
    pub is_thread_local: bool,
    /// None where the format does not tell.
    pub size: Option<usize>,
    /// Inline or instantiated, and hidden by its declaration.
    pub is_hidden_copy: bool,
    pub(super) is_hidden_original: bool,
    pub(super) offset: usize,
}

/// What an object tells of the data that it defines, and the linked plugin no longer does.
#[derive(Default)]
pub struct Data {
    /// How often each is referred to.
    pub references: HashMap<String, usize>,
    /// Inline or instantiated data whose declaration makes it hidden.
    pub hidden_copies: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    /// No other module sees it.
    Private,
    Strong,
    /// Inline or instantiated: every module that uses it may carry a copy.
    Weak,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Code,
    Data,
}

impl Symbol {
    /// Whether its name comes from the source, and so is the same in every object. Compilers number the others.
    pub fn is_named(&self) -> bool {
        let is_made_up = self.name.starts_with("__") || self.name.contains('.');
        abi::is_microsoft(&self.name) || !(self.name.is_empty() || is_made_up || self.name.starts_with('$'))
    }

    /// A definition that is neither static nor inline.
    pub fn is_defined_once(&self) -> bool {
        self.section.is_some() && (self.linkage == Linkage::Strong || self.is_hidden_original)
    }
}

impl Object {
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        if coff::object::is_object(&bytes) {
            return coff::object::File::parse(&bytes);
        }
        if bytes.starts_with(&goblin::mach::header::MH_MAGIC_64.to_le_bytes()) {
            return mach::object::File::parse(bytes);
        }
        elf::object::File::parse(bytes)
    }

    pub(super) fn new(
        symbols: Vec<Symbol>,
        section_count: usize,
        sites: Vec<Site>,
        initialisers: Vec<usize>,
        file: impl Format + 'static,
    ) -> Self {
        let mut references = vec![Vec::new(); section_count];
        sites.iter().for_each(|site| references[site.section].push(site.symbol));
        Self { symbols, references, sites, initialisers, file: Box::new(file) }
    }

    pub fn link(self, linking: &Linking) -> Result<Plugin> {
        let data = self.data();
        Ok(Plugin { data, ..self.file.link(&self.symbols, &self.sites, linking)? })
    }

    pub fn data(&self) -> Data {
        let mut data = Data::default();
        let referred = self.references.iter().flatten().map(|&index| &self.symbols[index]);
        for symbol in
            referred.filter(|it| it.kind == SymbolKind::Data && it.section.is_some() && !it.name.is_empty())
        {
            let count = data.references.entry(symbol.name.clone()).or_default();
            *count += 1;
            if *count == 1 && symbol.is_hidden_copy {
                data.hidden_copies.push(symbol.name.clone());
            }
        }
        data
    }

    /// Whether the symbol is data that the code may change.
    pub fn is_variable(&self, symbol: &Symbol) -> bool {
        let is_writable = |section: usize| self.file.is_writable(section);
        symbol.kind == SymbolKind::Data && !symbol.name.is_empty() && symbol.section.is_some_and(is_writable)
    }

    /// What code may assume of the symbol's address.
    pub fn alignment(&self, symbol: &Symbol) -> u64 {
        let shape = symbol.section.and_then(|it| self.file.shape(it));
        shape.filter(|(size, _)| symbol.size == Some(*size)).map_or(1, |(_, alignment)| alignment.max(1))
    }

    /// False where code can reach only its own plugin's copy of a static.
    pub fn can_share(&self) -> bool {
        self.file.can_share()
    }

    /// Gives definitions second names, and has their references go by those. A first name that other modules could
    /// see is given up.
    pub fn share(&mut self, shares: &[Share]) -> Result<()> {
        if shares.is_empty() {
            return Ok(());
        }
        self.file.share(&self.symbols, shares)?;
        let mut rerouted = HashMap::new();
        for share in shares {
            let old = self.symbols[share.symbol].clone();
            if old.linkage != Linkage::Private || old.is_hidden_copy || old.is_hidden_original {
                self.make_private(share.symbol);
                self.rename(share.symbol, &format!("{}.own", old.name));
                self.symbols[share.symbol].is_hidden_copy = false;
            }
            rerouted.extend(share.sites.iter().map(|site| ((site.section, site.offset), self.symbols.len())));
            let (name, linkage) = (share.name.clone(), share.linkage);
            self.symbols.push(Symbol {
                name,
                linkage,
                is_hidden_copy: false,
                is_hidden_original: false,
                ..old
            });
        }
        self.references.iter_mut().for_each(Vec::clear);
        for site in &mut self.sites {
            site.symbol = rerouted.get(&(site.section, site.offset)).copied().unwrap_or(site.symbol);
            self.references[site.section].push(site.symbol);
        }
        Ok(())
    }

    /// Whether the section lists functions to call at the start or at the end.
    pub fn is_call_list(&self, section: usize) -> bool {
        self.initialisers.contains(&section) || self.file.lists_finalisers(section)
    }

    pub(super) fn processor(&self) -> Processor {
        self.file.processor()
    }

    pub(super) fn contents(&self, section: usize) -> &[u8] {
        self.file.contents(section).unwrap_or_default()
    }

    pub(super) fn fills_its_section(&self, symbol: usize) -> bool {
        let Symbol { section, size, .. } = self.symbols[symbol];
        section.and_then(|it| self.file.shape(it)).is_some_and(|(whole, _)| size == Some(whole))
    }

    pub(super) fn overwrite(&mut self, section: usize, offset: usize, code: &[u8]) -> Result<()> {
        self.file.overwrite(section, offset, code)
    }

    pub(super) fn divert(&mut self, site: &Site, function: usize) -> Result<()> {
        self.file.divert(site, function)
    }

    /// The C string that a symbol holds.
    pub fn text(&self, symbol: &Symbol) -> Option<&[u8]> {
        let Some(contents) = self.file.contents(symbol.section?) else { return Some(b"") };
        contents.get(symbol.offset..)?.split(|&byte| byte == 0).next()
    }

    pub fn rename(&mut self, symbol: usize, name: &str) {
        self.file.rename(symbol, name);
        self.symbols[symbol].name = name.to_owned();
    }

    /// Makes the plugin use its own copy of the symbol, and offer it to no one.
    pub fn make_private(&mut self, symbol: usize) {
        self.file.make_private(symbol);
        self.symbols[symbol].linkage = Linkage::Private;
    }

    /// For a type descriptor of Microsoft's ABI, which has a section to itself.
    pub fn rename_described_type(&mut self, symbol: usize, name: &str) {
        /// A virtual table and a cache come before the name.
        const HEAD: usize = 16;
        let Symbol { section: Some(section), offset, .. } = self.symbols[symbol] else { return };
        let Some(head) = self.file.contents(section).and_then(|all| all.get(..offset + HEAD)) else { return };
        let contents = [head, name.as_bytes(), &[0]].concat();
        self.file.replace_contents(symbol, section, &contents);
    }

    /// Puts `prefix` before a C string that has a section to itself, unless it starts so already.
    pub fn prefix_text(&mut self, symbol: usize, prefix: u8) {
        let found = &self.symbols[symbol];
        let (Some(section), Some(text)) = (found.section, self.text(found)) else { return };
        let padding = self.file.contents(section).and_then(|all| all.strip_prefix(text));
        if text.first() != Some(&prefix) && padding.is_some_and(|it| it.iter().all(|&byte| byte == 0)) {
            let contents = [&[prefix], text, &[0]].concat();
            self.file.replace_contents(symbol, section, &contents);
        }
    }
}

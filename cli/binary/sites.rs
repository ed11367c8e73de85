//! The places in an object that refer to something, and what each of them means.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::abi::{self, Role};
use super::{Linkage, Object, SymbolKind};

/// A relocation of the program itself, and not of its debug or unwind tables.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub section: usize,
    pub(super) offset: usize,
    /// It may be a mere label, or stand for its section.
    pub symbol: usize,
    /// Where it points, in the section of that symbol.
    pub(super) aim: i64,
    pub is_call: bool,
}

/// The functions and variables of each section, in order.
pub struct Layout<'a> {
    object: &'a Object,
    by_section: HashMap<usize, Vec<usize>>,
}

impl Object {
    pub fn layout(&self) -> Layout<'_> {
        let mut by_section = HashMap::<_, Vec<_>>::new();
        for (index, symbol) in self.symbols.iter().enumerate().filter(|(_, it)| is_entity(&it.name)) {
            symbol.section.inspect(|&section| by_section.entry(section).or_default().push(index));
        }
        by_section.values_mut().for_each(|symbols| symbols.sort_by_key(|&it| self.symbols[it].offset));
        Layout { object: self, by_section }
    }

    /// The sections that `roots` lead to, by way of these sites.
    pub fn reached<'a>(
        &self,
        roots: impl IntoIterator<Item = usize>,
        sites: impl Iterator<Item = &'a Site>,
    ) -> HashSet<usize> {
        closure(roots, sites.filter_map(|site| Some((site.section, self.symbols[site.symbol].section?))))
    }

    /// The sections in which AddressSanitizer lists the object's variables.
    pub fn lists_for_sanitizer(&self) -> HashSet<usize> {
        let registers = |site: &&Site| self.symbols[site.symbol].name.starts_with("__asan_register_");
        let registrars = Vec::from_iter(self.sites.iter().filter(registers).map(|site| site.section));
        let passed =
            registrars.iter().flat_map(|&it| &self.references[it]).filter_map(|&it| self.symbols[it].section);
        let named = self
            .symbols
            .iter()
            .filter(|it| it.name.starts_with("__asan_global_"))
            .filter_map(|it| it.section);
        passed.chain(named).collect()
    }

    /// Keeps to the plugin the inline code that could come to use these symbols, so that no other plugin runs it.
    pub fn withhold_users_of(&mut self, symbols: &[usize]) {
        if symbols.is_empty() {
            return;
        }
        let backwards =
            self.sites.iter().filter_map(|it| Some((self.symbols[it.symbol].section?, it.section)));
        let users = closure(symbols.iter().filter_map(|&it| self.symbols[it].section), backwards);
        for index in 0..self.symbols.len() {
            let symbol = &self.symbols[index];
            let is_stateless =
                symbol.kind == SymbolKind::Code || abi::role(&symbol.name) == Role::VirtualTable;
            if is_stateless
                && symbol.linkage == Linkage::Weak
                && symbol.section.is_some_and(|it| users.contains(&it))
            {
                self.make_private(index);
            }
        }
    }
}

impl Layout<'_> {
    /// The function or variable that a site refers to.
    pub fn target(&self, site: &Site) -> Option<usize> {
        let symbol = &self.object.symbols[site.symbol];
        if is_entity(&symbol.name) {
            return Some(site.symbol);
        }
        let section = symbol.section?;
        match self.by_section.get(&section)?[..] {
            // Code may count from before an array, or point at its end.
            [only] if self.object.fills_its_section(only) => Some(only),
            _ => self.at(section, usize::try_from(site.aim).ok()?),
        }
    }

    /// The function or variable that a site lies in.
    pub fn holder(&self, site: &Site) -> Option<usize> {
        self.at(site.section, site.offset)
    }

    pub(super) fn at(&self, section: usize, offset: usize) -> Option<usize> {
        let symbols = self.by_section.get(&section)?;
        let after = symbols.partition_point(|&it| self.object.symbols[it].offset <= offset);
        symbols[..after].last().copied().filter(|&it| self.extent(it).contains(&offset))
    }

    /// Where the format gives no size, a symbol lasts until the next.
    pub(super) fn extent(&self, symbol: usize) -> Range<usize> {
        let (symbols, symbol) = (&self.object.symbols, &self.object.symbols[symbol]);
        let neighbours = symbol.section.and_then(|it| self.by_section.get(&it)).into_iter().flatten();
        let next =
            || neighbours.map(|&it| symbols[it].offset).find(|&it| it > symbol.offset).unwrap_or(usize::MAX);
        symbol.offset..symbol.size.map_or_else(next, |size| symbol.offset + size)
    }
}

/// The others are the assembler's labels.
fn is_entity(name: &str) -> bool {
    !name.is_empty() && !name.starts_with(['.', '$'])
}

fn closure(
    roots: impl IntoIterator<Item = usize>,
    edges: impl Iterator<Item = (usize, usize)>,
) -> HashSet<usize> {
    let mut next = HashMap::<_, Vec<_>>::new();
    edges.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let (mut waiting, mut reached) = (Vec::from_iter(roots), HashSet::new());
    while let Some(section) = waiting.pop() {
        reached.insert(section);
        waiting.extend(next.remove(&section).into_iter().flatten());
    }
    reached
}

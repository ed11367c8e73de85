//! Finds the headers' initialisers among those of an object, by the marks of `pch/marks.h`, and leaves them out.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};

use super::readable::is_standard;
use super::sites::{Layout, Site};
use super::{Linkage, Object, Symbol, SymbolKind, abi};

/// Starts the name of the marks around headers that the host was built with.
pub const OF_THE_HOST: &str = "host";

const MARK: &str = "livecpp_mark_";
const NO_OP: &str = "livecpp_do_nothing";
/// The function that calls all the initialisers of a file, or with GCC leads to them.
const OF_THE_FILE: &str = "_GLOBAL__sub_I_";
/// Each is followed by a priority. Those up to 100 are the toolchain's own, such as a sanitizer's.
const OF_A_PRIORITY: [&str; 2] = ["_GLOBAL__sub_I.", "_GLOBAL__I_"];
/// In the names of the functions that compilers write to destroy one variable.
const DESTROYERS: &[&str] = &["__tcf", "__cxx_global_array_dtor", "__dtor_", "??__F"];

/// Initialisers that run together or not at all.
pub struct Stretch {
    pub kind: StretchKind,
    pub is_one_variable: bool,
    /// Sections, and the part of each.
    code: Vec<(usize, Range<usize>)>,
    skip: Option<Skip>,
}

#[derive(Clone, PartialEq)]
pub enum StretchKind {
    /// It lies between two marks of this name.
    Marked(String),
    Priority(u32),
    /// The symbol of a function that is declared a constructor or a destructor.
    Constructor(usize),
}

#[derive(Clone, Copy)]
enum Skip {
    Jump {
        section: usize,
        from: usize,
        to: usize,
    },
    /// Has a call, or an entry in the list of initialisers, lead to the function that does nothing.
    Divert(Site),
}

/// One call of an initialiser.
struct Step {
    function: usize,
    skip: Skip,
}

struct Finder<'a> {
    object: &'a Object,
    layout: Layout<'a>,
    by_holder: HashMap<usize, Vec<Site>>,
}

impl Object {
    /// The marked ones come first, in the order in which they run.
    pub fn stretches(&self) -> Result<Vec<Stretch>> {
        if !self.symbols.iter().any(|symbol| symbol.name.contains(MARK)) {
            return Ok(Vec::new());
        }
        let (layout, mut by_holder) = (self.layout(), HashMap::<_, Vec<_>>::new());
        for site in &self.sites {
            layout.holder(site).inspect(|&holder| by_holder.entry(holder).or_default().push(*site));
        }
        let finder = Finder { object: self, layout, by_holder };
        let mut stretches = finder.marked()?;
        stretches.extend(finder.entries().filter_map(|entry| finder.listed_apart(entry)));
        stretches.iter_mut().for_each(|stretch| finder.add_destroyers(stretch));
        Ok(stretches)
    }

    pub fn skip(&mut self, stretch: &Stretch) -> Result<()> {
        stretch.skip.iter().try_for_each(|skip| match *skip {
            Skip::Jump { section, from, to } => {
                self.overwrite(section, from, &self.processor().jump(from, to))
            }
            Skip::Divert(site) => {
                self.divert(&site, self.no_op().context("the optimiser has removed a mark")?)
            }
        })
    }

    /// For a plugin of livecpp's own, which is compiled after the prelude and has no use for its objects.
    pub fn without_prelude(mut self) -> Result<Self> {
        self.stretches()?.iter().try_for_each(|stretch| self.skip(stretch))?;
        let is_preludes = |index: &usize| {
            let symbol = &self.symbols[*index];
            let is_own = || symbol.name.contains("livecpp") || is_standard(&symbol.name);
            symbol.linkage != Linkage::Weak && symbol.is_named() && self.is_variable(symbol) && !is_own()
        };
        let variables = Vec::from_iter((0..self.symbols.len()).filter(is_preludes));
        self.withhold_users_of(&variables);
        Ok(self)
    }

    fn no_op(&self) -> Option<usize> {
        self.symbols.iter().position(|it| it.section.is_some() && it.name.contains(NO_OP))
    }
}

impl Stretch {
    pub fn holds(&self, site: &Site) -> bool {
        self.code.iter().any(|(section, part)| *section == site.section && part.contains(&site.offset))
    }

    /// Whether anything but the marks refers to something in it.
    pub fn does_something(&self, object: &Object) -> bool {
        let layout = object.layout();
        let is_marking =
            |symbol: usize| [MARK, NO_OP].iter().any(|it| object.symbols[symbol].name.contains(it));
        object.sites.iter().any(|site| self.holds(site) && !layout.target(site).is_some_and(is_marking))
    }
}

impl Finder<'_> {
    fn marked(&self) -> Result<Vec<Stretch>> {
        let stores = self.object.sites.iter().filter_map(|site| {
            let variable =
                self.layout.target(site).filter(|&it| self.object.symbols[it].kind == SymbolKind::Data)?;
            let (_, rest) = self.name(variable).split_once(MARK)?;
            let holder =
                self.layout.holder(site).filter(|&it| self.object.symbols[it].kind == SymbolKind::Code)?;
            Some((rest.split_once("_here")?.0, (holder, site.offset)))
        });
        let (marks, steps) = (HashMap::<_, _>::from_iter(stores), self.steps());
        let all = self.object.symbols.iter().filter(|symbol| symbol.name.contains(MARK) && symbol.is_named());
        let is_found =
            |symbol: &Symbol| marks.keys().any(|name| symbol.name.contains(&format!("{MARK}{name}_here")));
        ensure!(all.into_iter().all(is_found), "the optimiser has removed a mark");
        let mut stretches = Vec::new();
        for (name, end) in marks.iter().filter_map(|(name, end)| Some((name.strip_prefix("end_")?, *end))) {
            // Of two includes in a row, the first ends where the second begins.
            let earlier = || marks.get(&*format!("end_{}", name.parse::<usize>().ok()?.checked_sub(1)?));
            let begin =
                *marks.get(&*format!("begin_{name}")).or_else(earlier).context("a mark is missing")?;
            let kind = StretchKind::Marked(name.to_owned());
            match begin.0 == end.0 {
                true => stretches.push(self.within_function(kind, begin, end)?),
                false => stretches.extend(self.among_functions(kind, &steps, begin.0, end.0)?),
            }
        }
        stretches.sort_by_key(|(position, _)| *position);
        Ok(stretches.into_iter().map(|(_, stretch)| stretch).collect())
    }

    /// GCC's way. Each mark is a function and the offset of the store that follows the mark's call.
    fn within_function(
        &self,
        kind: StretchKind,
        begin: (usize, usize),
        end: (usize, usize),
    ) -> Result<Placed> {
        let call_before = |(function, store): (usize, usize)| {
            let calls = self.sites_in(function).filter(|it| it.offset < store && self.is_no_op(it));
            let call = calls.max_by_key(|it| it.offset).context("a mark has no call")?;
            anyhow::Ok((call.section, self.object.processor().start_of_call(call.offset)))
        };
        let ((section, from), (_, to)) = (call_before(begin)?, call_before(end)?);
        // clang could carry a value across the marks.
        let is_gccs =
            self.name(begin.0).contains("__static_init") || self.name(begin.0).starts_with(OF_THE_FILE);
        ensure!(from < to && is_gccs, "the compiler has mixed the initialisers of a header with others");
        let skip = Some(Skip::Jump { section, from, to });
        Ok((from, Stretch { kind, is_one_variable: false, code: vec![(section, from..to)], skip }))
    }

    /// The way of clang and MSVC, which write a function for each variable.
    fn among_functions(
        &self,
        kind: StretchKind,
        steps: &[Step],
        begin: usize,
        end: usize,
    ) -> Result<Vec<Placed>> {
        let position = |function: usize| steps.iter().position(|step| step.function == function);
        let (begin, end) =
            position(begin).zip(position(end)).context("the order of the initialisers cannot be read")?;
        let stretch = |step: Option<&Step>| Stretch {
            kind: kind.clone(),
            is_one_variable: true,
            code: Vec::from_iter(step.and_then(|it| self.code_of(it.function))),
            skip: step.map(|it| it.skip),
        };
        // The last is empty, so that a header with no initialisers is known too.
        Ok((begin + 1..=end).map(|at| (at, stretch(steps.get(at).filter(|_| at < end)))).collect())
    }

    fn steps(&self) -> Vec<Step> {
        let steps =
            self.entries().flat_map(|entry| match self.name(entry.function).starts_with(OF_THE_FILE) {
                true => self.calls_in(entry.function),
                false => vec![entry],
            });
        steps.collect()
    }

    fn entries(&self) -> impl Iterator<Item = Step> {
        let listed = self.object.sites.iter().filter(|site| self.object.is_call_list(site.section));
        listed
            .filter_map(|site| Some(Step { function: self.layout.target(site)?, skip: Skip::Divert(*site) }))
    }

    fn calls_in(&self, function: usize) -> Vec<Step> {
        let Some((section, extent)) = self.code_of(function) else { return Vec::new() };
        let (processor, contents) = (self.object.processor(), self.object.contents(section));
        let code = contents.get(extent.start..extent.end.min(contents.len())).unwrap_or_default();
        let steps = processor.near_calls(code, extent.start).into_iter().filter_map(|call| {
            let (from, to) = (call.offset, call.offset + processor.size_of_call());
            Some(match self.sites_in(function).find(|site| (from..to).contains(&site.offset)) {
                Some(site) => Step { function: self.layout.target(site)?, skip: Skip::Divert(*site) },
                None => Step {
                    function: self.layout.at(section, call.target)?,
                    skip: Skip::Jump { section, from, to },
                },
            })
        });
        steps.collect()
    }

    /// A priority or a constructor function has an entry of its own, so no mark is near it.
    fn listed_apart(&self, entry: Step) -> Option<Stretch> {
        let name = self.name(entry.function);
        let digits = OF_A_PRIORITY.iter().find_map(|start| name.strip_prefix(start)?.split('_').next());
        let Some(digits) = digits else { return self.declared_so(entry) };
        let kind = StretchKind::Priority(digits.parse().ok().filter(|&it| it > 100)?);
        let callees = self.calls_in(entry.function);
        // Up to version 12, GCC has the priorities in the function that has the marks.
        let callees = callees.iter().map(|it| it.function).filter(|&it| !self.calls_no_op(it));
        let functions =
            callees.filter(|&it| self.name(it).starts_with("__") || self.name(it).contains("__static_init"));
        let code = functions.chain([entry.function]).filter_map(|it| self.code_of(it)).collect();
        Some(Stretch { kind, is_one_variable: false, code, skip: Some(entry.skip) })
    }

    /// Its stretch is only the entry, since other code may call the function too.
    fn declared_so(&self, Step { function, skip }: Step) -> Option<Stretch> {
        let (symbol, Skip::Divert(entry)) = (&self.object.symbols[function], skip) else { return None };
        let is_compilers =
            symbol.name.starts_with("??__") || symbol.name.starts_with('_') && !abi::is_mangled(&symbol.name);
        (symbol.is_named() && !is_compilers).then(|| Stretch {
            kind: StretchKind::Constructor(function),
            is_one_variable: false,
            code: vec![(entry.section, entry.offset..entry.offset + 1)],
            skip: Some(skip),
        })
    }

    fn add_destroyers(&self, stretch: &mut Stretch) {
        let named =
            self.object.sites.iter().filter(|it| stretch.holds(it)).filter_map(|it| self.layout.target(it));
        let destroyers = named.filter(|&it| DESTROYERS.iter().any(|part| self.name(it).contains(part)));
        let code = Vec::from_iter(destroyers.filter_map(|it| self.code_of(it)));
        stretch.code.extend(code);
    }

    fn calls_no_op(&self, function: usize) -> bool {
        self.sites_in(function).any(|site| self.is_no_op(site))
    }

    fn is_no_op(&self, site: &Site) -> bool {
        self.layout.target(site).is_some_and(|it| self.name(it).contains(NO_OP))
    }

    fn sites_in(&self, function: usize) -> impl Iterator<Item = &Site> {
        self.by_holder.get(&function).into_iter().flatten()
    }

    fn code_of(&self, function: usize) -> Option<(usize, Range<usize>)> {
        Some((self.object.symbols[function].section?, self.layout.extent(function)))
    }

    fn name(&self, symbol: usize) -> &str {
        &self.object.symbols[symbol].name
    }
}

/// With its place in the order of running.
type Placed = (usize, Stretch);

//! Decides which of the headers' initialisers a plugin runs.

use super::objects::Form;
use super::{Copy, Instance, Obstacle, Survey, latest_include};
use crate::binary::{Linkage, OF_THE_HOST, Site, StretchKind};
use crate::session::batch::STEP;
use crate::session::readable;
use crate::session::translate::LAST_STATEMENTS;
use anyhow::Result;
use std::cell::OnceCell;
use std::collections::HashSet;

/// In the names of the functions that construct a file's thread-locals.
const OF_THREAD_LOCALS: [&str; 3] = ["__tls_init", "_ZTH", "__cxx_global_var_init"];

pub struct Runs {
    /// For each stretch. None leaves it out.
    pub each: Vec<Option<Run>>,
    /// The sections that the plugin may come to run.
    live: OnceCell<HashSet<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Run {
    First,
    /// For the sake of an object that the host's optimiser has removed, or that an edit has added to the header.
    Again,
}

impl Survey<'_> {
    pub(super) fn runs(&self) -> Result<Runs, Obstacle> {
        let mut runs = Runs { each: Vec::new(), live: OnceCell::new() };
        for stretch in 0..self.stretches.len() {
            let is_first = self.news_of(stretch).is_some() && !self.host_has_run(stretch)?;
            runs.each.push(is_first.then_some(Run::First));
        }
        while let Some(stretch) = self.needed_again(&runs)? {
            self.circumstances.need_exact_code()?;
            runs.each[stretch] = Some(Run::Again);
            runs.live = OnceCell::new();
        }
        Ok(runs)
    }

    /// For a stretch that the session has not met: what to know it by, and the serial of the submission that brought it.
    pub(super) fn news_of(&self, stretch: usize) -> Option<(String, u32)> {
        let (name, born) = match &self.stretches[stretch].kind {
            StretchKind::Marked(name) if name.starts_with(OF_THE_HOST) => return None,
            StretchKind::Marked(name) => {
                let part = name.parse::<usize>().ok().and_then(|index| self.history.parts.get(index));
                (name.clone(), part.map_or(0, |part| part.serial))
            }
            StretchKind::Priority(priority) => (format!("priority {priority}"), latest_include(self.history)),
            StretchKind::Constructor(function) => {
                (self.object.symbols[*function].name.clone(), latest_include(self.history))
            }
        };
        (self.is_typed(stretch) || !self.symbols.met.contains_key(&name)).then_some((name, born))
    }

    fn is_typed(&self, stretch: usize) -> bool {
        match self.stretches[stretch].kind {
            StretchKind::Marked(_) => false,
            StretchKind::Priority(_) => self.circumstances.has_priority,
            StretchKind::Constructor(function) => self.typed.holds(&self.object.symbols[function]),
        }
    }

    fn host_has_run(&self, stretch: usize) -> Result<bool> {
        if self.is_typed(stretch) {
            return Ok(false);
        }
        if let StretchKind::Constructor(function) = self.stretches[stretch].kind {
            return Ok(
                self.circumstances.host.instance(&self.object.symbols[function], false)? != Instance::None
            );
        }
        // One that an optimiser has left with no object goes the way of its neighbours.
        let has_objects = self.copies.values().any(|copy| copy.stretch == Some(stretch));
        let counts = |other: usize| {
            other == stretch || !has_objects && self.stretches[other].kind == self.stretches[stretch].kind
        };
        let mut is_hosts = false;
        for (&index, copy) in self.copies.iter().filter(|(_, copy)| copy.stretch.is_some_and(counts)) {
            match self.in_host(index, copy)? {
                Instance::None => return Ok(false),
                Instance::At { header: Some(header), .. } if self.comes_before(header, stretch)? => {}
                _ => is_hosts = true,
            }
        }
        Ok(is_hosts)
    }

    /// Whether the header was included before the stretch, which then only uses its objects.
    fn comes_before(&self, header: &str, stretch: usize) -> Result<bool> {
        let is_typed = matches!(&self.stretches[stretch].kind, StretchKind::Marked(name) if name.parse::<usize>().is_ok());
        Ok(is_typed && self.circumstances.host.was_included_before(header)?)
    }

    /// One that is left out, and that has an object which the plugin needs and nothing has constructed.
    fn needed_again(&self, runs: &Runs) -> Result<Option<usize>> {
        for (&index, copy) in self.copies.iter().filter(|(_, copy)| copy.known.is_none()) {
            let Some(stretch) = copy.stretch.filter(|&it| runs.each[it].is_none()) else { continue };
            // The session defines a global at once, and a new header adds its objects to a priority.
            let is_due = copy.form == Form::Global && self.object.can_share()
                || matches!(self.stretches[stretch].kind, StretchKind::Priority(_))
                    && runs.each.contains(&Some(Run::First));
            let is_referred_to =
                is_due || copy.sites.iter().any(|(_, it)| it.is_none_or(|it| runs.each[it].is_some()));
            if is_referred_to
                && matches!(self.in_host(index, copy)?, Instance::None | Instance::Gone)
                && (is_due || runs.uses(self, index))
            {
                return Ok(Some(stretch));
            }
        }
        Ok(None)
    }

    /// For an object that exists already: whether the site may be part of its construction, which must then work on
    /// the plugin's own copy.
    pub(super) fn constructs_again(
        &self,
        index: usize,
        copy: &Copy,
        site: &Site,
        stretch: Option<usize>,
        runs: &Runs,
    ) -> Result<bool> {
        if self.object.symbols[index].is_thread_local {
            return Ok(self.constructs_thread_locals(site));
        }
        let Some(stretch) = stretch.filter(|_| stretch == copy.stretch) else { return Ok(false) };
        Ok(match self.in_host(index, copy)? {
            // It runs for the sake of another object.
            _ if self.stretches[stretch].is_one_variable
                && (copy.known.is_some() || runs.each[stretch] == Some(Run::First)) =>
            {
                false
            }
            _ if runs.each[stretch] == Some(Run::Again) => true,
            _ if matches!(self.stretches[stretch].kind, StretchKind::Priority(_)) => true,
            Instance::At { header: Some(header), .. } => !self.comes_before(header, stretch)?,
            instance => *instance != Instance::None,
        })
    }

    /// One that needs constructing belongs to the plugin whose function leads to it, and an optimiser inlines that.
    pub(super) fn may_share_thread_local(
        &self,
        index: usize,
        copy: &Copy,
        runs: &Runs,
    ) -> Result<bool, Obstacle> {
        let constructing = copy.sites.iter().filter(|(site, _)| self.constructs_thread_locals(site)).count();
        if constructing > 0 && self.circumstances.is_optimised && runs.uses(self, index) {
            self.circumstances.need_exact_code()?;
            let name = readable::symbol(&self.object.symbols[index].name);
            let cause = "is a header's thread-local with a constructor, which optimised code cannot share";
            return Err(Obstacle::Refused(format!("`{name}` {cause}; use `.O auto`")));
        }
        let has_function = constructing < copy.sites.len() && !self.circumstances.is_optimised;
        Ok(constructing == 0 || has_function || copy.form == Form::Global)
    }

    fn constructs_thread_locals(&self, site: &Site) -> bool {
        let holder = self.object.layout().holder(site).map_or("", |it| &self.object.symbols[it].name);
        OF_THREAD_LOCALS.iter().any(|it| holder.contains(it))
    }
}

impl Runs {
    /// Whether code that the plugin may run refers to the symbol, other than to construct it.
    pub fn uses(&self, survey: &Survey, symbol: usize) -> bool {
        let (live, copy) = (self.live.get_or_init(|| self.live_sections(survey)), &survey.copies[&symbol]);
        let may_run = |stretch: &Option<usize>| {
            stretch.is_none_or(|it| self.each[it].is_some() && Some(it) != copy.stretch)
        };
        copy.sites.iter().any(|(site, stretch)| may_run(stretch) && live.contains(&site.section))
    }

    fn live_sections(&self, survey: &Survey) -> HashSet<usize> {
        let Survey { object, stretches, typed, .. } = survey;
        let is_entry = |name: &str| name == LAST_STATEMENTS || name.starts_with(STEP);
        let own = object
            .symbols
            .iter()
            .filter(|it| is_entry(&it.name) || it.linkage != Linkage::Private && typed.holds(it));
        let roots = own
            .filter_map(|symbol| symbol.section)
            .chain((0..object.references.len()).filter(|&it| object.is_call_list(it)));
        let is_skipped =
            |site: &Site| stretches.iter().zip(&self.each).any(|(it, run)| run.is_none() && it.holds(site));
        object.reached(roots, object.sites.iter().filter(|site| !is_skipped(site)))
    }
}

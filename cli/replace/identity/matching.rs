//! Pairs the numbered things of one scope before an edit with those after it. What is not certain stays unpaired.

use super::sighting::{Kind, Sighting};
use super::spelling::without_digits;
use super::standing::Standing;
use crate::replace::texts::Texts;
use std::collections::HashMap;
use std::hash::Hash;

pub struct Candidate<'a> {
    sighting: &'a Sighting,
    /// None where the text is unknown.
    standing: Option<Standing>,
}

type Pairs = Vec<(usize, usize)>;

struct Matcher<'a> {
    /// Both are in the order of their source.
    old: &'a [Candidate<'a>],
    new: &'a [Candidate<'a>],
    pairs: Pairs,
    /// For the old and for the new, whether each has a partner.
    is_paired: [Vec<bool>; 2],
}

/// Among which a key must be unique.
#[derive(Clone, Copy, PartialEq)]
enum Among {
    Unpaired,
    All,
}

/// Adds to `known`. Each pair is an index in `old` and one in `new`.
pub fn pair_up(old: &[Candidate], new: &[Candidate], known: Pairs) -> Pairs {
    let mut matcher =
        Matcher { old, new, pairs: Vec::new(), is_paired: [vec![false; old.len()], vec![false; new.len()]] };
    matcher.accept(known);
    matcher.by_text();
    matcher.by_code();
    matcher.by_neighbours(false);
    matcher.by_neighbours(true);
    matcher.pairs
}

impl<'a> Candidate<'a> {
    pub fn of(sighting: &'a Sighting, texts: &Texts) -> Self {
        let outline =
            sighting.place.text.filter(|_| sighting.place.line > 0).and_then(|it| texts.outline(it));
        Self { sighting, standing: outline.map(|it| Standing::of(sighting, &it)) }
    }

    /// For taking an edit back: whether a thing that has gone is here again.
    pub fn is_again(&self, gone: &Candidate) -> bool {
        match self.standing.as_ref().zip(gone.standing.as_ref()) {
            Some((now, then)) => (&now.name, &now.near, now.own) == (&then.name, &then.near, then.own),
            None => {
                self.stem() == gone.stem()
                    && (&self.sighting.spelled, self.sighting.code)
                        == (&gone.sighting.spelled, gone.sighting.code)
            }
        }
    }

    fn stem(&self) -> (Kind, String) {
        (self.sighting.kind, without_digits(&self.sighting.name))
    }
}

impl<'a> Matcher<'a> {
    fn by_text(&mut self) {
        let whole = |it: &'a Standing| (&it.name, &it.near, it.heads, it.own);
        self.by_standing(Among::Unpaired, |it| Some(whole(it)));
        // Twins differ in what stands beside them.
        self.by_standing(Among::Unpaired, |it| Some((whole(it), it.before, it.after)));
        let beside = |side: fn(&Standing) -> Option<u64>| {
            self.unique(Among::Unpaired, |_, it| {
                it.standing.as_ref().and_then(|it| Some((whole(it), side(it)?)))
            })
        };
        self.accept([beside(|it| it.before), beside(|it| it.after)].concat());
        self.by_standing(Among::All, |it| it.is_named.then_some(&it.name));
        self.by_standing(Among::Unpaired, |it| Some((&it.name, &it.near, it.own)));
        self.by_standing(Among::All, |it| Some((&it.name, &it.near, it.heads)));
        self.by_standing(Among::All, |it| Some((&it.name, &it.near)));
        self.by_standing(Among::All, |it| Some((&it.name, it.label()?)));
    }

    /// For want of a text.
    fn by_code(&mut self) {
        let (old, new) = (self.old, self.new);
        let lacks_text =
            |&(one, other): &(usize, usize)| old[one].standing.is_none() || new[other].standing.is_none();
        let same_code = self.unique(Among::Unpaired, |_, it| Some((it.stem(), it.sighting.code)));
        self.accept(same_code.into_iter().filter(lacks_text).collect());
        let same_turn = self.unique(Among::Unpaired, |turn, it| Some((turn, it.stem(), it.sighting.code)));
        self.accept(same_turn.into_iter().filter(lacks_text).collect());
        // A closure whose captures are unknown must not be given other code.
        let is_known = |it: &Candidate| it.sighting.place.line > 0 || it.sighting.kind == Kind::Static;
        let alone = self.unique(Among::All, |_, it| Some(it.stem()));
        self.accept(
            alone
                .into_iter()
                .filter(|it| lacks_text(it) && is_known(&old[it.0]) && is_known(&new[it.1]))
                .collect(),
        );
    }

    /// Pairs those that follow the same pair, or with `backwards` those that come before the same.
    fn by_neighbours(&mut self, backwards: bool) {
        let runs = |candidates: &[Candidate], side: usize| {
            let landmarks = self.pairs.iter().map(|&(old, new)| ([old, new][side], old));
            let (landmarks, mut runs) = (HashMap::<_, _>::from_iter(landmarks), HashMap::<_, Vec<_>>::new());
            let (mut order, mut landmark) = (Vec::from_iter(0..candidates.len()), None);
            backwards.then(|| order.reverse());
            for index in order {
                match landmarks.get(&index) {
                    Some(&pair) => landmark = Some(pair),
                    None => runs.entry((landmark, candidates[index].stem())).or_default().push(index),
                }
            }
            runs
        };
        let (mut pairs, new_runs) = (Vec::new(), runs(self.new, 1));
        for (key, old) in runs(self.old, 0) {
            let new = new_runs.get(&key).map_or(&[][..], |it| it);
            let in_turn = Vec::from_iter(old.iter().copied().zip(new.iter().copied()));
            if old.len() == new.len() && in_turn.iter().all(|&it| self.is_akin(it, old.len() == 1)) {
                pairs.extend(in_turn);
            } else {
                let all = old.iter().flat_map(|&old| new.iter().map(move |&new| (old, new)));
                pairs.extend(all.filter(|&it| self.is_akin(it, false)));
            }
        }
        self.accept(pairs);
    }

    fn is_akin(&self, (old, new): (usize, usize), is_alone: bool) -> bool {
        let (one, other) = (&self.old[old], &self.new[new]);
        match one.standing.as_ref().zip(other.standing.as_ref()) {
            Some((before, now)) => before.is_akin(now, one.sighting.kind),
            None => {
                let is_lambda =
                    |it: &Candidate| it.sighting.kind == Kind::Lambda && it.sighting.place.line > 0;
                is_alone && is_lambda(one) && is_lambda(other) && self.old.len() == self.new.len()
            }
        }
    }

    fn by_standing<Key: Hash + Eq>(&mut self, among: Among, key: impl Fn(&'a Standing) -> Option<Key>) {
        self.accept(self.unique(among, |_, it| key(it.standing.as_ref()?)));
    }

    /// The pairs whose key no other has.
    fn unique<Key: Hash + Eq>(
        &self,
        among: Among,
        key: impl Fn(usize, &'a Candidate<'a>) -> Option<Key>,
    ) -> Pairs {
        let mut holders = HashMap::<_, [Vec<usize>; 2]>::new();
        for (side, candidates) in [self.old, self.new].into_iter().enumerate() {
            for index in (0..candidates.len()).filter(|&it| among == Among::All || !self.is_paired[side][it])
            {
                key(index, &candidates[index])
                    .into_iter()
                    .for_each(|key| holders.entry(key).or_default()[side].push(index));
            }
        }
        holders
            .into_values()
            .filter(|[old, new]| old.len() == 1 && new.len() == 1)
            .map(|[old, new]| (old[0], new[0]))
            .collect()
    }

    /// Leaves out the pairs that contradict one another, or an earlier one.
    fn accept(&mut self, mut pairs: Pairs) {
        pairs.sort_unstable();
        pairs.dedup();
        let mut claims = [vec![0; self.old.len()], vec![0; self.new.len()]];
        for &(old, new) in &pairs {
            claims[0][old] += 1 + u32::from(self.is_paired[0][old]);
            claims[1][new] += 1 + u32::from(self.is_paired[1][new]);
        }
        for (old, new) in pairs.into_iter().filter(|&(old, new)| claims[0][old] == 1 && claims[1][new] == 1) {
            (self.is_paired[0][old], self.is_paired[1][new]) = (true, true);
            self.pairs.push((old, new));
        }
    }
}

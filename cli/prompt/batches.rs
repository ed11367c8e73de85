//! Builds the submissions that are waiting in a pipe together, and runs each in its turn. Whatever is out of the
//! ordinary, an error or a warning among them, is left to the path that builds one submission.

use super::compiling::Way;
use super::diagnostics::is_about_scaffolding;
use super::prepare::Engine;
use super::reply::{Reply, Sink};
use super::{Evaluator, proofs, sharing};
use crate::binary::{Object, Plugin};
use crate::build::progress::explain;
use crate::build::shortcuts::Shortcut;
use crate::build::{Cancel, Compiled, Inputs, Source};
use crate::session::symbols::headers::{Circumstances, Sharing};
use crate::session::syntax::{lexer, normalise};
use crate::session::{Batch, Turn, Unit, takes_lock};
use crate::toolchain::Severity;
use anyhow::Result;
use std::collections::VecDeque;
use std::thread;

/// Bounds the wait for the first result, and the work that a failure wastes.
const MOST: usize = 256;
/// After a failure, which is seldom alone.
const MOST_AFTER_FAILURE: usize = 16;

#[derive(Default)]
pub struct Batches {
    compiled: VecDeque<(Unit, Object, Inputs)>,
    running: Option<Running>,
    /// How many submissions have run since a batch last failed, if one has.
    since_failure: Option<usize>,
    /// How many attempts in a row have come to nothing, and how many submissions go by before the next.
    vain_attempts: u32,
    pause: usize,
    /// Of the session that the next turn was planned for.
    revision: u32,
}

struct Running {
    plugin: Plugin,
    turns: VecDeque<Turn>,
    inputs: Inputs,
}

impl Evaluator {
    /// As `evaluate`, where the submissions in `upcoming` will probably follow.
    pub fn evaluate_before(
        &mut self,
        text: &str,
        upcoming: impl Iterator<Item = String>,
        sink: &mut dyn Sink,
    ) -> Reply {
        if is_blank(text) {
            return self.evaluate(text, sink);
        }
        self.interrupts.begin();
        let text = normalise(text);
        let mut batches = std::mem::take(&mut self.batches);
        let mut upcoming = upcoming.filter(|text| !is_blank(text)).peekable();
        if batches.pause > 0 {
            batches.pause -= 1;
        } else if batches.is_running() || upcoming.peek().is_some() {
            let has_changed = batches.revision != self.engine.read().session.revision();
            if has_changed || !batches.expects(&text) {
                batches.forget();
                let texts = [text.to_string()].into_iter().chain(upcoming).take(batches.most());
                self.build_batch(&mut batches, texts, sink)?;
            }
        }
        let reply = self.run_turn(&mut batches, sink).unwrap_or_else(|| self.evaluate(&text, sink));
        batches.since_failure.iter_mut().for_each(|count| *count += 1);
        batches.revision = self.engine.read().session.revision();
        self.batches = batches;
        reply
    }

    /// Leaves `batches` empty if the first text is to be built alone.
    fn build_batch(
        &mut self,
        batches: &mut Batches,
        texts: impl Iterator<Item = String>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        // An older runtime loads no file twice.
        if !self.connection.host.installer().is_understood().unwrap_or(false) {
            batches.pause = MOST;
            return Ok(());
        }
        let cancel = self.cancel();
        let (mut units, mut texts) = self.engine.read().batch(texts, &cancel);
        if texts.len() < 2 {
            return Ok(());
        }
        while texts.len() > 1 {
            explain(format_args!("batch: {} submissions", texts.len()));
            let compiled = match self.engine.read().compile_units(&units, &cancel) {
                // The compiler has crashed, perhaps over no line alone.
                Err(_) if !cancel.is_cancelled() => break,
                compiled => compiled?,
            };
            let mut sound = texts.len() / 2;
            for (position, (unit, compiled)) in units.into_iter().zip(compiled).enumerate() {
                let suspect = first_suspect(&unit, &compiled);
                let (None, Some(object)) = (suspect, compiled.object) else {
                    let alike =
                        |at: usize| unit.origins().filter(|it| Some(*it) == unit.origins().nth(at)).count();
                    sound = suspect.map_or(sound, |at| if at > 0 { at } else { alike(0) / 2 });
                    batches.since_failure = Some(0);
                    break;
                };
                batches.compiled.push_back((unit, Object::parse(object)?, compiled.inputs));
                if position == 0 && !self.link_next(batches, sink) {
                    break;
                }
            }
            if batches.running.is_some() {
                batches.vain_attempts = 0;
                return Ok(());
            }
            (units, texts) = self.engine.read().batch(texts.into_iter().take(sound), &cancel);
        }
        batches.pause = (1 << batches.vain_attempts.min(5)) - 1;
        batches.vain_attempts += 1;
        Ok(())
    }

    /// Returns whether the next unit can run. If not, none is left.
    fn link_next(&mut self, batches: &mut Batches, sink: &mut dyn Sink) -> bool {
        let Some((unit, object, inputs)) = batches.compiled.pop_front() else { return false };
        let (count, is_optimised) = (unit.origins().count(), self.engine.read().optimises(unit.is_hot()));
        let linked = self.engine.read().link_unit(unit, object, &inputs, &self.cancel());
        batches.running = linked.ok().flatten().and_then(|(turns, mut plugin)| {
            let lacks_nothing =
                self.bind(&mut plugin, is_optimised, sink).is_ok_and(|missing| missing.is_empty());
            lacks_nothing.then(|| Running { plugin, turns: turns.into(), inputs })
        });
        if batches.running.as_ref().is_none_or(|running| running.turns.len() < count) {
            batches.compiled.clear();
            batches.since_failure = Some(0);
        }
        batches.running.take_if(|running| running.turns.is_empty());
        batches.running.is_some()
    }

    /// None if the submission has not run.
    fn run_turn(&mut self, batches: &mut Batches, sink: &mut dyn Sink) -> Option<Reply> {
        if batches.running.is_none() {
            self.link_next(batches, sink);
        }
        let Running { plugin, turns, .. } = batches.running.as_mut()?;
        let Turn { plan, steps } = turns.pop_front()?;
        // The plugin's own initialisers run with its first submission, and are taken back with it.
        let others_need_it = plan.declares() || !plan.is_sequel();
        if plan.is_sequel() {
            plugin.initialisers.clear();
        }
        plugin.initialisers.extend(steps.iter().map(|step| plugin.exports[step].offset));
        explain("from a batch");
        self.last_code = plan.text().to_owned();
        let ran = self.load(plan, plugin, &[], sink);
        batches.running.take_if(|running| running.turns.is_empty());
        if ran.is_err() && others_need_it {
            batches.forget();
            batches.since_failure = Some(0);
        }
        Some(ran.map(|ran| ran.value))
    }
}

impl Engine {
    /// The longest batch that the texts start with, and its texts.
    fn batch(&self, texts: impl Iterator<Item = String>, cancel: &Cancel) -> (Vec<Unit>, Vec<String>) {
        let is_proven = proofs::verdict(&self.builder, Shortcut::Batches).is_ok();
        let batch = is_proven.then(|| Batch::after(&self.session));
        let Some(mut batch) = batch.flatten() else { return Default::default() };
        let known = std::cell::LazyCell::new(|| self.headers(cancel).ok().flatten());
        let is_of_system = |name: &str, is_quoted: bool| {
            self.builder.toolchain().find_header(name, is_quoted.then_some(".".as_ref())).is_none()
        };
        let fits = |text: &String| {
            !super::commands::is_command(text) && batch.add(text, is_of_system, || known.clone())
        };
        let texts = texts.take_while(fits).collect();
        (batch.into_units(thread::available_parallelism().map_or(1, usize::from)), texts)
    }

    fn compile_units(&self, units: &[Unit], cancel: &Cancel) -> Result<Vec<Compiled>> {
        let headers = self.headers_if_long(cancel)?;
        let compile = |unit: &Unit| {
            let source = unit.source(&self.session, headers.as_deref(), self.optimiser.is_some());
            self.builder_for(unit.is_hot(), cancel)?.compile_with(&source, self.flags_for(&source), cancel)
        };
        thread::scope(|scope| {
            let threads: Vec<_> = units.iter().map(|unit| scope.spawn(|| compile(unit))).collect();
            threads.into_iter().map(|thread| thread.join().expect("a build does not panic")).collect()
        })
    }

    /// None if loading the plugin would initialise a variable of a template or a header, ahead of the submission that
    /// brings it, or if a member should not have been optimised.
    fn link_unit(
        &self,
        unit: Unit,
        mut object: Object,
        inputs: &Inputs,
        cancel: &Cancel,
    ) -> Result<Option<(Vec<Turn>, Plugin)>> {
        if self.optimises(unit.is_hot()) && takes_lock(&object) {
            return Ok(None);
        }
        let guards = count_load_guards(&object);
        if guards > 0 && self.empty_object(cancel)?.is_none_or(|empty| guards > count_load_guards(&empty)) {
            return Ok(None);
        }
        let (way, source) = (Way::first(&self.builder, cancel), Source::after(self.session.prefix()));
        let share =
            |circumstances: Circumstances| unit.share_headers(&self.session, &mut object, circumstances);
        let sharing = self.share_headers((&source, inputs), unit.is_hot(), way, share).ok();
        let is_plain =
            |it: &Sharing| !it.runs_initialisers && self.addresses_to_take(it, unit.is_hot()).is_none();
        let Some(mut sharing) = sharing.filter(is_plain) else { return Ok(None) };
        let turns =
            unit.turns(&self.session, &mut object, &mut sharing, self.builder.toolchain().uses_libstdcxx());
        let mut plugin = self.link(object, way)?;
        sharing::pin(&mut plugin, &sharing.pins)?;
        Ok(Some((turns, plugin)))
    }
}

impl Batches {
    pub fn is_running(&self) -> bool {
        self.next_text().is_some()
    }

    fn next_text(&self) -> Option<(&str, &Inputs)> {
        let running = self.running.as_ref().and_then(|it| Some((it.turns.front()?.plan.text(), &it.inputs)));
        running.or_else(|| self.compiled.front().map(|(unit, _, inputs)| (unit.first_text(), inputs)))
    }

    fn expects(&self, text: &str) -> bool {
        self.next_text().is_some_and(|(next, inputs)| next == text && inputs.unchanged())
    }

    fn most(&self) -> usize {
        self.since_failure.map_or(MOST, |count| (count * 2).clamp(MOST_AFTER_FAILURE, MOST))
    }

    fn forget(&mut self) {
        self.compiled.clear();
        self.running = None;
    }
}

/// Each belongs to an inline or instantiated variable that is initialised when the plugin is loaded.
fn count_load_guards(object: &Object) -> usize {
    object.symbols.iter().filter(|it| it.name.starts_with("_ZGV") && !it.name.starts_with("_ZGVZ")).count()
}

/// The first member that an error or a warning may be about.
fn first_suspect(unit: &Unit, compiled: &Compiled) -> Option<usize> {
    let problems =
        compiled.diagnostics.iter().filter(|it| it.severity == Severity::Error || !is_about_scaffolding(it));
    let suspects = problems.filter_map(|problem| {
        let mut places = problem.location.iter().chain(problem.notes.iter().flat_map(|note| &note.location));
        places.find_map(|place| unit.origins().position(|origin| origin == place.file))
    });
    suspects.min()
}

fn is_blank(text: &str) -> bool {
    lexer::lex(text).is_ok_and(|lexed| lexed.tokens.is_empty())
}

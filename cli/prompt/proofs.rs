//! Proves the short cuts that need a session, on a sample one that no host ever runs.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, ensure};

use super::compiling::Way;
use crate::binary::{Linkage, Object, Plugin};
use crate::build::shortcuts::{Shortcut, Verdict};
use crate::build::{Builder, Cancel, Libraries, Source};
use crate::host::PluginId;
use crate::session::{Batch, Draft, HeaderWords, Reading, Session};

/// A line reaches the first four through one another. The last is inline code that uses a template, which makes
/// a session worth narrowing.
const SESSION: &str = "template <class LcppT> struct LcppBox { virtual LcppT lcpp_get() { return 1; } };
    struct LcppKey : LcppBox<int> {};
    inline int operator-(LcppKey lcpp_key) { return lcpp_key.lcpp_get(); }
    inline int lcpp_reached() { return -LcppKey(); }
    struct LcppLeftOut { long lcpp_get() { return LcppBox<long>().lcpp_get(); } };";
const LINE: &str = "(void)lcpp_reached();";
const BATCH: [&str; 3] = ["int lcpp_first = std::rand();", "++lcpp_first;", "int lcpp_second = lcpp_first;"];

/// For any short cut. It is proven first, unless the cache has the answer.
pub fn verdict(builder: &Builder, shortcut: Shortcut) -> &Verdict {
    let proof = match shortcut {
        Shortcut::Narrowing => narrowing,
        Shortcut::Batches => batches,
        _ => return builder.shortcuts().verdict(shortcut),
    };
    // Nobody may cancel it, since its answer is kept.
    let prove = || proof(Way::first(builder, &Cancel::default())).map(|()| String::new());
    builder.shortcuts().verdict_by(shortcut, prove)
}

/// The compiler must define and need the same symbols with less of the session as with all.
fn narrowing(way: Way) -> Result<()> {
    let mut session = Session::default();
    session.skip_to(PluginId(1));
    let (draft, reading) = read(&session, SESSION)?;
    let mut object = compile(way, &reading.source)?;
    let plan = draft.plan(reading, &mut object, way.builder.toolchain().uses_libstdcxx());
    session.admit(plan, &link(way, object)?, &[]).map_err(|needed| anyhow!("the sample lacks {needed:?}"))?;

    let (_, reading) = read(&session, LINE)?;
    let narrowed =
        session.narrowed(&reading, &HeaderWords::default()).context("the sample is not narrowed")?;
    let symbols = |source: &Source| -> Result<BTreeSet<_>> {
        let shared = compile(way, source)?.symbols.into_iter().filter(|it| it.linkage != Linkage::Private);
        Ok(shared.map(|symbol| (symbol.name, symbol.section.is_some())).collect())
    };
    let (of_part, of_all) = (symbols(&narrowed)?, symbols(&reading.source)?);
    // A compiler may emit what it has instantiated for code that nothing calls.
    let difference = of_part.difference(&of_all).next();
    difference.map_or(Ok(()), |(name, _)| Err(anyhow!("it changes the symbol {name}")))
}

/// The plugin must offer each member's steps, and the static that stands for its variable.
fn batches(way: Way) -> Result<()> {
    let session = Session::default();
    let mut batch = Batch::after(&session).context("the sample is no batch")?;
    ensure!(BATCH.iter().all(|text| batch.add(text, |_, _| false, || None)), "the sample is no batch");
    let unit = batch.into_units(1).remove(0);
    let mut object = compile(way, &unit.source(&session, None, false))?;
    let turns =
        unit.turns(&session, &mut object, &mut Default::default(), way.builder.toolchain().uses_libstdcxx());
    ensure!(turns.len() == BATCH.len(), "a variable has another symbol than expected");
    let plugin = link(way, object)?;
    let mut steps = turns.iter().flat_map(|turn| &turn.steps);
    ensure!(steps.all(|step| plugin.exports.contains_key(step)), "a step is missing");
    let is_offered = |variable: &&str| plugin.exports.keys().any(|symbol| symbol.starts_with(variable));
    ensure!(
        ["lcpp_first", "lcpp_second"].iter().all(is_offered),
        "a variable is out of other plugins' reach"
    );
    Ok(())
}

fn read<'a>(session: &'a Session, text: &str) -> Result<(Draft<'a>, Reading)> {
    let read = Draft::new(session, text, None).and_then(|draft| draft.read().map(|it| (draft, it)));
    read.map_err(|_| anyhow!("the sample cannot be read"))
}

fn compile(way: Way, source: &Source) -> Result<Object> {
    Object::parse(
        way.builder.compile(source, way.cancel)?.object_or_error().context("the sample does not compile")?,
    )
}

fn link(way: Way, object: Object) -> Result<Plugin> {
    way.link(object, Libraries::Needed, &|_| None)
}

//! The list of exports, as text or JSON.

use std::io::{BufWriter, Result, Write};

use rayon::prelude::*;
use serde_json::json;

use super::Subject;
use super::report::Format;
use crate::binary::image::Scope;
use crate::binary::readable;

/// Sorted by readable name. As text, the several symbols of one constructor share a line.
pub fn list(subject: &Subject, format: Format, output: impl Write) -> Result<()> {
    let mut exports: Vec<_> =
        subject.offered().into_par_iter().map(|it| (readable::name(&it.name), it)).collect();
    exports.par_sort_unstable_by(|one, other| (&one.0, &one.1.name).cmp(&(&other.0, &other.1.name)));
    exports.dedup_by(|one, other| one.0 == other.0 && (format != Format::Json || one.1.name == other.1.name));
    let mut output = BufWriter::with_capacity(1 << 16, output);
    if format == Format::Json {
        let entries = exports.iter().map(|(name, symbol)| {
            let kind = if symbol.is_data { "data" } else { "function" };
            let (weak, hidden) = (symbol.is_weak, symbol.scope == Scope::Hidden);
            json!({"name": name, "symbol": symbol.name, "kind": kind, "weak": weak, "hidden": hidden})
        });
        serde_json::to_writer_pretty(&mut output, &json!({"exports": Vec::from_iter(entries)}))?;
        writeln!(output)?;
    } else {
        exports.iter().try_for_each(|(name, _)| writeln!(output, "{name}"))?;
    }
    // The process is about to end, and freeing the names takes as long as writing them.
    std::mem::forget(exports);
    output.flush()
}

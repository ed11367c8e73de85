//! Builds a C++ script that has no `main`. It is read as the one submission of an empty session, and what
//! would be its plugin is linked as a program.

use anyhow::Result;

use super::unit::{Built, Unit};
use crate::binary::Object;
use crate::build::Source;
use crate::build::embedded::{self, Embedded};
use crate::prompt::Reporter;
use crate::session::syntax::split::{Shape, split};
use crate::session::syntax::token::Token;
use crate::session::syntax::tokens::Tokens;
use crate::session::syntax::{Refusal, declaration, lambda, lexer};
use crate::session::{Answers, Draft, LAST_STATEMENTS, Session, readable, string_literal};
use crate::toolchain::{Product, Severity, parse_diagnostics};

/// For a script that may run for long. Its arithmetic and casts stay as they are with no optimiser.
const OPTIMISED: &[&str] = &["-O2", "-fwrapv", "-ffp-contract=off", "-fno-strict-aliasing"];

pub fn build(unit: &Unit, text: &str) -> Result<Built> {
    let (session, origin) = (Session::default(), unit.file.to_string_lossy());
    let reporter = Reporter { session: &session, origin: &origin, text };
    let mut unit = unit.clone();
    unit.flags.extend(Embedded::in_cache()?.include_flags());
    Ok(read_and_build(&unit, &reporter)?
        .unwrap_or_else(|refusal| Built::refused(reporter.refusal(&refusal).report + "\n")))
}

fn read_and_build(unit: &Unit, reporter: &Reporter) -> Result<Result<Built, Refusal>> {
    macro_rules! read {
        ($reading:expr) => {
            match $reading {
                Ok(read) => read,
                Err(refusal) => return Ok(Err(refusal)),
            }
        };
    }
    let mut draft = read!(Draft::new(reporter.session, reporter.text, Some(reporter.origin)));
    while let Some((probe, source)) = read!(draft.probe()) {
        let product = if Answers::need_text(&source) { Product::Preprocessed } else { Product::Object };
        let built = compile(unit, "", &source, product)?;
        let Some(output) = &built.output else { return Ok(Ok(reported(built, reporter))) };
        read!(draft.answer(&probe, &Answers::read(&source, fs_err::read(output)?)?));
    }
    let tokens = read!(with_returns_as_exits(draft.tokens()));
    draft.borrow(tokens, Vec::new());
    // The failure of the likelier reading of the piece that is now being read the other way.
    let mut likelier: Option<(std::ops::RangeInclusive<_>, Built)> = None;
    let mut printing = String::new();
    loop {
        let (reading, mut unit) = (read!(draft.read()), unit.clone());
        unit.flags.splice(0..0, OPTIMISED.iter().filter(|_| reading.is_hot).map(|&flag| flag.to_owned()));
        // Only an object tells the type of a value that is to be printed.
        let needs_type = printing.is_empty() && reading.source.body.contains("::livecpp::detail::Show()");
        let product = if needs_type { Product::Object } else { Product::Program };
        let built = compile(&unit, &printing, &reading.source, product)?;
        if needs_type && let Some(mut object) = object_of(&built)? {
            printing = printing_of(&draft.plan(reading, &mut object, false).shown_type.unwrap_or_default());
            continue;
        } else if built.output.is_some() {
            return Ok(Ok(reported(built, reporter)));
        }
        let diagnostics = parse_diagnostics(&built.messages, true);
        if draft.hide(&reading, reporter.clashes_with_headers(&diagnostics)) {
            continue;
        }
        let at = reporter.errors(&diagnostics).at;
        if let Some((_, first)) =
            likelier.take().filter(|(piece, _)| at.is_some_and(|at| piece.contains(&at)))
        {
            return Ok(Ok(reported(first, reporter)));
        }
        match at.and_then(|at| draft.reconsider(&reading, at)) {
            Some(piece) => likelier = Some((piece, built)),
            None => return Ok(Ok(reported(built, reporter))),
        }
    }
}

/// At the prompt, `return` only ends a run of statements. In a script it ends the program, as in `main`.
fn with_returns_as_exits(typed: &[Token]) -> Result<Vec<Token>, Refusal> {
    let (tokens, mut rewritten, mut done) = (Tokens::new(typed.to_vec())?, Vec::new(), 0);
    let made = |text: &str| {
        lexer::lex(text).map(|it| it.tokens.into_iter().map(|it| Token::made(it.kind, &it.text)))
    };
    for piece in split(&tokens, 0..tokens.len())?.iter().filter(|it| matches!(it.shape, Shape::Statement)) {
        let mut index = piece.span.start;
        while index < piece.span.end {
            let class =
                || declaration::parse(&tokens, index).filter(|_| tokens[index].is_class_word())?.class?.body;
            if let Some(body) = lambda::at(&tokens, index).and_then(|it| it.body).or_else(class) {
                index = tokens.skip(body);
            } else if tokens[index].is("return") {
                let end = tokens.outermost(index..piece.span.end).find(|&it| tokens[it].is(";"));
                let value = &typed[index + 1..end.unwrap_or(piece.span.end)];
                rewritten.extend_from_slice(&typed[done..index]);
                rewritten.extend(made("{ ::std::exit((")?.chain(value.iter().cloned()));
                rewritten.extend(made(if value.is_empty() { "0)); }" } else { ")); }" })?);
                index = end.map_or(piece.span.end, |end| end + 1);
                done = index;
            } else {
                index += 1;
            }
        }
    }
    rewritten.extend_from_slice(&typed[done..]);
    Ok(rewritten)
}

fn compile(unit: &Unit, printing: &str, source: &Source, product: Product) -> Result<Built> {
    let start = format!("#include <{}>\n#include <livecpp-pch/script.h>\n", embedded::PRELUDE);
    // The earlier statements run among the initialisers.
    let last =
        if source.body.contains(LAST_STATEMENTS) { format!("{LAST_STATEMENTS}();") } else { String::new() };
    let main = format!("\n#undef main\nint main() {{ {last} }}\n");
    unit.build([&start, printing, &source.prefix, &source.body, &main].concat().as_bytes(), product)
}

fn object_of(built: &Built) -> Result<Option<Object>> {
    built.output.as_ref().map(|file| Object::parse(fs_err::read(file)?)).transpose()
}

/// What the support plugin and the prompt would do with a value of this type.
fn printing_of(shown_type: &str) -> String {
    let label = string_literal(&format!("({}) ", readable::text(shown_type)));
    let sources = embedded::support_includes();
    let sources: String = sources.split_inclusive('\n').filter(|line| line.contains("/show/")).collect();
    format!("{sources}#define LIVECPP_VALUE_LABEL {label}\n#include <livecpp-pch/script_values.h>\n")
}

/// Leaves out what the compiler says of our own code. A linker's errors stay as they are.
fn reported(mut built: Built, reporter: &Reporter) -> Built {
    let diagnostics = parse_diagnostics(&built.messages, built.output.is_none());
    if built.output.is_some() {
        built.messages = reporter.warnings(&diagnostics).map(|it| it + "\n").unwrap_or_default();
    } else if diagnostics.iter().any(|it| it.location.is_some() && it.severity == Severity::Error) {
        built.messages = reporter.errors(&diagnostics).report + "\n";
    }
    built
}

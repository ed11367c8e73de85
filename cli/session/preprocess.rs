//! Asks the compiler which branches of `#if` count, and what macros expand to where they may declare something.
//! A probe holds only the submission's directives, so it is quick and cannot fail on the code itself.

use super::code::{Code, code, string_literal};
use super::facts::SCAFFOLDING_FILE;
use super::history::History;
use super::macros::{Macros, looks_like_macro};
use super::syntax::token::{Token, TokenKind};
use super::syntax::tokens::Tokens;
use super::syntax::{Refusal, Span, lexer};
use super::translate::are_statements;
use crate::binary::Object;
use crate::build::Source;
use std::collections::{HashMap, HashSet};

const CONDITIONALS: &[&str] = &["if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif"];
const PREFIX: &str = "livecpp_probe_";

/// Added to `__LINE__` in an expansion, so that its digits can be found in a name.
const LINE_MARK: u32 = 1_987_000_000;

#[derive(Clone)]
pub enum Probe {
    Conditionals,
    /// Also reads `__COUNTER__` around each site, which disturbs the sites that use it.
    Macros(Vec<Span>),
    /// The same sites undisturbed, each with the number of values that it takes from `__COUNTER__`.
    Counted(Vec<Span>, Vec<usize>),
}

/// What the compiler said to each question of a probe.
pub struct Answers(HashMap<String, String>);

impl Probe {
    pub fn for_conditionals(tokens: &[Token]) -> Option<Self> {
        tokens.iter().any(|token| token.is_directive(CONDITIONALS)).then_some(Self::Conditionals)
    }

    pub fn for_macros(tokens: &Tokens, macros: &Macros) -> Option<Self> {
        let mut sites = Vec::new();
        find_declaring(tokens, 0..tokens.len(), macros, &mut sites);
        sites.extend(find_numbering(tokens, macros));
        sites.sort_by_key(|site| site.start);
        sites.dedup_by(|inner, outer| inner.start < outer.end);
        (!sites.is_empty()).then_some(Self::Macros(sites))
    }

    fn sites(&self) -> &[Span] {
        match self {
            Self::Conditionals => &[],
            Self::Macros(sites) | Self::Counted(sites, _) => sites,
        }
    }

    pub fn source(&self, tokens: &[Token], origin: &str) -> String {
        let mut sites = self.sites().iter().peekable();
        let (mut source, mut depth) = (String::new(), 0);
        for (index, token) in tokens.iter().enumerate() {
            depth += i32::from(token.is("{")) - i32::from(token.is("}"));
            // What a class or an initialiser includes would not compile outside it.
            if token.kind == TokenKind::Directive
                && (depth == 0 || !token.is_directive(&["include", "pragma"]))
            {
                code![token].write(origin, &mut source);
            }
            if token.is_directive(CONDITIONALS) {
                ask(&index.to_string(), code!["taken"]).write(origin, &mut source);
            } else if let Some(site) = sites.next_if(|site| site.start == index) {
                let typed = &tokens[site.clone()];
                // Before version 12, GCC would obey a `_Pragma` and leave it out of the text.
                source += "#pragma push_macro(\"_Pragma\")\n#undef _Pragma\n";
                if let Self::Macros(_) = self {
                    let counter = |when: &str| ask(&format!("{when}_{index}"), code!["__COUNTER__"]);
                    // In its place, for the sake of errors.
                    let placed = ask(&format!("placed_{index}"), code![typed]);
                    code![counter("before"), placed, counter("after")].write(origin, &mut source);
                }
                ask_at_marked_line(index, typed).write(origin, &mut source);
                source += "#pragma pop_macro(\"_Pragma\")\n";
            }
        }
        source
    }

    /// The probe to use in its place, if a site turned out to use `__COUNTER__`.
    pub fn follow_up(&self, Answers(answers): &Answers) -> Option<Self> {
        let Self::Macros(sites) = self else { return None };
        let counter = |when: &str, site: &Span| answers.get(&*format!("{when}_{}", site.start))?.parse().ok();
        let count = |site| usize::checked_sub(counter("after", site)?, counter("before", site)? + 1);
        let counts: Vec<_> = sites.iter().map(|site| count(site).unwrap_or(0)).collect();
        counts.iter().any(|&count| count > 0).then(|| Self::Counted(sites.clone(), counts))
    }

    /// The tokens with the answers put in.
    pub fn apply(
        &self,
        tokens: &[Token],
        Answers(answers): &Answers,
        history: &History,
        origin: &str,
    ) -> Result<Vec<Token>, Refusal> {
        let answer = |index: usize| answers.get(&*index.to_string());
        if let Self::Conditionals = self {
            let mut taken = true;
            let kept = tokens.iter().enumerate().filter(|(index, token)| {
                let is_conditional = token.is_directive(CONDITIONALS);
                taken = if is_conditional { answer(*index).is_some() } else { taken };
                taken && !is_conditional
            });
            return Ok(kept.map(|(_, token)| token.clone()).collect());
        }
        let names = history.declarations().flat_map(|(_, it)| it.path.iter().chain([&it.name]));
        let taken: HashSet<&str> = names.map(|name| &**name).collect();
        let file = string_literal(origin);
        let (mut out, mut done, mut counted) = (Vec::new(), 0, Vec::new());
        for (number, site) in self.sites().iter().enumerate() {
            let typed = &tokens[site.clone()];
            let text = answer(site.start).map_or("", String::as_str);
            let mut expansion = lexer::lex(&text.replace(SCAFFOLDING_FILE, &file[1..file.len() - 1]))?.tokens;
            let is_renamed = settle_lines(&mut expansion, typed, &taken, history.next_serial());
            let count = if let Self::Counted(_, counts) = self { counts[number] } else { 0 };
            // A statement is better left as typed: errors then point into its arguments.
            let semicolon = tokens.get(site.end).filter(|next| next.is(";"));
            let is_statement = semicolon
                .is_some_and(|it| are_statements([&expansion[..], std::slice::from_ref(it)].concat()));
            if is_statement && count == 0 && !is_renamed
                || expansion.iter().map(|token| &token.text).eq(typed.iter().map(|token| &token.text))
            {
                continue;
            }
            // Each declaration in it is reported at the macro's name.
            let mut starts = true;
            for token in &mut expansion {
                token.at = typed[0].at.filter(|_| starts);
                starts = token.is_any(&[";", "}"]);
            }
            out.extend_from_slice(&tokens[done..site.start]);
            counted.extend((count > 0).then_some((out.len(), count)));
            out.extend(expansion);
            done = site.end;
        }
        out.extend_from_slice(&tokens[done..]);
        advance_counter(&mut out, &counted)?;
        Ok(out)
    }
}

impl Answers {
    /// A header may need the declarations that a probe leaves out, so a probe that includes one is not compiled.
    pub fn need_text(probe: &Source) -> bool {
        probe.includes().next().is_some()
    }

    /// The flags that make the compiler write what [`Answers::read`] takes.
    pub fn flags(probe: &Source) -> &'static [&'static str] {
        if Self::need_text(probe) { &["-E", "-P"] } else { &[] }
    }

    pub fn read(probe: &Source, output: Vec<u8>) -> anyhow::Result<Self> {
        if Self::need_text(probe) {
            return Ok(Self(
                String::from_utf8_lossy(&output).split(PREFIX).skip(1).filter_map(in_text).collect(),
            ));
        }
        let object = Object::parse(output)?;
        let answers = object.symbols.iter().filter_map(|symbol| {
            Some((
                symbol.name.strip_prefix(PREFIX)?.into(),
                String::from_utf8_lossy(object.text(symbol)?).into(),
            ))
        });
        Ok(Self(answers.collect()))
    }
}

/// `text` starts with the id of a question, which the preprocessor has answered with a string literal.
fn in_text(text: &str) -> Option<(String, String)> {
    let (id, rest) = text.split_once('[')?;
    let literal = rest.lines().filter(|line| !line.starts_with('#')).find_map(|line| line.split_once('"'))?.1;
    let (mut characters, mut answer) = (literal.chars(), String::new());
    loop {
        answer.push(match characters.next()? {
            '"' => return Some((id.trim().to_owned(), answer)),
            '\\' => characters.next().map(|it| if it == 'n' { '\n' } else { it })?,
            other => other,
        });
    }
}

/// Asks for the text that `code` expands to.
fn ask(id: &str, code: Code) -> Code {
    code![format!("extern \"C\" const char {PREFIX}{id}[] = LIVECPP_EXPANSION("), code, ");"]
}

fn ask_at_marked_line(index: usize, site: &[Token]) -> Code {
    let directive = |text: &str| Token::made(TokenKind::Directive, text);
    let unplaced = site.iter().map(|token| Token { at: None, ..token.clone() });
    code![
        directive(&format!("#line {} \"{SCAFFOLDING_FILE}\"", LINE_MARK + line_of(site))),
        ask(&index.to_string(), Code(unplaced.collect()))
    ]
}

fn line_of(site: &[Token]) -> u32 {
    site[0].at.map_or(1, |at| at.line)
}

/// Gives `__LINE__` its value. Every submission has a line 1, so a name made with it that is `taken` also gets the
/// submission's serial. Returns whether one did.
fn settle_lines(expansion: &mut [Token], site: &[Token], taken: &HashSet<&str>, serial: u32) -> bool {
    let (mark, line) = ((LINE_MARK + line_of(site)).to_string(), line_of(site).to_string());
    let mut is_renamed = false;
    for token in expansion.iter_mut().filter(|token| token.text.contains(&mark)) {
        let mut text = token.text.replace(&mark, &line);
        if taken.contains(&*text) {
            (text, is_renamed) = (format!("{text}_{serial}"), true);
        }
        token.text = text.into();
    }
    is_renamed
}

/// An expansion no longer takes its values from `__COUNTER__`, so a declaration that stays in the session takes them.
/// It follows the last `#include` before the expansion, since a header may count too. `counted` holds the index and
/// the count of each expansion.
fn advance_counter(tokens: &mut Vec<Token>, counted: &[(usize, usize)]) -> Result<(), Refusal> {
    if counted.is_empty() {
        return Ok(());
    }
    let paired = Tokens::new(tokens.clone())?;
    let includes =
        paired.outermost(0..paired.len()).filter(|&index| paired[index].is_directive(&["include"]));
    let starts: Vec<_> = [0].into_iter().chain(includes.map(|index| index + 1)).collect();
    let mut end = usize::MAX;
    for start in starts.into_iter().rev() {
        let count = counted.iter().filter(|(index, _)| (start..end).contains(index)).map(|(_, it)| it).sum();
        if count > 0 {
            let taker = lexer::lex(&format!("static_assert({}1, \"\");", "__COUNTER__ + ".repeat(count)))?;
            tokens.splice(start..start, taker.tokens.into_iter().map(|token| Token { at: None, ..token }));
        }
        end = start;
    }
    Ok(())
}

/// The macro use that starts at `index`.
fn site_at(tokens: &Tokens, index: usize) -> Span {
    index..if tokens[index + 1].is("(") { tokens.skip(index + 1) } else { index + 1 }
}

/// Finds, at any depth, the uses of `__COUNTER__` and of the macros that may put a number in a name.
fn find_numbering(tokens: &Tokens, macros: &Macros) -> Vec<Span> {
    let (mut sites, mut index) = (Vec::new(), 0);
    while index < tokens.len() {
        let (token, site) = (&tokens[index], site_at(tokens, index));
        if !macros.may_have(token) {
            index += 1;
            continue;
        }
        // The arguments go with their macro, which may use them twice, or as text.
        index = site.end;
        let typed = tokens.slice(&site).iter().map(|token| &*token.text);
        let definitions = macros.definitions_behind(typed.clone());
        let has = |sign| typed.clone().any(|it| it == sign) || definitions.iter().any(|it| it.contains(sign));
        let may_paste = has("##") || site.len() > 1 && !macros.has(&token.text);
        sites.extend((has("__COUNTER__") || has("__LINE__") && may_paste).then_some(site));
    }
    sites
}

/// Finds the macro uses among the leading words of each piece: only there can one hide a declaration.
fn find_declaring(tokens: &Tokens, span: Span, macros: &Macros, sites: &mut Vec<Span>) {
    let (mut leading, mut first, mut in_block_head) = (true, true, false);
    let mut index = span.start;
    while index < span.end {
        let (token, next, site) = (&tokens[index], &tokens[index + 1], site_at(tokens, index));
        let alone = next.is(";")
            || next.kind == TokenKind::Word && !next.is_identifier() && !next.is("const")
            || next.at.is_none_or(|at| Some(at.line) != token.at.map(|at| at.line));
        let is_headers = match next.is("(") {
            // No expression has a brace after a call.
            true if first => looks_like_macro(token) || tokens[site.end].is("{"),
            true => token.is_capitals() && !tokens.before(index).is("::"),
            false => first && alone && token.is_capitals(),
        };
        if leading && token.is_identifier() && (macros.has(&token.text) || is_headers) {
            index = site.end;
            sites.push(site);
            continue;
        }
        if token.is("_Pragma") {
            index = site.end;
            continue;
        }
        if token.is("{") && in_block_head {
            find_declaring(tokens, tokens.inside(index), macros, sites);
        }
        first = token.is_any(&[";", "{"]) || token.kind == TokenKind::Directive;
        in_block_head = !first
            && (in_block_head || token.is("namespace") || token.is("extern") && tokens[index + 2].is("{"));
        let may_declare = token.is_identifier()
            || token.is_type_word()
            || token.is_specifier_word()
            || token.is_class_word();
        leading = first
            || leading
                && (may_declare || token.is_any(&["::", "*", "&", "template"]) || tokens.opens_angles(index));
        index = tokens.skip_with_angles(index);
    }
}

//! Tells whether tcc may stand in for the system's C compiler. A script that tcc refuses or warns of goes to
//! that compiler anyway, so this looks only for what both accept and treat differently.

use std::path::PathBuf;

use super::{Settings, without_shebang};
use crate::session::syntax::token::{Token, TokenKind, words};
use crate::session::syntax::tokens::Tokens;
use crate::session::syntax::{lexer, normalise};

/// Other headers may choose their code by the compiler. Of the standard's, these leave out the ones that
/// belong to the compiler or lean on its built-in functions, such as `math.h`, `float.h` and `stdatomic.h`.
const HEADERS: &[&str] = &[
    "ctype.h",
    "errno.h",
    "inttypes.h",
    "limits.h",
    "signal.h",
    "stdarg.h",
    "stdbool.h",
    "stddef.h",
    "stdint.h",
    "stdio.h",
    "stdlib.h",
    "string.h",
    "time.h",
    "unistd.h",
];
const RESERVED_BUT_PLAIN: &[&str] = &["__FILE__", "__LINE__", "__func__", "__VA_ARGS__", "_Bool"];
/// With these, code can tell the compilers apart or gets other linkage.
const DOUBTFUL_WORDS: &[&str] = &["asm", "pragma", "inline", "typeof", "include_next", "import"];

pub fn allows(settings: &Settings, text: &[u8]) -> bool {
    let is_plain_flag =
        |flag: &String| flag.starts_with("-I") || flag.starts_with("-D") && is_plain(&flag.as_bytes()[2..]);
    settings.packages.is_empty()
        && settings.flags.iter().all(is_plain_flag)
        && is_plain(without_shebang(text))
}

/// tcc searches the script's folder for `<string.h>` too, where other compilers do not.
pub fn allows_headers(headers: &[(PathBuf, Vec<u8>)]) -> bool {
    headers.iter().all(|(path, text)| is_plain(text) && !HEADERS.iter().any(|name| path.ends_with(name)))
}

fn is_plain(text: &[u8]) -> bool {
    let lexed = str::from_utf8(text).ok().and_then(|text| lexer::lex(&normalise(text)).ok());
    lexed.is_some_and(|lexed| {
        lexed.tokens.iter().all(is_plain_token)
            && !has_bit_field(&lexed.tokens)
            && Tokens::new(lexed.tokens).is_ok_and(|tokens| !depends_on_order(&tokens))
    })
}

fn is_plain_token(token: &Token) -> bool {
    let is_reserved = |word: &str| {
        word.strip_prefix('_').is_some_and(|it| it.starts_with(|c: char| c == '_' || c.is_uppercase()))
    };
    let is_plain_word = |word: &str| {
        !DOUBTFUL_WORDS.contains(&word) && (!is_reserved(word) || RESERVED_BUT_PLAIN.contains(&word))
    };
    match token.directive() {
        Some(("include", _)) => {
            let name = token.text.split_once("include").unwrap_or_default().1.trim();
            // tcc does not list an installed header, so a quoted one must be the script's own.
            name.starts_with('"')
                && !std::path::Path::new("/usr/include").join(name.trim_matches('"')).exists()
                || HEADERS.contains(&name.trim_matches(['<', '>']))
        }
        // What a macro expands to could be any argument of any call.
        Some(("define", _))
            if token.text.contains(['(', '=']) || token.text.contains("++") || token.text.contains("--") =>
        {
            false
        }
        _ => token.kind == TokenKind::Literal || words(&token.text).all(is_plain_word),
    }
}

/// Compilers lay these out and promote them in their own ways.
fn has_bit_field(tokens: &[Token]) -> bool {
    let is_field = |statement: &[Token]| {
        let mut before_colon = statement.iter().take_while(|token| !token.is(":"));
        statement.iter().any(|token| token.is(":"))
            && before_colon.clone().count() > 1
            && !before_colon.any(|token| token.is_any(&["?", "case"]))
    };
    tokens.split(|token| token.is_any(&[";", "{", "}"])).any(is_field)
}

/// GCC evaluates a call's arguments from the last, and tcc from the first. That shows only if one of them
/// has an effect and another is more than a literal.
fn depends_on_order(tokens: &Tokens) -> bool {
    let is_call = |index: usize| {
        let before = tokens.before(index);
        tokens[index].is("(") && (before.is_identifier() || before.is_any(&[")", "]"]))
    };
    let has_effect = |index: usize| {
        let token = &tokens[index];
        let assigns = token.text.ends_with('=') && !token.is_any(&["==", "!=", "<=", ">="]);
        is_call(index) || token.is_any(&["++", "--"]) || token.kind == TokenKind::Punctuation && assigns
    };
    (0..tokens.len()).filter(|&index| is_call(index)).any(|open| {
        let mut arguments =
            tokens.outermost(tokens.inside(open)).filter(|&index| tokens[index].is(",")).collect::<Vec<_>>();
        arguments.insert(0, open);
        arguments.push(tokens.inside(open).end);
        let varies = |ends: &&[usize]| (ends[0]..ends[1]).any(|index| tokens[index].kind == TokenKind::Word);
        arguments.windows(2).filter(varies).count() > 1 && tokens.inside(open).any(has_effect)
    })
}

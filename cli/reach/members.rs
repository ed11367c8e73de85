//! Opens one private member at a time, with the compiler's access checks left on.
//!
//! C++ checks no access in the arguments of an explicit instantiation, so one hands out a pointer to the member,
//! and `x.secret` is rewritten to use that. Every trait and template computes what it does in the host.

use super::operands::{nearest, start_of_name, start_of_object};
use super::{tag, tokens_of};
use crate::session::Borrowed;
use crate::session::syntax::token::{Position, Token};
use crate::session::syntax::tokens::Tokens;
use regex_lite::Regex;
use std::sync::LazyLock;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub fn is_about_access(message: &str) -> bool {
    static ACCESS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(private|protected|inaccessible) (within this|member of|(\w+ )?constructor|destructor|base)",
        )
    });
    ACCESS.is_match(message)
}

pub struct Opening {
    /// The index of the member's name, and of the first token of the object or the qualifier before it.
    pub name: usize,
    start: usize,
    /// As in `game::World::gravity_`.
    member: String,
    /// The forms that are left to try, the current one first.
    forms: &'static [Form],
}

#[derive(Clone, Copy)]
enum Form {
    /// After `.` or `->`.
    OfObject,
    Constant,
    Static,
    Type,
}

impl Opening {
    /// None when the use has no form that can be rewritten.
    pub fn of(typed: &Tokens, message: &str, at: Position) -> Option<Self> {
        let (owner, own_name) = named_by_clang(message).or_else(|| named_by_gcc(message))?;
        let name = nearest(typed, at, &own_name)?;
        let is_qualified = typed.before(name).is("::");
        if !is_qualified && !typed.before(name).is_any(&[".", "->"]) || typed.opens_angles(name + 1) {
            return None;
        }
        let start = match is_qualified {
            true => start_of_name(typed, name).filter(|&start| !typed.before(start).is_any(&[".", "->"]))?,
            false => start_of_object(typed, name.checked_sub(2)?)?,
        };
        let member = format!("{owner}::{own_name}")
            .replace("{anonymous}::", "")
            .replace("(anonymous namespace)::", "");
        let forms: &[_] =
            if is_qualified { &[Form::Constant, Form::Static, Form::Type] } else { &[Form::OfObject] };
        Some(Self { name, start, member, forms })
    }

    /// The file name that errors in its declaration give.
    pub fn origin(&self) -> String {
        format!("livecpp-member-{}", self.name)
    }

    /// Returns false when there is none.
    pub fn try_next_form(&mut self) -> bool {
        let has_next = self.forms.len() > 1;
        self.forms = &self.forms[usize::from(has_next)..];
        has_next
    }

    /// Edits `written`, which holds what stands for each typed token. Returns the declaration that this needs.
    /// Of two openings with the same start, the inner must come first.
    pub fn rewrite(
        &self,
        typed: &Tokens,
        written: &mut [Vec<Token>],
        session: &str,
        is_question: bool,
    ) -> Borrowed {
        let Self { name, start, ref member, .. } = *self;
        let key = format!("0x{}", tag(&format!("{session} {member} {name}")));
        let opened = format!("livecpp_member(::livecpp::detail::Key<{key}>())");
        let is_decltype =
            typed.before(start).is("(") && typed.before(start - 1).is("decltype") && typed[name + 1].is(")")
                || is_question && start == 0 && name + 1 == typed.len();
        let mut replace_all = |text: String| {
            written[start..=name].fill(Vec::new());
            written[start] = tokens_of(&text, typed[start].at);
        };
        let (mut argument, mut alias) = (format!("decltype(&{member}), &{member}"), String::new());
        match self.forms[0] {
            Form::Constant => {
                argument = format!("::livecpp::detail::Number<decltype({member}) const>, {member}");
                if typed.before(start).is("&") {
                    argument = "void, 0".to_owned();
                }
                replace_all(opened);
            }
            Form::Type => {
                argument = format!("::livecpp::detail::Type<{member}>*, nullptr");
                alias = format!(
                    "typedef ::std::remove_pointer<decltype({opened})>::type::type livecpp_type_{key};"
                );
                replace_all(format!("livecpp_type_{key}"));
            }
            _ if is_decltype => replace_all(format!("::livecpp::detail::declared({opened}).value")),
            Form::Static => replace_all(format!("(*{opened})")),
            Form::OfObject => {
                let (open, close) = if typed.before(name).is("->") { ("((*", ")") } else { ("((", ")") };
                written[start].splice(0..0, tokens_of(open, typed[start].at));
                written[name - 1] = tokens_of(&format!("{close} .*"), None);
                written[name] = tokens_of(&format!("{opened})"), typed[name].at);
            }
        }
        let declaration = format!("template struct ::livecpp::detail::Opener<{key}, {argument}>; {alias}");
        Borrowed::new(&self.origin(), tokens_of(&declaration, None))
    }
}

fn named_by_clang(message: &str) -> Option<(String, String)> {
    static MEMBER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^'(\w+)' is a \w+ member of '(.+?)'( \(aka .*)?$"));
    MEMBER.captures(message).map(|it| (it[2].to_owned(), it[1].to_owned()))
}

/// g++ quotes the whole declaration: `int Box<T>::get(int) const [with T = char]`.
fn named_by_gcc(message: &str) -> Option<(String, String)> {
    let quoted = message.strip_prefix('\'')?.rsplit_once("' is ")?.0;
    let (declaration, arguments) = quoted.split_once(" [with ").unwrap_or((quoted, "]"));
    let declaration = declaration.replace("{anonymous}::", "");
    let tokens = Tokens::new(tokens_of(&declaration, None)).ok()?;
    let is_last_name = |&index: &usize| {
        tokens[index].is_identifier()
            && tokens.before(index).is("::")
            && tokens[index + 1].is_any(&["", "(", "[", ":", ")", "="])
    };
    let outside = tokens.outside_angles(0..tokens.len()).find(is_last_name);
    let name = outside.or_else(|| (0..tokens.len()).find(is_last_name))?;
    let arguments: Vec<_> =
        arguments.strip_suffix(']')?.split("; ").filter_map(|it| it.split_once(" = ")).collect();
    let filled_in = (start_of_name(&tokens, name)?..name - 1).map(|index| {
        let is_parameter =
            |(declared, _): &&(&str, &str)| declared.rsplit(' ').next() == Some(&tokens[index].text);
        arguments.iter().find(is_parameter).map_or(&*tokens[index].text, |(_, value)| value)
    });
    Some((filled_in.collect::<Vec<_>>().join(" "), tokens[name].text.to_string()))
}

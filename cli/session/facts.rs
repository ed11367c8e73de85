//! Questions that only the compiler can answer, put in the source and read back from the object's symbols.

use super::code::{Code, code};
use super::history::redefine::Replacement;
use super::history::retired_name;
use super::syntax::token::{Token, TokenKind};
use crate::binary::{Object, Symbol, abi, names};
use std::collections::HashMap;

pub const PREFIX: &str = "livecpp_fact_";

/// The file name that the compiler gives for an error in our own code.
pub const SCAFFOLDING_FILE: &str = "livecpp-scaffolding";

/// A type and a number.
#[derive(Debug, Clone, Default)]
pub struct Fact {
    /// Empty when it could not be demangled.
    pub type_name: String,
    pub number: u64,
    mangled: String,
}

fn ask(id: usize, type_: Code, number: Code) -> Code {
    code![format!("LIVECPP_FACT void {PREFIX}{id}(::livecpp::detail::Fact<"), type_, ", (", number, ")>*) {}"]
}

/// Errors in a question repeat those of the definition that it is about, so they get a file name of their own.
fn apart(question: Code) -> Code {
    code![Token::made(TokenKind::Directive, &format!("#line 1 \"{SCAFFOLDING_FILE}\"")), question]
}

pub fn about_expression(expression: &[Token]) -> Code {
    ask(0, code!["decltype(", expression, ")"], code!["0"])
}

/// The answer to `about_expression`.
pub fn asked_type(object: &Object) -> Option<String> {
    answers(object).remove(&0).map(|fact| fact.type_name)
}

/// A variable's type, with its array bound or else whether it is a constant.
pub fn about_variable(id: usize, name: &Token, may_be_constant: bool) -> Code {
    let name = Token { at: None, ..name.clone() };
    let type_ = code![format!("livecpp_type_of_{id}")];
    let mut question = code!["typedef decltype(", name, ")", type_, ";"];
    let mut number = code!["::std::extent<", type_, ">::value"];
    if may_be_constant {
        let test = format!("livecpp_is_constant_{id}_{}", name.text);
        question.push(&code![
            "template <class LivecppT, LivecppT = static_cast<LivecppT>(",
            name,
            ")> char (&",
            test,
            "(int))[2];"
        ]);
        question.push(&code!["template <class> char", test, "(...);"]);
        number.push(&code!["+ sizeof(", test, "<::livecpp::detail::Number<", type_, ">>(0)) - 1"]);
    }
    apart(code![question, ask(id, type_, number)])
}

/// How many of the classes have a member `name`: with a second base that has one too, its name is ambiguous.
pub fn about_member(id: usize, classes: &[Code], name: &str) -> Code {
    let (rival, test) = (format!("livecpp_rival_{id}"), format!("livecpp_lacks_member_{id}"));
    let mut question = code![format!(
        "struct {rival} {{ int {name}; }}; template <class LivecppT> char (&{test}(decltype(&LivecppT::{name})))[2]; \
         template <class> char {test}(...);"
    )];
    let mut number = code!["0"];
    for class in classes {
        number.push(&code!["+ 2 - sizeof(", test, "<::livecpp::detail::Both<", class, ",", rival, ">>(0))"]);
    }
    question.push(&ask(id, code!["void"], number));
    apart(question)
}

/// A replaced function's parameters, and whether the new one has the same result type.
pub fn about_replacement(id: usize, serial: u32, replacement: &Replacement, compare: bool) -> Code {
    let words = &replacement.new.signature;
    let function_type = |count: usize| format!("void({})", words[..count].join(" ").trim_end_matches(','));
    let fixed = words.len() - usize::from(words.last().is_some_and(|last| &**last == "..."));
    let type_ = code![function_type(words.len())];
    if !compare {
        return apart(ask(id, type_, code!["0"]));
    }
    let result = |name: &str| {
        code!["decltype(", Token::made(TokenKind::Word, name), "(::livecpp::detail::any<LivecppA>()...))"]
    };
    let (old, new) = (result(&retired_name(&replacement.old.name, serial)), result(&replacement.new.name));
    let test = format!("livecpp_same_result_{id}");
    apart(code![
        "template <class... LivecppA> auto",
        test,
        "(void (*)(LivecppA...)) -> ::std::is_same<",
        old,
        ",",
        new,
        ">;",
        "::std::false_type",
        test,
        "(...);",
        ask(
            id,
            type_,
            code![format!(
                "decltype({test}(static_cast<::livecpp::detail::Type<{}>::type*>(nullptr)))::value",
                function_type(fixed)
            )]
        )
    ])
}

/// The answers in an object, by the id that each was asked with.
pub fn answers(object: &Object) -> HashMap<usize, Fact> {
    let facts = object.symbols.iter().filter_map(|symbol| {
        let (_, rest) = symbol.name.split_once(PREFIX)?;
        let id = rest[..rest.find(|c: char| !c.is_ascii_digit())?].parse().ok()?;
        let number = abi::of(&symbol.name).last_number(&symbol.name)?;
        let demangled = names::demangle(&symbol.name).unwrap_or_default();
        let type_name = demangled.split_once("detail::Fact<").and_then(|(_, rest)| rest.rsplit_once(", "));
        let type_name = type_name.map_or("", |(type_name, _)| type_name).to_owned();
        Some((id, Fact { type_name, number, mangled: symbol.name.clone() }))
    });
    facts.collect()
}

/// The type of the value that the submission prints.
pub fn shown_type<'a>(symbols: impl IntoIterator<Item = &'a Symbol>) -> Option<String> {
    let marks = ["_ZN7livecpp6detail5ShownI", "?mark@?$Shown@"];
    let symbol = symbols.into_iter().find(|symbol| marks.iter().any(|it| symbol.name.starts_with(it)))?;
    let demangled = names::demangle(&symbol.name).unwrap_or_default();
    let type_name = demangled.split_once('<').and_then(|(_, rest)| rest.strip_suffix(">::mark()"));
    Some(type_name.unwrap_or("auto").trim_end().to_owned())
}

impl Fact {
    pub fn may_be_constant(&self) -> bool {
        self.mangled.is_empty() || self.mangled.contains("4FactIK") || self.mangled.contains("4FactIVK")
    }

    /// Whether the type may hold a specialisation of the template `name`.
    pub fn names_template(&self, name: &str) -> bool {
        self.mangled.is_empty()
            || self.mangled.contains(&abi::of(&self.mangled).spell_template(name))
            || self.type_name.contains(&format!("::{name}<"))
    }

    /// Whether the type may be, or hold, a lambda's or one declared in a function.
    pub fn may_be_local_type(&self) -> bool {
        self.type_name.is_empty()
            || ["{lambda", "{unnamed", ")::", "const::", "$_"].iter().any(|it| self.type_name.contains(it))
    }
}

//! Variables. Each is defined once, as typed; later submissions see an `extern` of the same type.
//! What that `extern` must say is known only once the compiler has answered, so it is settled afterwards.

use super::specifiers::Specifiers;
use super::{Translator, texts, word};
use crate::session::code::{Code, code};
use crate::session::facts::{self, Fact};
use crate::session::history::part::{Declared, Kind, Part, Variable};
use crate::session::history::retired_name;
use crate::session::syntax::Span;
use crate::session::syntax::declaration::{Declaration, Declarator, Name};
use crate::session::syntax::token::{Token, TokenKind, words};

/// The forms that a variable's part may take.
pub struct Unsettled {
    /// The index of the part, and the number of the fact about it.
    pub part: usize,
    name: Token,
    specifiers: Specifiers,
    declarator: Code,
    initialiser: Code,
    /// The type's name, when that may be a template whose arguments are deduced.
    bare_type: Option<Token>,
    /// Makes the declaration fix which specialisation of the session's template is meant.
    instantiates: bool,
    type_function: Token,
}

impl Translator<'_> {
    pub(super) fn variable(
        &mut self,
        declaration: &Declaration,
        specifiers: &Specifiers,
        declarator: &Declarator,
        name: &Name,
    ) {
        let tokens = self.tokens;
        let (declarator, initialiser) = match declarator.parentheses {
            Some(open) => (declarator.span.start..open, open..declarator.span.end),
            None => (declarator.span.clone(), declarator.initialiser.clone()),
        };
        self.ends_in_statements = false;
        let is_unordered = ["inline", "thread_local"].iter().any(|word| specifiers.has(word));
        if (is_unordered || !declaration.template_head.is_empty()) && !specifiers.has("constexpr") {
            self.record_unordered(tokens.slice(&(declaration.specifiers.start..declaration.end)));
        }
        if !declaration.template_head.is_empty() || name.is_qualified(tokens) {
            return self.member_or_template(declaration, specifiers, name, declarator, initialiser);
        }
        let bare_type = (declaration.type_name.as_ref())
            .filter(|type_name| !type_name.has_template_arguments(tokens) && declarator.len() == 1)
            .filter(|type_name| self.kind_of(type_name) != Some(&Kind::Class))
            .map(|type_name| tokens[type_name.last()].clone());
        let name = &tokens[name.last()];
        // A lambda's type must be the same in every plugin when it may become part of the variable's.
        let names_type = (specifiers.deduces() || bare_type.is_some()) && !specifiers.has("constexpr");
        let initialiser = self.initialiser(initialiser, names_type, &[name]);
        self.define(specifiers, code![tokens.slice(&declarator)], name, initialiser, bare_type);
        if self.is_unconfirmed(declaration) {
            let check = code![
                "static_assert(!::std::is_function<decltype(",
                name,
                ")>::value, \"this declares a function\");"
            ];
            self.add(check, Code::default(), Vec::new());
        }
    }

    fn define(
        &mut self,
        specifiers: &Specifiers,
        declarator: Code,
        name: &Token,
        initialiser: Code,
        bare_type: Option<Token>,
    ) {
        let has = |text: &str| declarator.0.iter().any(|token| token.is(text));
        let constant = specifiers.has("constexpr") || specifiers.has("const") && !has("*") && !has("&");
        let is_local_like = self.scope.opening.is_empty()
            && !["static", "extern", "thread_local", "__thread"].iter().any(|word| specifiers.has(word));
        let variable = Variable {
            copied: is_local_like && !constant,
            constant,
            array: has("["),
            listed: initialiser.0.iter().find(|token| !token.is("=")).is_some_and(|first| first.is("{")),
            type_name: String::new(),
        };
        let bounds_ignored =
            declarator.0.iter().take_while(|token| !token.is("[")).map(|token| token.text.clone());
        let declared = Declared {
            defined: !(specifiers.has("extern") && initialiser.is_empty()),
            type_words: specifiers
                .type_words
                .iter()
                .filter(|word| &***word != "constinit")
                .cloned()
                .chain(bounds_ignored)
                .collect(),
            ..self.declared(&name.text, Kind::Variable(variable))
        };
        let external = code![specifiers.with("extern"), declarator];
        if !declared.defined {
            return self.verbatim(code![external, ";"], vec![declared]);
        }
        // `extern` keeps a const variable from being private to this plugin.
        let in_order =
            if specifiers.has("thread_local") || specifiers.has("__thread") { "" } else { self.in_order() };
        // clang would leave out an unused one whose type lies in a header's unnamed namespace.
        let in_order = &format!("LIVECPP_USED {in_order}");
        let mut definition = match &bare_type {
            _ if !initialiser.is_empty() => {
                code![specifiers.with(&format!("{in_order} extern")), declarator, initialiser, ";"]
            }
            Some(_) if !constant => code![specifiers.with(in_order), declarator, ";"],
            _ => code![external, ";", specifiers.with(in_order), declarator, ";"],
        };
        self.out
            .variable_names
            .push(self.scope.path.last().into_iter().chain([&name.text]).cloned().collect());
        if self.scope.opening.is_empty() && (specifiers.deduces() || specifiers.has("decltype")) {
            definition = code!["LIVECPP_DEDUCED_LINKAGE {", definition, "}"];
        }
        let part = self.out.parts.len();
        let may_be_constant = !initialiser.is_empty() && (specifiers.has("const") || bare_type.is_some());
        definition.push(&facts::about_variable(part, name, may_be_constant));
        let is_template = |word: &std::sync::Arc<str>| {
            self.names.find(word, None, &self.scope.path) == Some(&Kind::ClassTemplate)
        };
        let instantiates = declarator.0.len() == 1 && specifiers.type_words.iter().any(is_template);
        let (name, specifiers, type_function) = (name.clone(), specifiers.clone(), self.fresh_name("type"));
        self.out.variables.push(Unsettled {
            part,
            name,
            specifiers,
            declarator,
            initialiser,
            bare_type,
            instantiates,
            type_function,
        });
        self.add(definition, Code::default(), vec![declared]);
    }

    /// `auto [a, b] = e;` is a hidden variable, which every plugin binds again by reference.
    pub(super) fn structured_binding(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        open: usize,
    ) {
        let tokens = self.tokens;
        self.ends_in_statements = false;
        let names: Vec<_> =
            tokens.slice(&tokens.inside(open)).iter().filter(|token| token.is_identifier()).collect();
        let reference = tokens.slice(&(declarator.span.start..open));
        let mut initialiser = self.initialiser(declarator.initialiser.clone(), true, &names);
        if reference.is_empty() && initialiser.0.len() > 1 {
            let (first, rest) = initialiser.0.split_at(1);
            let (value, last) = rest.split_at(rest.len() - usize::from(!first[0].is("=")));
            initialiser = code![first, "(::livecpp::detail::whole(),", value, ")", last];
        }
        let hidden = self.fresh_name("bound");
        self.define(specifiers, code![reference, hidden], &hidden, initialiser, None);
        let variable = Variable { copied: self.scope.opening.is_empty(), ..Variable::default() };
        let declares =
            names.iter().map(|name| self.declared(&name.text, Kind::Variable(variable.clone()))).collect();
        let bindings = tokens.slice(&(open..tokens.skip(open)));
        self.verbatim(
            code!["namespace { auto&", bindings, "= ::livecpp::detail::elements(", hidden, "); }"],
            declares,
        );
    }

    /// A static member's definition, a variable template, or a specialisation of either.
    fn member_or_template(
        &mut self,
        declaration: &Declaration,
        specifiers: &Specifiers,
        name: &Name,
        declarator: Span,
        initialiser: Span,
    ) {
        let tokens = self.tokens;
        let template_head = tokens.slice(&declaration.template_head);
        let head = |extra: &str| code![template_head, specifiers.with(extra), tokens.slice(&declarator)];
        let is_literal = tokens
            .slice(&initialiser)
            .iter()
            .all(|token| token.kind != TokenKind::Word || token.is_any(&["true", "false"]));
        let is_number = declaration.type_name.is_none() && declarator == name.span;
        let is_constant = specifiers.has("constexpr") || specifiers.has("const") && is_literal && is_number;
        let initialiser = self.initialiser(initialiser, false, &[]);
        let whole = |extra: &str| code![head(extra), initialiser, ";"];
        let is_member = name.is_qualified(tokens) && !name.has_template_arguments(tokens);
        let specialises = self.specialises(declaration);
        if is_member && (specialises || template_head.is_empty()) {
            self.out.variable_names.push(self.last_names(name));
        }
        let (definition, kept) = match (is_member, specialises) {
            _ if is_constant || !specialises && !template_head.is_empty() => (whole(""), whole("")),
            (true, true) => (whole(""), code![head(""), ";"]),
            (true, false) => (whole(""), Code::default()),
            // Only `inline` lets a specialised variable template be repeated and initialised once.
            (false, _) => (whole("inline"), whole("inline")),
        };
        let declares = match template_head.len() {
            1 => Vec::new(),
            _ if name.is_qualified(tokens) || name.has_template_arguments(tokens) => {
                vec![self.attached(declaration, name, name.span.clone())]
            }
            _ => vec![self.declared(&tokens[name.last()].text, Kind::ValueTemplate)],
        };
        let members = self.inherited(tokens.slice(&(name.span.start..name.last())));
        self.add_with_members(definition, kept, declares, members);
    }

    /// In `int n = n + 1;` the second `n` is the one being replaced: the new one has no value yet.
    pub(super) fn refer_to_replaced(&self, token: &Token, before: &Token, own_names: &[&Token]) -> Token {
        let is_own =
            own_names.iter().any(|name| name.text == token.text) && !before.is_any(&[".", "->", "::"]);
        if is_own && self.names.is_earlier_variable(&self.declared(&token.text, Kind::Alias)) {
            return Token { text: retired_name(&token.text, self.serial).into(), ..token.clone() };
        }
        token.clone()
    }
}

impl Unsettled {
    pub fn name(&self) -> &Token {
        &self.name
    }

    /// Whether the declarator tells the size of every array in it.
    pub fn has_bounds(&self) -> bool {
        self.unknown_bound().is_none()
    }

    /// The definition, as it could stand in a function.
    pub fn as_static(&self) -> Code {
        code![self.specifiers.with("LIVECPP_USED static"), self.declarator, self.initialiser, ";"]
    }

    fn unknown_bound(&self) -> Option<usize> {
        self.declarator.0.windows(2).position(|pair| pair[0].is("[") && pair[1].is("]"))
    }

    /// Writes the part's code, given the variable's type and a number: its array bound, or 1 for a constant.
    pub fn settle(&self, part: &mut Part, fact: &Fact) {
        let Self { name, specifiers, declarator, initialiser, .. } = self;
        let is_array = fact.type_name.ends_with(']') && !fact.type_name.contains("&)");
        if let Kind::Variable(variable) = &mut part.declares[0].kind {
            variable.type_name.clone_from(&fact.type_name);
            variable.array = is_array || variable.array;
        }
        if specifiers.has("constexpr")
            || fact.number == 1 && !declarator.0.iter().any(|token| token.is("[")) && !is_array
        {
            part.code = code![specifiers.with("extern"), declarator, initialiser, ";"];
            return;
        }
        let deduces_arguments = self.bare_type.as_ref().is_some_and(|bare| fact.names_template(&bare.text));
        let storage = if specifiers.has("thread_local") { "extern thread_local" } else { "extern" };
        let mut helper = Code::default();
        let mut external = if !specifiers.deduces() && !deduces_arguments {
            let mut declarator = declarator.clone();
            if let Some(open) = self.unknown_bound().filter(|_| fact.number > 0) {
                declarator.0.insert(open + 1, word(&fact.number.to_string()));
            }
            code![specifiers.with("extern"), declarator]
        } else if !fact.type_name.is_empty()
            && words(&fact.type_name).map(word).all(|it| it.is_type_word() || it.is("const"))
        {
            code![storage, "::livecpp::detail::Type<", fact.type_name, ">::type", name]
        } else {
            let function = &self.type_function;
            let local = code![specifiers.without_storage(), declarator, initialiser];
            helper = code![
                "LIVECPP_FUNCTION(",
                function,
                ") {",
                local,
                "; return ::livecpp::detail::Type<decltype(",
                name,
                ")>(); };"
            ];
            code![storage, "decltype(", function, "())::type", name]
        };
        if fact.may_be_local_type() {
            external = code!["LIVECPP_LOCAL_TYPE_LINKAGE {", external, self.label(part), "; }"];
        }
        part.code = code![helper, external, ";"];
        if self.instantiates {
            part.code.push(&code!["static_assert(sizeof", name, ", \"\");"]);
        }
    }

    /// C linkage would lose the namespaces, so the symbol is spelled out.
    fn label(&self, part: &Part) -> Code {
        let names: Vec<_> =
            part.scope.opening.0.iter().filter(|token| token.is_identifier()).cloned().collect();
        if names.is_empty() {
            return Code::default();
        }
        let names = texts(&code![names[..], self.name].0);
        let mangled: String = names.iter().map(|name| format!("{}{name}", name.len())).collect();
        code!["LIVECPP_LABEL(", Token::made(TokenKind::Label, &format!("\"_ZN{mangled}E\"")), ")"]
    }
}

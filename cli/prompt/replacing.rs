//! Lets a function that is typed at the prompt take the place of the host's, if a header of the host's declares it.

use super::Evaluator;
use super::prepare::Engine;
use super::reply::{Failure, FailureKind, Sink};
use crate::binary::{Object, Plugin, names};
use crate::build::{Cancel, Source};
use crate::host::{Outcome, Place, PluginId};
use crate::replace::Refused;
use crate::session::syntax::lexer;
use crate::session::{Plan, Retraction, readable};
use anyhow::Result;
use std::collections::BTreeSet;

impl Evaluator {
    /// Adds to the plan the jumps from the host's functions to those that it defines.
    pub(super) fn plan_replacements(
        &mut self,
        plan: &mut Plan,
        plugin: &Plugin,
        sink: &mut dyn Sink,
    ) -> Result<(), Failure> {
        let Some(replacer) = self.connection.replacer.clone() else { return Ok(()) };
        let (engine, cancel) = (self.engine.read(), self.cancel());
        let (mut functions, mut names) = (Vec::new(), BTreeSet::new());
        for defined in plan.definitions() {
            let Some(export) = plugin.exports.get(&defined.versioned) else { continue };
            if !replacer.has_function(&defined.symbol)? {
                continue;
            }
            if defined.is_first && engine.is_declared_by_host(&defined.symbol, plan.text(), &cancel)? {
                let body = Place { plugin: PluginId(engine.session.revision()), offset: export.offset };
                functions.push((defined.symbol.clone(), body));
            } else if defined.is_first || !replacer.is_typed(&defined.symbol, &cancel)? {
                continue;
            }
            names.insert(readable::symbol(&defined.symbol));
            plan.called_by_host.push(defined.versioned);
        }
        plan.notes
            .extend(names.iter().map(|name| format!("replaced the host's `{name}`; .undo takes that back")));
        if !functions.is_empty() {
            let waiting =
                &mut || sink.notice("waiting for the host to call livecpp::poll(); Ctrl-C gives up");
            let (jumps, notes) = replacer.replace_with_typed(&functions, &cancel, waiting)?;
            plan.host_jumps = jumps;
            plan.notes.extend(notes);
        }
        Ok(())
    }

    /// Gives the host back the functions that these plugins replaced.
    pub(super) fn restore_host_functions(
        &mut self,
        plugins: &[PluginId],
        sink: &mut dyn Sink,
    ) -> Result<(), Failure> {
        let Some(replacer) = self.connection.replacer.clone() else { return Ok(()) };
        // The session has let go of them already, so a Ctrl-C must not stop this.
        let redirects = replacer.restore(plugins, &Cancel::default())?;
        if redirects.is_empty() {
            return Ok(());
        }
        match self.connection.retract(
            &Retraction { plugins: Vec::new(), keep: Vec::new(), redirects },
            None,
            sink,
        )? {
            Outcome::NotLoaded(cause) => Err(Failure::new(FailureKind::Link, cause)),
            _ => Ok(()),
        }
    }
}

impl Engine {
    /// Asks the compiler, with the headers of the session and of `text` but none of their declarations.
    fn is_declared_by_host(&self, symbol: &str, text: &str, cancel: &Cancel) -> Result<bool> {
        let Some(names::Entity { mut path, parameters, is_instantiation }) = names::entity(symbol) else {
            return Ok(false);
        };
        let own = lexer::lex(text).map(|lexed| lexed.tokens).unwrap_or_default();
        let own =
            own.iter().filter(|token| token.directive().is_some()).map(|token| format!("{}\n", token.text));
        let prefix = self.session.directives().to_owned() + &String::from_iter(own);
        let compile = |body: String| {
            let compiled = self.builder.compile_with(
                &Source { prefix: prefix.clone(), body },
                &["-fno-access-control"],
                cancel,
            )?;
            compiled.object.map(Object::parse).transpose()
        };
        let name = path.pop().unwrap_or_default();
        // Neither a member nor a specialisation can be defined without a declaration.
        if is_instantiation
            || !path.is_empty() && compile(format!("typedef ::{} livecpp_scope;", path.join("::")))?.is_some()
        {
            return Ok(true);
        }
        if !crate::binary::abi::is_mangled(symbol) {
            return Ok(compile(format!("using ::{name};"))?.is_some());
        }
        // A call also finds a friend that only its class declares.
        let call = format!(
            "{} template <class T> T livecpp_any(); \
             template <class... T> void livecpp_call(void (*)(T...)) {{ {name}(livecpp_any<T>()...); }} \
             void livecpp_ask() {{ livecpp_call(static_cast<void (*){}>(nullptr)); }} {}",
            String::from_iter(path.iter().map(|it| format!("namespace {it} {{"))),
            parameters.replace(", ...", ""),
            "}".repeat(path.len())
        );
        Ok(compile(call)?.is_some_and(|object| object.symbols.iter().any(|it| it.name == symbol)))
    }
}

impl From<Refused> for Failure {
    fn from(refused: Refused) -> Self {
        match refused {
            Refused::Because(reason) => {
                Self::new(FailureKind::Link, format_args!("{reason}; the host runs on as it was"))
            }
            Refused::Errors(messages) => Self::new(
                FailureKind::Link,
                format_args!("a source of the host no longer compiles\n{messages}"),
            ),
            Refused::Failed(error) => error.into(),
        }
    }
}

//! Cuts a batch into units that compile at the same time, and writes the source of each.

use super::{Batch, Member};
use crate::build::Source;
use crate::session::code::{Code, code};
use crate::session::header_words::HeaderWords;
use crate::session::history::History;
use crate::session::history::part::Kind;
use crate::session::history::render::Renderer;
use crate::session::{Session, facts};

/// Fewer submissions than this do not repay a compiler of their own, which instantiates the same templates again.
const FEWEST_IN_UNIT: usize = 24;

/// Members in a row, which become one plugin.
pub struct Unit {
    pub(super) members: Vec<Member>,
    /// What the units before it declare, then its own definitions.
    body: String,
}

/// A member as source.
#[derive(Default)]
pub(super) struct Written {
    definitions: String,
    declarations: String,
}

impl Batch {
    pub fn into_units(self, cores: usize) -> Vec<Unit> {
        let count = (self.members.len() / FEWEST_IN_UNIT).clamp(1, cores);
        let size = self.members.len().div_ceil(count);
        let (mut members, mut units, mut earlier) = (self.members.into_iter(), Vec::new(), String::new());
        while members.len() > 0 {
            let members: Vec<_> = members.by_ref().take(size).collect();
            let mut body = earlier.clone();
            body.extend(members.iter().map(|member| &*member.written.definitions));
            earlier.extend(members.iter().map(|member| &*member.written.declarations));
            units.push(Unit { members, body });
        }
        units
    }
}

impl Unit {
    pub fn is_hot(&self) -> bool {
        self.members.iter().any(|member| member.is_hot)
    }

    /// For each member, the file name that diagnostics give.
    pub fn origins(&self) -> impl Iterator<Item = &str> {
        self.members.iter().map(|member| &*member.origin)
    }

    pub fn first_text(&self) -> &str {
        &self.members[0].text
    }

    /// `session` is the one that the batch began with. `only_hot` keeps the optimiser from the other members.
    pub fn source(&self, session: &Session, headers: Option<&HeaderWords>, only_hot: bool) -> Source {
        let (cold, end) = if only_hot && self.is_hot() {
            ("LIVECPP_UNOPTIMISED", "LIVECPP_END_OF_UNOPTIMISED")
        } else {
            ("", "")
        };
        let body = format!("#define LIVECPP_COLD {cold}\n{}\n{end}\n", self.body);
        let narrowed = headers.and_then(|headers| session.narrowed_before(&body, headers));
        narrowed.unwrap_or_else(|| Source { prefix: session.prefix().to_owned(), body })
    }
}

impl Member {
    /// `history` ends in its parts.
    pub(super) fn write(&self, history: &History) -> Written {
        let (renderer, first) = (Renderer::new(history), history.parts.len() - self.parts.len());
        let attributes = if self.is_hot { "LIVECPP_USED" } else { "LIVECPP_USED LIVECPP_COLD" };
        let mut written = Written::default();
        self.novelty_check().write(&self.origin, &mut written.definitions);
        for (offset, part) in self.parts.iter().enumerate() {
            let variable = self.translation.variables.iter().find(|variable| variable.part == offset);
            let statements = self.translation.statements.iter().find(|(part, _)| *part == offset);
            let step = self.step(offset);
            let head = |inline: &str| {
                format!("LIVECPP_STEP {inline} void {step}(); {attributes} {inline} void {step}() {{")
            };
            let code = match (variable, statements) {
                // Inline, so that the static has a symbol that other plugins can bind to.
                (Some(variable), _) => code![
                    part.code,
                    head("inline"),
                    variable.as_static(),
                    "}",
                    facts::about_variable(self.number(offset), variable.name(), false)
                ],
                (_, Some((_, statements))) => code![head(""), statements, "}"],
                _ => self.translation.definitions[offset].clone(),
            };
            renderer.write(first + offset, &code, &mut written.definitions);
        }
        renderer.write_parts(first..history.parts.len(), &mut written.declarations);
        written
    }

    /// Fails to compile, as ambiguous, if a header has declared one of the names: earlier members may mean that one.
    fn novelty_check(&self) -> Code {
        let declared = self.parts.iter().flat_map(|part| &part.declares).filter(|it| it.kind != Kind::Maker);
        let checks = declared.map(|declared| {
            let (name, serial) = (&declared.name, self.parts[0].serial);
            let space = format!("livecpp_new_{serial}_{name}");
            format!(
                "namespace {space} {{ typedef int {name}; }} \
                 inline void {space}_check() {{ using namespace {space}; (void)sizeof({name}); }}"
            )
        });
        code![String::from_iter(checks)]
    }
}

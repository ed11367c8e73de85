//! `.scope FILE`: the declarations of one of the host's source files, taken from its text.

use super::source_files::{SourceFile, SourceFiles, file_name};
use super::{Context, Program};
use crate::binary::names;
use crate::session::syntax::token::Token;
use crate::session::{Answers, Borrowed, Draft, outline};
use crate::toolchain::{Diagnostic, Severity};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use goblin::elf::sym::STT_OBJECT;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

/// Each leaves out, or reads another way, the declarations that the one before could not compile.
const MOST_ROUNDS: usize = 8;

impl Context<'_> {
    /// `name` is the end of a source file's path, after `MODULE:` where several modules have it.
    pub fn scope(&self, name: &str) -> Result<Borrowed> {
        let program = self.reach.program()?;
        let (module, file) = match &program.named(name)[..] {
            [one] => *one,
            [] => match program
                .0
                .first()
                .filter(|it| it.is_stripped || !it.names_files)
                .map(|it| &it.module_name)
            {
                Some(host) => bail!(
                    "{host} is stripped, and .scope needs its symbols and debug information; build it with LIVECPP on and do not strip it"
                ),
                None => bail!(
                    "the host has no source file {name}; .scope takes a file that was compiled into it, and no header"
                ),
            },
            several => {
                let files: Vec<_> = several.iter().map(|(_, file)| *file).collect();
                bail!("several files are called {name}: {}", program.choice(&files))
            }
        };
        let path = if file.unit.is_some() && file.path().is_file() { file.path() } else { name.into() };
        let mut borrowed = self.outline(module, file, &path)?;
        borrowed.record_scope(&file.tag);
        Ok(borrowed)
    }

    pub(super) fn outline(&self, module: &SourceFiles, file: &SourceFile, path: &Path) -> Result<Borrowed> {
        let path = path.canonicalize().map_err(|_| match file.unit {
            Some(_) => anyhow!(
                "the host was built from {}, which is gone; give .scope the path that it has now",
                file.path().display()
            ),
            None => anyhow!(
                "no debug information tells where {} is; give .scope its path, or build the host with -g",
                file.name
            ),
        })?;
        let (origin, modified) = (path.display().to_string(), fs_err::metadata(&path)?.modified()?);
        ensure!(
            modified <= module.linked_at || modified > std::time::SystemTime::now(),
            "{origin} was edited after the host was built, so its types may no longer match the host's; build the host again and restart it"
        );
        let tokens = self.preprocessed(&path, &origin)?;
        let sizes = sizes(file);
        let (mut rejected, mut first_error) = (Vec::new(), None);
        for _ in 0..MOST_ROUNDS {
            let unreadable = |refusal: crate::session::syntax::Refusal| {
                anyhow!("cannot read {origin}: {}", refusal.message)
            };
            let borrowed =
                outline::of_source(self.session, tokens.clone(), &origin, &file.tag, &rejected, &sizes)
                    .map_err(unreadable)?;
            let mut draft = Draft::of_command(self.session, "");
            // As a scope, it takes its names from the session.
            let mut scope = borrowed.clone();
            scope.record_scope(&file.tag);
            draft.borrow(vec![Borrowed::marker(0)], vec![scope]);
            let compiled = self.builder.compile(&draft.read().map_err(unreadable)?.source, self.cancel)?;
            if compiled.object.is_some() {
                return Ok(borrowed);
            }
            let errors = || compiled.diagnostics.iter().filter(|it| it.severity == Severity::Error);
            first_error = first_error.or(errors().next().map(describe));
            let lines: BTreeSet<_> = errors().filter_map(|error| line_in(error, &origin)).collect();
            if lines.is_empty() {
                break;
            }
            rejected.extend(lines);
        }
        bail!("{origin} does not compile at the prompt: {}", first_error.unwrap_or_default())
    }

    /// Its tokens, with the compiler's choice of conditionals and with declaring macros expanded.
    fn preprocessed(&self, path: &Path, origin: &str) -> Result<Vec<Token>> {
        let text = String::from_utf8_lossy(&fs_err::read(path)?).into_owned();
        let unreadable =
            |refusal: crate::session::syntax::Refusal| anyhow!("cannot read {origin}: {}", refusal.message);
        let mut draft = Draft::new(self.session, &text, Some(origin)).map_err(unreadable)?;
        let tokens = draft
            .tokens()
            .iter()
            .map(|token| self.include_from(token, path).unwrap_or_else(|| token.clone()));
        draft.borrow(tokens.collect(), Vec::new());
        while let Some((probe, source)) = draft.probe().map_err(unreadable)? {
            let compiled = self.builder.compile_with(&source, Answers::flags(&source), self.cancel)?;
            let output = compiled.object.with_context(|| {
                let error = compiled.diagnostics.iter().find(|it| it.severity == Severity::Error);
                format!(
                    "{origin} does not compile at the prompt: {}",
                    error.map(describe).unwrap_or_default()
                )
            })?;
            draft.answer(&probe, &Answers::read(&source, output)?).map_err(unreadable)?;
        }
        Ok(draft.tokens().to_vec())
    }

    /// An `#include` of a header beside the source, in a form that finds it from anywhere.
    fn include_from(&self, token: &Token, source: &Path) -> Option<Token> {
        let (name, _) = token.included().filter(|(_, is_quoted)| *is_quoted)?;
        let found = self.builder.toolchain().find_header(name, source.parent())?;
        let is_on_path = self.builder.toolchain().find_header(name, None).as_ref() == Some(&found);
        (!is_on_path)
            .then(|| Token { text: format!("#include \"{}\"", found.display()).into(), ..token.clone() })
    }
}

impl Program {
    pub(super) fn named(&self, name: &str) -> Vec<(&SourceFiles, &SourceFile)> {
        let in_module =
            name.split_once(':').filter(|(module, _)| self.0.iter().any(|it| it.module_name == *module));
        let path = Path::new(in_module.map_or(name, |(_, path)| path));
        let namesakes: Vec<_> = (self.files())
            .filter(|(module, file)| {
                file.name == file_name(path) && in_module.is_none_or(|(it, _)| it == module.module_name)
            })
            .collect();
        let real = path.canonicalize().ok().filter(|_| path.components().count() > 1);
        let is_it = |file: &SourceFile| {
            file.unit.is_none()
                || file.path().ends_with(path)
                || real.is_some() && file.path().canonicalize().map_or(true, |it| Some(it) == real)
        };
        namesakes.into_iter().filter(|(_, file)| is_it(file)).collect()
    }
}

/// Of the file's variables, by name. A name that two of them have is left out.
fn sizes(file: &SourceFile) -> HashMap<String, u64> {
    let mut sizes = HashMap::new();
    // The debug information tells more, and `binding` checks that.
    for symbol in file.symbols.iter().filter(|it| {
        file.unit.is_none()
            && it.kind == STT_OBJECT
            && !it.name.starts_with("_ZZ")
            && !it.name.starts_with("_ZG")
    }) {
        let name = names::entity(&symbol.name).and_then(|mut it| it.path.pop()).unwrap_or_default();
        sizes.entry(name).and_modify(|size| *size = 0).or_insert(symbol.size);
    }
    // Windows has no sizes.
    sizes.retain(|_, size| ![0, u64::MAX].contains(size));
    sizes
}

fn line_in(error: &Diagnostic, file: &str) -> Option<u32> {
    let mut places =
        error.location.iter().chain(error.notes.iter().filter_map(|note| note.location.as_ref()));
    places.find(|place| place.file == file).map(|place| place.line)
}

fn describe(error: &Diagnostic) -> String {
    let place = error.location.as_ref().map(|it| format!("{}:{}: ", file_name(&it.file), it.line));
    place.unwrap_or_default() + &crate::session::readable::text(&error.message)
}

//! Compiles the text of one script with one command, and records what the result depends on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Settings;
use super::head::Head;
use crate::build::{Cancel, Inputs, LIST_INPUTS, Step, Workspace, asked_headers};
use crate::os::group::INPUT_PATH;
use crate::session::string_literal;
use crate::toolchain::{Driver, Product, SystemFolders, check_for_crash};

/// These read the clock, or files that the compiler does not list.
const UNREPEATABLE: &[&str] = &["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_embed", ".incbin"];

#[derive(Clone)]
pub struct Unit<'a> {
    pub driver: Driver,
    /// The script's name in messages. If it is absolute, quoted includes look beside it.
    pub file: &'a Path,
    pub flags: Vec<String>,
    /// Stands in for the start of the script.
    pub head: Option<Arc<Head>>,
    /// The compiler, and the libraries and packages named, from before anything read them.
    tools: Inputs,
    workspace: &'a Workspace,
    pub cancel: &'a Cancel,
}

#[derive(Default)]
pub struct Built {
    /// None if the compiler refused.
    pub output: Option<PathBuf>,
    pub messages: String,
    pub origins: Origins,
    /// The text of the script's headers, other than the system's.
    pub own_headers: Vec<(PathBuf, Vec<u8>)>,
    /// Holds `output`.
    _step: Option<Step>,
}

/// The files that a build read, beyond the script.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Origins {
    /// Those of a precompiled head come second.
    headers: Vec<Inputs>,
    tools: Inputs,
    /// Where `__has_include` looked.
    asked_for: Vec<Inputs>,
    is_unrepeatable: bool,
}

impl Built {
    pub fn refused(messages: String) -> Built {
        Built { messages, ..Built::default() }
    }
}

impl Origins {
    pub fn unchanged(&self) -> bool {
        let mut all = self.headers.iter().chain(&self.asked_for).chain([&self.tools]);
        !self.is_unrepeatable && all.all(Inputs::unchanged)
    }

    pub fn headers(&self) -> impl Iterator<Item = &Path> {
        self.headers.iter().flat_map(Inputs::files)
    }
}

impl<'a> Unit<'a> {
    /// `flags` go before those in `settings`.
    pub fn new(
        driver: Driver,
        file: &'a Path,
        mut flags: Vec<String>,
        settings: &Settings,
        workspace: &'a Workspace,
        cancel: &'a Cancel,
    ) -> Result<Unit<'a>> {
        let (own_flags, packages) = settings.all_flags()?;
        let tools = [driver.program().to_owned()].into_iter().chain(packages).chain(libraries(&own_flags));
        let tools = Inputs::as_of_now(tools);
        if let Some(folder) = file.parent().filter(|folder| folder.is_absolute()) {
            flags.splice(0..0, ["-iquote".to_owned(), folder.display().to_string()]);
        }
        // The loader finds a shared library where the linker did.
        let found_at = |folder: &str| ["-Xlinker", "-rpath", "-Xlinker", folder].map(String::from);
        let run_paths: Vec<_> = values_of("-L", &own_flags).flat_map(found_at).collect();
        flags.extend(own_flags.into_iter().chain(run_paths));
        Ok(Unit { driver, file, flags, head: None, tools, workspace, cancel })
    }

    /// The script as the compiler must see it: under its own name, and with no `#!` line.
    pub fn located(&self, text: &[u8]) -> Vec<u8> {
        let line = format!("#line 1 {}\n", string_literal(&self.file.to_string_lossy()));
        let (head, rest) =
            super::without_shebang(text).split_at(self.head.as_ref().map_or(0, |it| it.length));
        let blank_lines = "\n".repeat(memchr::memchr_iter(b'\n', head).count());
        [line.as_bytes(), blank_lines.as_bytes(), rest, b"\n\n"].concat()
    }

    /// An error in the source is part of the result; `Err` means that the tools failed.
    pub fn build(&self, source: &[u8], product: Product) -> Result<Built> {
        let mut step = self.start(&self.command(product)?, source, self.driver.is_tcc())?;
        let succeeded = step.finish(&[], self.cancel, || ())?;
        let built = self.outcome(&step, succeeded, source, product)?;
        Ok(Built { _step: Some(step), ..built })
    }

    pub fn command(&self, product: Product) -> Result<Vec<String>> {
        let head = self.head.iter().flat_map(|it| ["-include".to_owned(), it.header().display().to_string()]);
        let flags = self.flags.iter().cloned().chain(head).chain(LIST_INPUTS.map(String::from)).collect();
        self.driver.command(product, flags)
    }

    /// `is_brief` is for a command that would end in little more time than ninja takes to start.
    pub fn start(&self, command: &[String], source: &[u8], is_brief: bool) -> Result<Step> {
        let start = if is_brief { Step::start_alone } else { Step::start };
        start("script", self.workspace.path(), command, |folder: &Path| {
            self.driver.prepare(folder)?;
            fs_err::write(folder.join(self.driver.source_name()), source)
        })
    }

    /// Its output lasts as long as the step.
    pub fn outcome(&self, step: &Step, succeeded: bool, source: &[u8], product: Product) -> Result<Built> {
        let [.., depfile] = LIST_INPUTS;
        self.driver.mend(&step.file(depfile))?;
        let is_input =
            |file: &Path| !file.starts_with(self.workspace.path()) && file != Path::new(INPUT_PATH);
        let headers = step.inputs(&self.search_folders(), is_input).unwrap_or_else(Inputs::unknown);
        let own = self.own_among(headers.files())?.into_iter();
        let mut own_headers: Vec<_> =
            own.filter_map(|it| Some((it.clone(), std::fs::read(it).ok()?))).collect();
        let texts = || own_headers.iter().map(|(_, text)| &text[..]).chain([source]);
        let is_mentioned =
            |word: &&str| texts().any(|it| memchr::memmem::find(it, word.as_bytes()).is_some());
        let is_unrepeatable = UNREPEATABLE.iter().any(is_mentioned);
        let asked_for =
            Inputs::as_of_now(self.places_of(&Vec::from_iter(texts().flat_map(asked_headers::names_in)))?);

        let mut messages = step.messages()?;
        if !succeeded {
            check_for_crash(&messages)?;
        }
        let mut output = succeeded.then(|| step.file(Driver::OUTPUT));
        // Only the preprocessor can tell whether tcc was given what it ignores, or was steered round it.
        if succeeded && product != Product::Preprocessed && texts().any(|it| self.driver.may_object(it)) {
            let objection = self.driver.objection(&self.preprocessed(source)?);
            output.take_if(|_| objection.is_some());
            messages.extend(objection.map(|it| format!("{}: error: {it}\n", self.file.display())));
        }
        let (headers, asked_for) = (vec![headers], vec![asked_for]);
        let mut origins = Origins { headers, tools: self.tools.clone(), asked_for, is_unrepeatable };
        if let Some(head) = &self.head {
            origins.headers.extend_from_slice(&head.built.origins.headers);
            origins.asked_for.extend_from_slice(&head.built.origins.asked_for);
            own_headers.extend_from_slice(&head.built.own_headers);
        }
        Ok(Built { output, messages, origins, own_headers, _step: None })
    }

    /// Empty if the preprocessor fails, which the compile then reports.
    pub fn preprocessed(&self, source: &[u8]) -> Result<Vec<u8>> {
        let built = self.build(source, Product::Preprocessed)?;
        Ok(built.output.as_ref().map(fs_err::read).transpose()?.unwrap_or_default())
    }

    /// Those of the `files` that are not the system's.
    pub fn own_among<'f>(&self, files: impl Iterator<Item = &'f Path>) -> Result<Vec<PathBuf>> {
        let mut files = Vec::from_iter(files.map(Path::to_owned));
        let system = self.system_folders_if(!files.is_empty())?;
        files.retain(|file| !system.hold(file));
        Ok(files)
    }

    /// Where a header with one of these names could appear.
    fn places_of(&self, names: &[String]) -> Result<Vec<PathBuf>> {
        let folders =
            [self.search_folders(), self.system_folders_if(!names.is_empty())?.into_list()].concat();
        Ok(names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name))).collect())
    }

    /// Asking would double the first compile of a script with no headers.
    fn system_folders_if(&self, are_needed: bool) -> Result<SystemFolders> {
        if are_needed { self.driver.system_folders(&self.flags) } else { Ok(SystemFolders::default()) }
    }

    fn search_folders(&self) -> Vec<PathBuf> {
        let takes_one = |pair: &&[String]| ["-iquote", "-isystem", "-idirafter"].contains(&&*pair[0]);
        let separate = self.flags.windows(2).filter(takes_one).map(|pair| &*pair[1]);
        separate.chain(values_of("-I", &self.flags)).map(PathBuf::from).collect()
    }
}

fn values_of<'a>(option: &'a str, flags: &'a [String]) -> impl Iterator<Item = &'a str> {
    flags.iter().filter_map(move |flag| flag.strip_prefix(option))
}

/// The libraries named by path, and each place in the `-L` folders where `-l` may find one.
fn libraries(flags: &[String]) -> Vec<PathBuf> {
    let names = values_of("-l", flags).flat_map(|name| match name.strip_prefix(':') {
        Some(file) => vec![file.to_owned()],
        None => ["a", "so", "dylib", "dll.a"].map(|end| format!("lib{name}.{end}")).into(),
    });
    let searched = names.flat_map(|name| values_of("-L", flags).map(move |it| Path::new(it).join(&name)));
    searched.chain(flags.iter().map(PathBuf::from).filter(|path| path.is_absolute())).collect()
}

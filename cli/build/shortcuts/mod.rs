//! The ways of building that rest on what no manual promises. Each is proven on a toolchain before it is used
//! there, and has a plain way behind it.

mod proof;

use std::sync::OnceLock;

use anyhow::Result;

use super::Inputs;
use super::cache::{Cache, Key};
use super::progress::explain;
use crate::toolchain::{Architecture, System, Toolchain};
use proof::Prover;

/// Turns them all off, for the programs that livecpp starts too.
pub const PLAIN_VARIABLE: &str = "LIVECPP_PLAIN";

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum Shortcut {
    Extension,
    ChainedHeaders,
    QuickLinker,
    OwnLinker,
    WaitingCompiler,
    Narrowing,
    Batches,
}

/// The program that it uses, if any; or why it is off.
pub type Verdict = Result<String, String>;

pub struct Shortcuts {
    prover: Prover,
    verdicts: [OnceLock<Verdict>; Shortcut::ALL.len()],
    is_plain: bool,
}

impl Shortcut {
    pub const ALL: [Shortcut; 7] = [
        Self::Extension,
        Self::ChainedHeaders,
        Self::QuickLinker,
        Self::OwnLinker,
        Self::WaitingCompiler,
        Self::Narrowing,
        Self::Batches,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Extension => "GCC extension",
            Self::ChainedHeaders => "chained headers",
            Self::QuickLinker => "choice of linker",
            Self::OwnLinker => "own linker",
            Self::WaitingCompiler => "waiting compiler",
            Self::Narrowing => "narrowing",
            Self::Batches => "batches",
        }
    }

    /// Why it is not even tried on this toolchain.
    fn obstacle(self, toolchain: &Toolchain) -> Option<&'static str> {
        let platform = toolchain.platform();
        let is_sanitized = || toolchain.program_command().iter().any(|flag| flag.starts_with("-fsanitize"));
        Some(match self {
            Self::Extension if toolchain.is_clang() || toolchain.is_microsoft() => "only g++ needs it",
            Self::Extension if !platform.is_native() => "a cross g++ cannot build an extension for itself",
            Self::Extension | Self::WaitingCompiler | Self::Narrowing => return None,
            _ if platform.system != System::Linux => "it is only for Linux hosts",
            Self::OwnLinker if platform.architecture != Architecture::X86_64 => "it is only for x86-64",
            Self::Batches if is_sanitized() => "a sanitizer does not watch the variables of a batch",
            _ => return None,
        })
    }
}

pub fn are_forbidden() -> bool {
    std::env::var_os(PLAIN_VARIABLE).is_some_and(|value| !value.is_empty() && value != "0")
}

impl Shortcuts {
    /// Nothing is proven until it is asked about.
    pub fn of(toolchain: &Toolchain) -> Shortcuts {
        Shortcuts { prover: Prover::new(toolchain), verdicts: Default::default(), is_plain: are_forbidden() }
    }

    pub fn none(toolchain: &Toolchain) -> Shortcuts {
        Shortcuts { is_plain: true, ..Self::of(toolchain) }
    }

    /// Those on trial, with no others.
    fn only(toolchain: &Toolchain, chosen: &[(Shortcut, &str)]) -> Shortcuts {
        let this = Self::none(toolchain);
        for (shortcut, program) in chosen {
            let _ = this.verdicts[*shortcut as usize].set(Ok((*program).to_owned()));
        }
        this
    }

    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    pub fn allows(&self, shortcut: Shortcut) -> bool {
        self.verdict(shortcut).is_ok()
    }

    /// Not for narrowing or batches, whose proofs need a session.
    pub fn verdict(&self, shortcut: Shortcut) -> &Verdict {
        self.verdict_by(shortcut, || self.prover.prove(shortcut, self))
    }

    /// Runs `proof` unless the cache has its answer.
    pub fn verdict_by(&self, shortcut: Shortcut, proof: impl FnOnce() -> Result<String>) -> &Verdict {
        self.verdicts[shortcut as usize].get_or_init(|| {
            let verdict = self.known(shortcut).unwrap_or_else(|| {
                explain(format_args!("proving the {}", shortcut.name()));
                let verdict = proof().map_err(|error| format!("its proof failed: {error:#}"));
                let program = verdict.iter().filter(|it| !it.is_empty()).map(Into::into);
                let [if_proven, if_failed] = self.keys(shortcut);
                let key = if verdict.is_ok() { if_proven } else { if_failed };
                let entry = (&verdict, Inputs::as_of_now(program));
                Cache::open().iter().for_each(|cache| cache.put(&key, &entry, &[]));
                verdict
            });
            if let (Err(reason), false) = (&verdict, self.is_plain) {
                explain(format_args!("no {}: {reason}", shortcut.name()));
            }
            verdict
        })
    }

    /// Whether it is on or yet to be proven. It runs no proof.
    pub fn may_allow(&self, shortcut: Shortcut) -> bool {
        self.known(shortcut).is_none_or(|verdict| verdict.is_ok())
    }

    /// None if it takes a proof to tell.
    fn known(&self, shortcut: Shortcut) -> Option<Verdict> {
        if self.is_plain {
            return Some(Err(format!("--plain or {PLAIN_VARIABLE} turns it off")));
        }
        if let Some(obstacle) = shortcut.obstacle(&self.prover.toolchain) {
            return Some(Err(obstacle.to_owned()));
        }
        let cache = Cache::open().ok()?;
        let kept =
            |key: &Key| cache.get::<(Verdict, Inputs)>(key).filter(|((_, program), _)| program.unchanged());
        self.keys(shortcut).iter().find_map(kept).map(|((verdict, _), _)| verdict)
    }

    /// Has each be proven again, as one must be that failed for want of a tool or of disk space.
    pub fn forget(&self) -> Result<()> {
        let cache = Cache::open()?;
        let shortcuts = Shortcut::ALL.into_iter().filter(|_| !self.is_plain);
        shortcuts.flat_map(|shortcut| self.keys(shortcut)).for_each(|key| cache.remove(&key));
        Ok(())
    }

    /// A proof holds for every project with these tools. A failure may be the doing of one project's macros.
    fn keys(&self, shortcut: Shortcut) -> [Key; 2] {
        let toolchain = &self.prover.toolchain;
        let if_proven = Key::of("proof", &(shortcut, toolchain.identity_of_tools(), proof::SOURCES));
        [if_proven.clone(), Key::of("proof", &(if_proven, toolchain.identity()))]
    }
}

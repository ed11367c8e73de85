//! `livecpp init`: sets a CMake project up for a prompt, or takes that out again.

use std::io::{IsTerminal, Write};

use anyhow::{Result, ensure};

use crate::project::scaffold::{self, Change, Request};
use crate::project::settings::{BuildOptions, RunOptions, suggestion};

#[derive(clap::Args)]
pub struct Arguments {
    /// The executable or library to prompt in. Left out: the obvious one, or your choice
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// Make the change without asking
    #[arg(long, short)]
    yes: bool,
    /// Only show the change
    #[arg(long)]
    dry_run: bool,
    /// Take out what init added, except the files that you have edited and the lines that you have added
    #[arg(long, conflicts_with = "target")]
    remove: bool,
    #[command(flatten)]
    build: BuildOptions,
    #[command(flatten)]
    run: RunOptions,
}

pub fn run(arguments: &Arguments) -> Result<bool> {
    if arguments.remove {
        let (change, kept) = scaffold::plan_removal()?;
        if offer(&change, arguments)? {
            scaffold::remove_builds(change.root())?;
            kept.iter().for_each(|file| eprintln!("Kept {file}, which you have edited."));
            eprintln!(
                "Removed livecpp. Take out any #include of <livecpp/livecpp.h> or of the export header."
            );
        }
        return Ok(true);
    }
    let choose = |names: &[String]| choose(names, arguments);
    let request = Request {
        target: arguments.target.as_deref(),
        build: &arguments.build,
        run: &arguments.run,
        choose: &choose,
    };
    let (change, target) = scaffold::plan(&request)?;
    if offer(&change, arguments)? {
        eprintln!("Set up `{target}`. Run `livecpp repl` for a prompt in it.");
    }
    Ok(true)
}

/// Shows the change and makes it if the user agrees. Returns whether it was made.
fn offer(change: &Change, arguments: &Arguments) -> Result<bool> {
    if change.is_empty() {
        eprintln!("Nothing to change.");
        return Ok(false);
    }
    let mut stdout = anstream::stdout();
    for line in change.diff().lines() {
        let colour = [('+', 32), ('-', 31), ('@', 36)].into_iter().find(|(mark, _)| line.starts_with(*mark));
        writeln!(stdout, "\x1b[{}m{line}\x1b[0m", colour.map_or(0, |(_, code)| code))?;
    }
    if arguments.dry_run {
        return Ok(false);
    }
    if !arguments.yes {
        ensure!(std::io::stdin().is_terminal(), "nothing was changed; pass --yes to make this change");
        let answer = ask("Make this change? [Y/n] ")?.map(|answer| answer.to_lowercase());
        if !matches!(answer.as_deref(), Some("" | "y" | "yes")) {
            eprintln!("Nothing was changed.");
            return Ok(false);
        }
    }
    change.apply()?;
    Ok(true)
}

fn choose(names: &[String], arguments: &Arguments) -> Result<String> {
    let unchosen = format!("no target is the obvious one; choose with --target from: {}", names.join(", "));
    ensure!(!arguments.yes && std::io::stdin().is_terminal(), unchosen);
    names.iter().zip(1..).for_each(|(name, number)| eprintln!("{number:3}  {name}"));
    while let Some(answer) = ask("Which target gets the prompt? ")? {
        match names.iter().zip(1..).find(|(name, number)| **name == answer || answer.parse() == Ok(*number)) {
            Some((name, _)) => return Ok(name.clone()),
            None => eprintln!("That is not in the list; {}", suggestion(&answer, names)),
        }
    }
    anyhow::bail!(unchosen)
}

/// `None` at the end of input.
fn ask(question: &str) -> Result<Option<String>> {
    eprint!("{question}");
    Ok(std::io::stdin().lines().next().transpose()?.map(|answer| answer.trim().to_owned()))
}

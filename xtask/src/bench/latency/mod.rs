//! Time from Enter to output: livecpp beside the JITs and the RCRL way, taking turns on each line.

mod manners;
mod piped;
mod player;
mod rcrl;
mod tables;

use super::contender::Contender;
use super::lines::SETS;
use super::report;
use crate::real_projects;
use anyhow::Result;
use player::{Player, Way};
use std::path::Path;

const PROJECT: &str = "box2d";

/// `compilers` are g++, then clang.
pub fn run(livecpp: &Path, compilers: [&str; 2], rounds: u32) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let jits = [Contender::clang_repl()?, Contender::cling()?];
    let plain = compilers.map(|it| Contender::livecpp(livecpp, it).with_cache(&scratch.path().join(it)));

    let mut players = vec![Player::start(Way::Rcrl, compilers[0], &plain[0])?];
    for jit in &jits {
        players.push(Player::start(Way::Jit, &jit.name, jit)?);
    }
    for (compiler, plain) in compilers.iter().zip(&plain) {
        eprintln!("Starting livecpp with {compiler}, alone and in {PROJECT}");
        for way in [Way::Typed, Way::Pasted, Way::Pipe, Way::Json] {
            players.push(Player::start(way, compiler, plain)?);
        }
        let folder = scratch.path().join(format!("{PROJECT} {compiler}"));
        let source = real_projects::initialised(PROJECT, livecpp, compiler, &folder)?;
        let in_project = Contender::livecpp_in(livecpp, compiler, &source).with_cache(&folder.join("cache"));
        for way in [Way::PastedInProject, Way::JsonInProject] {
            players.push(Player::start(way, compiler, &in_project)?);
        }
    }
    for round in 0..=rounds {
        eprintln!("Round {round} of {rounds}");
        play_round(&mut players, round)?;
    }
    for (compiler, plain) in compilers.iter().zip(&plain) {
        let mut again = Player::start(Way::Again, compiler, plain)?;
        manners::wait_for_quiet()?;
        let pasted = players.iter().filter(|it| it.way == Way::Pasted && it.name == *compiler);
        pasted.flat_map(|it| &it.played).try_for_each(|(line, round, _)| again.play(line, *round))?;
        players.push(again);
    }

    println!("## Enter to output\n");
    println!("Milliseconds: the median of {rounds} rounds after the first. Means are geometric.\n");
    for jit in &jits {
        println!("- {}: {}", jit.name, report::version(&jit.program)?);
    }
    SETS.iter().for_each(|set| tables::print(set, &players, compilers, PROJECT));
    drop(players);
    manners::run(&plain)
}

/// Each player has its own constants, so that none finds another's line in the cache.
fn play_round(players: &mut [Player], round: u32) -> Result<()> {
    let lines = || Vec::from_iter(SETS.iter().flat_map(|(_, set)| set(round)));
    let mut turns = Vec::from_iter(players.iter_mut().map(|player| (player, lines())));
    fastrand::shuffle(&mut turns);
    // livecpp builds what new lines included and instantiated in the next pause, which no other player may share.
    if round == 0 {
        for (player, lines) in &mut turns {
            lines.iter().try_for_each(|line| player.play(line, round))?;
            manners::wait_for_quiet()?;
        }
        return Ok(());
    }
    for index in 0..turns[0].1.len() {
        turns.iter_mut().try_for_each(|(player, lines)| player.play(&lines[index], round))?;
    }
    Ok(())
}

//! Prints the times of one set of lines, and how they stand against the targets.

use super::super::lines::Set;
use super::super::report::{print_table, verdict};
use super::player::{Player, Way};

/// For g++, then clang.
const TYPED_SPEED_UP: [f64; 2] = [3.0, 4.0];
const CLANG_SLOW_DOWN: f64 = 3.0;
const RCRL_SPEED_UP: f64 = 3.0;
/// Of the JIT's time for its quickest line.
const AGAIN_SHARE: f64 = 0.5;

pub fn print((title, set): &Set, players: &[Player], compilers: [&str; 2], project: &str) {
    let lines: Vec<_> = set(0).iter().map(|line| line.name).collect();
    let heading = |player: &Player| match player.way {
        Way::Jit => player.name.clone(),
        Way::Rcrl => format!("RCRL, {}", player.name),
        Way::Typed => format!("typed, {}", player.name),
        Way::Pasted => format!("pasted, {}", player.name),
        Way::Pipe => format!("pipe, {}", player.name),
        Way::Json => format!("`--json`, {}", player.name),
        Way::Again => format!("compiled once, {}", player.name),
        Way::PastedInProject => format!("pasted in {project}, {}", player.name),
        Way::JsonInProject => format!("`--json` in {project}, {}", player.name),
    };
    let faster_jit = |line: &str| {
        players.iter().filter(|it| it.way == Way::Jit).filter_map(|it| it.time(line, false)).reduce(f64::min)
    };
    let mean_of =
        |player: &Player, is_first| mean(lines.iter().filter_map(|line| player.time(line, is_first)));
    let jit = mean(lines.iter().filter_map(|line| faster_jit(line)));
    let quickest = lines.iter().filter_map(|line| faster_jit(line)).fold(f64::INFINITY, f64::min);
    let rcrl = mean(players.iter().filter(|it| it.way == Way::Rcrl).map(|it| mean_of(it, false)));

    let target = |player: &Player| {
        let (time, is_clang) = (mean_of(player, false), player.name == compilers[1]);
        let (limit, text) = match (player.way, TYPED_SPEED_UP[usize::from(is_clang)]) {
            (Way::Jit | Way::Rcrl, _) => return String::new(),
            (Way::Typed, times) => (jit / times, format!("{times}x faster than the JIT")),
            (Way::Again, _) => (quickest * AGAIN_SHARE, format!("{AGAIN_SHARE} of the JIT's quickest")),
            _ if is_clang => (jit * CLANG_SLOW_DOWN, format!("within {CLANG_SLOW_DOWN}x of the JIT")),
            _ => (rcrl / RCRL_SPEED_UP, format!("{RCRL_SPEED_UP}x faster than RCRL")),
        };
        format!("{text}, {limit:.1}: {}", verdict(time <= limit))
    };
    let headings = ["Prompt"].iter().chain(&lines).chain(&["Mean", "Speed", "First round", "Target"]);
    let mut rows = vec![Vec::from_iter(headings.map(|it| (*it).to_owned()))];
    for player in players {
        let times = lines.iter().map(|line| player.time(line, false).map_or("wrong".to_owned(), figure));
        let time = mean_of(player, false);
        let summary =
            [figure(time), format!("{:.2}x", jit / time), figure(mean_of(player, true)), target(player)];
        rows.push([heading(player)].into_iter().chain(times).chain(summary).collect());
    }
    println!("\n### {title}\n");
    println!("Speed is against the faster JIT on each line, whose mean is {jit:.1}.\n");
    print_table(&rows);
}

fn figure(milliseconds: f64) -> String {
    format!("{milliseconds:.0$}", if milliseconds < 10.0 { 2 } else { 0 })
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<_> = values.map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

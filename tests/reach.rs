//! Private members, file statics, header statics, exposed locals and modules, in a running host.
#![cfg(target_os = "linux")]

use crate::support::{COMPILERS, Prompt, build_project, folder, succeed};
use std::path::{Path, PathBuf};
use std::process::Command;

fn host(compiler: &str) -> PathBuf {
    build_project("tests/fixtures/reach", compiler, &[]).join("reach")
}

fn start(host: &Path) -> Prompt {
    Prompt::start(&[host.to_str().unwrap()])
}

/// Each line is `code => value`, `code !! part of the error`, or code that must succeed.
fn check(prompt: &mut Prompt, script: &str) {
    let mut wrong = Vec::new();
    for line in script.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (code, expected) = line.split_once(" => ").or(line.split_once(" !! ")).unwrap_or((line, ""));
        let reply = prompt.submit(code);
        let shown = reply.value.unwrap_or(reply.stdout);
        let is_right = match line.contains(" !! ") {
            true => {
                !reply.ok && reply.error.message.contains(&expected.replace("ROOT", crate::support::ROOT))
            }
            false => reply.ok && shown.trim_end() == expected,
        };
        wrong.extend((!is_right).then(|| format!("{line}\n    gave: {shown}{}", reply.error.message)));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn with_each_compiler(script: &str) {
    std::thread::scope(|scope| {
        for compiler in COMPILERS {
            let thread = std::thread::Builder::new().name(compiler.to_owned());
            thread.spawn_scoped(scope, || check(&mut start(&host(compiler)), script)).unwrap();
        }
    });
}

#[test]
fn private_members_are_read_written_and_called() {
    with_each_compiler(
        r#"
        vault.gold => 7
        vault.gold = 8; (&vault)->add(2);
        vault.total() => 10
        vault.shield + Vault::opened + Vault::doors => 7
        vault.box.item + vault.box.twice() => 9
        vault.coins.push_back(Vault::Coin{6}); vault.coins.back().worth => 6
        .type vault.gold => int
        vault => { .shield = 2, .gold = 10, .bits = ?, .alias = ?, .coins = { { .worth = 5 }, { .worth = 6 } }, .box = { .item = 3 } }
        engine => { .frames = 10 }
        struct { int gold = 1; } mine; mine.gold + vault.gold + mine.gold + (int)(vault).gold => 22
        auto& gold = vault.gold;
        gold => 10
        decltype(vault.gold) copy = vault.gold; auto coins = vault.coins; Vault::Coin coin(4);
        copy + coins[1].worth + coin.worth => 20
        vault.bits + vault.alias + vault.pick("") => 17
        vault.gold + nope !! nope
        "#,
    );
}

#[test]
fn traits_and_templates_compute_what_they_do_in_the_host() {
    with_each_compiler(
        r#"
        vault.gold + 10 * std::is_copy_constructible<Pinned>::value + 100 * shows_gold<Vault>(0) => 7
        auto peek = [] { return vault.gold; };
        peek() + 10 * std::is_copy_constructible<Pinned>::value => 7
        vault.bits + std::is_copy_constructible<Pinned>::value !! separate submissions
        auto peek_bits = [] { return vault.bits; }; !! later submissions cannot repeat it
        "#,
    );
}

#[test]
fn file_statics_work_by_name() {
    with_each_compiler(
        r#"
        counter += 1; bump(1);
        main_counter() => 42
        names.push_back("bo"); names => { "ann", "bo" }
        table => { 1, 2, 3 }
        game::current->gold => 7
        scale_in_c(2) + in_c / 1e99 => 3
        engine.run(1) => 11
        int next() { return ++counter; }
        next() => 43
        int counter = 0;
        next() + counter => 44
        never_written !! optimised away
        inlined(1) !! optimised away
        "#,
    );
}

#[test]
fn a_scope_shows_one_file_and_runs_nothing() {
    with_each_compiler(
        r#"
        level !! left/part.cpp, right/part.cpp
        .scope part.cpp !! several files
        .scope nowhere.cpp !! no source file
        .scope left/part.cpp
        int left() { return level; }
        .scope right/part.cpp
        level = 5; left() * 100 + right_level() => 105
        .undo 2
        level => 1
        .scope main.cpp
        Engine fresh; int sized[limit];
        starts * 100 + engine.frames + fresh.run(1) => 121
        typeid(engine) == typeid(fresh) => true
        .scope main.cpp
        table[limit - 1] + engine.run(1) => 14
        "#,
    );
}

#[test]
fn a_header_static_is_the_hosts_or_a_question() {
    with_each_compiler(
        r#"
        second_ticket() => 3
        hits !! has a copy in each of main.cpp, left/part.cpp
        refuse() !! in refuse() at ROOT/tests/fixtures/reach/reach.h:
        #include "only_main.h"
        lonely => 7
        .scope main.cpp
        hits + sizeof history => 19
        made_by_macro => 7
        .scope left/part.cpp
        hits = 3; left_level() => 4
        "#,
    );
}

#[test]
fn an_exposed_local_lasts_as_long_as_its_guard() {
    with_each_compiler(
        r#"
        scores.push_back(9); scores => { 1, 9 }
        started * 0 => 0
        local.run(5) + 0 * local.frames => 15
        int first() { return scores[0]; }
        first() => 1
        end_round();
        first() !! `scores` is no longer exposed
        scores !! scores
        later => { 2 }
        "#,
    );
}

#[test]
fn a_module_opened_locally_is_reachable() {
    with_each_compiler(
        r#"
        module_answer() !! undefined symbol
        open_module();
        module_answer() => 42
        module_state = 1; module_answer() => 2
        "#,
    );
}

#[test]
fn a_module_that_is_built_and_opened_again_is_read_again() {
    let (folder, mut prompt) = (folder(), start(&host(COMPILERS[0])));
    let (source, library) = (folder.path().join("hot.c"), folder.path().join("libhot.so"));
    check(&mut prompt, "#include <dlfcn.h>\nvoid* handle;");
    for (variables, value) in [("hot = 1, cold = 2", 1), ("cold = 3, hot = 4", 4)] {
        fs_err::write(&source, format!("static int {variables};")).unwrap();
        succeed(Command::new("gcc").args(["-g", "-shared", "-fPIC", "-o"]).arg(&library).arg(&source));
        let open = format!("handle = dlopen(\"{}\", RTLD_NOW);", library.display());
        check(&mut prompt, &format!("{open}\nhot => {value}\ndlclose(handle);"));
    }
}

#[test]
fn a_scope_needs_only_the_symbol_table() {
    let host = build_project("tests/fixtures/reach", COMPILERS[1], &["-DCMAKE_CXX_FLAGS=-g0"]).join("reach");
    let main = format!("{}/tests/fixtures/reach/main.cpp", crate::support::ROOT);
    check(&mut start(&host), &format!("counter !! no debug information\n.scope {main}\nbump(2) => 42"));
}

#[test]
fn a_stripped_host_says_what_it_lacks() {
    let (folder, host) = (folder(), host(COMPILERS[0]));
    let stripped = |option: &str| {
        let copy = folder.path().join(format!("reach{option}"));
        succeed(Command::new("strip").arg(option).arg(&host).arg("-o").arg(&copy));
        start(&copy)
    };
    check(
        &mut stripped("-g"),
        r#"
        counter !! no debug information
        .scope main.cpp !! is stripped
        next_ticket() => 2
        hits !! several copies
        "#,
    );
    check(
        &mut stripped("-s"),
        r#"
        scores => { 1 }
        vault.add(1) => 8
        counter !! is stripped
        .scope main.cpp !! is stripped
        hits !! is stripped
        "#,
    );
}

//! `cargo xtask real-projects`: takes Debian's sources of four projects from `livecpp init` to
//! right answers at the prompt, and back again.

use crate::setup::{self, tools};
use crate::workspace::{self, run_quietly};
use anyhow::{Context, Result, ensure};
use clap::Args;
use duct::cmd;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;
use walkdir::WalkDir;

#[derive(Args)]
pub struct Options {
    /// The projects to try. Default: all
    #[arg(value_parser = PROJECTS.map(|project| project.package))]
    projects: Vec<String>,
}

struct Project {
    package: &'static str,
    init_options: &'static [&'static str],
    /// Each is one submission.
    code: &'static [&'static str],
    expected: &'static str,
}

const PROJECTS: [Project; 4] = [
    Project {
        package: "box2d",
        init_options: &["--cmake-arg=-DBOX2D_BUILD_TESTBED=OFF"],
        code: &[
            "b2World world(b2Vec2(0, -10));",
            "b2BodyDef kind; kind.type = b2_dynamicBody; b2Body* body = world.CreateBody(&kind);",
            "b2CircleShape ball; ball.m_radius = 1; body->CreateFixture(&ball, 1);",
            "for (int step = 0; step < 60; ++step) world.Step(1.0f / 60, 6, 2);",
            r#"printf("%.2f %.2f", body->GetLinearVelocity().y, body->GetPosition().y);"#,
            "world.m_gravity.y = 20; for (int step = 0; step < 60; ++step) world.Step(1.0f / 60, 6, 2);",
            ".scope b2_block_allocator.cpp",
            r#"printf(" %.2f %d", body->m_linearVelocity.y, b2_blockSizes[b2_sizeMap.values[100]]);"#,
        ],
        // After n steps of h seconds a body has fallen g h h n (n + 1) / 2. The private gravity then turns
        // it round, and the allocator's own tables round 100 bytes up.
        expected: "-10.00 -5.08 10.00 128",
    },
    Project {
        package: "yaml-cpp",
        init_options: &["--cmake-arg=-DYAML_CPP_BUILD_TESTS=OFF"],
        code: &[
            r#"auto node = YAML::Load("{primes: [2, 3, 5]}");"#,
            r#"node["primes"].push_back(node["primes"][0].as<int>() + 5);"#,
            "std::cout << YAML::Dump(node);",
            r#"try { YAML::Load("["); } catch (const YAML::ParserException&) { std::cout << " caught"; }"#,
        ],
        expected: "{primes: [2, 3, 5, 7]} caught",
    },
    Project {
        package: "leveldb",
        init_options: &[],
        code: &[
            "leveldb::Options options; options.create_if_missing = true;",
            "options.env = leveldb::NewMemEnv(leveldb::Env::Default());",
            r#"leveldb::DB* db; leveldb::DB::Open(options, "/db", &db); db->Put({}, "key", "value");"#,
            r#"std::string found; db->Get({}, "key", &found);"#,
            r#"printf("%s %x", found.c_str(), leveldb::crc32c::Value("123456789", 9));"#,
            "auto& versions = *static_cast<leveldb::DBImpl*>(db)->versions_;",
            r#"printf(" %d", int(versions.last_sequence_)); versions.last_sequence_ = 41; db->Put({}, "a", "b");"#,
            r#"printf(" %d %zu", int(versions.LastSequence()), leveldb::TargetFileSize(&options));"#,
            r#"printf(" %zu", static_cast<leveldb::InMemoryEnv*>(options.env)->file_map_.count("/db/CURRENT"));"#,
        ],
        // The check value of CRC-32C, from an internal header. Then a private sequence number before and after
        // a change, a static function, and a private member of a class in an unnamed namespace.
        expected: "value e3069283 1 42 2097152 1",
    },
    Project {
        package: "ninja-build",
        init_options: &["--config=Release", "--paused"],
        code: &[
            "State state; std::string error; ManifestParser parser(&state, nullptr);",
            r#"parser.ParseTest("rule cc\n command = cc $in\nbuild a.o: cc a.c\n", &error);"#,
            r#"std::cout << state.edges_[0]->EvaluateCommand() << ' ' << EditDistance("kitten", "sitting");"#,
            ".scope ninja.cc",
            r#"BuildConfig config; NinjaMain app("ninja", config); std::cout << ' ' << app.ninja_command_;"#,
        ],
        expected: "cc a.c 3 ninja",
    },
];

pub fn run(options: &Options) -> Result<()> {
    setup::require([&tools::GXX, &tools::CMAKE, &tools::NINJA, &tools::DPKG_SOURCE])?;
    let livecpp = workspace::build_livecpp()?;
    let is_chosen = |project: &&Project| {
        options.projects.is_empty() || options.projects.iter().any(|name| name == project.package)
    };
    for project in PROJECTS.iter().filter(is_chosen) {
        let description = download(project.package)?;
        try_project(project, &description, &livecpp).with_context(|| project.package)?;
    }
    Ok(())
}

/// Returns the project's sources, in `folder`.
pub fn unpacked(package: &str, folder: &Path) -> Result<PathBuf> {
    setup::require([&tools::DPKG_SOURCE])?;
    let source = folder.join(package);
    fs_err::create_dir_all(folder)?;
    run_quietly(cmd!("dpkg-source", "--extract", download(package)?, &source))?;
    Ok(source)
}

/// Unpacks a project in `folder` and runs `livecpp init` on it, with the cache beside it. Returns its sources.
pub fn initialised(package: &str, livecpp: &Path, compiler: &str, folder: &Path) -> Result<PathBuf> {
    let project = PROJECTS.iter().find(|it| it.package == package).context("there is no such project")?;
    let source = unpacked(package, folder)?;
    let init = cmd(livecpp, [&["init", "--yes"], project.init_options].concat()).dir(&source).stdin_null();
    run_quietly(init.env("CXX", compiler).env("LIVECPP_CACHE_DIR", folder.join("cache")))?;
    Ok(source)
}

fn try_project(project: &Project, description: &Path, livecpp: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let source = scratch.path().join(project.package);
    run_quietly(cmd!("dpkg-source", "--extract", description, &source))?;
    let original = contents(&source)?;
    let timed = |arguments: &[&str]| -> Result<(String, f64)> {
        let start = Instant::now();
        let command = cmd(livecpp, arguments).dir(&source).stdin_null();
        Ok((
            command.env("LIVECPP_CACHE_DIR", scratch.path().join("cache")).read()?,
            start.elapsed().as_secs_f64(),
        ))
    };

    let (_, init) = timed(&[&["init", "--yes"], project.init_options].concat())?;
    let repl: Vec<_> =
        ["repl"].into_iter().chain(project.code.iter().flat_map(|code| ["-e", code])).collect();
    let [first, again] = [timed(&repl)?, timed(&repl)?];
    for (answer, _) in [&first, &again] {
        ensure!(
            answer == project.expected,
            "expected {:?}, but the prompt printed {answer:?}",
            project.expected
        );
    }
    timed(&["init", "--remove", "--yes"])?;
    ensure!(contents(&source)? == original, "`init --remove` did not restore the sources");
    println!(
        "{}: right answers. init {init:.1} s, first repl {:.1} s, second {:.2} s",
        project.package, first.1, again.1
    );
    Ok(())
}

fn contents(folder: &Path) -> Result<BTreeMap<PathBuf, Option<Vec<u8>>>> {
    let paths = WalkDir::new(folder).into_iter().map(|entry| Ok(entry?.into_path()));
    paths.map(|path| path.map(|path| (path.clone(), std::fs::read(path).ok()))).collect()
}

/// Returns the package's `.dsc` file. apt keeps its source lists beside it, so the system's stay as they are.
fn download(package: &str) -> Result<PathBuf> {
    let folder = &workspace::target_dir()?.join("xtask/real-projects");
    let find = || {
        let files =
            folder.read_dir().ok()?.flatten().map(|file| file.file_name().to_string_lossy().into_owned());
        files.filter(|name| name.starts_with(&format!("{package}_")) && name.ends_with(".dsc")).max()
    };
    if find().is_none() {
        eprintln!("Downloading the sources of {package}");
        fs_err::create_dir_all(folder.join("lists/partial"))?;
        let format = "$(ORIGIN) deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)";
        let archives = cmd!("apt-get", "indextargets", "--format", format).read()?;
        let official =
            archives.lines().filter_map(|it| it.strip_prefix("Debian ").or(it.strip_prefix("Ubuntu ")));
        fs_err::write(folder.join("sources.list"), Vec::from_iter(BTreeSet::from_iter(official)).join("\n"))?;
        let places = [
            ("Etc::SourceList", "sources.list"),
            ("Etc::SourceParts", "none"),
            ("State::Lists", "lists"),
            ("Cache", ""),
        ];
        let places = places.map(|(option, name)| format!("-oDir::{option}={}", folder.join(name).display()));
        for action in [&["update"][..], &["source", "--download-only", package]] {
            let arguments = places.iter().map(String::as_str).chain(action.iter().copied());
            run_quietly(cmd("apt-get", arguments).dir(folder))
                .context("apt-get could not fetch the sources")?;
        }
    }
    Ok(folder.join(find().with_context(|| format!("apt-get gave no sources for {package}"))?))
}

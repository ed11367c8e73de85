//! Generates programs, saves series of random edits, and compares the live program with a model of what was meant.

use super::watched::Watched;
use crate::support::{COMPILERS, Project};
use fastrand::Rng;
use rstest::rstest;
use std::collections::BTreeMap;

const ITEMS_IN_A_LIST: usize = 5;
const SAVES: usize = 18;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum List {
    /// Each makes an object whenever the host sets itself up.
    Stored,
    Counters,
    CountersInHeader,
    /// Each makes one object, when it first appears.
    Tests,
    Constants,
    Enumerators,
    LocalEnumerators,
    LocalFields,
}

/// `@` is the item's name and `$` its value. What follows `=>` goes in `tick`.
const FORMS: &[(List, &[&str])] = &[
    (
        List::Stored,
        &[
            r#"on("@", [] { say("@", $); });"#,
            r#"on("@", [zero] { say("@", zero + $); });"#,
            r#"keep([] { say("@", $); });"#,
            "keep([=]() mutable {\n    say(\"@\", zero + $);\n});",
            r#"on_pointer("@", [] { say("@", $); });"#,
            r#"keep([] { auto inner = [](auto value) { say("@", value); }; inner($); });"#,
            r#"BUTTON("@", $);"#,
            r#"{ struct Task : Job { void run() override { say("@", $); } }; start(new Task); }"#,
            r#"{ struct { void operator()() { say("@", $); } } unnamed; keep(unnamed); }"#,
        ],
    ),
    (List::Counters, COUNTERS),
    (List::CountersInHeader, COUNTERS),
    (List::Tests, &[r#"TEST("@") { say("@", $); }"#]),
    (
        List::Constants,
        &[
            r#"static const std::string @ = "$"; => say("@", std::stoi(@));"#,
            r#"const int @[] = {0, $}; => say("@", @[one]);"#,
            r#"static const char* @[] = {"0", "$"}; => say("@", atoi(@[one]));"#,
            "#define OF_@ $\nconst std::vector<int> @(2, OF_@); => say(\"@\", @[one]);",
            r#"int @() { static const std::map<int, int> all{{1, $}}; return all.at(+one); } => say("@", @());"#,
        ],
    ),
    (List::Enumerators, &["@,"]),
    (List::LocalEnumerators, &["@,"]),
    (List::LocalFields, &["int @ = 0;"]),
];
const COUNTERS: &[&str] = &[
    r#"COUNT("@", $);"#,
    r#"ZONE("@", $);"#,
    r#"{ static int total; say("@", total += $); }"#,
    r#"[] { static long total; say("@", total += $); }();"#,
];

#[derive(Clone, Debug)]
struct Item {
    name: String,
    form: &'static str,
    value: u32,
    /// The lines of comment above it.
    comments: usize,
}

type Source = BTreeMap<List, Vec<Item>>;

/// What the user takes the running program to be.
#[derive(Default)]
struct Model {
    /// The name of the item that each object was made from.
    objects: Vec<String>,
    /// The latest that each item had.
    values: BTreeMap<String, u32>,
    totals: BTreeMap<String, u32>,
}

struct Editor {
    random: Rng,
    /// Makes each name and value a new one.
    count: u32,
}

impl Editor {
    fn item(&mut self, list: List) -> Item {
        let forms = FORMS.iter().find(|it| it.0 == list).unwrap().1;
        self.count += 1;
        Item {
            name: format!("k{}", self.count),
            form: self.random.choice(forms).unwrap(),
            value: self.count,
            comments: 0,
        }
    }

    /// Returns the list that it has edited.
    fn edit(&mut self, source: &mut Source) -> List {
        // The first five lists take most edits.
        let lists = if self.random.u32(..4) == 0 { FORMS.len() } else { 5 };
        let list = FORMS[self.random.usize(..lists)].0;
        let (new, items) = (self.item(list), source.get_mut(&list).unwrap());
        let (one, other) = (self.random.usize(..items.len()), self.random.usize(..items.len()));
        match self.random.u32(..6) {
            0 => items.insert(self.random.usize(..=items.len()), new),
            1 if items.len() > 2 && list < List::Enumerators => drop(items.remove(one)),
            2 => items.swap(one, other),
            3 => items[one].comments += 1,
            _ => items[one].value = new.value,
        }
        list
    }
}

fn text(source: &Source, list: List, section: usize) -> String {
    String::from_iter(source[&list].iter().filter_map(|item| {
        let form = item
            .form
            .split(" => ")
            .nth(section)?
            .replace('@', &item.name)
            .replace('$', &item.value.to_string());
        Some("// A comment.\n".repeat(item.comments) + &form + "\n")
    }))
}

/// The file of the list, and its text.
fn file(source: &Source, list: List) -> (&'static str, String) {
    let [stored, counters, in_header, tests, constants, states, modes, fields] =
        std::array::from_fn(|it| text(source, FORMS[it].0, 0));
    if list == List::CountersInHeader {
        return (
            "game.h",
            format!("#pragma once\n#include \"world.h\"\ninline void tick_in_header() {{\n{in_header}}}\n"),
        );
    }
    let uses = text(source, List::Constants, 1);
    let text = format!(
        "#include \"game.h\"\n#include <map>\n#include <vector>
        extern const int limits[2] = {{}};\nextern const std::string motto = \"\";
        typedef enum {{ IDLE, {states} RUN_AFTER_ALL = 100 }} State;\nState state;\n{tests}{constants}
        void set_up([[maybe_unused]] int zero) {{\n{stored}}}
        void tick() {{\n{counters}{uses}tick_in_header();
            enum Mode {{ FIRST, {modes} LAST = 100 }};\nstatic volatile Mode mode = FIRST;\n(void)mode;
            struct Local {{ {fields} int JOIN(spare_, __LINE__); }};\nstatic void* hidden = new Local;\nLocal* volatile local = (Local*)hidden;\n(void)local;
        }}\n"
    );
    ("game.cpp", text)
}

/// The manual lists a changed layout, and a changed value of an enumerator.
fn is_refused(list: List, old: &Source, new: &Source) -> bool {
    let [old, new] = [old, new].map(|it| Vec::from_iter(it[&list].iter().map(|item| &item.name)));
    match list {
        List::LocalFields => old != new,
        List::Enumerators | List::LocalEnumerators => !new.starts_with(&old),
        _ => false,
    }
}

impl Model {
    fn take(&mut self, source: &Source) {
        let is_new = |name: &String| !self.values.contains_key(name);
        self.objects.extend(source[&List::Tests].iter().map(|it| it.name.clone()).filter(is_new));
        self.values.extend(source.values().flatten().map(|it| (it.name.clone(), it.value)));
    }

    fn set_up(&mut self, source: &Source) {
        self.objects.extend(source[&List::Stored].iter().map(|it| it.name.clone()));
    }

    fn answers(&mut self, source: &Source) -> Vec<String> {
        let mut answers =
            Vec::from_iter(self.objects.iter().map(|name| format!("{name}={}", self.values[name])));
        for item in [List::Counters, List::CountersInHeader].iter().flat_map(|it| &source[it]) {
            let total = self.totals.entry(item.name.clone()).or_default();
            *total += item.value;
            answers.push(format!("{}={total}", item.name));
        }
        answers.extend(source[&List::Constants].iter().map(|it| format!("{}={}", it.name, it.value)));
        answers.sort();
        answers
    }
}

fn check(seed: u64, compiler: &str, configuration: &str, saves: usize) {
    let (mut editor, mut model) = (Editor { random: Rng::with_seed(seed), count: 0 }, Model::default());
    let mut source = Source::from_iter(
        FORMS
            .iter()
            .map(|&(list, _)| (list, Vec::from_iter((0..ITEMS_IN_A_LIST).map(|_| editor.item(list))))),
    );
    let project = Project::unpack("edited", compiler);
    for (name, text) in [List::Stored, List::CountersInHeader].map(|it| file(&source, it)) {
        project.write(name, text);
    }
    let host = Watched::start(project, compiler, configuration);
    model.take(&source);
    model.set_up(&source);
    let (mut told, mut undo) = (String::new(), None::<(List, Source)>);
    for _ in 0..saves {
        let mut answers = host.ask();
        answers.sort();
        let texts = [List::Stored, List::CountersInHeader].map(|it| file(&source, it).1).concat();
        assert_eq!(answers, model.answers(&source), "seed {seed}:\n{texts}\n{told}");
        let (list, edited) = undo
            .take()
            .filter(|it| it.0 < List::Enumerators && editor.random.u32(..5) == 0)
            .unwrap_or_else(|| {
                std::iter::repeat_with(|| {
                    let mut edited = source.clone();
                    (editor.edit(&mut edited), edited)
                })
                .find(|(list, edited)| file(edited, *list) != file(&source, *list))
                .unwrap()
            });
        let (name, new) = file(&edited, list);
        let outcome = host.save(name, &new);
        told += &format!(
            "{}{outcome}",
            similar::TextDiff::from_lines(&file(&source, list).1, &new).unified_diff().context_radius(0)
        );
        assert_eq!(
            outcome.ends_with("as it was\n"),
            is_refused(list, &source, &edited),
            "seed {seed}:\n{texts}\n{told}"
        );
        if is_refused(list, &source, &edited) {
            told += &host.save(name, file(&source, list).1);
        } else {
            undo = Some((list, std::mem::replace(&mut source, edited)));
            model.take(&source);
        }
        if editor.random.u32(..4) == 0 {
            host.project.write("set up", "");
            model.set_up(&source);
        }
    }
}

/// `LIVECPP_TEST_SEEDS=20` searches further, with longer series.
#[rstest]
#[case(0, COMPILERS[0], "Debug")]
#[case(1000, COMPILERS[0], "Release")]
#[case(2000, COMPILERS[1], "Debug")]
#[case(3000, COMPILERS[1], "Release")]
fn the_live_program_is_what_the_edits_meant(
    #[case] first: u64,
    #[case] compiler: &str,
    #[case] configuration: &str,
) {
    match std::env::var("LIVECPP_TEST_SEEDS") {
        Ok(count) => (1..=count.parse().unwrap())
            .for_each(|seed: u64| check(first + seed, compiler, configuration, 4 * SAVES)),
        Err(_) => check(first, compiler, configuration, SAVES),
    }
}

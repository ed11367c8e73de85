//! Generates programs, cuts them into submissions at random, and compares the output with the program compiled whole.

use crate::support::{COMPILERS, Prompt, VerboseLog, folder, livecpp, on_path, succeed};
use fastrand::Rng;
use std::path::Path;
use std::process::Command;

const PIECES: usize = 45;
const INCLUDES: &str = "#include <atomic>\n#include <functional>\n#include <iostream>\n#include <map>\n#include <memory>\n#include <vector>\n";

/// Each is one or more pieces, then after `=>` the expressions that later pieces may use. `@` is a fresh
/// number, `#` an earlier expression, and a piece that starts with `!` is a statement. Where an ordinary
/// program must spell a piece otherwise, that follows `|||`. An expression that starts with `&` can be assigned.
const CONSTRUCTS: &[&str] = &[
    "unsigned v@ = #; => &v@",
    "static unsigned s@(#), t@{#}, u@; => &s@ => &t@ => &u@",
    "const unsigned c@ = #; => c@",
    "constexpr unsigned k@ = @ * 3; ;; unsigned sized@[k@ + 1] = {#}; => &sized@[0] => unsigned(sizeof sized@)",
    "unsigned a@[] = {#, #}; ;; auto [x@, y@] = a@; => &a@[1] => &x@ => y@",
    "auto p@ = std::make_pair(#, 2.5); ;; auto& [l@, r@] = p@; => &l@ => p@.first",
    "unsigned o@ = #; ;; auto& ref@ = o@; ;; unsigned* ptr@ = &o@; => &ref@ => &(*ptr@) => o@",
    "thread_local unsigned tl@ = @; => &tl@",
    "inline unsigned in@ = @; => &in@",
    "std::vector<unsigned> vec@(2, #); ;; !vec@.push_back(#); => &vec@[1] => vec@.back() => unsigned(vec@.size())",
    "std::map<std::string, unsigned> m@{{\"a;}\", #}}; => &m@[R\"(a;})\"] => &m@[\"//\"]",
    "const std::string& life@ = std::string(20 + # % 9, 'x'); => unsigned(life@.size())",
    "std::atomic<unsigned> at@{#}; => at@.fetch_add(1)",
    "unsigned f@(unsigned n = 2) { return n + #; } => f@() => f@(3)",
    "static unsigned calls@() { static unsigned n = #; return ++n; } => calls@()",
    "inline auto d@(unsigned n) { static unsigned sum; return sum += n; } => d@(2)",
    "unsigned odd@(unsigned); ;; unsigned even@(unsigned n) { return n ? odd@(n - 1) : #; } ;; \
     unsigned odd@(unsigned n) { return n ? even@(n - 1) : @; } => even@(4) => even@(3)",
    "template <class T> T tw@(T n) { static T seen; return seen += n; } ;; \
     template <> char tw@(char) { return 7; } => tw@(1u) => unsigned(tw@('a'))",
    "template <class T> unsigned vt@ = sizeof(T); => &vt@<char> => &vt@<long>",
    "template <class T> struct B@ { static unsigned n; T get() const; }; ;; template <class T> unsigned B@<T>::n = @; ;; \
     template <class T> T B@<T>::get() const { return ++n; } => B@<unsigned>().get() => &B@<unsigned>::n",
    "struct C@ { C@(unsigned); virtual ~C@(); virtual unsigned get() const; static unsigned made; unsigned n; }; ;; \
     C@::C@(unsigned n) : n(n) { ++made; } ;; unsigned C@::get() const { return n + made; } ;; \
     C@::~C@() { printf(\"~@ %u\\n\", n); } ;; unsigned C@::made = 0; ;; \
     struct D@ : C@ { using C@::C@; unsigned get() const override { return C@::get() * 2; } }; ;; \
     std::unique_ptr<C@> obj@ = std::make_unique<D@>(#); => obj@->get() => &obj@->n => &C@::made",
    "struct V@ { unsigned n; static inline unsigned shared = @; } w@{#}; ;; \
     V@ operator+(V@ a, V@ b) { return {a.n + b.n}; } => (w@ + w@).n => &w@.n => &V@::shared",
    "struct { unsigned n = #; } anon@; => &anon@.n",
    "enum E@ { first@ = @, second@ }; ;; E@ e@ = second@; => unsigned(e@) => unsigned(first@)",
    "namespace n@ { unsigned v = #; } ;; namespace n@ { unsigned get() { return v++; } } => &n@::v => n@::get()",
    "namespace { unsigned h@ = #; unsigned hf@() { return ++h@; } } => &h@ => hf@()",
    "\n%define M@(n) ((n) + @)\n ;; \n%if M@(1) > 0\nunsigned b@ = #;\n%else\nnot C++\n%endif\n => M@(b@) => &b@",
    "\n%define MAKE@(name) unsigned name = @\n ;; MAKE@(made@); => &made@",
    "using T@ = unsigned; ;; T@ * q@ = new T@(#); => &(*q@)",
    "auto next@ = [n = #]() mutable { return ++n; }; => next@()",
    "unsigned cap@ = #; ;; auto copy@ = [cap@] { return cap@; }; ||| auto copy@ = [cap@ = cap@] { return cap@; }; ;; \
     auto by@ = [&] { return cap@++; }; ||| auto by@ = [] { return cap@++; }; => &cap@ => copy@() => by@()",
    "static std::vector<unsigned> g@(# % 3 + 2); => &g@[1] => unsigned(g@.size())",
    "static const unsigned id@ = ++seed; => id@",
    "static const unsigned table@[] = {@, 2, 3}; ;; const unsigned* end@ = table@ + 3; => unsigned(end@ - table@)",
    "template <class T> static unsigned st@() { static T n = #; return ++n; } => st@<unsigned>() => st@<char>()",
    "struct R@ { R@() { printf(\"R@ %u\\n\", ++seed); } ~R@() { puts(\"~R@\"); } }; ;; static const R@ r@;",
    "constexpr const char* key@ = \"key@\"; ;; const char* kept@ = key@; => unsigned(kept@ == key@)",
    "std::function<unsigned(unsigned)> fn@ = [](unsigned n) { return n * #; }; => fn@(3)",
];

/// `$` is an earlier expression that can be assigned.
const STATEMENTS: &[&str] = &[
    "!printf(\"%u\\n\", #);",
    "!std::cout << # << ' ' << # << std::endl;",
    "!$ += #;",
    "!for (unsigned i = 0; i < 2; ++i) $ ^= i + @;",
    "!if (# % 2) puts(\"odd\"); else { printf(\"%u\\n\", #); }",
    "!{ unsigned local = #; printf(\"%u\\n\", local); }",
    "!try { throw #; } catch (unsigned n) { printf(\"%u\\n\", n); }",
    "!do ++$; while (false);",
];

#[derive(Default)]
struct Program {
    /// As typed, and as in an ordinary program.
    pieces: Vec<(String, String)>,
    /// The text of `h0.h` and the further headers.
    headers: Vec<String>,
    readable: Vec<String>,
    assignable: Vec<String>,
}

impl Program {
    fn generate(random: &mut Rng) -> Self {
        let mut program = Self::default();
        program.add("unsigned seed = 1; => &seed", random);
        while program.pieces.len() < PIECES {
            let kinds = if random.bool() { CONSTRUCTS } else { STATEMENTS };
            program.add(kinds[random.usize(..kinds.len())], random);
        }
        for expression in program.readable.clone() {
            program.add(&format!("!printf(\"%u\\n\", {expression});"), random);
        }
        program
    }

    fn add(&mut self, construct: &str, random: &mut Rng) {
        let construct = construct.replace('@', &self.pieces.len().to_string());
        let mut sections = construct.split(" => ");
        for piece in sections.next().unwrap().split(" ;; ") {
            let mut choose = |letter| match letter {
                '#' => random.choice(&self.readable).unwrap().clone(),
                '$' => random.choice(&self.assignable).unwrap().clone(),
                _ => letter.to_string(),
            };
            let piece = piece.chars().map(&mut choose).collect::<String>().replace("\n%", "\n#");
            let is_statement = piece.starts_with('!');
            self.pieces.push(match (piece.strip_prefix('!'), piece.split_once(" ||| ")) {
                (Some(statement), _) => (
                    statement.into(),
                    format!("static int step{} = ([] {{ {statement} }}(), 0);", self.pieces.len()),
                ),
                (_, Some((typed, ordinary))) => (typed.into(), ordinary.into()),
                _ => (piece.clone(), piece),
            });
            // A lambda captures only the session's own variables.
            if !is_statement && !construct.contains("|||") {
                self.hide_last(random);
            }
        }
        for expression in sections {
            self.assignable.extend(expression.strip_prefix('&').map(String::from));
            self.readable.push(expression.trim_start_matches('&').to_owned());
        }
    }

    /// Now and then moves the last piece to a header, to a macro, or to both.
    fn hide_last(&mut self, random: &mut Rng) {
        let (name, ordinary) =
            (format!("DEFINE{}", self.pieces.len()), self.pieces.last().unwrap().1.clone());
        let mut included = |text: String| {
            self.headers.push(text);
            format!("\n#include \"h{}.h\"\n", self.headers.len() - 1)
        };
        let definition = format!("\n#define {name}() {ordinary}\n");
        let hidden = match random.u32(..8) {
            0 | 1 => included(ordinary),
            _ if ordinary.contains('\n') => return,
            2 => included(format!("{definition}{name}()")),
            3 => included(definition) + &name + "()\n",
            _ => return,
        };
        *self.pieces.last_mut().unwrap() = (hidden.clone(), hidden);
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Quick,
    Plain,
    /// With the time after each submission for livecpp's work in the background.
    Paused,
}

fn check(seed: u64, compiler: &str, ways: &[Way]) {
    let mut random = Rng::with_seed(seed);
    let program = Program::generate(&mut random);

    let folder = folder();
    for (number, text) in program.headers.iter().enumerate() {
        fs_err::write(folder.path().join(format!("h{number}.h")), text).unwrap();
    }
    let whole: String = program.pieces.iter().map(|(_, ordinary)| format!("{ordinary}\n")).collect();
    fs_err::write(folder.path().join("whole.cpp"), format!("{INCLUDES}{whole}int main() {{}}\n")).unwrap();
    succeed(Command::new(on_path(compiler)).args(["-std=c++17", "-w", "whole.cpp"]).current_dir(&folder));
    let expected = succeed(&mut Command::new(folder.path().join("a.out")));

    for &way in ways {
        let (printed, typed) = play(&program, folder.path(), compiler, way, &mut random.clone());
        assert_eq!(printed, expected, "seed {seed}, {compiler}, {way:?}:\n{typed}\n{:#?}", program.headers);
    }
}

/// Returns what the session printed, and its transcript.
fn play(program: &Program, folder: &Path, compiler: &str, way: Way, random: &mut Rng) -> (String, String) {
    let mut command = livecpp(&["repl", "--json", "--compiler", compiler]);
    command.current_dir(folder);
    let log = VerboseLog::of(command.env("LIVECPP_PLAIN", if way == Way::Plain { "1" } else { "0" }));
    let mut prompt = Prompt::of(&mut command);
    let (mut printed, mut typed) = (prompt.ok(INCLUDES).stdout, String::new());
    let mut rest = &program.pieces[..];
    while !rest.is_empty() {
        let count = if program.pieces.len() - rest.len() > PIECES { rest.len() } else { random.usize(1..=4) };
        let submission: Vec<_> =
            rest.split_off(..count.min(rest.len())).unwrap().iter().map(|(typed, _)| &**typed).collect();
        let submission = submission.join(if random.bool() { " " } else { "\n" });
        typed += &format!("//--- submit\n{submission}\n");
        if way == Way::Paused {
            log.wait_for_background();
        }
        let reply = prompt.submit(&submission);
        assert!(reply.ok, "{compiler}, {way:?}:\n{typed}\n{}\n{:#?}", reply.error.message, program.headers);
        printed += &reply.stdout;
    }
    (printed + &prompt.ok(".reset").stdout, typed)
}

/// `LIVECPP_TEST_SEEDS=500` searches further.
fn check_seeds(compiler: &str, first: u64) {
    let count = std::env::var("LIVECPP_TEST_SEEDS").map_or(5, |count| count.parse().unwrap());
    check(first, compiler, &[Way::Quick, Way::Plain, Way::Paused]);
    (first + 1..first + count).for_each(|seed| check(seed, compiler, &[Way::Quick, Way::Plain]));
}

#[test]
fn gcc_sessions_print_what_the_whole_program_does() {
    check_seeds(COMPILERS[0], 0);
}

#[test]
fn clang_sessions_print_what_the_whole_program_does() {
    check_seeds(COMPILERS[1], 1_000_000);
}

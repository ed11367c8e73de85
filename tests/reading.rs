//! Reading a submission finds its end, never panics, and takes time in proportion to its length.

use livecpp::session::syntax::ending::{Completeness, completeness};
use livecpp::session::syntax::normalise;
use livecpp::session::{Draft, Session};
use std::time::Duration;

const FRAGMENTS: &str = "( ) [ ] { } < > >> ; , : :: = * & && ... . -> ~ ! ? \" ' \\ \n \r\n \\\n /* */ // # #if #else #endif #define \
    #include R\"x( )x\" 1 1'0 0x1p+ u8 a b T MACRO é \u{feff} \0 int void auto const static inline extern \"C\" constexpr typedef \
    struct union enum class template typename operator namespace using concept requires decltype if else for do while \
    try catch default delete final noexcept main [[x]] alignas //\tonce";

fn read(text: &str) {
    completeness(&normalise(text));
    let session = Session::default();
    if let Ok(draft) = Draft::new(&session, text, None) {
        let _ = (draft.probe(), draft.read(), draft.type_question());
    }
}

#[test]
fn no_text_causes_a_panic() {
    let fragments: Vec<_> = FRAGMENTS.split(' ').collect();
    let transcripts = fs_err::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/transcripts")).unwrap();
    let mut texts: Vec<_> =
        transcripts.map(|file| fs_err::read_to_string(file.unwrap().path()).unwrap()).collect();
    texts.sort();
    let lines: Vec<_> = texts.iter().flat_map(|text| text.lines()).collect();
    let random = &mut fastrand::Rng::with_seed(1);
    for round in 0..60_000 {
        let length = random.usize(..12);
        let text = match round % 3 {
            0 => String::from_utf8_lossy(&(0..length * 4).map(|_| random.u8(..)).collect::<Vec<_>>())
                .into_owned(),
            1 => (0..length)
                .flat_map(|_| [*random.choice(&fragments).unwrap(), [" ", " ", ""][random.usize(..3)]])
                .collect(),
            // Real code with a slip in it gets furthest.
            _ => {
                let mut words: Vec<_> =
                    random.choice(&lines).unwrap().split_inclusive(|c: char| !c.is_alphanumeric()).collect();
                let start = random.usize(..=words.len());
                words.splice(
                    start..words.len().min(start + length % 3),
                    random.choice(&fragments).copied().filter(|_| length > 4),
                );
                words.concat()
            }
        };
        assert!(std::panic::catch_unwind(|| read(&text)).is_ok(), "{text:?}");
    }
}

/// The thread's own time, which other tests do not disturb.
fn now() -> Duration {
    cpu_time::ThreadTime::now().as_duration()
}

#[test]
fn time_grows_in_proportion() {
    let cost = |text: String| {
        let started = now();
        read(&text);
        now() - started + Duration::from_millis(5)
    };
    let shapes = [
        ("", "int v@ = 1;\n", ""),
        ("", "int f@(int a) { return a; } ", ""),
        ("", "struct S@ { int a; };\n", ""),
        ("", "f(@);\n", ""),
        ("", "a@ * b;\n", ""),
        ("", "#define M@ 1\n", ""),
        ("", "MACRO(@)\n", ""),
        ("", "namespace n@ { int v; }\n", ""),
        ("", "int f(T@);\n", ""),
        ("int a", ", a@", ";"),
        ("int a[] = {", "@, ", "};"),
        ("struct S {", " static inline int m@;", "};"),
        ("enum E {", "e@,", "};"),
        ("void f(int", ", int a@", ");"),
        ("auto f = [=] {", " int l@ = [&] { return 1; }();", "};"),
        ("if (a) b;", " else if (@) b;", ""),
        ("a", " < a", ";"),
        ("a", "::a", ";"),
        ("a", " a", ";"),
        ("a", "[@]", ";"),
        ("int ", "*", "p;"),
        ("", "static inline ", ""),
        ("", "template <> ", ""),
        ("", "R\"(", ""),
        ("", "/*", ""),
        ("", "\\\n", ""),
        ("", "'", ""),
    ];
    let mut slow = Vec::new();
    for (head, unit, tail) in shapes {
        let text = |count| {
            format!(
                "{head}{}{tail}",
                (0..count).map(|n: u32| unit.replace('@', &n.to_string())).collect::<String>()
            )
        };
        let (short, long) = (cost(text(400)), cost(text(4000)));
        slow.extend((long > short * 30).then(|| format!("{unit:?}: {short:?}, then {long:?}")));
    }
    assert!(slow.is_empty(), "{slow:#?}");
}

/// Each `@` stands for an expression. None of these needs a space to its left.
const OPERANDS: &str = "x | p | MAX | 1 | 1. | \"s\" | 'c' | this | true | nullptr | ::x | a::b | Color::Red | f() | v<int> \
    | std::is_same_v<A, B> | std::integral<int> | int() | T{} | sizeof(int) | this[0] | p++[1] | v<int>[0] | []{} | a.b | p->q";
const FORMS: &str = "*@ | &@ | -@ | ~@ | !@ | ++@ | @++ | (@) | @(@) | f(@, @) | @[@] | a[@] | @.size() | @->q | @ * @ | @*@ \
    | @ & @ | @&@ | @ && @ | @ + @ | @ < @ | @ > @ | @ >> @ | @ = @ | @, @ | @ ? @ : @ | int(@) | (long)@ | T{@} | sizeof @ \
    | static_cast<int>(@) | [&](int n) { return @; } | std::max<int>(@, @) | decltype(@)(@) | @ and @ | new int[@] \
    | operator+(@, @) | ::operator new(@)";
const WHOLE: &str = "@ | @ | @ | @ | auto a = (@) | unsigned a = @, b | int a = @, *b, c[2] | T a(@) | std::vector<int> v(@, @) \
    | T a{@} | if (@) @ | @; @ | delete @ | throw @ | @, new int | p = new (@) const T* | @, &A::operator+ | int a \
    | std::string s | int (*f)(int) | T* p | int a[3] | extern int a[] | using P = int* | typedef int I | struct S { int a; } \
    | enum { a } | using namespace std | template <class T> T pi = T(@) | A::A() = default | static const T t";
const UNFINISHED: &str = "@ + | @ * | @ && | @, | @ . | @ -> | @ ? @ | @ ? @ : | @ = | @ + ++ | @ + sizeof | @, new | f(@ | a[@ \
    | (@) > | bool b = (@) > | @ + static_cast<int> | auto f = [](int n) | int a = @, | for (;@;) | while (@) | int | static T \
    | std::vector<int> | int f() | void f(int) | T f(T t) | T* f() | T& f(const T&) | T* f(T* p) | auto f(T) -> T | A::A(int n) \
    | A::~A() | bool operator==(A a, A b) | struct S | struct S : T | typedef struct { int a; } | template <class T> \
    | template <class T> T f(T) | auto a | int& r | int a[] | using P = | namespace n | extern \"C\" | [[nodiscard]]";

fn generate(forms: &str, depth: u32, random: &mut fastrand::Rng) -> String {
    let form = random.choice(Vec::from_iter(forms.split(" | "))).unwrap();
    let mut parts = form.split('@');
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |text, part| {
        let inner = generate(
            if random.u32(..=depth) == 0 { OPERANDS } else { FORMS },
            depth.saturating_sub(1),
            random,
        );
        // A literal would take in what follows it, and two operators would run together.
        let is_risky = part.starts_with(['.', '(', '[', '+', '-']) && !inner.ends_with(['x', 'p', ')', ']'])
            || text.ends_with(['&', '-', '+']) && inner.starts_with(['&', '-', '+'])
            || text.ends_with('[') && inner.starts_with('[')
            || text.ends_with(['*', '&']) && inner.starts_with("new");
        if is_risky { format!("{text}({inner}){part}") } else { format!("{text}{inner}{part}") }
    })
}

#[test]
fn what_is_complete_ends_at_enter_and_the_rest_waits() {
    let (random, mut wrong) = (&mut fastrand::Rng::with_seed(1), Vec::new());
    for round in 0..20_000 {
        let is_whole = round % 4 != 0;
        let text = generate(if is_whole { WHOLE } else { UNFINISHED }, round % 3 + 1, random);
        let waits = matches!(completeness(&text), Completeness::Unfinished | Completeness::Open);
        wrong.extend((waits == is_whole).then_some((text.len(), text)));
    }
    wrong.sort();
    wrong.dedup();
    assert!(wrong.is_empty(), "{} are misread: {:?}", wrong.len(), &wrong[..wrong.len().min(40)]);
}

//! Reading a submission never panics, and takes time in proportion to its length.

use livecpp::session::syntax::ending::completeness;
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

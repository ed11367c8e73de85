//! The one readable name of an Itanium or MSVC symbol, which lists, rules and baselines all use.

use msvc_demangler::DemangleFlags;

use super::{abi, names};

/// With no return type. A C name, or one that cannot be read, stays as it is.
pub fn name(symbol: &str) -> String {
    let demangled = match symbol.as_bytes() {
        [b'_', b'Z', ..] => names::signature(symbol),
        [b'?', ..] => abi::with_room_for(symbol, || from_msvc(symbol)),
        _ => None,
    };
    demangled.map_or_else(|| symbol.to_owned(), names::tidied)
}

/// A readable name up to its parameter list, and up to the `const` or `&` after that.
pub fn shortened(name: &str) -> (&str, &str) {
    let qualifier = |word: &str| ["", "const", "volatile", "noexcept"].contains(&word.trim_end_matches('&'));
    let Some(close) = name.rfind(')').filter(|close| name[close + 1..].split(' ').all(qualifier)) else {
        return (name, name);
    };
    let mut depth = 0;
    let open = name[..=close].bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    });
    (&name[..open.unwrap_or(name.len())], &name[..=close])
}

/// Whether the compiler made the symbol up: a vtable, type info, a thunk, a guard and the like.
pub fn is_generated(symbol: &str) -> bool {
    let msvc_code = symbol.strip_prefix("??_").and_then(|rest| rest.chars().next());
    symbol.starts_with("_ZT")
        || symbol.starts_with("_ZG")
        || msvc_code.is_some_and(|it| ('7'..='T').contains(&it))
}

/// Whether the C++ library or livecpp's runtime owns the symbol.
pub fn is_standard(symbol: &str) -> bool {
    let name = names::signature(symbol).unwrap_or_default();
    let owner = name.split_once(" for ").map_or(name.trim_start_matches("const "), |(_, owner)| owner);
    ["std::", "__gnu_cxx::", "__cxxabiv1::", "livecpp::"].iter().any(|prefix| owner.starts_with(prefix))
}

/// Baselines hold this demangler's spelling, so it stays though [`abi`] reads more.
fn from_msvc(symbol: &str) -> Option<String> {
    let style = DemangleFlags::NO_ACCESS_SPECIFIERS
        | DemangleFlags::NO_FUNCTION_RETURNS
        | DemangleFlags::NO_MEMBER_TYPE
        | DemangleFlags::NO_MS_KEYWORDS
        | DemangleFlags::NO_CLASS_TYPE
        | DemangleFlags::SPACE_AFTER_COMMA
        | DemangleFlags::HUG_TYPE;
    let parsed = msvc_demangler::parse(symbol).ok()?;
    let whole = msvc_demangler::serialize(&parsed, style);
    let name = msvc_demangler::serialize(&parsed, style | DemangleFlags::NAME_ONLY);
    // A variable's text starts with its type, and a table's with `const`.
    let is_function =
        whole.ends_with(')') && !whole.contains(&format!("{name})")) || whole.contains(&format!("{name}("));
    let text = if is_function { whole.trim() } else { &name };
    Some(text.replace("(void)", "()").replace(")const", ") const").replace(" &", "&").replace(" *", "*"))
}

#[test]
fn both_manglings_read_alike() {
    for (itanium, msvc, expected) in [
        (
            "_ZNK5Scene4drawEPKcRKS_",
            "?draw@Scene@@QEBAHPEBDAEBV1@@Z",
            "Scene::draw(const char*, Scene const&) const",
        ),
        ("_ZN5SceneixEi", "??AScene@@QEAAHH@Z", "Scene::operator[](int)"),
        ("_ZN5SceneD1Ev", "??1Scene@@UEAA@XZ", "Scene::~Scene()"),
        ("_ZN5Scene5countE", "?count@Scene@@2HA", "Scene::count"),
        ("_ZN2ns4hookE", "?hook@ns@@3P6AXH@ZEA", "ns::hook"),
        ("_Z3maxIiET_S0_", "??$max@H@@YAHH@Z", "max<int>(int)"),
    ] {
        assert_eq!([name(itanium), name(msvc)], [expected; 2]);
    }
    assert_eq!(
        shortened("A::operator()(void (*)(int)) const"),
        ("A::operator()", "A::operator()(void (*)(int))")
    );
    assert_eq!(shortened("f()::count").0, "f()::count");
}

#[test]
fn a_name_nested_without_end_does_not_overflow_the_stack() {
    for depth in [30, 100, 1000, 100_000] {
        for symbol in [format!("_Z1f{}i", "P".repeat(depth)), format!("?f@@YAX{}H@Z", "PA".repeat(depth * 2))]
        {
            assert!(name(&symbol).contains('f'));
        }
    }
}

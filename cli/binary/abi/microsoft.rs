//! The names of MSVC, and of clang for Microsoft's libraries. They are respelled to read as Itanium's do.

use std::sync::LazyLock;

use regex_lite::Regex;
use undname::Flags;

use super::{Abi, Role};
use crate::binary::readable::shortened;

/// MSVC itself hashes a longer name.
const LONGEST_NAME: usize = 4096;
/// A demangler may recurse at each byte with no limit, so a longer name gets a stack of its own.
const SHORT_NAME: usize = 128;
const STACK_FOR_A_BYTE: usize = 16 << 10;

const PLAIN: Flags = Flags::NO_CALLING_CONVENTION
    .union(Flags::NO_TAG_SPECIFIER)
    .union(Flags::NO_ACCESS_SPECIFIER)
    .union(Flags::NO_MEMBER_TYPE)
    .union(Flags::NO_MS_KEYWORDS);

const WORDS: &[(&str, &str)] = &[
    ("`anonymous namespace'", "(anonymous namespace)"),
    ("<auto>", "auto"),
    ("<decltype-auto>", "auto"),
    ("__int64", "long long"),
    ("(void)", "()"),
    (" *", "*"),
    (" &", "&"),
    ("*const", "* const"),
    ("*volatile", "* volatile"),
];

/// Each after a text without which it cannot match.
static PATTERNS: LazyLock<Vec<(&str, Regex, &str)>> = LazyLock::new(|| {
    let respellings = [
        ("<lambda", r"<lambda_\w+>", "{lambda#1}"),
        ("<unnamed", r"<unnamed-[^>]*>", "{unnamed type#1}"),
        ("[", r"([^\]])(\[\d+\])", "$1 $2"),
    ];
    respellings
        .map(|(sign, pattern, with)| (sign, Regex::new(pattern).expect("a valid pattern"), with))
        .into()
});

pub struct Microsoft;

impl Abi for Microsoft {
    fn demangle(&self, symbol: &str) -> Option<String> {
        // A descriptor's type is written as a variable's would be.
        let flags =
            if self.role(symbol) == Role::TypeName { Flags::empty() } else { Flags::NO_VARIABLE_TYPE };
        read(symbol, flags)
    }

    /// The demangler would drop the return types among parameters and template arguments too.
    fn signature(&self, symbol: &str) -> Option<String> {
        let (whole, short) =
            (self.demangle(symbol)?, read(symbol, Flags::NO_VARIABLE_TYPE | Flags::NO_RETURN_TYPE)?);
        let name = shortened(&short).0;
        let start = whole.find(&format!("{name}("));
        let signature = start
            .map(|start| &whole[start..])
            .filter(|it| it.matches('(').count() == it.matches(')').count());
        Some(signature.unwrap_or(&short).to_owned())
    }

    fn name(&self, symbol: &str) -> Option<String> {
        Some(shortened(&self.signature(symbol)?).0.to_owned())
    }

    fn role(&self, symbol: &str) -> Role {
        static LOCAL: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^\?(\?_B|[^?@]+@)\?(\d|[A-P]+@)\?\?").expect("a valid pattern"));
        match symbol.as_bytes() {
            [b'?', b'?', b'_', b'7' | b'8', ..] => Role::VirtualTable,
            [b'?', b'?', b'_', b'R', b'0', ..] => Role::TypeName,
            _ if LOCAL.is_match(symbol) => Role::LocalStatic,
            _ => Role::Other,
        }
    }

    /// Each ends in `@`, and nothing marks its start among the codes before it.
    fn identifiers<'a>(&self, symbol: &'a str) -> Vec<&'a str> {
        let words = symbol.split('@').filter_map(|part| part.rsplit(['?', '<', '>']).next());
        // No code has a small letter.
        let ends = |word: &'a str| {
            let latest = word.find(|c: char| c.is_ascii_lowercase() || !c.is_ascii()).unwrap_or(word.len());
            (0..=latest).map(move |start| &word[start..])
        };
        words.flat_map(ends).filter(|word| !word.is_empty()).collect()
    }

    fn spell(&self, path: &[&str]) -> String {
        path.iter().rev().map(|name| format!("{name}@")).collect()
    }

    fn spell_template(&self, name: &str) -> String {
        format!("?${name}@")
    }

    /// A variable's name carries its type, and a member's its access too.
    fn variable_key(&self, symbol: &str) -> Option<String> {
        let (path, rest) = symbol.strip_prefix('?')?.split_once("@@")?;
        let is_plain = !path.contains(['?', '$']) && rest.starts_with(['0', '1', '2', '3']);
        is_plain.then(|| self.demangle(symbol))?
    }

    /// A digit stands for one more than itself, and the letters from A to P for hexadecimal digits.
    fn last_number(&self, symbol: &str) -> Option<u64> {
        let digits = symbol.rsplit_once("$0")?.1.split('@').next()?;
        match digits.as_bytes() {
            [digit @ b'0'..=b'9'] => Some(u64::from(digit - b'0') + 1),
            letters => letters.iter().try_fold(0u64, |number, letter| {
                (b'A'..=b'P').contains(letter).then(|| number << 4 | u64::from(letter - b'A'))
            }),
        }
    }
}

/// A catch block or a clean-up is a function of its own. This gives the one that it was written in.
pub fn function_around(symbol: &str) -> &str {
    let handler = ["?catch$", "?dtor$"].iter().find_map(|start| symbol.strip_prefix(start));
    handler.and_then(|rest| rest.split_once("@?0?")?.1.strip_suffix("@4HA")).unwrap_or(symbol)
}

/// Runs a demangler where it cannot overflow the stack.
pub fn with_room_for(symbol: &str, demangle: impl FnOnce() -> Option<String> + Send) -> Option<String> {
    match symbol.len() {
        ..=SHORT_NAME => demangle(),
        length if length > LONGEST_NAME => None,
        length => std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(length * STACK_FOR_A_BYTE);
            thread.spawn_scoped(scope, demangle).ok()?.join().ok()?
        }),
    }
}

fn read(symbol: &str, flags: Flags) -> Option<String> {
    let text = with_room_for(symbol, || undname::demangle(symbol, PLAIN | flags).ok())?;
    // A hashed name comes back as it went in.
    (!text.starts_with("??@")).then_some(())?;
    let mut text = WORDS.iter().fold(text, |text, (theirs, ours)| text.replace(theirs, ours));
    for (sign, pattern, with) in PATTERNS.iter() {
        if text.contains(sign) {
            text = pattern.replace_all(&text, *with).into_owned();
        }
    }
    Some(if text.contains('`') { with_plain_scopes(text) } else { text })
}

/// Turns `` `int f()'::`2'::n `` into `f()::n`.
fn with_plain_scopes(mut text: String) -> String {
    static SCOPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"`([^`']*)'::`\d+'").expect("a valid pattern"));
    while let Some(scope) = SCOPE.captures(&text) {
        let (range, function) = (scope.get(0).map_or(0..0, |it| it.range()), &scope[1]);
        let mut depth = 0;
        let name = shortened(function).0.split("operator").next().unwrap_or_default();
        let return_type = name.bytes().rposition(|byte| {
            depth += i32::from(b">)}".contains(&byte)) - i32::from(b"<({".contains(&byte));
            depth == 0 && byte == b' '
        });
        let function = function[return_type.map_or(0, |end| end + 1)..].to_owned();
        text.replace_range(range, &function);
    }
    text
}

#[test]
fn both_manglings_name_the_same_things() {
    use crate::binary::names::{entity, signature, type_name};
    for (itanium, microsoft) in [
        ("_ZNK5Scene4drawEPKcRKS_", "?draw@Scene@@QEBAHPEBDAEBV1@@Z"),
        ("_ZN5SceneixEi", "??AScene@@QEAAHH@Z"),
        ("_ZN5SceneD1Ev", "??1Scene@@UEAA@XZ"),
        ("_ZN2ns4hookE", "?hook@ns@@3P6AXH@_EEA"),
        ("_ZZN2ns1fEvE1n", "?n@?1??f@ns@@YAHXZ@4HA"),
        ("_Z5applyPFiiEx", "?apply@@YA?A?<auto>@@P6AHH@Z_J@Z"),
        ("_Z4fillRA3_i", "?fill@@YAPEADAEAY02H@Z"),
        ("_ZN3BoxIiE5countE", "?count@?$Box@H@@2HA"),
    ] {
        assert_eq!((signature(microsoft), entity(microsoft)), (signature(itanium), entity(itanium)));
    }
    assert_eq!([".?AUBoom@ns@@.livecpp.3", ".PEAD", ".H"].map(type_name), ["ns::Boom", "char*", "int"]);
    let numbers =
        ["A@", "2", "BB@"].map(|it| Microsoft.last_number(&format!("?f@@YAXPEAU?$Fact@H$0{it}@@@Z")));
    assert_eq!(numbers, [0, 3, 17].map(Some));
}

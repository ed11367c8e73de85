//! How C++ names are spelled in C#.

use std::collections::BTreeSet;

const KEYWORDS: &str = "abstract as base bool break byte case catch char checked class const continue decimal \
    default delegate do double else enum event explicit extern false finally fixed float for foreach goto if \
    implicit in int interface internal is lock long namespace new null object operator out override params private \
    protected public readonly ref return sbyte sealed short sizeof stackalloc static string struct switch this throw \
    true try typeof uint ulong unchecked unsafe ushort using virtual void volatile while \
    async await dynamic extension file nint nuint partial record required scoped var";

/// What generated classes use without a qualifier, or inherit.
pub const RESERVED: &str = "Adopt Callbacks Classes CreateWrapper Disown Dispose Finalize GC Globals Interop IntPtr \
    IsDisposed IsOwner Native NativeArray NativeClass NativeException NativeObject NativePointer Shim System Wrap";

/// Each with its method as a binary operator, and as a unary one.
const OPERATORS: &[(&str, &str, &str)] = &[
    ("+", "OpAdd", "OpPlus"),
    ("-", "OpSubtract", "OpNegate"),
    ("*", "OpMultiply", "OpDereference"),
    ("/", "OpDivide", ""),
    ("%", "OpRemainder", ""),
    ("&", "OpAnd", "OpAddress"),
    ("|", "OpOr", ""),
    ("^", "OpXor", ""),
    ("<<", "OpShiftLeft", ""),
    (">>", "OpShiftRight", ""),
    ("==", "OpEqual", ""),
    ("!=", "OpNotEqual", ""),
    ("<", "OpLess", ""),
    (">", "OpGreater", ""),
    ("<=", "OpLessOrEqual", ""),
    (">=", "OpGreaterOrEqual", ""),
    ("!", "", "OpNot"),
    ("~", "", "OpComplement"),
    ("++", "OpPostIncrement", "OpIncrement"),
    ("--", "OpPostDecrement", "OpDecrement"),
    ("->", "", "OpArrow"),
    ("[]", "OpIndex", ""),
    ("=", "Assign", ""),
];

/// The symbol of a function such as `operator+`.
pub fn operator_symbol(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("operator")?;
    rest.starts_with(|first: char| !first.is_alphanumeric() && first != '_').then(|| rest.trim())
}

/// The method's name, and the symbol if C# may have it too.
pub fn operator(symbol: &str, operands: usize) -> Option<(String, Option<&'static str>)> {
    if symbol == "()" {
        return Some(("Invoke".to_owned(), None));
    }
    let find = |symbol: &str| OPERATORS.iter().find(|it| it.0 == symbol);
    let Some(&(symbol, binary, unary)) = find(symbol) else {
        return Some((format!("{}Assign", find(symbol.strip_suffix('=')?)?.1), None));
    };
    let name = if operands == 1 { unary } else { binary };
    (!name.is_empty()).then(|| (name.to_owned(), Some(symbol)))
}

/// `get_size` and `getSize` are `GetSize`. A name with no small letter stays.
pub fn capitalised(name: &str) -> String {
    if !name.contains(char::is_lowercase) && name.contains(char::is_uppercase) {
        return word(name);
    }
    let parts = name.split(|it: char| !it.is_alphanumeric()).map(|part| with_first(part, str::to_uppercase));
    word(&parts.collect::<String>())
}

/// These never start with an underscore, which generated locals do.
pub fn parameter(name: &str, position: usize, taken: &mut BTreeSet<String>) -> String {
    let name = with_first(&capitalised(name), str::to_lowercase);
    let name = if name.starts_with(char::is_alphabetic) { name } else { format!("arg{position}") };
    escaped(&claim(&name, taken))
}

/// Takes the name, with underscores after it if it is taken.
pub fn claim(name: &str, taken: &mut BTreeSet<String>) -> String {
    let name = avoiding(name, taken);
    taken.insert(name.clone());
    name
}

pub fn avoiding(name: &str, taken: &BTreeSet<String>) -> String {
    let mut name = name.to_owned();
    while taken.contains(&name) {
        name.push('_');
    }
    name
}

pub fn reserved() -> BTreeSet<String> {
    RESERVED.split(' ').map(String::from).collect()
}

pub fn escaped(name: &str) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { format!("@{name}") } else { name.to_owned() }
}

/// Any text as an identifier.
pub fn word(text: &str) -> String {
    let word = text.replace(|it: char| !it.is_alphanumeric(), "_");
    if word.starts_with(|first: char| !first.is_numeric()) { word } else { format!("_{word}") }
}

fn with_first(text: &str, change: fn(&str) -> String) -> String {
    let (first, rest) = text.split_at(text.chars().next().map_or(0, char::len_utf8));
    change(first) + rest
}

#[test]
fn names_are_capitalised_and_keep_their_acronyms() {
    let names =
        ["get_size", "getSize", "parseXML", "MAX_DEPTH", "x", "_2d", "b2Dot", "größe"].map(capitalised);
    assert_eq!(names, ["GetSize", "GetSize", "ParseXML", "MAX_DEPTH", "X", "_2d", "B2Dot", "Größe"]);
    let mut taken = BTreeSet::new();
    let parameters = ["body_a", "bodyA", "", "_in", "N"].map(|name| parameter(name, 2, &mut taken));
    assert_eq!(parameters, ["bodyA", "bodyA_", "arg2", "@in", "n"]);
}

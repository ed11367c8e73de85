//! What differs between the two C++ ABIs in the names of symbols. A name itself tells which one it follows.

mod itanium;
mod microsoft;

pub use microsoft::function_around;
pub(super) use microsoft::with_room_for;

/// What the compiler made a symbol for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    VirtualTable,
    /// It holds the text by which two modules tell that a type is the same.
    TypeName,
    /// A static in a function, or its guard.
    LocalStatic,
    Other,
}

pub trait Abi {
    /// Spelled alike for both, and with every type that the symbol mentions. None if it cannot be read.
    fn demangle(&self, symbol: &str) -> Option<String>;
    /// With no return type.
    fn signature(&self, symbol: &str) -> Option<String>;
    /// With no parameters either.
    fn name(&self, symbol: &str) -> Option<String>;
    fn role(&self, symbol: &str) -> Role;
    /// Found without parsing the symbol, so some are chance.
    fn identifiers<'a>(&self, symbol: &'a str) -> Vec<&'a str>;
    /// A qualified name as a symbol holds it, outside any template argument.
    fn spell(&self, path: &[&str]) -> String;
    /// The start of a specialisation's name.
    fn spell_template(&self, name: &str) -> String;
    /// The same for every declaration of a variable, whatever it says of type and linkage. None for other symbols.
    fn variable_key(&self, symbol: &str) -> Option<String>;
    /// Of a function whose only parameter points to a template's specialisation: its last argument, a number.
    fn last_number(&self, symbol: &str) -> Option<u64>;
}

/// A C name is read as Itanium's, which leaves it as it is.
pub fn of(symbol: &str) -> &'static dyn Abi {
    if is_microsoft(symbol) { &microsoft::Microsoft } else { &itanium::Itanium }
}

pub fn is_microsoft(symbol: &str) -> bool {
    symbol.starts_with('?')
}

pub fn is_mangled(symbol: &str) -> bool {
    symbol.starts_with("_Z") || is_microsoft(symbol)
}

pub fn role(symbol: &str) -> Role {
    of(symbol).role(symbol)
}

pub fn mentions(symbol: &str, path: &[&str]) -> bool {
    symbol.contains(&of(symbol).spell(path))
}

//! A compiled source file, cut into the functions and data that can be compared and placed one by one.

use super::identity::{Clues, Renaming, without_digits};
use super::machine::Machine;
use crate::binary::debug_types::Origin;
use crate::build::Layouts;
use crate::session::syntax::token::is_word_character;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Before a name, the slot that Windows' loader puts its address in.
pub const IMPORT_SLOT: &str = "__imp_";

#[derive(Clone)]
pub struct Contents {
    pub machine: Machine,
    pub pieces: Vec<Piece>,
    /// The pieces that list what runs before `main`.
    pub start_up: Vec<usize>,
    pub layouts: Layouts,
    pub clues: Clues,
    /// The qualified name of each variable outside functions and classes, even if the optimiser has dropped it.
    pub declared: BTreeSet<String>,
    /// The imports that may stay undefined.
    pub optional: HashSet<String>,
    by_name: HashMap<String, usize>,
    /// How the compiler spelled the names that have been changed.
    spellings: HashMap<String, String>,
}

#[derive(Clone, Default)]
pub struct Piece {
    pub kind: Kind,
    /// Empty for a literal, a jump table or a clone: its users are compared by its content, and carry a copy.
    pub names: Vec<Name>,
    /// The function that the compiler cloned or split to make this one.
    pub origin: Option<String>,
    /// It is the body of a coroutine, whose frames point to this very copy.
    pub is_coroutine: bool,
    /// Shorter than `size` where the rest is zeros.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub alignment: u64,
    pub references: Vec<Reference>,
    /// A variable's type, or what a function's name leaves out of its type.
    pub shape: Option<String>,
    /// For one that is only compared: the piece that is placed for it, and where it lies in that.
    pub view_of: Option<(usize, u64)>,
    /// Some caller in the file has a copy of this function's body.
    pub is_inlined: bool,
    /// Its bytes are those of its stand-in, which `initialise` wrote.
    pub is_adopted: bool,
    pub declaration: Option<Declaration>,
}

/// What the source says of a variable or a constant.
#[derive(Clone)]
pub struct Declaration {
    pub name: String,
    /// The own name of the class or function that it lies in.
    pub class: Option<String>,
    pub function: Option<String>,
    pub origin: Option<Origin>,
    pub is_const: bool,
    /// It is a pointer to constant text, or an array of those.
    pub holds_text: bool,
    /// The members of its class, if another class with the same would serve as well.
    pub structure: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Code,
    #[default]
    Constant,
    /// One function's entry in the table that exceptions are unwound by.
    Unwinding,
    Variable,
    ThreadLocal,
}

#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub offset: u64,
    pub size: u64,
    pub scope: Scope,
    /// Not even `-fvisibility=default` lets another module replace it.
    pub is_hidden: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    File,
    /// Each file that uses it has a copy, and the linker keeps one.
    Inline,
    Program,
}

#[derive(Clone)]
pub struct Reference {
    pub offset: u64,
    /// The format's number for the relocation.
    pub kind: u32,
    pub role: Role,
    pub target: Target,
    /// Where the symbol lies in the target.
    pub at: u64,
    pub addend: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Call,
    Address,
    /// Of a place in this very copy of a function, as in a jump table.
    Inside,
    /// No relocation: the target goes wherever this piece goes.
    Companion,
}

#[derive(Clone)]
pub enum Target {
    Piece(usize),
    Import(String),
}

impl Contents {
    pub fn new(machine: Machine, pieces: Vec<Piece>, start_up: Vec<usize>) -> Self {
        let (layouts, clues, declared, optional, by_name, spellings) = Default::default();
        Self { machine, pieces, start_up, layouts, clues, declared, optional, by_name, spellings }.indexed()
    }

    /// After a change to the names.
    pub fn indexed(self) -> Self {
        let names =
            self.pieces.iter().enumerate().flat_map(|(index, it)| it.names.iter().map(move |it| (it, index)));
        Self { by_name: names.map(|(name, index)| (name.text.clone(), index)).collect(), ..self }
    }

    pub fn renamed(mut self, Renaming { names, pasted, .. }: &Renaming) -> Self {
        let rename = |name: &mut String| _ = names.get(name).map(|new| name.clone_from(new));
        for piece in &mut self.pieces {
            piece.names.iter_mut().map(|it| &mut it.text).chain(&mut piece.origin).for_each(rename);
        }
        self.declared = self.declared.into_iter().map(|it| names.get(&it).cloned().unwrap_or(it)).collect();
        self.spellings = names.iter().map(|(spelled, name)| (name.clone(), spelled.clone())).collect();
        if !pasted.is_empty() {
            let respell = |text: &str| {
                String::from_iter(text.split_inclusive(|it| !is_word_character(it)).map(|part| {
                    let is_pasted = pasted.contains(part.trim_end_matches(|it| !is_word_character(it)));
                    if is_pasted { without_digits(part) } else { part.to_owned() }
                }))
            };
            self.layouts.respell(respell);
            self.pieces.iter_mut().flat_map(|it| &mut it.shape).for_each(|shape| *shape = respell(shape));
        }
        Self { clues: Clues::default(), ..self }.indexed()
    }

    /// As this compile had it.
    pub fn spelled<'a>(&'a self, name: &'a str) -> &'a str {
        self.spellings.get(name).map_or(name, |it| it)
    }

    /// The target's name if it has one, and the offset from that.
    pub fn label<'a>(&'a self, reference: &'a Reference) -> (Option<&'a str>, i64) {
        let offset = reference.at.cast_signed() + reference.addend;
        match &reference.target {
            Target::Import(name) => (Some(name), offset),
            Target::Piece(index) => match self.pieces[*index].names.first() {
                Some(name) => (Some(&name.text), offset - name.offset.cast_signed()),
                None => (None, offset),
            },
        }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Each piece that has a name, with its first.
    pub fn named(&self) -> impl Iterator<Item = (usize, &Piece, &Name)> {
        self.pieces.iter().enumerate().filter_map(|(index, piece)| Some((index, piece, piece.names.first()?)))
    }

    /// The references of a piece, and of the nameless ones that it carries.
    pub fn uses(&self, piece: usize) -> Vec<&Reference> {
        let (mut waiting, mut seen, mut found) = (vec![piece], HashSet::from([piece]), Vec::new());
        while let Some(next) = waiting.pop() {
            found.extend(&self.pieces[next].references);
            let targets = self.pieces[next].references.iter().filter_map(Reference::piece);
            waiting.extend(targets.filter(|&it| self.pieces[it].names.is_empty() && seen.insert(it)));
        }
        found
    }

    /// For each named piece, the other named ones that use it.
    pub fn users(&self) -> HashMap<usize, Vec<(usize, Role)>> {
        let mut users = HashMap::<_, Vec<_>>::new();
        for user in self.named().map(|(index, ..)| index).chain(self.start_up.iter().copied()) {
            for reference in self.uses(user) {
                if let Some(used) = reference.piece().filter(|&used| used != user) {
                    users.entry(used).or_default().push((user, reference.role));
                }
            }
        }
        users
    }
}

impl Piece {
    pub fn is_variable(&self) -> bool {
        matches!(self.kind, Kind::Variable | Kind::ThreadLocal)
    }

    /// Takes a symbol that the file defines here. The compiler numbers or reshapes some as it pleases, so that
    /// the same name need not mean the same thing in the next version.
    pub fn add_name(&mut self, name: Name) {
        const MADE_UP: &[&str] = &[
            "_GLOBAL__",
            "_Z41__static_initialization_and_destruction",
            "__cxx_global_",
            "__tcf_",
            "GCC_except_table",
        ];
        let text = &name.text;
        if text.is_empty() || text.starts_with(['.', '$']) || MADE_UP.iter().any(|it| text.starts_with(it)) {
            return;
        }
        match text.split_once('.').filter(|_| !self.is_variable()) {
            Some((origin, _)) if self.kind == Kind::Code => {
                self.origin = Some(origin.to_owned());
                self.is_coroutine = text.ends_with(".actor") || text.ends_with(".resume");
            }
            Some(_) => {}
            None => {
                self.names.push(name);
                self.names.sort_by(|one, other| (one.offset, &one.text).cmp(&(other.offset, &other.text)));
            }
        }
    }
}

impl Reference {
    pub fn piece(&self) -> Option<usize> {
        if let Target::Piece(index) = self.target { Some(index) } else { None }
    }

    pub fn companion(piece: usize) -> Self {
        Self { offset: 0, kind: 0, role: Role::Companion, target: Target::Piece(piece), at: 0, addend: 0 }
    }
}

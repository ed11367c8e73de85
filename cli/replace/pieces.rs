//! A compiled source file, cut into the functions and data that can be compared and placed one by one.

use super::machine::Machine;
use crate::build::Layouts;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// Before a name, the slot that Windows' loader puts its address in.
pub const IMPORT_SLOT: &str = "__imp_";

pub struct Contents {
    pub machine: Machine,
    pub pieces: Vec<Piece>,
    /// The pieces that list what runs before `main`.
    pub start_up: Vec<usize>,
    pub layouts: Layouts,
    /// Under each function's own name, the layouts of the classes and lambdas inside it.
    pub local_types: BTreeMap<String, Vec<String>>,
    /// The qualified name of each variable outside functions and classes, even if the optimiser has dropped it.
    pub declared: BTreeSet<String>,
    /// The imports that may stay undefined.
    pub optional: HashSet<String>,
    by_name: HashMap<String, usize>,
}

#[derive(Clone, Default)]
pub struct Piece {
    pub kind: Kind,
    /// Empty for a literal, a jump table or a clone: its users are compared by its content, and carry a copy.
    pub names: Vec<Name>,
    /// The function that the compiler cloned or split to make this one.
    pub origin: Option<String>,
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
    /// For a static in a function, that function's own name.
    pub owner: String,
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
        let (layouts, local_types, declared, optional, by_name) = Default::default();
        Self { machine, pieces, start_up, layouts, local_types, declared, optional, by_name }.indexed()
    }

    /// After a change to the names.
    pub fn indexed(self) -> Self {
        let names =
            self.pieces.iter().enumerate().flat_map(|(index, it)| it.names.iter().map(move |it| (it, index)));
        Self { by_name: names.map(|(name, index)| (name.text.clone(), index)).collect(), ..self }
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
            Some((origin, _)) if self.kind == Kind::Code => self.origin = Some(origin.to_owned()),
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

//! The text of each source and header: as the host was linked with it, as the host runs it now, and as just saved.

use super::outline::Outline;
use crate::project::{Unit, is_modified_since, normalised};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

/// For each of some files, the digest of its text.
pub type Edition = HashMap<PathBuf, u64>;

/// Stand for the bytes that are not UTF-8, so that those can be written back.
const FIRST_STAND_IN: u32 = 0x10_ff00;

/// A file that was edited before livecpp first read it is in neither edition.
#[derive(Default, Serialize, Deserialize)]
pub struct Texts {
    all: HashMap<u64, Arc<str>>,
    pub linked: Edition,
    pub running: Edition,
    #[serde(skip)]
    outlines: Mutex<HashMap<u64, Option<Arc<Outline>>>>,
}

impl Texts {
    /// Must come before the file is saved again. `as_of` is when its object was compiled.
    pub fn learn(&mut self, unit: &Unit, as_of: Option<SystemTime>) {
        for input in &unit.inputs {
            if !self.running.contains_key(input)
                && let Some((text, as_of)) = self.read(input).zip(as_of)
                && !is_modified_since(input, as_of)
            {
                self.linked.insert(input.clone(), text);
                self.running.insert(input.clone(), text);
            }
        }
    }

    pub fn read(&mut self, file: &Path) -> Option<u64> {
        let bytes = std::fs::read(file).ok()?;
        let text = u64::from_le_bytes(*blake3::hash(&bytes).as_bytes().first_chunk()?);
        self.all.entry(text).or_insert_with(|| decode(&bytes).into());
        Some(text)
    }

    pub fn get(&self, text: u64) -> Option<&str> {
        self.all.get(&text).map(|it| &**it)
    }

    /// None if its brackets do not pair up.
    pub fn outline(&self, text: u64) -> Option<Arc<Outline>> {
        let mut outlines = self.outlines.lock().unwrap_or_else(PoisonError::into_inner);
        outlines.entry(text).or_insert_with(|| Outline::of(self.get(text)?).map(Arc::new)).clone()
    }

    pub fn advance(&mut self, saved: Edition) {
        // The next save is compared with these, and likely edits the same files.
        let edited = Vec::from_iter(
            saved.iter().filter(|(file, text)| self.running.get(*file) != Some(text)).map(|it| *it.1),
        );
        self.outlines
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|text, _| edited.contains(text));
        self.running.extend(saved);
    }

    /// What another livecpp could not read from the disk.
    pub fn of_edited_files(&self) -> Self {
        let is_edited = |file: &Path| self.linked.get(file) != self.running.get(file);
        let edited =
            |edition: &Edition| edition.clone().into_iter().filter(|(file, _)| is_edited(file)).collect();
        let mut all = self.all.clone();
        self.linked.iter().filter(|(file, _)| !is_edited(file)).for_each(|(_, text)| _ = all.remove(text));
        Self { all, linked: edited(&self.linked), running: edited(&self.running), ..Self::default() }
    }
}

/// The input that the debug information means. None for a header of the system's.
pub fn input_for<'a>(unit: &'a Unit, file: &Path) -> Option<&'a Path> {
    let file = normalised(file);
    // `-ffile-prefix-map` changes the start of a path.
    let shared =
        |input: &&PathBuf| input.iter().rev().zip(file.iter().rev()).take_while(|(a, b)| a == b).count();
    let likeliest = unit.inputs.iter().filter(|it| it.file_name() == file.file_name()).max_by_key(shared)?;
    let is_it =
        || file.canonicalize().map_or(true, |real| likeliest.canonicalize().is_ok_and(|it| it == real));
    (*likeliest == file || is_it()).then_some(likeliest)
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(
            chunk.invalid().iter().filter_map(|&byte| char::from_u32(FIRST_STAND_IN + u32::from(byte))),
        );
    }
    text
}

pub fn encode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match u32::from(character).checked_sub(FIRST_STAND_IN) {
            Some(byte) => bytes.push(byte as u8),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

//! A linked plugin of any format: where its definitions lie, what it still needs, and the image that the host loads.

use super::object::Data;
use anyhow::Result;
use std::collections::HashMap;

pub struct Plugin {
    pub exports: HashMap<String, Export>,
    /// What the libraries on the link line did not define.
    pub imports: Vec<Import>,
    /// The functions to call once it is loaded, in order.
    pub initialisers: Vec<u64>,
    pub data: Data,
    pub(super) file: Box<dyn Format>,
}

/// What each format does in its own way. [`Plugin`] documents it.
pub(super) trait Format: Send + Sync {
    fn extension(&self) -> &'static str;
    fn image(&self, missing: &[String]) -> Vec<u8>;
    fn uses(&self, data: &Data) -> Result<Vec<Use>>;
    fn pin(&mut self, pins: &[(&Use, Pin)]) -> Result<()>;
}

#[derive(Debug, Clone, Copy)]
pub struct Export {
    pub offset: u64,
    pub size: u64,
    /// An inline variable, a template's static, or a static in an inline function.
    pub is_weak_data: bool,
}

#[derive(Debug, Clone)]
pub struct Import {
    pub name: String,
    /// The plugin copes without it.
    pub optional: bool,
    pub thread_local: bool,
    /// Each place that holds its address, and what is added to the address there.
    pub slots: Vec<(u64, i64)>,
}

/// An import, or a copy of inline or instantiated data.
pub struct Use {
    pub name: String,
    pub is_copy: bool,
    pub is_writable: bool,
    /// Its uses were bound when the plugin was linked.
    pub is_hidden: bool,
    pub size: u64,
    /// For a thread-local: it is reached through a module number and an offset, as `-fPIC` does by default.
    pub has_general_tls_model: bool,
    /// The format's own number for it.
    pub(super) index: usize,
}

pub enum Pin {
    Address {
        address: u64,
        kind: u8,
    },
    ExecutableTls {
        offset: u64,
    },
    /// To the plugin's own copy, which no other plugin sees.
    Private,
}

impl Use {
    pub fn is_writable_copy(&self) -> bool {
        self.is_copy && self.is_writable
    }
}

impl Plugin {
    pub fn extension(&self) -> &'static str {
        self.file.extension()
    }

    /// The file to load. It loads even though nothing defines the `missing` imports yet, and runs no initialiser.
    pub fn image(&self, missing: &[String]) -> Vec<u8> {
        self.file.image(missing)
    }

    /// The symbols through which it can meet its host.
    pub fn uses(&self) -> Result<Vec<Use>> {
        self.file.uses(&self.data)
    }

    /// Settles these symbols, so that the loader does not search for them.
    pub fn pin(&mut self, pins: &[(&Use, Pin)]) -> Result<()> {
        if pins.is_empty() {
            return Ok(());
        }
        self.file.pin(pins)?;
        for (symbol, _) in pins {
            self.exports.remove(&symbol.name);
            self.imports.retain(|import| import.name != symbol.name);
        }
        Ok(())
    }
}

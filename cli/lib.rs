//! A live prompt for any C++ program. `docs/architecture.md` has the code map.

pub mod binary;

pub mod bindings;

pub mod build;

pub mod commands;

pub mod exports;

pub mod headers;

pub mod host;

pub mod os;

pub mod project;

pub mod prompt;

pub mod reach;

pub mod replace;

pub mod script;

pub mod session;

pub mod toolchain;

pub mod watcher;

mod whole_file;

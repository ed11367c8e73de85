//! Linux and macOS. `kernel` holds what differs between them.

pub mod background;
pub mod connection;
pub mod files;
pub mod group;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod kernel;
pub mod launch;
pub mod pipe;
pub mod program;
pub mod shell;
pub mod signals;
pub mod stdio;

pub use kernel::process;

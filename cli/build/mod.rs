//! Turns source into objects and objects into plugins. Building never touches a session or a host.

mod builder;
pub(crate) mod cache;
pub(crate) mod depfile;
mod embedded;
mod empty_host;
mod inputs;
mod libraries;
mod pch;
pub(crate) mod process;
pub(crate) mod progress;
mod step;
mod workspace;

pub use builder::{Builder, Compiled, Source};
pub use empty_host::empty_host;
pub use inputs::Inputs;
pub use libraries::link_libraries;
pub use process::{Cancel, Cancelled};
pub use progress::set_verbose;
pub use workspace::Workspace;

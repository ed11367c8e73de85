//! Turns source into objects and objects into plugins. Building never touches a session or a host.

pub(crate) mod asked_headers;
mod builder;
pub(crate) mod cache;
pub(crate) mod depfile;
pub(crate) mod embedded;
mod empty_host;
mod inputs;
pub(crate) mod layouts;
mod libraries;
mod optimiser;
mod pch;
pub(crate) mod process;
pub(crate) mod progress;
mod snapshot;
mod step;
mod trial;
mod workspace;

pub use builder::{Builder, Compiled, Source};
pub use empty_host::empty_host;
pub use inputs::Inputs;
pub(crate) use layouts::Layouts;
pub use libraries::link_libraries;
pub use optimiser::Optimiser;
pub(crate) use pch::{include_line, is_installed};
pub use process::{Cancel, Cancelled};
pub use progress::set_verbose;
pub(crate) use snapshot::Snapshot;
pub(crate) use step::find_ninja;
pub use step::{LIST_INPUTS, Step};
pub(crate) use trial::Trial;
pub use workspace::Workspace;

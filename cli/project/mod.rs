//! The user's project: its settings, its builds, and how a host was built.

mod build_dir;
mod cmake;
mod cmake_host;
mod compile_commands;
mod dependencies;
mod description;
mod file_api;
mod host_build;
mod launchable;
pub mod scaffold;
mod seed;
pub mod settings;
mod targets;
mod units;
mod user_build;
mod warden;

pub use cmake::find_cmake;
pub use dependencies::{is_modified_since, normalised};
pub use description::{Description, Exports};
pub use host_build::{HostBuild, UnknownFlags};
pub use launchable::{Project, upwards};
pub use units::{Unit, units};

/// The header that lists what a project's prompt precompiles.
pub const PRELUDE_FILE: &str = "livecpp_prelude.h";

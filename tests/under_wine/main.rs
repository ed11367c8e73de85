//! livecpp's own Windows build, under Wine. `cargo xtask ci foreign` builds this for both systems, and runs it.

#[cfg(target_os = "linux")]
mod commands;
#[cfg(windows)]
mod hosts;
#[cfg(target_os = "linux")]
#[path = "../support/mod.rs"]
mod support;

//! Hosts for other systems and processors, built and run from Linux.
#![cfg(target_os = "linux")]

mod aarch64;
mod macos;
mod msvc;
mod windows;

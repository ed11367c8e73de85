//! The real binary, with real compilers and hosts. One program holds the tests, so that it is linked once.
//!
//! A test that needs Wine, QEMU or .NET lies in a module named `everywhere`, which `cargo xtask ci` leaves to
//! `cargo xtask ci everywhere`.

mod build;
mod commands;
mod console;
mod csharp;
mod everywhere;
mod example;
mod exports;
mod front_ends;
mod generated_programs;
mod headers;
mod init;
mod interactive;
mod linking;
mod main_job;
mod printing;
mod projects;
mod protection;
mod reach;
mod reactor;
mod reading;
mod ready_made;
mod replace;
mod scripts;
mod shortcuts;
mod speed;
mod support;
mod survival;
mod transcripts;

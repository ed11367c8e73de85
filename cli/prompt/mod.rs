//! The front ends (terminal, pipe, JSON), and the one evaluator under them.

mod ahead;
mod backtrace;
mod commands;
mod compiling;
mod completion;
mod connection;
pub mod console;
mod diagnostics;
mod evaluator;
mod files;
mod headers;
mod host_log;
mod interrupts;
pub mod json;
mod lines;
pub mod pipe;
mod prepare;
mod reply;
mod restart;
mod settings;
mod start;
pub mod terminal;

pub use diagnostics::Reporter;
pub use evaluator::Evaluator;
pub use reply::Failure;
pub use start::{Log, Options, Target};

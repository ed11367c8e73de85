//! The front ends (terminal, pipe, JSON), and the one evaluator under them.

mod ahead;
mod backtrace;
mod batches;
mod commands;
mod compiling;
mod complete;
mod connection;
pub mod console;
mod debugger;
mod diagnostics;
mod edit;
mod evaluator;
mod files;
mod help;
mod highlight;
mod interrupts;
pub mod json;
#[cfg(feature = "jupyter")]
pub mod kernel;
mod lines;
pub mod pipe;
mod prepare;
pub mod proofs;
mod replacing;
mod reply;
mod restart;
mod settings;
mod sharing;
mod standard_headers;
mod start;
mod startup;
pub mod terminal;
pub mod watching;

pub use diagnostics::Reporter;
pub use evaluator::Evaluator;
pub use reply::Failure;
pub use start::{Log, Options, Target};

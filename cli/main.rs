mod bundled_tools;

use clap::Parser;
use std::io::Write;
use std::process::ExitCode;

fn main() -> ExitCode {
    if let Some(path) = bundled_tools::search_path() {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var("PATH", path) };
    }
    match livecpp::commands::Cli::parse().run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            // The error may be that stderr cannot be written.
            let _ = writeln!(anstream::stderr(), "{}", livecpp::prompt::Failure::from(error).report);
            ExitCode::from(2)
        }
    }
}

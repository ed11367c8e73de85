use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    match livecpp::commands::Cli::parse().run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            anstream::eprintln!("{}", livecpp::prompt::Failure::from(error).report);
            ExitCode::from(2)
        }
    }
}

//! Reads a command line as the shell does.

/// The words of a command that a build system has written for this system.
pub fn words(command: &str) -> anyhow::Result<Vec<String>> {
    Ok(shell_words::split(command)?)
}

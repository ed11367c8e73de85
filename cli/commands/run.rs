//! `livecpp run`.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::script::{self, Settings};

const FLAGS: &str = "\
Flags, before FILE or in a line `// livecpp: FLAGS` of the script:
  -I DIR, -D NAME[=VALUE], -L DIR, -l NAME, -O2 and the compiler's other flags
  --compiler NAME   The compiler, such as clang++ or tcc
  --std STANDARD    The standard, such as c++20 or c11
  --pkg PACKAGE     Add the flags that pkg-config gives
  -x c|c++          The language. Default: C if FILE ends in .c, else C++";

#[derive(clap::Args)]
#[command(override_usage = "livecpp run [FLAGS] <FILE> [ARGS]...", after_help = FLAGS)]
pub struct Arguments {
    /// The script, or - for stdin. All that follows it is the script's
    #[arg(value_name = "FILE", required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

/// Returns only if the script does not start.
pub fn run(arguments: Arguments) -> Result<bool> {
    let (mut settings, mut words) = (Settings::default(), arguments.words.into_iter());
    let name = loop {
        let word = words.next().context("there is no script after the flags; name a C or C++ file")?;
        if !word.as_encoded_bytes().starts_with(b"-") || word == "-" {
            break word;
        }
        let mut is_text = word.to_str().is_some();
        let values = words.by_ref().inspect(|value| is_text &= value.to_str().is_some());
        let flag = word.to_string_lossy();
        settings.take(
            &flag,
            &mut values.map(|value| value.to_string_lossy().into_owned()),
            Path::new("."),
        )?;
        ensure!(is_text, "the flag {flag} holds bytes that are not UTF-8; write them as escapes");
    };
    let given = Path::new(&name);
    let (file, text) = if name == "-" {
        (std::path::absolute("stdin")?, script::read(std::io::stdin(), given)?)
    } else {
        let text = script::read(fs_err::File::open(given)?, given)?;
        // Its headers lie beside the file that a link leads to. A pipe has no such place.
        let real = dunce::canonicalize(given).ok().filter(|real| real.is_file());
        (real.map_or_else(|| std::path::absolute("stdin"), Ok)?, text)
    };
    let program = script::program(&file, &text, &settings)?;
    anstream::eprint!("{}", program.messages);
    let Some(path) = program.path else { return Ok(false) };
    let error = crate::os::program::hand_over(&path, &name, words.as_slice());
    Err(error).with_context(|| format!("cannot start the program built from {}", given.display()))
}

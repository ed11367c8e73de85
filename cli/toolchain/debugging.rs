//! What a debugger needs of a plugin, beyond the line tables that each one has.

use super::Toolchain;
use crate::os::group::OWN_FOLDER;
use std::path::Path;

/// What debug information gives as the folder of a submission's text. It has room for the real path.
pub fn source_folder_placeholder() -> String {
    format!("{:_<255}", "/livecpp-typed-text")
}

impl Toolchain {
    /// Describes variables and types too, which slows each compile.
    pub fn describing_locals(self, describes_locals: bool) -> Toolchain {
        Toolchain { describes_locals, ..self }
    }

    /// They come after the family's flags, which they override.
    pub(super) fn debugging_flags(&self) -> Vec<String> {
        let has_one_name = Path::new(OWN_FOLDER).is_absolute();
        let folder =
            has_one_name.then(|| format!("-fdebug-prefix-map={OWN_FOLDER}={}", source_folder_placeholder()));
        // clang would leave out a class that some library's debug information might describe.
        let locals: &[&str] = if self.is_clang() { &["-g2", "-fstandalone-debug"] } else { &["-g2"] };
        let locals = locals.iter().filter(|_| self.describes_locals).map(|flag| flag.to_string());
        folder.into_iter().chain(locals).filter(|_| !self.is_microsoft()).collect()
    }
}

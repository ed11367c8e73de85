//! Has a compiled submission share the objects of its headers with the session and the host.

use super::compiling::Way;
use super::prepare::Engine;
use crate::binary::{Pin, Plugin};
use crate::build::{Inputs, Source};
use crate::reach::HeaderObjects;
use crate::session::symbols::headers::{Circumstances, Obstacle, Sharing};
use anyhow::Result;
use goblin::elf::sym::STT_OBJECT;

impl Engine {
    /// `share` is the draft's or the batch's own part of the work.
    pub(super) fn share_headers(
        &self,
        (source, inputs): (&Source, &Inputs),
        is_hot: bool,
        way: Way,
        share: impl FnOnce(Circumstances) -> Result<Sharing, Obstacle>,
    ) -> Result<Sharing, Obstacle> {
        let host = HeaderObjects::new(self.context(way), source, inputs);
        let edition = &self.known_headers.first_readings.edition(inputs);
        let is_last_word = !self.optimises(is_hot);
        let is_optimised = !is_last_word || way.builder.toolchain().optimises();
        share(Circumstances {
            host: &host,
            edition,
            is_optimised,
            is_last_word,
            has_lambda: false,
            has_priority: false,
        })
    }

    /// clang leaves out a static that nothing uses, so a header's would be initialised by the line that first does. The
    /// flags cost a line its waiting compiler, and the standard's own headers, such as `<regex>`, need none.
    pub(super) fn flags_for(&self, source: &Source) -> &'static [&'static str] {
        let is_standard = |name: &str| {
            name.trim().trim_matches(['<', '>']).chars().all(|c| c.is_ascii_lowercase() || c == '_')
        };
        if source.includes().all(is_standard) { &[] } else { self.builder.toolchain().keep_statics_flags() }
    }

    /// What must follow the source. GCC takes it that no pointer leads to a static whose address its file never takes.
    pub(super) fn addresses_to_take(&self, sharing: &Sharing, is_hot: bool) -> Option<String> {
        let toolchain = self.builder.toolchain();
        let is_at_risk = !toolchain.is_clang() && (self.optimises(is_hot) || toolchain.optimises());
        let addresses =
            String::from_iter(sharing.statics.iter().map(|name| format!("__builtin_addressof({name}), ")));
        (is_at_risk && !addresses.is_empty()).then(|| {
            format!(
                "\nLIVECPP_USED static const volatile void* const livecpp_addresses[] = {{ {addresses} }};\n"
            )
        })
    }
}

/// Binds the symbols that mean the host's objects.
pub fn pin(plugin: &mut Plugin, addresses: &[(String, u64)]) -> Result<()> {
    let uses = if addresses.is_empty() { Vec::new() } else { plugin.uses()? };
    let pins = uses.iter().filter_map(|symbol| {
        let (_, address) = addresses.iter().find(|(name, _)| *name == symbol.name)?;
        Some((symbol, Pin::Address { address: *address, kind: STT_OBJECT }))
    });
    plugin.pin(&Vec::from_iter(pins))
}

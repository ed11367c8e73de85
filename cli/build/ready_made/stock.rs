//! One set of ready-made functions: a precompiled header that tells the compiler they exist, and their code.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow};

use super::calls;
use super::goods::{Contents, Goods, HEADER, STREAM_WRITE, header, in_namespace};
use crate::binary::{Object, Plugin};
use crate::build::Cancel;
use crate::build::cache::{Cache, Key};
use crate::build::compilers::{Compilers, Layer};
use crate::build::linker::{Libraries, PluginLinker};

const WARM_UP_CALLS: usize = 40;

pub struct Stock {
    pub contents: Contents,
    pub layer: Arc<Layer>,
    /// With its functions renamed.
    object: Vec<u8>,
    /// Linked ahead of the Enter that needs it.
    plugin: Mutex<Option<Plugin>>,
    warm_up: OnceLock<String>,
}

/// What the cache has beside the object: the contents, and the name of the precompiled header's entry.
type Index = (Contents, String);

impl Stock {
    pub fn of(
        Goods { contents, object, layer }: Goods,
        compilers: &Compilers,
        cancel: &Cancel,
    ) -> Result<Stock> {
        let precompile = || -> Result<Layer> {
            let layer = Layer::empty(HEADER, &header(&contents, compilers), None, compilers)?;
            layer.precompile(&["-w"], compilers, cancel)?.map_err(|messages| anyhow!(messages))?;
            Ok(layer)
        };
        let layer = layer.map_or_else(precompile, Ok)?;
        Ok(Self::new(contents, object, layer))
    }

    /// What an earlier prompt left for the very same precompiled header.
    pub fn stored(compilers: &Compilers, cache: &Cache) -> Option<Stock> {
        let ((contents, file), object) = cache.get::<Index>(&index_key(compilers)?)?;
        let layer = Layer::empty(HEADER, &header(&contents, compilers), None, compilers).ok()?;
        std::fs::hard_link(cache.file(&file_key(&file))?, layer.file()).ok()?;
        Some(Self::new(contents, object, layer))
    }

    fn new(contents: Contents, object: Vec<u8>, layer: Layer) -> Stock {
        Stock { contents, layer: Arc::new(layer), object, plugin: Mutex::default(), warm_up: OnceLock::new() }
    }

    /// Takes the place of what the cache had.
    pub fn store(&self, compilers: &Compilers, cache: &Cache) -> Result<()> {
        let index = index_key(compilers).context("the file system does not tell when a file was made")?;
        let earlier = cache.get::<Index>(&index).map(|((_, file), _)| file_key(&file));
        let link = self.layer.file().with_file_name("stored");
        fs_err::hard_link(self.layer.file(), &link)?;
        let file = Key::of("ready-made-file", &link).to_string();
        cache.put_file(&file_key(&file), &link)?;
        cache.put(&index, &(&self.contents, file), &self.object);
        earlier.iter().for_each(|key| cache.remove(key));
        Ok(())
    }

    /// Source that has a waiting compiler load, from the headers, what the next line is likely to use.
    pub fn warm_up(&self) -> &str {
        self.warm_up.get_or_init(|| {
            let latest = self.contents.calls.iter().rev().take(WARM_UP_CALLS);
            let calls: String = latest.filter_map(|call| Some(calls::use_of(call)?.call)).collect();
            let quiet = "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"";
            let function = format!("inline void livecpp_warm_up() {{ {STREAM_WRITE} {calls} }}");
            format!("{quiet}\n{}#pragma clang diagnostic pop\n", in_namespace(&function))
        })
    }

    pub fn link_ahead(&self, linker: &PluginLinker, cancel: &Cancel) -> Result<()> {
        let plugin = self.plugin(linker, cancel)?;
        *self.plugin.lock().unwrap_or_else(PoisonError::into_inner) = Some(plugin);
        Ok(())
    }

    pub fn plugin(&self, linker: &PluginLinker, cancel: &Cancel) -> Result<Plugin> {
        if let Some(plugin) = self.plugin.lock().unwrap_or_else(PoisonError::into_inner).take() {
            return Ok(plugin);
        }
        let mut plugin = linker.link_alone(
            Object::parse(self.object.clone())?.without_prelude()?,
            Libraries::All,
            cancel,
        )?;
        // They are the prelude's, which other plugins run.
        plugin.initialisers.clear();
        Ok(plugin)
    }
}

fn file_key(name: &str) -> Key {
    Key::of("ready-made", &name)
}

/// A header that is chained to another fits that very file, and no other build of the same source.
fn index_key(compilers: &Compilers) -> Option<Key> {
    Some(Key::of(
        "ready-made-index",
        &(&compilers.pch.key, compilers.pch.birth()?, header(&Contents::default(), compilers)),
    ))
}

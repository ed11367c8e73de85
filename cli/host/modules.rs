//! What a host asks of the child that builds its modules. `runtime/src/modules.cpp` is the other side.

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};

use super::console::Console;
use super::wire::{MALFORMED, Reader, Reply, Request, Writer};

const VERSION: u64 = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// Answer once.
    Build,
    /// Read the file `name` and answer, and answer again whenever a save changes the result.
    Follow,
    /// Stop following.
    Forget,
}

#[derive(Clone)]
pub struct ModuleOrder {
    /// A later order with the same id replaces this one.
    pub id: u64,
    /// Comes back in each answer.
    pub serial: u64,
    pub action: Action,
    pub host_pid: u32,
    pub host_path: PathBuf,
    /// Where relative paths start.
    pub folder: PathBuf,
    pub name: PathBuf,
    pub text: Vec<u8>,
    /// As `livecpp run` takes them.
    pub flags: String,
    /// It is compiled with the host's flags and headers, and may use the host's symbols.
    pub joins_host: bool,
    pub functions: Vec<Function>,
}

/// One that the module must define.
#[derive(Clone, serde::Serialize)]
pub struct Function {
    pub name: String,
    /// The `__PRETTY_FUNCTION__` of a template whose argument is its type. Empty for any type.
    pub signature: String,
}

#[derive(Clone, Default)]
pub struct ModuleAnswer {
    pub messages: String,
    /// A file of this answer's own, which the host removes. Empty if there is no module.
    pub path: PathBuf,
    /// The same for as long as the source is, whichever functions were asked for.
    pub version: String,
    /// One for each function.
    pub symbols: Vec<String>,
}

impl Console {
    /// None once the host is gone.
    pub fn next_module_order(&self) -> Result<Option<ModuleOrder>> {
        let Some(mut order) = self.receive() else { return Ok(None) };
        ModuleOrder::read(order.expect(Reply::Module)?).map(Some)
    }

    /// Any thread may answer. If the host is gone, the next read says so.
    pub fn answer_module(&self, order: &ModuleOrder, answer: &ModuleAnswer) {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        let _ = answer.framed(order).map(|framed| self.socket.send(&framed, &[]));
    }
}

impl ModuleOrder {
    fn read(order: &mut Reader) -> Result<ModuleOrder> {
        ensure!(
            order.number()? == VERSION,
            "this program's runtime is from another version of livecpp; run `livecpp init` and build it again"
        );
        let actions = [Action::Build, Action::Follow, Action::Forget];
        Ok(ModuleOrder {
            id: order.number()?,
            serial: order.number()?,
            action: *actions.get(order.number()? as usize).context(MALFORMED)?,
            host_pid: order.number()?.try_into()?,
            host_path: order.path()?,
            folder: order.path()?,
            name: order.path()?,
            text: order.bytes()?,
            flags: order.text()?,
            joins_host: order.flag()?,
            functions: (0..order.number()?)
                .map(|_| Ok(Function { name: order.text()?, signature: order.text()? }))
                .collect::<Result<_>>()?,
        })
    }
}

impl ModuleAnswer {
    fn framed(&self, order: &ModuleOrder) -> Result<Vec<u8>> {
        let messages = &self.messages[..self.messages.floor_char_boundary(1 << 20)];
        let mut answer = Writer::new(Request::Finished);
        answer.number(order.id).number(order.serial).bytes(messages.as_bytes());
        answer.bytes(self.path.as_os_str().as_encoded_bytes()).bytes(self.version.as_bytes());
        answer.list(&self.symbols, |answer, symbol| answer.bytes(symbol.as_bytes())).framed()
    }
}

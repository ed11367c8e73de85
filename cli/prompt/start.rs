//! Gets a host running or joins one, and sets up the builder that suits it.

use crate::build::{Builder, Cancel, Workspace, empty_host};
use crate::host::{Host, Launch, Stream};
use crate::os::process;
use crate::project::settings::RunOptions;
use crate::project::{HostBuild, Project};
use crate::toolchain::{Request, Toolchain};
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Gets what a launched host prints by itself, on a background thread.
pub type Log = Arc<dyn Fn(Stream, &[u8]) + Send + Sync>;

#[derive(Clone)]
pub enum Target {
    /// The built-in host, which has no code of its own.
    Empty,
    Program(PathBuf),
    /// Built again, if it is stale, each time it starts.
    Project(Project),
    /// A running host; with no process id, the only one that listens.
    Attach(Option<u32>),
    /// The running host whose `livecpp::Console` started this process.
    Console,
}

#[derive(Clone)]
pub struct Options {
    pub target: Target,
    pub run: RunOptions,
    pub toolchain: Request,
    /// As after `-l` and `-L`.
    pub libraries: Vec<String>,
    pub library_dirs: Vec<PathBuf>,
    /// The host may draw on the terminal.
    pub terminal: bool,
    /// Deliver stderr as stdout, which keeps the two in order.
    pub merge_streams: bool,
    pub log: Log,
}

pub struct Started {
    pub host: Host,
    pub builder: Builder,
    /// The host's headers that every submission sees.
    pub prelude: Vec<PathBuf>,
    /// What would start the same program again.
    pub again: Options,
}

pub fn start(options: &Options, workspace: &Workspace, cancel: &Cancel) -> Result<Started> {
    let mut again = options.clone();
    let start_program = |program: &Path| -> Result<_> {
        let (builder, prelude) = builder_for(&HostBuild::of(program)?, options, workspace, cancel)?;
        Ok((launch(std::path::absolute(program)?, builder.toolchain(), options)?, builder, prelude))
    };
    // The file at its path may have been rebuilt since it started.
    let join = |host: Host| -> Result<_> {
        let build = HostBuild::of(&process::image(host.pid()))?;
        let (builder, prelude) = builder_for(&build, options, workspace, cancel)?;
        Ok((host, builder, prelude))
    };
    let (host, builder, prelude) = match &options.target {
        Target::Empty => {
            let toolchain = Toolchain::detect(&options.toolchain)?;
            toolchain.check_prompt()?;
            // Without one, the builds below would be in vain.
            toolchain.emulator()?;
            let (program, builder) = std::thread::scope(|scope| {
                let program = scope.spawn(|| empty_host(&toolchain));
                let builder = Builder::new(toolchain.clone(), &[], workspace, cancel);
                // The first host takes longer than the headers. This leaves an object in the cache for later.
                if let (Ok(builder), false) = (&builder, program.is_finished()) {
                    let _ = builder.compile(&Builder::support_source(), cancel);
                }
                (program.join().expect("building the empty host does not panic"), builder)
            });
            let builder = builder?;
            (launch(program?, &toolchain, options)?, builder, Vec::new())
        }
        Target::Program(program) => start_program(program)?,
        Target::Project(project) => start_program(&project.build()?)?,
        Target::Attach(pid) => {
            let pid = pid.map_or_else(only_listening_host, Ok)?;
            let (host, builder, prelude) = join(Host::attach(pid, options.merge_streams)?)?;
            again.target = Target::Program(host.executable().to_owned());
            again.run.args = process::arguments(pid)?;
            (host, builder, prelude)
        }
        Target::Console => join(Host::of_console()?)?,
    };
    Ok(Started { host, builder, prelude, again })
}

fn builder_for(
    build: &HostBuild,
    options: &Options,
    workspace: &Workspace,
    cancel: &Cancel,
) -> Result<(Builder, Vec<PathBuf>)> {
    let toolchain = Toolchain::for_host(build, &options.toolchain)?;
    toolchain.check_prompt()?;
    Ok((Builder::new(toolchain, &build.prelude, workspace, cancel)?, build.prelude.clone()))
}

fn launch(program: PathBuf, toolchain: &Toolchain, options: &Options) -> Result<Host> {
    let RunOptions { args, cwd, mut env, paused, .. } = options.run.clone();
    toolchain.complete_environment(&program, &mut env)?;
    if let Some(folder) = cwd.as_ref().filter(|folder| !folder.is_dir()) {
        bail!("the host cannot start in {}, which is not a folder; check --cwd or `cwd`", folder.display());
    }
    let launch = Launch {
        program,
        emulator: toolchain.emulator()?,
        args,
        cwd,
        env,
        paused,
        terminal: options.terminal,
    };
    Host::launch(&launch, options.merge_streams, options.log.clone())
}

fn only_listening_host() -> Result<u32> {
    let hosts = Host::listening()?;
    ensure!(
        !hosts.is_empty(),
        "no host is listening; start yours with LIVECPP_LISTEN=1, or call livecpp::listen() in it"
    );
    if let [(pid, _)] = hosts[..] {
        return Ok(pid);
    }
    let list: String =
        hosts.iter().map(|(pid, program)| format!("\n  {pid}  {}", program.display())).collect();
    bail!("several hosts are listening; choose one with --attach PID:{list}")
}

//! A job object: a process and all that it starts, which can be killed together.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation, QueryInformationJobObject,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME,
};

use super::{check, owned};

const EXIT_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub struct Job(OwnedHandle);

impl Job {
    pub fn new() -> io::Result<Job> {
        // SAFETY: both arguments are optional.
        unsafe { owned(CreateJobObjectW(null(), null())) }.map(Job)
    }

    /// Has the system kill the processes when the job is dropped, or this process ends in any way.
    pub fn ending_with_us(self) -> io::Result<Job> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (job, size) = (self.0.as_raw_handle(), size_of_val(&limits) as u32);
        // SAFETY: the structure is the one for this class.
        check(unsafe {
            SetInformationJobObject(job, JobObjectExtendedLimitInformation, (&raw const limits).cast(), size)
        })?;
        Ok(self)
    }

    /// The process waits for [`resume`], so no child of its can miss the job. Ctrl-C does not reach it.
    pub fn spawn_suspended(&self, command: &mut Command) -> io::Result<Child> {
        let mut child = command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP).spawn()?;
        // SAFETY: both handles are open.
        let assigned =
            check(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), child.as_raw_handle()) });
        assigned.inspect_err(|_| drop(child.kill()))?;
        Ok(child)
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }

    /// Gives killed processes a moment to go, since their files cannot be removed until then.
    pub fn await_end(&self) {
        let deadline = Instant::now() + EXIT_PATIENCE;
        while self.running() > 0 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn running(&self) -> u32 {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (job, size) = (self.0.as_raw_handle(), size_of_val(&counts) as u32);
        // SAFETY: the structure is the one for this class.
        unsafe {
            QueryInformationJobObject(
                job,
                JobObjectBasicAccountingInformation,
                (&raw mut counts).cast(),
                size,
                null_mut(),
            )
        };
        counts.ActiveProcesses
    }
}

/// The standard library keeps the main thread's handle to itself, so the thread is looked up.
pub fn resume(child: &Child) -> io::Result<()> {
    let mut thread = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: the handles are open, and the entry holds its size.
    unsafe {
        let threads = owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        let mut found = Thread32First(threads.as_raw_handle(), &mut thread);
        while found != 0 {
            if thread.th32OwnerProcessID == child.id() {
                let thread = owned(OpenThread(THREAD_SUSPEND_RESUME, 0, thread.th32ThreadID))?;
                check((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())?;
            }
            found = Thread32Next(threads.as_raw_handle(), &mut thread);
        }
    }
    Ok(())
}

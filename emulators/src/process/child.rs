//! One confined child process, and the commands that its stub takes.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};
use std::time::Duration;

use memmap2::MmapMut;
use nix::fcntl::{FcntlArg, SealFlag, fcntl};
use nix::libc;
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::time::{ClockId, clock_getcpuclockid};
use nix::unistd::Pid;
use phizz_platform::machine::stub::{FILE, HANDLER, Native, REGISTERS_END, Stub};
use phizz_platform::machine::{AddressSpace, PAGE};

use super::{confine, executable};
use crate::{Access, CallError, Region, memory};

/// The register file is followed by the data of system calls, and then by the stack for signals.
const SIGNAL_STACK: usize = REGISTERS_END + PAGE;
const FILE_BYTES: usize = SIGNAL_STACK + 12 * PAGE;
/// A child's descriptors for its answers and for the shared memory. Commands come on its input.
const ANSWERS: u64 = libc::STDOUT_FILENO as u64;
const SHARED: u64 = libc::STDERR_FILENO as u64;
const TICK: Duration = Duration::from_millis(20);
/// Far longer than a busy machine keeps a process from running.
const MOST_IDLE_TICKS: u32 = 500;

/// The memory that an executor shares with its children: the regions, and then the register file.
pub struct Shared {
    pub file: File,
    pub registers: MmapMut,
}

impl Shared {
    pub fn new() -> io::Result<Shared> {
        let flags = MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING;
        let mut file = File::from(memfd_create("phizz-memory", flags)?);
        file.set_len((memory::BYTES + FILE_BYTES) as u64)?;
        // So QEMU's messages go nowhere.
        fcntl(&file, FcntlArg::F_ADD_SEALS(SealFlag::F_SEAL_GROW | SealFlag::F_SEAL_SHRINK))?;
        file.seek(SeekFrom::End(0))?;
        Ok(Shared { registers: memory::map_shared(&file, memory::BYTES, FILE_BYTES)?, file })
    }
}

/// The accessible part of a region.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Window {
    pub base: u64,
    pub start: usize,
    pub end: usize,
}

/// What runs the stub.
#[derive(Clone, Copy)]
pub enum Backing {
    Host(&'static Native),
    /// With the value of `-cpu` for a vector length.
    Qemu(fn(u32) -> String),
}

pub struct Child {
    stub: &'static Stub,
    space: AddressSpace,
    process: process::Child,
    /// On a single socket, each read would wake the other side for nothing.
    commands: UnixStream,
    answers: UnixStream,
    clock: ClockId,
    /// Commands that are yet to be sent.
    pending: Vec<u8>,
    windows: [Window; Region::ALL.len()],
    /// Whether the code has changed since it was mapped, so that QEMU's translations are stale.
    pub has_old_code: bool,
    /// The size of all the code that it has been given.
    pub code_bytes: usize,
}

impl Child {
    pub fn start(
        stub: &'static Stub,
        space: AddressSpace,
        backing: Backing,
        vector_length: u32,
        shared: &mut Shared,
    ) -> io::Result<Child> {
        let mut file = File::from(memfd_create("phizz-stub", MFdFlags::MFD_CLOEXEC)?);
        file.write_all(&executable::of(stub, space))?;
        let path = format!("/proc/{}/fd/{}", process::id(), file.as_raw_fd());
        let native = if let Backing::Host(native) = backing { Some(native) } else { None };
        let mut command = Command::new(if native.is_some() { &path } else { stub.qemu.program });
        if let Backing::Qemu(cpu) = backing {
            command.args(["-cpu", &cpu(vector_length), &path]);
        }
        confine::confine(&mut command, native.is_none())?;
        let ((commands, input), (answers, output)) = (UnixStream::pair()?, UnixStream::pair()?);
        answers.set_read_timeout(Some(TICK))?;
        command.stdin(OwnedFd::from(input)).stdout(OwnedFd::from(output));
        // In a group of its own, it gets no signal from the terminal.
        let process = command.stderr(shared.file.try_clone()?).process_group(0).spawn()?;
        drop(command);
        let clock = clock_getcpuclockid(Pid::from_raw(process.id() as i32))?;

        let (pending, windows, has_old_code, code_bytes) = Default::default();
        let mut child = Child {
            stub,
            space,
            process,
            commands,
            answers,
            clock,
            pending,
            windows,
            has_old_code,
            code_bytes,
        };
        child.map(FILE, FILE_BYTES, libc::PROT_READ | libc::PROT_WRITE, memory::BYTES);
        child.set_up(&mut shared.registers, native);
        let answer = child.finish(Duration::from_secs(10));
        answer.map(|()| child).map_err(|_| io::Error::other("its confined process does not answer"))
    }

    /// Each signal that code can cause leads to the handler, which never returns. On the host's
    /// processor, the child can then only use its descriptors and map memory.
    fn set_up(&mut self, file: &mut [u8], native: Option<&Native>) {
        const SA_RESTORER: i32 = 0x0400_0000;
        let (calls, space, mut end) = (&self.stub.calls, self.space, REGISTERS_END);
        let mut place = |data: &[u8]| {
            file[end..][..data.len()].copy_from_slice(data);
            end += data.len();
            FILE + (end - data.len()) as u64
        };
        let stack = [FILE + SIGNAL_STACK as u64, 0, (FILE_BYTES - SIGNAL_STACK) as u64];
        self.command(calls.sigaltstack, &[place(&words(space, &stack))]);
        let flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER | SA_RESTORER;
        let action = place(&words(space, &[HANDLER, flags as u64, 0, 0, 0]));
        for signal in
            [libc::SIGILL, libc::SIGTRAP, libc::SIGBUS, libc::SIGFPE, libc::SIGSEGV, libc::SIGSYS]
        {
            self.command(calls.rt_sigaction, &[signal as u64, action, 0, 8]);
        }
        if let Some(native) = native {
            let filter = confine::native_filter(self.stub, native, space);
            let program = [filter.len() as u64, place(filter.as_flattened())];
            let (mode, program) =
                (libc::SECCOMP_MODE_FILTER.into(), place(&words(space, &program)));
            self.command(native.prctl, &[libc::PR_SET_DUMPABLE as u64]);
            self.command(native.prctl, &[libc::PR_SET_SECCOMP as u64, mode, program]);
        }
    }

    fn command(&mut self, number: u64, arguments: &[u64]) {
        let mut command = [number, 0, 0, 0, 0, 0, 0];
        command[1..][..arguments.len()].copy_from_slice(arguments);
        self.pending.extend(words(self.space, &command));
    }

    /// Maps part of the shared memory.
    fn map(&mut self, address: u64, length: usize, protection: i32, offset: usize) {
        if length > 0 {
            let offset = if self.space.word_bytes == 4 { offset / PAGE } else { offset } as u64;
            let (protection, flags) =
                (protection as u64, (libc::MAP_FIXED | libc::MAP_SHARED) as u64);
            let arguments = [address, length as u64, protection, flags, SHARED, offset];
            self.command(self.stub.calls.mmap, &arguments);
        }
    }

    /// Makes this part of a region accessible, and no other.
    pub fn open(&mut self, region: Region, new: Window) {
        let old = std::mem::replace(&mut self.windows[region as usize], new);
        let is_stale = region == Region::Code && std::mem::take(&mut self.has_old_code);
        if old != new || is_stale {
            let only_if = |access: Access, bit: i32| if access.suits(region) { bit } else { 0 };
            let protection = libc::PROT_READ
                | only_if(Access::Write, libc::PROT_WRITE)
                | only_if(Access::Fetch, libc::PROT_EXEC);
            for (Window { base, start, end }, protection) in
                [(old, libc::PROT_NONE), (new, protection)]
            {
                self.map(
                    base + start as u64,
                    end - start,
                    protection,
                    memory::offset_of(region) + start,
                );
            }
            self.code_bytes += if region == Region::Code { new.end } else { 0 };
        }
    }

    /// Runs code from the register file, up to its next halt or signal.
    pub fn resume(&mut self, deadline: Duration) -> Result<(), CallError> {
        self.command(0, &[]);
        self.finish(deadline)
    }

    pub fn cpu_time(&self) -> Duration {
        self.clock.now().map_or(Duration::ZERO, Duration::from)
    }

    /// Has the commands carried out. The child is of no more use after an error, which includes its
    /// CPU time passing `deadline`.
    fn finish(&mut self, deadline: Duration) -> Result<(), CallError> {
        self.command(self.stub.calls.write, &[ANSWERS, FILE, 1]);
        self.commands.write_all(&self.pending).map_err(|_| lost())?;
        self.pending.clear();
        let (mut last_time, mut idle_ticks) = (Duration::ZERO, 0);
        while idle_ticks <= MOST_IDLE_TICKS {
            match self.answers.read(&mut [0]).map_err(|error| error.kind()) {
                Ok(1) => return Ok(()),
                Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    let time = self.cpu_time();
                    if time > deadline {
                        return Err(CallError::OutOfTime);
                    }
                    idle_ticks = if time == last_time { idle_ticks + 1 } else { 0 };
                    last_time = time;
                }
                _ => break,
            }
        }
        Err(lost())
    }
}

fn words(space: AddressSpace, values: &[u64]) -> Vec<u8> {
    let mut bytes = vec![0; values.len() * space.word_bytes];
    let words = bytes.chunks_mut(space.word_bytes).zip(values);
    words.for_each(|(word, &value)| space.write(word, value.into()));
    bytes
}

/// The process has died, or sleeps in a system call. That says nothing sure of the code.
pub fn lost() -> CallError {
    CallError::Unsupported("a process that outlives this code".into())
}

impl Drop for Child {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

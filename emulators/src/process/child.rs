//! One confined child process, and the commands that its stub takes.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, Stdio};
use std::time::Duration;

use nix::libc;
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::time::{ClockId, clock_getcpuclockid};
use nix::unistd::Pid;

use super::confine;
use super::stub::{SCRATCH, SIGNAL_HANDLER, SIGNAL_STACK, SIGNAL_STACK_BYTES, Stub, WAIT_FOR_ALL};
use crate::memory::THREAD_POINTER;
use crate::{Access, AddressMap, CallError, Region};

const ARCH_SET_FS: u64 = 0x1002;
const TICK: Duration = Duration::from_millis(20);
/// Far longer than a busy machine keeps a process from running.
const MOST_IDLE_TICKS: u32 = 500;

/// Where a region lies in a child, and how many of its bytes are accessible.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Mapped {
    pub address_map: AddressMap,
    pub extent: usize,
}

pub struct Child {
    stub: &'static Stub,
    process: process::Child,
    socket: UnixStream,
    clock: ClockId,
    /// Commands, with their data, that are yet to be sent.
    pending: Vec<u8>,
}

impl Child {
    /// Starts the stub under `emulator`, or else on the host's processor.
    pub fn start(stub: &'static Stub, emulator: Option<&str>) -> io::Result<Child> {
        let mut file = File::from(memfd_create("phizz-stub", MFdFlags::MFD_CLOEXEC)?);
        file.write_all(&stub.executable)?;
        let path = format!("/proc/{}/fd/{}", process::id(), file.as_raw_fd());
        let mut command = Command::new(emulator.unwrap_or(&path));
        if emulator.is_some() {
            confine::confine_qemu(command.args(["-cpu", "max", &path]))?;
        }
        let (socket, childs_end) = UnixStream::pair()?;
        socket.set_read_timeout(Some(TICK))?;
        // In a group of its own, it gets no signal from the terminal.
        command.stdin(OwnedFd::from(childs_end)).stdout(Stdio::null()).stderr(Stdio::null());
        let process = command.process_group(0).spawn()?;
        drop(command);
        let clock = clock_getcpuclockid(Pid::from_raw(process.id() as i32))?;

        let mut child = Child { stub, process, socket, clock, pending: Vec::new() };
        if let Some(call) = stub.calls.set_segment {
            child.command([call, ARCH_SET_FS, THREAD_POINTER, 0, 0, 0, 0]);
        }
        child.catch_signals();
        child.confine(emulator.is_none())?;
        child.request(&[(SCRATCH, 1)]);
        let answer = child.receive(&mut [0], Duration::from_secs(10));
        answer.map(|()| child).map_err(|_| io::Error::other("its process cannot be confined"))
    }

    /// Each signal that code can cause becomes a halt.
    fn catch_signals(&mut self) {
        const SA_RESTORER: i32 = 0x0400_0000;
        let calls = &self.stub.calls;
        self.send_words([SIGNAL_STACK, 0, SIGNAL_STACK_BYTES]);
        self.command([calls.signal_stack, SCRATCH, 0, 0, 0, 0, 0]);
        let flags = libc::SA_SIGINFO | libc::SA_ONSTACK | SA_RESTORER;
        self.send_words([SIGNAL_HANDLER, flags as u64, SIGNAL_HANDLER, 0]);
        for signal in
            [libc::SIGILL, libc::SIGTRAP, libc::SIGBUS, libc::SIGFPE, libc::SIGSEGV, libc::SIGSYS]
        {
            self.command([calls.handle, signal as u64, SCRATCH, 0, 8, 0, 0]);
        }
    }

    /// It dies with this thread, and leaves no core. On the host's processor, it can then only use
    /// its socket and map memory.
    fn confine(&mut self, is_native: bool) -> io::Result<()> {
        let calls = &self.stub.calls;
        self.control(libc::PR_SET_PDEATHSIG, [libc::SIGKILL as u64, 0]);
        self.send_words([0, 0]);
        self.command([calls.limit, 0, libc::RLIMIT_CORE.into(), SCRATCH, 0, 0, 0]);
        if is_native {
            let filter = confine::native_filter()?;
            self.send_words([filter.len() as u64, SCRATCH + 16].into_iter().chain(filter));
            self.control(libc::PR_SET_DUMPABLE, [0, 0]);
            self.control(libc::PR_SET_NO_NEW_PRIVS, [1, 0]);
            self.control(libc::PR_SET_SECCOMP, [libc::SECCOMP_MODE_FILTER.into(), SCRATCH]);
        }
        Ok(())
    }

    /// Puts a system call's data at [`SCRATCH`].
    fn send_words(&mut self, words: impl IntoIterator<Item = u64>) {
        self.send(SCRATCH, &Vec::from_iter(words.into_iter().flat_map(u64::to_le_bytes)));
    }

    fn command(&mut self, words: [u64; 7]) {
        self.pending.extend(words.into_iter().flat_map(u64::to_le_bytes));
    }

    /// A call of `prctl`.
    pub fn control(&mut self, option: i32, [first, second]: [u64; 2]) {
        self.command([self.stub.calls.control, option as u64, first, second, 0, 0, 0]);
    }

    /// Fresh zeros, which are inaccessible without a `protection`.
    fn replace(&mut self, base: u64, length: usize, protection: i32) {
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let (protection, flags) = (protection as u64, flags as u64);
        self.command([self.stub.calls.map, base, length as u64, protection, flags, u64::MAX, 0]);
    }

    /// Makes a region accessible as `new` says, in place of `old`. It starts with `contents`.
    pub fn map(&mut self, region: Region, old: Mapped, new: Mapped, contents: &[u8]) {
        if old.extent > 0 {
            self.replace(old.address_map.base(region), old.extent, libc::PROT_NONE);
        }
        if new.extent > 0 {
            let only_if = |access, bit: i32| if region.permits(access) { bit } else { 0 };
            let protection = libc::PROT_READ
                | only_if(Access::Write, libc::PROT_WRITE)
                | only_if(Access::Fetch, libc::PROT_EXEC);
            let (base, protect) = (new.address_map.base(region), self.stub.calls.protect);
            self.replace(base, new.extent, libc::PROT_READ | libc::PROT_WRITE);
            self.send(base, contents);
            self.command([protect, base, new.extent as u64, protection as u64, 0, 0, 0]);
        }
    }

    pub fn send(&mut self, address: u64, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.command([
                self.stub.calls.receive,
                0,
                address,
                bytes.len() as u64,
                WAIT_FOR_ALL,
                0,
                0,
            ]);
            self.pending.extend_from_slice(bytes);
        }
    }

    /// Runs code, up to its next halt.
    pub fn resume(&mut self) {
        self.command([0; 7]);
    }

    /// Asks for memory by its addresses and lengths, which [`Child::receive`] then gets. It comes in
    /// one piece, as each would wake this thread.
    pub fn request(&mut self, parts: &[(u64, usize)]) {
        if parts.iter().any(|&(_, length)| length > 0) {
            self.send_words(parts.iter().flat_map(|&(address, length)| [address, length as u64]));
            self.command([self.stub.calls.send, 0, SCRATCH, parts.len() as u64, 0, 0, 0]);
        }
    }

    pub fn cpu_time(&self) -> Duration {
        self.clock.now().map_or(Duration::ZERO, Duration::from)
    }

    /// Has the commands carried out. The child is of no more use after an error, or once its CPU
    /// time has passed `deadline`.
    pub fn receive(&mut self, mut bytes: &mut [u8], deadline: Duration) -> Result<(), CallError> {
        let sent = self.socket.write_all(&self.pending);
        self.pending.clear();
        sent.map_err(|_| lost())?;
        let (mut last_time, mut idle_ticks) = (Duration::ZERO, 0);
        while !bytes.is_empty() {
            match self.socket.read(bytes).map_err(|error| error.kind()) {
                Ok(length @ 1..) => bytes = &mut bytes[length..],
                Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    let time = self.cpu_time();
                    idle_ticks = if time == last_time { idle_ticks + 1 } else { 0 };
                    last_time = time;
                    if time > deadline {
                        return Err(CallError::OutOfTime);
                    } else if idle_ticks > MOST_IDLE_TICKS {
                        return Err(lost());
                    }
                }
                _ => return Err(lost()),
            }
        }
        Ok(())
    }
}

/// The process has died, or sleeps in a system call. That says nothing sure of the code.
pub fn lost() -> CallError {
    CallError::Unsupported("a process".into())
}

impl Drop for Child {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

//! One confined child process, and the commands that its stub takes.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, Stdio};
use std::time::Duration;

use nix::libc;
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::time::{ClockId, clock_getcpuclockid};
use nix::unistd::Pid;

use super::stub::{SCRATCH, Stub, WAIT_FOR_ALL};
use crate::{Access, Fault, Region};

const TICK: Duration = Duration::from_millis(20);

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
        command.args(emulator.iter().flat_map(|_| ["-cpu", "max", &path]));
        let (socket, childs_end) = UnixStream::pair()?;
        socket.set_read_timeout(Some(TICK))?;
        // In a group of its own, it gets no signal from the terminal.
        command.stdin(OwnedFd::from(childs_end)).stdout(Stdio::null()).stderr(Stdio::null());
        let process = command.process_group(0).spawn()?;
        drop(command);
        let clock = clock_getcpuclockid(Pid::from_raw(process.id() as i32))?;

        let mut child = Child { stub, process, socket, clock, pending: Vec::new() };
        child.confine(emulator.is_none());
        child.request(SCRATCH, 1);
        let answer = child.receive(&mut [0], Duration::from_secs(10));
        answer.map(|()| child).map_err(|_| io::Error::other("its process cannot be confined"))
    }

    /// It dies with this thread, and leaves no core. On the host's processor, it can then only use
    /// its socket and map memory.
    fn confine(&mut self, is_native: bool) {
        let calls = &self.stub.calls;
        self.control(libc::PR_SET_PDEATHSIG, [libc::SIGKILL as u64, 0]);
        self.send(SCRATCH, &[0; 16]);
        self.command([calls.limit, 0, libc::RLIMIT_CORE.into(), SCRATCH, 0, 0, 0]);
        if is_native {
            let filter = filter(&[calls.receive, calls.send, calls.map, calls.protect]);
            let program = [filter.len() as u64, SCRATCH + 16].into_iter().chain(filter);
            self.send(SCRATCH, &Vec::from_iter(program.flat_map(u64::to_le_bytes)));
            self.control(libc::PR_SET_DUMPABLE, [0, 0]);
            self.control(libc::PR_SET_NO_NEW_PRIVS, [1, 0]);
            self.control(libc::PR_SET_SECCOMP, [libc::SECCOMP_MODE_FILTER.into(), SCRATCH]);
        }
    }

    fn command(&mut self, words: [u64; 7]) {
        self.pending.extend(words.into_iter().flat_map(u64::to_le_bytes));
    }

    /// A call of `prctl`.
    pub fn control(&mut self, option: i32, [first, second]: [u64; 2]) {
        self.command([self.stub.calls.control, option as u64, first, second, 0, 0, 0]);
    }

    /// Makes the first `extent` bytes of a region accessible in place of the first `old`. They
    /// start with `contents`.
    pub fn map(&mut self, region: Region, old: usize, extent: usize, contents: &[u8]) {
        let (base, calls) = (region.base(), &self.stub.calls);
        let flags =
            (libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE)
                as u64;
        let only_if = |access, bit: i32| if region.permits(access) { bit } else { 0 };
        let last =
            only_if(Access::Write, libc::PROT_WRITE) | only_if(Access::Fetch, libc::PROT_EXEC);
        if old > 0 {
            self.command([calls.map, base, old as u64, 0, flags, u64::MAX, 0]);
        }
        if extent > 0 {
            let first = (libc::PROT_READ | libc::PROT_WRITE) as u64;
            self.command([calls.map, base, extent as u64, first, flags, u64::MAX, 0]);
            self.send(base, contents);
            self.command([
                calls.protect,
                base,
                extent as u64,
                (libc::PROT_READ | last) as u64,
                0,
                0,
                0,
            ]);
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

    /// Asks for memory, which [`Child::receive`] then gets.
    pub fn request(&mut self, address: u64, length: usize) {
        if length > 0 {
            self.command([self.stub.calls.send, 0, address, length as u64, 0, 0, 0]);
        }
    }

    pub fn cpu_time(&self) -> Duration {
        self.clock.now().map_or(Duration::ZERO, Duration::from)
    }

    /// Has the commands carried out. The child is of no more use after a fault, or once its CPU
    /// time has passed `deadline`.
    pub fn receive(&mut self, mut bytes: &mut [u8], deadline: Duration) -> Result<(), Fault> {
        let sent = self.socket.write_all(&self.pending);
        self.pending.clear();
        sent.map_err(|_| Fault::Unsupported("a process".into()))?;
        while !bytes.is_empty() {
            match self.socket.read(bytes).map_err(|error| error.kind()) {
                Ok(length @ 1..) => bytes = &mut bytes[length..],
                Err(ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    if self.cpu_time() > deadline {
                        return Err(Fault::OutOfTime);
                    }
                }
                _ => return Err(self.cause_of_death()),
            }
        }
        Ok(())
    }

    /// An illegal instruction may be a trap, but also one that this processor lacks.
    fn cause_of_death(&mut self) -> Fault {
        match self.process.wait().ok().and_then(|status| status.signal()) {
            Some(libc::SIGSEGV | libc::SIGBUS) => Fault::BadAccess,
            Some(libc::SIGFPE) => Fault::Division,
            Some(libc::SIGTRAP) => Fault::Breakpoint,
            Some(libc::SIGILL) => Fault::Unsupported("an instruction".into()),
            Some(libc::SIGSYS) => Fault::Unsupported("system calls".into()),
            _ => Fault::Unsupported("a process".into()),
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// A seccomp program that kills the process at any system call of x86-64 but these.
fn filter(allowed: &[u64]) -> Vec<u64> {
    const X86_64: u64 = 0xc000_003e;
    let load = |offset: u64| offset << 32 | 0x20;
    let skip_if = |value: u64, count: usize| value << 32 | (count as u64) << 16 | 0x15;
    let give = |action: u32| u64::from(action) << 32 | 0x06;
    let kill = give(libc::SECCOMP_RET_KILL_PROCESS);
    let mut program = vec![load(4), skip_if(X86_64, 1), kill, load(0)];
    program.extend(
        allowed.iter().zip((1..=allowed.len()).rev()).map(|(&call, count)| skip_if(call, count)),
    );
    program.extend([kill, give(libc::SECCOMP_RET_ALLOW)]);
    program
}

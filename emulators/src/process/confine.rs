//! The system calls that a child may make. Whatever is not listed is refused.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::libc;
use nix::sys::prctl;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal;
use phizz_platform::machine::AddressSpace;
use phizz_platform::machine::stub::{Native, Stub};
use seccompiler::SeccompAction::{Allow, Errno, KillProcess};
use seccompiler::{
    BackendError, BpfProgram, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// QEMU starts, reads its libraries, and manages its own memory, signals and threads.
const OF_QEMU: &[i64] = &[
    libc::SYS_execve,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_arch_prctl,
    libc::SYS_read,
    libc::SYS_pread64,
    libc::SYS_lseek,
    libc::SYS_fstat,
    libc::SYS_newfstatat,
    libc::SYS_write,
    libc::SYS_close,
    libc::SYS_brk,
    libc::SYS_mmap,
    libc::SYS_mprotect,
    libc::SYS_munmap,
    libc::SYS_mremap,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sigaltstack,
    libc::SYS_set_tid_address,
    libc::SYS_set_robust_list,
    libc::SYS_rseq,
    libc::SYS_futex,
    libc::SYS_clock_gettime,
    libc::SYS_clock_nanosleep,
    libc::SYS_getrandom,
    libc::SYS_getpid,
    libc::SYS_gettid,
    libc::SYS_uname,
    libc::SYS_sysinfo,
    libc::SYS_exit,
    libc::SYS_exit_group,
];

/// The filter that the stub installs for itself on the host's processor. Any other call raises a
/// signal. `seccompiler` knows no 32-bit architecture.
pub fn native_filter(stub: &Stub, native: &Native, space: AddressSpace) -> Vec<[u8; 8]> {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, SECCOMP_RET_ALLOW, SECCOMP_RET_TRAP};
    let instruction = |code: u32, skipped_if_not: u64, operand: u64| {
        (operand << 32 | skipped_if_not << 24 | u64::from(code)).to_le_bytes()
    };
    let load = |offset| instruction(BPF_LD | BPF_ABS, 0, offset);
    let give = |action: u32| instruction(BPF_RET, 0, action.into());
    let allow = |call| [instruction(BPF_JMP | BPF_JEQ, 1, call), give(SECCOMP_RET_ALLOW)];
    let allowed = [native.read, stub.calls.write, stub.calls.mmap, native.exit_group].map(allow);
    // The kernel's name for a little-endian architecture.
    let architecture =
        u64::from(stub.elf_machine.0) | 1 << 30 | u64::from(space.word_bytes == 8) << 31;
    let check = instruction(BPF_JMP | BPF_JEQ, 1 + 2 * allowed.len() as u64, architecture);
    [&[load(4), check, load(0)], allowed.as_flattened(), &[give(SECCOMP_RET_TRAP)]].concat()
}

/// Any other call fails as if the kernel lacked it, which is what libraries are ready for. But `abort`
/// must end the process. If it cannot signal, it faults, and QEMU takes that for its guest's doing.
fn qemu_filters() -> Result<Vec<BpfProgram>, BackendError> {
    let bits = |argument, mask: i32, value: i32| {
        let operation = SeccompCmpOp::MaskedEq((mask as u32).into());
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, operation, value as u64)
    };
    let writes = libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC;
    let mut rules = BTreeMap::from_iter(OF_QEMU.iter().map(|&call| (call, Vec::new())));
    for (call, conditions) in [
        (libc::SYS_openat, vec![bits(2, writes, libc::O_RDONLY)?]),
        (libc::SYS_clone, vec![bits(0, libc::CLONE_THREAD, libc::CLONE_THREAD)?]),
        (libc::SYS_prlimit64, vec![bits(0, !0, 0)?]),
    ] {
        rules.insert(call, vec![SeccompRule::new(conditions)?]);
    }
    let (host, aborts) = (std::env::consts::ARCH.try_into()?, [(libc::SYS_tgkill, Vec::new())]);
    Ok(vec![
        SeccompFilter::new(aborts.into(), Allow, KillProcess, host)?.try_into()?,
        SeccompFilter::new(rules, Errno(libc::ENOSYS as u32), Allow, host)?.try_into()?,
    ])
}

/// Has a command start confined, or not at all. It dies with this thread, and leaves no core.
///
/// QEMU carries out its guest's system calls and semihosting calls itself, so only a filter on the
/// whole process holds. The process can change no file, open no socket, start no process and signal
/// none. It can read what its user can.
#[allow(unsafe_code)]
pub fn confine(command: &mut Command, is_qemu: bool) -> io::Result<()> {
    let filters = if is_qemu { qemu_filters().map_err(io::Error::other)? } else { Vec::new() };
    // A descriptor that this process inherited would be a file to write to.
    let number = |entry: fs::DirEntry| entry.file_name().to_str()?.parse::<i32>().ok();
    let open = fs::read_dir("/proc/self/fd")?.flatten().filter_map(number);
    let open = Vec::from_iter(open.filter(|&descriptor| descriptor > libc::STDERR_FILENO));
    let enter = move || {
        for &descriptor in &open {
            // SAFETY: this takes no pointer, and fails harmlessly on a descriptor that has closed.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        prctl::set_no_new_privs()?;
        setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
        let applied = filters.iter().try_for_each(|filter| seccompiler::apply_filter(filter));
        applied.map_err(|_| io::Error::last_os_error())
    };
    // SAFETY: the closure only makes system calls. It neither allocates nor takes a lock.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

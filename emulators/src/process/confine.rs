//! The system calls that a child may make. Whatever is not listed is refused.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::libc;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

type Rules = BTreeMap<i64, Vec<SeccompRule>>;

/// The stub uses its socket, maps memory and exits.
const OF_STUB: [i64; 5] = [
    libc::SYS_recvfrom,
    libc::SYS_writev,
    libc::SYS_mmap,
    libc::SYS_mprotect,
    libc::SYS_exit_group,
];

/// QEMU also starts, reads its libraries, and manages its own memory, signals and threads.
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
];

fn compile(rules: Rules, otherwise: SeccompAction) -> Result<BpfProgram, BackendError> {
    let host = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(rules, otherwise, SeccompAction::Allow, host)?.try_into()
}

fn always(calls: &[i64]) -> impl Iterator<Item = (i64, Vec<SeccompRule>)> {
    calls.iter().map(|&call| (call, Vec::new()))
}

/// The filter that the stub installs for itself on the host's processor, a word to an instruction.
/// Any other call raises a signal.
pub fn native_filter() -> io::Result<Vec<u64>> {
    let program = compile(always(&OF_STUB).collect(), SeccompAction::Trap);
    let word = |it: seccompiler::sock_filter| {
        u64::from(it.k) << 32 | u64::from(it.jf) << 24 | u64::from(it.jt) << 16 | u64::from(it.code)
    };
    Ok(program.map_err(io::Error::other)?.into_iter().map(word).collect())
}

/// Any other call fails as if the kernel lacked it, which is what libraries are ready for.
fn qemu_filter() -> Result<BpfProgram, BackendError> {
    let bits = |argument, mask: i32, value: i32| {
        let operation = SeccompCmpOp::MaskedEq((mask as u32).into());
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, operation, value as u64)
    };
    let writes = libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC;
    let mut rules = Rules::from_iter(always(&OF_STUB).chain(always(OF_QEMU)));
    for (call, conditions) in [
        (libc::SYS_openat, vec![bits(2, writes, libc::O_RDONLY)?]),
        (libc::SYS_clone, vec![bits(0, libc::CLONE_THREAD, libc::CLONE_THREAD)?]),
        (libc::SYS_prlimit64, vec![bits(0, !0, 0)?]),
        (libc::SYS_prctl, vec![bits(0, !0, libc::PR_SET_PDEATHSIG)?, bits(1, !0, libc::SIGKILL)?]),
    ] {
        rules.insert(call, vec![SeccompRule::new(conditions)?]);
    }
    compile(rules, SeccompAction::Errno(libc::ENOSYS as u32))
}

/// Has a command start confined, or not at all. QEMU carries out its guest's system calls and
/// semihosting calls itself, so only a filter on the whole process holds. The process can change no
/// file, open no socket, start no process and signal none. It can read what its user can.
#[allow(unsafe_code)]
pub fn confine_qemu(command: &mut Command) -> io::Result<()> {
    let filter = qemu_filter().map_err(io::Error::other)?;
    // A descriptor that this process inherited would be a file to write to.
    let number = |entry: fs::DirEntry| entry.file_name().to_str()?.parse::<i32>().ok();
    let open = fs::read_dir("/proc/self/fd")?.flatten().filter_map(number);
    let open = Vec::from_iter(open.filter(|&descriptor| descriptor > libc::STDERR_FILENO));
    let enter = move || {
        for &descriptor in &open {
            // SAFETY: this takes no pointer, and fails harmlessly on a descriptor that has closed.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
        seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())
    };
    // SAFETY: the closure only makes system calls. It neither allocates nor takes a lock.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

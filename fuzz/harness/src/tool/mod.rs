//! Runs an outside compiler or a user's script on one input file, under a [keeper](keeper).
//!
//! Trouble with the temporary folder is never put down to the program: it [halts](watch::halt) the work.

mod forking;
mod haste;
mod keeper;
pub(crate) mod launcher;
pub mod messages;
mod processes;

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};
use std::{env, fs};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use phizz_ir::{Builtin, Function, Module, Node, Op};

use self::forking::Executable;
pub use self::haste::Haste;
use self::keeper::{Keeper, Order};
use self::launcher::Launch;
use self::messages::lack_of_space;
use crate::case::Case;
use crate::{Error, plain, watch};

const TICK_MILLISECONDS: u16 = 25;
/// A program that sleeps is stopped after this many times its CPU time.
const WAITING_FACTOR: u32 = 3;
/// One that waits for a core or a disk gets this many times as long.
const CROWDED_FACTOR: u32 = 100;
/// Of a program's messages, this much is kept from the start, and at least as much from the end.
const MOST_MESSAGE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// `None` suits a build with a sanitiser, which reserves terabytes.
    pub memory_bytes: Option<u64>,
    /// Multiplies every time limit.
    pub slowness: f64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { memory_bytes: Some(4 << 30), slowness: 1.0 }
    }
}

impl Limits {
    /// The limits for a program that does `trivial` work as slowly as this, as a debug build may.
    pub fn scaled_by(self, trivial: impl Fn()) -> Limits {
        const USUAL: Duration = Duration::from_millis(80);
        let start = Instant::now();
        trivial();
        Limits {
            slowness: self.slowness * start.elapsed().div_duration_f64(USUAL).max(1.0),
            ..self
        }
    }

    /// Some hundred times what `llc -O2` takes for one small program, and ten times for a batch.
    pub fn seconds_for(self, sizes: impl Iterator<Item = usize>) -> u64 {
        let (largest, total) = sizes.fold((0, 0), |(most, sum), size| (size.max(most), sum + size));
        (self.slowness * (2.0 + largest as f64 / 100.0 + total as f64 / 2000.0)).ceil() as u64
    }

    /// Each line may be an instruction.
    pub fn seconds_for_text(self, text: &[u8]) -> u64 {
        self.seconds_for([memchr::memchr_iter(b'\n', text).count()].into_iter())
    }

    pub fn seconds(self, batch: &[Case]) -> u64 {
        self.seconds_for(batch.iter().map(|case| expanded_size(&case.module)))
    }
}

/// The instructions of a module, once each short copy or fill of memory has one for each byte.
fn expanded_size(module: &Module) -> usize {
    const LONGEST_UNROLLED: u128 = 1024;
    let bytes = |function: &Function, node: &Node| match node.op {
        Op::Builtin(Builtin::Memcpy | Builtin::Memmove | Builtin::Memset) => {
            function.constant_bits(node.operands[2]).filter(|&length| length <= LONGEST_UNROLLED)
        }
        _ => None,
    };
    let each = module.functions.values().flat_map(|function| {
        function.all_instructions().map(move |it| 1 + bytes(function, &function[it]).unwrap_or(0))
    });
    each.sum::<u128>() as usize
}

#[derive(Debug, PartialEq)]
pub struct Run {
    pub end: End,
    /// Its standard output and standard error, as plain text.
    pub messages: String,
}

#[derive(Debug, PartialEq)]
pub enum End {
    /// With its output file, if it wrote one.
    Success(Option<Vec<u8>>),
    Status(i32),
    Signal(Signal),
    /// It passed a limit of this many seconds.
    Late(u64),
}

/// Runs a compiler. `command` gives the program and its arguments, from the paths of the input and
/// the output. It is an error if the program cannot be started.
pub fn run(
    command: impl Fn(&Path, &Path) -> Vec<OsString>,
    input: &[u8],
    seconds: u64,
    limits: Limits,
) -> io::Result<Run> {
    launch(command, input, seconds, limits, false)
}

/// The same for a tool of LLVM, which starts no other program, and so may be [forked](forking).
pub fn run_llvm(
    command: impl Fn(&Path, &Path) -> Vec<OsString>,
    input: &[u8],
    seconds: u64,
    limits: Limits,
) -> io::Result<Run> {
    launch(command, input, seconds, limits, true)
}

fn launch(
    command: impl Fn(&Path, &Path) -> Vec<OsString>,
    input: &[u8],
    seconds: u64,
    Limits { memory_bytes, .. }: Limits,
    may_fork: bool,
) -> io::Result<Run> {
    let program = &command(Path::new(""), Path::new(""))[0];
    let run = |mut environment: Vec<(String, String)>| {
        let name = program.to_str().filter(|_| may_fork && environment.is_empty());
        environment.push(("LLVM_DISABLE_SYMBOLIZATION".into(), "1".into()));
        let order = |source: &Path, output: &Path| Order {
            words: command(source, output),
            environment: environment.clone(),
            cpu_seconds: Some(seconds),
            memory_bytes,
        };
        if let Some(forked) = name.and_then(|name| Executable::to_fork(name, memory_bytes)) {
            match run_in_folder(order, "in.ll", input, Some(forked.clone())) {
                Ok(Ok(run)) => return Ok(run),
                _ => forked.never_fork(),
            }
        }
        run_in_folder(order, "in.ll", input, None).unwrap_or_else(|cause| Err(halt(cause)))
    };
    launcher::run(&Launch { program, input, run: &run })
}

/// Runs a user's script, with no limit, on a file of this name. The file's path is its last argument.
pub fn run_script(words: &[OsString], name: &str, input: &[u8]) -> io::Result<End> {
    let order = |source: &Path, _: &Path| Order {
        words: [words, &[source.into()]].concat(),
        ..Order::default()
    };
    run_in_folder(order, name, input, None)
        .unwrap_or_else(|cause| Err(halt(cause)))
        .map(|run| run.end)
}

fn halt(cause: io::Error) -> io::Error {
    let place = env::temp_dir();
    let problem = format!("cannot work in the temporary folder {}: {cause}", place.display());
    io::Error::other(watch::halt(Error::Outage(problem)))
}

/// The outer error is the machine's, and the inner one is that the program cannot be started.
fn run_in_folder(
    order: impl Fn(&Path, &Path) -> Order,
    name: &str,
    input: &[u8],
    forked: Option<Executable>,
) -> io::Result<io::Result<Run>> {
    let mut keeper = Keeper::take(forked)?;
    let [source, output, room] = [name, "out.o", ".room"].map(|name| keeper.folder.join(name));
    fs::write(&source, input)?;
    let order = order(&source, &output);
    keeper.order(&order)?;

    let mut messages = Vec::new();
    let late = End::Late(order.cpu_seconds.unwrap_or_default());
    let has_ended = wait(&keeper, order.cpu_seconds, &mut messages)?;
    let end = match has_ended {
        false => late,
        true => match keeper.status()?.map(|status| (status.code(), signal(status))) {
            Err(cause) => {
                let program = order.words[0].to_string_lossy();
                let hint = locate(&program).map_or("", |file| hint_on(&file));
                return Ok(Err(io::Error::other(format!("cannot run `{program}`: {cause}{hint}"))));
            }
            Ok((_, Some(Signal::SIGXCPU))) => late,
            Ok((_, Some(signal))) => End::Signal(signal),
            Ok((Some(0), _)) => {
                End::Success(fs::read(output).ok().map(|it| without_name(it, &keeper.folder)))
            }
            Ok((code, _)) => End::Status(code.unwrap_or(-1)),
        },
    };
    let messages = String::from_utf8_lossy(&messages).replace("\r\n", "\n");
    let place = format!("{}/", keeper.folder.display());
    let messages = plain::text(&console::strip_ansi_codes(&messages).replace(&place, ""));
    // A program that ignores a failed write leaves the folder full.
    fs::write(room, [0])?;
    if has_ended {
        keeper.release();
    }
    let run = Run { end, messages };
    lack_of_space(&run).map_or(Ok(Ok(run)), |cause| Err(io::Error::other(cause)))
}

/// The likely reason why a file that exists cannot be run.
fn hint_on(file: &Path) -> &'static str {
    let mut start = [0; 2];
    _ = fs::File::open(file).and_then(|mut file| file.read_exact(&mut start));
    match file.metadata().is_ok_and(|it| it.permissions().mode() & 0o111 == 0) {
        true => "; it needs `chmod +x`",
        false if start == *b"#!" => {
            "; its `#!` line names no program, or ends in a carriage return"
        }
        false => "",
    }
}

/// A shell reports its child's signal as a status.
fn signal(status: ExitStatus) -> Option<Signal> {
    status.signal().or(status.code().map(|code| code - 128))?.try_into().ok()
}

/// Overwrites the folder's random name, so that one input always gives one output.
fn without_name(mut output: Vec<u8>, folder: &Path) -> Vec<u8> {
    let name = folder.file_name().unwrap_or_default().as_bytes();
    for start in Vec::from_iter(memchr::memmem::find_iter(&output, name)) {
        output[start..][..name.len()].fill(b'x');
    }
    output
}

/// False if the time is up, or the result is no longer wanted. Neither a pause of this process nor
/// the machine's load counts against the program.
fn wait(keeper: &Keeper, cpu_seconds: Option<u64>, messages: &mut Vec<u8>) -> io::Result<bool> {
    let pipe = &keeper.messages;
    let tick = Duration::from_millis(TICK_MILLISECONDS.into());
    let limit = cpu_seconds.map_or(Duration::MAX, Duration::from_secs);
    let hasty_limit = cpu_seconds.and_then(|_| Haste::limit(limit));
    let mut next_look = hasty_limit
        .filter(|_| Haste::is_impatient())
        .unwrap_or(limit)
        .saturating_mul(WAITING_FACTOR);
    let mut waited = Duration::ZERO;
    while !watch::is_cancelled() {
        let start = Instant::now();
        let mut ends = [keeper.socket(), pipe.as_fd()].map(|it| PollFd::new(it, PollFlags::POLLIN));
        _ = poll(&mut ends, TICK_MILLISECONDS);
        if ends[0].any() == Some(true) {
            while read_messages(pipe, messages)? {}
            return Ok(true);
        }
        read_messages(pipe, messages)?;
        waited += start.elapsed().min(tick);
        if let Some(limit) = hasty_limit.filter(|&limit| waited >= limit) {
            // The signal of the full limit, at which LLVM names its pass and function.
            let late =
                keeper.processes().into_iter().filter(|it| it.is_busy && it.cpu_time > limit);
            for process in late {
                Haste::count_stop();
                _ = kill(process.id, Signal::SIGXCPU);
            }
        }
        if waited >= next_look {
            let processes = keeper.processes();
            let used: Duration = processes.iter().map(|process| process.cpu_time).sum();
            let is_asleep = !processes.is_empty() && processes.iter().all(|it| !it.is_busy);
            if is_asleep || used > limit || waited > limit * CROWDED_FACTOR {
                break;
            }
            next_look = waited + Duration::from_secs(1);
        }
    }
    Ok(false)
}

/// Tells whether there were any.
fn read_messages(mut pipe: &PipeReader, messages: &mut Vec<u8>) -> io::Result<bool> {
    if poll(&mut [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)], PollTimeout::ZERO) != Ok(1) {
        return Ok(false);
    }
    let mut buffer = [0; 1 << 14];
    let length = pipe.read(&mut buffer)?;
    messages.extend(&buffer[..length]);
    if messages.len() > 3 * MOST_MESSAGE_BYTES {
        messages.drain(MOST_MESSAGE_BYTES..2 * MOST_MESSAGE_BYTES);
    }
    Ok(length > 0)
}

/// The file that a shell would run for this word.
pub fn locate(program: &str) -> Option<PathBuf> {
    if program.contains('/') {
        return Some(PathBuf::from(program)).filter(|path| path.is_file());
    }
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
}

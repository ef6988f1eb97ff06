//! Links ELF objects with a C driver, runs cases as a real process, and compares what they give.
//!
//! A C compiler makes each call, and the C library and libgcc supply the runtime functions. The
//! executable is static, so its symbol table gives every address. Of a target, this knows only its
//! triple and how to start QEMU.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use cranelift_entity::EntityRef;
use object::{Object as _, ObjectSymbol};
use phizz_harness::Target;
use phizz_harness::case::{Case, Trial};
use phizz_ir::input::{Argument, BufferPointer};
use phizz_ir::outcome::{Address, Contents, Object, Scalar};
use phizz_ir::reference::Interpreter;
use phizz_ir::{Extension, Parameter, Type, mask, sign_extend};

const BUFFER_SPACING: u64 = 4096;
const JUNK: u64 = 0xa5c3_96e1_5b7d_d2b4;

/// What builds the executable.
#[derive(Clone, Copy)]
pub enum Toolchain {
    /// `clang-22` and `ld.lld-22`.
    Llvm,
    /// GCC and GNU ld, which take a package for each target.
    Gnu,
}

/// The driver's commands.
enum Order {
    Write,
    Call,
    Dump,
    Flush,
}

/// Bytes that the driver should print, of which only the `defined` bits count.
struct Expectation {
    subject: String,
    bytes: Vec<u8>,
    defined: Vec<u8>,
}

struct Script<'a> {
    target: Target,
    case: &'a Case,
    symbols: &'a HashMap<String, u64>,
    commands: Vec<u8>,
    expectations: Vec<Expectation>,
}

/// Runs a tool that must succeed, and gives its output.
pub fn succeed(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// How many programs a test takes.
pub fn program_count(usual: usize) -> usize {
    std::env::var("PHIZZ_JUDGE_PROGRAMS").map_or(usual, |count| count.parse().unwrap())
}

/// The index of each case that goes wrong, with what was wrong. The objects define all the cases'
/// symbols, whose names must be distinct.
pub fn mismatches(
    target: Target,
    toolchain: Toolchain,
    objects: &[Vec<u8>],
    cases: &[Case],
) -> Vec<(usize, String)> {
    let folder = tempfile::tempdir().unwrap();
    let (executable, _) = build(target, toolchain, objects, cases, folder.path());
    let input = folder.path().join("script");
    let image = fs::read(&executable).unwrap();
    let image = object::File::parse(&*image).unwrap();
    let symbols = image
        .symbols()
        .map(|symbol| (symbol.name().unwrap().to_owned(), symbol.address()))
        .collect();
    let mut scripts =
        Vec::from_iter(cases.iter().map(|case| Script::new(target, case, &symbols)).enumerate());
    let length_of = |(_, script): &(usize, Script)| script.case.headers.vector_length;
    scripts.sort_by_key(length_of);
    let mut found = Vec::new();
    for mut rest in scripts.chunk_by(|one, other| length_of(one) == length_of(other)) {
        // After a crash, a new process takes the remaining cases.
        while let Some(first) = rest.first() {
            let commands = Vec::from_iter(rest.iter().map(|(_, script)| &script.commands[..]));
            fs::write(&input, commands.concat()).unwrap();
            let mut command = process(target, length_of(first), &executable);
            let output =
                command.current_dir(&folder).stdin(File::open(&input).unwrap()).output().unwrap();
            let mut printed = &output.stdout[..];
            while let Some((index, script)) = rest.split_off_first() {
                let length = script.expectations.iter().map(|expected| expected.bytes.len()).sum();
                let Some(own) = printed.split_off(..length) else {
                    found.push((*index, format!("the process ended with {}", output.status)));
                    break;
                };
                found.extend(script.first_difference(own).map(|difference| (*index, difference)));
            }
        }
    }
    found.sort();
    found
}

/// Whether the installed libraries have each function that a program calls, and pass floats as it does.
pub fn has_libraries(target: Target, object: &[u8], case: &Case) -> bool {
    let (folder, cases) = (tempfile::tempdir().unwrap(), std::slice::from_ref(case));
    let (executable, has_own_abi) =
        build(target, Toolchain::Llvm, &[object.into()], cases, folder.path());
    let image = fs::read(executable).unwrap();
    let calls = |bytes| {
        object::File::parse(bytes)
            .unwrap()
            .symbols()
            .any(|it| it.is_undefined() && it.is_global() && !it.is_weak())
    };
    !calls(&*image) && (has_own_abi || !calls(object))
}

/// Gives the executable's path, and whether all its parts pass floats alike.
fn build(
    target: Target,
    toolchain: Toolchain,
    objects: &[Vec<u8>],
    cases: &[Case],
    folder: &Path,
) -> (PathBuf, bool) {
    let save = |name: &str, contents: &[u8]| {
        fs::write(folder.join(name), contents).unwrap();
        folder.join(name)
    };
    let driver =
        String::from(include_str!("driver.c")) + &String::from_iter(cases.iter().map(caller));
    let mut command = Command::new(match toolchain {
        Toolchain::Llvm => "clang-22".into(),
        Toolchain::Gnu => format!("{}-gcc", target.triple.replace("-unknown", "")),
    });
    if let Toolchain::Llvm = toolchain {
        command.args([
            &format!("--target={}", target.triple),
            "-fuse-ld=lld",
            // A call of a function that no library has then fails only its own program.
            "-Wl,--noinhibit-exec,--unresolved-symbols=ignore-all",
        ]);
    }
    command
        .args(["-static", "-o"])
        .args([folder.join("driver"), save("driver.c", driver.as_bytes())]);
    command.args(objects.iter().enumerate().map(|(index, it)| save(&format!("{index}.o"), it)));
    command.arg("-lm");
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    // Code for a processor without floats may not agree with the C library on how to pass them.
    let messages = String::from_utf8_lossy(&output.stderr);
    let is_clean = messages.lines().all(|line| line.contains("different floating-point ABI"));
    assert!(output.status.success() && is_clean, "{command:?}: {messages}");
    (folder.join("driver"), messages.is_empty())
}

/// A C function that calls a case's entry point, with its arguments from an array.
fn caller(case: &Case) -> String {
    let (entry, types) = (&case.module.functions[case.entry], &case.module.types);
    let in_c = |ty: Type| {
        let is_wide = ty.is_scalar() && types.bits(ty) > types.layout().pointer_bits();
        if is_wide { "uint64_t" } else { "uintptr_t" }
    };
    let parameters = Vec::from_iter(entry.signature.parameters.iter().map(|it| in_c(it.ty)));
    let arguments = Vec::from_iter((0..parameters.len()).map(|index| format!("a[{index}]")));
    let (name, result) = (&entry.name, in_c(entry.signature.result.ty));
    format!(
        "{result} {name}({});\nuint64_t driver_call_{name}(const uint64_t *a) {{ return {name}({}); }}\n",
        parameters.join(", "),
        arguments.join(", ")
    )
}

/// It runs under QEMU, unless the host is the target.
fn process(target: Target, vector_length: Option<u32>, executable: &Path) -> Command {
    if target.architectures.contains(&std::env::consts::ARCH) && target.scalable_vectors.is_none() {
        return Command::new(executable);
    }
    let qemu = &target.machine.cpu().and_then(|cpu| cpu.stub()).expect("QEMU runs it").qemu;
    let mut command = Command::new(qemu.program);
    command
        .args(["-cpu", &(qemu.cpus.last().unwrap())(vector_length.unwrap_or(128))])
        .arg(executable);
    command
}

impl<'a> Script<'a> {
    fn new(target: Target, case: &'a Case, symbols: &'a HashMap<String, u64>) -> Script<'a> {
        let mut script =
            Script { target, case, symbols, commands: Vec::new(), expectations: Vec::new() };
        let mut interpreter = Interpreter::new(&case.module);
        let writable = case
            .module
            .globals
            .iter()
            .filter(|(_, data)| !data.read_only && symbols.contains_key(&data.name));
        let globals: Vec<_> =
            writable.map(|(global, _)| interpreter.initial_contents(global).unwrap()).collect();
        for (index, trial) in case.trials.iter().enumerate() {
            script.trial(index, trial, &globals);
        }
        script.order(Order::Flush, 0, 0);
        script
    }

    fn order(&mut self, order: Order, address: u64, length: usize) {
        self.commands
            .extend([order as u64, address, length as u64].into_iter().flat_map(u64::to_le_bytes));
    }

    fn address(&self, Address { object, offset }: Address) -> u64 {
        let start = match object {
            Object::Buffer(buffer) => {
                self.symbols["driver_arena"] + BUFFER_SPACING * buffer.index() as u64
            }
            Object::Global(global) => self.symbols[&self.case.module.globals[global].name],
            Object::Local(_) => unreachable!("these programs call nothing outside"),
        };
        start.wrapping_add(offset) & self.pointer_mask()
    }

    fn pointer_mask(&self) -> u64 {
        mask(self.case.module.types.layout().pointer_bits()) as u64
    }

    /// The start of an object, and its bytes with the addresses filled in.
    fn resolve(&self, contents: &Contents, subject: String) -> (u64, Expectation) {
        let (mut bytes, mut defined) = (contents.bytes.clone(), contents.defined.clone());
        let layout = self.case.module.types.layout();
        for &(offset, address) in &contents.addresses {
            let place = offset as usize..(offset + layout.pointer_bytes()) as usize;
            layout.byte_order().write(self.address(address).into(), &mut bytes[place.clone()]);
            defined[place].fill(0xff);
        }
        (
            self.address(Address { object: contents.object, offset: 0 }),
            Expectation { subject, bytes, defined },
        )
    }

    fn trial(&mut self, index: usize, trial: &Trial, globals: &[Contents]) {
        let layout = self.case.module.types.layout();
        let buffers =
            trial.input.buffers.keys().map(|id| Contents::of_buffer(&trial.input, id, layout));
        let objects: Vec<_> = buffers.chain(globals.iter().cloned()).collect();
        // The first trial takes the globals as the compiler initialised them.
        for contents in objects
            .iter()
            .filter(|contents| index > 0 || matches!(contents.object, Object::Buffer(_)))
        {
            let (start, initial) = self.resolve(contents, String::new());
            self.order(Order::Write, start, initial.bytes.len());
            self.commands.extend(initial.bytes);
        }
        self.call(index, trial);
        for initial in &objects {
            let written =
                trial.expected.written.iter().find(|written| written.object == initial.object);
            let (start, expected) = self.resolve(
                written.unwrap_or(initial),
                format!("input {index}, {:?}", initial.object),
            );
            self.order(Order::Dump, start, expected.bytes.len());
            self.expectations.push(expected);
        }
    }

    fn call(&mut self, index: usize, trial: &Trial) {
        let entry = &self.case.module.functions[self.case.entry];
        self.order(
            Order::Call,
            self.symbols[&format!("driver_call_{}", entry.name)],
            trial.input.arguments.len(),
        );
        for (argument, parameter) in trial.input.arguments.iter().zip(&entry.signature.parameters) {
            let word = match *argument {
                Argument::Scalar(bits) => self.in_register(bits, parameter),
                Argument::Pointer(BufferPointer { buffer, offset }) => {
                    self.address(Address { object: Object::Buffer(buffer), offset })
                }
                Argument::Poison => 0,
                Argument::Members(_) => panic!("an entry takes no aggregate"),
            };
            self.commands.extend(word.to_le_bytes());
        }
        let (bits, defined) = match trial.expected.result[..] {
            [Scalar::Bits { bits, defined }] => (bits as u64, defined as u64),
            [Scalar::Address(address)] => (self.address(address), self.pointer_mask()),
            _ => (0, 0),
        };
        let [bytes, defined] = [bits, defined].map(|word| word.to_le_bytes().to_vec());
        self.expectations.push(Expectation {
            subject: format!("input {index}, result"),
            bytes,
            defined,
        });
    }

    fn first_difference(&self, mut printed: &[u8]) -> Option<String> {
        self.expectations.iter().find_map(|Expectation { subject, bytes, defined }| {
            let actual = printed.split_off(..bytes.len())?;
            let differs = (0..bytes.len()).any(|at| (actual[at] ^ bytes[at]) & defined[at] != 0);
            differs.then(|| format!("{subject}: expected {bytes:02x?}, got {actual:02x?}"))
        })
    }

    /// With junk in the bits that the convention leaves undefined. A Boolean fills its byte.
    fn in_register(&self, bits: u128, parameter: &Parameter) -> u64 {
        let width = self.case.module.types.bits(parameter.ty);
        let extended =
            width.next_power_of_two().max(32).max(self.target.llvm.extended_result_width);
        let (bits, filled) = match parameter.attributes.extension {
            Extension::Sign => (sign_extend(bits, width) as u64, extended),
            Extension::Zero => (bits as u64, extended),
            Extension::None => (bits as u64, if width == 1 { 8 } else { width }),
        };
        let promised = mask(filled) as u64;
        bits & promised | JUNK & !promised
    }
}

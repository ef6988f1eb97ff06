//! Links ELF objects with a C driver, runs cases as a real process, and compares what they give.
//!
//! The executable is static, so its symbol table gives every address and the driver needs no
//! knowledge of the programs.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use cranelift_entity::EntityRef;
use object::{Object as _, ObjectSymbol};
use phizz_harness::case::{Case, Trial};
use phizz_ir::input::{Argument, BufferPointer};
use phizz_ir::outcome::{Address, Contents, Object, Scalar};
use phizz_ir::reference::Interpreter;
use phizz_ir::{Extension, Parameter, mask, sign_extend};

const MOST_ARGUMENTS: usize = 16;
const BUFFER_SPACING: u64 = 4096;
const JUNK: u64 = 0xa5c3_96e1_5b7d_d2b4;

pub struct Platform<'a> {
    /// A C compiler that takes gcc's options.
    pub linker: &'a str,
    /// An emulator, such as `qemu-aarch64`, with any options after spaces.
    pub runner: Option<&'a str>,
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

/// The index of each case that goes wrong, with what was wrong. The objects define all the cases'
/// symbols, whose names must be distinct.
pub fn mismatches(platform: &Platform, objects: &[&Path], cases: &[Case]) -> Vec<(usize, String)> {
    let folder = tempfile::tempdir().unwrap();
    let [driver, executable, input] =
        ["driver.c", "driver", "script"].map(|name| folder.path().join(name));
    fs::write(&driver, include_str!("driver.c")).unwrap();
    succeed(
        Command::new(platform.linker)
            .args(["-static", "-o"])
            .args([&executable, &driver])
            .args(objects),
    );
    let image = fs::read(&executable).unwrap();
    let image = object::File::parse(&*image).unwrap();
    let symbols = image
        .symbols()
        .map(|symbol| (symbol.name().unwrap().to_owned(), symbol.address()))
        .collect();
    let scripts: Vec<_> = cases.iter().map(|case| Script::new(case, &symbols)).collect();
    let (mut found, mut next) = (Vec::new(), 0);
    // After a crash, a new process takes the remaining cases.
    while next < scripts.len() {
        let commands: Vec<_> = scripts[next..].iter().map(|script| &script.commands[..]).collect();
        fs::write(&input, commands.concat()).unwrap();
        let runner = platform.runner.into_iter().flat_map(str::split_whitespace);
        let mut words = runner.map(Path::new).chain([&*executable]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).stdin(File::open(&input).unwrap());
        let output = command.output().unwrap();
        let mut printed = &output.stdout[..];
        for script in &scripts[next..] {
            next += 1;
            let length = script.expectations.iter().map(|expected| expected.bytes.len()).sum();
            let Some(own) = printed.split_off(..length) else {
                found.push((next - 1, format!("the process ended with {}", output.status)));
                break;
            };
            found.extend(script.first_difference(own).map(|difference| (next - 1, difference)));
        }
    }
    found
}

impl<'a> Script<'a> {
    fn new(case: &'a Case, symbols: &'a HashMap<String, u64>) -> Script<'a> {
        let mut script = Script { case, symbols, commands: Vec::new(), expectations: Vec::new() };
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
        offset.wrapping_add(match object {
            Object::Buffer(buffer) => {
                self.symbols["driver_arena"] + BUFFER_SPACING * buffer.index() as u64
            }
            Object::Global(global) => self.symbols[&self.case.module.globals[global].name],
        })
    }

    /// The start of an object, and its bytes with the addresses filled in.
    fn resolve(&self, contents: &Contents, subject: String) -> (u64, Expectation) {
        let (mut bytes, mut defined) = (contents.bytes.clone(), contents.defined.clone());
        for &(offset, address) in &contents.addresses {
            bytes[offset as usize..][..8].copy_from_slice(&self.address(address).to_le_bytes());
            defined[offset as usize..][..8].fill(0xff);
        }
        (
            self.address(Address { object: contents.object, offset: 0 }),
            Expectation { subject, bytes, defined },
        )
    }

    fn trial(&mut self, index: usize, trial: &Trial, globals: &[Contents]) {
        let buffers = trial.input.buffers.iter().map(|(id, buffer)| Contents {
            object: Object::Buffer(id),
            bytes: buffer.bytes.clone(),
            defined: vec![0xff; buffer.bytes.len()],
            poison: Vec::new(),
            addresses: buffer
                .pointers
                .iter()
                .map(|&(offset, pointer)| (offset, in_buffer(pointer)))
                .collect(),
        });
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
        let mut registers = [JUNK; MOST_ARGUMENTS];
        for (position, argument) in trial.input.arguments.iter().enumerate() {
            registers[position] = match *argument {
                Argument::Scalar(bits) => in_register(bits, &entry.signature.parameters[position]),
                Argument::Pointer(pointer) => self.address(in_buffer(pointer)),
                Argument::Poison => 0,
                Argument::Members(_) => panic!("an entry takes no aggregate"),
            };
        }
        self.order(Order::Call, self.symbols[&entry.name], 0);
        self.commands.extend(registers.into_iter().flat_map(u64::to_le_bytes));
        let (bits, defined) = match trial.expected.result[..] {
            [Scalar::Bits { bits, defined }] => (bits as u64, defined as u64),
            [Scalar::Address(address)] => (self.address(address), u64::MAX),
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
}

fn in_buffer(pointer: BufferPointer) -> Address {
    Address { object: Object::Buffer(pointer.buffer), offset: pointer.offset }
}

/// With junk in the bits that the convention leaves undefined. A Boolean fills its byte.
fn in_register(bits: u128, parameter: &Parameter) -> u64 {
    let width = phizz_ir::DataLayout::default().bits(parameter.ty);
    let (bits, filled) = match parameter.attributes.extension {
        Extension::Sign => (sign_extend(bits, width) as u64, width.max(32)),
        Extension::Zero => (bits as u64, width.max(32)),
        Extension::None => (bits as u64, if width == 1 { 8 } else { width }),
    };
    let promised = mask(filled) as u64;
    bits & promised | JUNK & !promised
}

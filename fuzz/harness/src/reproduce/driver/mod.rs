//! A C program that makes the failing call of a case, and plays the functions that it declares.
//!
//! It needs nothing of phizz, and so is a second judge of the failure. What it cannot compare, such as
//! a global that has no symbol, it leaves out.

mod callees;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use phizz_emulators::CallErrorKind;
use phizz_ir::annotation::Meaning;
use phizz_ir::input::{Argument, BufferPointer};
use phizz_ir::outcome::{Address, Object, Trial};
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_ir::{Extension, Function, Linkage, Module, Parameter, Type, text};
use phizz_platform::machine::Cpu;
use phizz_programs::wrap::{is_callable, wrapped};

use self::values::Location;
use crate::case::Case;
use crate::compiler::Support;
use crate::verdict::{Failure, Symptom};
use crate::{Target, loader, oracle};

/// Its status for wrong code. Neither a shell nor QEMU has a use for that.
pub const WRONG: i32 = 42;
pub const FAULTY: &str = "faulty-output.base64";
/// Starts the name of each of its own symbols that the program has too.
const OWN_PREFIX: &str = "driver_";
/// The bytes on each side of a buffer that must stay as they are.
const GUARD_BYTES: usize = 256;
/// Its own, and those of the C library that it calls while the code runs.
const RESERVED: &str =
    "main fill_registers dprintf _exit strtoul strlen memcpy memset mmap malloc fork wait alarm";

pub struct Driver {
    source: String,
    junk_source: String,
    /// For the C compiler, behind the objects.
    pub link_options: Vec<String>,
    pub vector_length: Option<u32>,
    /// The compiler's output that phizz saw fail.
    faulty: Vec<u8>,
    /// Whether the object passes floats otherwise than the C library does, and has none to pass.
    has_other_abi: bool,
}

impl Driver {
    /// `case` has its adapters. `None` if it needs more than a C program can give it.
    pub fn new(
        case: &Case,
        trial: usize,
        failure: &Failure,
        (target, support): (Target, &Support),
        faulty: Vec<u8>,
    ) -> Option<Driver> {
        let cpu = target.machine.cpu()?;
        is_callable(&case.module.functions[case.entry]).then_some(())?;
        let flags = |object| {
            Some(
                loader::link(object, target, &[&case.module], &support.producer)
                    .ok()?
                    .image
                    .elf_flags,
            )
        };
        let has_other_abi =
            (!support.writes_ir).then(|| flags(&faulty)).flatten().is_some_and(|flags| {
                cpu.convention.saved.iter().any(|run| run.elf_flags & !flags != 0)
            });
        let mut nodes = case.module.functions.values().flat_map(Function::nodes_in_use);
        if has_other_abi && nodes.any(|node| node.ty.lane().is_float()) {
            return None;
        }
        let mut writer = Writer {
            case,
            module: &case.module,
            trial: case.trials.get(trial)?,
            cpu,
            declarations: BTreeMap::new(),
            link_options: vec!["-lm".into(), "-Wl,--wrap=memcpy,--wrap=memmove".into()],
        };
        let callees = writer.callees()?;
        let test = writer.test(support.extended_result_width)?;
        let traps = matches!(
            failure.symptom,
            Symptom::Call(CallErrorKind::Trap | CallErrorKind::IllegalInstruction)
        );
        let declarations = String::from_iter(writer.declarations.into_values().map(|it| it + "\n"));
        let (prelude, traps) = (include_str!("prelude.c"), u8::from(traps));
        let (heading, prelude) = prelude.split_at(prelude.find("\ntypedef")?);
        let body = format!("{}\n{declarations}{callees}\n{test}", prelude.trim_start());
        let renames = renames(&body, &case.module);
        let is_scalable = u8::from(target.scalable_vectors.is_some());
        let has_atomics =
            |it: &Function| it.nodes().any(|it| matches!(it.op, phizz_ir::Op::Atomic(_)));
        let mut link_options = writer.link_options;
        link_options
            .extend(case.module.functions.values().any(has_atomics).then(|| "-latomic".into()));
        Some(Driver {
            source: format!(
                "#define WRONG {WRONG}\n#define TRAPS {traps}\n{heading}{renames}\n{body}"
            ),
            junk_source: format!(
                "\t.set\tSCALABLE, {is_scalable}\n{}\t.section\t.note.GNU-stack, \"\", %progbits\n",
                cpu.stub()?.junk_source
            ),
            link_options,
            vector_length: case.headers.vector_length,
            faulty,
            has_other_abi,
        })
    }

    pub fn files(&self) -> [(String, String); 3] {
        [
            ("driver.c".into(), self.source.clone()),
            ("junk.s".into(), self.junk_source.clone()),
            (FAULTY.into(), STANDARD.encode(&self.faulty) + "\n"),
        ]
    }

    /// What GNU ld and then lld need in order to link it.
    pub fn lenience(&self) -> [&'static str; 2] {
        if self.has_other_abi {
            [" -Wl,--no-warn-mismatch", " -Wl,--noinhibit-exec"]
        } else {
            [""; 2]
        }
    }
}

struct Writer<'a> {
    case: &'a Case,
    module: &'a Module,
    trial: &'a Trial,
    cpu: &'static Cpu,
    /// By the C name that each declares.
    declarations: BTreeMap<String, String>,
    link_options: Vec<String>,
}

/// Gives another name to each static of a source that the module has a symbol for, since a label
/// would bind to that static.
fn renames(source: &str, module: &Module) -> String {
    let declared = |line: &str| {
        let line = line.strip_prefix("static ")?.replace("__attribute__((noinline))", "");
        Some(line.split(['(', ';', '=']).next()?.trim().rsplit([' ', '*']).next()?.to_owned())
    };
    let is_taken = |name: &String| {
        module.function_named(name).is_some() || module.globals.values().any(|it| it.name == *name)
    };
    let taken = BTreeSet::from_iter(source.lines().filter_map(declared).filter(is_taken));
    taken.iter().map(|name| format!("#define {name} {OWN_PREFIX}{name}\n")).collect()
}

/// What binds a C name to a symbol, if an assembler takes that as it is and the driver has no use for it.
fn label(symbol: &str) -> Option<String> {
    let is_plain = symbol.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && symbol.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter));
    (is_plain && !symbol.starts_with(OWN_PREFIX) && RESERVED.split(' ').all(|it| it != symbol))
        .then(|| format!("__asm__(\"{symbol}\")"))
}

impl Writer<'_> {
    fn vscale(&self) -> u32 {
        self.case.headers.vector_length.unwrap_or(LEAST_VECTOR_BITS)
            / self.module.types.layout().granule_bits()
    }

    /// The C type that is passed as this one is.
    fn c_type(&self, ty: Type) -> &'static str {
        match ty {
            Type::Void => "void",
            _ if self.module.types.bits(ty) > self.cpu.space.word_bits() => "uint64_t",
            _ => "uintptr_t",
        }
    }

    /// Whether the linker gives the object's address. Any other lies where the first pointer to it says.
    fn has_symbol(&self, object: Object) -> bool {
        let Object::Global(global) = object else { return matches!(object, Object::Buffer(_)) };
        let global = &self.module.globals[global];
        let (linkage, annotations) =
            match global.defined_function().map(|it| &self.module.functions[it]) {
                Some(function) => (function.linkage, &function.annotations),
                None => (global.linkage, &global.annotations),
            };
        linkage == Linkage::External && !annotations.has(&Meaning::Discardable)
    }

    /// A C expression for the start of an object, which is declared if need be.
    fn start_of(&mut self, object: Object) -> Option<String> {
        let name = match object {
            Object::Buffer(id) if self.trial.input.buffers[id].is_function => {
                return Some(format!("(byte *){}", callees::c_name(object)));
            }
            Object::Buffer(id) => format!("buffer_{}", text::buffer_name(id)),
            Object::Global(global) => format!("global_{}", global.as_u32()),
            Object::Local(number) => format!("local_{number}"),
        };
        let declaration = match object {
            Object::Global(id) if self.has_symbol(object) => {
                let global = &self.module.globals[id];
                let label = label(&global.name)?;
                if global.function.is_some() {
                    self.declarations.insert(name.clone(), format!("void {name}(void) {label};"));
                    return Some(format!("(byte *){name}"));
                } else if global.annotations.has(&Meaning::Declared) {
                    let (alignment, size) =
                        (global.alignment.max(1), global.size(&self.module.types));
                    format!("_Alignas({alignment}) byte {name}[{size}] {label} = {{0}};")
                } else {
                    format!("extern byte {name}[] {label};")
                }
            }
            _ => format!("static byte *{name};"),
        };
        self.declarations.insert(name.clone(), declaration);
        Some(name)
    }

    fn address(&mut self, Address { object, offset }: Address) -> Option<String> {
        let start = self.start_of(object)?;
        Some(match offset {
            0 => format!("(uintptr_t){start}"),
            _ => format!("(uintptr_t)((uintptr_t){start} + {offset:#x})"),
        })
    }

    fn pointer(&mut self, BufferPointer { buffer, offset }: BufferPointer) -> Option<String> {
        self.address(Address { object: Object::Buffer(buffer), offset })
    }

    /// A C expression for a scalar as the convention passes it.
    fn passed(&mut self, value: &Argument, parameter: &Parameter) -> Option<String> {
        let bits = match *value {
            Argument::Pointer(pointer) => return self.pointer(pointer),
            Argument::Scalar(bits) => oracle::extend(bits as u64, parameter),
            Argument::Poison => 0,
            Argument::Members(_) => return None,
        };
        let width = oracle::passed_width(parameter, &self.module.types, &self.cpu.convention);
        Some(if width >= 64 { format!("{bits:#x}") } else { format!("soiled({bits:#x}, {width})") })
    }

    /// For messages.
    fn name(&self, object: Object) -> String {
        let last = self.trial.input.buffers.keys().next_back().map(Object::Buffer);
        match object {
            _ if last == Some(object) && wrapped(self.module, self.case.entry).is_some() => {
                "the result".into()
            }
            Object::Buffer(id) => format!("buffer {}", text::buffer_name(id)),
            Object::Global(id) if label(&self.module.globals[id].name).is_some() => {
                format!("@{}", self.module.globals[id].name)
            }
            Object::Global(_) | Object::Local(_) => "an object".into(),
        }
    }

    fn test(&mut self, extended_result_width: u32) -> Option<String> {
        let Trial { input, expected } = self.trial;
        let (entry, mut lines) = (&self.module.functions[self.case.entry], Vec::new());
        let defined = self.module.functions.values().filter(|it| it.linkage == Linkage::External);
        defined
            .map(|it| &it.name)
            .all(|name| RESERVED.split(' ').all(|it| it != name))
            .then_some(())?;
        let data = || input.buffers.iter().filter(|it| !it.1.is_function);
        for (id, buffer) in data() {
            let (name, bytes) =
                (self.start_of(Object::Buffer(id))?, values::hex_string(&buffer.bytes));
            lines.push(format!("{name} = buffer({bytes}, {});", buffer.alignment));
        }
        for (id, buffer) in data() {
            for &(offset, pointer) in &buffer.pointers {
                let (name, pointer) = (self.start_of(Object::Buffer(id))?, self.pointer(pointer)?);
                lines.push(format!("store({name} + {offset}, sizeof(void *), {pointer});"));
            }
        }
        let (copies, comparisons) = self.untouched()?;
        lines.extend(copies);

        let Parameter { ty: result, attributes } = entry.signature.result;
        let types = entry.signature.parameters.iter().map(|it| self.c_type(it.ty));
        let (types, result_type) = (Vec::from_iter(types).join(", "), self.c_type(result));
        let prototype = format!("{result_type} entry({types}) {};", label(&entry.name)?);
        self.declarations.insert("entry".into(), prototype);
        let mut arguments = Vec::new();
        for (index, (value, parameter)) in
            input.arguments.iter().zip(&entry.signature.parameters).enumerate()
        {
            lines.push(format!("uint64_t argument_{index} = {};", self.passed(value, parameter)?));
            arguments.push(format!("argument_{index}"));
        }
        let kept = if result == Type::Void { "" } else { "uint64_t result = " };
        lines.extend(["soil_machine();".into(), format!("{kept}entry({});", arguments.join(", "))]);
        lines.extend(self.all_calls_made());
        if let Some(&scalar) = expected.result.first() {
            let width = extended_result_width.max(self.cpu.convention.extended_result_bits);
            let extension = (attributes.extension != Extension::None)
                .then_some((entry.signature.result, width));
            let place = Location::word("result");
            lines.extend(self.expect_scalar(
                "the result",
                &place,
                result,
                (scalar, expected.alternatives_at(0)),
                extension,
            )?);
        }
        if expected.returns() {
            for contents in &expected.written {
                lines.extend(self.expect_contents(contents)?);
            }
            lines.extend(comparisons);
        }
        Some(format!("static void test(void) {{\n{}}}\n", indented(lines)))
    }

    /// The lines that copy each buffer and variable before the call, and those that compare the bytes
    /// that it may not write.
    fn untouched(&mut self) -> Option<(Vec<String>, Vec<String>)> {
        let (module, Trial { input, expected }) = (self.module, self.trial);
        let buffers = input.buffers.iter().filter(|it| !it.1.is_function);
        let buffers = buffers.map(|(id, it)| (Object::Buffer(id), it.bytes.len(), GUARD_BYTES));
        let variables = module.globals.iter().filter(|it| it.1.function.is_none());
        let variables =
            variables.map(|(id, it)| (Object::Global(id), it.size(&module.types) as usize, 0));
        let (mut copies, mut comparisons) = (Vec::new(), Vec::new());
        for (object, size, guard) in buffers.chain(variables) {
            if !self.has_symbol(object) {
                continue;
            }
            let (start, name) = (self.start_of(object)?, self.name(object));
            copies.push(format!(
                "byte *old_{start} = copy({start} - {guard}, {});",
                size + 2 * guard
            ));
            let is_written = expected.written.iter().any(|it| it.object == object);
            let [size, guard] = [size, guard].map(|it| it as i64);
            let ranges = if is_written {
                vec![-guard..0, size..size + guard]
            } else {
                vec![-guard..size + guard; 1]
            };
            comparisons.extend(ranges.into_iter().filter(|it| !it.is_empty()).map(|it| {
                format!(
                    "expect_same(\"{name}\", {start}, old_{start}, {guard}, {}, {});",
                    it.start, it.end
                )
            }));
        }
        Some((copies, comparisons))
    }
}

fn indented(lines: impl IntoIterator<Item = String>) -> String {
    let indent = |text: String| String::from_iter(text.lines().map(|line| format!("    {line}\n")));
    lines.into_iter().map(indent).collect()
}

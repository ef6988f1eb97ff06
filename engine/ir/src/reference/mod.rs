//! The reference interpreter: what LLVM's LangRef lets a caller expect of one call.
//!
//! It errs in one direction only. Whatever it calls defined is the same in every correct
//! compilation; whatever it cannot show to be so is masked out of the outcome, or stops the call.

mod address;
mod boundary;
mod builtins;
mod compute;
mod datum;
mod decode;
mod execute;
mod image;
mod memory;
mod observer;
mod ownership;
mod partial;
mod region;
mod stop;
mod vector;

use std::cell::OnceCell;

use cranelift_entity::EntityRef;

pub use observer::{Observer, Site};
pub use stop::{Cause, Limit, Open, Stop, Undefined};

use self::datum::{Datum, ObjectId};
use self::decode::{Action, Code, MOST_SLOTS, decode};
use self::execute::Activation;
use self::memory::{Memory, StackMark};
use self::vector::Vectors;
use crate::input::Input;
use crate::outcome::{Contents, Outcome};
use crate::vector::GRANULE_BITS;
use crate::{FunctionId, Global, Module, Value};

/// Bounds on one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub steps: u64,
    pub call_depth: u32,
    /// Counts buffers, the stack and the globals that are touched. Each byte costs 14 to track.
    pub memory_bytes: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { steps: 20_000_000, call_depth: 10_000, memory_bytes: 8 << 20 }
    }
}

/// A function that is running, or waiting for its callee.
#[derive(Clone, Copy)]
struct Frame {
    function: FunctionId,
    first_slot: usize,
    /// The step that it stopped at; `None` before it starts.
    step: Option<usize>,
    stack: StackMark,
}

/// Runs the functions of one valid module. Each is decoded when it is first called.
pub struct Interpreter<'a, O = ()> {
    pub limits: Limits,
    /// The length of scalable vectors in bits: a multiple of 128, up to 2,048.
    pub vector_length: u32,
    pub observer: O,
    codes: Vec<OnceCell<Result<Code, Limit>>>,
    machine: Machine<'a>,
}

struct Machine<'a> {
    memory: Memory<'a>,
    slots: Vec<Datum>,
    frames: Vec<Frame>,
    /// The leaves of the arguments or the result that are being passed.
    passed: Vec<Datum>,
    vectors: Vectors,
}

impl<'a> Interpreter<'a> {
    pub fn new(module: &'a Module) -> Interpreter<'a> {
        Interpreter::observed(module, ())
    }
}

impl<'a, O: Observer> Interpreter<'a, O> {
    pub fn observed(module: &'a Module, observer: O) -> Interpreter<'a, O> {
        let limits = Limits::default();
        let memory = Memory::new(module, limits.memory_bytes);
        let (slots, frames, passed) = Default::default();
        let machine = Machine { memory, slots, frames, passed, vectors: Vectors::new() };
        let codes = module.functions.keys().map(|_| OnceCell::new()).collect();
        Interpreter { limits, vector_length: GRANULE_BITS, observer, codes, machine }
    }

    /// Takes the vector length from a header, if there is one.
    pub fn with_vector_length(mut self, bits: Option<u32>) -> Interpreter<'a, O> {
        self.vector_length = bits.unwrap_or(self.vector_length);
        self
    }

    /// What a global holds when a call starts, and still holds afterwards unless it is written.
    pub fn initial_contents(&mut self, global: Global) -> Result<Contents, Cause> {
        let (memory, id) = (&mut self.machine.memory, global.index() as ObjectId);
        memory.limit = self.limits.memory_bytes;
        memory.reset(&Input::default())?;
        memory.make_readable(id)?;
        Ok(memory.contents(id))
    }

    pub fn run(&mut self, function: FunctionId, input: &Input) -> Result<Outcome, Stop> {
        self.call(function, input).map_err(|cause| {
            let (function, instruction) = self.position().unwrap_or((function, None));
            let function_name = self.machine.memory.module.functions[function].name.clone();
            Stop { cause, function, function_name, instruction }
        })
    }

    fn position(&self) -> Option<(FunctionId, Option<Value>)> {
        let frame = self.machine.frames.last()?;
        let code = self.codes[frame.function.index()].get()?.as_ref().ok()?;
        Some((frame.function, frame.step.map(|step| code.steps[step].instruction)))
    }

    fn call(&mut self, entry: FunctionId, input: &Input) -> Result<Outcome, Cause> {
        let Interpreter { limits, vector_length, observer, codes, machine } = self;
        let module = machine.memory.module;
        let code_of = |function: FunctionId| {
            let decode = || decode(&module.functions[function], &module.types);
            codes[function.index()].get_or_init(decode).as_ref().map_err(|&limit| limit)
        };
        machine.vectors.reset(*vector_length / GRANULE_BITS);
        machine.start(entry, input, limits)?;
        machine.enter(entry, code_of(entry)?, 0)?;
        let (mut fuel, mut call_depth) = (limits.steps, 1);
        while let Some(top) = machine.frames.last_mut() {
            let (function, code) = (top.function, code_of(top.function)?);
            let end = top.first_slot + code.slot_count;
            let (frame, memory) = (&mut machine.slots[top.first_slot..end], &mut machine.memory);
            if let Some(call) = top.step {
                frame[code.steps[call].result as usize..][..machine.passed.len()]
                    .copy_from_slice(&machine.passed);
            }
            let mut activation = Activation { function, code, frame, memory, observer, fuel };
            let reached = activation.run(top.step.map(|call| call + 1));
            fuel = activation.fuel;
            top.step = Some(reached.unwrap_or_else(|(step, _)| step));
            let step = &code.steps[reached.map_err(|(_, cause)| cause)?];
            let [first, second, third] = step.operands.map(|operand| operand as usize);
            machine.passed.clear();
            if let Action::Return = step.action {
                machine.passed.extend_from_slice(&frame[first..first + second]);
                memory.pass(&module.functions[function].signature.result, &mut machine.passed)?;
                memory.release(top.stack);
                machine.frames.pop();
                continue;
            }
            machine
                .passed
                .extend(code.arguments[second..third].iter().map(|&slot| frame[slot as usize]));
            if let Action::Vector = step.action {
                let Machine { memory, slots, passed, vectors, .. } = machine;
                let slots = &mut slots[..end];
                vectors.execute(function, step, passed, slots, memory, observer)?;
                fuel = fuel.checked_sub(vectors.vscale.into()).ok_or(Limit::Steps)?;
                continue;
            }
            if machine.frames.len() >= limits.call_depth as usize {
                return Err(Limit::CallDepth.into());
            }
            let callee = FunctionId::new(first);
            machine.enter(callee, code_of(callee)?, end)?;
            call_depth = call_depth.max(machine.frames.len() as u32);
        }
        machine.memory.publish_counts()?;
        Ok(Outcome {
            result: machine.result(entry),
            written: machine.memory.written_contents(),
            steps: limits.steps - fuel,
            stack_bytes: machine.memory.most_stack_bytes,
            call_depth,
        })
    }
}

impl Machine<'_> {
    fn start(&mut self, entry: FunctionId, input: &Input, limits: &Limits) -> Result<(), Cause> {
        self.frames.clear();
        self.passed.clear();
        self.memory.limit = limits.memory_bytes;
        self.memory.reset(input)?;
        let parameters = &self.memory.module.functions[entry].signature.parameters;
        if parameters.len() != input.arguments.len() {
            return Err(Cause::Arguments);
        }
        for (argument, parameter) in input.arguments.iter().zip(parameters) {
            self.flatten(argument, parameter.ty).ok_or(Cause::Arguments)?;
        }
        Ok(())
    }

    /// Pushes a frame that takes `passed` as its arguments.
    fn enter(&mut self, function: FunctionId, code: &Code, first_slot: usize) -> Result<(), Cause> {
        let end = first_slot + code.slot_count;
        if end > MOST_SLOTS {
            return Err(Limit::Memory.into());
        } else if end > self.slots.len() {
            self.slots.resize(end, Datum::default());
        }
        let frame = &mut self.slots[first_slot..end];
        let (constants, rest) = frame.split_at_mut(code.constants.len());
        constants.copy_from_slice(&code.constants);
        rest[..self.passed.len()].copy_from_slice(&self.passed);
        let stack = self.memory.mark();
        let parameters = &self.memory.module.functions[function].signature.parameters;
        for &(index, slot) in &code.checked_parameters {
            self.memory.pass(&parameters[index], &mut frame[slot as usize..])?;
        }
        self.frames.push(Frame { function, first_slot, step: None, stack });
        Ok(())
    }
}

//! The reference interpreter: what LLVM's LangRef lets a caller expect of one call.
//!
//! It errs in one direction only. Whatever it calls defined is the same in every correct
//! compilation; whatever it cannot show to be so is masked out of the outcome, or stops the call.

mod address;
mod atomic;
mod boundary;
mod builtins;
mod compute;
mod cost;
mod datum;
mod decode;
mod execute;
mod float;
mod freedom;
mod image;
mod items;
mod lane_transfers;
mod memory;
mod observer;
mod opaque;
mod outside;
mod ownership;
mod partial;
mod probing;
mod promises;
mod region;
mod spaces;
mod stop;
mod strings;
mod trace;
mod utility;
mod variadic;
mod vector;
mod wide;

use std::cell::OnceCell;

use cranelift_entity::EntityRef;

use self::datum::{Datum, ObjectId};
use self::decode::{Action, Code, MOST_SLOTS, Step, decode};
use self::execute::Activation;
use self::freedom::Freedom;
use self::items::Items;
use self::memory::{Memory, StackMark};
use self::outside::Dispatch;
pub(crate) use self::outside::Script;
use self::promises::{Scope, Subject, needs_scope};
use self::vector::Vectors;
use crate::annotation::{Annotations, Meaning, Promise};
use crate::event::Event;
use crate::input::Input;
use crate::outcome::{Contents, Outcome};
use crate::vector::LEAST_VECTOR_BITS;
use crate::{FunctionId, Global, Module, Parameter, Value};
pub use observer::{Observer, Site};
pub use stop::{Cause, Limit, Open, Stop, Undefined, Unmodelled};
pub(crate) use trace::{Comparand, Decision, Side, Sides, Trace};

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
    has_scope: bool,
    /// What `va_start` copies, in a variadic function whose arguments phizz can place.
    list: Option<ObjectId>,
}

/// Runs the functions of one valid module. Each is decoded when it is first called.
pub struct Interpreter<'a, O = ()> {
    pub limits: Limits,
    /// The steps of all runs so far, those that stopped too.
    pub spent: u64,
    /// The length of a vector register in bits: a multiple of 128, up to 2,048.
    pub vector_length: u32,
    pub observer: O,
    codes: Vec<OnceCell<Result<Code, Cause>>>,
    machine: Machine<'a>,
}

struct Machine<'a> {
    memory: Memory<'a>,
    slots: Vec<Datum>,
    frames: Vec<Frame>,
    /// The leaves of the arguments or the result that are being passed.
    passed: Vec<Datum>,
    vectors: Vectors,
    scopes: Vec<Scope<'a>>,
    freedom: Freedom,
    /// The variadic arguments of the function that is being entered, each with its first leaf.
    further: Vec<(Parameter, Datum)>,
    treatments: opaque::Treatments,
    items: Items,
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
        let (slots, frames, passed, vectors, scopes, freedom, treatments, items, further) =
            Default::default();
        let machine = Machine {
            memory,
            slots,
            frames,
            passed,
            vectors,
            scopes,
            freedom,
            treatments,
            items,
            further,
        };
        let codes = module.functions.keys().map(|_| OnceCell::new()).collect();
        Interpreter { limits, spent: 0, vector_length: LEAST_VECTOR_BITS, observer, codes, machine }
    }

    pub fn module(&self) -> &'a Module {
        self.machine.memory.module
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
        self.follow(function, input, None)
    }

    /// With a script, the functions outside the module reply as that says.
    pub(crate) fn follow(
        &mut self,
        function: FunctionId,
        input: &Input,
        script: Option<&Script>,
    ) -> Result<Outcome, Stop> {
        self.call_each_way(function, input, script).map_err(|cause| {
            let (function, instruction) = self.position().unwrap_or((function, None));
            let (module, node) =
                (self.module(), instruction.map(|it| &self.module().functions[function][it]));
            let place = &module.functions[function];
            let declared = node
                .and_then(|it| place.named_callee(it))
                .map(|it| &module.globals[it].annotations);
            let annotations =
                [node.map_or(&place.annotations, |it| &it.annotations)].into_iter().chain(declared);
            let unknown = annotations.flat_map(|it| it.with(&Meaning::Unknown)).next();
            let callee = node.and_then(|it| it.opaque_callee());
            let annotation = match cause {
                Cause::Unmodelled(Unmodelled::Annotation) => unknown.map(|it| it.name().into()),
                Cause::Unmodelled(Unmodelled::Opaque | Unmodelled::Intrinsic(_)) => {
                    callee.map(|it| it.name().into())
                }
                _ => None,
            };
            Stop { cause, function, function_name: place.name.clone(), instruction, annotation }
        })
    }

    /// The calls that the last run made outside the module, if it stopped.
    pub(crate) fn events_so_far(&self) -> &[Event] {
        &self.machine.memory.outside.events
    }

    /// Runs a call, and replaces `trace` with its own.
    pub(crate) fn trace(
        &mut self,
        function: FunctionId,
        input: &Input,
        trace: &mut Trace,
    ) -> Result<Outcome, Stop> {
        self.machine.memory.trace.insert(std::mem::take(trace)).clear();
        let outcome = self.run(function, input);
        *trace = self.machine.memory.trace.take().unwrap_or_default();
        outcome
    }

    fn position(&self) -> Option<(FunctionId, Option<Value>)> {
        let frame = self.machine.frames.last()?;
        let code = self.codes[frame.function.index()].get()?.as_ref().ok()?;
        Some((frame.function, frame.step.map(|step| code.steps[step].instruction)))
    }

    fn call(
        &mut self,
        entry: FunctionId,
        input: &Input,
        script: Option<&Script>,
    ) -> Result<Outcome, Cause> {
        let Interpreter { limits, spent, vector_length, observer, codes, machine } = self;
        let module = machine.memory.module;
        let code_of = |function: FunctionId| {
            let decode = || decode(&module.functions[function], module);
            codes[function.index()].get_or_init(decode).as_ref().map_err(|&cause| cause)
        };
        machine.vectors.reset(*vector_length / module.types.layout().granule_bits());
        let started = machine.start(entry, input, limits);
        let code = code_of(entry)?;
        started.and_then(|()| machine.enter(entry, code, 0, None))?;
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
            *spent += fuel - activation.fuel;
            fuel = activation.fuel;
            top.step = Some(reached.unwrap_or_else(|(step, _)| step));
            let step = &code.steps[reached.map_err(|(_, cause)| cause)?];
            let [first, second, third] = step.operands.map(|operand| operand as usize);
            machine.passed.clear();
            if let Action::Return = step.action {
                machine.passed.extend_from_slice(&frame[first..first + second]);
                let Frame { stack, has_scope, .. } = *top;
                let result = &module.functions[function].signature.result;
                machine.deviate_on_return(result.ty);
                machine.align(result, 0)?;
                if has_scope {
                    machine.close()?;
                }
                machine.memory.pass(result, &mut machine.passed)?;
                machine.memory.release(stack);
                machine.frames.pop();
                if machine.frames.is_empty() && machine.next_item(entry, input)? {
                    machine.enter(entry, code, 0, None)?;
                }
                continue;
            } else if let Action::ScalableAlloca = step.action {
                let size = first as u64 * u64::from(machine.vectors.vscale);
                machine.passed.push(machine.memory.allocate(size, second as u64, third != 0)?);
                fuel =
                    fuel.checked_sub(size / cost::ALLOCATED_BYTES_IN_A_STEP).ok_or(Limit::Steps)?;
                continue;
            }
            machine
                .passed
                .extend(code.arguments[second..third].iter().map(|&slot| frame[slot as usize]));
            let callee = match step.action {
                Action::Call => FunctionId::new(first),
                Action::CallPointer => {
                    let site = Site { function, instruction: step.instruction };
                    let dispatch = machine.call_pointer(site, input, script)?;
                    *spent += machine.memory.outside.steps;
                    fuel = fuel.checked_sub(machine.memory.outside.steps).ok_or(Limit::Steps)?;
                    match dispatch {
                        Dispatch::Enter(callee) => callee,
                        Dispatch::Returned => continue,
                        Dispatch::Ended => break,
                    }
                }
                _ => {
                    let steps = machine.work(function, step, end, observer)?;
                    *spent += if let Action::Opaque = step.action { steps } else { 0 };
                    fuel = fuel.checked_sub(steps).ok_or(Limit::Steps)?;
                    continue;
                }
            };
            if machine.frames.len() >= limits.call_depth as usize {
                return Err(Limit::CallDepth.into());
            }
            let site = &module.functions[function][step.instruction];
            machine.enter(callee, code_of(callee)?, end, Some(&site.annotations))?;
            call_depth = call_depth.max(machine.frames.len() as u32);
        }
        let (mut written, mut allocated, mut returned) = Default::default();
        if machine.frames.is_empty() {
            let ty = module.functions[entry].signature.result.ty;
            machine.memory.check_captures()?;
            machine.memory.publish_counts()?;
            (written, allocated) = machine.final_contents(ty);
            returned = machine.result(ty);
        }
        let (result, alternatives) = returned;
        Ok(Outcome {
            result,
            alternatives,
            written,
            allocated,
            events: std::mem::take(&mut machine.memory.outside.events),
            heap_bytes: machine.memory.outside.heap_bytes,
            steps: limits.steps - fuel,
            stack_bytes: machine.memory.most_stack_bytes,
            call_depth,
        })
    }
}

impl<'a> Machine<'a> {
    fn start(&mut self, entry: FunctionId, input: &Input, limits: &Limits) -> Result<(), Cause> {
        self.frames.clear();
        self.scopes.clear();
        self.further.clear();
        self.memory.limit = limits.memory_bytes;
        self.memory.reset(input)?;
        self.pass_arguments(entry, input)?;
        let function = &self.memory.module.functions[entry];
        self.memory.place_buffers(input, &function.signature)?;
        self.start_items(function, input.group)
    }

    fn pass_arguments(&mut self, entry: FunctionId, input: &Input) -> Result<(), Cause> {
        self.passed.clear();
        let parameters = &self.memory.module.functions[entry].signature.parameters;
        if parameters.len() != input.arguments.len() {
            return Err(Cause::Arguments);
        }
        for (argument, parameter) in input.arguments.iter().zip(parameters) {
            self.flatten(argument, parameter.ty).ok_or(Cause::Arguments)?;
        }
        Ok(())
    }

    /// Pushes a frame that takes `passed` as its arguments. `site` has the annotations of the call.
    fn enter(
        &mut self,
        id: FunctionId,
        code: &Code,
        first_slot: usize,
        site: Option<&'a Annotations>,
    ) -> Result<(), Cause> {
        let end = first_slot + code.slot_count;
        if end > MOST_SLOTS {
            return Err(Limit::Memory.into());
        } else if end > self.slots.len() {
            self.slots.resize(end, Datum::default());
        }
        let (function, stack) = (&self.memory.module.functions[id], self.memory.mark());
        let caller = self.frames.last().map(|caller| [caller.stack, stack]);
        let has_scope = code.has_annotations || site.is_some_and(needs_scope);
        self.frames.push(Frame {
            function: id,
            first_slot,
            step: None,
            stack,
            has_scope,
            list: None,
        });
        let parameters = &function.signature.parameters;
        let subject = has_scope.then(|| Subject {
            annotations: [site, Some(&function.annotations)],
            parameters: parameters.iter().map(|parameter| parameter.ty).collect(),
            result: function.signature.result.ty,
        });
        for &(index, leaf) in &code.checked_parameters {
            self.align(&parameters[index], leaf as usize)?;
        }
        if let Some(subject) = &subject {
            self.check_entry(id)?;
            self.check_arguments(subject)?;
        }
        for &(index, leaf) in &code.checked_parameters {
            self.memory.pass(&parameters[index], &mut self.passed[leaf as usize..])?;
        }
        subject.map_or(Ok(()), |subject| self.open(subject, caller))?;
        if function.signature.variadic_from.is_some() {
            self.receive_further(function)?;
        }
        let (constants, rest) = self.slots[first_slot..end].split_at_mut(code.constants.len());
        constants.copy_from_slice(&code.constants);
        rest[..self.passed.len()].copy_from_slice(&self.passed);
        Ok(())
    }

    /// Replaces a step's operands in `passed` with its result, and gives the further steps that it
    /// counts for. The live frames end at slot `end`.
    fn work(
        &mut self,
        id: FunctionId,
        step: &Step,
        end: usize,
        observer: &mut dyn Observer,
    ) -> Result<u64, Cause> {
        match step.action {
            Action::FastMath => self.apply_fast_math(&self.memory.module.functions[id], step),
            Action::Space(action) => {
                let function = &self.memory.module.functions[id];
                self.run_on_spaces(action, function, &function[step.instruction])?
            }
            Action::GridIndex(index) => self.passed.push(self.grid_index(index)?),
            Action::Open => self.open_instruction(id, step.instruction)?,
            Action::Close => self.close()?,
            Action::Other => return self.run_other(&self.memory.module.functions[id], step, end),
            Action::Opaque => return self.run_opaque(id, step.instruction, end),
            _ => {
                return self
                    .run_on_vectors(id, step, end, observer)
                    .map(|()| self.vectors.vscale.into());
            }
        }
        Ok(0)
    }

    fn run_on_vectors(
        &mut self,
        id: FunctionId,
        step: &Step,
        end: usize,
        observer: &mut dyn Observer,
    ) -> Result<(), Cause> {
        let Machine { memory, slots, passed, vectors, .. } = self;
        let (function, slots) = (&memory.module.functions[id], &mut slots[..end]);
        match step.action {
            Action::VectorElementPointer => {
                Ok(vectors.element_pointer(function, step, passed, slots, memory)?)
            }
            Action::VectorAggregate => {
                vectors.aggregate(function, &function[step.instruction], passed, slots, memory)
            }
            _ => vectors.execute(id, step, passed, slots, memory, observer),
        }
    }

    /// Checks that the function of the top frame may be entered.
    fn check_entry(&self, id: FunctionId) -> Result<(), Cause> {
        let annotations = &self.memory.module.functions[id].annotations;
        if annotations.has(&Meaning::Unknown) {
            return Err(Unmodelled::Annotation.into());
        } else if annotations.has(&Meaning::Promise(Promise::NoRecurse)) {
            self.memory.watches.spend(self.frames.len() as u64)?;
            if self.frames.iter().filter(|frame| frame.function == id).count() > 1 {
                return Err(Undefined::Promise("norecurse").into());
            }
        }
        Ok(())
    }

    /// Opens the scope of an instruction whose operands are in `passed`.
    fn open_instruction(&mut self, id: FunctionId, instruction: Value) -> Result<(), Cause> {
        let function = &self.memory.module.functions[id];
        let node = &function[instruction];
        let parameters = node.operands.iter().map(|&operand| function[operand].ty).collect();
        let subject =
            Subject { annotations: [Some(&node.annotations), None], parameters, result: node.ty };
        self.check_arguments(&subject)?;
        self.open(subject, self.frames.last().map(|frame| [frame.stack, self.memory.mark()]))
    }
}

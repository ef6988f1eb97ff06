//! Answers the reference's questions about targets' intrinsics, by compiling and running them.
//!
//! Each [`Probe`] becomes a function that takes its operands from a buffer, makes the call, and
//! leaves the results there. It is compiled once, with all the others that are expected, and runs in
//! a child process on the host CPU or under QEMU. An answer depends on neither the order of the
//! questions nor the thread that asks.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use phizz_emulators::{Argument, Call, Executor, Image, Region};
use phizz_ir::opaque::{IntrinsicOracle, Probe, Unanswered};
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_ir::{
    Builder, ByteOrder, Function, FunctionId, Module, Position, Sign, Signature, Triple, Type,
    Types, mask,
};
use phizz_programs::wrap::{slot_bytes, widened};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::owner;
use crate::{Target, loader, watch};

/// Keeps what a compiler says of them within what is kept of its messages.
const PROBES_PER_OBJECT: usize = 400;
const MOST_KEPT_ANSWERS: usize = 1 << 14;
/// In basic blocks.
const FUEL: u64 = 10_000;

/// A compiler that probes are put to.
pub trait ProbeCompiler: fmt::Display + Send + Sync {
    /// Compiles a module without optimisation. Each function has one opaque call, and gets the
    /// features that it needs.
    fn compile(&self, module: Module, target: Target) -> ProbeObject;
}

#[derive(Default)]
pub struct ProbeObject {
    /// `None` if the compiler failed.
    pub object: Option<Vec<u8>>,
    /// The function on which it failed, if it says. It has then passed all that come before.
    pub culprit: Option<FunctionId>,
    /// Whether it would not read some call. Any other failure without a culprit is taken for one of
    /// all the functions, since a broken compiler would otherwise be tried on each.
    pub rejects_input: bool,
    /// The functions whose call it does not declare to be free of memory and of side effects.
    pub impure: Vec<FunctionId>,
    /// Those whose call its reader replaces.
    pub upgraded: Vec<FunctionId>,
}

pub struct Prober {
    /// It is looked for when the first probe comes.
    compiler: std::sync::LazyLock<Option<Box<dyn ProbeCompiler>>, FindCompiler>,
    compiled: Mutex<FxHashMap<Probe, Result<Arc<ProbeCode>, Unanswered>>>,
}

type FindCompiler = Box<dyn FnOnce() -> Option<Box<dyn ProbeCompiler>> + Send>;

struct ProbeCode {
    target: Target,
    types: Types,
    image: Arc<Image>,
    entry: u64,
    is_upgraded: bool,
}

/// The address of a probe's code, the `vscale`, and the lanes.
type ProbeInput = (*const ProbeCode, u32, Vec<u128>);

/// An executor, with the image that it holds.
type LoadedExecutor = (Box<dyn Executor>, Arc<Image>);

/// What one thread keeps from question to question.
#[derive(Default)]
struct Bench {
    /// `None` where none can be started.
    executors: FxHashMap<Target, Option<LoadedExecutor>>,
    /// Each holds its code, so that no other gets its address.
    answers: FxHashMap<ProbeInput, (Arc<ProbeCode>, Option<Vec<u128>>)>,
}

thread_local! {
    static BENCH: RefCell<Bench> = RefCell::default();
}

impl Prober {
    pub fn new(find: impl FnOnce() -> Option<Box<dyn ProbeCompiler>> + Send + 'static) -> Prober {
        Prober { compiler: std::sync::LazyLock::new(Box::new(find)), compiled: Mutex::default() }
    }

    fn compiled(&self) -> MutexGuard<'_, FxHashMap<Probe, Result<Arc<ProbeCode>, Unanswered>>> {
        self.compiled.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn refuse(&self, probe: &Probe, reason: Unanswered) {
        self.compiled().insert(probe.clone(), Err(reason));
    }

    /// A failure costs only its own probe, and another run of the compiler.
    fn compile(&self, compiler: &dyn ProbeCompiler, probes: Vec<&Probe>, target: Target) {
        // Those that were passed on the way to a failure wait until the rest are sorted out.
        let (mut pending, mut passed) = (vec![probes], Vec::new());
        while let Some(probes) =
            pending.pop().or_else(|| (!passed.is_empty()).then(|| std::mem::take(&mut passed)))
        {
            if probes.is_empty() {
                continue;
            }
            let module = module_of(&probes, target);
            let made = compiler.compile(module.clone(), target);
            let mut all = Vec::from_iter(module.functions.keys().zip(probes));
            for (_, probe) in all.extract_if(.., |(id, _)| made.impure.contains(id)) {
                self.refuse(probe, Unanswered::Impure);
            }
            let object = made.object.as_deref();
            let linked = object.and_then(|it| loader::load(it, target).ok());
            let part = |part: &[(FunctionId, _)]| Vec::from_iter(part.iter().map(|it| it.1));
            match (linked, made.culprit, &all[..]) {
                (Some(linked), ..) => {
                    let image = Arc::new(linked.image.clone());
                    for &(id, probe) in &all {
                        let (image, types) =
                            (image.clone(), Types::new(module.types.layout().clone()));
                        let entry = linked.address_of(&module.functions[id].name);
                        let is_upgraded = made.upgraded.contains(&id);
                        let code = entry.map(|entry| {
                            ProbeCode { target, types, image, entry, is_upgraded }.into()
                        });
                        self.compiled().insert(probe.clone(), code.ok_or(Unanswered::Uncompiled));
                    }
                }
                (_, Some(culprit), _) => {
                    let (before, rest) = all.split_at(all.partition_point(|it| it.0 < culprit));
                    let (own, after) = rest.split_at(rest.partition_point(|it| it.0 == culprit));
                    own.iter().for_each(|it| self.refuse(it.1, Unanswered::Uncompiled));
                    passed.extend(part(before));
                    pending.push(part(after));
                }
                _ if !made.impure.is_empty() => pending.push(part(&all)),
                (.., [_, _, ..]) if made.rejects_input => {
                    pending.extend(all.chunks(all.len().div_ceil(2)).map(part))
                }
                _ => all.iter().for_each(|it| self.refuse(it.1, Unanswered::Uncompiled)),
            }
        }
    }
}

impl IntrinsicOracle for Prober {
    fn expect(&self, probes: Vec<Probe>) {
        let (compiled, mut seen) = (self.compiled(), FxHashSet::default());
        let new =
            probes.iter().filter(|&probe| !compiled.contains_key(probe) && seen.insert(probe));
        let new = Vec::from_iter(new);
        drop(compiled);
        for target in Target::all().filter(|_| !new.is_empty()) {
            let own =
                Vec::from_iter(new.iter().copied().filter(|it| owner(&it.stem) == Some(target)));
            for probes in own.chunks(PROBES_PER_OBJECT) {
                match &*self.compiler {
                    Some(compiler) => self.compile(&**compiler, probes.to_vec(), target),
                    None => probes.iter().for_each(|it| self.refuse(it, Unanswered::NoCompiler)),
                }
            }
        }
    }

    fn is_upgraded(&self, probe: &Probe) -> bool {
        matches!(self.compiled().get(probe), Some(Ok(code)) if code.is_upgraded)
    }

    fn run(&self, probe: &Probe, vscale: u32, lanes: &[u128]) -> Result<Vec<u128>, Unanswered> {
        let find = || self.compiled().get(probe).cloned();
        let code = find().or_else(|| {
            self.expect(vec![probe.clone()]);
            find()
        });
        let code = code.unwrap_or(Err(Unanswered::Uncompiled))?;
        let answer = BENCH.with_borrow_mut(|bench| bench.answer(code, probe, vscale, lanes));
        answer.ok_or(Unanswered::NoInstruction)
    }
}

impl fmt::Display for Prober {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.compiler.as_ref().map_or(Ok(()), |compiler| compiler.fmt(formatter))
    }
}

impl fmt::Debug for Prober {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Prober").finish_non_exhaustive()
    }
}

fn module_of(probes: &[&Probe], target: Target) -> Module {
    let layout = Triple::new(target.triple).layout(Default::default());
    let types = Types::new(layout.expect("each target's triple has a layout"));
    let mut module = Module { types, ..Module::default() };
    for (index, probe) in probes.iter().enumerate() {
        let function = function_of(format!("probe{index}"), probe, &mut module.types);
        module.functions.push(function);
    }
    module
}

/// The operands lie one after another in its buffer, and the results take their place.
fn function_of(name: String, probe: &Probe, types: &mut Types) -> Function {
    const ALIGNMENT: u32 = 16;
    let mut function = Function::new(name, Signature::new(&[Type::Ptr], Type::Void));
    let (buffer, position) = (function.parameter(0), Position::End(function.entry()));
    let mut builder = Builder::new(&mut function, position);
    let mut places = offsets(types, probe.passed()).into_iter();
    let results = probe.build(&mut builder, types, |builder, ty| {
        let address = builder.offset(buffer, places.next().unwrap_or_default() as i64);
        let loaded = builder.load(widened(ty), address, ALIGNMENT);
        builder.resize(loaded, ty, Sign::Unsigned)
    });
    for (result, offset) in results.into_iter().zip(offsets(types, probe.results.iter().copied())) {
        let stored = builder.resize(result, widened(builder[result].ty), Sign::Unsigned);
        let address = builder.offset(buffer, offset as i64);
        builder.store(stored, address, ALIGNMENT);
    }
    builder.ret(None);
    function
}

/// Where values of these types start in a buffer, and then where the last ends.
fn offsets(types: &Types, values: impl Iterator<Item = Type>) -> Vec<usize> {
    let ends = values.scan(0, |end, ty| {
        *end += slot_bytes(types, ty);
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

impl ProbeCode {
    /// The size of a buffer for values of these types, and the bytes and the width of each lane there.
    fn places(&self, values: &[Type], vscale: u32) -> (usize, Vec<(std::ops::Range<usize>, u32)>) {
        let offsets = offsets(&self.types, values.iter().copied());
        let lanes = values.iter().zip(&offsets).flat_map(|(&ty, &start)| {
            let size = widened(ty).lane().bits() as usize / 8;
            let count = ty.as_vector().map_or(1, |shape| shape.length(vscale));
            (0..count)
                .map(move |lane| (start + lane * size..start + (lane + 1) * size, ty.lane().bits()))
        });
        (offsets[values.len()], lanes.collect())
    }

    /// `None` if the call does not return.
    fn call(
        &self,
        executor: &mut dyn Executor,
        probe: &Probe,
        vscale: u32,
        lanes: &[u128],
    ) -> Option<Vec<u128>> {
        let is_big_endian = self.types.layout().byte_order() == ByteOrder::Big;
        let (operand_bytes, operands) = self.places(&Vec::from_iter(probe.passed()), vscale);
        let (result_bytes, results) = self.places(&probe.results, vscale);
        let mut buffers = vec![0; operand_bytes.max(result_bytes)];
        for ((place, _), lane) in operands.into_iter().zip(lanes) {
            let bytes = &mut buffers[place];
            bytes.copy_from_slice(&lane.to_le_bytes()[..bytes.len()]);
            if is_big_endian {
                bytes.reverse();
            }
        }
        let width = self.types.layout().pointer_bits();
        let arguments = &[Argument { bits: self.image.address_map.base(Region::Buffers), width }];
        let is_scalable = self.target.relatives().any(|it| it.scalable_vectors.is_some());
        let bits = if is_scalable { vscale * self.types.layout().granule_bits() } else { 0 };
        executor.set_vector_length(bits.max(LEAST_VECTOR_BITS));
        let call = Call { entry: self.entry, arguments, buffers: &buffers, fuel: FUEL, seed: 0 };
        let returned = executor.call(&call).ok()?.buffers;
        let read = |(place, width): (std::ops::Range<usize>, u32)| {
            let (bytes, append) = (returned[place].iter(), |sum, &it| sum << 8 | u128::from(it));
            mask(width) & if is_big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) }
        };
        Some(results.into_iter().map(read).collect())
    }
}

impl Bench {
    fn answer(
        &mut self,
        code: Arc<ProbeCode>,
        probe: &Probe,
        vscale: u32,
        lanes: &[u128],
    ) -> Option<Vec<u128>> {
        if self.answers.len() == MOST_KEPT_ANSWERS {
            self.answers.clear();
        }
        let entry = match self.answers.entry((Arc::as_ptr(&code), vscale, lanes.to_vec())) {
            Entry::Occupied(known) => return known.get().1.clone(),
            Entry::Vacant(entry) => entry,
        };
        let start = || {
            let cpu = code.target.machine.cpu()?;
            let executor = phizz_emulators::start(cpu, cpu.second.unwrap_or(cpu.first)).ok()?;
            Some((executor, Arc::default()))
        };
        let (executor, image) = self.executors.entry(code.target).or_insert_with(start).as_mut()?;
        let answer = watch::during(watch::Phase::Emulator, || {
            if !Arc::ptr_eq(image, &code.image) {
                *image = code.image.clone();
                executor.load(image);
            }
            code.call(&mut **executor, probe, vscale, lanes)
        });
        entry.insert((code, answer)).1.clone()
    }
}

/// A line for a finding, if the reference may have asked the machine on its way to it.
pub fn provenance(module: &Module) -> Option<String> {
    let oracle = module.oracle.as_ref()?;
    let stems = std::collections::BTreeSet::from_iter(module.probes().map(|probe| probe.stem));
    let names = Vec::from_iter(stems).join(", ");
    (!names.is_empty()).then(|| {
        format!("The reference for {names} is a function that only makes the call, compiled by {oracle}.")
    })
}

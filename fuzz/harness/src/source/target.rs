//! Chooses the targets of a user's function, and reads its file as each of them means it.
//!
//! `--target` decides, or else the file's header, or else its triple and the function's features.

use cranelift_entity::SecondaryMap;
use phizz_ir::annotation::{Meaning, Slot};
use phizz_ir::vector::VectorOp;
use phizz_ir::{Function, FunctionId, Module, Op, Program, Triple};

use super::calls::CallGraph;
use crate::Target;

/// The parts of a triple, besides its architecture, under which LLVM makes an ELF object for the
/// platform's usual C convention.
const ELF_PLATFORMS: [&str; 14] = [
    "alpine", "eabi", "elf", "freebsd", "generic", "gnu", "linux", "musl", "netbsd", "none", "pc",
    "redhat", "suse", "unknown",
];

const X86_FEATURES: [&str; 7] = ["+sse", "+avx", "+bmi", "+cx8", "+x87", "+popcnt", "+lzcnt"];
const AARCH64_FEATURES: [&str; 4] = ["+neon", "+fp-armv8", "+v8", "+v9"];

/// What a file says about its targets.
pub struct Wishes<'a> {
    program: &'a Program,
    needs_sve: SecondaryMap<FunctionId, bool>,
}

impl<'a> Wishes<'a> {
    pub fn of(program: &'a Program) -> Wishes<'a> {
        let functions = &program.module.functions;
        let mut callers = SecondaryMap::<FunctionId, Vec<FunctionId>>::new();
        let graph = CallGraph::of(&program.module);
        functions
            .keys()
            .for_each(|id| graph.callees(id).iter().for_each(|&it| callers[it].push(id)));
        let wants_sve = |&id: &FunctionId| {
            is_scalable(&functions[id]) || has_feature(&functions[id], &["+sve"])
        };
        let (mut pending, mut needs_sve) =
            (Vec::from_iter(functions.keys().filter(wants_sve)), SecondaryMap::new());
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut needs_sve[id], true) {
                pending.append(&mut callers[id]);
            }
        }
        Wishes { program, needs_sve }
    }

    /// The targets of a function, or with `None` of one that was not read. There are none if the
    /// file leaves them open. The error has the name of a target that phizz lacks, and says so.
    pub fn targets(&self, id: Option<FunctionId>) -> Result<Vec<Target>, (String, String)> {
        let module = &self.program.module;
        let has =
            |features: &[&str]| id.is_some_and(|id| has_feature(&module.functions[id], features));
        let arm =
            if id.is_some_and(|id| self.needs_sve[id]) { Target::SVE } else { Target::AARCH64 };
        let triple = module.preamble.triple.as_ref().filter(|it| it.has_architecture());
        Ok(match (&self.program.headers.target, triple) {
            (Some(name), _) => {
                vec![name.parse::<Target>().map_err(|error| (name.clone(), error.to_string()))?]
            }
            (_, Some(triple)) if is_for(triple, Target::X86_64) => vec![Target::X86_64],
            (_, Some(triple)) if is_for(triple, arm) => vec![arm],
            (_, Some(triple)) if is_for(triple, Target::WAVE32) => {
                match [["+wavefrontsize32"], ["+wavefrontsize64"]].map(|it| has(&it)) {
                    [true, _] => vec![Target::WAVE32],
                    [_, true] => vec![Target::WAVE64],
                    _ => vec![Target::WAVE32, Target::WAVE64],
                }
            }
            (_, Some(triple)) => {
                let cause =
                    format!("no target runs code for `{triple}`; --target compiles it for another");
                return Err((triple.architecture().into(), cause));
            }
            _ if arm == Target::SVE || has(&AARCH64_FEATURES) => vec![arm],
            _ if has(&X86_FEATURES) => vec![Target::X86_64],
            _ => Vec::new(),
        })
    }
}

fn is_for(triple: &Triple, target: Target) -> bool {
    !triple.has_narrow_pointers()
        && match target {
            Target::X86_64 => triple.is_x86_64(),
            Target::AARCH64 | Target::SVE => triple.is_aarch64(),
            _ => triple.architecture() == "amdgcn",
        }
}

/// Whether one of its target features starts with one of these.
pub fn has_feature(function: &Function, prefixes: &[&str]) -> bool {
    let mut features =
        function.annotations.with(&Meaning::Processor).flat_map(|it| it.text().split(['"', ',']));
    features.any(|feature| prefixes.iter().any(|prefix| feature.starts_with(prefix)))
}

/// Whether what a function does can depend on the length of vectors.
pub fn is_scalable(function: &Function) -> bool {
    let has_type = |&value: &phizz_ir::Value| function[value].ty.is_scalable();
    function.parameters().any(|it| has_type(&it))
        || function.all_instructions().any(|value| {
            matches!(function[value].op, Op::Vector(VectorOp::Scale | VectorOp::Count(_)))
                || has_type(&value)
                || function[value].operands.iter().any(has_type)
        })
}

/// Takes from a module what was written for another platform than the target's. Says what that was.
/// A compiler that `writes_ir` takes any system of the architecture.
pub fn retarget(module: &mut Module, target: Target, writes_ir: bool) -> Option<String> {
    if target.is_wave() {
        // The function is inlined into a shader, which has the convention and the processor.
        module
            .functions
            .values_mut()
            .for_each(|it| it.annotations.retain(|it| it.slot != Slot::Convention));
    }
    let triple = module.preamble.triple.take().filter(Triple::has_architecture)?;
    let is_listed =
        |part: &str| part.is_empty() || ELF_PLATFORMS.iter().any(|it| part.starts_with(it));
    if !is_for(&triple, target) {
        module
            .functions
            .values_mut()
            .for_each(|it| it.retain_annotations(|it| it.meaning != Meaning::Processor));
        return Some(format!(
            "on {target}, the file is compiled without its triple `{triple}` and its target features"
        ));
    } else if target.is_wave() || writes_ir || triple.platform().all(is_listed) {
        module.preamble.triple = Some(triple);
        return None;
    }
    Some(format!(
        "phizz runs ELF objects for Linux, so the file is compiled for that and not for `{triple}`"
    ))
}

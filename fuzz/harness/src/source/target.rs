//! Chooses the targets of a user's function, and reads its file as each of them means it.
//!
//! `--target` decides, or else the compiler's flags, or else the file's header, or else its triple
//! and the function's features.

use cranelift_entity::SecondaryMap;
use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::vector::{Query, VectorOp};
use phizz_ir::{Function, FunctionId, Headers, Module, Op, Program, Triple};

use super::calls::CallGraph;
use crate::Target;

/// The triple of the code that has kernels.
pub const HSA: &str = "amdgcn-amd-amdhsa";

/// When a compiler makes a wave's code for HSA, and not as a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernels {
    Never,
    /// For a module that has HSA's triple.
    OnRequest,
    Always,
}

/// What a file says about its targets.
pub struct Wishes<'a> {
    program: &'a Program,
    /// The targets that the compiler's flags choose, if any.
    chosen: Vec<Target>,
    needs_scalable: SecondaryMap<FunctionId, bool>,
    /// The first target whose own intrinsics the file calls.
    by_intrinsics: Option<Target>,
}

impl<'a> Wishes<'a> {
    pub fn of(program: &'a Program, chosen: Vec<Target>) -> Wishes<'a> {
        let functions = &program.module.functions;
        let mut callers = SecondaryMap::<FunctionId, Vec<FunctionId>>::new();
        let graph = CallGraph::of(&program.module);
        functions
            .keys()
            .for_each(|id| graph.callees(id).iter().for_each(|&it| callers[it].push(id)));
        let vectors = || Target::all().filter_map(|target| target.scalable_vectors);
        let is_wanted = |&id: &FunctionId| {
            is_scalable(&functions[id])
                || vectors().any(|it| has_feature(&functions[id], it.features))
        };
        let (mut pending, mut needs_scalable) =
            (Vec::from_iter(functions.keys().filter(is_wanted)), SecondaryMap::new());
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut needs_scalable[id], true) {
                pending.append(&mut callers[id]);
            }
        }
        let by_intrinsics = program.module.opaque_callees().find_map(|it| owner(it.intrinsic()?));
        Wishes { program, chosen, needs_scalable, by_intrinsics }
    }

    /// The targets of a function, or with `None` of one that was not read. There are none if the
    /// file leaves them open. The error has the name of a target that phizz lacks, and says so.
    pub fn targets(&self, id: Option<FunctionId>) -> Result<Vec<Target>, (String, String)> {
        let is_allowed = |name: &&String| {
            self.chosen.is_empty() || self.chosen.iter().any(|it| it.name == *name)
        };
        if let Some(name) = self.program.headers.target.as_ref().filter(is_allowed) {
            return name
                .parse::<Target>()
                .map(|it| vec![it])
                .map_err(|it| (name.clone(), it.to_string()));
        }
        let module = &self.program.module;
        let has =
            |patterns: &[&str]| id.is_some_and(|id| has_feature(&module.functions[id], patterns));
        let is_scalable = id.is_some_and(|id| self.needs_scalable[id]);
        let member = match module.preamble.triple.as_ref().filter(|it| it.has_architecture()) {
            _ if !self.chosen.is_empty() => Some(self.chosen[0]),
            Some(triple) => {
                Some(Target::all().find(|it| it.has_processor_of(&triple.to_string())).ok_or_else(
                    || {
                        let cause = format!(
                            "no target runs code for `{triple}`; --target compiles it for another"
                        );
                        (triple.architecture().into(), cause)
                    },
                )?)
            }
            None => (self.by_intrinsics)
                .or(Target::all().find(|it| has(it.llvm.telling_features)))
                .filter(|it| !is_scalable || it.relatives().any(|it| it.scalable_vectors.is_some()))
                .or(Target::all().find(|it| is_scalable && it.scalable_vectors.is_some())),
        };
        // Of its family, those that the function asks for, or else the plain one, or else all.
        let is_asked_for = |it: Target| {
            is_scalable && it.scalable_vectors.is_some()
                || it.llvm.required.is_some_and(|feature| has(&[feature.pattern]))
        };
        let rank = |it: Target| (is_asked_for(it), it.llvm.required.is_none());
        let family = || member.into_iter().flat_map(Target::relatives);
        Ok(family().filter(|&it| Some(rank(it)) == family().map(rank).max()).collect())
    }
}

/// The first target that has an intrinsic for its own.
pub fn owner(intrinsic: &str) -> Option<Target> {
    Target::all().find(|target| intrinsic.starts_with(target.llvm.intrinsic_prefix))
}

/// Whether one of its target features fits one of these patterns.
pub fn has_feature(function: &Function, patterns: &[&str]) -> bool {
    let mut features =
        function.annotations.with(&Meaning::Processor).flat_map(|it| it.text().split(['"', ',']));
    features.any(|feature| phizz_platform::fits(patterns, feature))
}

/// Whether what a function does can depend on the length of vectors.
pub fn is_scalable(function: &Function) -> bool {
    function.nodes_in_use().any(|node| match node.op {
        Op::Vector(VectorOp::Scale | VectorOp::Count(_)) => true,
        Op::Vector(VectorOp::Query(Query::NextLength)) => {
            function.constant_bits(node.operands[2]) == Some(1)
        }
        Op::Opaque if node.opaque_callee().is_some_and(|it| it.is_of_sve()) => true,
        _ => node.ty.is_scalable(),
    })
}

/// Takes from a module what was written for another platform than the target's. Says what that was.
/// A compiler that writes IR takes any system of the architecture.
pub fn retarget(
    module: &mut Module,
    headers: &Headers,
    target: Target,
    writes_ir: bool,
    kernels: Kernels,
) -> Option<String> {
    // A finding for a wave has the target's own triple and its header, and is compiled as it was.
    let is_for_kernels = |triple: String| {
        target.has_processor_of(&triple) && (triple != target.triple || headers.target.is_none())
    };
    let is_for_gpu = |module: &Module| {
        module.preamble.triple.as_ref().is_some_and(|it| is_for_kernels(it.to_string()))
            || module.needs_kernels()
    };
    let is_for_hsa =
        kernels == Kernels::Always || kernels == Kernels::OnRequest && is_for_gpu(module);
    // A wave's function is inlined into a shader, or is called by a kernel, which can call no shader.
    let is_dropped = |it: &Annotation| match it.makes_kernel() {
        true => !is_for_hsa,
        false => target.is_wave() && it.slot == Slot::Convention,
    };
    module.functions.values_mut().for_each(|it| it.annotations.retain(|it| !is_dropped(it)));
    let note = fit_triple(module, target, writes_ir);
    if !is_for_hsa {
        return note;
    }
    module.preamble.triple = Some(Triple::new(HSA));
    let tied = "assembly that only defines or uses a register is given a value, or has it stored";
    note.or(module.tie_markers().then(|| tied.into()))
}

fn fit_triple(module: &mut Module, target: Target, writes_ir: bool) -> Option<String> {
    let triple = module.preamble.triple.take().filter(Triple::has_architecture)?;
    if !target.has_processor_of(&triple.to_string()) {
        module
            .functions
            .values_mut()
            .for_each(|it| it.retain_annotations(|it| it.meaning != Meaning::Processor));
        return Some(format!(
            "on {target}, the file is compiled without its triple `{triple}` and its target features"
        ));
    }
    let is_any_system = target.is_wave() || writes_ir;
    let text = triple.to_string();
    let runnable = if is_any_system { Some(text.clone()) } else { target.runnable_form_of(&text) };
    module.preamble.triple = runnable.as_deref().map(Triple::new);
    (runnable != Some(text)).then(|| {
        format!("phizz runs ELF objects for Linux, so the file is compiled for that and not for `{triple}`")
    })
}

//! The text that an LLVM tool gets: the programs as their authors wrote them, or else why they cannot
//! be tested with that tool.

use std::ops::RangeInclusive;

use phizz_harness::Target;
use phizz_harness::blame::operations::spelling;
use phizz_harness::case::Case;
use phizz_harness::compiler::{link, without_layout};
use phizz_harness::source::{has_feature, is_scalable, owner};
use phizz_harness::verdict::Problem;
use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::opaque::OpaqueCallee;
use phizz_ir::outcome::Object;
use phizz_ir::vector::LEAST_VECTOR_BITS;
use phizz_ir::{DataLayout, Function, Global, GlobalData, Module, Node, Program, Release, text};

use super::{amdgpu, floats, hsa};

/// A tool that reads LLVM's text.
#[derive(Clone)]
pub struct Reader<'a> {
    pub release: Release,
    pub target: Target,
    /// The layout that it imposes, if it makes machine code.
    pub layout: Option<DataLayout>,
    /// Whether its flags give every function scalable vectors.
    pub has_scalable_vectors: bool,
    /// The lengths that its flags, and the processors that the functions name, promise.
    pub vector_lengths: RangeInclusive<u32>,
    /// A flag of its own that loosens arithmetic on floats.
    pub loosening: Option<&'a str>,
    /// Whether it compiles a wave's code for HSA.
    pub is_for_hsa: bool,
}

impl Reader<'_> {
    /// One module of all the cases.
    pub fn module(&self, batch: &[Case]) -> Result<Module, Problem> {
        let first = &batch[0].module;
        let is_alike = |module: &Module| {
            module.preamble.agrees_with(&first.preamble)
                && module.types.layout() == first.types.layout()
        };
        if !batch.iter().all(|case| is_alike(&case.module)) {
            return Err(Problem::unsupported(
                "programs with different triples, layouts or module flags",
            ));
        } else if let Some(cause) = batch.iter().find_map(|case| self.obstacle(case)) {
            return Err(Problem::unsupported(cause));
        }
        let (mut module, mut first_global) = (link(batch), 0);
        for case in batch.iter().filter(|_| self.layout.is_some()) {
            // The oracle finds a global by its symbol, which a private one lacks.
            for global in named_globals(case) {
                let global = &mut module.globals[Global::from_u32(first_global + global.as_u32())];
                let annotations = match global.defined_function() {
                    Some(function) => &mut module.functions[function].annotations,
                    None => &mut global.annotations,
                };
                annotations.retain(|it| it.text() != "private");
            }
            first_global += case.module.globals.len() as u32;
        }
        Ok(module)
    }

    /// For a wave, kernels or shaders.
    pub fn text(&self, mut module: Module) -> Result<String, Problem> {
        if self.is_for_hsa {
            return hsa::kernels(module, self.release).map_err(Problem::unsupported);
        } else if self.target.is_wave() {
            return amdgpu::shaders(module, self.release).map_err(Problem::unsupported);
        }
        // An older `opt` does not take the layout from the triple.
        module.preamble.states_layout |= self.release.0 < 19;
        Ok(text::for_release(&Program { module, ..Program::default() }, self.release))
    }

    fn obstacle(&self, case: &Case) -> Option<String> {
        let (module, target) = (&case.module, self.target);
        let is_scalable = || module.functions.values().any(is_scalable);
        let bits = case.headers.vector_length.filter(|bits| !bits.is_power_of_two());
        if let Some(bits) =
            bits.filter(|_| self.release.has_power_of_two_vectors() && is_scalable())
        {
            return Some(format!(
                "LLVM 16 and later take only vector lengths that are powers of two, not {bits}"
            ));
        }
        let on_globals = module.globals.values().flat_map(|global| global.annotations.iter());
        let mut annotations =
            module.functions.values().flat_map(Function::all_annotations).chain(on_globals);
        if let Some(cause) = annotations.find_map(|annotation| self.lacks(annotation)) {
            return Some(cause);
        }
        let missing = |function: &Function| {
            let first = |node: &Node| node.operands.first().map_or(node.ty, |&it| function[it].ty);
            let node = function.nodes().find(|it| !self.release.has_operation(it.op, first(it)))?;
            Some(format!("LLVM {} lacks the operation `{}`", self.release.0, spelling(node.op)))
        };
        let missing = module.functions.values().find_map(missing);
        if let cause @ Some(_) =
            missing.or_else(|| floats::obstacle(module, self.target, self.loosening))
        {
            return cause;
        }
        let layout = self.layout.as_ref()?;
        let is_foreign = |callee: &&OpaqueCallee| {
            callee
                .intrinsic()
                .and_then(owner)
                .is_some_and(|it| it.llvm.intrinsic_prefix != target.llvm.intrinsic_prefix)
        };
        if let Some(callee) = module.opaque_callees().find(is_foreign) {
            return Some(format!("{} on {target}", callee.name()));
        }
        let vectors = target.relatives().find_map(|it| it.scalable_vectors);
        let names_vectors = |function| vectors.is_some_and(|it| has_feature(function, it.features));
        if module.types.layout() != layout && !module.types.aggregates_agree_with(layout) {
            return Some(format!(
                "the file lays out its types otherwise than the compiler does on {target}"
            ));
        } else if !self.has_scalable_vectors
            && is_scalable()
            && !module.functions.values().all(names_vectors)
        {
            return Some(format!("scalable vectors on {target}"));
        } else if !vectors.is_some_and(|it| it.has_sve_intrinsics)
            && module.functions.values().any(uses_sve)
        {
            return Some(format!("SVE's intrinsics on {target}"));
        }
        let features =
            module.functions.values().flat_map(|it| it.annotations.with(&Meaning::Processor));
        let features = Vec::from_iter(features.map(Annotation::text)).join(",");
        let triple = module.preamble.triple.as_ref().map(|it| it.architecture());
        let bits = case.headers.vector_length.unwrap_or(LEAST_VECTOR_BITS);
        let mut promises = vectors
            .map(|it| it.promised_by(&features))
            .into_iter()
            .chain([self.vector_lengths.clone()]);
        let broken = promises.find(|lengths| !lengths.contains(&bits)).map(|lengths| {
            let nearest = bits.clamp(*lengths.start(), *lengths.end().max(lengths.start()));
            format!("its flags, processor or features rule out vectors of {bits} bits; give --vector-length {nearest}")
        });
        broken.or_else(|| misreading(target, features.split(['"', ',']).chain(triple)))
    }

    fn lacks(&self, annotation: &Annotation) -> Option<String> {
        let is_known = || self.target.llvm.conventions.split(' ').any(|it| it == annotation.text());
        match annotation.meaning {
            Meaning::Runtime if self.layout.is_some() => {
                Some(format!("code under {} needs a runtime that phizz lacks", annotation.name()))
            }
            Meaning::Convention if !is_known() => {
                Some(format!("the calling convention {} on {}", annotation.text(), self.target))
            }
            _ => None,
        }
    }
}

/// The texts of a module for older releases, each with the newest that needs it. A wave has none.
pub fn older_texts(
    module: &Module,
    own_text: &str,
    own: Release,
    target: Target,
) -> Vec<(Release, String)> {
    let (mut texts, mut last) = (Vec::new(), without_layout(own_text));
    for release in (Release::OLDEST.0..own.0).rev().map(Release).filter(|_| !target.is_wave()) {
        let mut module = module.clone();
        module.types.set_layout(super::layout(release, target));
        module.preamble.states_layout = true;
        let text = text::for_release(&Program { module, ..Program::default() }, release);
        if std::mem::replace(&mut last, without_layout(&text)) != last {
            texts.push((release, text));
        }
    }
    texts
}

/// The options and values in some flags.
pub fn words(flags: &[String]) -> impl Iterator<Item = &str> + Clone {
    flags.iter().flat_map(|flag| flag.split(['=', ',']))
}

/// Why some word of the flags, the features or a triple would make the executors misread the code.
pub fn misreading<'a>(target: Target, mut words: impl Iterator<Item = &'a str>) -> Option<String> {
    let word = words.find(|word| phizz_platform::fits(target.llvm.misread, word))?;
    Some(format!(
        "under `{word}`, code means something else than it does to the executors of {target}"
    ))
}

fn uses_sve(function: &Function) -> bool {
    let is_intrinsic =
        |value| matches!(function[value].op, phizz_ir::Op::Vector(op) if op.is_sve_intrinsic());
    function.all_instructions().any(is_intrinsic)
}

/// The globals that some outcome writes or points to.
fn named_globals(case: &Case) -> impl Iterator<Item = Global> {
    let has_linkage = |it: &GlobalData| {
        it.annotations.at(Slot::Linkage).next().is_some() || it.defined_function().is_some()
    };
    let has_private = case.module.globals.values().any(has_linkage);
    let objects =
        case.trials.iter().filter(move |_| has_private).flat_map(|trial| trial.expected.objects());
    objects
        .filter_map(|object| if let Object::Global(global) = object { Some(global) } else { None })
}

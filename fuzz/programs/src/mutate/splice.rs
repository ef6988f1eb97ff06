//! Puts the body of one program on an edge of another, inline, so that combines see across the seam.
//!
//! The inner program takes the value on the edge as an argument, and its result takes that value's
//! place. It loses its attributes and metadata, which mean something only in their own function.

use std::borrow::Cow;

use phizz_ir::annotation::{Annotation, Meaning, Promise};
use phizz_ir::graph::{Dominators, Graph};
use phizz_ir::input::Origin;
use phizz_ir::{BinaryOp, Flags, Function, FunctionId, Module, Op, Type, Value};

use super::branches::gather_allocas;
use super::constants;
use super::convert::convert;
use super::draft::{Draft, Use};
use crate::case::Case;
use crate::edit::control::inline;
use crate::edit::tidy::{has_effect, needed};
use crate::generate::{self, Features, Settings};

/// The donors among which the one with the best types is taken.
const CANDIDATES: usize = 6;
/// The mean size of a program that is generated round a seed, and the size of the largest such seed.
const HOST_SIZE: u32 = 14;
const MOST_EMBEDDED: usize = 40;

pub fn donor_into_seed(draft: &mut Draft, site: Value) -> Option<()> {
    let edge = pick_edge(draft, site)?;
    let ty = draft[draft.operand(edge)].ty;
    let donors = Vec::from_iter((0..CANDIDATES).filter_map(|_| draft.pick(draft.donors)));
    let misfit = |donor: &&Case| {
        let signature = &donor.module.functions[donor.entry].signature;
        let takes = signature.parameters.iter().any(|it| it.ty == ty);
        let gives = signature.result.ty == ty || draft[site].op == Op::Return;
        usize::from(!takes) + usize::from(!gives) + donor.module.instruction_count() / 16
    };
    let donor = donors.into_iter().filter(|it| may_donate(draft, it)).min_by_key(misfit)?;
    let mut module = donor.module.clone();
    module.strip();
    let callee = append(draft, module, donor.entry);
    splice(draft, edge, callee);
    Some(())
}

/// The generated program becomes the entry, and brings its inputs.
pub fn seed_into_generated(draft: &mut Draft, _: Value) -> Option<()> {
    let is_plain = |it: &Function| it.personality().is_none() && it.grid_indices().next().is_none();
    (draft.is_free() && is_plain(draft) && draft.module.instruction_count() <= MOST_EMBEDDED)
        .then_some(())?;
    let settings = draft.limits.settings;
    let apart =
        Features::CALLS | Features::OWNERSHIP | (Features::OPTIONAL - Features::FLOAT_ARITHMETIC);
    let settings = Settings {
        size: HOST_SIZE,
        features: settings.features - apart,
        layout: draft.module.types.layout().clone(),
        scalable_vectors: settings.scalable_vectors && draft.vector_length.is_some(),
        vector_length: draft.vector_length,
        repertoire: None,
        kernels: false,
        ..settings.clone()
    };
    let Case { module, entry, trials, .. } =
        generate::from_seed(draft.choices.word(), 0, &settings);
    let function = &module.functions[entry];
    let is_edge = |it: &Use| {
        let operand = &function[function[it.user].operands[it.index]];
        matches!(function[it.user].op, Op::Binary(_) | Op::Compare(_) | Op::Return)
            && operand.ty.lane().is_number()
            && !operand.op.is_constant()
    };
    let needed = needed(function, |it| has_effect(&function[it]));
    let users =
        function.all_instructions().filter(|&it| needed[it] && !function[it].operands.is_empty());
    let edge =
        draft.pick(&Vec::from_iter(users.map(|user| Use { user, index: 0 }).filter(is_edge)))?;
    let (seed, host) = (draft.entry, append(draft, module, entry));
    let carries_over = |it: &&Annotation| {
        matches!(it.meaning, Meaning::Processor | Meaning::Promise(Promise::VectorScale { .. }))
    };
    let carried = Vec::from_iter(draft.annotations.iter().filter(carries_over).cloned());
    let name = std::mem::take(&mut draft.name);
    draft.name = std::mem::replace(&mut draft.module.functions[host].name, name);
    draft.drop_hints();
    draft.retain_annotations(|_| false);
    draft.drop_flags(Flags::CONSTRAINED);

    (draft.entry, draft.id, draft.known) = (host, host, Cow::Owned(trials));
    draft.annotations.extend(carried);
    draft.origins = (0..draft.parameters().len()).map(Origin::Known).collect();
    draft.was_used = draft.used_parameters();
    splice(draft, edge, seed);
    Some(())
}

fn pick_edge(draft: &mut Draft, site: Value) -> Option<Use> {
    draft.may_precede(site).then(|| draft.pick_number(site, |node| !node.op.is_constant()))?
}

/// What the limits on each instruction do not see: declarations, which may clash, and cycles.
fn may_donate(draft: &Draft, donor: &Case) -> bool {
    let takes_edges = |function: &Function| {
        let graph = Graph::of(function);
        let dominators = Dominators::new(&graph);
        let edges = graph
            .order()
            .iter()
            .flat_map(|&from| graph.successors(from).iter().map(move |&to| (from, to)));
        edges.filter(|&(from, to)| graph.is_retreating(from, to)).all(|(from, to)| {
            draft.limits.has(Features::LOOPS)
                && (dominators.dominates(to, from) || draft.limits.has(Features::IRREDUCIBLE))
        })
    };
    let (module, entry) = (&donor.module, &donor.module.functions[donor.entry]);
    let is_passed = |ty: Type| ty.lane().is_number() || ty == Type::Ptr;
    // Functions that are compiled for different processors may not agree on a call.
    let calls_safely = module.functions.len() == 1 || !draft.annotations.has(&Meaning::Processor);
    entry.signature.parameters.iter().all(|it| is_passed(it.ty) && it.attributes.byval.is_none())
        && entry.signature.variadic_from.is_none()
        && calls_safely
        && !module.has_function_pointers()
        && module
            .globals
            .values()
            .all(|it| it.address_space.is_default() && !draft.limits.settings.target.is_wave())
        && module
            .functions
            .values()
            .all(|function| function.layout.len() == 1 || takes_edges(function))
}

/// Adds a module under names that are new, and gives the new handle of one of its functions.
fn append(draft: &mut Draft, mut module: Module, function: FunctionId) -> FunctionId {
    let prefix = draft.choices.word() as u32;
    module.names_mut().enumerate().for_each(|(index, name)| *name = format!("s{prefix:x}.{index}"));
    draft.module.append(module)[&function]
}

fn splice(draft: &mut Draft, edge: Use, callee: FunctionId) {
    let (old, anchor) = (draft.operand(edge), edge.user);
    let (ty, signature) = (draft[old].ty, draft.module.functions[callee].signature.clone());
    let types = Vec::from_iter(signature.parameters.iter().map(|it| it.ty));
    let positions = |suits: &dyn Fn(Type) -> bool| {
        Vec::from_iter((0..types.len()).filter(|&it| suits(types[it])))
    };
    let fed = draft.pick(&positions(&|it| it == ty));
    let fed = fed.or_else(|| draft.pick(&positions(&|it| it.lane().is_number())));
    let sign = draft.sign();
    let arguments = Vec::from_iter(types.iter().enumerate().map(|(position, &ty)| {
        match fed == Some(position) {
            true => convert(&mut draft.before(anchor), old, ty, sign),
            false => argument(draft, anchor, ty),
        }
    }));
    if types.contains(&Type::Ptr) {
        draft.allow_accesses();
    }
    let call = draft.before(anchor).instruction(Op::Call(callee), signature.result.ty, &arguments);
    if signature.result.ty.lane().is_number() {
        if fed.is_some() && draft.sole_result(anchor).is_some() {
            draft.set_result(anchor, Some(call));
        } else {
            let mut new = convert(&mut draft.before(anchor), call, ty, sign);
            if ty.lane().is_int() && (fed.is_none() || draft.choices.percent(15)) {
                new = draft.before(anchor).binary(BinaryOp::Xor, old, new);
            }
            draft.redirect(&[edge], new);
        }
    }
    expand(draft, call);
}

/// A value at hand, a new parameter, or else whatever can be made into the type.
fn argument(draft: &mut Draft, anchor: Value, ty: Type) -> Value {
    let own = draft.pick_available(anchor, |_, other| other == ty);
    let wants_own = ty != Type::Ptr && draft.choices.percent(40);
    let found =
        own.filter(|_| wants_own).or_else(|| draft.add_parameter(ty, Origin::Drawn)).or(own);
    found.unwrap_or_else(|| {
        if ty.lane().is_number() { constants::fresh(draft, ty) } else { draft.zero(ty) }
    })
}

/// Inlines a call, with no jump at either seam where none is needed.
fn expand(draft: &mut Draft, call: Value) {
    let (uses, next) = (draft.uses(call), draft.next(call).expect("a call is no terminator"));
    gather_allocas(draft);
    let Some(result) = inline(&mut draft.module, draft.id, call) else { return };
    draft.redirect(&uses, result);
    let entering = draft.next(call).expect("a jump follows it");
    draft.remove(call);
    super::shrink::join(draft, entering);
    let after = draft.block_of(next).expect("it has only moved");
    let leads_there = |&it: &Value| draft[it].op == Op::Jump && draft[it].blocks[0] == after;
    if let [leaving] = Vec::from_iter(draft.all_instructions().filter(leads_there))[..] {
        super::shrink::join(draft, leaving);
    }
}

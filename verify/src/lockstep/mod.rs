//! Proves refinement for any number of iterations, by walking two functions side by side.
//!
//! The functions must have the same graph, reducible or not, and the same stores, calls and other
//! effects in each block. By induction over a run, both are then always at corresponding points,
//! the target's memory refines the source's, and each target value refines the term that stands for
//! it. So the target ends when the source does, and neither memory nor paths need a model.
//!
//! Phis, loads and calls are unknowns, which stand for their latest values. Once a target value is
//! shown to refine a source value, it takes that value's terms. That is sound because every
//! operation is monotonic in refinement, and it makes all that follows equal without a solver.

mod effects;
mod local;
mod phis;
mod promises;
mod stretch;
mod suggest;
mod undef;

use cranelift_entity::SecondaryMap;
use phizz_ir::graph::{Dominators, Graph};
use phizz_ir::semantics::BitVector;
use phizz_ir::{Block, Function, FunctionId, Op, Value, text};
use rustc_hash::{FxHashMap, FxHashSet};

use self::local::Prover;
use self::phis::{Conjecture, Relation};
use self::stretch::Stretch;
use self::undef::Undef;
use crate::objects::Objects;
use crate::operations;
use crate::pair::Pair;
use crate::promises::{Evidence, Place};
use crate::scalar::{self, Leaves, Scalar};
use crate::{Solver, Term};

/// How often a wrong conjecture about a loop may be withdrawn.
const MOST_ATTEMPTS: u32 = 24;

enum Failure {
    /// A conjecture does not survive an iteration.
    Conjecture(Conjecture),
    Mismatch(String),
}

type Step<T = ()> = Result<T, Failure>;

/// On success, gives the pairs of distinct callees that the proof takes to refine one another.
pub fn prove(pair: &Pair, solver: &mut Solver) -> Result<Vec<[FunctionId; 2]>, String> {
    let graph = Graph::of(pair.functions()[0]);
    let dominators = Dominators::new(&graph);
    let mut withdrawn = FxHashSet::default();
    for attempt in 0..MOST_ATTEMPTS {
        let outcome = crate::scope(|| Walk::new(pair, &graph, &withdrawn, solver).run(&dominators));
        let failure = match outcome {
            Ok(callees) => return Ok(callees),
            Err(_) if solver.budget().is_spent() => break,
            Err(failure) => failure,
        };
        // Whatever failed first may have done so only because of some wrong conjecture.
        if attempt == 0 {
            withdrawn = suggest::contradicted(pair);
            if !withdrawn.is_empty() {
                continue;
            }
        }
        match failure {
            Failure::Mismatch(reason) => return Err(reason),
            Failure::Conjecture(conjecture) => withdrawn.insert(conjecture),
        };
    }
    Err("no relation between the loops' values was found".into())
}

/// One of the two functions, with the terms of the values that have been reached.
struct Side<'a> {
    function: &'a Function,
    values: SecondaryMap<Value, Leaves>,
    start_dead: FxHashSet<Value>,
}

impl<'a> Side<'a> {
    fn new(function: &'a Function) -> Side<'a> {
        let values = SecondaryMap::with_capacity(function.value_capacity());
        Side { function, values, start_dead: function.allocas_that_start_dead() }
    }

    fn get(&self, value: Value, objects: &mut Objects, undef: &mut Undef) -> Leaves {
        let node = &self.function[value];
        match node.op {
            Op::Undef => undef.constant(&objects.module.types, node.ty),
            op if op.is_constant() => operations::constant(objects, node),
            _ => self.values[value].clone(),
        }
    }

    fn operands(&self, value: Value, objects: &mut Objects, undef: &mut Undef) -> Vec<Leaves> {
        self.function[value].operands.iter().map(|&of| self.get(of, objects, undef)).collect()
    }
}

/// An edge that both functions take together.
#[derive(Clone, Copy)]
struct Edge {
    from: [Block; 2],
    /// What holds when it is taken.
    facts: Term,
}

/// What is known of one of the source's blocks.
#[derive(Clone, Default)]
struct Visit {
    counterpart: Option<Block>,
    /// The edges into it that do not close a cycle.
    entries: Vec<Edge>,
    /// What each of the target's phis there is taken to refine.
    relations: Vec<Relation>,
    /// What holds at its end, once it has been walked.
    facts: Option<Term>,
}

struct Walk<'a> {
    pair: &'a Pair<'a>,
    graph: &'a Graph,
    withdrawn: &'a FxHashSet<Conjecture>,
    source: Side<'a>,
    target: Side<'a>,
    /// The source's value that each of the target's probably came from. This only guides the search.
    origins: FxHashMap<Value, Value>,
    visits: SecondaryMap<Block, Visit>,
    matched_blocks: FxHashSet<Block>,
    stretch: Stretch,
    /// The values of the source's pure instructions, each with the latest that has it.
    computed: FxHashMap<Leaves, Value>,
    callees: Vec<[FunctionId; 2]>,
    evidence: Evidence<'a>,
    objects: Objects<'a>,
    undef: Undef,
    prover: Prover<'a>,
}

impl<'a> Walk<'a> {
    fn new(
        pair: &'a Pair<'a>,
        graph: &'a Graph,
        withdrawn: &'a FxHashSet<Conjecture>,
        solver: &'a mut Solver,
    ) -> Walk<'a> {
        let [source, target] = pair.functions();
        Walk {
            pair,
            graph,
            withdrawn,
            source: Side::new(source),
            target: Side::new(target),
            origins: origins(source, target),
            visits: SecondaryMap::new(),
            matched_blocks: FxHashSet::default(),
            stretch: Stretch::default(),
            computed: FxHashMap::default(),
            callees: Vec::new(),
            evidence: Evidence::new(pair.survey, pair.ids[1]),
            objects: pair.objects(),
            undef: Undef::new(pair.survey.may_have_undef),
            prover: Prover::new(solver),
        }
    }

    fn run(mut self, dominators: &Dominators) -> Step<Vec<[FunctionId; 2]>> {
        self.match_blocks([self.source.function.entry(), self.target.function.entry()])?;
        self.conduct(None, None)?;
        self.parameters()?;
        for &block in self.graph.order() {
            let Some(counterpart) = self.visits[block].counterpart else { continue };
            if let Some(parent) = dominators.parent(block) {
                let facts = match self.visits[block].entries[..] {
                    [edge] if !self.is_header(block) => Some(edge.facts),
                    _ => self.visits[parent].facts,
                };
                self.prover.enter(facts.unwrap_or(Term::TRUE));
            }
            self.enter_phis([block, counterpart]);
            self.instructions([block, counterpart])?;
            self.terminators([block, counterpart])?;
        }
        Ok(self.callees)
    }

    fn is_header(&self, block: Block) -> bool {
        self.graph.predecessors(block).iter().any(|&from| self.graph.is_retreating(from, block))
    }

    fn parameters(&mut self) -> Step {
        let (source, target) = (self.source.function, self.target.function);
        for (index, parameter) in source.signature.parameters.iter().enumerate() {
            let (types, attributes) = (&self.pair.module.types, &parameter.attributes);
            let given = match attributes.noundef {
                true => scalar::leaves(types, parameter.ty, |ty| {
                    Scalar::unknown(types, ty, Term::variable)
                }),
                false => self.undef.unknown(types, parameter.ty, self.pair.is_called()),
            };
            let (value, undefined) = self.pass(source, Place::Operand(index), given.clone());
            self.prover.exclude(undefined);
            self.source.values[source.parameter(index)] = value;
            let (value, undefined) = self.pass(target, Place::Operand(index), given);
            self.target.values[target.parameter(index)] = value;
            self.require_defined(undefined, target.parameter(index))?;
        }
        Ok(())
    }

    /// A parameter or result, and when passing it is undefined behaviour.
    fn pass(&mut self, function: &Function, place: Place, value: Leaves) -> (Leaves, Term) {
        let attributes = place.attributes(function);
        let value = operations::aligned(&self.objects, attributes, value);
        let (value, mut undefined) = self.promised(&function.annotations, place, value);
        if attributes.noundef {
            undefined |= self.undef.is_indefinite(&value);
        }
        (value, undefined)
    }

    fn terminators(&mut self, blocks: [Block; 2]) -> Step {
        let functions = [self.source.function, self.target.function];
        let [ours, theirs] = [0, 1].map(|side| functions[side].terminator(blocks[side]));
        let nodes = [&functions[0][ours], &functions[1][theirs]];
        let mut operands =
            [(&self.source, nodes[0]), (&self.target, nodes[1])].map(|(side, node)| {
                let first = node.operands.first();
                first.map_or_else(Leaves::new, |&of| {
                    side.get(of, &mut self.objects, &mut self.undef)
                })
            });
        if self.prover.refines_nearby(&operands[1], &operands[0]) {
            operands[1] = operands[0].clone();
        }
        match nodes.map(|node| node.op) {
            [Op::Unreachable, _] => Ok(()),
            [Op::Return, Op::Return] => self.returns(operands, theirs),
            [Op::Return, _] | [_, Op::Return | Op::Unreachable] => Err(different_graphs()),
            _ => {
                self.conduct(Some(ours), Some(theirs))?;
                let undefined = operands.each_ref().map(|value| self.undef.is_indefinite(value));
                self.prover.exclude(undefined[0]);
                self.require_defined(undefined[1], theirs)?;
                let edges = [0, 1].map(|side| {
                    let selector = operands[side].first().map_or(Term::TRUE, |leaf| leaf.bits);
                    operations::edges(functions[side], nodes[side], selector)
                });
                self.branches(blocks, edges, theirs)
            }
        }
    }

    fn returns(&mut self, [ours, theirs]: [Leaves; 2], at: Value) -> Step {
        let (ours, undefined) = self.pass(self.source.function, Place::Result, ours);
        self.prover.exclude(undefined);
        let (theirs, undefined) = self.pass(self.target.function, Place::Result, theirs);
        self.require_defined(undefined, at)?;
        self.justifies(&ours, &theirs).then_some(()).ok_or_else(|| self.mismatch(at))
    }

    fn branches(&mut self, from: [Block; 2], edges: [Vec<(Block, Term)>; 2], at: Value) -> Step {
        let [ours, mut theirs] = edges;
        if ours.len() != theirs.len() {
            return Err(different_graphs());
        } else if ours.len() == 2 && ours[0].1 == theirs[1].1 {
            theirs.swap(0, 1);
        }
        let facts = self.prover.facts();
        self.visits[from[0]].facts = Some(facts);
        for (&(_, condition), &(_, other)) in ours.iter().zip(&theirs) {
            self.require_defined(!condition.equals(&other), at)?;
        }
        for ((to, condition), (counterpart, _)) in ours.into_iter().zip(theirs) {
            let edge = Edge { from, facts: facts & condition };
            if !self.graph.is_retreating(from[0], to) {
                self.match_blocks([to, counterpart])?;
                self.visits[to].entries.push(edge);
            } else if self.visits[to].counterpart == Some(counterpart) {
                self.close_loop(edge, to)?;
            } else {
                return Err(different_graphs());
            }
        }
        Ok(())
    }

    /// Blocks correspond one to one.
    fn match_blocks(&mut self, [ours, theirs]: [Block; 2]) -> Step {
        let agrees = match self.visits[ours].counterpart.replace(theirs) {
            Some(known) => known == theirs,
            None => self.matched_blocks.insert(theirs),
        };
        agrees.then_some(()).ok_or_else(different_graphs)
    }

    fn justifies(&mut self, source: &[Scalar], target: &[Scalar]) -> bool {
        if self.prover.refines_nearby(target, source) {
            return true;
        } else if self.prover.has_given_up() {
            return false;
        }
        let [source, target] = self.undef.open_copies([source, target]);
        self.prover.refines(&target, &source)
    }

    /// The target may have undefined behaviour only where the source has.
    fn require_defined(&mut self, undefined: Term, at: Value) -> Step {
        self.prover.is_excluded(undefined).then_some(()).ok_or_else(|| self.mismatch(at))
    }

    fn mismatch(&self, at: Value) -> Failure {
        let instruction = text::instruction(self.pair.module, self.target.function, at);
        Failure::Mismatch(format!(
            "nothing in the source was shown to justify `{}`",
            instruction.trim()
        ))
    }
}

fn different_graphs() -> Failure {
    Failure::Mismatch("the control-flow graphs differ".into())
}

/// By name, or else by handle, which a pass that works in place keeps.
fn origins(source: &Function, target: &Function) -> FxHashMap<Value, Value> {
    let named: FxHashMap<&str, Value> =
        source.value_names.iter().map(|(&value, name)| (name.as_str(), value)).collect();
    let origin = |value: Value| match target.value_names.get(&value) {
        Some(name) => named.get(name.as_str()).copied(),
        None => Some(value),
    };
    target.all_instructions().filter_map(|value| Some((value, origin(value)?))).collect()
}

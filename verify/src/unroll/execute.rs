//! Runs one function on symbolic inputs, along all paths at once.
//!
//! Paths merge wherever they meet after the same number of edges that close a loop. Calls are
//! followed. Where LLVM leaves a choice, the source takes one that is open to it, and the target is
//! taken to make the worst.

use std::collections::BTreeMap;

use phizz_ir::annotation::Annotations;
use phizz_ir::graph::Graph;
use phizz_ir::semantics::BitVector;
use phizz_ir::{Block, Builtin, Function, FunctionId, Node, Op, Type, Value, text};
use rustc_hash::FxHashMap;

use super::memory::Memory;
use super::{Shared, TOO_LARGE};
use crate::promises::{Place, Promised};
use crate::scalar::{self, Leaves, Scalar};
use crate::{Term, budget, operations, survey, term};

const MOST_TERMS: usize = 400_000;
const MOST_STEPS: usize = 2_000_000;
const MOST_CALL_DEPTH: usize = 32;

pub type Attempt<T = ()> = Result<T, String>;
type Values = FxHashMap<Value, Leaves>;

/// The paths that have reached one point.
struct State {
    guard: Term,
    values: Values,
}

pub struct Execution<'a, 'm> {
    pub shared: &'a mut Shared<'m>,
    pub is_target: bool,
    pub memory: Memory,
    /// When the run has undefined behaviour within the bound.
    pub undefined: Term,
    /// When the run goes past the bound.
    pub unfinished: Term,
    /// Each alloca's object, and when it is outside its lifetime.
    pub locals: Vec<(Term, Term)>,
    /// When the present instruction runs.
    pub guard: Term,
    pub stack: Vec<FunctionId>,
    /// How often each kind of choice has been made.
    pub choices: FxHashMap<super::Choice, u32>,
    steps: usize,
}

impl<'a, 'm> Execution<'a, 'm> {
    pub fn new(shared: &'a mut Shared<'m>, is_target: bool) -> Self {
        let (memory, locals, stack, choices) = Default::default();
        let (undefined, unfinished, guard) = (Term::FALSE, Term::FALSE, Term::TRUE);
        Execution {
            shared,
            is_target,
            memory,
            undefined,
            unfinished,
            locals,
            guard,
            stack,
            choices,
            steps: 0,
        }
    }

    pub fn fail_if(&mut self, condition: Term) {
        self.undefined |= self.guard & condition;
    }

    /// A value that is computed with. The target's `undef` is then no better than poison.
    pub fn used(&self, leaf: Scalar) -> Scalar {
        Scalar { undef: Term::FALSE, ..leaf.or_poison(leaf.undef & self.is_target.into()) }
    }

    /// The bits of a value that must be neither poison nor `undef`.
    pub fn decisive(&mut self, leaf: Scalar) -> Term {
        self.fail_if(leaf.poison | leaf.undef);
        leaf.bits
    }

    /// Gives the result, and leaves `guard` as the condition under which the call returns.
    pub fn call(&mut self, id: FunctionId, arguments: Vec<Leaves>) -> Attempt<Leaves> {
        let module = self.shared.objects.module;
        let function = &module.functions[id];
        let none = scalar::leaves(&module.types, function.signature.result.ty, |ty| {
            Scalar::unknown(&module.types, ty, Term::variable)
        });
        if self.stack.iter().filter(|&&caller| caller == id).count() > self.shared.bound as usize {
            self.unfinished |= std::mem::replace(&mut self.guard, Term::FALSE);
            return Ok(none);
        } else if self.stack.len() >= MOST_CALL_DEPTH {
            return Err(TOO_LARGE.into());
        } else if !self.stack.is_empty() && survey::is_interposable(function) {
            return Err(format!("the linker may replace {}", text::symbol(&function.name)));
        }
        self.spend(self.shared.survey.functions[id].size)?;
        self.stack.push(id);
        let first_local = self.locals.len();
        let mut values = Values::default();
        for (index, argument) in arguments.into_iter().enumerate() {
            values.insert(
                function.parameter(index),
                self.pass(function, Place::Operand(index), argument)?,
            );
        }
        let returns = self.blocks(function, values)?;
        self.guard = Term::any(returns.iter().map(|&(guard, _)| guard));
        let merged = returns
            .into_iter()
            .reduce(|(_, others), (guard, own)| (guard, scalar::choose(guard, &own, &others)));
        self.stack.pop();
        if !self.stack.is_empty() {
            self.release(first_local);
        }
        let result = merged.map_or(none, |(_, result)| result);
        self.pass(function, Place::Result, result)
    }

    /// A value, after all that is promised of it.
    fn promised(&mut self, annotations: &Annotations, place: Place, value: Leaves) -> Leaves {
        let Some(promised) = Promised::at(annotations, place) else { return value };
        let is_undef = Term::any(value.iter().map(|leaf| leaf.undef));
        let used = value.iter().map(|&leaf| self.used(leaf)).collect();
        let (mut value, undefined) = promised.apply(&self.shared.objects, used);
        self.fail_if(undefined);
        if promised.demands_definite() {
            self.fail_if(is_undef);
            value
                .iter_mut()
                .for_each(|leaf| *leaf = Scalar::pointer(leaf.object, self.decisive(*leaf)));
        }
        value
    }

    fn pass(&mut self, function: &Function, place: Place, mut value: Leaves) -> Attempt<Leaves> {
        let (attributes, types) = (place.attributes(function), &self.shared.objects.module.types);
        if let Some(ty) = attributes.byval.or(attributes.sret) {
            let alignment = attributes.alignment.map_or(types.alignment(ty), u64::from);
            value[0] =
                self.pass_memory(value[0], types.size(ty), alignment, attributes.byval.is_some())?;
        } else if attributes.alignment.is_some() {
            let used = value.iter().map(|&leaf| self.used(leaf)).collect();
            value = operations::aligned(&self.shared.objects, attributes, used);
        }
        value = self.promised(&function.annotations, place, value);
        if attributes.noundef {
            for leaf in &mut value {
                *leaf = Scalar::pointer(leaf.object, self.decisive(*leaf));
            }
        }
        Ok(value)
    }

    /// Gives each return's condition and result.
    fn blocks(&mut self, function: &Function, values: Values) -> Attempt<Vec<(Term, Leaves)>> {
        let (graph, start_dead) = (Graph::of(function), function.allocas_that_start_dead());
        let mut pending = BTreeMap::from([((0, 0), State { guard: self.guard, values })]);
        let mut returns = Vec::new();
        while let Some(((laps, rank), State { guard, mut values })) = pending.pop_first() {
            let block = graph.order()[rank as usize];
            self.guard = guard;
            let mut last = Leaves::new();
            for value in function.instructions(block).filter(|&value| function[value].op != Op::Phi)
            {
                let node = &function[value];
                let operand = |(index, &of)| {
                    let operand = self.operand(function, &values, of);
                    self.promised(&node.annotations, Place::Operand(index), operand)
                };
                let operands = node.operands.iter().enumerate().map(operand).collect();
                last = self.instruction(function, node, operands)?;
                last = self.promised(&node.annotations, Place::Result, last);
                if start_dead.contains(&value) {
                    self.mark_lifetime(last[0], true);
                }
                if node.ty != Type::Void {
                    values.insert(value, last.clone());
                }
                self.spend(1)?;
            }
            let terminator = &function[function.terminator(block)];
            if terminator.op == Op::Return {
                returns.push((self.guard, last));
                continue;
            }
            let selector = last.first().map_or(Term::TRUE, |&leaf| self.decisive(leaf));
            for (to, condition) in operations::edges(function, terminator, selector) {
                let (guard, laps) =
                    (self.guard & condition, laps + u32::from(graph.is_retreating(block, to)));
                if laps > self.shared.bound {
                    self.unfinished |= guard;
                } else if guard != Term::FALSE {
                    self.spend(values.len())?;
                    let state =
                        State { guard, values: self.follow(function, &values, [block, to]) };
                    let key = (laps, graph.rank(to));
                    let merged = match pending.remove(&key) {
                        Some(other) => other.merge(state),
                        None => state,
                    };
                    pending.insert(key, merged);
                }
            }
        }
        Ok(returns)
    }

    pub fn spend(&mut self, steps: usize) -> Attempt {
        self.steps += steps;
        budget::charge(steps as u64);
        if self.steps > MOST_STEPS || term::count() > MOST_TERMS || self.shared.budget.is_spent() {
            Err(TOO_LARGE.into())
        } else {
            Ok(())
        }
    }

    fn follow(&mut self, function: &Function, values: &Values, [from, to]: [Block; 2]) -> Values {
        let mut after = values.clone();
        for phi in function.phis(to) {
            let incoming = function[phi].incoming_from(from).expect("the function is valid");
            after.insert(phi, self.operand(function, values, incoming));
        }
        after
    }

    fn operand(&mut self, function: &Function, values: &Values, value: Value) -> Leaves {
        let node = &function[value];
        if !node.op.is_constant() {
            return values[&value].clone();
        }
        let leaves = operations::constant(&mut self.shared.objects, node).into_iter();
        leaves.map(|leaf| Scalar { undef: (node.op == Op::Undef).into(), ..leaf }).collect()
    }

    /// A terminator gives its first operand.
    fn instruction(
        &mut self,
        function: &Function,
        node: &Node,
        mut operands: Vec<Leaves>,
    ) -> Attempt<Leaves> {
        match node.op {
            Op::Unreachable => self.fail_if(Term::TRUE),
            op if op.is_terminator() => return Ok(operands.into_iter().next().unwrap_or_default()),
            op if operations::is_pure(op) => {
                let used = match op {
                    Op::Select => 1,
                    Op::ExtractValue(_) | Op::InsertValue(_) => 0,
                    _ => operands.len(),
                };
                operands[..used].iter_mut().for_each(|operand| operand[0] = self.used(operand[0]));
                let computed = operations::compute(&self.shared.objects, function, node, &operands);
                self.fail_if(computed.undefined);
                return Ok(computed.value);
            }
            Op::Freeze => return Ok(operands[0].iter().map(|&leaf| self.freeze(leaf)).collect()),
            Op::Call(callee) => return self.call(callee, operands),
            Op::Builtin(Builtin::Assume) => {
                let holds = self.decisive(operands[0][0]);
                self.fail_if(!holds);
            }
            _ => return self.touch_memory(function, node, &operands),
        }
        Ok(Leaves::new())
    }

    /// The source's nth `freeze` of a width chooses as the target's does, which it is free to do.
    fn freeze(&mut self, leaf: Scalar) -> Scalar {
        let open = leaf.poison | leaf.undef;
        if open == Term::FALSE {
            return leaf;
        }
        let ty = if leaf.is_pointer() { Type::Ptr } else { Type::Int(leaf.bits.width() as u16) };
        let chosen = self.choose(super::Choice::Freeze(ty));
        Scalar::choose(open, chosen, Scalar::pointer(leaf.object, leaf.bits))
    }
}

impl State {
    /// A value that only one has cannot be used again before it is defined again.
    fn merge(mut self, other: State) -> State {
        let mut shared: Vec<Value> =
            self.values.keys().copied().filter(|key| other.values.contains_key(key)).collect();
        shared.sort_unstable();
        let merge = |key| {
            let (own, others) = (self.values.remove(&key).unwrap_or_default(), &other.values[&key]);
            (key, if own == *others { own } else { scalar::choose(other.guard, others, &own) })
        };
        State { values: shared.into_iter().map(merge).collect(), guard: self.guard | other.guard }
    }
}

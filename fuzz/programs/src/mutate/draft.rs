//! A program while it is mutated, and what every mutation asks of it.
//!
//! Between mutations it is valid, and has no dead or unreachable code.

use std::borrow::Cow;
use std::iter::successors;
use std::ops::{Deref, DerefMut};

use phizz_ir::graph::{Dominators, Graph, reached};
use phizz_ir::input::Origin;
use phizz_ir::input::choices::Choices;
use phizz_ir::{
    Builder, Builtin, Function, FunctionId, Module, Node, Op, Position, Sign, Type, Value,
    is_well_formed, validate,
};

use super::Mutation;
use super::signature::NewParameter;
use crate::case::{Case, Trial};
use crate::edit::tidy;
use crate::generate::Limits;

/// It dereferences to the function that is being mutated.
pub struct Draft<'a> {
    pub module: Module,
    pub entry: FunctionId,
    /// The function that is being mutated.
    pub id: FunctionId,
    /// Trials to take inputs from, and how each of the entry's parameters gets its arguments.
    pub known: Cow<'a, [Trial]>,
    pub origins: Vec<Origin>,
    pub vector_length: Option<u32>,
    pub donors: &'a [&'a Case],
    pub limits: &'a Limits<'a>,
    pub choices: Choices<'static>,
    /// What the present mutation adds to the entry's signature.
    pub new_parameters: Vec<NewParameter>,
    /// Which of the entry's parameters were used before it.
    pub was_used: Vec<bool>,
    /// The instructions that a mutation may start from.
    sites: Vec<(FunctionId, Value)>,
    /// Where the last mutation was, and which.
    last: Option<(FunctionId, Value)>,
    last_name: &'static str,
}

/// One operand of an instruction.
#[derive(Clone, Copy)]
pub struct Use {
    pub user: Value,
    pub index: usize,
}

/// The entry and the functions whose address is taken, with all that they call.
pub fn live_functions(module: &Module, entry: FunctionId) -> impl Iterator<Item = FunctionId> {
    let roots = module.globals.values().filter_map(|global| global.defined_function());
    reached(roots.chain([entry]), |id| module.functions[id].callees()).into_iter()
}

impl<'a> Draft<'a> {
    /// `module` is that of the seed, without dead code.
    pub fn new(
        seed: &'a Case,
        module: Module,
        donors: &'a [&'a Case],
        limits: &'a Limits<'a>,
        entropy: u64,
    ) -> Draft<'a> {
        let count = module.functions[seed.entry].signature.parameters.len();
        let mut draft = Draft {
            module,
            entry: seed.entry,
            id: seed.entry,
            known: Cow::Borrowed(&seed.trials),
            origins: (0..count).map(Origin::Known).collect(),
            vector_length: seed.headers.vector_length,
            donors,
            limits,
            choices: Choices::new(&[], entropy),
            new_parameters: Vec::new(),
            was_used: Vec::new(),
            sites: Vec::new(),
            last: None,
            last_name: "",
        };
        draft.survey();
        draft
    }

    fn survey(&mut self) {
        self.sites.clear();
        let live =
            live_functions(&self.module, self.entry).map(|id| (id, &self.module.functions[id]));
        for (id, function) in live.filter(|it| !it.1.is_artificial) {
            // The text of a hint fixes its operands, and an alloca stays at the start.
            let is_site = |&it: &Value| {
                !matches!(function[it].op, Op::Builtin(Builtin::Hint) | Op::Alloca { .. })
            };
            self.sites.extend(function.all_instructions().filter(is_site).map(|site| (id, site)));
        }
        self.was_used = self.used_parameters();
    }

    /// Tries a mutation at some instruction. The conditions of one transformation lie close
    /// together, so that is mostly where the last mutation was, or next to it.
    pub fn attempt(&mut self, mutation: &Mutation) -> Option<()> {
        let any = *self.sites.get(self.choices.index(self.sites.len()))?;
        let (id, site) =
            match (self.last.filter(|it| self.sites.contains(it)), self.choices.below(10)) {
                (Some(last), ..5) => last,
                (Some((id, last)), ..8) => {
                    let function = &self.module.functions[id];
                    let are_adjacent =
                        |user: Value, operand| function[user].operands.contains(&operand);
                    let near = self.sites.iter().copied().filter(|&(home, site)| {
                        home == id && (are_adjacent(site, last) || are_adjacent(last, site))
                    });
                    self.pick(&Vec::from_iter(near)).unwrap_or(any)
                }
                _ => any,
            };
        // Twice the same in one place is mostly as good as once.
        let is_repeat = (self.last, self.last_name) == (Some((id, site)), mutation.name);
        (!is_repeat || self.choices.percent(25)).then_some(())?;
        self.id = id;
        self.new_parameters.clear();
        (mutation.apply)(self, site)?;
        (self.last, self.last_name) = (Some((id, site)), mutation.name);
        Some(())
    }

    /// Completes a mutation. `None` if the draft is of no further use.
    pub fn settle(&mut self) -> Option<()> {
        self.module.functions.values_mut().for_each(|function| tidy::sweep(function, |_| false));
        self.update_parameters();
        self.module.drop_misfits();
        (validate(&self.module).is_ok() && self.limits.takes_module(&self.module))
            .then(|| self.survey())
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.choices.index(items.len())).copied()
    }

    pub fn sign(&mut self) -> Sign {
        self.choices.pick(&[Sign::Signed, Sign::Unsigned])
    }

    /// Whether an instruction is valid, and the compiler takes it.
    pub fn takes(&self, node: &Node) -> bool {
        is_well_formed(&self.module, self, node)
            && self.limits.takes_instruction(&self.module.types, self, node)
    }

    /// Puts another instruction in the place of one, if it differs and is taken.
    pub fn rewrite(&mut self, site: Value, node: Node) -> Option<()> {
        (node != self[site] && self.takes(&node)).then(|| self[site] = node)
    }

    pub fn operand(&self, Use { user, index }: Use) -> Value {
        self[user].operands[index]
    }

    /// Gives an instruction another operand, if it takes that.
    pub fn set_operand(&mut self, Use { user, index }: Use, operand: Value) -> Option<()> {
        let mut node = self[user].clone();
        node.operands[index] = operand;
        self.rewrite(user, node)
    }

    /// One of an instruction's operands that suits.
    pub fn pick_use(&mut self, user: Value, suits: impl Fn(&Node) -> bool) -> Option<Use> {
        let operands = &self[user].operands;
        let indices = Vec::from_iter((0..operands.len()).filter(|&it| suits(&self[operands[it]])));
        Some(Use { user, index: self.pick(&indices)? })
    }

    /// One that is a number or a vector of them, and need not be a constant.
    pub fn pick_number(&mut self, user: Value, suits: impl Fn(&Node) -> bool) -> Option<Use> {
        let chosen = self.pick_use(user, |node| node.ty.lane().is_number() && suits(node))?;
        let (mut node, operand) = (self[user].clone(), self.operand(chosen));
        if self[operand].op.is_constant() {
            node.operands[chosen.index] = self.stand_in(self[operand].ty);
        }
        is_well_formed(&self.module, self, &node).then_some(chosen)
    }

    /// A value of a type that is no constant, and that nothing defines yet.
    pub fn stand_in(&mut self, ty: Type) -> Value {
        self.create(Node::new(Op::Parameter(u32::MAX), ty, &[]))
    }

    pub fn uses(&self, value: Value) -> Vec<Use> {
        let of = |user: Value| {
            let operands = self[user].operands.iter().enumerate();
            operands.filter(move |it| *it.1 == value).map(move |(index, _)| Use { user, index })
        };
        self.all_instructions().flat_map(of).collect()
    }

    pub fn redirect(&mut self, uses: &[Use], value: Value) {
        uses.iter().for_each(|it| self[it.user].operands[it.index] = value);
    }

    /// The instruction before which an operand must be at hand.
    pub fn anchor(&self, Use { user, index }: Use) -> Value {
        if self[user].op == Op::Phi { self.terminator(self[user].blocks[index]) } else { user }
    }

    pub fn before(&mut self, anchor: Value) -> Builder<'_> {
        Builder::new(self, Position::Before(anchor))
    }

    /// The first instruction that can have another before it which uses `value`.
    pub fn following(&self, value: Value) -> Option<Value> {
        let first = if self[value].op.is_instruction() {
            self.next(value)
        } else {
            self.first(self.entry())
        };
        successors(first, |&it| self.next(it)).find(|&it| self.may_precede(it))
    }

    /// Whether code may be put before an instruction.
    pub fn may_precede(&self, anchor: Value) -> bool {
        !matches!(self[anchor].op, Op::Phi | Op::LandingPad { .. } | Op::Invoke | Op::Alloca { .. })
    }

    /// The instructions and parameters that dominate an instruction, the nearest first.
    pub fn available(&self, anchor: Value) -> Vec<Value> {
        let earlier = |last: Option<Value>| successors(last, |&it| self.previous(it));
        let mut values = Vec::from_iter(earlier(self.previous(anchor)));
        if let Some(block) = self.block_of(anchor).filter(|&block| block != self.entry()) {
            let dominators = Dominators::new(&Graph::of(self));
            let above = successors(dominators.parent(block), |&it| dominators.parent(it));
            values.extend(above.flat_map(|block| earlier(self.last(block))));
        }
        values.extend(self.parameters());
        values.retain(|&value| self[value].ty != Type::Void);
        values
    }

    /// One of those that suits. In a large function it is mostly a near one.
    pub fn pick_available(
        &mut self,
        anchor: Value,
        suits: impl Fn(Value, Type) -> bool,
    ) -> Option<Value> {
        let mut values = self.available(anchor);
        values.retain(|&value| suits(value, self[value].ty));
        values.truncate(self.choices.pick(&[8, 8, usize::MAX]));
        self.pick(&values)
    }
}

impl Deref for Draft<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.module.functions[self.id]
    }
}

impl DerefMut for Draft<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.module.functions[self.id]
    }
}

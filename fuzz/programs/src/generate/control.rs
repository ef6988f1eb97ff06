//! Joins and their phis, conditionals and switches.

use phizz_ir::{Block, Builtin, Node, Op, Position, Predicate, Type, Value};
use smallvec::SmallVec;

use super::body::Generator;
use super::places::Lifetime;
use super::settle::{Cases, Decision};
use super::swarm::Features;
use super::wave;

/// Constructs and calls nest no deeper than this.
pub const MOST_DEPTH: u32 = 5;

/// A block that several edges may lead to, with its phis.
#[derive(Clone)]
pub struct Label {
    pub block: Block,
    checksum: Value,
    pub carried: SmallVec<[Value; 8]>,
    /// A phi that is `undef` or poison on some edges, and an `i1` phi that is false on those.
    partial: Option<[Value; 2]>,
}

impl Label {
    /// The phi with the lowest handle, which every edge supplies.
    pub fn first_phi(&self) -> Value {
        self.checksum
    }
}

impl Generator<'_> {
    pub fn phi(&mut self, block: Block, ty: Type) -> Value {
        self.insert(Node::new(Op::Phi, ty, &[]), Position::End(block))
    }

    pub fn add_incoming(&mut self, phi: Value, value: Value) {
        self.body.function[phi].add_incoming(self.body.block, value);
    }

    /// Types for a label's phis, often repeated so that their operands can be too.
    pub fn carried_types(&mut self) -> SmallVec<[Type; 8]> {
        let count = self.choices.between(0, self.swarm.most_phis).min(1 + self.room() / 6);
        let mut types = SmallVec::new();
        for _ in 0..count {
            let ty = match (self.choices.below(20), types.last()) {
                (6.., _) if let Some(ty) = self.wanted_vector_type() => ty,
                (6.., _) if let Some(ty) = self.wanted_scalar_type() => ty,
                (0, _) => Type::BOOL,
                (1, _) if self.has(Features::MEMORY) => Type::Ptr,
                (2, _) if self.has(Features::AGGREGATES) => self.aggregate_type(),
                (3..13, Some(&previous)) => previous,
                _ => {
                    let model = self.any_operand();
                    self.type_of(model)
                }
            };
            types.push(ty);
        }
        types.extend(std::iter::repeat_n(Type::BOOL, self.flag_count()));
        types
    }

    pub fn label(&mut self, types: &[Type]) -> Label {
        let block = self.body.function.add_block();
        let checksum = self.phi(block, Type::I64);
        let carried = types.iter().map(|&ty| self.phi(block, ty)).collect();
        let chance = if self.is_wave() { 35 } else { 15 };
        let partial = (self.has(Features::POISON) && self.choices.percent(chance)).then(|| {
            let is_flag = self.is_wave() && self.choices.percent(70);
            let ty = if is_flag { Type::BOOL } else { self.swarm_type() };
            [self.phi(block, ty), self.phi(block, Type::BOOL)]
        });
        Label { block, checksum, carried, partial }
    }

    pub fn fresh_label(&mut self) -> Label {
        let types = self.carried_types();
        self.label(&types)
    }

    /// Gives a label's phis, except the checksum, operands for an edge from the current block.
    /// `given` holds the first few.
    pub fn supply(&mut self, label: &Label, given: &[Value]) {
        let mut previous = None;
        for (index, &phi) in label.carried.iter().enumerate() {
            let ty = self.type_of(phi);
            let repeated =
                previous.filter(|&value| self.type_of(value) == ty && self.choices.percent(20));
            let chosen = given.get(index).copied().or(repeated).or_else(|| self.wave_operand(phi));
            let value = chosen.unwrap_or_else(|| match ty {
                Type::Ptr => self.portable_pointer(Lifetime::Frame),
                _ if ty.is_number() && self.is_pooled(ty) && self.choices.percent(15) => {
                    self.constant(ty)
                }
                _ => self.value_of(ty),
            });
            self.mark_seen(value);
            self.add_incoming(phi, value);
            previous = Some(value);
        }
        if let Some([phi, is_valid]) = label.partial {
            let (ty, valid) = (self.type_of(phi), self.choices.percent(55));
            let value = match valid {
                true => self.wave_operand(phi).unwrap_or_else(|| self.operand(ty)),
                false => {
                    self.body.function.constant(self.choices.pick(&[Op::Undef, Op::Poison]), ty)
                }
            };
            let valid = self.integer(Type::BOOL, valid.into());
            self.add_incoming(phi, value);
            self.add_incoming(is_valid, valid);
        }
    }

    pub fn supply_checksum(&mut self, label: &Label) {
        let checksum = self.checksum();
        self.add_incoming(label.checksum, checksum);
    }

    /// Prepares an edge that leaves the scope open.
    pub fn side_edge(&mut self, label: &Label) {
        self.supply(label, &[]);
        self.supply_checksum(label);
    }

    pub fn terminate(&mut self, op: Op, operands: &[Value], blocks: &[Block]) -> Value {
        self.push(Node::new(op, Type::Void, operands).with_blocks(blocks))
    }

    /// Ends the scope's last block with a jump, which is now and then spelt as something else.
    pub fn leave_to(&mut self, label: &Label) {
        self.supply(label, &[]);
        self.fold_unseen();
        self.supply_checksum(label);
        let selector = self.random_scalar();
        match self.choices.below(40) {
            0 if self.has(Features::SWITCHES) => {
                self.terminate(Op::Switch, &[selector], &[label.block])
            }
            1..8 if self.type_of(selector) == Type::BOOL => {
                self.terminate(Op::Branch, &[selector], &[label.block; 2])
            }
            _ => self.terminate(Op::Jump, &[], &[label.block]),
        };
    }

    /// Continues in a block, which thereby takes its place in the text.
    pub fn move_to(&mut self, block: Block) {
        self.body.block = block;
        let layout = &mut self.body.function.layout;
        if let Some(index) = layout.iter().rposition(|&other| other == block) {
            layout[index..].rotate_left(1);
        }
    }

    /// Continues at a label. A few of its phis stay dead.
    pub fn arrive(&mut self, label: &Label) {
        self.move_to(label.block);
        self.body.checksum = Some(label.checksum);
        for &phi in &label.carried {
            match self.type_of(phi) {
                _ if self.choices.percent(7) => {}
                Type::Ptr => self.adopt_pointer(phi, Lifetime::Frame),
                _ => {
                    self.promise_flags(phi, &[]);
                    self.adopt(phi);
                }
            }
        }
        if let Some([phi, is_valid]) = label.partial {
            let fallback = self.operand(self.type_of(phi));
            let value = self.select(is_valid, phi, fallback);
            self.offer(value);
        }
    }

    /// A size for a nested construct, if there is room for one.
    pub fn nested_size(&mut self, least: u32) -> Option<u32> {
        let room = self.room();
        let most = self.choices.pick(&[15, 30, 60, 100]).min(room * 3 / 4).max(least);
        let most_depth = if self.is_wave() { wave::MOST_DEPTH } else { MOST_DEPTH };
        (room >= least + 2 && self.body.nesting.depth < most_depth)
            .then(|| self.choices.between(least, most))
    }

    /// A branch whose first execution goes to `first`.
    pub fn steered_branch(&mut self, condition: Value, first: Block, second: Block) {
        let branch = self.terminate(Op::Branch, &[condition], &[first, second]);
        self.decide_later(branch, Decision::Steer { swapped: None });
    }

    /// Fills a block and those after it. It ends at `join` unless it `exits`.
    fn arm(&mut self, block: Block, size: u32, visits: u32, join: &Label, exits: bool) {
        let scope = self.open_scope(size);
        self.body.nesting.visits = visits;
        self.move_to(block);
        self.fill();
        if !(exits && self.exit()) {
            self.leave_to(join);
        }
        self.close_scope(scope);
    }

    /// Two arms that leave the checksum alone, and a phi of what they give. The first gets `true`.
    pub fn either(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let [first, second, join] = [(); 3].map(|()| self.body.function.add_block());
        self.terminate(Op::Branch, &[condition], &[first, second]);
        let ends =
            [first, second].map(|block| self.plain_arm(block, join, |g| arm(g, block == first)));
        self.move_to(join);
        let phi = self.phi(join, self.type_of(ends[0].1));
        ends.into_iter().for_each(|(end, value)| self.body.function[phi].add_incoming(end, value));
        phi
    }

    /// One such arm, which gives nothing.
    pub fn only_if(&mut self, condition: Value, arm: impl FnOnce(&mut Self)) {
        let [block, join] = [(); 2].map(|()| self.body.function.add_block());
        self.terminate(Op::Branch, &[condition], &[block, join]);
        self.plain_arm(block, join, arm);
        self.move_to(join);
    }

    /// Gives its last block too.
    fn plain_arm<T>(
        &mut self,
        block: Block,
        join: Block,
        write: impl FnOnce(&mut Self) -> T,
    ) -> (Block, T) {
        let scope = self.open_scope(0);
        self.move_to(block);
        let result = write(self);
        self.terminate(Op::Jump, &[], &[join]);
        self.close_scope(scope);
        (self.body.block, result)
    }

    pub fn conditional(&mut self) {
        let Some(size) = self.nested_size(5) else { return };
        let (visits, join) = (self.body.nesting.visits, self.fresh_label());
        let first = self.body.function.add_block();
        // An arm that no lane takes is still worth having in a wave, which runs it with none.
        if visits < if self.is_wave() { 2 } else { 6 } || self.choices.percent(35) {
            self.side_edge(&join);
            let condition = self.deciding(Self::condition);
            self.steered_branch(condition, first, join.block);
            let exits = self.is_wave() && self.has(Features::EXITS) && self.choices.percent(25);
            self.arm(first, size, visits / 3, &join, exits);
            return self.arrive(&join);
        }
        let second = self.body.function.add_block();
        let exits = self.has(Features::EXITS) && self.choices.percent(45);
        let second_size = self.choices.below(size / 2).min(if exits { 8 } else { size });
        if second_size < 5 && !exits {
            let condition = self.deciding(Self::condition);
            self.steered_branch(condition, first, second);
        } else {
            let (sense, rare) =
                (self.choices.percent(50), second_size < 8 && self.choices.percent(50));
            let condition = self.deciding(|generator| generator.split(sense, rare));
            self.terminate(
                Op::Branch,
                &[condition],
                &if sense { [first, second] } else { [second, first] },
            );
        }
        self.arm(first, size - second_size, visits / 2, &join, false);
        self.arm(second, second_size, visits / 3, &join, exits);
        self.arrive(&join);
    }

    /// A switch whose cases are chosen from the values that its selector takes.
    pub fn switch(&mut self) {
        let visits = self.body.nesting.visits;
        let Some(size) = self.nested_size(10).filter(|_| visits >= 8) else { return };
        let count = self.choices.between(1, (visits / 4).min(size / 3).min(7));
        let (dense, join) = (self.choices.percent(55), self.fresh_label());
        let selector = self.deciding(|generator| generator.selector(dense, count));
        let ty = self.type_of(selector);
        let mut blocks: SmallVec<[Block; 8]> = SmallVec::new();
        let mut entries = SmallVec::<[Option<Label>; 8]>::new();
        for index in 0..count {
            let is_fallen_into = index > 0 && self.has(Features::EXITS) && self.choices.percent(20);
            let entry = is_fallen_into.then(|| self.label(&[]));
            entry.iter().for_each(|entry| self.side_edge(entry));
            blocks.push(
                entry.as_ref().map_or_else(|| self.body.function.add_block(), |entry| entry.block),
            );
            entries.push(entry);
        }
        let is_exhaustive = dense && self.choices.percent(25);
        let has_default = is_exhaustive || self.choices.percent(40);
        let default = if has_default { self.body.function.add_block() } else { join.block };
        if !has_default {
            self.side_edge(&join);
        }
        blocks.insert(0, default);
        let mut operands = vec![selector];
        operands.extend((0..count).map(|case| self.integer(ty, case.into())));
        let switch = self.terminate(Op::Switch, &operands, &blocks);
        let cases = Cases::new(count as usize, dense, is_exhaustive, self.choices.word());
        self.decide_later(switch, Decision::Switch(Box::new(cases)));
        let (size, visits) = (size / (count + 1), visits / (count + 2));
        for (index, entry) in entries.iter().enumerate() {
            let scope = self.open_scope(size);
            self.body.nesting.visits = visits;
            match entry {
                Some(entry) => self.arrive(entry),
                None => self.move_to(blocks[index + 1]),
            }
            self.fill();
            self.leave_to(entries.get(index + 1).and_then(Option::as_ref).unwrap_or(&join));
            self.close_scope(scope);
        }
        if is_exhaustive {
            self.move_to(default);
            self.terminate(Op::Unreachable, &[], &[]);
        } else if has_default {
            self.arm(default, size, visits, &join, false);
        }
        self.arrive(&join);
    }

    /// Its type has room for a case for each of `arms`.
    fn selector(&mut self, dense: bool, arms: u32) -> Value {
        let mut value = self.any_operand();
        if self.width_of(value) < 4 {
            value = self.operand(Type::I8);
        }
        if dense {
            let bound = (arms + 1).next_power_of_two() << self.choices.below(2);
            value = self.with_constant(phizz_ir::BinaryOp::And, value, (bound - 1).into());
            if self.choices.percent(40) {
                let base = self.constant(self.type_of(value));
                value = self.binary(phizz_ir::BinaryOp::Add, value, base);
            }
        }
        value
    }

    /// States something that holds on every input, as an assumption or as a path to `unreachable`.
    pub fn assumption(&mut self) {
        let (subject, assumed) = (self.any_operand(), self.choices.percent(60));
        let placeholder = self.integer(self.type_of(subject), 0);
        let holds = self.emit(Op::Compare(Predicate::Uge), Type::BOOL, &[subject, placeholder]);
        let decision =
            Decision::bound(self.width_of(subject), self.sign(), self.choices.percent(50));
        self.decide_later(holds, decision);
        if assumed {
            self.emit(Op::Builtin(Builtin::Assume), Type::Void, &[holds]);
            return;
        }
        let [never, next] = [(); 2].map(|()| self.body.function.add_block());
        self.terminate(Op::Branch, &[holds], &[next, never]);
        self.move_to(never);
        self.terminate(Op::Unreachable, &[], &[]);
        self.move_to(next);
    }
}

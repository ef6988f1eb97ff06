//! Control flow whose arms the caller fills, for statements that span several blocks.

use phizz_ir::{Op, Type, Value};

use super::body::Generator;
use super::control::{Label, MOST_DEPTH};

impl Generator<'_> {
    /// Whether enough runs come here for both arms of a branch to execute.
    pub fn may_fork(&self) -> bool {
        self.body.nesting.visits >= 8 && self.body.nesting.depth < MOST_DEPTH && self.room() > 6
    }

    pub fn even_condition(&mut self) -> Value {
        let sense = self.choices.percent(50);
        self.split(sense, false)
    }

    /// Two arms that meet at `join`. Each is told the condition's value.
    fn fork_to(&mut self, condition: Value, join: &Label, mut arm: impl FnMut(&mut Self, bool)) {
        let blocks = [(); 2].map(|()| self.body.function.add_block());
        self.terminate(Op::Branch, &[condition], &blocks);
        for (block, holds) in blocks.into_iter().zip([true, false]) {
            let scope = self.open_scope(0);
            self.body.nesting.visits /= 2;
            self.move_to(block);
            arm(self, holds);
            self.leave_to(join);
            self.close_scope(scope);
        }
        self.arrive(join);
    }

    pub fn fork(&mut self, condition: Value, arm: impl FnMut(&mut Self, bool)) {
        let join = self.label(&[]);
        self.fork_to(condition, &join, arm);
    }

    /// A phi of the values that two arms make.
    pub fn merge(&mut self, ty: Type, mut make: impl FnMut(&mut Self) -> Value) -> Value {
        let (condition, join) = (self.even_condition(), self.label(&[]));
        let phi = self.phi(join.block, ty);
        self.fork_to(condition, &join, |generator, _| {
            let value = make(generator);
            generator.add_incoming(phi, value);
        });
        phi
    }

    /// A graph without cycles and without nesting, in which every path runs `once` exactly once,
    /// and then perhaps `later` a few times.
    pub fn crossing(&mut self, mut once: impl FnMut(&mut Self), mut later: impl FnMut(&mut Self)) {
        let count =
            self.choices.pick(&[1, 2, 3, 3, 4, 4]).min(self.room().div_ceil(4).max(1)) as usize;
        let labels: Vec<Label> = (0..count).map(|_| self.label(&[])).collect();
        // Edges from before this label to it, or past it, run `once`.
        let cut = self.choices.index(count.min(2));
        for next in 0..count {
            let scope = self.open_scope(0);
            if next > 0 {
                self.arrive(&labels[next - 1]);
            }
            if next > cut && self.choices.percent(50) {
                later(self);
            }
            let far = next + self.choices.index(count - next);
            if next > cut && far == next {
                self.leave_to(&labels[next]);
            } else {
                let crosses = |target: usize| next <= cut && target >= cut;
                self.branch_through([next, far].map(|at| (&labels[at], crosses(at))), &mut once);
            }
            self.close_scope(scope);
        }
        self.arrive(&labels[count - 1]);
    }

    /// Branches to two labels, each with whether `write` fills a block on the way there.
    fn branch_through(&mut self, ways: [(&Label, bool); 2], write: &mut impl FnMut(&mut Self)) {
        let is_one_edge = ways[0].0.block == ways[1].0.block && !ways[0].1;
        if is_one_edge {
            return self.leave_to(ways[0].0);
        }
        self.fold_unseen();
        let blocks = ways.map(|(label, has_block)| match has_block {
            true => self.body.function.add_block(),
            false => {
                self.side_edge(label);
                label.block
            }
        });
        let condition = self.even_condition();
        self.terminate(Op::Branch, &[condition], &blocks);
        for (block, (label, _)) in blocks.into_iter().zip(ways).filter(|(_, way)| way.1) {
            let scope = self.open_scope(0);
            self.move_to(block);
            write(self);
            self.leave_to(label);
            self.close_scope(scope);
        }
    }
}

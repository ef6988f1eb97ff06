//! Groups of fixed vectors whose lanes alternate in memory, as a vectoriser leaves strided accesses.

use phizz_ir::{Op, Type, Value};

use super::memory::is_storable;
use crate::generate::body::Generator;

impl Generator<'_> {
    pub(super) fn strided_group(&mut self) {
        let (ty, factor) = (self.vector_type(), self.choices.pick(&[2, 2, 3, 4]));
        let count = self.lane_count(ty) as usize;
        if count < 2 || count * factor > 64 || !is_storable(ty.lane().times(count * factor)) {
            return;
        }
        if self.choices.percent(55) {
            self.load_group(ty, factor)
        } else {
            self.store_group(ty, factor)
        }
    }

    /// One wide load, and a shuffle for most of the members.
    fn load_group(&mut self, ty: Type, factor: usize) {
        let count = self.lane_count(ty) as usize;
        let whole = ty.lane().times(count * factor);
        let place = self.lane_place(whole, (count * factor) as u32, false);
        let (loaded, blank) =
            (self.load(whole, place), self.body.function.constant(Op::Poison, whole));
        let (first, mut total) = (self.choices.index(factor), None);
        for member in (0..factor).map(|index| (first + index) % factor) {
            if total.is_none() || self.choices.percent(80) {
                let picks = Vec::from_iter((0..count).map(|lane| Some(lane * factor + member)));
                let part = self.shuffle(loaded, blank, &picks);
                let part = if self.choices.percent(30) { self.transform(part) } else { part };
                total = Some(total.map_or(part, |total| self.joined(total, part)));
            }
        }
        total.into_iter().for_each(|total| self.offer(total));
    }

    /// The members are joined in pairs, and then shuffled into one wide store.
    fn store_group(&mut self, ty: Type, factor: usize) {
        let (count, first) = (self.lane_count(ty) as usize, self.vector_of(ty));
        let mut members = vec![first];
        members.extend((1..factor).map(|_| self.partner(first)));
        let members = Vec::from_iter(members.into_iter().map(|it| self.deterministic(it)));
        let in_order = Vec::from_iter((0..2 * count).map(Some));
        let halves: Vec<Value> = match factor {
            2 => members,
            _ => members
                .chunks(2)
                .map(|it| self.shuffle(it[0], it[it.len() - 1], &in_order))
                .collect(),
        };
        let picks = (0..count * factor).map(|lane| Some(lane % factor * count + lane / factor));
        let whole = self.shuffle(halves[0], halves[1], &Vec::from_iter(picks));
        let place = self.lane_place(self.type_of(whole), (count * factor) as u32, true);
        self.store(whole, place);
    }
}

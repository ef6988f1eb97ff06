//! What one lane knows: which registers equal which of its logical values.
//!
//! A set of facts is their conjunction, so dropping one is always sound. A fact about a logical
//! value says nothing while that value is undefined.

use phizz_engine::lanes::{Logic, Mask, Name};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Zeros,
    Ones,
    /// Some value with a bit set. Only a whole register can hold it.
    Nonzero,
    /// What the name stands for on the lane's own path, whatever has become of its register.
    Logical(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// The lane's own.
    Bit,
    Whole,
}

impl Extent {
    pub fn of(divergent: bool) -> Extent {
        if divergent { Extent::Bit } else { Extent::Whole }
    }
}

/// The holder equals the value. If the holder is [`Mask::Undefined`], the value is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    pub holder: Mask,
    pub value: Value,
    pub extent: Extent,
}

/// Sorted. A fact about a whole register comes with the one about the lane's bit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facts(Vec<Fact>);

impl Facts {
    pub fn on_entry() -> Facts {
        let mut facts = Facts(Vec::new());
        facts.learn(Mask::Zeros, Value::Zeros, Extent::Whole);
        facts.learn(Mask::Ones, Value::Ones, Extent::Whole);
        facts.learn(Mask::Exec, Value::Ones, Extent::Bit);
        facts
    }

    pub fn all(&self) -> &[Fact] {
        &self.0
    }

    pub fn holds(&self, holder: Mask, value: Value, extent: Extent) -> bool {
        let has = |holder| self.0.binary_search(&Fact { holder, value, extent }).is_ok();
        has(holder) || has(Mask::Undefined)
    }

    /// The lane's bit of a mask, if it is known.
    pub fn bit(&self, mask: Mask) -> Option<bool> {
        let is = |value| self.holds(mask, value, Extent::Bit);
        if is(Value::Zeros) { Some(false) } else { is(Value::Ones).then_some(true) }
    }

    /// Keeps what holds in both cases, and tells whether anything was lost.
    pub fn weaken(&mut self, other: &Facts) -> bool {
        let is_in = |facts: &Facts, fact: &Fact| facts.holds(fact.holder, fact.value, fact.extent);
        if self.0.iter().all(|fact| is_in(other, fact)) {
            return false;
        }
        let theirs: Vec<Fact> = other.0.iter().copied().filter(|fact| is_in(self, fact)).collect();
        self.0.retain(|fact| is_in(other, fact));
        self.add(theirs);
        true
    }

    pub fn keep(&mut self, matters: impl Fn(Name) -> bool) {
        self.0.retain(|fact| {
            !matches!(fact.holder, Mask::Name(name) if !matters(name))
                && !matches!(fact.value, Value::Logical(name) if !matters(name))
        });
    }

    /// Narrows to the case in which a condition has this outcome. False if there is no such case.
    pub fn assume(&mut self, condition: Mask, extent: Extent, outcome: bool) -> bool {
        let is_impossible = match outcome {
            true => self.holds(condition, Value::Zeros, extent),
            false => {
                self.holds(condition, Value::Ones, Extent::Bit)
                    || extent == Extent::Whole && self.holds(condition, Value::Nonzero, extent)
            }
        };
        match (outcome, extent) {
            _ if is_impossible || condition == Mask::Undefined => {}
            (false, _) => self.learn(condition, Value::Zeros, extent),
            (true, Extent::Bit) => self.learn(condition, Value::Ones, extent),
            (true, Extent::Whole) => {
                self.add([Fact { holder: condition, value: Value::Nonzero, extent }])
            }
        }
        !is_impossible
    }

    /// Copies whole registers, all at once.
    pub fn copy(&mut self, moves: impl Iterator<Item = (Mask, Mask)>) {
        let (mut results, mut copied) = (SmallVec::<[Mask; 8]>::new(), Vec::new());
        for (holder, source) in moves {
            results.push(holder);
            copied.extend(self.held_by(source).map(|fact| Fact { holder, ..fact }));
        }
        results.sort_unstable();
        self.0.retain(|fact| results.binary_search(&fact.holder).is_err());
        self.add(copied);
    }

    /// A known bit of one operand makes the result's bit a constant, or that of the other operand.
    pub fn compute(&mut self, logic: Logic, result: Mask, left: Mask, right: Mask) {
        let is_negated = matches!(logic, Logic::AndNot | Logic::OrNot);
        // The bit that decides the result alone.
        let decisive = matches!(logic, Logic::Or | Logic::OrNot);
        let constant = |bit| if bit { Mask::Ones } else { Mask::Zeros };
        let bits = [self.bit(left), self.bit(right).map(|bit| bit != is_negated)];
        let equals = [
            bits.contains(&Some(decisive)).then_some(constant(decisive)),
            (bits == [Some(!decisive); 2]).then_some(constant(!decisive)),
            (bits[1] == Some(!decisive)).then_some(left),
            (bits[0] == Some(!decisive) && !is_negated).then_some(right),
        ];
        let known = equals.into_iter().flatten().flat_map(|source| self.held_by(source));
        let known = known.filter(|fact| fact.extent == Extent::Bit);
        let known: Vec<Fact> = known.map(|fact| Fact { holder: result, ..fact }).collect();
        self.0.retain(|fact| fact.holder != result);
        self.add(known);
    }

    /// The registers get new values. The names are sorted.
    pub fn overwrite(&mut self, names: &[Name]) {
        self.0.retain(
            |fact| !matches!(fact.holder, Mask::Name(name) if names.binary_search(&name).is_ok()),
        );
    }

    /// From now on each name stands for what is in its register.
    pub fn adopt(&mut self, names: impl Iterator<Item = (Name, Extent)> + Clone) {
        let own = |(name, extent)| implied(Mask::Name(name), Value::Logical(name), extent);
        self.forget(names.clone().map(|(name, _)| name));
        self.add(names.flat_map(own));
    }

    /// From now on each name stands for what its operand stood for.
    pub fn assign(&mut self, phis: impl Iterator<Item = (Name, Mask)> + Clone) {
        let mut known = Vec::new();
        for (result, operand) in phis.clone() {
            let value = Value::Logical(result);
            let source = match operand {
                Mask::Zeros => Value::Zeros,
                Mask::Ones => Value::Ones,
                Mask::Name(name) => Value::Logical(name),
                Mask::Exec => continue,
                Mask::Undefined => {
                    known.extend(implied(operand, value, Extent::Whole));
                    continue;
                }
            };
            let holders = self.0.iter().filter(|fact| fact.value == source);
            known.extend(holders.map(|&fact| Fact { value, ..fact }));
        }
        self.forget(phis.map(|(result, _)| result));
        self.add(known);
    }

    fn forget(&mut self, names: impl Iterator<Item = Name>) {
        let mut values: SmallVec<[Value; 8]> = names.map(Value::Logical).collect();
        values.sort_unstable();
        self.0.retain(|fact| values.binary_search(&fact.value).is_err());
    }

    fn held_by(&self, holder: Mask) -> impl Iterator<Item = Fact> {
        let later = &self.0[self.0.partition_point(|fact| fact.holder < holder)..];
        later
            .iter()
            .copied()
            .take_while(move |fact| fact.holder == holder && holder != Mask::Undefined)
    }

    fn learn(&mut self, holder: Mask, value: Value, extent: Extent) {
        self.add(implied(holder, value, extent));
    }

    fn add(&mut self, facts: impl IntoIterator<Item = Fact>) {
        let before = self.0.len();
        self.0.extend(facts);
        if self.0.len() > before {
            self.0.sort();
            self.0.dedup();
        }
    }
}

fn implied(holder: Mask, value: Value, most: Extent) -> impl Iterator<Item = Fact> {
    let extents = [Extent::Bit, Extent::Whole].into_iter().filter(move |&extent| extent <= most);
    extents.map(move |extent| Fact { holder, value, extent })
}

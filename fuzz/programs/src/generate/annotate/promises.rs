//! Guesses at what a program could promise.
//!
//! The reference does not check that a function returns, that it makes no volatile access, or that it
//! does not compare an address. Those promises rest on the program's text.

use phizz_ir::annotation::{Annotation, Slot};
use phizz_ir::{Flags, Function, FunctionId, Module, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::ranges::{self, Sighting};
use super::{Claim, Guess, quote};
use crate::case::Case;
use crate::generate::choices::Choices;

/// About this many places get a guess, since each costs a run when some input refutes one.
const PLACES: u32 = 14;
const SIZES: [u32; 5] = [1, 4, 8, 8, 16];

/// Where a promise about one value stands.
#[derive(Clone, Copy)]
struct Place {
    function: FunctionId,
    instruction: Option<Value>,
    slot: Slot,
}

struct Guesser<'a, 'c> {
    module: &'a Module,
    choices: &'a mut Choices<'c>,
    /// The chance in a hundred that a place gets a guess.
    chance: u32,
    guesses: Vec<Guess>,
    integers: Vec<(Place, Vec<Sighting>)>,
}

pub fn guess(case: &Case, choices: &mut Choices) -> Vec<Guess> {
    let module = &case.module;
    let chance = (300 * PLACES / module.instruction_count() as u32).clamp(1, 60);
    let mut guesser =
        Guesser { module, choices, chance, guesses: Vec::new(), integers: Vec::new() };
    for (id, function) in &module.functions {
        guesser.of_function(id, function);
        function.all_instructions().for_each(|value| guesser.of_instruction(id, function, value));
    }
    let integers = std::mem::take(&mut guesser.integers);
    let mut seen = ranges::observe(case, integers.iter().flat_map(|it| &it.1)).into_iter();
    for (place, sightings) in &integers {
        let values = Vec::from_iter(seen.by_ref().take(sightings.len()).flatten());
        guesser.range(
            *place,
            module.functions[place.function][sightings[0].value].ty.bits(),
            &values,
        );
    }
    guesser.guesses
}

impl Guesser<'_, '_> {
    fn is_wanted(&mut self) -> bool {
        self.choices.percent(self.chance)
    }

    fn state(&mut self, Place { function, instruction, .. }: Place, annotation: Annotation) {
        if annotation.since <= self.module.release {
            self.guesses
                .push(Guess { function, claim: Claim::Annotation(instruction, annotation) });
        }
    }

    fn of_function(&mut self, id: FunctionId, function: &Function) {
        let at = |slot| Place { function: id, instruction: None, slot };
        let is_contained = is_contained(self.module, id);
        let returns = function.all_instructions().filter(|&it| function[it].op == Op::Return);
        let results =
            Vec::from_iter(returns.filter_map(|it| Some((*function[it].operands.first()?, it))));
        self.of_value(at(Slot::Result), &results);
        let start = function.first(function.entry()).expect("no block is empty");
        for (index, value) in (0..).zip(function.parameters()) {
            let (place, attributes) = (
                at(Slot::Parameter(index)),
                function.signature.parameters[index as usize].attributes,
            );
            if attributes.byval.or(attributes.sret).is_some() {
                continue;
            }
            self.of_value(place, &[(value, start)]);
            if results.first().is_some_and(|result| result.0 == value) {
                self.state(place, quote::attribute(place.slot, "ptr returned"));
            } else if function[value].ty == Type::Ptr && is_contained {
                self.of_pointer_parameter(place, is_only_accessed(function, value));
            }
        }
        let effects: &[&str] = match self.module.release.has_attribute("memory") {
            _ if function.signature.parameters.iter().any(|it| it.attributes.byval.is_some()) => {
                &["nofree"]
            }
            true => &[
                "memory(none)",
                "memory(read)",
                "memory(argmem: readwrite)",
                "memory(read, argmem: readwrite)",
                "memory(readwrite, argmem: read)",
            ],
            false => &["readnone", "readonly", "argmemonly"],
        };
        for words in
            [effects, &["willreturn", "willreturn", "mustprogress"], &["norecurse", "nosync"]]
        {
            if is_contained && self.is_wanted() {
                let attribute = quote::function_attribute(self.choices.pick(words));
                self.state(at(Slot::Function), attribute);
            }
        }
    }

    fn of_pointer_parameter(&mut self, place: Place, is_only_accessed: bool) {
        let initialised = format!("initializes((0, {}))", self.choices.pick(&SIZES));
        let captures: &[&str] =
            match (self.module.release.has_attribute("captures"), is_only_accessed) {
                (true, true) => &["captures(none)"],
                (true, false) => {
                    &["captures(address)", "captures(address, ret: address, provenance)"]
                }
                (false, true) => &["nocapture"],
                (false, false) => &[],
            };
        for words in
            [&["noalias"][..], &["readonly", "writeonly", "readnone", &initialised], captures]
        {
            if !words.is_empty() && self.is_wanted() {
                let word = self.choices.pick(words);
                self.state(place, quote::attribute(place.slot, &format!("ptr {word}")));
            }
        }
    }

    fn of_instruction(&mut self, id: FunctionId, function: &Function, value: Value) {
        let (node, at) =
            (&function[value], |slot| Place { function: id, instruction: Some(value), slot });
        let result = Vec::from_iter(function.next(value).map(|next| (value, next)));
        match node.op {
            Op::Load { .. } => self.of_value(at(Slot::Metadata), &result),
            // Nothing may come between a call and its `invoke`, or the return after a tail call.
            Op::Call(_)
                if node.annotations.is_empty() && function[result[0].1].op != Op::Invoke =>
            {
                self.of_value(at(Slot::Result), &result);
                let index = self.choices.index(node.operands.len());
                if let Some(&argument) = node.operands.get(index) {
                    self.of_value(at(Slot::Parameter(index as u32)), &[(argument, value)]);
                }
                if self.is_wanted() {
                    self.state(at(Slot::Tail), quote::tail("tail"));
                }
            }
            _ => {}
        }
        if matches!(node.op, Op::Load { .. } | Op::Store { .. })
            && self.choices.percent(self.chance / 4)
        {
            let size = self.choices.pick(&SIZES);
            let bundle =
                match self.choices.pick(&["nonnull", "noundef", "align", "dereferenceable"]) {
                    tag @ ("nonnull" | "noundef") => format!(r#""{tag}"(ptr %p)"#),
                    tag => format!(r#""{tag}"(ptr %p, i64 {size})"#),
                };
            let assumption = quote::assumption(&bundle, node.operands[node.operands.len() - 1]);
            self.guesses.push(Guess { function: id, claim: Claim::Assumption(value, assumption) });
        }
    }

    /// `sources` are the values that reach the place, each with an instruction at which it is known.
    fn of_value(&mut self, place: Place, sources: &[(Value, Value)]) {
        let Some(&(first, _)) = sources.first().filter(|_| self.is_wanted()) else { return };
        let (function, size) = (place.function, self.choices.pick(&SIZES));
        let kinds = ["nonnull", "dereferenceable", "dereferenceable_or_null", "align"];
        let annotation = match (self.module.functions[function][first].ty, place.slot) {
            (Type::Int(_) | Type::Ptr, Slot::Metadata) if self.choices.percent(25) => {
                quote::metadata("ptr", "!noundef !{}")
            }
            (Type::Int(2..=64), _) => {
                let sightings =
                    sources.iter().map(|&(value, before)| Sighting { function, value, before });
                return self.integers.push((place, sightings.collect()));
            }
            (Type::Ptr, Slot::Metadata) => match self.choices.pick(&kinds) {
                "nonnull" => quote::metadata("ptr", "!nonnull !{}"),
                kind => quote::metadata("ptr", &format!("!{kind} !{{i64 {size}}}")),
            },
            // A signature has its own alignments.
            (Type::Ptr, slot) => match self.choices.pick(&kinds[..3]) {
                "nonnull" => quote::attribute(slot, "ptr nonnull"),
                kind => quote::attribute(slot, &format!("ptr {kind}({size})")),
            },
            _ => return,
        };
        self.state(place, annotation);
    }

    fn range(&mut self, place: Place, width: u32, values: &[u128]) {
        let Some([start, end]) = ranges::bounds(values, width, self.choices) else { return };
        let ty = format!("i{width}");
        self.state(
            place,
            match place.slot {
                Slot::Metadata => {
                    quote::metadata(&ty, &format!("!range !{{{ty} {start}, {ty} {end}}}"))
                }
                slot => quote::attribute(slot, &format!("{ty} range({ty} {start}, {end})")),
            },
        );
    }
}

/// Whether neither a function nor its callees make a volatile or atomic access, or call anything unknown.
fn is_contained(module: &Module, id: FunctionId) -> bool {
    let (mut pending, mut reached) = (vec![id], FxHashSet::from_iter([id]));
    while let Some(function) = pending.pop().map(|id| &module.functions[id]) {
        if function.nodes().any(|it| {
            it.flags.contains(Flags::VOLATILE)
                || matches!(it.op, Op::Atomic(_) | Op::Utility(_) | Op::CallPointer(_) | Op::Opaque)
        }) {
            return false;
        }
        pending.extend(function.callees().filter(|&callee| reached.insert(callee)));
    }
    true
}

/// Whether a pointer, and what is derived from it, is used for nothing but loads and stores.
fn is_only_accessed(function: &Function, pointer: Value) -> bool {
    let (mut pending, mut reached) = (vec![pointer], FxHashSet::from_iter([pointer]));
    while let Some(pointer) = pending.pop() {
        for user in
            function.all_instructions().filter(|&it| function[it].operands.contains(&pointer))
        {
            match function[user].op {
                Op::ElementPointer(_) | Op::Phi | Op::Select => {
                    pending.extend(reached.insert(user).then_some(user))
                }
                Op::Load { .. } => {}
                Op::Store { .. } if function[user].operands[0] != pointer => {}
                _ => return false,
            }
        }
    }
    true
}

//! Turns the solver's example into an input for the interpreter.
//!
//! The solver is asked again, for an example that a `run` line can state: pointers to small, aligned
//! buffers of plain bytes. It is asked first for one without poison arguments.

use std::collections::BTreeMap;

use phizz_ir::input::{Argument, BUFFER_ALIGNMENT, Buffer, BufferId, BufferPointer};
use phizz_ir::semantics::BitVector;
use phizz_ir::{Type, Types};

use super::initial::Initial;
use super::memory::{self, Start};
use crate::concrete::Witness;
use crate::objects::{Objects, Unknown, object};
use crate::pair::Pair;
use crate::scalar::{Leaves, Scalar};
use crate::term::{Circuit, Operator};
use crate::{Answer, Model, Solver, Term};

/// The limits on a buffer's size that are tried, and whether arguments may be poison.
const TRIES: [(u64, bool); 3] = [(64, false), (64, true), (1 << 20, true)];

/// Gives only an input that the interpreter confirms.
pub fn find(
    pair: &Pair,
    (initial, objects): Start,
    arguments: &[Leaves],
    fault: Term,
    solver: &mut Solver,
) -> Option<Witness> {
    let places = places_read(fault);
    let leaves = || arguments.iter().flatten();
    let bytes =
        Term::all(places.iter().map(|&place| memory::is_statable(&initial.byte(objects, place))));
    for (most_bytes, allows_poison) in TRIES {
        let pointers = Term::all(
            leaves()
                .filter(|leaf| leaf.is_pointer())
                .map(|leaf| is_statable(objects, leaf, most_bytes)),
        );
        let poison = Term::any(leaves().map(|leaf| leaf.poison)) & (!allows_poison).into();
        if let Answer::Example(model) = solver.find(fault & bytes & pointers & !poison) {
            let mut reader = Reader {
                initial,
                objects,
                model,
                buffers: BTreeMap::new(),
                witness: Witness::default(),
            };
            for (parameter, leaves) in
                pair.functions()[0].signature.parameters.iter().zip(arguments)
            {
                let argument =
                    reader.argument(&pair.module.types, parameter.ty, &mut leaves.iter());
                reader.witness.input.arguments.push(argument);
            }
            let affordable = places.iter().take_while(|_| !solver.budget().is_spent());
            affordable.for_each(|&place| _ = reader.fill(place));
            if crate::concrete::differs(pair, &reader.witness) {
                return Some(reader.witness);
            }
        }
    }
    None
}

/// The bytes of the caller's memory that a formula depends on.
fn places_read(formula: Term) -> Vec<[Term; 2]> {
    let parts =
        [Unknown::Bits, Unknown::Poison, Unknown::Provenance, Unknown::Shape, Unknown::Undefined];
    let place =
        |term: Term| parts.iter().find_map(|&part| term.operands_of(Operator::Apply(part as u8)));
    let mut places: Vec<_> =
        Circuit::of(formula).terms.into_iter().filter_map(place).map(|of| [of[0], of[1]]).collect();
    places.sort_unstable();
    places.dedup();
    places
}

fn is_statable(objects: &Objects, pointer: &Scalar, most_bytes: u64) -> Term {
    let (number, size) = (pointer.object, objects.size(pointer.object));
    let quarter = objects.pointer_bits / 4;
    let is_null = number.is(0) & pointer.bits.is(0) & objects.room(number, false).is(0);
    let is_buffer = !number.at_most(object(objects.module.globals.len() as u128))
        & objects.room(number, true).equals(&size)
        & objects.room(number, false).equals(&size)
        & size.at_most(objects.offset(most_bytes))
        & pointer.bits.at_most(size)
        & !objects.is_misaligned(&objects.start(number), BUFFER_ALIGNMENT)
        & objects.base(number).extract(3 * quarter, quarter).is(0);
    is_null | is_buffer
}

struct Reader<'a, 'm> {
    initial: &'a Initial<'m>,
    objects: &'a Objects<'m>,
    model: Model,
    /// By the object's number.
    buffers: BTreeMap<u128, BufferId>,
    witness: Witness,
}

impl Reader<'_, '_> {
    fn argument(
        &mut self,
        types: &Types,
        ty: Type,
        leaves: &mut std::slice::Iter<Scalar>,
    ) -> Argument {
        if ty.is_aggregate() {
            return Argument::Members(
                types.members(ty).map(|(ty, _)| self.argument(types, ty, leaves)).collect(),
            );
        }
        let leaf = leaves.next().expect("there is a leaf for each scalar");
        let [bits, poison, number] = leaf.terms().map(|term| self.model.value(term));
        match (poison, number) {
            (1, _) => Argument::Poison,
            (_, 0) => Argument::Scalar(bits),
            _ => {
                let buffer = *self.buffers.entry(number).or_insert_with(|| {
                    let size = self.model.value(self.objects.size(leaf.object)) as usize;
                    self.witness.input.buffers.push(Buffer::new(vec![0; size]))
                });
                Argument::Pointer(BufferPointer { buffer, offset: bits as u64 })
            }
        }
    }

    /// Sets a byte of a buffer, or of a global that an outsider can set, if the place is in one.
    fn fill(&mut self, place: [Term; 2]) -> Option<()> {
        let [number, at] = place.map(|term| self.model.value(term));
        let byte = self.model.value(Unknown::Bits.of(8, place[0], place[1])) as u8;
        let bytes = match self.buffers.get(&number) {
            Some(&buffer) => &mut self.witness.input.buffers[buffer].bytes,
            None => {
                let global = self.objects.as_global(number)?;
                let initial = self.initial.changeable(self.objects, global)?;
                self.witness.globals.entry(global).or_insert(initial)
            }
        };
        *bytes.get_mut(at as usize)? = byte;
        Some(())
    }
}

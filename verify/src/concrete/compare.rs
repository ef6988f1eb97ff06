//! Says how the target's outcome fails to refine the source's, where that is certain.
//!
//! The interpreter masks out whatever LLVM leaves open. Only bits that both outcomes specify can
//! differ, so a choice that the source was free to make never counts against the target. An internal
//! global counts only once the caller has a pointer to it, and then only by its contents.

use phizz_ir::annotation::Meaning;
use phizz_ir::input::Input;
use phizz_ir::outcome::{Address, Contents, Object, Outcome, Scalar};
use phizz_ir::reference::{Cause, Interpreter, Stop, Undefined};
use phizz_ir::{GlobalData, Linkage, Module, mask, sign_extend, text};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pair::Pair;

/// The memory that the caller can see.
struct View<'a> {
    module: &'a Module,
    /// Places in the source's memory and in the target's, from which all bytes must agree.
    pending: Vec<[Address; 2]>,
    seen: FxHashSet<[(Object, u64); 2]>,
}

pub fn difference(
    pair: &Pair,
    interpreter: &mut Interpreter,
    input: &Input,
    expected: &Outcome,
    actual: Result<Outcome, Stop>,
) -> Option<String> {
    let actual = match actual {
        Ok(actual) => actual,
        Err(Stop { cause: Cause::Undefined(Undefined::AliasedRead), .. })
            if pair.module.extract(pair.ids[0]).0.has_noalias_parameter() =>
        {
            return None;
        }
        Err(Stop { cause: cause @ Cause::Undefined(_), .. }) => {
            return Some(format!("only the target has {cause}"));
        }
        Err(_) => return None,
    };
    let mut view = View { module: pair.module, pending: Vec::new(), seen: FxHashSet::default() };
    let widths = result_widths(pair);
    for ((ours, theirs), width) in expected.result.iter().zip(&actual.result).zip(widths) {
        if view.contradicts(ours, theirs, width) {
            let [ours, theirs] = [ours, theirs].map(|scalar| describe(pair, scalar, width));
            return Some(format!("the source returns {ours}, and the target {theirs}"));
        }
    }
    for &Contents { object, .. } in expected.written.iter().chain(&actual.written) {
        if !view.is_internal(object) {
            view.add([Address { object, offset: 0 }; 2]);
        }
    }
    let mut next = 0;
    while let Some(&places) = view.pending.get(next) {
        next += 1;
        let [ours, theirs] = [(expected, places[0]), (&actual, places[1])]
            .map(|(outcome, place)| final_contents(interpreter, input, outcome, place));
        if let Some((at, how)) =
            ours.zip(theirs).and_then(|(ours, theirs)| view.first_difference(&ours, &theirs))
        {
            let (at, object) = (places[0].offset + at, name(pair, places[0].object));
            return Some(format!("byte {at} of {object} ends as {how}"));
        }
    }
    None
}

fn result_widths(pair: &Pair) -> Vec<u32> {
    let leaves = pair.module.types.leaves(pair.functions()[0].signature.result.ty);
    leaves.iter().map(|&(ty, _)| pair.module.types.bits(ty)).collect()
}

/// The bits of the result, if a `run` line can state them.
pub fn stated_result(pair: &Pair, outcome: &Outcome) -> Option<Vec<u128>> {
    let bits =
        outcome.result.iter().zip(result_widths(pair)).map(|(scalar, width)| match *scalar {
            Scalar::Bits { bits, defined } if defined == mask(width) => Some(bits),
            _ => None,
        });
    bits.collect::<Option<Vec<_>>>().filter(|bits| !bits.is_empty())
}

impl View<'_> {
    fn global(&self, object: Object) -> Option<&GlobalData> {
        if let Object::Global(global) = object { Some(&self.module.globals[global]) } else { None }
    }

    fn is_internal(&self, object: Object) -> bool {
        self.global(object).is_some_and(|global| global.linkage == Linkage::Internal)
    }

    fn add(&mut self, places: [Address; 2]) {
        if self.seen.insert(places.map(|place| (place.object, place.offset))) {
            self.pending.push(places);
        }
    }

    /// Whether two pointers that the caller gets differ, whatever they point to. If not, that is compared.
    fn tells_apart(&mut self, [ours, theirs]: [Address; 2]) -> bool {
        if ours.object == theirs.object {
            if self.is_internal(ours.object) {
                self.add([Address { offset: 0, ..ours }; 2]);
            }
            return ours.offset != theirs.offset;
        }
        let is_constant = |place: Address| self.global(place.object).is_some_and(|it| it.read_only);
        let is_unnamed =
            self.global(ours.object).is_some_and(|it| it.annotations.has(&Meaning::UnnamedAddress));
        let may_move = match self.is_internal(ours.object) {
            true => self.is_internal(theirs.object) || is_constant(theirs),
            false => is_unnamed && is_constant(ours) && is_constant(theirs),
        };
        self.add([ours, theirs]);
        !may_move
    }

    fn contradicts(&mut self, ours: &Scalar, theirs: &Scalar, width: u32) -> bool {
        match (*ours, *theirs) {
            // With no bit specified, the source may itself be poison.
            (Scalar::Poison | Scalar::Bits { defined: 0, .. }, _) => false,
            (_, Scalar::Poison) => true,
            (Scalar::Bits { bits, defined }, Scalar::Bits { bits: other, defined: also }) => {
                (bits ^ other) & defined & also != 0
            }
            (Scalar::Address(first), Scalar::Address(second)) => self.tells_apart([first, second]),
            (Scalar::Address(_), Scalar::Bits { defined, .. })
            | (Scalar::Bits { defined, .. }, Scalar::Address(_)) => defined == mask(width),
        }
    }

    fn first_difference(&mut self, ours: &Contents, theirs: &Contents) -> Option<(u64, String)> {
        let byte = (0..ours.bytes.len().min(theirs.bytes.len())).find_map(|at| {
            let (own, other) = (ours.bytes[at], theirs.bytes[at]);
            let how = if ours.defined[at] != 0 && theirs.poison.binary_search(&(at as u64)).is_ok()
            {
                "poison".into()
            } else if (own ^ other) & ours.defined[at] & theirs.defined[at] != 0 {
                format!("{other:#04x}")
            } else {
                return None;
            };
            Some((at as u64, format!("{own:#04x} in the source, and {how} in the target")))
        });
        let is_fixed = |contents: &Contents, at: u64| {
            let size = self.module.types.layout().pointer_bytes() as usize;
            contents.defined.get(at as usize..at as usize + size) == Some(&[0xff; 8][..size])
        };
        let others = FxHashMap::from_iter(theirs.addresses.iter().copied());
        let lost = ours.addresses.iter().find(|&&(at, address)| {
            is_fixed(theirs, at)
                || theirs.poison.binary_search(&at).is_ok()
                || others.get(&at).is_some_and(|&other| self.tells_apart([address, other]))
        });
        let moved = lost.or_else(|| theirs.addresses.iter().find(|&&(at, _)| is_fixed(ours, at)));
        byte.or(moved.map(|&(at, _)| (at, "the start of different pointers".into())))
    }
}

fn describe(pair: &Pair, scalar: &Scalar, width: u32) -> String {
    match *scalar {
        Scalar::Poison => "poison".into(),
        Scalar::Bits { bits, .. } if width == 1 => (bits == 1).to_string(),
        Scalar::Bits { bits, defined } if defined == mask(width) => {
            sign_extend(bits, width).to_string()
        }
        Scalar::Bits { bits, defined } => format!("{bits:#x} under the mask {defined:#x}"),
        Scalar::Address(Address { object, offset }) => {
            format!("{} bytes into {}", sign_extend(offset.into(), width), name(pair, object))
        }
    }
}

fn name(pair: &Pair, object: Object) -> String {
    match object {
        Object::Buffer(buffer) => format!("buffer {}", buffer.as_u32() + 1),
        Object::Global(global) => text::symbol(&pair.module.globals[global].name),
    }
}

/// From a place to the end of its object.
fn final_contents(
    interpreter: &mut Interpreter,
    input: &Input,
    outcome: &Outcome,
    Address { object, offset }: Address,
) -> Option<Contents> {
    let whole = match (outcome.written.iter().find(|contents| contents.object == object), object) {
        (Some(contents), _) => contents.clone(),
        (None, Object::Global(global)) => interpreter.initial_contents(global).ok()?,
        (None, Object::Buffer(id)) => {
            Contents::of_buffer(input, id, interpreter.module().types.layout())
        }
    };
    let addresses =
        whole.addresses.iter().filter_map(|&(at, it)| Some((at.checked_sub(offset)?, it)));
    Some(Contents {
        object,
        bytes: whole.bytes.get(offset as usize..)?.into(),
        defined: whole.defined.get(offset as usize..)?.into(),
        addresses: addresses.collect(),
        poison: whole.poison.iter().filter_map(|at| at.checked_sub(offset)).collect(),
    })
}

//! What the functions under test suggest of their inputs: their constants, and their floats' formats.

use cranelift_entity::EntityRef;

use super::pitfalls::Pitfall;
use crate::float::{FloatForm, Format};
use crate::{CastOp, Function, Op, Types, Value, Wide, sign_extend};

/// Each list is sorted, and has nothing twice.
#[derive(Default)]
pub struct Favourites {
    /// The constants that have limbs.
    pub wide: Vec<Wide>,
    pub floats: Vec<(Format, u128)>,
    /// Those of all values.
    pub formats: Vec<Format>,
    /// Those to which an integer is converted.
    pub conversions: Vec<Format>,
    pub pitfalls: Vec<Pitfall>,
}

impl Favourites {
    pub fn of<'a>(functions: impl Iterator<Item = &'a Function>) -> Favourites {
        let mut all = Favourites::default();
        for function in functions {
            for value in (0..function.value_capacity()).map(Value::new) {
                let node = &function[value];
                if node.op == Op::Limbs {
                    all.wide.extend(function.wide_bits(value));
                }
                all.pitfalls.extend(Pitfall::of(function, node));
                let Some(format) = node.ty.lane().as_float() else { continue };
                all.formats.push(format);
                match node.op {
                    Op::Constant(bits) | Op::Splat(bits) => all.floats.push((format, bits)),
                    Op::Float(op) if op.form() == FloatForm::FromInteger => {
                        all.conversions.push(format)
                    }
                    _ => {}
                }
            }
        }
        let Favourites { wide, floats, formats, conversions, pitfalls } = all;
        let [formats, conversions] = [formats, conversions].map(distinct);
        let (wide, floats, pitfalls) = (distinct(wide), distinct(floats), distinct(pitfalls));
        Favourites { wide, floats, formats, conversions, pitfalls }
    }
}

pub fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

/// The numbers among a function's operands, sign-extended, unless they have limbs.
pub fn constants(function: &Function, types: &Types) -> impl Iterator<Item = u128> {
    let operands = function.all_instructions().flat_map(|value| &function[value].operands);
    operands.flat_map(move |&operand| {
        let ty = function[operand].ty;
        (0..ty.fixed_lanes().unwrap_or(1)).filter_map(move |lane| {
            let Op::Constant(bits) = function.constant_lane(operand, lane)? else { return None };
            Some(sign_extend(bits, types.bits(ty.lane()).min(u128::BITS)) as u128)
        })
    })
}

/// Whether a function may depend on where objects lie. A test for null does not.
pub fn inspects_addresses(function: &Function) -> bool {
    let is_address =
        |&it: &Value| function[it].ty.lane().is_pointer() && function.uniform_bits(it) != Some(0);
    function.nodes().any(|node| {
        matches!(node.op, Op::Cast(CastOp::PtrToInt) | Op::Compare(_))
            && node.operands.iter().all(is_address)
    })
}

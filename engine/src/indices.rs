//! A `getelementptr` as a sum of bytes, which wraps at 64 bits.

use phizz_ir::{AggregateData, Function, Op, Types, Value, sign_extend};
use smallvec::SmallVec;

#[derive(Default)]
pub struct Indices {
    /// The sum of its fields and constant indices.
    pub offset: i64,
    /// The position among the operands, and the stride, of each other index.
    pub variable: SmallVec<[(usize, i64); 2]>,
    /// Whether a stride is the size of a vector, which may depend on the vector length.
    pub counts_vectors: bool,
}

impl Indices {
    pub fn of(function: &Function, types: &Types, pointer: Value) -> Indices {
        let node = &function[pointer];
        let Op::ElementPointer(mut ty) = node.op else { unreachable!("only it has indices") };
        let mut indices = Indices::default();
        for (position, &index) in node.operands.iter().enumerate().skip(1) {
            let constant = function.constant_bits(index);
            let constant = constant.map(|bits| sign_extend(bits, function[index].ty.bits()) as i64);
            match types.aggregate(ty).filter(|_| position > 1) {
                Some(AggregateData::Struct { .. }) => {
                    let field = constant.and_then(|index| types.member(ty, index as u64));
                    let (field, offset) = field.expect("a field's index is valid");
                    (ty, indices.offset) = (field, indices.offset.wrapping_add(offset as i64));
                    continue;
                }
                Some(&AggregateData::Array { element, .. }) => ty = element,
                None => {}
            }
            indices.counts_vectors |= ty.is_vector();
            let stride = types.size(ty) as i64;
            match constant {
                Some(count) => {
                    indices.offset = indices.offset.wrapping_add(count.wrapping_mul(stride))
                }
                None => indices.variable.push((position, stride)),
            }
        }
        indices
    }
}

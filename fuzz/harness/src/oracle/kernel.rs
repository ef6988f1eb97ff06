//! How the oracle and a compiler for HSA agree to enter a function, and a kernel's arguments as bytes.
//!
//! A kernel is dispatched as it is. Any other function is called by its *launcher*, a kernel that the
//! compiler adds. That takes the address of a table, and then each uniform argument in 8 bytes. The
//! table has a row for the results and then one for each other argument, with 8 bytes for each lane.

use phizz_emulators::Junk;
use phizz_ir::input::Argument;
use phizz_ir::{Function, Module, Op, Parameter, Release, Triple, Type, Types, Value, Wide, graph};

use super::memory::Placement;
use crate::compiler::HSA;

pub const SLOT_BYTES: usize = 8;
pub const ROW_BYTES: usize = 64 * SLOT_BYTES;

pub fn launcher_name(function: &str) -> String {
    format!("launcher.{function}")
}

/// The symbol of the descriptor by which a function is entered.
pub(super) fn descriptor_name(function: &Function) -> String {
    let name = &function.name;
    (if function.is_kernel() { name.clone() } else { launcher_name(name) }) + ".kd"
}

/// Whether all lanes must give a launcher the same value for each of a function's parameters: if it
/// is `inreg`, or if a wrapper makes an `inreg` argument of it.
pub fn uniform_parameters(module: &Module, function: &Function) -> Vec<bool> {
    let inreg_arguments = |call: Value| {
        let Op::Call(callee) = function[call].op else { return None };
        let passed =
            module.functions[callee].signature.parameters.iter().zip(&function[call].operands);
        Some(passed.filter(|it| it.0.attributes.inreg).map(|it| *it.1))
    };
    let calls = function.all_instructions().filter(|_| function.is_artificial);
    let sources = graph::reached(calls.filter_map(inreg_arguments).flatten(), |value| {
        function[value].operands.iter().copied()
    });
    let parameters = function.signature.parameters.iter().zip(function.parameters());
    parameters.map(|(it, value)| it.attributes.inreg || sources.contains(&value)).collect()
}

/// The explicit part of the kernarg segment, with junk for padding.
pub(super) fn segment(
    kernel: &Function,
    arguments: &[Argument],
    placement: &Placement,
    junk: &mut Junk,
) -> Vec<u8> {
    // A file may state a layout that aligns the arguments otherwise than the compiler does.
    let mut types = placement.module.types.clone();
    types.set_layout(Triple::new(HSA).layout(Release::NEWEST).expect("it has a layout"));
    let mut bytes = Vec::new();
    for (&Parameter { ty, .. }, argument) in kernel.signature.parameters.iter().zip(arguments) {
        let (end, size) = (bytes.len(), types.size(ty) as usize);
        let start =
            if size == 0 { end } else { end.next_multiple_of(types.alignment(ty) as usize) };
        bytes.resize(start + size, 0);
        junk.fill(&mut bytes[end..]);
        write(&mut bytes[start..], (ty, &types), argument, placement);
    }
    bytes
}

fn write(
    bytes: &mut [u8],
    (ty, types): (Type, &Types),
    argument: &Argument,
    placement: &Placement,
) {
    let lanes = match argument {
        Argument::Members(members) if ty.is_aggregate() => {
            for ((ty, offset), member) in types.members(ty).zip(members) {
                write(&mut bytes[offset as usize..], (ty, types), member, placement);
            }
            return;
        }
        Argument::Members(lanes) if ty.is_vector() => lanes,
        _ => std::slice::from_ref(argument),
    };
    let (width, count) = (types.bits(ty.lane()) as usize, ty.fixed_lanes().unwrap_or(1));
    bytes[..types.store_size(ty) as usize].fill(0);
    for (index, lane) in lanes.iter().cycle().take(count).enumerate() {
        let value = lane.wide_bits().unwrap_or_else(|| Wide::from(placement.bits_of(lane)));
        for (bit, at) in (0..width).zip(index * width..) {
            bytes[at / 8] |= u8::from(value.bit(bit)) << (at % 8);
        }
    }
}

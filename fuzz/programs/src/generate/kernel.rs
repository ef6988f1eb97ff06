//! Turns a wave's program into a kernel, whose work-items each run it on one of its inputs.
//!
//! The kernel takes the uniform arguments as its own. A work-item loads the others from a table, and
//! stores the result in another. Each alloca goes to private memory or to the work-item's part of the
//! LDS, and the globals to constant or global memory.

use phizz_ir::annotation::{Annotation, Meaning, Slot};
use phizz_ir::grid::{GridIndex, WorkGroup};
use phizz_ir::input::{Argument, Buffer, BufferId, BufferPointer, Input};
use phizz_ir::reference::Interpreter;
use phizz_ir::{
    AddressSpace, Builder, Builtin, ByteOrder, CastOp, Constant, Function, FunctionId, GlobalData,
    Linkage, Module, Op, Parameter, Position, Signature, Type, Value,
};

use super::choices::Choices;
use super::wave::WAVES;
use crate::case::{Case, Trial};
use crate::{spaces, wrap};

const GLOBAL: Type = Type::PtrIn(AddressSpace::GLOBAL);
const SLOT_BYTES: usize = 8;
/// A work-group has a work-item for each input of a wave.
const MOST_ITEMS: u64 = WAVES[0] as u64;
/// The allocas in the LDS come to no more than this, for each work-item.
const MOST_LOCAL_BYTES: u64 = 1024;

pub fn kernel(case: &Case, choices: &mut Choices) -> Case {
    let mut case = wrap::callable(case).into_owned();
    let module = &mut case.module;
    let parameters = module.functions[case.entry].signature.parameters.clone();
    place_globals(module, choices.pick(&[AddressSpace::CONSTANT, AddressSpace::GLOBAL]));
    let is_inlined = choices.percent(70);
    for id in module.functions.keys() {
        move_to_local_memory(module, id, choices);
        let function = &mut module.functions[id];
        spaces::place_allocas(function);
        function.signature.parameters.iter_mut().for_each(|it| it.attributes.inreg = false);
        (function.linkage, function.is_artificial) = (Linkage::Internal, false);
        if is_inlined && !function.noinline && function.annotations.is_empty() {
            function.annotations.extend([Annotation::new(
                Slot::Function,
                Meaning::Hint,
                "alwaysinline",
            )]);
        }
    }
    let table = choices.pick(&[AddressSpace::CONSTANT, AddressSpace::GLOBAL]).pointer();
    let entry = module.functions.push(caller(module, case.entry, &parameters, table));

    let (mut rest, mut interpreter) = (&case.trials[..], Interpreter::new(module));
    let trials = WAVES.into_iter().filter_map(|count| {
        let input = joint_input(&parameters, rest.split_off(..count)?);
        Some(Trial { expected: interpreter.run(entry, &input).ok()?, input })
    });
    let trials = trials.collect();
    Case { entry, trials, ..case }
}

fn place_globals(module: &mut Module, space: AddressSpace) {
    module.globals.values_mut().for_each(|global| global.address_space = space);
    for function in module.functions.values_mut() {
        function
            .map_nodes(|op, ty| (op, if let Op::Global(_) = op { space.pointer() } else { ty }));
        spaces::cast_objects(function, Type::Ptr, |node, _| matches!(node.op, Op::Global(_)));
    }
}

/// Replaces some of a function's allocas with the work-item's element of an array in the LDS.
fn move_to_local_memory(module: &mut Module, id: FunctionId, choices: &mut Choices) {
    let Module { functions, globals, types, .. } = module;
    let (function, local) = (&mut functions[id], AddressSpace::LOCAL.pointer());
    let (mut room, chance) = (MOST_LOCAL_BYTES, choices.pick(&[0, 50, 100]));
    for value in Vec::from_iter(function.instructions(function.entry())) {
        let Op::Alloca { ty, alignment } = function[value].op else { continue };
        let size = types.size(ty).next_multiple_of(alignment.into());
        if !(1..=room).contains(&size) || !choices.percent(chance) {
            continue;
        }
        room -= size;
        let element = types.array(Type::I8, size);
        let global = globals.push(GlobalData {
            name: format!("{}.local{}", function.name, globals.len()),
            linkage: Linkage::Internal,
            address_space: AddressSpace::LOCAL,
            ty: types.array(element, MOST_ITEMS),
            initialiser: Constant::Undef,
            alignment,
            read_only: false,
            annotations: Default::default(),
            function: None,
        });
        let is_marker = |&it: &Value| {
            matches!(function[it].op, Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd))
                && function[it].operands[0] == value
        };
        let markers = Vec::from_iter(function.all_instructions().filter(is_marker));
        markers.into_iter().for_each(|marker| function.remove(marker));
        let mut builder = Builder::new(function, Position::After(value));
        let operands = [builder.constant(Op::Global(global), local), item(&mut builder)];
        let own = builder.instruction(Op::ElementPointer(element), local, &operands);
        let flat = builder.cast(CastOp::AddrSpaceCast, own, Type::Ptr);
        function.map_operands(|operand| if operand == value { flat } else { operand });
        function.remove(value);
    }
}

fn item(builder: &mut Builder) -> Value {
    builder.instruction(Op::GridIndex(GridIndex::ItemX), Type::I32, &[])
}

/// The kernel. It takes the uniform parameters, then the table of arguments and that of results.
fn caller(module: &Module, id: FunctionId, parameters: &[Parameter], table: Type) -> Function {
    let carrier = |ty| if ty == Type::Ptr { GLOBAL } else { ty };
    let uniform = parameters.iter().filter(|it| it.attributes.inreg).map(|it| carrier(it.ty));
    let signature = Signature::new(&Vec::from_iter(uniform.chain([table, GLOBAL])), Type::Void);
    let callee = &module.functions[id];
    let mut kernel = Function::new(format!("{}.kernel", callee.name), signature);
    kernel.annotations.extend([Annotation::kernel()]);

    let (own, position) = (Vec::from_iter(kernel.parameters()), Position::End(kernel.entry()));
    let mut builder = Builder::new(&mut kernel, position);
    let (item, mut uniform) = (item(&mut builder), own.iter());
    let [first, slot] = [(own[own.len() - 2], table), (own[own.len() - 1], GLOBAL)]
        .map(|(base, ty)| builder.instruction(Op::ElementPointer(Type::I64), ty, &[base, item]));
    let arguments = Vec::from_iter((0..).zip(parameters).map(|(row, parameter)| {
        let value = match (parameter.attributes.inreg, parameter.ty) {
            (true, _) => *uniform.next().expect("it has the uniform parameters"),
            (false, ty) => {
                let address =
                    builder.offset(first, row * (MOST_ITEMS as usize * SLOT_BYTES) as i64);
                let loaded =
                    builder.load(if ty == Type::Ptr { GLOBAL } else { Type::I64 }, address, 8);
                builder.resize(loaded, carrier(ty), phizz_ir::Sign::Unsigned)
            }
        };
        if parameter.ty == Type::Ptr {
            builder.cast(CastOp::AddrSpaceCast, value, Type::Ptr)
        } else {
            value
        }
    }));
    let result = builder.instruction(Op::Call(id), callee.signature.result.ty, &arguments);
    if callee.signature.result.ty != Type::Void {
        builder.store(result, slot, 8);
    }
    builder.ret(None);
    kernel
}

/// The kernel's input for trials that agree on the uniform arguments. Each keeps its own buffers.
fn joint_input(parameters: &[Parameter], trials: &[Trial]) -> Input {
    let group = WorkGroup { size: [trials.len() as u32, 1, 1], ..WorkGroup::default() };
    let (mut joint, row_bytes) =
        (Input { group, ..Input::default() }, MOST_ITEMS as usize * SLOT_BYTES);
    let mut table = Buffer::new(vec![0; parameters.len() * row_bytes]);
    for (item, Trial { input, .. }) in trials.iter().enumerate() {
        let first = joint.buffers.len() as u32;
        let moved = |it: BufferPointer| BufferPointer {
            buffer: BufferId::from_u32(first + it.buffer.as_u32()),
            ..it
        };
        for buffer in input.buffers.values() {
            let pointers =
                buffer.pointers.iter().map(|&(at, pointer)| (at, moved(pointer))).collect();
            joint.buffers.push(Buffer { pointers, ..buffer.clone() });
        }
        for (row, (parameter, argument)) in parameters.iter().zip(&input.arguments).enumerate() {
            let at = row * row_bytes + item * SLOT_BYTES;
            match *argument {
                _ if parameter.attributes.inreg => {
                    joint.arguments.extend((item == 0).then(|| argument.clone()))
                }
                Argument::Pointer(pointer) => table.pointers.push((at as u64, moved(pointer))),
                Argument::Scalar(bits) => {
                    ByteOrder::Little.write(bits, &mut table.bytes[at..][..SLOT_BYTES])
                }
                Argument::Poison | Argument::Members(_) => {}
            }
        }
    }
    table.pointers.sort_unstable_by_key(|&(at, _)| at);
    for buffer in [table, Buffer::new(vec![0xa5; row_bytes])] {
        let buffer = joint.buffers.push(buffer);
        joint.arguments.push(Argument::Pointer(BufferPointer { buffer, offset: 0 }));
    }
    joint.drop_unused_buffers();
    joint
}

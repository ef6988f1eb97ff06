//! The changes that the reducer tries. Any group of them may be applied together.

use phizz_ir::annotation::Annotation;
use phizz_ir::input::Quantity;
use phizz_ir::{
    BinaryOp, Constant, Flags, Function, FunctionId, Global, Linkage, Node, Op, Type, Value, Wide,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lanes::Window;
use super::profile::Lanes;
use super::retype::Retyping;
use super::{control, interface, retype, tidy};
use crate::case::Case;

#[derive(Clone, Debug)]
pub enum Edit {
    /// A change to an instruction or a parameter.
    At(FunctionId, Value, Change),
    /// Drops a function's result.
    NoResult(FunctionId),
    /// Drops the attributes of a function's parameter, or with `None` those of its result.
    NoAttributes(FunctionId, Option<usize>),
    /// Drops an annotation of an instruction, or with `None` of its function.
    NoAnnotation(FunctionId, Option<Value>, Annotation),
    NoGlobalAnnotation(Global, Annotation),
    /// Drops an argument from each call of a declared function that has it, and from the declaration.
    NoArgument(Global, usize),
    /// Has the functions outside the module write nothing.
    NoWrites,
    /// Has them return zeroes.
    NoResults,
    NoModuleFlag(String),
    /// Gives every number of one type another, in vectors too.
    Retype(Type, Type),
    Lanes(Window),
    ZeroGlobal(Global),
    /// Gives a function or a variable the usual linkage, and lets a function be inlined.
    PlainFunction(FunctionId),
    PlainGlobal(Global),
    /// Makes a callee the entry. Each of its parameters holds these lanes in each trial.
    Enter(FunctionId, Vec<Vec<Lanes>>),
    Registers(Option<u32>),
    /// Gives scalable vectors their least length.
    ShortestVectors,
    OnlyTrial {
        trial: usize,
        copies: usize,
    },
    /// Keeps only the inputs that differ from this one, or else one repeat fewer.
    DropTrial(phizz_ir::input::Input),
    /// Lowers a quantity in a trial and in its repeats.
    Input {
        trial: usize,
        quantity: Quantity,
        value: u128,
    },
}

#[derive(Clone, Debug)]
pub enum Change {
    /// Removes an instruction and all that uses it.
    Erase,
    /// Replaces it with a constant.
    Constant(u128),
    /// Replaces it with another value.
    Forward(Value),
    /// Replaces it with a new parameter, which holds these lanes in each trial.
    Parameter(Vec<Lanes>),
    /// Replaces one constant operand with a new parameter.
    OperandParameter(usize),
    /// In each lane, for a vector.
    OperandConstant(usize, Box<Wide>),
    OperandPoison(usize),
    /// Replaces an operation with the `xor` of two of its operands.
    Plain(Value, Value),
    /// Gives an instruction another operation on the same operands.
    Operation(Op),
    NoFlag(Flags),
    DropParameter,
    /// Ends the function here, with this as its result.
    Return,
    /// Makes a terminator jump to one of its targets.
    Jump(phizz_ir::Block),
    DropCase(Value),
    /// Joins a jump's target to its block, or leads its predecessors straight there.
    Join,
    Inline,
}

impl Edit {
    /// False once another edit has removed what this one would change.
    pub fn has_subject(&self, case: &Case) -> bool {
        let Edit::At(id, value, _) = *self else { return true };
        let function = &case.module.functions[id];
        function.block_of(value).is_some() || function.parameters().any(|known| known == value)
    }
}

/// A case while it is edited. The users of replaced values are updated at the end.
pub struct Editor {
    pub case: Case,
    replacements: FxHashMap<FunctionId, FxHashMap<Value, Value>>,
    /// Changes of signatures, which come last because they give the parameters new handles.
    pub added: Vec<interface::Added>,
    pub dropped: FxHashSet<(FunctionId, Value)>,
}

/// The case after the edits, without the code that they made dead. It may well be invalid, and its
/// expected outcomes are stale.
pub fn apply(case: &Case, edits: &[Edit]) -> Option<Case> {
    let mut editor = Editor {
        case: case.clone(),
        replacements: FxHashMap::default(),
        added: Vec::new(),
        dropped: FxHashSet::default(),
    };
    let mut erased = FxHashMap::<FunctionId, Vec<Value>>::default();
    for edit in edits {
        match *edit {
            _ if !edit.has_subject(&editor.case) => {}
            Edit::At(id, value, Change::Erase) => erased.entry(id).or_default().push(value),
            _ => editor.apply(edit)?,
        }
    }
    for (id, function) in &mut editor.case.module.functions {
        if let Some(replacements) = editor.replacements.get(&id) {
            function.replace_uses(replacements);
        }
        if let Some(erased) = erased.remove(&id) {
            tidy::erase(function, erased);
        }
        tidy::tidy(function, &case.module.functions[id]);
    }
    interface::change_parameters(&mut editor);
    editor.case.module.drop_misfits();
    editor.case.trials.iter_mut().for_each(|trial| trial.input.drop_unused_buffers());
    Some(editor.case)
}

impl Editor {
    fn apply(&mut self, edit: &Edit) -> Option<()> {
        let Case { module, trials, headers, .. } = &mut self.case;
        match *edit {
            Edit::At(id, value, ref change) => return self.change(id, value, change),
            Edit::NoArgument(callee, position) => {
                interface::drop_argument(module, callee, position)
            }
            Edit::NoWrites => trials.iter_mut().for_each(|trial| trial.input.writes = None),
            Edit::NoResults => trials.iter_mut().for_each(|trial| trial.input.results = None),
            Edit::NoResult(id) => interface::drop_result(&mut self.case, id),
            Edit::NoAttributes(id, index) => {
                let signature = &mut module.functions[id].signature;
                let parameter = match index {
                    Some(index) => &mut signature.parameters[index],
                    None => &mut signature.result,
                };
                *parameter = parameter.ty.into();
            }
            Edit::NoAnnotation(id, value, ref annotation) => {
                module.functions[id].annotations_of(value).retain(|it| it != annotation)
            }
            Edit::NoGlobalAnnotation(global, ref annotation) => {
                module.globals[global].annotations.retain(|it| it != annotation)
            }
            Edit::NoModuleFlag(ref flag) => module.preamble.flags.retain(|it| it != flag),
            Edit::Retype(from, to) => retype::retype(&mut self.case, &Retyping { from, to }),
            Edit::Lanes(window) => retype::retype(&mut self.case, &window),
            Edit::PlainFunction(id) => {
                (module.functions[id].linkage, module.functions[id].noinline) =
                    (Linkage::External, false)
            }
            Edit::PlainGlobal(global) => module.globals[global].linkage = Linkage::External,
            Edit::Enter(id, ref held) => interface::enter(&mut self.case, id, held),
            Edit::ZeroGlobal(global) => module.globals[global].initialiser = Constant::Zero,
            Edit::Registers(registers) => headers.registers = registers,
            Edit::ShortestVectors => interface::shorten_vectors(&mut self.case),
            Edit::OnlyTrial { trial, copies } => *trials = vec![trials.get(trial)?.clone(); copies],
            Edit::DropTrial(ref input) => {
                trials.remove(trials.iter().position(|trial| trial.input == *input)?);
                trials.first()?;
            }
            Edit::Input { trial, quantity, value } => {
                let original = trials[trial].input.clone();
                for repeat in trials.iter_mut().filter(|it| it.input == original) {
                    repeat.input.lower(quantity, value, module.types.layout());
                }
            }
        }
        Some(())
    }

    fn change(&mut self, id: FunctionId, value: Value, change: &Change) -> Option<()> {
        let function = &mut self.case.module.functions[id];
        let ty = function[value].ty;
        match *change {
            Change::Erase => unreachable!("instructions are erased together"),
            Change::Constant(bits) => {
                let constant = constant(function, ty, bits);
                self.replace(id, value, constant)?;
            }
            Change::Forward(other) => self.replace(id, value, other)?,
            Change::Parameter(ref held) => {
                let stand_in = self.add_parameter(id, ty, held.clone());
                self.replace(id, value, stand_in)?;
            }
            Change::OperandParameter(index) => {
                let operand = *function[value].operands.get(index)?;
                let (ty, lanes) = (function[operand].ty, lanes_of(function, operand)?);
                let stand_in = self.add_parameter(id, ty, vec![lanes]);
                self.case.module.functions[id][value].operands[index] = stand_in;
            }
            Change::OperandConstant(index, ref bits) => {
                let ty = function[*function[value].operands.get(index)?].ty;
                function[value].operands[index] = match u128::try_from(**bits) {
                    Ok(bits) => constant(function, ty, bits),
                    Err(_) => function.wide_integer(ty, **bits),
                };
            }
            Change::OperandPoison(index) => {
                let ty = function[*function[value].operands.get(index)?].ty;
                function[value].operands[index] = function.constant(Op::Poison, ty);
            }
            Change::Plain(left, right) => {
                function[value] = Node::new(Op::Binary(BinaryOp::Xor), ty, &[left, right])
            }
            Change::Operation(op) => function[value].op = op,
            Change::NoFlag(flag) => function[value].flags -= flag,
            Change::DropParameter => _ = self.dropped.insert((id, value)),
            Change::Return => control::return_early(function, value),
            Change::Jump(target) => control::jump(function, value, target)?,
            Change::DropCase(case) => control::drop_case(function, value, case)?,
            Change::Join => {
                for (phi, incoming) in control::join(function, value) {
                    self.replace(id, phi, incoming)?;
                }
            }
            Change::Inline => {
                let result = control::inline(&mut self.case.module, id, value)?;
                self.replace(id, value, result)?;
            }
        }
        Some(())
    }

    /// Refuses to replace a value, through others, by itself.
    fn replace(&mut self, id: FunctionId, value: Value, replacement: Value) -> Option<()> {
        let replacements = self.replacements.entry(id).or_default();
        let replacement = phizz_ir::last_replacement(replacements, replacement);
        (replacement != value).then(|| _ = replacements.insert(value, replacement))?;
        let function = &mut self.case.module.functions[id];
        if function.block_of(value).is_some() {
            function.remove(value);
        }
        Some(())
    }

    /// A node that stands for the parameter until the signature changes.
    fn add_parameter(&mut self, function: FunctionId, ty: Type, held: Vec<Lanes>) -> Value {
        let stand_in = self.case.module.functions[function].create(Node::new(Op::Poison, ty, &[]));
        self.added.push(interface::Added { function, stand_in, held });
        stand_in
    }
}

/// The constant with these bits, or zero if the type has no such constant.
pub fn constant(function: &mut Function, ty: Type, bits: u128) -> Value {
    if ty.lane().is_number() { function.integer(ty, bits) } else { function.zero(ty) }
}

/// What a parameter holds that takes a constant's place. One for a global gets a buffer.
pub fn lanes_of(function: &Function, constant: Value) -> Option<Lanes> {
    let node = &function[constant];
    match node.op {
        Op::Global(_) if node.ty == Type::Ptr => Some([0].into()),
        _ if !node.ty.lane().is_number() => None,
        Op::Constant(bits) | Op::Splat(bits) => Some([bits].into()),
        Op::Lanes => node.operands.iter().map(|&lane| function.constant_bits(lane)).collect(),
        _ => None,
    }
}

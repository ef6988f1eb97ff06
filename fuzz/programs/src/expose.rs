//! Lets an input choose what a function's variables hold.
//!
//! A call starts from the initialisers, and an external variable has none. A pointer in it is then
//! null, and a flag never set. So the function gets a caller that first copies a buffer into each
//! variable. That is an ordinary program, and all that works on inputs works on those buffers.

use phizz_ir::annotation::Meaning;
use phizz_ir::input::{self, BlockShare};
use phizz_ir::reference::Interpreter;
use phizz_ir::{
    Builder, Builtin, Function, FunctionId, Global, GlobalData, Linkage, Module, Op, Position,
    Signature, Type,
};

use crate::case::{Case, Entry};
use crate::wrap;

const MOST_VARIABLES: usize = 24;
const MOST_BYTES: u64 = 16 << 10;

impl Case {
    /// How many blocks of a function its trials execute.
    pub fn blocks_of(&self, function: FunctionId) -> BlockShare {
        let interpreter = Interpreter::new(&self.module);
        let interpreter = &mut interpreter.with_vector_length(self.headers.vector_length);
        BlockShare::of(interpreter, [self.entry, function], &self.trials)
    }

    /// A case that calls this one's entry, and executes more of its blocks than the `share` of this one.
    ///
    /// A store to an internal variable changes what an optimiser may do with it, so those are set only
    /// for a function that has no trial otherwise.
    pub fn with_chosen_variables(&self, share: BlockShare) -> Option<Case> {
        let executed = Some(share.executed).filter(|&executed| executed < share.all)?;
        let globals = &self.module.globals;
        let is_variable = |global: &GlobalData| {
            !global.read_only
                && global.function.is_none()
                && global.address_space.is_default()
                && (1..=MOST_BYTES).contains(&global.size(&self.module.types))
        };
        let mut variables = Vec::from_iter(globals.keys().filter(|&it| is_variable(&globals[it])));
        variables.retain(|&it| executed == 0 || globals[it].linkage == Linkage::External);
        variables.sort_by_key(|&it| !globals[it].annotations.has(&Meaning::Declared));
        variables.truncate(MOST_VARIABLES);
        if variables.is_empty()
            || self.module.functions[self.entry].is_kernel()
            || wrap::obstacle(&self.module, self.entry).is_some()
        {
            return None;
        }
        let mut module = self.module.clone();
        let entry = add_setter(&mut module, self.entry, &variables);
        let mut interpreter =
            Interpreter::new(&module).with_vector_length(self.headers.vector_length);
        let found = input::sample(&mut interpreter, entry, u64::MAX);
        let share = BlockShare::of(&mut interpreter, [entry, self.entry], &found.trials);
        let (vector_length, dropped_inputs) =
            (self.headers.vector_length, found.stops.len() as u32);
        let entry = Entry { function: entry, vector_length, trials: found.trials, dropped_inputs };
        (share.executed > executed).then(|| Case::new(self.headers.clone(), module, entry))
    }
}

/// It takes the arguments of `callee`, and then a pointer to the contents of each variable.
fn add_setter(module: &mut Module, callee: FunctionId, variables: &[Global]) -> FunctionId {
    let Signature { parameters, result, .. } = &module.functions[callee].signature;
    let types = parameters.iter().map(|it| it.ty).chain(variables.iter().map(|_| Type::Ptr));
    let mut function =
        wrap::caller(module, callee, Signature::new(&Vec::from_iter(types), result.ty));
    let mut arguments = Vec::from_iter(function.parameters());
    for (&global, source) in variables.iter().zip(arguments.split_off(parameters.len())) {
        let size = module.globals[global].size(&module.types);
        let size = function.integer(module.types.layout().pointer_integer(), size.into());
        let operands = [function.constant(Op::Global(global), Type::Ptr), source, size];
        at_end(&mut function).instruction(Op::Builtin(Builtin::Memcpy), Type::Void, &operands);
    }
    let returned = at_end(&mut function).instruction(Op::Call(callee), result.ty, &arguments);
    at_end(&mut function).ret((result.ty != Type::Void).then_some(returned));
    module.functions.push(function)
}

fn at_end(function: &mut Function) -> Builder<'_> {
    let position = Position::End(function.entry());
    Builder::new(function, position)
}

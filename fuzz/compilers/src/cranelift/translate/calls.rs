//! Signatures, calls and the names of symbols.
//!
//! An aggregate is passed and returned leaf by leaf, and a callee makes its own copy of a `byval`
//! argument. Whoever receives an integer clears the bits above its width.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{
    self as clif, AbiParam, ArgumentPurpose, ExtFuncData, ExternalName, InstBuilder, LibCall, types,
};
use cranelift_codegen::isa::CallConv;
use cranelift_entity::EntityRef;
use phizz_engine::Symbol;
use phizz_harness::loader::returns_result_pointer;
use phizz_ir::{Extension, Function, FunctionId, Linkage, Op, Parameter, Sign, Type, Types, Value};
use phizz_programs::wrap::is_callable;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Leaves, MOST_LEAVES, Settings, Translator, Untranslatable, check_type, container};

/// What each name in CLIF stands for. The source's names may have letters that CLIF's cannot.
#[derive(Default)]
pub struct Symbols(pub FxHashMap<ExternalName, Symbol>);

pub fn function_name(id: FunctionId) -> String {
    format!("f{}", id.index())
}

impl Symbols {
    pub(super) fn name(&mut self, symbol: Symbol) -> ExternalName {
        let name = match symbol {
            Symbol::Function(id) => ExternalName::testcase(function_name(id)),
            Symbol::Global(global) => ExternalName::testcase(format!("g{}", global.index())),
            Symbol::Library("memcpy") => ExternalName::LibCall(LibCall::Memcpy),
            Symbol::Library("memmove") => ExternalName::LibCall(LibCall::Memmove),
            Symbol::Library("memset") => ExternalName::LibCall(LibCall::Memset),
            Symbol::Library("memcmp") => ExternalName::LibCall(LibCall::Memcmp),
            Symbol::Library(name) => ExternalName::testcase(name),
        };
        self.0.insert(name.clone(), symbol);
        name
    }
}

/// Only compiled code calls a function that the oracle cannot, so its convention is free, unless the
/// executor checks how it returns.
fn convention(function: &Function, settings: &Settings) -> CallConv {
    if is_callable(function) || returns_result_pointer(function) {
        CallConv::SystemV
    } else {
        settings.inner_convention
    }
}

pub fn signature(
    function: &Function,
    types: &Types,
    settings: &Settings,
) -> Result<clif::Signature, Untranslatable> {
    let source = &function.signature;
    let mut signature = clif::Signature::new(convention(function, settings));
    let carriers = |parameter: &Parameter| {
        check_type(parameter.ty, types)?;
        let extension = parameter.attributes.extension;
        Ok(types.leaves(parameter.ty).into_iter().map(move |(leaf, _)| {
            let carrier = AbiParam::new(container(leaf));
            match (leaf, extension) {
                (Type::Int(..=32), Extension::Sign) => carrier.sext(),
                (Type::Int(..=32), Extension::Zero) => carrier.uext(),
                _ => carrier,
            }
        }))
    };
    signature.returns.extend(carriers(&source.result)?);
    for parameter in &source.parameters {
        signature.params.extend(carriers(parameter)?);
        if signature.params.len() as u64 > MOST_LEAVES {
            return Err(Untranslatable(format!("parameters of over {MOST_LEAVES} scalars")));
        }
    }
    let has_result_pointer =
        source.parameters.first().is_some_and(|it| it.attributes.sret.is_some());
    if has_result_pointer
        && signature.returns.is_empty()
        && signature.call_conv == CallConv::SystemV
    {
        signature.params[0].purpose = ArgumentPurpose::StructReturn;
    }
    Ok(signature)
}

impl Translator<'_> {
    pub(super) fn receive_parameters(&mut self) {
        let entry = self.block(self.source.entry());
        self.cursor.goto_bottom(entry);
        for (value, parameter) in self.source.parameters().zip(&self.source.signature.parameters) {
            let graph = &mut self.cursor.func.dfg;
            let leaves = self.module.types.leaves(parameter.ty).into_iter();
            let passed: Leaves =
                leaves.map(|(leaf, _)| graph.append_block_param(entry, container(leaf))).collect();
            self.values[value] = self.receive(parameter.ty, &passed);
            if let Some(ty) = parameter.attributes.byval {
                let natural = self.module.types.alignment(ty) as u32;
                let copy =
                    self.stack_object(ty, parameter.attributes.alignment.unwrap_or(0).max(natural));
                let size = self.constant(types::I64, self.module.types.size(ty).into());
                self.call_library("memcpy", &[copy, passed[0], size], types::I64);
                self.values[value][0] = copy;
            }
        }
    }

    fn receive(&mut self, ty: Type, passed: &[clif::Value]) -> Leaves {
        let leaves = self.module.types.leaves(ty).into_iter().zip(passed);
        leaves.map(|((leaf, _), &value)| self.wrap(value, self.module.types.bits(leaf))).collect()
    }

    pub(super) fn give_result(&mut self, result: Option<Value>) {
        let leaves = match (result, self.source.signature.result.attributes.extension) {
            (None, _) => Leaves::new(),
            (Some(result), Extension::Sign) => {
                Leaves::from_elem(self.number(result, Sign::Signed), 1)
            }
            (Some(result), _) => self.leaves(result),
        };
        self.cursor.ins().return_(&leaves);
    }

    /// Whether a call and the `ret` after it become a `return_call`. That frees the frame, so
    /// the function must have no object there.
    pub(super) fn is_tail_call(&self, call: Value) -> bool {
        let Op::Call(callee) = self.source[call].op else { return false };
        let pair = [self.id, callee].map(|id| &self.module.functions[id]);
        let next = &self.source[self.source.next(call).expect("a terminator follows")];
        pair.iter().all(|function| convention(function, self.settings) == CallConv::Tail)
            && pair[0].signature.result == pair[1].signature.result
            && next.op == Op::Return
            && next.operands.iter().all(|&result| result == call)
            && self.cursor.func.sized_stack_slots.is_empty()
    }

    pub(super) fn call(&mut self, id: FunctionId, call: Value) -> Result<Leaves, Untranslatable> {
        let (callee, node) = (&self.module.functions[id], &self.source[call]);
        let signature = signature(callee, &self.module.types, self.settings)?;
        let callee = self.import(Symbol::Function(id), signature, callee.linkage);
        let arguments: SmallVec<[_; 16]> =
            node.operands.iter().flat_map(|&operand| self.leaves(operand)).collect();
        if self.is_tail_call(call) {
            self.cursor.ins().return_call(callee, &arguments);
            return Ok(Leaves::new());
        }
        let call = self.cursor.ins().call(callee, &arguments);
        let results = Leaves::from_slice(self.cursor.func.dfg.inst_results(call));
        Ok(self.receive(node.ty, &results))
    }

    pub(super) fn call_library(
        &mut self,
        name: &'static str,
        arguments: &[clif::Value],
        result: clif::Type,
    ) -> clif::Value {
        let signature = clif::Signature {
            params: arguments.iter().map(|&value| AbiParam::new(self.type_of(value))).collect(),
            returns: vec![AbiParam::new(result)],
            call_conv: CallConv::SystemV,
        };
        let callee = self.import(Symbol::Library(name), signature, Linkage::External);
        let call = self.cursor.ins().call(callee, arguments);
        self.cursor.func.dfg.first_result(call)
    }

    fn import(
        &mut self,
        symbol: Symbol,
        signature: clif::Signature,
        linkage: Linkage,
    ) -> clif::FuncRef {
        *self.callees.entry(symbol).or_insert_with(|| {
            let signature = self.cursor.func.import_signature(signature);
            let (name, colocated) = (self.symbols.name(symbol), linkage == Linkage::Internal);
            self.cursor.func.import_function(ExtFuncData {
                name,
                signature,
                colocated,
                patchable: false,
            })
        })
    }
}

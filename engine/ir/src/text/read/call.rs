//! Calls: of the module's functions, of intrinsics, and of the C functions that are builtins.
//!
//! An intrinsic is known by its name without the mangled types, so any release's mangling will
//! do, and it need not be declared. `spelling` maps names to operations.

use super::body::Body;
use super::lexer::{Kind, Token};
use super::symbols::Meaning;
use super::{Result, error, unsupported};
use crate::ownership::OwnershipOp;
use crate::text::{self, spelling};
use crate::{Attributes, Builtin, CastOp, Extension, FunctionId, Node, Op, Parameter, Type, Value};

/// Intrinsics that give nothing and change no result.
const IGNORED: [&str; 10] = [
    "dbg.",
    "donothing",
    "experimental.noalias.scope.decl",
    "fake.use",
    "instrprof.",
    "codeview.annotation",
    "prefetch",
    "pseudoprobe",
    "sideeffect",
    "var.annotation",
];

/// Intrinsics that give their first argument. There is only one thread.
const IDENTITIES: [&str; 5] =
    ["annotation", "expect", "expect.with.probability", "ssa.copy", "threadlocal.address"];

/// What a call says, apart from its callee.
struct Site<'a> {
    convention: Option<&'a str>,
    result: Parameter,
    parameters: Vec<Parameter>,
    arguments: Vec<Value>,
}

/// An intrinsic's name without its mangled types.
fn stem(mut name: &str) -> &str {
    while let Some((front, last)) = name.rsplit_once('.') {
        match last.strip_prefix("nx").unwrap_or(last).as_bytes() {
            [b'i' | b'p' | b'f' | b'v', b'0'..=b'9', ..] => name = front,
            _ => break,
        }
    }
    name
}

/// Whether a call passes a value as its callee takes it. LLVM fills in what the call leaves out.
fn agrees(passed: &Parameter, taken: &Parameter) -> bool {
    let Attributes { extension, inreg, sret, byval, .. } = passed.attributes;
    passed.ty == taken.ty
        && (extension == Extension::None || extension == taken.attributes.extension)
        && (!inreg || taken.attributes.inreg)
        && (sret.is_none() || taken.attributes.sret.is_some())
        && (byval.is_none() || byval == taken.attributes.byval)
}

impl<'a> Body<'_, 'a> {
    /// Reads a call whose first word has been taken.
    pub fn call(&mut self, first_word: &str) -> Result<Option<Value>> {
        if first_word != "call" {
            self.cursor.expect_word("call")?;
        }
        let leading = self.noted_attributes()?;
        let result = Parameter { ty: self.result_type()?, attributes: leading.modelled };
        let callee = self.callee()?;
        let name = callee.name();
        let intrinsic = name.strip_prefix("llvm.").map(stem);
        if intrinsic.is_some_and(|stem| IGNORED.iter().any(|ignored| stem.starts_with(ignored))) {
            self.cursor.skip_arguments()?;
            return self.attributes().map(|_| None);
        }
        let mut site = Site {
            convention: leading.convention,
            result,
            parameters: Vec::new(),
            arguments: Vec::new(),
        };
        if let Some(stem) = intrinsic {
            return self.intrinsic(stem, callee.start, site).map(Some);
        }
        let meaning = self.resolve(callee)?;
        self.arguments(&mut site)?;
        let value = match meaning {
            Meaning::Function { id, convention } if convention == site.convention => {
                // `tail` promises that the callee does not touch the caller's allocas.
                if matches!(first_word, "tail" | "musttail")
                    && site.parameters.iter().any(|passed| passed.ty == Type::Ptr)
                {
                    self.unmodelled.insert("tail");
                }
                self.direct_call(id, &site)?
            }
            Meaning::Function { .. } => {
                return unsupported(self.at, "call with another calling convention");
            }
            Meaning::Declaration => self.library_call(&name, &site)?,
            _ => return unsupported(self.at, "indirect call"),
        };
        Ok(Some(value))
    }

    /// Reads the callee, and the function type that may come before it.
    fn callee(&mut self) -> Result<Token<'a>> {
        let start = self.cursor.token.start;
        self.cursor.skip_arguments()?;
        let token = self.cursor.token;
        match token.kind {
            _ if self.cursor.source[start..token.start].contains("...") => {
                unsupported(start, "varargs")
            }
            Kind::Global => Ok(self.cursor.take()),
            Kind::Word if token.text == "asm" => unsupported(token.start, "inline asm"),
            Kind::Word | Kind::Local => {
                let indirect = unsupported(token.start, "indirect call");
                super::recover(self.operand(Type::Ptr)).and(indirect)
            }
            _ => self.cursor.expected("the function to call"),
        }
    }

    /// Reads the arguments and the attributes after them.
    fn arguments(&mut self, site: &mut Site) -> Result<()> {
        self.cursor.expect(b'(')?;
        while self.cursor.more(site.arguments.len(), b')')? {
            let ty = self.value_type()?;
            site.parameters.push(Parameter { ty, attributes: self.noted_attributes()?.modelled });
            site.arguments.push(self.operand(ty)?);
        }
        self.noted_attributes()?;
        Ok(())
    }

    fn refuse_bundles(&self) -> Result<()> {
        if self.cursor.at(b'[') {
            unsupported(self.cursor.token.start, "operand bundle")
        } else {
            Ok(())
        }
    }

    /// Notes what a call promises of a value beyond what its callee does.
    fn note_promises(&mut self, passed: Attributes, taken: Attributes) {
        if passed.noundef && !taken.noundef {
            self.unmodelled.insert("noundef");
        }
        if passed.alignment.unwrap_or(1) > taken.alignment.unwrap_or(1) {
            self.unmodelled.insert("align");
        }
    }

    fn note_all_promises(&mut self, site: &Site) {
        for passed in site.parameters.iter().chain([&site.result]) {
            self.note_promises(passed.attributes, Attributes::default());
        }
    }

    fn direct_call(&mut self, callee: FunctionId, site: &Site) -> Result<Value> {
        self.refuse_bundles()?;
        let differs = || unsupported(self.at, "call that differs from its callee's signature");
        let signature = &self.module.functions[callee].signature;
        if signature.parameters.len() != site.parameters.len() {
            return differs();
        }
        let taken = signature.parameters.iter().chain([&signature.result]).copied();
        let pairs: Vec<_> = site.parameters.iter().chain([&site.result]).zip(taken).collect();
        if !pairs.iter().all(|(passed, taken)| agrees(passed, taken)) {
            return differs();
        }
        for (passed, taken) in pairs {
            self.note_promises(passed.attributes, taken.attributes);
        }
        Ok(self.emit(Node::new(Op::Call(callee), site.result.ty, &site.arguments)))
    }

    fn library_call(&mut self, name: &str, site: &Site) -> Result<Value> {
        use Type::{Int, Ptr};
        self.refuse_bundles()?;
        self.note_all_promises(site);
        if let Some(op) = OwnershipOp::named(name) {
            return Ok(self.emit(Node::new(Op::Ownership(op), site.result.ty, &site.arguments)));
        }
        let types: Vec<Type> = site.parameters.iter().map(|passed| passed.ty).collect();
        let mut operands = site.arguments.clone();
        let builtin = match (name, &types[..], site.result.ty) {
            ("memcpy", [Ptr, Ptr, Int(64)], Ptr) => Builtin::Memcpy,
            ("memmove", [Ptr, Ptr, Int(64)], Ptr) => Builtin::Memmove,
            ("memset", [Ptr, Int(32), Int(64)], Ptr) => {
                operands[1] =
                    self.emit(Node::new(Op::Cast(CastOp::Trunc), Type::I8, &operands[1..2]));
                Builtin::Memset
            }
            ("memcmp", [Ptr, Ptr, Int(64)], Int(32)) => Builtin::Memcmp,
            ("bcmp", [Ptr, Ptr, Int(64)], Int(32)) => Builtin::Bcmp,
            ("strlen", [Ptr], Int(64)) => Builtin::Strlen,
            _ => {
                return unsupported(
                    self.at,
                    format!("call to unknown function {}", text::symbol(name)),
                );
            }
        };
        if site.result.ty != Ptr {
            return Ok(self.emit(Node::new(Op::Builtin(builtin), site.result.ty, &operands)));
        }
        self.emit(Node::new(Op::Builtin(builtin), Type::Void, &operands));
        Ok(self.same_as(operands[0]))
    }

    fn intrinsic(&mut self, stem: &str, at: usize, mut site: Site) -> Result<Value> {
        let op = spelling::intrinsic(stem.strip_suffix(".inline").unwrap_or(stem));
        if op.is_none() && !IDENTITIES.contains(&stem) {
            return unsupported(at, format!("llvm.{stem}"));
        }
        self.arguments(&mut site)?;
        self.note_all_promises(&site);
        if op == Some(Op::Builtin(Builtin::Assume)) && self.cursor.at(b'[') {
            self.unmodelled.insert("assume bundle");
            self.cursor.skip_group()?;
        }
        self.refuse_bundles()?;
        match (op, site.parameters.first()) {
            (Some(op), _) => {
                let mut node = Node::new(op, site.result.ty, &site.arguments);
                self.drop_immediates(&mut node)?;
                if let Op::Vector(op) = op {
                    let alignment =
                        site.parameters.iter().find_map(|passed| passed.attributes.alignment);
                    if !self.vector_call(op, &mut node, alignment) {
                        return unsupported(at, format!("llvm.{stem}"));
                    }
                }
                Ok(self.emit(node))
            }
            (None, Some(first)) if first.ty == site.result.ty => {
                Ok(self.same_as(site.arguments[0]))
            }
            (None, _) => error(at, "this intrinsic gives a value of its first argument's type"),
        }
    }

    /// Turns a last argument into its flag, and drops arguments that only old releases have.
    fn drop_immediates(&mut self, node: &mut Node) -> Result<()> {
        if let Some(flag) = spelling::flag_argument(node.op).filter(|_| node.operands.len() > 1) {
            let last = node.operands.pop().map(|last| &self.function[last]);
            match last.map(|last| (last.op, last.ty)) {
                Some((Op::Constant(bit), Type::BOOL)) => node.flags.set(flag, bit == 1),
                _ => return error(self.at, "the last argument must be `i1 true` or `i1 false`"),
            }
        }
        match (node.op, node.operands.len()) {
            (Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd), 2) => {
                node.operands.remove(0);
            }
            (Op::Builtin(Builtin::Memcpy | Builtin::Memmove | Builtin::Memset), 4) => {
                self.unmodelled.insert("align");
                node.operands.pop();
            }
            _ => {}
        }
        Ok(())
    }

    /// With typed pointers a marker names a cast of its alloca; now it must name the alloca
    /// itself. A marker on anything else is dropped.
    pub fn aim_lifetime_markers(&mut self) {
        const MOST_CASTS: usize = 8;
        let function = &self.function;
        let is_marker = |&value: &Value| {
            matches!(function[value].op, Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd))
                && function[value].operands.len() == 1
        };
        for marker in function.all_instructions().filter(is_marker).collect::<Vec<_>>() {
            let function = &self.function;
            let source = |&pointer: &Value| {
                let (&base, indices) = function[pointer].operands.split_first()?;
                let is_cast = matches!(
                    function[pointer].op,
                    Op::Cast(CastOp::Bitcast) | Op::ElementPointer(_)
                );
                (is_cast && indices.iter().all(|&index| function.constant_bits(index) == Some(0)))
                    .then_some(base)
            };
            let mut chain =
                std::iter::successors(Some(function[marker].operands[0]), source).take(MOST_CASTS);
            match chain
                .find(|&pointer| matches!(function[pointer].op, Op::Alloca { .. } | Op::Poison))
            {
                Some(alloca) => self.function[marker].operands[0] = alloca,
                None => {
                    self.function.remove(marker);
                    self.unmodelled.insert("llvm.lifetime");
                }
            }
        }
    }
}

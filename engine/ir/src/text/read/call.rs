//! Calls: of the module's functions, of intrinsics, and of the C functions that are builtins.
//!
//! An intrinsic is known by its name without the mangled types, so any release's mangling will
//! do, and it need not be declared. `spelling` maps names to operations.

use super::attributes::signature_promises;
use super::body::Body;
use super::lexer::{Kind, Token};
use super::symbols::Referent;
use super::{Result, error, hint, unsupported};
use crate::annotation::{Annotation, Annotations, Meaning, Promise, Slot};
use crate::float::Format;
use crate::ownership::OwnershipOp;
use crate::text::spelling;
use crate::{
    Attributes, Builtin, CastOp, Extension, Flags, Function, FunctionId, Node, Op, Parameter,
    Signature, Type, Value, library,
};

/// What a call says, apart from its callee.
pub(super) struct Site<'a> {
    pub flags: Flags,
    pub convention: Option<Annotation>,
    pub signature: Signature,
    pub arguments: Vec<Value>,
    /// The strings of the metadata arguments.
    pub words: Vec<&'a str>,
}

/// An intrinsic's name without its mangled types.
pub(super) fn stem(mut name: &str) -> &str {
    while let Some((front, _)) = name.rsplit_once('.').filter(|(_, last)| is_mangled_type(last)) {
        name = front;
    }
    name
}

/// LLVM corrects a wrong mangling, so files also have such as `fp128`, `2xi64` and `nx4f32`.
fn is_mangled_type(part: &str) -> bool {
    let lane = part.trim_start_matches("nx").trim_start_matches(|it: char| it.is_ascii_digit());
    matches!(
        lane.trim_start_matches('x').as_bytes(),
        [b'i' | b'p' | b'f' | b'v', b'0'..=b'9', ..] | b"bf16" | b"ppcf128"
    ) || part.parse::<Format>().is_ok()
}

/// Whether a call passes a value as its callee takes it. LLVM fills in what the call leaves out.
fn agrees(passed: &Parameter, taken: &Parameter) -> bool {
    let Attributes { extension, inreg, sret, byval, alignment, .. } = passed.attributes;
    passed.ty == taken.ty
        && (extension == Extension::None || extension == taken.attributes.extension)
        && (!inreg || taken.attributes.inreg)
        && (sret.is_none() || taken.attributes.sret.is_some())
        && (byval.is_none() || byval == taken.attributes.byval)
        && (byval.is_none() || alignment.is_none() || alignment == taken.attributes.alignment)
}

impl<'a> Body<'_, 'a> {
    /// Reads a call whose first word has been taken.
    pub fn call(&mut self, first: Token<'a>) -> Result<Option<Value>> {
        if first.text != "call" {
            let promise = Meaning::Promise(Promise::Tail);
            let meaning = if first.text == "notail" { Meaning::Hint } else { promise };
            self.pending.push(Annotation::new(Slot::Tail, meaning, first.text));
            self.cursor.expect_word("call")?;
        }
        let flags = self.flags();
        if !Flags::FAST_MATH.contains(flags) {
            return error(self.at, "a call takes only fast-math flags");
        }
        let mut leading = self.attributes(Slot::Result)?;
        let convention = leading.take(|it| it.slot == Slot::Convention);
        let result = Parameter { ty: self.result_type()?, attributes: leading.modelled };
        let variadic_from = self.function_type()?;
        let (callee, computed) = self.callee()?;
        let name = if computed.is_none() { callee.name() } else { "".into() };
        let intrinsic = name.strip_prefix("llvm.").map(stem).filter(|_| !library::is_trap(&name));
        if intrinsic.is_some() && convention.is_some() {
            return unsupported(self.at, "call with another calling convention");
        } else if let Some(meaning) = intrinsic.and_then(hint::meaning) {
            self.pending.extend(leading.into_annotations(Slot::Result));
            self.pending.extend(
                (!flags.is_empty()).then(|| Annotation::doubt("fast-math flags on a hint")),
            );
            return self.hint_call(callee, result.ty, meaning);
        }
        self.pending.extend(leading.annotations);
        let signature = Signature { parameters: Vec::new(), result, variadic_from };
        let mut site =
            Site { flags, convention, signature, arguments: Vec::new(), words: Vec::new() };
        if let Some(stem) = intrinsic {
            return self.intrinsic(stem, callee.start, site).map(Some);
        }
        self.arguments(&mut site, false)?;
        self.refuse_bundles()?;
        if variadic_from.is_some_and(|fixed| fixed as usize > site.arguments.len()) {
            return error(self.at, "the call has fewer arguments than its type");
        }
        match computed {
            Some(pointer) => self.pointer_call(pointer, site),
            None if library::is_trap(&name) => self.trap_call(&name, site),
            None => self.named_call(callee, site),
        }
        .map(Some)
    }

    fn named_call(&mut self, callee: Token<'a>, site: Site) -> Result<Value> {
        let call = match self.resolve(callee)? {
            Referent::Function(id) => self.direct_call(id, &site),
            Referent::Declaration(declared) => {
                self.library_call(&callee.name(), &site, &declared.annotations)?
            }
            _ => None,
        };
        if let Some(call) = call {
            return Ok(call);
        }
        let global = self.global(callee)?;
        let pointer = self.function.constant(Op::Global(global), Type::Ptr);
        self.pointer_call(pointer, site)
    }

    /// Reads the parameters of the function type that may come before a callee. Gives the number
    /// of fixed ones, if it is variadic.
    fn function_type(&mut self) -> Result<Option<u32>> {
        let (mut commas, mut variadic_from) = (0, None);
        if self.cursor.eat(b'(') {
            while !self.cursor.eat(b')') {
                if self.cursor.token.kind == Kind::End {
                    return self.cursor.expected("`)`");
                }
                commas += u32::from(self.cursor.at(b','));
                variadic_from = variadic_from.or((self.cursor.word() == "...").then_some(commas));
                self.cursor.skip_group()?;
            }
        }
        Ok(variadic_from)
    }

    /// Reads a callee. Gives its first token, and its value unless it is a name.
    fn callee(&mut self) -> Result<(Token<'a>, Option<Value>)> {
        let token = self.cursor.token;
        match token.kind {
            Kind::Global => Ok((self.cursor.take(), None)),
            Kind::Word if token.text == "asm" => unsupported(token.start, "inline asm"),
            Kind::Word | Kind::Local => Ok((token, Some(self.operand(Type::Ptr)?))),
            _ => self.cursor.expected("the function to call"),
        }
    }

    /// Reads the arguments and the attributes after them.
    fn arguments(&mut self, site: &mut Site<'a>, takes_metadata: bool) -> Result<()> {
        self.cursor.expect(b'(')?;
        while self.cursor.more(site.arguments.len() + site.words.len(), b')')? {
            if takes_metadata && let Some(word) = self.metadata_word()? {
                site.words.push(word);
                continue;
            } else if self.cursor.word() == "..." {
                return unsupported(self.cursor.token.start, "forwarding of variadic arguments");
            }
            let ty = self.value_type()?;
            let found = self.attributes(Slot::Parameter(site.arguments.len() as u32))?;
            site.signature.parameters.push(Parameter { ty, attributes: found.modelled });
            self.pending.extend(found.annotations);
            site.arguments.push(self.operand(ty)?);
        }
        self.attributes(Slot::Function).map(|found| self.pending.extend(found.annotations))
    }

    pub(super) fn refuse_bundles(&self) -> Result<()> {
        if self.cursor.at(b'[') {
            unsupported(self.cursor.token.start, "operand bundle")
        } else {
            Ok(())
        }
    }

    /// `None` unless the call is just what its callee takes.
    fn direct_call(&mut self, callee: FunctionId, site: &Site) -> Option<Value> {
        let Function { signature: taken, annotations, .. } = &self.module.functions[callee];
        let stated = &site.signature;
        if (stated.parameters.len(), stated.variadic_from)
            != (taken.parameters.len(), taken.variadic_from)
            || !stated.passed().zip(taken.passed()).all(|it| agrees(it.0, it.1))
            || annotations.at(Slot::Convention).ne(&site.convention)
        {
            return None;
        }
        let promises = signature_promises(stated, Some(taken));
        self.pending.extend(promises);
        let call = Node::new(Op::Call(callee), site.signature.result.ty, &site.arguments);
        Some(self.emit(call.with_flags(site.flags)))
    }

    /// `None` unless an operation stands for the call. That takes over the declaration's attributes.
    fn library_call(
        &mut self,
        name: &str,
        site: &Site,
        declared: &Annotations,
    ) -> Result<Option<Value>> {
        let result = site.signature.result.ty;
        let types = Vec::from_iter(site.signature.parameters.iter().map(|passed| passed.ty));
        let fits = |builtin: &Builtin| {
            result != Type::Void && builtin.has_right_types(&self.module.types, result, &types)
        };
        let builtin = spelling::library_builtin(name).filter(fits).map(Op::Builtin);
        let op = OwnershipOp::named(name).map(Op::Ownership).or(builtin);
        let node = op.map(|op| Node::new(op, result, &site.arguments));
        let node = node.or_else(|| self.library_operation(name, result, &site.arguments));
        let is_usual = site.convention.is_none()
            && declared.at(Slot::Convention).next().is_none()
            && site.signature.variadic_from.is_none();
        let Some(node) = node.filter(|_| is_usual) else { return Ok(None) };
        self.pending.extend(signature_promises(&site.signature, None));
        let is_stated = |it: &Annotation| {
            self.pending.iter().any(|own| (own.slot, own.name()) == (it.slot, it.name()))
        };
        let is_inherited = |it: &&Annotation| {
            matches!(it.slot, Slot::Result | Slot::Parameter(_) | Slot::Function)
                && it.meaning != Meaning::Processor
                && !is_stated(it)
        };
        let inherited = Vec::from_iter(declared.iter().filter(is_inherited).cloned());
        self.pending.extend(inherited);
        self.emit_with_flags(node, site.flags).map(Some)
    }

    /// LLVM takes fast-math flags on any call that gives floats.
    fn emit_with_flags(&mut self, mut node: Node, flags: Flags) -> Result<Value> {
        let types = &self.module.types;
        if types.is_of_floats(node.ty) && !node.op.float_flags(node.ty, types).contains(flags) {
            return unsupported(self.at, "fast-math flags on this call");
        }
        node.flags |= flags;
        Ok(self.emit(node))
    }

    fn intrinsic(&mut self, stem: &str, at: usize, mut site: Site<'a>) -> Result<Value> {
        if let Some(name) = stem.strip_prefix(spelling::float::CONSTRAINED) {
            self.arguments(&mut site, true)?;
            self.refuse_bundles()?;
            self.pending.extend(signature_promises(&site.signature, None));
            let node =
                self.constrained(name, &site.words, site.signature.result.ty, &site.arguments)?;
            return self.emit_with_flags(node, site.flags);
        }
        let plain = stem.strip_suffix(".inline").filter(|it| matches!(*it, "memcpy" | "memset"));
        let Some(op) = spelling::intrinsic(plain.unwrap_or(stem)) else {
            return unsupported(at, format!("llvm.{stem}"));
        };
        self.pending
            .extend(plain.map(|_| Annotation::new(Slot::Variant, Meaning::Hint, ".inline")));
        self.arguments(&mut site, spelling::predicate_argument(op).is_some())?;
        if op == Op::Builtin(Builtin::Assume) && self.cursor.at(b'[') {
            self.doubt_unsuited_promises(Type::Void);
            self.pending.retain(|it| it.meaning == Meaning::Unknown);
            if site.arguments.iter().any(|&holds| self.function.constant_bits(holds) != Some(1)) {
                self.emit(Node::new(op, Type::Void, &site.arguments));
            }
            return self.assumed_bundles();
        }
        self.refuse_bundles()?;
        if let Op::Vector(op) = op {
            let flags = site.flags;
            return match self.vector_call(op, site) {
                Some(node) => self.emit_with_flags(node, flags),
                None => unsupported(at, format!("llvm.{stem}")),
            };
        }
        let mut node = Node::new(op, site.signature.result.ty, &site.arguments);
        self.pending.extend(signature_promises(&site.signature, None));
        self.drop_immediates(&mut node)?;
        // What was said of an argument follows it to its place among the operands.
        let (before, after) = (site.arguments.len() as u32, node.operands.len() as u32);
        let is_marker = matches!(op, Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd));
        let mut annotations = Annotations::from_iter(self.pending.drain(..));
        annotations.renumber(|index| match is_marker {
            true => (index + after).checked_sub(before),
            false => (index < after).then_some(index),
        });
        self.emit_with_flags(Node { annotations, ..node }, site.flags)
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
                let size = node.operands.remove(0);
                self.marker_sizes.push((node.operands[0], self.function.constant_bits(size)));
            }
            (Op::Builtin(Builtin::Memcpy | Builtin::Memmove | Builtin::Memset), 4) => {
                let bytes = node.operands.pop().and_then(|it| self.function.constant_bits(it));
                let bytes =
                    bytes.and_then(|it| u32::try_from(it).ok()).filter(|it| it.is_power_of_two());
                let pointers = if node.op == Op::Builtin(Builtin::Memset) { 0..1 } else { 0..2 };
                for (index, bytes) in pointers.zip(bytes.into_iter().cycle()) {
                    let slot = Slot::Parameter(index);
                    self.pending.retain(|it| (it.slot, it.name()) != (slot, "align"));
                    self.pending.push(Annotation::aligned(slot, bytes));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// With typed pointers a marker names a cast of its alloca; now it must name the alloca itself.
    /// LLVM drops any other marker too, but older releases give it a meaning that phizz lacks.
    pub fn aim_lifetime_markers(&mut self) {
        let function = &self.function;
        let is_marker = |&value: &Value| {
            matches!(function[value].op, Op::Builtin(Builtin::LifetimeStart | Builtin::LifetimeEnd))
                && function[value].operands.len() == 1
        };
        let markers = Vec::from_iter(function.all_instructions().filter(is_marker));
        let covers = |&(pointer, size): &(Value, Option<u128>)| match self
            .marked_object(pointer)
            .map(|it| function[it].op)
        {
            Some(Op::Alloca { ty, .. }) => size >= Some(self.module.types.size(ty).into()),
            Some(Op::DynamicAlloca { .. }) => size == Some(u64::MAX.into()),
            _ => true,
        };
        let mut is_modelled = self.marker_sizes.iter().all(covers);
        for marker in markers {
            match self.marked_object(self.function[marker].operands[0]) {
                Some(object) => self.function[marker].operands[0] = object,
                None => {
                    self.function.remove(marker);
                    is_modelled = false;
                }
            }
        }
        if !is_modelled && self.module.release.sizes_lifetimes() {
            let name = "a lifetime marker that is not on a whole alloca";
            self.function.annotations.extend([Annotation::doubt(name)]);
        }
    }

    /// The alloca, or the poison, of which a pointer is a cast.
    fn marked_object(&self, pointer: Value) -> Option<Value> {
        const MOST_CASTS: usize = 8;
        let function = &self.function;
        let source = |&pointer: &Value| {
            let (&base, indices) = function[pointer].operands.split_first()?;
            let is_cast =
                matches!(function[pointer].op, Op::Cast(CastOp::Bitcast) | Op::ElementPointer(_));
            (is_cast && indices.iter().all(|&index| function.constant_bits(index) == Some(0)))
                .then_some(base)
        };
        let mut chain = std::iter::successors(Some(pointer), source).take(MOST_CASTS);
        chain.find(|&pointer| {
            matches!(
                function[pointer].op,
                Op::Alloca { .. } | Op::DynamicAlloca { .. } | Op::Poison
            )
        })
    }
}

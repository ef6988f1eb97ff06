//! Declared functions, the addresses of functions, and the calls that go through those.

use std::rc::Rc;

use super::attributes::signature_promises;
use super::body::Body;
use super::call::Site;
use super::lexer::Token;
use super::symbols::Referent;
use super::{Parser, Result, unsupported};
use crate::annotation::{Annotation, Annotations, Meaning};
use crate::library::{Allocation, AllocationKind};
use crate::validate::check_heading;
use crate::{Extension, Function, Global, Node, Op, Signature, Type, Value};

/// The heading of a declared function.
pub(super) struct Declaration {
    pub signature: Signature,
    /// With the promises of the signature. Builtins inherit them.
    pub annotations: Annotations,
}

/// Gives their meaning to the attributes that phizz models only where the callee is outside.
fn for_outside(annotation: &Annotation) -> Annotation {
    let value = annotation.text().split(['(', ')']).nth(1).unwrap_or("");
    let allocation = |fact: Option<Allocation>| fact.map(Meaning::Allocation);
    let meaning = match annotation.name() {
        _ if annotation.meaning != Meaning::Unknown => None,
        "speculatable" => Some(Meaning::Speculatable),
        "nocreateundeforpoison" | "\"alloc-family\"" | "\"alloc-variant-zeroed\"" => {
            Some(Meaning::Hint)
        }
        "allocalign" => allocation(Some(Allocation::Alignment)),
        "allocptr" => allocation(Some(Allocation::Freed)),
        "allocsize" => {
            let mut positions = value.split(',').map_while(|it| it.trim().parse().ok());
            allocation(positions.next().map(|first| Allocation::Size(first, positions.next())))
        }
        "allockind" => {
            let has = |word| value.split(['"', ',']).any(|it| it == word);
            let kinds = [
                ("free", AllocationKind::Free),
                ("realloc", AllocationKind::Reallocate),
                ("zeroed", AllocationKind::Zeroed),
                ("alloc", AllocationKind::Uninitialised),
            ];
            allocation(kinds.iter().find(|it| has(it.0)).map(|it| Allocation::Kind(it.1)))
        }
        _ => None,
    };
    Annotation { meaning: meaning.unwrap_or(annotation.meaning.clone()), ..annotation.clone() }
}

/// Adds to a call's signature what LLVM takes from its callee's.
fn inherit(call: &mut Signature, callee: &Signature) {
    let fixed = call.fixed().len();
    if fixed != callee.parameters.len() {
        return;
    }
    let passed = call.parameters[..fixed].iter_mut().chain([&mut call.result]);
    for (ours, theirs) in passed.zip(callee.passed()).filter(|it| it.0.ty == it.1.ty) {
        let (ours, theirs) = (&mut ours.attributes, theirs.attributes);
        if ours.extension == Extension::None {
            ours.extension = theirs.extension;
        }
        ours.inreg |= theirs.inreg;
        (ours.sret, ours.byval) = (ours.sret.or(theirs.sret), ours.byval.or(theirs.byval));
        ours.alignment = ours.alignment.or(theirs.byval.and(theirs.alignment));
    }
}

impl<'a> Parser<'a> {
    pub(super) fn declaration(&self, heading: Function, at: usize) -> Result<Rc<Declaration>> {
        check_heading(&self.module.types, &heading).or_else(|problem| unsupported(at, problem))?;
        let signature = heading.signature.unpromised();
        let promises = signature_promises(&heading.signature, Some(&signature));
        let annotations = heading.annotations.iter().cloned().chain(promises).collect();
        Ok(Rc::new(Declaration { signature, annotations }))
    }

    /// The global whose address a name stands for. A function gets one when it is first named.
    pub(super) fn global(&mut self, name: Token<'a>) -> Result<Global> {
        let (index, referent) = self.resolve_symbol(name)?;
        let global = match (self.symbols.all[index].address, referent) {
            (Some(id), _) | (_, Referent::Global { id, .. }) => return Ok(id),
            (None, Referent::Function(id)) => self.module.add_address(id),
            (None, Referent::Declaration(declared)) if !name.text.starts_with("llvm.") => {
                let Declaration { signature, annotations } = &*declared;
                let name = &self.symbols.all[index].name;
                self.module.declare(
                    name,
                    signature.clone(),
                    annotations.iter().map(for_outside).collect(),
                )
            }
            _ => return unsupported(name.start, "the address of an intrinsic"),
        };
        self.symbols.all[index].address = Some(global);
        Ok(global)
    }
}

impl<'a> Body<'_, 'a> {
    /// A trap need not be declared.
    pub(super) fn trap_call(&mut self, name: &str, site: Site) -> Result<Value> {
        let known = self.symbols.traps.iter().find(|&&it| self.module.globals[it].name == name);
        let global = known.copied().unwrap_or_else(|| {
            let global =
                self.module.declare(name, site.signature.unpromised(), Annotations::default());
            self.symbols.traps.push(global);
            global
        });
        let callee = self.function.constant(Op::Global(global), Type::Ptr);
        self.pointer_call(callee, site)
    }

    pub(super) fn pointer_call(&mut self, callee: Value, mut site: Site) -> Result<Value> {
        if let Op::Global(global) = self.function[callee].op
            && let Some((taken, _)) = self.module.heading(global)
        {
            inherit(&mut site.signature, taken);
        }
        let signature = site.signature.unpromised();
        let promises = signature_promises(&site.signature, Some(&signature));
        let stated = std::mem::take(&mut self.pending);
        let convention = site.convention;
        self.pending.extend(stated.iter().map(for_outside).chain(promises).chain(convention));
        site.arguments.push(callee);
        let op = Op::CallPointer(self.module.types.intern_signature(signature));
        Ok(self
            .emit(Node::new(op, site.signature.result.ty, &site.arguments).with_flags(site.flags)))
    }
}

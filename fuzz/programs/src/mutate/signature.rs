//! Changes of the entry's parameters and result.
//!
//! New parameters give all parameters new handles, so a mutation works with stand-ins, and the
//! signature follows when it is over. A parameter that loses its last use goes then. One that the
//! seed never used stays, since it decides where the others are passed.

use phizz_ir::annotation::{Meaning, Promise, Slot};
use phizz_ir::input::Origin;
use phizz_ir::{Attributes, Extension, Op, Parameter, Type, Value};
use rustc_hash::FxHashMap;

use super::draft::Draft;
use crate::edit::interface::rename_parameters;
use crate::generate::Features;

/// None is added to so many, or to so many scalable ones, which may have to come in registers.
const MOST_PARAMETERS: usize = 12;
const MOST_SCALABLE_PARAMETERS: usize = 4;

pub struct NewParameter {
    stand_in: Value,
    origin: Origin,
    /// The position of the one whose place it takes.
    replaced: Option<usize>,
}

impl Draft<'_> {
    /// Whether the function is the entry, and nothing depends on its signature.
    pub fn is_free(&self) -> bool {
        let is_called =
            self.module.functions.values().any(|it| it.callees().any(|id| id == self.id));
        let is_shader =
            self.limits.settings.target.is_wave() && self.annotations.has(&Meaning::Convention);
        self.id == self.entry
            && !is_called
            && !is_shader
            && !self.is_kernel()
            && self.signature.variadic_from.is_none()
            && !self.module.globals.values().any(|it| it.defined_function() == Some(self.id))
            && !self.all_annotations().any(|it| it.slot == Slot::Tail && it.text() == "musttail")
    }

    pub fn add_parameter(&mut self, ty: Type, origin: Origin) -> Option<Value> {
        let (parameters, added) = (&self.signature.parameters, self.new_parameters.len());
        let scalable = parameters.iter().filter(|it| it.ty.is_scalable()).count();
        let has_room = parameters.len() + added < MOST_PARAMETERS
            && (!ty.is_scalable() || scalable + added < MOST_SCALABLE_PARAMETERS);
        (has_room && self.module.types.is_trivial(ty) && self.is_free()).then(|| {
            let stand_in = self.stand_in(ty);
            self.new_parameters.push(NewParameter { stand_in, origin, replaced: None });
            stand_in
        })
    }

    /// A parameter that leads to memory, which the function may then read and write.
    pub fn add_pointer(&mut self) -> Option<Value> {
        self.limits.has(Features::MEMORY).then_some(())?;
        let pointer = self.add_parameter(Type::Ptr, Origin::Drawn)?;
        self.allow_accesses();
        Some(pointer)
    }

    /// Drops the promises that a new access would break.
    pub fn allow_accesses(&mut self) {
        self.annotations.retain(|it| {
            !matches!(it.meaning, Meaning::Promise(Promise::Memory { .. }) | Meaning::Speculatable)
        });
    }

    /// One of another type for a free function. The old parameter must lose all its uses.
    pub fn replace_parameter(&mut self, old: Value, ty: Type) -> Value {
        let (stand_in, replaced) = (self.stand_in(ty), self.parameters().position(|it| it == old));
        self.new_parameters.push(NewParameter { stand_in, origin: Origin::Drawn, replaced });
        stand_in
    }

    /// Gives a free function another type of result. Its returns must follow.
    pub fn set_result_type(&mut self, ty: Type) {
        if ty != self.signature.result.ty {
            self.signature.result = retyped(self.signature.result, ty);
            self.annotations.retain(|it| it.slot != Slot::Result);
        }
    }

    /// The value that `site` returns, if it is the only return of a free function.
    pub fn sole_result(&self, site: Value) -> Option<Value> {
        let is_sole = self[site].op == Op::Return
            && self.nodes().filter(|node| node.op == Op::Return).count() == 1
            && self.is_free();
        self[site].operands.first().copied().filter(|_| is_sole)
    }

    /// Has that return give another value, or none.
    pub fn set_result(&mut self, site: Value, result: Option<Value>) {
        self.set_result_type(result.map_or(Type::Void, |value| self[value].ty));
        self[site].operands = result.into_iter().collect();
    }

    /// For each of the entry's parameters, whether it is used.
    pub fn used_parameters(&self) -> Vec<bool> {
        let function = &self.module.functions[self.entry];
        let mut is_used = vec![false; function.signature.parameters.len()];
        for &operand in function.nodes().flat_map(|node| &node.operands) {
            if let Op::Parameter(index) = function[operand].op
                && let Some(is_used) = is_used.get_mut(index as usize)
            {
                *is_used = true;
            }
        }
        is_used
    }

    pub fn update_parameters(&mut self) {
        self.id = self.entry;
        let (is_used, new) = (self.used_parameters(), std::mem::take(&mut self.new_parameters));
        if new.is_empty() && is_used == self.was_used || !self.is_free() {
            return;
        }
        let (mut all, mut positions) = (Vec::new(), vec![None; is_used.len()]);
        for (index, (value, &old)) in self.parameters().zip(&self.signature.parameters).enumerate()
        {
            if let Some(it) = new.iter().find(|it| it.replaced == Some(index)) {
                all.push((it.stand_in, retyped(old, self[it.stand_in].ty), it.origin));
            } else if is_used[index] || !self.was_used[index] {
                positions[index] = Some(all.len() as u32);
                all.push((value, old, self.origins[index]));
            }
        }
        let added = new.iter().filter(|it| it.replaced.is_none());
        all.extend(added.map(|it| (it.stand_in, self[it.stand_in].ty.into(), it.origin)));

        self.annotations.renumber(|index| positions[index as usize]);
        self.origins = all.iter().map(|it| it.2).collect();
        let mut signature = self.signature.clone();
        signature.parameters = all.iter().map(|it| it.1).collect();
        self.replace_signature(signature);
        rename_parameters(self, all.iter().map(|it| it.0), &mut FxHashMap::default());
    }
}

/// With the attributes that still suit.
fn retyped(old: Parameter, ty: Type) -> Parameter {
    let Attributes { extension, noundef, inreg, .. } = old.attributes;
    let extension = if matches!(ty, Type::Int(..=64)) { extension } else { Extension::None };
    let inreg = inreg && matches!(ty, Type::Int(..=64));
    let noundef = noundef && ty != Type::Void;
    Parameter { ty, attributes: Attributes { extension, noundef, inreg, ..Attributes::default() } }
}

//! Prints annotations, with the metadata and comdats that they need.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Printer;
use super::instruction::Body;
use crate::annotation::{Annotation, Annotations, Meaning, MetadataNode, Piece, Slot};
use crate::vector::VectorOp;
use crate::{BinaryOp, CastOp, Constant, Function, Node, Op, Parameter, Release, Value};

/// A metadata node: the address of its file's table, and its index there.
type Key = (usize, u32);

/// The numbers of metadata nodes, in order of first use.
#[derive(Default)]
pub(super) struct Numbering {
    numbers: FxHashMap<Key, usize>,
    /// By number.
    nodes: Vec<(Arc<[MetadataNode]>, u32)>,
    /// By number, the numbers of the nodes that each names.
    named: Vec<Vec<usize>>,
    /// The subprograms that describe a function so far.
    described: FxHashSet<Key>,
}

impl MetadataNode {
    /// There are none if the release cannot read them.
    fn pieces_for(&self, release: Release) -> &[Piece] {
        if self.since <= release { &self.pieces } else { &[] }
    }
}

impl Numbering {
    fn number(&mut self, table: &Arc<[MetadataNode]>, index: u32) -> usize {
        *self.numbers.entry((table.as_ptr() as usize, index)).or_insert_with(|| {
            self.nodes.push((table.clone(), index));
            self.nodes.len() - 1
        })
    }

    /// The number of a node. All that it leads to get theirs too.
    fn number_all(&mut self, table: &Arc<[MetadataNode]>, index: u32, release: Release) -> usize {
        let number = self.number(table, index);
        while let Some(&(_, index)) = self.nodes.get(self.named.len()) {
            let nodes =
                table[index as usize].pieces_for(release).iter().filter_map(|piece| match *piece {
                    Piece::Node(index) => Some(self.number(table, index)),
                    _ => None,
                });
            let named = nodes.collect();
            self.named.push(named);
        }
        number
    }

    /// A subprogram describes one function, so a second copy of the function needs new nodes.
    pub fn start_function(&mut self, annotations: &Annotations) {
        let key = |annotation: &Annotation| match annotation.spelling.pieces.last()? {
            &Piece::Node(index) => {
                Some((annotation.spelling.nodes.as_ref()?.as_ptr() as usize, index))
            }
            _ => None,
        };
        for key in annotations.with(&Meaning::Debug).filter_map(key) {
            if self.described.contains(&key) {
                self.numbers.clear();
                self.described.clear();
            }
            self.described.insert(key);
        }
    }
}

/// The instructions that were written as constants, and can still be.
pub(super) fn constants(function: &Function) -> FxHashSet<Value> {
    let mut constants = FxHashSet::default();
    for value in function.all_instructions().filter(|&it| !function[it].annotations.is_empty()) {
        let node = &function[value];
        let is_constant = |it: &Value| function[*it].op.is_constant() || constants.contains(it);
        // Every release reads these expressions.
        let is_readable = match node.op {
            Op::InsertValue(_) => {
                matches!(function[node.operands[0]].op, Op::Zero | Op::InsertValue(_))
            }
            Op::Vector(VectorOp::InsertElement) => {
                let base = function[node.operands[0]].op;
                (base.is_constant() || base == node.op) && inserted_lane(function, node).is_some()
            }
            Op::Cast(cast) => !matches!(cast, CastOp::ZExt | CastOp::SExt),
            Op::Binary(op) => matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor),
            op => matches!(op, Op::ElementPointer(_)),
        };
        let was_constant = node.annotations.at(Slot::Constant).next().is_some();
        if was_constant && is_readable && node.operands.iter().all(is_constant) {
            constants.insert(value);
        }
    }
    constants
}

/// The lane of a fixed vector that an `insertelement` is known to replace.
fn inserted_lane(function: &Function, node: &Node) -> Option<usize> {
    let lane = usize::try_from(function.constant_bits(node.operands[2])?).ok()?;
    (lane < node.ty.fixed_lanes()?).then_some(lane)
}

impl Printer<'_> {
    /// Prints the annotations in a slot, each followed by a space.
    #[inline]
    pub(super) fn before(&mut self, annotations: &Annotations, slot: Slot) {
        annotations.at(slot).for_each(|annotation| self.annotation("", annotation, " "));
    }

    /// Prints the annotations in a slot, each after `lead`.
    #[inline]
    pub(super) fn after(&mut self, lead: &str, annotations: &Annotations, slot: Slot) {
        annotations.at(slot).for_each(|annotation| self.annotation(lead, annotation, ""));
    }

    pub(super) fn annotation(&mut self, lead: &str, annotation: &Annotation, end: &str) {
        let is_implied =
            matches!(annotation.meaning, Meaning::Allocation(_)) && annotation.text().is_empty();
        if annotation.since <= self.release && !is_implied {
            self.text(lead);
            self.spell(annotation, |_, _| {});
            self.text(end);
        }
    }

    fn spell(&mut self, annotation: &Annotation, mut fill: impl FnMut(&mut Self, &Piece)) {
        for piece in annotation.spelling.pieces.iter() {
            match (piece, &annotation.spelling.nodes) {
                (Piece::Text(text), _) => self.text(text),
                (&Piece::Node(index), table) => {
                    let number = self.metadata.number_all(
                        table.as_ref().expect("a node has a table"),
                        index,
                        self.release,
                    );
                    put!(self, "!{number}");
                }
                _ => fill(self, piece),
            }
        }
    }

    pub(super) fn comdat(&mut self, lead: &str, annotations: &Annotations, name: &str) {
        if annotations.at(Slot::Comdat).next().is_some() {
            put!(self, "{lead}comdat");
            self.comdats.push('$');
            super::names::write_name(&mut self.comdats, name);
            self.comdats.push_str(" = comdat any\n");
        }
    }

    /// Whether an instruction has no line of its own.
    pub(super) fn leaves_out(&self, body: &Body, value: Value) -> bool {
        let mut texts = body.function[value].annotations.at(Slot::Whole);
        body.constants.contains(&value) || texts.any(|text| text.since > self.release)
    }

    pub(super) fn hint(&mut self, body: &Body, node: &Node) {
        self.text_with_gaps(body, node, Slot::Whole);
        self.declarations.extend(node.annotations.at(Slot::Declaration).map(|it| it.text().into()));
    }

    /// Prints an instruction's text in a slot, with its operands in their places.
    pub(super) fn text_with_gaps(&mut self, body: &Body, node: &Node, slot: Slot) {
        for text in node.annotations.at(slot) {
            let operand = |index: u32| node.operands.get(index as usize).copied();
            self.spell(text, |printer, gap| match *gap {
                Piece::Operand(index) => printer.typed_operands(body, operand(index).as_slice()),
                Piece::Argument(index) if let Some(operand) = operand(index) => {
                    let parameter =
                        Parameter { ty: body.type_of(operand), attributes: Default::default() };
                    printer.argument(body, &parameter, operand, (&node.annotations, index))
                }
                Piece::Annotations(Slot::Function) => {
                    printer.after(" ", &node.annotations, Slot::Function)
                }
                Piece::Annotations(slot) => printer.before(&node.annotations, slot),
                _ => {}
            });
        }
    }

    /// Recursion goes no deeper than the constant was nested in the text.
    pub(super) fn constant_expression(&mut self, body: &Body, value: Value) {
        let (function, node) = (body.function, &body.function[value]);
        let opcode = match node.op {
            Op::Cast(cast) => cast.into(),
            Op::Binary(op) => op.into(),
            Op::ElementPointer(_) => "getelementptr",
            Op::Vector(_) => return self.inserted_lanes(body, value),
            _ => {
                let mut members = vec![None; self.module.types.member_count(node.ty) as usize];
                let mut link = node;
                while let Op::InsertValue(index) = link.op {
                    members[index as usize].get_or_insert(link.operands[1]);
                    link = &function[link.operands[0]];
                }
                let (open, close) = self.brackets(node.ty);
                self.text(open);
                self.list(self.module.types.members(node.ty).zip(members), |printer, member| {
                    match member {
                        (_, Some(member)) => printer.typed_operands(body, &[member]),
                        ((ty, _), None) => printer.initialiser(ty, &Constant::Zero),
                    }
                });
                return self.text(close);
            }
        };
        self.opcode(opcode, node);
        self.text("(");
        if let Op::ElementPointer(source) = node.op {
            self.ty(source);
            self.text(", ");
        }
        self.typed_operands(body, &node.operands);
        if let Op::Cast(_) = node.op {
            self.text(" to ");
            self.ty(node.ty);
        }
        self.text(")");
    }

    /// A chain of `insertelement` into a constant, as one constant.
    fn inserted_lanes(&mut self, body: &Body, mut base: Value) {
        let (function, ty) = (body.function, body.type_of(base));
        let mut lanes = vec![None; ty.fixed_lanes().unwrap_or(0)];
        while let link @ Node { op: Op::Vector(_), .. } = &function[base] {
            let lane = inserted_lane(function, link).expect("it is printed as a constant");
            lanes[lane].get_or_insert(link.operands[1]);
            base = link.operands[0];
        }
        self.text("<");
        self.list(lanes.into_iter().enumerate(), |printer, (index, inserted)| {
            match (inserted.or(function[base].operands.get(index).copied()), function[base].op) {
                (Some(lane), _) => printer.typed_operands(body, &[lane]),
                (_, Op::Splat(bits)) => printer.initialiser(ty.lane(), &Constant::Scalar(bits)),
                (_, Op::Undef) => printer.initialiser(ty.lane(), &Constant::Undef),
                _ => printer.initialiser(ty.lane(), &Constant::Poison),
            }
        });
        self.text(">");
    }

    /// The metadata that the module has named, and its flags.
    pub(super) fn metadata(&mut self) {
        let Numbering { nodes, named, .. } = std::mem::take(&mut self.metadata);
        let flags = &self.module.preamble.flags;
        let release = self.release;
        let is_unit = |&number: &usize| {
            let node = &nodes[number].0[nodes[number].1 as usize];
            node.is_compile_unit && node.since <= release
        };
        let lists = [
            ("llvm.dbg.cu", Vec::from_iter((0..nodes.len()).filter(is_unit))),
            ("llvm.module.flags", Vec::from_iter(nodes.len()..nodes.len() + flags.len())),
        ];
        for (name, numbers) in lists.into_iter().filter(|list| !list.1.is_empty()) {
            put!(self, "!{name} = !{{");
            self.list(numbers, |printer, number| put!(printer, "!{number}"));
            self.text("}\n");
        }
        for (number, ((table, index), named)) in nodes.iter().zip(named).enumerate() {
            let mut named = named.into_iter();
            put!(self, "!{number} = ");
            let pieces = table[*index as usize].pieces_for(release);
            self.text(if pieces.is_empty() { "!{}" } else { "" });
            for piece in pieces {
                match piece {
                    Piece::Text(text) => self.text(text),
                    _ => put!(
                        self,
                        "!{}",
                        named.next().expect("each node that it names has a number")
                    ),
                }
            }
            self.text("\n");
        }
        (nodes.len()..).zip(flags).for_each(|(number, flag)| put!(self, "!{number} = {flag}\n"));
    }
}

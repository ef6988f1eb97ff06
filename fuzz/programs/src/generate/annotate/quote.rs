//! Annotations from their text, by way of the reader, which knows what each means.

use phizz_ir::annotation::{Annotation, Slot};
use phizz_ir::{Function, Node, Value, text};

fn read(source: &str) -> Function {
    let program = text::parse(source).unwrap_or_else(|error| panic!("{error} in {source}"));
    program.module.functions.into_iter().next().expect("it is in the subset").1
}

/// That of the one annotation which a function or an instruction has.
fn moved<'a>(mut all: impl Iterator<Item = &'a Annotation>, slot: Option<Slot>) -> Annotation {
    let mut annotation = all.next().expect("it is an annotation").clone();
    annotation.slot = slot.unwrap_or(annotation.slot);
    annotation
}

/// A linkage, a qualifier or a calling convention.
pub fn prefix(word: &str) -> Annotation {
    moved(read(&format!("define {word} void @f() {{ ret void }}")).annotations.iter(), None)
}

pub fn function_attribute(text: &str) -> Annotation {
    moved(read(&format!("define void @f() {text} {{ ret void }}")).annotations.iter(), None)
}

/// `typed` is a type and then an attribute of a parameter or a result.
pub fn attribute(slot: Slot, typed: &str) -> Annotation {
    let function = read(&format!("define ptr @f({typed} %x) {{ ret ptr null }}"));
    moved(function.annotations.iter(), Some(slot))
}

fn instruction(text: &str) -> Node {
    let source =
        format!("declare void @llvm.assume(i1)\ndefine void @f(ptr %p) {{ {text} ret void }}");
    read(&source).nodes().next().expect("it has an instruction").clone()
}

/// `text` is a kind and a node, which suit a load of `ty`.
pub fn metadata(ty: &str, text: &str) -> Annotation {
    moved(instruction(&format!("%x = load {ty}, ptr %p, {text}")).annotations.iter(), None)
}

/// `tail` or `musttail`.
pub fn tail(word: &str) -> Annotation {
    moved(instruction(&format!("{word} call void @f(ptr %p)")).annotations.iter(), None)
}

/// A call of `llvm.assume` with a bundle, in which `%p` stands for the pointer.
pub fn assumption(bundle: &str, pointer: Value) -> Node {
    let mut node = instruction(&format!("call void @llvm.assume(i1 true) [ {bundle} ]"));
    node.operands[0] = pointer;
    node
}

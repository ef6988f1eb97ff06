//! What a user wrote on a symbol or an instruction, beyond the operation itself: attributes,
//! metadata, linkage, conventions and markers such as `tail`.
//!
//! Each [`Annotation`] has its text, which the printer gives back, and its [`Meaning`], by which
//! everything else decides. The reader calls harmless only what is on its lists, and anything else
//! is [`Meaning::Unknown`].

mod fit;
mod promise;
mod strip;

use std::sync::Arc;

pub(crate) use self::fit::all_fit;
pub use self::promise::{Access, Capture, Promise, TypeTag};
use crate::float::Classes;
use crate::library::Allocation;
use crate::opaque::OpaqueCallee;
use crate::text::spelling;
use crate::{Module, Release};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotation {
    pub slot: Slot,
    pub meaning: Meaning,
    /// The oldest release that reads it. An older one does not get it.
    pub since: Release,
    pub(crate) spelling: Spelling,
}

/// Where an annotation stands in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// Takes the place of the symbol's plain [`Linkage`](crate::Linkage).
    Linkage,
    /// After the linkage, such as `dso_local`.
    Qualifier,
    /// A function's calling convention, which its calls repeat.
    Convention,
    Result,
    /// A parameter, or an instruction's operand.
    Parameter(u32),
    /// `unnamed_addr` on a function.
    Address,
    /// A function attribute, on a definition or a call.
    Function,
    /// `section`, `align` and the like.
    Placement,
    /// The symbol is in a comdat of its own name.
    Comdat,
    /// The name of the function's personality.
    Personality,
    /// The `syncscope` of an atomic instruction.
    Scope,
    Metadata,
    /// Before `call`.
    Tail,
    /// Follows the stem of an intrinsic's name, such as `.inline`.
    Variant,
    /// The argument of a constrained operation that says how it rounds.
    Rounding,
    /// The one that says whether its exceptions matter.
    Exceptions,
    /// The instruction was a constant operand, and is printed as one while it can be.
    Constant,
    /// All the text of a [`Builtin::Hint`](crate::Builtin::Hint).
    Whole,
    /// The declaration that such a text needs.
    Declaration,
    /// The callee and the arguments of an [`Op::Opaque`](crate::Op::Opaque).
    Callee,
    /// A fact that follows from the rest of the file. It is not printed.
    Implied,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// Changes no result of a program in the subset, which has no threads or exceptions.
    Hint,
    /// Debug information: a hint whose operands need not dominate it.
    Debug,
    /// A hint whose machine code needs support from the platform, such as thread-local storage.
    Runtime,
    /// A calling convention.
    Convention,
    /// Chooses the processor, and with it how floats and vectors are passed.
    Processor,
    /// A function with the name of one of C's is not taken for that one.
    NoBuiltin,
    /// Adds poison or undefined behaviour where it does not hold.
    Promise(Promise),
    /// An object may lie at null.
    NullIsValid,
    /// Leaves results of floating-point operations open.
    LooseFloats,
    /// A declared function may be called where the program does not call it.
    Speculatable,
    /// A declared function manages the heap.
    Allocation(Allocation),
    /// The linker may put any other definition in the symbol's place.
    Interposable,
    /// The compiler need not emit the symbol unless the module uses it.
    Discardable,
    /// The symbol is defined elsewhere. Its initialiser is zero, and means nothing to a compiler.
    Declared,
    /// The global may hold anything when the program starts.
    ExternallyInitialised,
    /// The symbol's address is not significant, so a constant may merge with an equal one.
    UnnamedAddress,
    /// A part of the file that is not in the module names the symbol, such as a skipped function.
    /// Or it is a function whose address is taken.
    UsedElsewhere,
    /// What an opaque instruction calls. It is a part of the instruction, and is never dropped.
    Callee(Arc<OpaqueCallee>),
    /// It may mean anything, and withholds each verdict that depends on the place where it stands.
    Unknown,
}

impl Annotation {
    /// One that every release reads.
    pub fn new(slot: Slot, meaning: Meaning, text: &str) -> Annotation {
        let spelling = Spelling { pieces: [Piece::Text(text.into())].into(), nodes: None };
        Annotation { slot, meaning, since: Release::OLDEST, spelling }
    }

    /// Withholds the verdicts that depend on its place, for want of a model of what is named.
    pub fn doubt(name: &str) -> Annotation {
        Annotation::new(Slot::Implied, Meaning::Unknown, name)
    }

    /// `nofpclass`, on a parameter or a result. There must be a class.
    pub fn not_in_classes(slot: Slot, classes: Classes) -> Annotation {
        let text = format!("nofpclass({})", spelling::float::class_names(classes));
        let meaning = Meaning::Promise(Promise::NotInClasses(classes));
        Annotation {
            since: Release::first_with("nofpclass"),
            ..Annotation::new(slot, meaning, &text)
        }
    }

    pub fn aligned(slot: Slot, bytes: u32) -> Annotation {
        Annotation::new(slot, Meaning::Promise(Promise::Aligned(bytes)), &format!("align {bytes}"))
    }

    /// Its text, up to any operand or numbered metadata.
    pub fn text(&self) -> &str {
        match self.spelling.pieces.first() {
            Some(Piece::Text(text)) => text.trim_end(),
            _ => "",
        }
    }

    /// Its text without any value, for a message.
    pub fn name(&self) -> &str {
        let text = self.text();
        match self.slot {
            Slot::Implied => text,
            _ => text.split(['(', '=', ' ']).next().unwrap_or(text),
        }
    }

    pub fn promise(&self) -> Option<&Promise> {
        if let Meaning::Promise(promise) = &self.meaning { Some(promise) } else { None }
    }
}

/// The annotations of one symbol or instruction, in the order of the text. Copies share them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotations(Option<Arc<Vec<Annotation>>>);

impl Annotations {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn iter(&self) -> std::slice::Iter<'_, Annotation> {
        self.0.as_ref().map_or(&[][..], |all| all).iter()
    }

    pub fn at(&self, slot: Slot) -> impl Iterator<Item = &Annotation> {
        self.iter().filter(move |annotation| annotation.slot == slot)
    }

    pub fn with<'a>(&'a self, meaning: &'a Meaning) -> impl Iterator<Item = &'a Annotation> {
        self.iter().filter(move |annotation| annotation.meaning == *meaning)
    }

    pub fn has(&self, meaning: &Meaning) -> bool {
        self.with(meaning).next().is_some()
    }

    pub fn promises(&self) -> impl Iterator<Item = (Slot, &Promise)> + Clone {
        self.iter().filter_map(|annotation| Some((annotation.slot, annotation.promise()?)))
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Annotation) -> bool) {
        let is_kept = |it: &Annotation| it.slot == Slot::Callee || is_kept(it);
        if !self.iter().all(is_kept) {
            *self = self.iter().filter(|annotation| is_kept(annotation)).cloned().collect();
        }
    }

    /// Gives each parameter's annotations its new position, or drops them with it.
    pub fn renumber(&mut self, position: impl Fn(u32) -> Option<u32>) {
        let moved = |annotation: &Annotation| {
            let slot = match annotation.slot {
                Slot::Parameter(index) => Slot::Parameter(position(index)?),
                slot => slot,
            };
            Some(Annotation { slot, ..annotation.clone() })
        };
        *self = self.iter().filter_map(moved).collect();
    }
}

impl Module {
    pub fn has_noalias_parameter(&self) -> bool {
        let mut promises = self.functions.values().flat_map(|it| it.annotations.promises());
        promises.any(|it| matches!(it, (Slot::Parameter(_), Promise::NoAlias)))
    }
}

impl FromIterator<Annotation> for Annotations {
    fn from_iter<I: IntoIterator<Item = Annotation>>(annotations: I) -> Annotations {
        let all = Vec::from_iter(annotations);
        Annotations((!all.is_empty()).then(|| Arc::new(all)))
    }
}

impl Extend<Annotation> for Annotations {
    fn extend<I: IntoIterator<Item = Annotation>>(&mut self, more: I) {
        *self = self.iter().cloned().chain(more).collect();
    }
}

/// Text with gaps for what the printer numbers afresh.
#[derive(Clone, Debug)]
pub(crate) struct Spelling {
    pub pieces: Arc<[Piece]>,
    /// The numbered metadata of its file, if it names any.
    pub nodes: Option<Arc<[MetadataNode]>>,
}

/// Two spellings of one meaning may differ in the hints that their metadata holds.
impl PartialEq for Spelling {
    fn eq(&self, other: &Spelling) -> bool {
        let is_same = |pair| match pair {
            (&Piece::Node(_), &Piece::Node(_)) => true,
            (ours, theirs) => ours == theirs,
        };
        self.pieces.len() == other.pieces.len()
            && self.pieces.iter().zip(other.pieces.iter()).all(is_same)
    }
}

impl Eq for Spelling {}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    Text(Box<str>),
    /// An index into the file's metadata.
    Node(u32),
    /// The instruction's operand at this position, with its type.
    Operand(u32),
    /// The same, with the annotations of that parameter.
    Argument(u32),
    /// The instruction's annotations in this slot.
    Annotations(Slot),
}

#[derive(Debug)]
pub(crate) struct MetadataNode {
    pub pieces: Box<[Piece]>,
    /// LLVM wants each of these listed in `!llvm.dbg.cu`.
    pub is_compile_unit: bool,
    /// The oldest release that reads it. A loop's properties may name debug information.
    pub since: Release,
}

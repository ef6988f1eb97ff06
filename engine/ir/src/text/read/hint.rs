//! Instructions that do nothing, but that a compiler should still see: debug records, intrinsics
//! such as `llvm.expect`, and the bundles of `llvm.assume`. Each keeps its text, with gaps for its
//! operands.

use super::body::Body;
use super::lexer::{Kind, Token};
use super::spelling::Speller;
use super::types::word_type;
use super::{Result, error, recover};
use crate::annotation::{Annotation, Meaning, Piece, Promise, Slot};
use crate::{Builtin, Node, Op, Release, Type, Value, text};

/// Intrinsics that give nothing, or their first argument. There is only one thread.
const HINTS: &str = "\
    annotation codeview.annotation donothing expect expect.with.probability \
    experimental.noalias.scope.decl fake.use launder.invariant.group prefetch pseudoprobe \
    ptr.annotation ssa.copy strip.invariant.group threadlocal.address var.annotation";

/// The release that first read debug records.
pub(super) const RECORDS: Release = Release(19);

/// The meaning of an intrinsic that is a hint, named without its mangled types.
pub(super) fn meaning(stem: &str) -> Option<Meaning> {
    let is_hint = HINTS.split(' ').any(|hint| hint == stem);
    if stem.starts_with("dbg.") { Some(Meaning::Debug) } else { is_hint.then_some(Meaning::Hint) }
}

/// The text and the operands of a hint that is being read.
struct Hint {
    text: Speller,
    operands: Vec<Value>,
    /// Whether its operands are a call's arguments, and so have their attributes.
    keeps_attributes: bool,
}

/// One argument of a hint.
struct Argument {
    /// As it stands in a declaration.
    ty: String,
    constant: Option<u128>,
}

impl<'a> Body<'_, 'a> {
    /// Reads `#dbg_value(...)` or its like. One that names a value outside the subset is dropped.
    pub fn debug_record(&mut self) -> Result<()> {
        let (name, mut hint) = (self.cursor.take(), self.hint());
        let open = self.cursor.token;
        hint.text.text(&format!("#{}", name.text));
        match recover(self.hint_arguments(&mut hint))? {
            Ok(_) => _ = self.finish_hint(hint, Type::Void, Meaning::Debug),
            Err(_) => {
                self.cursor.token = open;
                self.cursor.skip_arguments()?;
            }
        }
        Ok(())
    }

    /// Reads the rest of a call whose callee has been taken.
    pub fn hint_call(
        &mut self,
        callee: Token<'a>,
        ty: Type,
        meaning: Meaning,
    ) -> Result<Option<Value>> {
        let (mut hint, open) = (self.hint(), self.cursor.token);
        let head = format!("{} {}", text::ty(&self.module, ty), text::symbol(&callee.name()));
        let is_variadic = callee.text == "llvm.fake.use";
        hint.keeps_attributes = meaning != Meaning::Debug;
        hint.text.gap(Piece::Annotations(Slot::Tail));
        hint.text.text("call ");
        hint.text.gap(Piece::Annotations(Slot::Result));
        hint.text.text(if is_variadic { "void (...) @llvm.fake.use" } else { &head });
        let parameters = match recover(self.hint_arguments(&mut hint))? {
            Ok(_) if is_variadic => "...".into(),
            Ok(arguments) => Vec::from_iter(arguments.into_iter().map(|it| it.ty)).join(", "),
            Err(stop) if meaning != Meaning::Debug => return Err(stop),
            Err(_) => {
                self.cursor.token = open;
                self.cursor.skip_arguments()?;
                self.pending.clear();
                return self.attributes(Slot::Function).map(|_| None);
            }
        };
        let trailing = self.attributes(Slot::Function)?.annotations;
        hint.text.gap(Piece::Annotations(Slot::Function));
        self.pending.extend(trailing);
        self.pending.retain(|_| hint.keeps_attributes);
        self.doubt_unsuited_promises(ty);
        self.refuse_bundles()?;
        if head.contains('%') || parameters.contains('%') {
            return super::unsupported(callee.start, "hint on a large struct");
        } else if ty != Type::Void
            && hint.operands.first().is_none_or(|&it| self.function[it].ty != ty)
        {
            return error(
                callee.start,
                "this intrinsic gives a value of its first argument's type",
            );
        }
        let declaration =
            Annotation::new(Slot::Declaration, meaning.clone(), &format!("{head}({parameters})"));
        let value = self.finish_hint(hint, ty, meaning);
        self.function[value].annotations.extend([declaration]);
        Ok(Some(value))
    }

    /// Reads `["tag"(operand, ...), ...]` after `llvm.assume`.
    pub fn assumed_bundles(&mut self) -> Result<Value> {
        let (mut hint, mut facts, mut count) = (self.hint(), Vec::new(), 0);
        self.cursor.take();
        hint.text.text("call void @llvm.assume(i1 true) [ ");
        while self.cursor.more(count, b']')? {
            let (tag, first) =
                (self.cursor.expect_kind(Kind::String, "a bundle's tag")?, hint.operands.len());
            hint.text.text(if count > 0 { ", " } else { "" });
            hint.text.copy(self, tag, tag.end);
            let arguments = self.hint_arguments(&mut hint)?;
            let promised =
                |it| Annotation::new(Slot::Parameter(first as u32), Meaning::Promise(it), tag.text);
            match bundle_promises(tag.text, &arguments) {
                Some(promises) => facts.extend(promises.into_iter().map(promised)),
                None => facts.push(Annotation::doubt("a bundle of llvm.assume")),
            }
            count += 1;
        }
        hint.text.text(" ]");
        let value = self.finish_hint(hint, Type::Void, Meaning::Hint);
        facts.push(Annotation::new(Slot::Declaration, Meaning::Hint, "void @llvm.assume(i1)"));
        self.function[value].annotations.extend(facts);
        Ok(value)
    }

    /// Withholds the verdict on a hint of this type if it has a promise that is not modelled there.
    pub fn doubt_unsuited_promises(&mut self, ty: Type) {
        let all = self.pending.iter().filter(|it| it.promise().is_some_and(|it| !suits(it, ty)));
        let doubts = Vec::from_iter(all.map(|it| Annotation::doubt(it.name())));
        self.pending.extend(doubts);
    }

    fn hint(&self) -> Hint {
        Hint { text: self.spelling(), operands: Vec::new(), keeps_attributes: false }
    }

    fn finish_hint(&mut self, mut hint: Hint, ty: Type, meaning: Meaning) -> Value {
        let since = self.metadata.debug_since.filter(|_| meaning == Meaning::Debug);
        hint.text.since = since.unwrap_or(Release::OLDEST);
        let annotations = [hint.text.into_annotation(Slot::Whole, meaning)].into_iter().collect();
        self.emit(Node { annotations, ..Node::new(Op::Builtin(Builtin::Hint), ty, &hint.operands) })
    }

    /// Reads a list in round brackets of values and metadata, and gives its types.
    fn hint_arguments(&mut self, hint: &mut Hint) -> Result<Vec<Argument>> {
        let mut arguments = Vec::new();
        self.cursor.expect(b'(')?;
        hint.text.text("(");
        while self.cursor.more(arguments.len(), b')')? {
            hint.text.text(if arguments.is_empty() { "" } else { ", " });
            let is_metadata = self.cursor.eat_word("metadata");
            hint.text.text(if is_metadata { "metadata " } else { "" });
            let first = self.cursor.token;
            let mut argument = Argument { ty: "metadata".into(), constant: None };
            if (first.kind, first.text) == (Kind::Metadata, "DIArgList") {
                self.cursor.take();
                hint.text.text("!DIArgList");
                self.nested_in_body(|body| body.hint_arguments(hint))?;
            } else if first.kind == Kind::Metadata
                || word_type(first.text).is_none() && first.kind == Kind::Word
            {
                self.skip_metadata()?;
                hint.text.copy(self, first, self.cursor.token.start);
            } else {
                let ty = self.value_type()?;
                let index = hint.operands.len() as u32;
                let slot = Slot::Parameter(index);
                let attributes = self.attributes(slot)?.into_annotations(slot);
                let (operand, spelt) = (self.operand(ty)?, text::ty(&self.module, ty));
                argument.constant = self.function.constant_bits(operand).filter(|_| ty.is_int());
                match argument.constant.filter(|_| !arguments.is_empty()) {
                    // It must stay the constant that it is.
                    Some(bits) => {
                        hint.text.text(&format!("{spelt} {bits}"));
                        let could_fail = |it: &Annotation| {
                            it.promise().is_some_and(|it| *it != Promise::NoUndef)
                        };
                        let doubtful = attributes.filter(could_fail);
                        self.pending.extend(doubtful.map(|it| Annotation::doubt(it.name())));
                    }
                    None if hint.keeps_attributes => {
                        hint.text.gap(Piece::Argument(index));
                        hint.operands.push(operand);
                        self.pending.extend(attributes);
                    }
                    None => {
                        hint.text.gap(Piece::Operand(index));
                        hint.operands.push(operand);
                    }
                }
                if !is_metadata {
                    argument.ty = spelt;
                }
            }
            arguments.push(argument);
        }
        hint.text.text(")");
        Ok(arguments)
    }
}

/// What a bundle promises of its first argument, if phizz knows.
fn bundle_promises(tag: &str, arguments: &[Argument]) -> Option<Vec<Promise>> {
    let number = |it: &Argument| it.constant.and_then(|bits| u32::try_from(bits).ok());
    let promise = match (tag, arguments) {
        ("ignore" | "cold", _) => return Some(Vec::new()),
        ("noundef", [_]) => return Some(vec![Promise::NoUndef]),
        ("nonnull", [_]) => Promise::NonNull,
        ("dereferenceable", [_, bytes]) => Promise::Dereferenceable {
            bytes: number(bytes).filter(|&it| it > 0)?.into(),
            or_null: false,
        },
        ("align", [_, bytes, offset @ ..]) if offset.iter().all(|it| number(it) == Some(0)) => {
            Promise::Aligned(number(bytes).filter(|it| it.is_power_of_two())?)
        }
        _ => return None,
    };
    Some(vec![promise, Promise::NoUndef])
}

/// Whether a promise on a hint of this type is about a value, or else always holds.
fn suits(promise: &Promise, result: Type) -> bool {
    use Promise::*;
    match promise {
        NoUndef | NonNull | Aligned(_) | Range { .. } | Dereferenceable { .. } => true,
        Access(_) | Memory { .. } | NoRecurse | NoSync | WillReturn | MustProgress | Tail => true,
        Captures { .. } => result == Type::Void,
        _ => false,
    }
}

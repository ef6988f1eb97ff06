//! Functions, globals and aliases: their headings, and which of them needs which.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::callee::Declaration;
use super::lexer::{Kind, Token};
use super::survey::Extent;
use super::{Parser, Result, Stop, error, recover, unsupported};
use crate::annotation::{Annotation, Annotations, Meaning, Slot};
use crate::{
    Constant, Function, FunctionId, Global, GlobalData, Linkage, Parameter, Signature, Type, text,
};

#[derive(Default)]
pub(super) struct SymbolTable<'a> {
    pub all: Vec<Symbol<'a>>,
    pub index: FxHashMap<Cow<'a, str>, usize>,
    /// The symbol whose initialiser or body is being read.
    current: usize,
    /// The number of the next symbol that has no name.
    next_number: u64,
    /// The globals of the traps that are called.
    pub traps: Vec<Global>,
}

pub(super) struct Symbol<'a> {
    pub name: Cow<'a, str>,
    pub extent: Extent<'a>,
    pub referent: Referent<'a>,
    /// Why it is outside the subset.
    pub failure: Option<Box<Stop>>,
    /// The symbols that need it, each with the offset of the use.
    pub users: Vec<(usize, usize)>,
    /// A function's global, once something has named it.
    pub address: Option<Global>,
    /// What reading its heading has left for its body.
    parameters: Vec<Option<Token<'a>>>,
}

/// What a symbol's name stands for.
#[derive(Clone)]
pub(super) enum Referent<'a> {
    /// The heading is not read yet, or is outside the subset.
    Unknown,
    Function(FunctionId),
    Declaration(Rc<Declaration>),
    /// An external global has no initialiser, and is given zeroes.
    Global {
        id: Global,
        initialiser: Option<Token<'a>>,
    },
    Alias(Token<'a>),
}

fn linkage(internal: bool) -> Linkage {
    if internal { Linkage::Internal } else { Linkage::External }
}

impl<'a> Parser<'a> {
    pub(super) fn add_symbol(&mut self, extent: Extent<'a>) -> Result<()> {
        let Some(token) = extent.name else {
            return error(extent.first.start, "this function has no `@name`");
        };
        let mut name = token.name();
        if name.is_empty() {
            name = self.symbols.next_number.to_string().into();
        }
        if let (Ok(number), false) = (name.parse::<u64>(), token.quoted && !token.text.is_empty()) {
            self.symbols.next_number = number.saturating_add(1);
        }
        if name.contains('\0') {
            return error(token.start, "a name cannot hold a NUL");
        } else if self.symbols.index.insert(name.clone(), self.symbols.all.len()).is_some() {
            return error(token.start, format!("`{}` is defined twice", text::symbol(&name)));
        }
        self.symbols.all.push(Symbol {
            name,
            extent,
            referent: Referent::Unknown,
            failure: None,
            users: Vec::new(),
            address: None,
            parameters: Vec::new(),
        });
        Ok(())
    }

    fn current(&mut self) -> &mut Symbol<'a> {
        &mut self.symbols.all[self.symbols.current]
    }

    /// Reads a part of every symbol, and notes the first unsupported construct in each.
    fn for_each_symbol(&mut self, read: fn(&mut Self, Extent<'a>) -> Result<()>) -> Result<()> {
        for index in 0..self.symbols.all.len() {
            self.symbols.current = index;
            self.pending.clear();
            let extent = self.current().extent;
            self.cursor.token = extent.first;
            if let Err(stop) = recover(read(self, extent))? {
                self.current().failure.get_or_insert(stop);
            }
        }
        Ok(())
    }

    pub(super) fn headings(&mut self) -> Result<()> {
        self.for_each_symbol(|parser, extent| {
            parser.current().referent = match parser.cursor.take() {
                Token { kind: Kind::Global, .. } => parser.global_heading(&extent)?,
                Token { text: "define", .. } => parser.definition_heading(&extent)?,
                _ => match recover(parser.declaration_heading(&extent))? {
                    Err(_) if parser.current().name.starts_with("llvm.") => Referent::Unknown,
                    heading => heading?,
                },
            };
            Ok(())
        })
    }

    /// Reads the initialisers and the bodies.
    pub(super) fn contents(&mut self) -> Result<()> {
        self.for_each_symbol(|parser, extent| match parser.current().referent.clone() {
            Referent::Global { id, initialiser } => {
                parser.global_contents(id, initialiser, &extent)
            }
            Referent::Function(id) => {
                let parameters = std::mem::take(&mut parser.current().parameters);
                parser.body(Some(id), &parameters, &extent)
            }
            _ if extent.is_definition() => parser.body(None, &[], &extent),
            _ => Ok(()),
        })
    }

    fn function_heading(&mut self) -> Result<Function> {
        self.attachments()?;
        self.pending.clear();
        let mut leading = self.attributes(Slot::Result)?;
        let result = Parameter { ty: self.result_type()?, attributes: leading.modelled };
        self.cursor.expect_kind(Kind::Global, "the function's `@name`")?;
        self.cursor.expect(b'(')?;
        let (mut parameters, mut variadic_from) = (Vec::new(), None);
        while self.cursor.more(parameters.len(), b')')? {
            if self.cursor.eat_word("...") {
                variadic_from = Some(parameters.len() as u32);
                self.cursor.expect(b')')?;
                break;
            }
            let ty = self.value_type()?;
            let found = self.attributes(Slot::Parameter(parameters.len() as u32))?;
            parameters.push(Parameter { ty, attributes: found.modelled });
            leading.annotations.extend(found.annotations);
            let name = (self.cursor.token.kind == Kind::Local).then(|| self.cursor.take());
            self.current().parameters.push(name);
        }
        let mut function = Function::new(
            self.current().name.clone(),
            Signature { parameters, result, variadic_from },
        );
        let mut trailing = self.attributes(Slot::Function)?;
        function.linkage = linkage(leading.internal);
        function.noinline = trailing.take(|it| it.text() == "noinline").is_some();
        let alignment = trailing.modelled.alignment.map(|bytes| {
            Annotation::new(Slot::Placement, Meaning::Hint, &format!("align {bytes}"))
        });
        let weak = leading.external.filter(|&it| it == "extern_weak");
        leading
            .annotations
            .extend(weak.map(|it| Annotation::new(Slot::Linkage, Meaning::Hint, it)));
        // It must come before any `gc`.
        function.annotations =
            leading.annotations.into_iter().chain(alignment).chain(trailing.annotations).collect();
        Ok(function)
    }

    fn attachments(&mut self) -> Result<()> {
        while self.cursor.token.kind == Kind::Metadata {
            self.attachment()?;
        }
        Ok(())
    }

    fn declaration_heading(&mut self, extent: &Extent<'a>) -> Result<Referent<'a>> {
        let heading = self.function_heading()?;
        self.expect_end(extent)?;
        self.declaration(heading, extent.first.start).map(Referent::Declaration)
    }

    fn definition_heading(&mut self, extent: &Extent<'a>) -> Result<Referent<'a>> {
        let mut function = self.function_heading()?;
        if function.name.starts_with("llvm.") {
            return error(extent.first.start, "an intrinsic cannot be defined");
        }
        self.attachments()?;
        let at_body = extent.body.is_some_and(|body| body.start == self.cursor.token.start);
        if !at_body && self.cursor.word() != "personality" {
            return self.cursor.expected("an attribute, or the `{` of the function's one body");
        }
        function.line = self.line(extent.first.start);
        self.personality(extent.body.map_or(0, |body| body.start))?;
        self.attachments()?;
        function.annotations.extend(self.pending.drain(..).chain(self.unknown_flag.clone()));
        Ok(Referent::Function(self.module.functions.push(function)))
    }

    fn global_heading(&mut self, extent: &Extent<'a>) -> Result<Referent<'a>> {
        self.cursor.expect(b'=')?;
        let found = self.attributes(Slot::Qualifier)?;
        let keyword = self.cursor.token;
        match self.cursor.word() {
            "global" | "constant" => self.cursor.take(),
            "alias" if found.annotations.iter().any(|it| it.meaning == Meaning::Interposable) => {
                return unsupported(keyword.start, "weak alias");
            }
            "alias" => return self.alias(extent),
            "ifunc" => return unsupported(keyword.start, "ifunc"),
            _ => return self.cursor.expected("`global`, `constant` or `alias`"),
        };
        let (name, ty) = (self.current().name.to_string(), self.fixed_size_type()?);
        if name.starts_with("llvm.") {
            return unsupported(keyword.start, "reserved global");
        }
        let declared =
            found.external.map(|it| Annotation::new(Slot::Linkage, Meaning::Declared, it));
        // A global has all of these before its keyword, in the order of the text.
        let leading = |it: Annotation| {
            if it.slot == Slot::Address { Annotation { slot: Slot::Qualifier, ..it } } else { it }
        };
        let annotations: Annotations =
            declared.into_iter().chain(found.annotations.into_iter().map(leading)).collect();
        let alignment = self.implied_alignment(ty, &annotations);
        let id = self.module.globals.push(GlobalData {
            name,
            linkage: linkage(found.internal),
            address_space: found.address_space,
            ty,
            initialiser: Constant::Zero,
            alignment,
            read_only: keyword.text == "constant",
            annotations,
            function: None,
        });
        if found.external.is_some() {
            self.global_trailer(id, extent)?;
        }
        Ok(Referent::Global {
            id,
            initialiser: found.external.is_none().then_some(self.cursor.token),
        })
    }

    /// What LLVM takes a global to have if it states none. It gives its own large ones 16 bytes.
    fn implied_alignment(&self, ty: Type, annotations: &Annotations) -> u32 {
        let (types, has) = (&self.module.types, |meaning| annotations.has(&meaning));
        let least = if types.size(ty) > 16 { 16 } else { 1 };
        match has(Meaning::Declared) || has(Meaning::Interposable) {
            true => types.alignment(ty) as u32,
            false => types.alignments(ty).preferred.max(least) as u32,
        }
    }

    /// Takes an alias of a whole symbol, which is the token after the last comma and a type.
    fn alias(&mut self, extent: &Extent<'a>) -> Result<Referent<'a>> {
        let keyword = self.cursor.take();
        while self.cursor.token.start < extent.next.start {
            if self.cursor.token.kind == Kind::Global {
                let target = self.cursor.take();
                self.trailer()?;
                return self.expect_end(extent).map(|()| Referent::Alias(target));
            }
            self.cursor.skip_group()?;
        }
        unsupported(keyword.start, "alias of a constant expression")
    }

    fn global_contents(
        &mut self,
        id: Global,
        initialiser: Option<Token<'a>>,
        extent: &Extent,
    ) -> Result<()> {
        let Some(first) = initialiser else { return Ok(()) };
        self.cursor.token = first;
        let literal = self.literal(self.module.globals[id].ty)?;
        self.global_trailer(id, extent)?;
        match literal.fold(&self.module) {
            Some(constant) => self.module.globals[id].initialiser = constant,
            None => return unsupported(first.start, "constant expression"),
        }
        Ok(())
    }

    fn global_trailer(&mut self, id: Global, extent: &Extent) -> Result<()> {
        let (at, found) = (self.cursor.token.start, self.attributes(Slot::Placement)?);
        self.pending.extend(found.annotations);
        let alignment = self.trailer()?;
        let global = &mut self.module.globals[id];
        global.alignment = alignment.unwrap_or(global.alignment);
        global.annotations.extend(self.pending.drain(..));
        global.annotations.retain(|it| it.slot != Slot::Metadata || it.meaning == Meaning::Unknown);
        let is_foreign = |it: &&Annotation| {
            it.slot == Slot::Function
                || matches!(it.meaning, Meaning::Unknown | Meaning::Promise(_))
        };
        if let Some(foreign) = global.annotations.iter().find(is_foreign) {
            return unsupported(at, foreign.name());
        }
        self.expect_end(extent)
    }

    /// What a name stands for, through aliases. The current symbol now needs it.
    pub(super) fn resolve(&mut self, name: Token<'a>) -> Result<Referent<'a>> {
        self.resolve_symbol(name).map(|(_, referent)| referent)
    }

    /// The same, with the symbol's index.
    pub(super) fn resolve_symbol(&mut self, name: Token<'a>) -> Result<(usize, Referent<'a>)> {
        let Some(&index) = self.symbols.index.get(&name.name()) else {
            return error(name.start, format!("`{}` is not defined", text::symbol(&name.name())));
        };
        let symbol = &mut self.symbols.all[index];
        if let Some(stop) = symbol.inherited_failure(name.start) {
            return Err(stop);
        }
        symbol.users.push((self.symbols.current, name.start));
        match symbol.referent.clone() {
            Referent::Alias(target) => self.nested(|parser| parser.resolve_symbol(target)),
            referent => Ok((index, referent)),
        }
    }
}

//! Functions, globals and aliases: their headings, and which of them needs which.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token};
use super::survey::Extent;
use super::{Parser, Result, Stop, error, recover, unsupported};
use crate::{
    Constant, Function, FunctionId, Global, GlobalData, Linkage, Parameter, Signature, text,
};

#[derive(Default)]
pub(super) struct SymbolTable<'a> {
    pub all: Vec<Symbol<'a>>,
    pub index: FxHashMap<Cow<'a, str>, usize>,
    /// The symbol whose initialiser or body is being read.
    current: usize,
}

pub(super) struct Symbol<'a> {
    pub name: Cow<'a, str>,
    pub extent: Extent<'a>,
    pub meaning: Meaning<'a>,
    /// Why it is outside the subset.
    pub failure: Option<Box<Stop>>,
    /// The symbols that need it, each with the offset of the use.
    pub users: Vec<(usize, usize)>,
    /// What reading its heading has left for its body.
    parameters: Vec<Option<Token<'a>>>,
    unmodelled: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub(super) enum Meaning<'a> {
    /// The heading is not read yet, or is outside the subset.
    Unknown,
    Function {
        id: FunctionId,
        convention: Option<&'a str>,
    },
    Declaration,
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
        let name = token.name();
        if name.contains('\0') {
            return error(token.start, "a name cannot hold a NUL");
        } else if self.symbols.index.insert(name.clone(), self.symbols.all.len()).is_some() {
            return error(token.start, format!("`{}` is defined twice", text::symbol(&name)));
        }
        self.symbols.all.push(Symbol {
            name,
            extent,
            meaning: Meaning::Unknown,
            failure: None,
            users: Vec::new(),
            parameters: Vec::new(),
            unmodelled: Vec::new(),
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
            self.unmodelled.clear();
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
            parser.current().meaning = match parser.cursor.take() {
                Token { kind: Kind::Global, .. } => parser.global_heading(&extent)?,
                Token { text: "define", .. } => parser.definition_heading(&extent)?,
                _ => {
                    if recover(parser.function_heading())?.is_ok() {
                        parser.expect_end(&extent)?;
                    }
                    Meaning::Declaration
                }
            };
            Ok(())
        })
    }

    /// Reads the initialisers and the bodies.
    pub(super) fn contents(&mut self) -> Result<()> {
        self.for_each_symbol(|parser, extent| match parser.current().meaning {
            Meaning::Global { id, initialiser } => parser.global_contents(id, initialiser, &extent),
            Meaning::Function { id, .. } => {
                let parameters = std::mem::take(&mut parser.current().parameters);
                parser.unmodelled = parser.current().unmodelled.drain(..).collect();
                parser.body(Some(id), &parameters, &extent)
            }
            _ if extent.is_definition() => parser.body(None, &[], &extent),
            _ => Ok(()),
        })
    }

    fn function_heading(&mut self) -> Result<(Function, Option<&'a str>)> {
        self.attachments()?;
        let leading = self.noted_attributes()?;
        let result = Parameter { ty: self.result_type()?, attributes: leading.modelled };
        let name = self.cursor.expect_kind(Kind::Global, "the function's `@name`")?;
        self.cursor.expect(b'(')?;
        let mut parameters = Vec::new();
        while self.cursor.more(parameters.len(), b')')? {
            if self.cursor.word() == "..." {
                return unsupported(self.cursor.token.start, "varargs");
            }
            let ty = self.value_type()?;
            parameters.push(Parameter { ty, attributes: self.noted_attributes()?.modelled });
            let name = (self.cursor.token.kind == Kind::Local).then(|| self.cursor.take());
            self.current().parameters.push(name);
        }
        let mut function = Function::new(name.name(), Signature { parameters, result });
        function.linkage = linkage(leading.internal);
        function.noinline = self.noted_attributes()?.noinline;
        Ok((function, leading.convention))
    }

    fn attachments(&mut self) -> Result<()> {
        while self.cursor.token.kind == Kind::Metadata {
            self.attachment()?;
        }
        Ok(())
    }

    fn definition_heading(&mut self, extent: &Extent<'a>) -> Result<Meaning<'a>> {
        let (mut function, convention) = self.function_heading()?;
        if function.name.starts_with("llvm.") {
            return error(extent.first.start, "an intrinsic cannot be defined");
        }
        self.attachments()?;
        // A personality matters only to `invoke`, which is outside the subset.
        let at_body = extent.body.is_some_and(|body| body.start == self.cursor.token.start);
        if !at_body && self.cursor.word() != "personality" {
            return self.cursor.expected("an attribute, or the `{` of the function's one body");
        }
        function.line = self.line(extent.first.start);
        self.current().unmodelled = self.unmodelled.iter().copied().collect();
        Ok(Meaning::Function { id: self.module.functions.push(function), convention })
    }

    fn global_heading(&mut self, extent: &Extent<'a>) -> Result<Meaning<'a>> {
        self.cursor.expect(b'=')?;
        let found = self.attributes()?;
        let keyword = self.cursor.token;
        match self.cursor.word() {
            "global" | "constant" => self.cursor.take(),
            "alias" => return self.alias(extent),
            "ifunc" => return unsupported(keyword.start, "ifunc"),
            _ => return self.cursor.expected("`global`, `constant` or `alias`"),
        };
        let (name, ty) = (extent.first.name().into_owned(), self.sized_type()?);
        let unknown_size = found.external.is_some() && self.module.types.size(ty) == 0;
        if name.starts_with("llvm.") {
            return unsupported(keyword.start, "reserved global");
        } else if unknown_size || found.external == Some("extern_weak") {
            return unsupported(keyword.start, "external global that is weak or of unknown size");
        }
        let id = self.module.globals.push(GlobalData {
            name,
            linkage: linkage(found.internal),
            ty,
            initialiser: Constant::Zero,
            alignment: self.module.types.alignment(ty) as u32,
            read_only: keyword.text == "constant",
        });
        if found.external.is_some() {
            self.global_trailer(id, extent)?;
        }
        Ok(Meaning::Global {
            id,
            initialiser: found.external.is_none().then_some(self.cursor.token),
        })
    }

    /// Takes an alias of a whole symbol, which is the token after the last comma and a type.
    fn alias(&mut self, extent: &Extent<'a>) -> Result<Meaning<'a>> {
        let keyword = self.cursor.take();
        while self.cursor.token.start < extent.next.start {
            if self.cursor.token.kind == Kind::Global {
                let target = self.cursor.take();
                self.trailer()?;
                return self.expect_end(extent).map(|()| Meaning::Alias(target));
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
        match literal.fold(&self.module.types) {
            Some(constant) => self.module.globals[id].initialiser = constant,
            None => return unsupported(first.start, "constant expression"),
        }
        Ok(())
    }

    fn global_trailer(&mut self, id: Global, extent: &Extent) -> Result<()> {
        self.attributes()?;
        if let Some(alignment) = self.trailer()? {
            self.module.globals[id].alignment = alignment;
        }
        self.expect_end(extent)
    }

    /// What a name stands for, through aliases. The current symbol now needs it.
    pub(super) fn resolve(&mut self, name: Token<'a>) -> Result<Meaning<'a>> {
        let Some(&index) = self.symbols.index.get(&name.name()) else {
            return error(name.start, format!("`{}` is not defined", text::symbol(&name.name())));
        };
        let symbol = &mut self.symbols.all[index];
        if let Some(stop) = symbol.inherited_failure(name.start) {
            return Err(stop);
        }
        symbol.users.push((self.symbols.current, name.start));
        match symbol.meaning {
            Meaning::Alias(target) => self.nested(|parser| parser.resolve(target)),
            meaning => Ok(meaning),
        }
    }

    /// The global whose address a name stands for.
    pub(super) fn global(&mut self, name: Token<'a>) -> Result<Global> {
        match self.resolve(name)? {
            Meaning::Global { id, initialiser } => {
                self.unmodelled.extend(initialiser.is_none().then_some("external global"));
                Ok(id)
            }
            _ => unsupported(name.start, "function address"),
        }
    }
}

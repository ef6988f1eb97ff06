//! Drops what is outside the subset, and everything that needs it, so that the module is closed.

use super::lexer::{Kind, tokens};
use super::survey::Extent;
use super::symbols::{Referent, Symbol};
use super::{Cause, Parser, Stop};
use crate::annotation::{Annotation, Meaning, Slot};
use crate::{Module, Skipped, Unread, text};

/// Every user repeats the name of the symbol at fault, so a longer one is cut short.
const LONGEST_NAME: usize = 200;

impl Symbol<'_> {
    fn is_outside(&self) -> bool {
        self.failure.is_some() || matches!(self.referent, Referent::Alias(_))
    }

    /// The failure that a use at this offset inherits. It names the symbol that has the construct.
    pub(super) fn inherited_failure(&self, at: usize) -> Option<Box<Stop>> {
        let Stop { message, cause, .. } = self.failure.as_deref()?;
        let message = match cause {
            Cause::Inherited => message.clone(),
            _ => format!("{message} in {:.LONGEST_NAME$}", text::symbol(&self.name)),
        };
        Some(Box::new(Stop { at, message, cause: Cause::Inherited }))
    }
}

impl Parser<'_> {
    /// Lets each failure spread to the symbols that need it.
    fn spread_failures(&mut self) {
        let symbols = &mut self.symbols.all;
        let mut failed: Vec<usize> =
            (0..symbols.len()).filter(|&index| symbols[index].failure.is_some()).collect();
        while let Some(index) = failed.pop() {
            for (user, at) in std::mem::take(&mut symbols[index].users) {
                if symbols[user].failure.is_none() {
                    symbols[user].failure = symbols[index].inherited_failure(at);
                    failed.push(user);
                }
            }
        }
    }

    /// Marks each symbol that an alias names, or a symbol that the module will lack.
    fn mark_outside_uses(&mut self) {
        let mark = Annotation::new(Slot::Implied, Meaning::UsedElsewhere, "");
        for Symbol { extent, .. } in self.symbols.all.iter().filter(|it| it.is_outside()) {
            let all = tokens(self.cursor.source, extent.first.start, extent.next.start);
            for name in all.filter(|token| token.kind == Kind::Global) {
                let index = self.symbols.index.get(&name.name());
                let annotations = match index.map(|&index| &self.symbols.all[index].referent) {
                    Some(&Referent::Function(id)) => &mut self.module.functions[id].annotations,
                    Some(&Referent::Global { id, .. }) => &mut self.module.globals[id].annotations,
                    _ => continue,
                };
                if !annotations.has(&mark.meaning) {
                    annotations.extend([mark.clone()]);
                }
            }
        }
    }

    /// The aliases and the globals that the module will lack, if other modules can reach them.
    fn unread(&self) -> Vec<Unread> {
        let describe = |symbol: &Symbol| {
            let is_reserved = symbol.name.starts_with("llvm.")
                && !matches!(&*symbol.name, "llvm.global_ctors" | "llvm.global_dtors");
            if symbol.extent.first.kind != Kind::Global || is_reserved || !symbol.is_outside() {
                return None;
            }
            let (mut named, mut is_discardable) = (Vec::new(), false);
            let Extent { first, next, .. } = symbol.extent;
            for token in tokens(self.cursor.source, first.end, next.start) {
                match (token.kind, token.text) {
                    (Kind::Global, _) => named.push(token.name().into_owned()),
                    (Kind::Word, "internal" | "private" | "external" | "extern_weak") => {
                        return None;
                    }
                    (Kind::Word, "linkonce" | "linkonce_odr" | "available_externally") => {
                        is_discardable = true
                    }
                    _ => {}
                }
            }
            let name = symbol.name.to_string();
            (!named.is_empty()).then_some(Unread { name, named, is_discardable })
        };
        self.symbols.all.iter().filter_map(describe).collect()
    }

    pub(super) fn prune(&mut self) {
        self.spread_failures();
        self.mark_outside_uses();
        self.drop_failures();
        self.module.unread = self.unread();
    }

    fn drop_failures(&mut self) {
        if self.symbols.all.iter().all(|symbol| symbol.failure.is_none()) {
            return;
        }
        let emptied = self.module.emptied();
        let Module { types, globals, functions, .. } = std::mem::replace(&mut self.module, emptied);
        let is_kept = |name: &str| {
            self.symbols.index.get(name).is_none_or(|&it| self.symbols.all[it].failure.is_none())
        };
        let functions = functions.into_iter().filter(|(_, function)| is_kept(&function.name));
        let globals = globals.into_iter().filter(|(_, global)| is_kept(&global.name));
        let moved = self.module.adopt(&types, functions.collect(), globals.collect());

        for index in 0..self.symbols.all.len() {
            let symbol = &mut self.symbols.all[index];
            match (symbol.failure.as_deref(), symbol.extent.is_definition()) {
                (Some(stop), true) => {
                    let (function, at, construct) =
                        (symbol.name.to_string(), stop.at, stop.message.clone());
                    self.module.skipped.push(Skipped { function, line: self.line(at), construct });
                }
                (None, _) => {
                    if let Referent::Function(id) = &mut symbol.referent {
                        *id = moved[id];
                    }
                }
                _ => {}
            }
        }
    }
}

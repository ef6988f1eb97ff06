//! Drops what is outside the subset, and everything that needs it, so that the module is closed.

use super::lexer::{Cursor, Kind};
use super::symbols::{Meaning, Symbol};
use super::{Cause, Parser, Stop};
use crate::annotation::{self, Annotation, Slot};
use crate::{Module, Skipped, Unread, text};

/// Every user repeats the name of the symbol at fault, so a longer one is cut short.
const LONGEST_NAME: usize = 200;

impl Symbol<'_> {
    fn is_outside(&self) -> bool {
        self.failure.is_some() || matches!(self.meaning, Meaning::Alias(_))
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
        let mark = Annotation::new(Slot::Implied, annotation::Meaning::UsedElsewhere, "");
        for Symbol { extent, .. } in self.symbols.all.iter().filter(|it| it.is_outside()) {
            let mut cursor = Cursor::new(self.cursor.source, extent.first.start);
            while cursor.token.start < extent.next.start {
                let token = cursor.take();
                let index =
                    (token.kind == Kind::Global).then(|| self.symbols.index.get(&token.name()));
                let annotations = match index
                    .flatten()
                    .map(|&index| &self.symbols.all[index].meaning)
                {
                    Some(&Meaning::Function(id)) => &mut self.module.functions[id].annotations,
                    Some(&Meaning::Global { id, .. }) => &mut self.module.globals[id].annotations,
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
            let mut cursor = Cursor::new(self.cursor.source, symbol.extent.first.end);
            let (mut named, mut is_discardable) = (Vec::new(), false);
            while cursor.token.start < symbol.extent.next.start {
                match cursor.word() {
                    "internal" | "private" | "external" | "extern_weak" => return None,
                    "linkonce" | "linkonce_odr" | "available_externally" => is_discardable = true,
                    _ => {}
                }
                let token = cursor.take();
                named.extend((token.kind == Kind::Global).then(|| token.name().into_owned()));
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
        let is_kept = |name: &str| self.symbols.all[self.symbols.index[name]].failure.is_none();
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
                    if let Meaning::Function(id) = &mut symbol.meaning {
                        *id = moved[id];
                    }
                }
                _ => {}
            }
        }
    }
}

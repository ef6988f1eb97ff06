//! Drops what is outside the subset, and everything that needs it, so that the module is closed.

use super::lexer::{Cursor, Kind};
use super::symbols::{Meaning, Symbol};
use super::{Cause, Parser, Stop};
use crate::annotation::{self, Annotation, Slot};
use crate::{Module, Skipped, text};

/// Every user repeats the name of the symbol at fault, so a longer one is cut short.
const LONGEST_NAME: usize = 200;

impl Symbol<'_> {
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
        let is_outside =
            |it: &&Symbol| it.failure.is_some() || matches!(it.meaning, Meaning::Alias(_));
        let mark = Annotation::new(Slot::Implied, annotation::Meaning::UsedElsewhere, "");
        for Symbol { extent, .. } in self.symbols.all.iter().filter(is_outside) {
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

    pub(super) fn prune(&mut self) {
        self.spread_failures();
        self.mark_outside_uses();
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

//! Drops what is outside the subset, and everything that needs it, so that the module is closed.

use super::symbols::{Meaning, Symbol};
use super::{Cause, Parser, Stop};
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
    pub(super) fn prune(&mut self) {
        let symbols = &mut self.symbols.all;
        let mut failed: Vec<usize> =
            (0..symbols.len()).filter(|&index| symbols[index].failure.is_some()).collect();
        if failed.is_empty() {
            return;
        }
        while let Some(index) = failed.pop() {
            for (user, at) in std::mem::take(&mut symbols[index].users) {
                if symbols[user].failure.is_none() {
                    symbols[user].failure = symbols[index].inherited_failure(at);
                    failed.push(user);
                }
            }
        }
        self.keep_the_rest();
    }

    fn keep_the_rest(&mut self) {
        let Module { types, globals, functions, .. } = std::mem::take(&mut self.module);
        let is_kept = |name: &str| self.symbols.all[self.symbols.index[name]].failure.is_none();
        let functions = functions.into_iter().filter(|(_, function)| is_kept(&function.name));
        let globals = globals.into_iter().filter(|(_, global)| is_kept(&global.name));
        self.module.types.set_layout(types.layout());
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
                    if let Meaning::Function { id, .. } = &mut symbol.meaning {
                        *id = moved[id];
                    }
                }
                _ => {}
            }
        }
    }
}

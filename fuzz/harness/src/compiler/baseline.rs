//! The compiler before a change, which gets whatever flags the one under test gets.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::Compiler;
use crate::workers::locked;
use crate::{Error, Target};

type Maker = Box<dyn Fn(&[String]) -> Result<Box<dyn Compiler>, Error> + Sync>;

pub struct Baseline {
    /// Under the user's flags.
    pub compiler: Box<dyn Compiler>,
    make: Maker,
    /// By flags, if it takes them. Each remembers what it has learnt, so it lives as long as the process.
    others: Mutex<BTreeMap<Vec<String>, Option<&'static dyn Compiler>>>,
}

impl Baseline {
    /// `make` gives it under any flags, of which `flags` are the user's.
    pub fn new(
        flags: &[String],
        make: impl Fn(&[String]) -> Result<Box<dyn Compiler>, Error> + Sync + 'static,
    ) -> Result<Baseline, Error> {
        Ok(Baseline { compiler: make(flags)?, make: Box::new(make), others: Mutex::default() })
    }

    /// Fails unless its output can be compared with that of `changed` on each of these targets.
    pub fn check(&self, changed: &dyn Compiler, targets: &[Target]) -> Result<(), Error> {
        let problem = |&target: &Target| {
            let writes_ir = |compiler: &dyn Compiler| compiler.support(target).writes_ir;
            self.compiler.refusal(target).or_else(|| {
                let problem = "of it and the compiler under test, only one writes IR";
                (writes_ir(&*self.compiler) != writes_ir(changed)).then(|| problem.into())
            })
        };
        let name = self.compiler.name().into();
        targets
            .iter()
            .find_map(problem)
            .map_or(Ok(()), |problem| Err(Error::Compiler { name, problem }))
    }

    /// Under the flags of `changed`, or else under the user's, if it takes those on this target.
    pub fn beside(&self, changed: &dyn Compiler, target: Target) -> Option<&dyn Compiler> {
        let make = |flags: &Vec<String>| {
            let made = self.compiler.lit().map(|tool| tool.under(flags));
            Some(&*Box::leak(made.or_else(|| (self.make)(flags).ok())?))
        };
        let alike = (changed.flags() != self.compiler.flags())
            .then(|| *locked(&self.others).entry(changed.flags().into()).or_insert_with_key(make));
        let mut all = alike.flatten().into_iter().chain([&*self.compiler]);
        all.find(|compiler| compiler.refusal(target).is_none())
    }
}

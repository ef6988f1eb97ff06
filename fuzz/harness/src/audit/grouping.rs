//! Reduces, groups and saves the failures of users' files, as a campaign does its own.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, File};

use super::{Audit, Audited};
use crate::files::{Checked, Occurrence, Round};
use crate::finding::{Folder, KnownBugs, Shelf};
use crate::setup::Setup;
use crate::source::Listing;
use crate::tester::Tester;
use crate::triage::{self, Groups, Sighting};
use crate::{Error, Target, stored, watch};

/// Within an output folder.
const LOCKS: &str = "checks";

pub(super) struct Grouping<'a> {
    setup: &'a Setup<'a>,
    /// `None` only while it works under another setup.
    groups: Option<Groups<'a>>,
    known: KnownBugs,
    failures: u64,
    /// Keeps out another process with the same command.
    _lock: File,
}

impl<'a> Grouping<'a> {
    pub fn open(
        audit: &Audit<'a>,
        listing: &Listing,
        mut known: KnownBugs,
    ) -> Result<Grouping<'a>, Error> {
        let (setup, targets) = (audit.check.setup, audit.check.targets);
        let tested = if targets.is_empty() { Target::all().collect() } else { targets.to_vec() };
        triage::replay_known(&mut known, setup, &tested, audit.lit)?;
        let options = [setup.baseline_options(), setup.options()].concat();
        let owner = stored::digest((&listing.paths, targets, audit.lit.is_some(), options));
        let lock = || {
            fs::create_dir_all(audit.out.join(LOCKS))?;
            let path = audit.out.join(LOCKS).join(&owner).with_extension("lock");
            // Some network file systems have no locks.
            File::options().create(true).append(true).open(path).inspect(|file| _ = file.lock())
        };
        let lock = lock().map_err(Error::in_file(audit.out))?;
        let shelf = Shelf::new(audit.out, &owner, Vec::new());
        let groups = Some(Groups::new(setup, shelf, known.clone(), true));
        Ok(Grouping { setup, groups, known, failures: 0, _lock: lock })
    }

    /// Takes the failures out of a round's report. Their functions get the origin of their finding
    /// in place of its signature, which may yet change.
    pub fn add(&mut self, round: &Round, report: &mut Checked) -> Result<(), Error> {
        let mut testers = HashMap::new();
        for occurrence in std::mem::take(&mut report.occurrences) {
            let Occurrence { configuration, target, case, failure, reach, listed } = occurrence;
            let setup = &round.configurations[configuration].setup;
            let tester = match testers.entry(target) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(Tester::of(setup, target)?),
            };
            tester.compiler = setup.compiler;
            self.failures += 1;
            let sighting = Sighting::in_file(self.failures, case, failure, reach, tester);
            let mut groups = self.groups.take().expect("it was put back").under(setup);
            let origin = groups.add(&sighting, tester, false, |_| {})?;
            self.groups = Some(groups.under(self.setup));
            watch::check_halt()?;
            listed.into_iter().for_each(|it| report.functions[it].finding.clone_from(&origin));
        }
        Ok(())
    }

    pub fn close(mut self, audited: &mut Audited) -> Result<(), Error> {
        let mut shelf = self.groups.take().expect("it was put back").shelf;
        shelf.save_all()?;
        shelf.folders.sort_by_cached_key(|folder| folder.record.marks.signature());
        let Checked { summary, functions, .. } = &mut audited.checked;
        summary.findings.extend(shelf.folders.iter().map(|folder| self.known.mark(folder)));
        for finding in functions.iter_mut().map(|listed| &mut listed.finding) {
            let holds = |folder: &&Folder| folder.origins().any(|it| Some(it) == finding.as_ref());
            *finding = shelf.folders.iter().find(holds).map(|it| it.record.marks.signature());
        }
        audited.known = self.known.bugs();
        Ok(())
    }
}

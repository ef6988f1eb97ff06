//! Reduces, groups and saves the failures of users' files, as a campaign does its own.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, File};

use super::{Audit, Audited};
use crate::files::{Checked, Occurrence, Round};
use crate::finding::{Folder, KnownBugs, Shelf};
use crate::source::Listing;
use crate::tester::Tester;
use crate::triage::{self, Examiner, Groups, Sighting};
use crate::{Error, Target, stored, watch};

/// Within an output folder.
const LOCKS: &str = "checks";

pub(super) struct Grouping<'a> {
    examiner: Examiner<'a>,
    groups: Groups,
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
        let examiner = Examiner::new(setup, known.clone(), &owner);
        Ok(Grouping { examiner, groups: Groups::new(shelf), known, failures: 0, _lock: lock })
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
            let origin = self.groups.add(&sighting, &self.examiner.under(setup), tester, |_| {})?;
            watch::check_halt()?;
            listed.into_iter().for_each(|it| report.functions[it].finding.clone_from(&origin));
        }
        Ok(())
    }

    pub fn close(mut self, audited: &mut Audited) -> Result<(), Error> {
        let mut shelf = self.groups.shelf;
        shelf.save_all()?;
        shelf.folders.sort_by_cached_key(|folder| self.known.mark(folder).rank());
        let Checked { summary, functions, .. } = &mut audited.checked;
        summary.findings.extend(shelf.folders.iter().map(|folder| self.known.mark(folder)));
        for finding in functions.iter_mut().map(|listed| &mut listed.finding) {
            let holds = |folder: &&Folder| folder.origins().any(|it| Some(it) == finding.as_ref());
            *finding = shelf.folders.iter().find(holds).map(|it| it.marks().signature());
        }
        audited.known = self.known.bugs();
        Ok(())
    }
}

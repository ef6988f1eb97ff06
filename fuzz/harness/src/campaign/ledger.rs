//! Keeps a campaign's state and findings on disk while it runs.
//!
//! The state is replaced whole, several times a second while that is cheap. A resumed campaign
//! repeats the work since then, and so writes the same folders again.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};

use super::samples::{self, Skipped};
use super::{Campaign, Event, Limit, Observer, Piece};
use crate::finding::{Doubt, Folder, KnownBugs, Shelf};
use crate::state::State;
use crate::triage::{Approach, Assignment, Brief, Examiner, Groups, Leisure, Sighting};
use crate::watch::usage::{cpu_seconds, tool_cpu_seconds};
use crate::{Error, stored, watch, written};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(200);
/// Saving the state takes at most one part in this many of one worker's time.
const SAVING_SHARE: u32 = 100;
const MOST_DISAGREEMENTS: usize = 20;

pub struct Ledger<'a> {
    campaign: &'a Campaign<'a>,
    observer: Observer<'a>,
    pub state: State,
    groups: Groups,
    pub examiner: Arc<Examiner<'a>>,
    file: PathBuf,
    /// Keeps out another process with the same plan.
    _lock: File,
    /// What to add to this process's CPU time, and to its compilers', for the campaign's.
    cpu_offsets: [f64; 2],
    next_save: Instant,
    disagreements: usize,
}

impl<'a> Ledger<'a> {
    /// `None` if the campaign is stopped while it waits for its turn.
    pub fn open(
        campaign: &'a Campaign<'a>,
        known: &KnownBugs,
        observer: Observer<'a>,
    ) -> Result<Option<Ledger<'a>>, Error> {
        let (plan, setup) = (campaign.plan(), campaign.series.setup);
        let file = plan.file_in(&campaign.out);
        let Some(lock) = lock(file.with_extension("lock"), campaign, observer)? else {
            return Ok(None);
        };

        let baseline = setup.baseline.map(|baseline| baseline.compiler.files());
        let programs = [setup.compiler.files(), baseline.unwrap_or_default()].concat();
        // What an outside program runs in its turn may have changed, so its finished work is not reused.
        let is_repeatable = programs.is_empty() && matches!(campaign.limit, Limit::Programs(_));
        let stamp =
            |path: PathBuf| fs::metadata(path).ok().map(|it| (it.len(), it.modified().ok()));
        let stamps =
            Vec::from_iter(programs.into_iter().chain(["/proc/self/exe".into()]).map(stamp));
        let builds =
            stored::digest((setup.compiler.version(), stamps, campaign.seeds.map(|it| &it.digest)));
        // Work that was done without a bug that is now listed may not suffice to excuse it.
        let is_in_doubt = |folder: &Folder| {
            matches!(known.excuse(folder), Err(Some(Doubt::Unexamined | Doubt::Mixed)))
        };
        let earlier = file.exists().then(|| stored::read_json::<State>(&file)).transpose()?;
        let earlier = earlier.filter(|state| !state.folders.iter().any(is_in_doubt));
        let earlier =
            earlier.filter(|state| state.builds == builds && (is_repeatable || !state.is_finished));
        let earlier = earlier.filter(|state| super::fingerprint::still_holds(campaign, state));
        watch::check_halt()?;
        let mut state = earlier.unwrap_or_else(|| State::new(plan, builds, campaign.start.1));
        if state.tried() > 0 {
            observer(Event::Resumed(&state));
        }
        for totals in state.targets.values_mut() {
            totals.summary.count_changes(setup.baseline.map(|_| 0));
        }
        if state.latest_run.0 != campaign.start.1 {
            state.latest_run = (campaign.start.1, state.seconds);
        }

        let mut shelf =
            Shelf::new(&campaign.out, &state.plan.name(), std::mem::take(&mut state.folders));
        if state.is_finished {
            shelf.save_all()?;
        }
        let mut examiner = Examiner::new(setup, known.clone(), shelf.owner());
        (examiner.reduces, examiner.targets) = (campaign.reduces, campaign.targets.clone());
        let mut groups = Groups::new(shelf);
        groups.provisional = state.provisional.clone();
        let compilers = tool_cpu_seconds();
        Ok(Some(Ledger {
            campaign,
            observer,
            cpu_offsets: [
                state.cpu_seconds - cpu_seconds(),
                state.compiler_cpu_seconds - compilers,
            ],
            state,
            groups,
            examiner: examiner.into(),
            file,
            _lock: lock,
            next_save: Instant::now(),
            disagreements: 0,
        }))
    }

    /// Over all its runs.
    pub fn elapsed(&self) -> Duration {
        Duration::try_from_secs_f64(self.state.latest_run.1).unwrap_or_default()
            + self.campaign.start.0.elapsed()
    }

    pub fn approach(&self, sighting: &Sighting, leisure: Leisure) -> Approach {
        self.groups.approach(sighting, &self.examiner, leisure)
    }

    pub fn brief(&self, sighting: &Sighting, leisure: Leisure) -> Brief {
        self.groups.brief(sighting, &self.examiner, leisure)
    }

    /// Gives the failure's finding, and whether that is new.
    pub fn record(
        &mut self,
        sighting: &Sighting,
        assignment: Assignment,
    ) -> Result<(&Folder, bool), Error> {
        let found = |finding: &_| (self.observer)(Event::Found(finding));
        self.groups.record(sighting, assignment, &self.examiner, found)
    }

    /// Counts the next piece, whose failures are recorded.
    pub fn count(&mut self, piece: &Piece) -> Result<(), Error> {
        samples::save(self.campaign, &mut self.state, [piece])?;
        self.state.targets.entry(piece.target.to_string()).or_default().add(&piece.totals);
        (self.state.next_piece, self.state.next_sighting) = (self.state.next_piece + 1, 0);
        self.state.blocks_reached = self.state.blocks_reached.max(piece.blocks_reached);
        piece.keepsakes.iter().try_for_each(|it| it.save(&self.campaign.corpus_folder()))?;
        let folder = self.campaign.out.join("disagreements");
        for Skipped { index, variant, case, .. } in
            piece.disagreements.iter().take(MOST_DISAGREEMENTS - self.disagreements)
        {
            let setup = self.campaign.series.setup.under(*variant, piece.target);
            let file =
                folder.join(format!("{}-{}-{index}.ll", self.state.plan.name(), piece.target));
            let replay = crate::plain::line(&setup.replay("check", piece.target).of(&file));
            written::keep(
                &file,
                &format!("; | {replay}\n{}", setup.compiler.text(&case.to_program())),
            )?;
            self.disagreements += 1;
        }
        Ok(())
    }

    /// Counts the `rest` and its failures. Unless it `is_finished`, a resumed campaign does those
    /// pieces again.
    pub fn close(
        &mut self,
        rest: Vec<Piece>,
        failures: impl Iterator<Item = (Arc<Sighting>, Assignment)>,
        is_finished: bool,
    ) -> Result<(), Error> {
        samples::save(self.campaign, &mut self.state, &rest)?;
        let mut resumable = (!is_finished).then(|| self.snapshot());
        for (sighting, assignment) in failures {
            self.record(&sighting, assignment)?;
        }
        rest.iter().try_for_each(|piece| self.count(piece))?;
        self.groups.shelf.save_all()?;
        if let Some(state) = &mut resumable {
            let unreduced = self.groups.shelf.folders.iter().filter(|folder| !folder.is_reduced());
            state.provisional.extend(unreduced.map(|folder| folder.origin().into()));
            state.provisional.sort_unstable();
            state.provisional.dedup();
        }
        self.state.is_finished = is_finished;
        let last = self.snapshot();
        self.write(&resumable.unwrap_or(last))
    }

    pub fn into_parts(self) -> (State, Vec<Folder>) {
        (self.state, self.groups.shelf.folders)
    }

    pub fn save_if_due(&mut self) -> Result<(), Error> {
        let start = Instant::now();
        if start >= self.next_save {
            let state = self.snapshot();
            self.write(&state)?;
            self.next_save = start + SHORTEST_INTERVAL.max(SAVING_SHARE * start.elapsed());
        }
        Ok(())
    }

    fn snapshot(&mut self) -> State {
        self.state.seconds = self.elapsed().as_secs_f64();
        let (state, folders) = (&mut self.state, &self.groups.shelf.folders);
        state.cpu_seconds = self.cpu_offsets[0] + cpu_seconds();
        state.compiler_cpu_seconds = self.cpu_offsets[1] + tool_cpu_seconds();
        let peak =
            getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| 1024 * usage.max_rss() as u64);
        state.peak_memory_bytes = state.peak_memory_bytes.max(peak);
        state.sample(folders.len() as u64, watch::resident_bytes(std::process::id()));
        State { folders: folders.clone(), ..state.clone() }
    }

    fn write(&self, state: &State) -> Result<(), Error> {
        let partial = self.file.with_extension("partial");
        let written = stored::write_durably(&partial, &stored::to_json(state))
            .and_then(|()| fs::rename(&partial, &self.file));
        written.inspect_err(|_| _ = fs::remove_file(&partial)).map_err(Error::in_file(&self.file))
    }
}

fn lock(path: PathBuf, campaign: &Campaign, observer: Observer) -> Result<Option<File>, Error> {
    let folder = path.parent().expect("a state lies in a folder");
    fs::create_dir_all(folder).map_err(Error::in_file(&campaign.out))?;
    let file =
        File::options().create(true).append(true).open(&path).map_err(Error::in_file(&path))?;
    for round in 0u64.. {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if campaign.stop.load(Relaxed) => return Ok(None),
            // The worker of a run that was killed lets go within moments.
            Err(TryLockError::WouldBlock) if round == 20 => observer(Event::Waiting),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(25)),
            // Some network file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => break,
        }
    }
    Ok(Some(file))
}

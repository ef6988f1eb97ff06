//! What is stored of a campaign: enough to resume it, and to report on it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::finding::{Folder, KnownBug};
use crate::summary::Summary;
use crate::{Error, stored};

/// The folder of states, within an output folder.
const STATES: &str = "campaigns";
const MOST_SAMPLES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    /// For each target, over all shards.
    Programs(u64),
    Time(Duration),
}

/// The programs whose number leaves the remainder `index` on division by `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// How many of the first `programs` are in this shard.
    pub fn share_of(self, programs: u64) -> u64 {
        programs.saturating_sub(self.index).div_ceil(self.count)
    }

    /// The number of its program at `position`, where the shards take turns of `stride` programs.
    pub(crate) fn number_at(self, position: u64, stride: u64) -> u64 {
        let turn = (position / stride).saturating_mul(self.count).saturating_add(self.index);
        turn.saturating_mul(stride).saturating_add(position % stride)
    }
}

/// All that decides a campaign's result. Campaigns with one plan are the same campaign.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Plan {
    pub seed: u64,
    pub size: u32,
    pub targets: Vec<String>,
    pub limit: Limit,
    pub shard: Shard,
    /// Its other options, as on the command line.
    pub options: Vec<String>,
}

impl Plan {
    /// What `--compiler` was, or its default.
    pub fn compiler(&self) -> &str {
        let named = self.options.iter().skip_while(|&word| word != "--compiler").nth(1);
        named.map_or("engine", String::as_str)
    }

    pub fn name(&self) -> String {
        stored::digest(self.command())
    }

    pub fn command(&self) -> String {
        let Plan { seed, size, shard: Shard { index, count }, .. } = self;
        let limit = match self.limit {
            Limit::Programs(programs) => format!("--programs {programs}"),
            Limit::Time(time) => format!("--time {}ms", time.as_millis()).replace("000ms", "s"),
        };
        let shard = if *count > 1 { format!(" --shard {index}/{count}") } else { String::new() };
        let (targets, options) = (self.targets.join(","), crate::setup::quoted(&self.options));
        format!(
            "phizz fuzz --target {targets} --seed {seed} --size {size} {limit}{shard} {options}"
        )
        .trim_end()
        .into()
    }

    pub fn file_in(&self, out: &Path) -> PathBuf {
        out.join(STATES).join(self.name()).with_extension("json")
    }
}

/// The sums for one target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    #[serde(flatten)]
    pub summary: Summary,
    /// Of `instructions`, those that some input executes.
    pub executed_instructions: u64,
    /// Of the programs that were compared.
    #[serde(default)]
    pub mutants: u64,
    /// Likewise, those that earlier campaigns had kept.
    #[serde(default)]
    pub from_corpus: u64,
    /// The programs that it added to the corpus.
    #[serde(default)]
    pub kept: u64,
    /// The programs that it left out, as they have what a known bug needs.
    #[serde(default)]
    pub avoided: u64,
    /// How often the compiler applied each of its rules.
    pub rules: BTreeMap<String, u64>,
    /// How often each operation occurs in the compared programs.
    pub operations: BTreeMap<String, u64>,
    /// What an outside compiler made of the first programs.
    #[serde(default)]
    pub(crate) fingerprints: Vec<Fingerprint>,
}

impl Totals {
    pub fn tried(&self) -> u64 {
        self.summary.programs + self.summary.skipped
    }

    pub fn add(&mut self, other: &Totals) {
        self.summary.merge(other.summary.clone());
        self.fingerprints.extend_from_slice(&other.fingerprints);
        self.executed_instructions += other.executed_instructions;
        self.mutants += other.mutants;
        self.from_corpus += other.from_corpus;
        self.kept += other.kept;
        self.avoided += other.avoided;
        for (sums, parts) in
            [(&mut self.rules, &other.rules), (&mut self.operations, &other.operations)]
        {
            parts.iter().for_each(|(name, count)| *sums.entry(name.clone()).or_default() += count);
        }
    }
}

/// What an outside compiler made of one batch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The numbers of the programs that were compiled together.
    pub programs: Vec<u64>,
    pub digest: u64,
}

/// How far a campaign had come at one time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    pub seconds: f64,
    pub instructions: u64,
    pub findings: u64,
    pub memory_bytes: u64,
    #[serde(default)]
    pub blocks: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    pub version: String,
    pub plan: Plan,
    /// A hash of the builds of phizz and of the compiler. Other builds start afresh.
    pub(crate) builds: String,
    /// The same of the programs that the compiler's scripts name.
    #[serde(default)]
    pub(crate) wrapped: String,
    pub is_finished: bool,
    /// When the latest run began, and the seconds of those before it.
    pub(crate) latest_run: (SystemTime, f64),
    pub seconds: f64,
    /// With that of outside compilers.
    pub cpu_seconds: f64,
    /// Of outside compilers alone.
    pub compiler_cpu_seconds: f64,
    pub peak_memory_bytes: u64,
    /// Of the compiler's own code, if it followed them. Otherwise, why it could not.
    #[serde(default)]
    pub blocks_reached: Option<u64>,
    #[serde(default)]
    pub no_coverage: Option<String>,
    pub targets: BTreeMap<String, Totals>,
    pub timeline: Vec<Sample>,
    pub known: Vec<KnownBug>,
    /// The first piece that is not counted, and how many of its failures are.
    pub(crate) next_piece: u64,
    pub(crate) next_sighting: usize,
    /// Its findings, whose folders may be ahead of the state.
    pub(crate) folders: Vec<Folder>,
    /// The origins of the findings that an interrupted run had no time to reduce.
    pub(crate) provisional: Vec<String>,
}

impl State {
    pub(crate) fn new(plan: Plan, builds: String, start: SystemTime) -> State {
        State {
            version: stored::VERSION.into(),
            targets: plan.targets.iter().map(|name| (name.clone(), Totals::default())).collect(),
            plan,
            builds,
            wrapped: String::new(),
            is_finished: false,
            latest_run: (start, 0.0),
            seconds: 0.0,
            cpu_seconds: 0.0,
            compiler_cpu_seconds: 0.0,
            peak_memory_bytes: 0,
            blocks_reached: None,
            no_coverage: None,
            timeline: Vec::new(),
            known: Vec::new(),
            next_piece: 0,
            next_sighting: 0,
            folders: Vec::new(),
            provisional: Vec::new(),
        }
    }

    /// The states at any depth under `path`.
    pub fn find_under(path: &Path) -> Result<Vec<State>, Error> {
        stored::named_under(path, State::is_kept_in)?
            .iter()
            .map(|file| stored::read_json(file))
            .collect()
    }

    /// Whether a file has the name and the place of a state.
    pub fn is_kept_in(file: &Path) -> bool {
        file.extension() == Some("json".as_ref())
            && file.parent().is_some_and(|folder| folder.ends_with(STATES))
    }

    /// The programs that it has compared or skipped.
    pub fn tried(&self) -> u64 {
        self.targets.values().map(Totals::tried).sum()
    }

    /// Makes the present the last sample. The others stay about evenly spaced, and few.
    pub(crate) fn sample(&mut self, findings: u64, memory_bytes: u64) {
        let instructions = self.targets.values().map(|totals| totals.summary.instructions).sum();
        let gap = self.seconds / MOST_SAMPLES as f64;
        let mut kept = 0.0;
        self.timeline.retain(|sample| {
            (sample.seconds - kept >= gap).then(|| kept = sample.seconds).is_some()
        });
        let (seconds, blocks) = (self.seconds, self.blocks_reached.unwrap_or(0));
        self.timeline.push(Sample { seconds, instructions, findings, memory_bytes, blocks });
    }
}

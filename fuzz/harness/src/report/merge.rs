//! Merges the output folders of campaigns into one, with a report in each form.
//!
//! A campaign or a finding that is met twice counts once, so the result may lie among the inputs.
//! What an earlier merge left stays, but for its four pages and the findings that are met again.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::{Report, html, junit, markdown};
use crate::finding::{KnownBugs, Shelf};
use crate::state::{Plan, Shard, State};
use crate::written::Written;
use crate::{Error, corpus, stored};

const OWNER: &str = "report";
const PAGES: [&str; 4] = ["index.html", "summary.md", "junit.xml", "report.json"];
/// The sign of a merge in format 1, which kept no checksums.
const MANIFEST: &str = "merged.json";

#[derive(serde::Deserialize)]
struct Manifest {
    #[serde(rename = "folders")]
    _folders: Vec<String>,
}

pub fn merge(inputs: &[PathBuf], out: &Path, mut known: KnownBugs) -> Result<Report, Error> {
    // Merges into one place take turns. Some network file systems have no locks.
    let lock = || File::open(out).ok().inspect(|folder| _ = folder.lock());
    let turn = lock();
    let (mut states, mut found) = (BTreeMap::<String, State>::new(), Vec::new());
    for input in inputs {
        let (campaigns, folders) = (State::find_under(input)?, Shelf::find_under(input)?);
        if campaigns.is_empty() && folders.is_empty() {
            let problem =
                "it holds no campaign and no finding; give the --out folder of `phizz fuzz`".into();
            return Err(Error::Input { path: input.clone(), problem });
        }
        for state in campaigns {
            let name = state.plan.name();
            if states.get(&name).is_none_or(|other| other.tried() < state.tried()) {
                states.insert(name, state);
            }
        }
        found.extend(folders);
    }

    fs::create_dir_all(out).map_err(Error::in_file(out))?;
    let _turn = turn.or_else(lock);
    let written = pages_in(out)?;
    states.values().for_each(|state| known.learn(state.plan.compiler(), &state.known));
    let mut shelf = Shelf::new(out, OWNER, Vec::new());
    found.into_iter().for_each(|folder| _ = shelf.insert(folder, &known));
    shelf.save_all()?;
    inputs.iter().try_for_each(|input| corpus::merge(input, out))?;

    let mut states = Vec::from_iter(states.into_values());
    states.sort_by_cached_key(|state| state.plan.command());
    let missing = missing_shards(&states);
    let mut report = Report::new(states, shelf.folders, known);
    report.complete &= missing.is_empty();
    report.gaps.extend(missing);
    let texts = [
        html::page(&report),
        markdown::summary(&report),
        junit::of_campaigns(&report),
        stored::to_json(&report),
    ];
    written.replace(&Vec::from_iter(PAGES.map(String::from).into_iter().zip(texts)))?;
    Ok(report)
}

/// Fails if a page is in the way. One that was left beside it could be taken for the result.
fn pages_in(out: &Path) -> Result<Written, Error> {
    let mut written = Written::in_folder(out);
    if written.is_empty() && stored::read_json::<Manifest>(&out.join(MANIFEST)).is_ok() {
        PAGES.iter().for_each(|name| written.adopt(name));
    }
    let Some(name) = PAGES.iter().find(|name| written.is_users(name)) else { return Ok(written) };
    let problem = "phizz did not write it, or it was edited; move it away, or give another --out";
    Err(Error::Input { path: out.join(name), problem: problem.into() })
}

fn missing_shards(states: &[State]) -> Vec<String> {
    let mut present = BTreeMap::<String, (u64, Vec<u64>)>::new();
    for State { plan, .. } in states {
        let whole = Plan { shard: Shard { index: 0, ..plan.shard }, ..plan.clone() };
        present
            .entry(whole.command())
            .or_insert((plan.shard.count, Vec::new()))
            .1
            .push(plan.shard.index);
    }
    let gap = |(command, (count, indices)): (String, (u64, Vec<u64>))| {
        let missing = Vec::from_iter(
            (0..count).filter(|it| !indices.contains(it)).take(50).map(|it| it.to_string()),
        );
        let command = command.replacen("--shard 0/", "--shard I/", 1);
        (!missing.is_empty()).then(|| format!("missing for I = {}: {command}", missing.join(", ")))
    };
    present.into_iter().filter_map(gap).collect()
}

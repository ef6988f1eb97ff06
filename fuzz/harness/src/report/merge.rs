//! Merges the output folders of campaigns into one, with a report in each form.
//!
//! A campaign or a finding that is met twice counts once, so the result may lie among the inputs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Report, html, junit, markdown};
use crate::campaign::{Plan, Shard, State};
use crate::finding::{Known, Shelf};
use crate::{Error, stored};

const OWNER: &str = "report";
/// The folders that the last merge into a place wrote.
const MANIFEST: &str = "merged.json";

#[derive(serde::Serialize, serde::Deserialize)]
struct Manifest {
    folders: Vec<String>,
}

pub fn merge(inputs: &[PathBuf], out: &Path, known: Known) -> Result<Report, Error> {
    let (mut states, mut shelf) =
        (BTreeMap::<String, State>::new(), Shelf::new(out, OWNER, Vec::new()));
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
        folders.into_iter().for_each(|folder| _ = shelf.insert(folder));
    }

    fs::create_dir_all(out).map_err(Error::in_file(out))?;
    shelf.save_all()?;
    let manifest = out.join(MANIFEST);
    if manifest.exists() {
        let earlier = stored::read_json::<Manifest>(&manifest)?.folders;
        earlier.iter().filter(|name| !name.contains('/')).for_each(|name| shelf.discard(name));
    }
    stored::write_atomically(
        &manifest,
        &stored::to_json(&Manifest { folders: shelf.names().cloned().collect() }),
    )?;

    let mut states = Vec::from_iter(states.into_values());
    states.sort_by_cached_key(|state| state.plan.command());
    let missing = missing_shards(&states);
    let mut report = Report::new(states, shelf.folders, known);
    report.complete &= missing.is_empty();
    report.gaps.extend(missing);
    for (name, text) in [
        ("index.html", html::page(&report)),
        ("summary.md", markdown::summary(&report)),
        ("junit.xml", junit::of_campaigns(&report)),
        ("report.json", stored::to_json(&report)),
    ] {
        stored::write_atomically(&out.join(name), &text)?;
    }
    Ok(report)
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

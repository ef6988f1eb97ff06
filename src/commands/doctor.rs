//! `phizz doctor`.

use phizz_compilers::doctor;

use crate::arguments::cores;
use crate::output::{Output, Status, count};

pub fn doctor(output: &Output) -> anyhow::Result<Status> {
    let (version, components) = (env!("CARGO_PKG_VERSION"), doctor::examine());
    let json =
        serde_json::json!({ "version": version, "cores": cores(), "components": components });
    output.result(&json, || {
        let mut text = format!("phizz {version}, {}\n", count(cores() as u64, "core"));
        for component in &components {
            let state = if component.works { "ok" } else { "missing" };
            text += &format!("{state:<8} {:<15} {}\n", component.name, component.detail);
        }
        text
    })?;
    let is_usable = components.iter().all(|component| component.works || !component.required);
    Ok(if is_usable { Status::Fine } else { Status::BadInput })
}

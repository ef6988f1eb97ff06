//! `phizz faults`.

use phizz_engine::Fault;
use serde_json::json;
use strum::VariantArray;

use crate::output::{Output, Status};

pub fn faults(output: &Output) -> anyhow::Result<Status> {
    let rows = Fault::VARIANTS
        .iter()
        .map(|fault| (fault.to_string(), fault.info(), fault.target().to_string()));
    let listed = rows.clone().map(|(name, info, target)| {
        json!({
            "name": name,
            "pass": info.pass,
            "target": target,
            "shared": info.target.is_none(),
            "description": info.description,
        })
    });
    output.result(&json!({ "faults": Vec::from_iter(listed) }), || {
        let line = |(name, info, target): (String, phizz_engine::FaultInfo, String)| {
            let target = if info.target.is_some() { &target } else { "any" };
            format!("{name:<36} {:<9} {target:<8} {}\n", info.pass, info.description)
        };
        rows.map(line).collect()
    })?;
    Ok(Status::Fine)
}

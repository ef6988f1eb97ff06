//! `phizz features`.

use phizz_harness::features::{Feature, FeatureSet};
use serde_json::json;

use crate::output::{Output, Status};

pub fn features(output: &Output) -> anyhow::Result<Status> {
    let others =
        |set: FeatureSet, own: Feature| Vec::from_iter((set - own.into()).iter().map(<&str>::from));
    let listed = FeatureSet::all().iter().map(|feature| {
        json!({
            "name": feature.to_string(),
            "description": feature.meaning(),
            "needs": others(feature.with_needs(), feature),
            "allows": others(feature.with_companions(), feature),
        })
    });
    output.result(&json!({ "features": Vec::from_iter(listed) }), || {
        FeatureSet::all().iter().map(|it| format!("{it:<20} {}\n", it.meaning())).collect()
    })?;
    Ok(Status::Fine)
}

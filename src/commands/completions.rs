//! `phizz completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::arguments::Arguments;
use crate::output::{Output, Status};

pub fn completions(shell: Shell, output: &Output) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "phizz", &mut script);
    let text = String::from_utf8(script)?;
    output.result(&serde_json::json!({ "text": text }), || text.clone())?;
    Ok(Status::Fine)
}

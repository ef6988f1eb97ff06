//! The processes that descend from one, as `/proc` lists them.

use std::fs;
use std::time::Duration;

use nix::unistd::{Pid, SysconfVar, sysconf};

pub struct Process {
    pub id: Pid,
    pub parent: Pid,
    /// It is running, or waits only for a core or a disk.
    pub is_busy: bool,
    /// With that of its children that have ended.
    pub cpu_time: Duration,
}

pub fn descendants(ancestor: Pid) -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let mut others = Vec::from_iter(ids.filter_map(read));
    let (mut found, mut parents) = (Vec::new(), vec![ancestor]);
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |process| process.parent == parent) {
            parents.push(child.id);
            found.push(child);
        }
    }
    found
}

fn read(id: i32) -> Option<Process> {
    let line = fs::read(format!("/proc/{id}/stat")).ok()?;
    let line = String::from_utf8_lossy(&line);
    // After the name come the state and the parent, and from the 12th field four times.
    let fields = Vec::from_iter(line.rsplit_once(')')?.1.split_whitespace());
    let ticks: f64 = fields.get(11..15)?.iter().flat_map(|field| field.parse::<f64>()).sum();
    Some(Process {
        id: Pid::from_raw(id),
        parent: Pid::from_raw(fields[1].parse().ok()?),
        is_busy: matches!(fields[0], "R" | "D"),
        cpu_time: Duration::from_secs_f64(ticks / sysconf(SysconfVar::CLK_TCK).ok()?? as f64),
    })
}

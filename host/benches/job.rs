//! Measurements of memory, which need a process that earlier sections have left nothing in.

use std::process::Command;

use crate::sections::{endurance, large_events};

const FLAG: &str = "--job";

/// This program again, to do only the job `name`.
pub fn command(name: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([FLAG, name]);
    command
}

/// Whether this process was started by [`command`], and has now done its job.
pub fn run_if_asked() -> bool {
    let mut args = std::env::args().skip(1);
    if args.next().as_deref() != Some(FLAG) {
        return false;
    }
    match args.next().as_deref() {
        Some(endurance::JOB) => endurance::job(),
        Some(large_events::JOB) => large_events::job(),
        unknown => panic!("there is no job {unknown:?}"),
    }
    true
}

//! The shell.

use crate::process::{Outcome, Process, Stop};

pub async fn run(_: &mut Process) -> Outcome {
    Err(Stop::Lacks("a shell".into()))
}

//! Native programs for a guest: the grant is checked here, and [`Programs`](crate::Programs) does the rest.

use std::io;
use std::path::Path;
use std::sync::atomic::Ordering;

use hookcell_core::grant::{Limit, ProgramPattern, Refusal, Refused, Remedy};
use hookcell_core::text;

use super::Program;
use super::state::ComponentState;
use crate::process::Stop;

/// Why a program gave no output. The refusals have the details.
pub(super) enum NotRun {
    Denied,
    NotFound,
    Failed,
}

impl ComponentState {
    /// Returns the exit code, stdout and stderr.
    pub async fn run_native(
        &mut self,
        argv: &[String],
        cwd: Option<&Path>,
        stdin: Vec<u8>,
    ) -> Result<(u8, Vec<u8>, Vec<u8>), NotRun> {
        let (cell, refusals) = (self.cell.clone(), self.refusals.clone());
        let refuse = |refusal, error| {
            refusals.add(refusal);
            Err(error)
        };
        let name = argv.first().map_or("", String::as_str);
        let program = Refusal::of(Refused::Program(text::excerpt(name, 200)));
        if !cell.grant.capabilities.exec.iter().any(|pattern| pattern.matches(argv)) {
            // No `exec` grant would let a script run a file in the project.
            let (project, is_script) = (cell.files.project(), matches!(cell.program, Program::Script { .. }));
            if is_script && name.contains('/') && project.join(name).starts_with(project) {
                return refuse(
                    program.which("is a program of the project's").unless(Remedy::Native),
                    NotRun::Denied,
                );
            }
            let pattern: Vec<_> = argv.iter().take(16).map(|word| text::excerpt(word, 100)).collect();
            let refusal = match ProgramPattern::try_from(pattern.clone()) {
                Ok(pattern) => program.unless_granted(|wanted| wanted.exec.push(pattern)),
                Err(why) => {
                    program.which(&format!(r#""exec": {} cannot allow: {why}"#, serde_json::json!([pattern])))
                }
            };
            return refuse(refusal, NotRun::Denied);
        }
        let limits = cell.grant.limits;
        if self.programs_run.fetch_add(1, Ordering::Relaxed) >= limits.count(Limit::Requests) {
            return refuse(Refusal::over(Limit::Requests, limits), NotRun::Denied);
        }

        let finished = match cell.programs.run(argv, cwd, stdin.into(), limits.count(Limit::OutputKb)).await {
            Ok(finished) => finished,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return refuse(program.which("is not installed outside the project"), NotRun::NotFound);
            }
            Err(error) => return refuse(program.which(&format!("could not start: {error}")), NotRun::Failed),
        };
        let code = match finished.stop {
            Stop::Exited(code) => code,
            Stop::Signalled(signal) => 128 + signal,
            Stop::TooMuchOutput => {
                let refusal =
                    Refusal::over(Limit::OutputKb, limits).which(&format!("{} printed", text::quoted(name)));
                return refuse(refusal, NotRun::Failed);
            }
            Stop::TimedOut | Stop::Paused => return Err(NotRun::Failed),
        };
        Ok((code as u8, finished.stdout, finished.stderr))
    }
}

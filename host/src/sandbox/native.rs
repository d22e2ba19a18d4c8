//! Native programs for a guest: the grant is checked here, and [`Programs`](crate::programs::Programs) does the rest.

use std::io;
use std::path::Path;
use std::sync::atomic::Ordering;

use super::Refusal;
use super::state::ComponentState;
use crate::process::Stop;
use crate::text;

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
        let (profile, refusals) = (self.profile.clone(), self.refusals.clone());
        let refuse = |refusal, error| {
            refusals.add(refusal);
            Err(error)
        };
        let name = text::quoted(argv.first().map_or("", String::as_str));
        let granted = profile.granted.exec.iter().any(|pattern| pattern.matches(argv));
        let Some(programs) = profile.programs.as_ref().filter(|_| granted) else {
            if argv.first().is_some_and(|program| programs_own(program, &profile)) {
                return refuse(
                    Refusal::native_only(format!("running {name}, a program of the project's")),
                    NotRun::Denied,
                );
            }
            let pattern: Vec<_> = argv.iter().take(16).map(|word| text::excerpt(word, 100)).collect();
            return refuse(
                Refusal::for_lack_of(format!("running {name}"), "exec", [pattern]),
                NotRun::Denied,
            );
        };
        let limits = profile.limits;
        if self.programs_run.fetch_add(1, Ordering::Relaxed) >= limits.requests {
            let what = format!("more than {} programs", limits.requests);
            return refuse(Refusal::over_limit(what, "requests", limits.requests), NotRun::Denied);
        }

        let finished = match programs.run(argv, cwd, stdin.into(), limits.output).await {
            Ok(finished) => finished,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let what = format!("running {name}, which is not installed outside the project");
                return refuse(Refusal::for_good(what), NotRun::NotFound);
            }
            Err(_) => return Err(NotRun::Failed),
        };
        let code = match finished.stop {
            Stop::Exited(code) => code,
            Stop::Signalled(signal) => 128 + signal,
            Stop::TooMuchOutput => {
                let kib = limits.output >> 10;
                let what = format!("more than {kib} KiB of output from {name}");
                return refuse(Refusal::over_limit(what, "outputKb", kib), NotRun::Failed);
            }
            Stop::TimedOut | Stop::Paused => return Err(NotRun::Failed),
        };
        Ok((code as u8, finished.stdout, finished.stderr))
    }
}

/// Whether a script names a file in the project, which no `exec` grant would let it run.
fn programs_own(program: &str, profile: &super::Profile) -> bool {
    profile.script.is_some()
        && program.contains('/')
        && profile.files.project().join(program).starts_with(profile.files.project())
}

//! The `programs` import: the grant is checked here, and [`Programs`](crate::programs::Programs) does the rest.

use std::io;

use super::wit::programs::{Error, Host, Output};
use crate::process::Stop;
use crate::sandbox::Refusal;
use crate::sandbox::state::ComponentState;
use crate::text;

impl Host for ComponentState {
    async fn run(&mut self, argv: Vec<String>, stdin: Vec<u8>) -> Result<Output, Error> {
        let (profile, refusals) = (self.profile.clone(), self.refusals.clone());
        let refuse = |refusal, error| {
            refusals.add(refusal);
            Err(error)
        };
        let name = text::quoted(argv.first().map_or("", String::as_str));
        let granted = profile.granted.exec.iter().any(|pattern| pattern.matches(&argv));
        let Some(programs) = profile.programs.as_ref().filter(|_| granted) else {
            let pattern: Vec<_> = argv.iter().take(16).map(|word| text::excerpt(word, 100)).collect();
            return refuse(Refusal::for_lack_of(format!("running {name}"), "exec", [pattern]), Error::Denied);
        };
        let limits = profile.limits;
        if self.programs_run == limits.requests {
            return refuse(
                Refusal::over_limit(
                    format!("more than {} programs", limits.requests),
                    "requests",
                    limits.requests,
                ),
                Error::Denied,
            );
        }
        self.programs_run += 1;

        let finished = match programs.run(&argv, stdin.into(), limits.output).await {
            Ok(finished) => finished,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return refuse(
                    Refusal::for_good(format!("running {name}, which is not installed outside the project")),
                    Error::NotFound,
                );
            }
            Err(_) => return Err(Error::Failed),
        };
        let exit_code = match finished.stop {
            Stop::Exited(code) => code,
            Stop::Signalled(signal) => 128 + signal,
            Stop::TooMuchOutput => {
                let kib = limits.output >> 10;
                return refuse(
                    Refusal::over_limit(
                        format!("more than {kib} KiB of output from {name}"),
                        "outputKb",
                        kib,
                    ),
                    Error::Failed,
                );
            }
            Stop::TimedOut | Stop::Paused => return Err(Error::Failed),
        };
        Ok(Output { exit_code: exit_code as u8, stdout: finished.stdout, stderr: finished.stderr })
    }
}

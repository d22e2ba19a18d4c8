//! The `command` kind, run natively.

use std::io;
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;
use tokio::net::UnixStream;
use tokio::process::Command;
use tokio::time::Instant;

use hookcell_core::run::{End, Run};

use super::{Job, Started, questions};
use hookcell_core::config::{CommandHook, Shell};
use hookcell_core::grant::Authority;
use hookcell_core::protocol::{Quirks, json};
use hookcell_core::{files, lint, text};
use hookcell_sandbox::process::{CHANNEL_FD, Process, Stop};

/// Each of stdout and stderr, plus twice the event for a hook that rewrites it.
const MAX_OUTPUT_BYTES: usize = 16 << 20;
const MAX_EXPORTS_BYTES: u64 = 1 << 20;
/// What the report keeps of output that went over the limit.
const KEPT_ON_OVERFLOW: usize = 64 << 10;
const UNLIMITED: Duration = Duration::from_secs(365 * 86_400);

pub(super) const ENV_FILE: &str = "CLAUDE_ENV_FILE";
const ASK_FD: &str = "HOOKCELL_ASK_FD";

pub(super) async fn run(job: &Job, hook: &CommandHook, authority: Authority) -> Started {
    let mut started = match Running::start(job, hook, authority) {
        Ok(running) => running.finish_or_detach(job).await,
        Err(cause) => Started::Over(End::Failed(cause).into()),
    };
    if let Started::Over(run) = &mut started {
        explain(job, hook, run);
    }
    started
}

fn explain(job: &Job, hook: &CommandHook, run: &mut Run) {
    // Parsing the command is worth it only when there is something to explain.
    let troubled = match run.end {
        End::Exited(2) => lint::is_missing_file_message(&run.stderr),
        End::Exited(code) => code != 0,
        _ => matches!(run.end, End::Failed(_)),
    };
    if troubled || lint::unset_variable(&hook.command).is_some() {
        let problems = lint::command(job.hook(), hook, &job.services.places, &job.services.env);
        run.hints.extend(problems.into_iter().map(|problem| problem.message));
    }
}

struct Running {
    process: Process,
    env_file: Option<NamedTempFile>,
    output_limit: usize,
    questions: Option<UnixStream>,
}

impl Running {
    fn start(job: &Job, hook: &CommandHook, authority: Authority) -> Result<Self, String> {
        let mut command = command(job, hook)?;
        if authority == Authority::Approval {
            // Python would run the repository's `__pycache__` in place of the sources that were approved.
            let cache = job.services.places.cache.as_deref().unwrap_or(Path::new("/dev/null"));
            command.env("PYTHONPYCACHEPREFIX", cache.join("python"));
        }
        let program = text::quoted(&command.as_std().get_program().to_string_lossy());
        let start = || {
            let env_file = env_file(job, &mut command)?;
            if let Some(data) = job.hook().source.plugin.as_ref().and_then(|plugin| plugin.data.as_ref()) {
                std::fs::create_dir_all(data)?;
            }
            let event = job.hook().view_of(&job.event, &job.services.places.project);
            let output_limit = MAX_OUTPUT_BYTES + 2 * event.json().len();
            let can_ask = job.services.embedder.user.is_some() && !job.hook().handler.runs_in_background();
            let (questions, channel) = can_ask.then(questions::channel).transpose()?.unzip();
            command.envs(can_ask.then(|| (ASK_FD, CHANNEL_FD.to_string())));
            let process = Process::spawn(command, event.bytes(), output_limit, channel)?;
            io::Result::Ok(Self { process, env_file, output_limit, questions })
        };
        start().map_err(|error| format!("could not start {program}: {error}"))
    }

    async fn finish_or_detach(mut self, job: &Job) -> Started {
        let handler = &job.hook().handler;
        if handler.runs_in_background() {
            let timeout = if handler.options.async_rewake { job.timeout() } else { UNLIMITED };
            return Started::Over(self.finish(timeout).await);
        }
        let timeout = job.timeout();
        let mut announced = None;
        let stop = self.process.run(Instant::now() + timeout, |stdout| {
            announced = announces_async(stdout);
            announced.is_some()
        });
        let stop = tokio::select! {
            stop = stop => stop,
            never = questions::serve(job, self.questions.take()) => match never {},
        };
        match (stop, announced) {
            (Stop::Paused, Some(timeout)) => Started::InBackground(Box::pin(self.finish(timeout))),
            (stop, _) => Started::Over(self.into_run(stop, timeout)),
        }
    }

    async fn finish(mut self, timeout: Duration) -> Run {
        let stop = self.process.run(Instant::now() + timeout, |_| false).await;
        self.into_run(stop, timeout)
    }

    fn into_run(mut self, stop: Stop, timeout: Duration) -> Run {
        let (mut stdout, mut stderr) = self.process.take_output();
        let end = match stop {
            Stop::Exited(code) => End::Exited(code),
            Stop::Signalled(signal) => End::Failed(format!("it was ended by signal {signal}")),
            Stop::TimedOut | Stop::Paused => End::TimedOut(timeout),
            Stop::TooMuchOutput => {
                stdout.truncate(KEPT_ON_OVERFLOW);
                stderr.truncate(KEPT_ON_OVERFLOW);
                End::Failed(format!(
                    "it was stopped after more than {} MiB of output; print less",
                    self.output_limit >> 20
                ))
            }
        };
        let mut run = Run::from(end).with_output(&stdout, &stderr);
        self.env_file.iter().for_each(|file| read_exports(file.path(), &mut run));
        run
    }
}

/// By path, since a hook may have replaced the file.
pub(super) fn read_exports(path: &Path, run: &mut Run) {
    match files::read_ambient(path, MAX_EXPORTS_BYTES) {
        Ok(bytes) if bytes.is_empty() => {}
        Ok(bytes) => run.exports = Some(String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) => run.hints.push(format!("its {ENV_FILE} is ignored: {error}")),
    }
}

/// The time that a first line of `{"async": true}` asks for.
fn announces_async(stdout: &[u8]) -> Option<Duration> {
    let line = stdout[..stdout.len().min(256)].split(|byte| *byte == b'\n').next()?;
    let line: serde_json::Value = serde_json::from_str(json::without_bom(str::from_utf8(line).ok()?)).ok()?;
    let timeout = json::whole_number(&line["asyncTimeout"]).map_or(UNLIMITED, Duration::from_millis);
    (line["async"] == true).then_some(timeout.min(UNLIMITED))
}

fn command(job: &Job, hook: &CommandHook) -> Result<Command, String> {
    let project = &job.services.places.project;
    // In shell form the paths travel only as variables, so they never become code.
    let (program, args) = match (&hook.args, hook.shell) {
        (Some(args), _) => {
            let expand = |text: &String| job.hook().expand(text, project);
            (expand(&hook.command), args.iter().map(expand).collect())
        }
        (None, _) if hook.command.contains("${user_config.") => {
            return Err(lint::USER_CONFIG_IN_SHELL.to_owned());
        }
        (None, shell) => {
            let (program, flags): (_, &[_]) = match shell {
                None => ("/bin/sh", &["-c"]),
                Some(Shell::Bash) => ("bash", &["-c"]),
                Some(Shell::Powershell) => ("pwsh", &["-NoProfile", "-NonInteractive", "-Command"]),
            };
            (
                program.to_owned(),
                flags.iter().map(|flag| flag.to_string()).chain([hook.command.clone()]).collect::<Vec<_>>(),
            )
        }
    };

    let mut command = Command::new(program);
    command.args(args).current_dir(job.cwd());
    let withheld = |name: &str| {
        name.starts_with("OTEL_") || name.starts_with("CLAUDE_PLUGIN_") || [ENV_FILE, ASK_FD].contains(&name)
    };
    command
        .env_clear()
        .envs(job.services.env.0.iter().filter(|(name, _)| !name.to_str().is_some_and(withheld)));
    command.envs(job.policy.config.variables.iter().filter(|_| !job.hook().source.is_policy()));
    command.envs(job.hook().path_variables(project));
    if let Some(level) = job.event.get("effort").and_then(|effort| effort["level"].as_str()) {
        command.env("CLAUDE_EFFORT", text::excerpt(level, 64));
    }
    command.envs(job.hook().option_variables());
    Ok(command)
}

/// Each hook gets a file of its own, so that their lines fold in configuration order.
fn env_file(job: &Job, command: &mut Command) -> io::Result<Option<NamedTempFile>> {
    if !job.event.traits().has(Quirks::ENV_FILE) {
        return Ok(None);
    }
    let file = NamedTempFile::with_prefix("hookcell-env-")?;
    command.env(ENV_FILE, file.path());
    Ok(Some(file))
}

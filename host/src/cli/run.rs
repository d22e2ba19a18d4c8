//! `hookcell run`: one event in, one answer out.

use std::fs::OpenOptions;
use std::io::{self, IsTerminal, Read, Write};
use std::time::Duration;

use crate::{Event, EventKind, Host, Outcome};
use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::agents::bridge::PATIENCE_SECONDS;
use crate::agents::claude::presence::{Presence, WRAPPED};
use crate::agents::claude::{self, as_unwrapped, managed};
use crate::agents::process::Caller;
use crate::agents::{self, Agent};
use crate::cli::project::Project;
use crate::cli::record::Recordings;
use crate::cli::supervisor::{self, Role};
use crate::gate::{self, Ending};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell run < event.json
  hookcell fire Stop --print | hookcell run --json --settings hooks.json")]
pub struct Args {
    #[command(flatten)]
    project: Project,

    #[command(flatten)]
    gate: gate::Args,

    /// Trust the project for this call: its hooks get all they ask for, native code included
    #[arg(long)]
    trust: bool,

    /// Print a report of every hook, and exit 0, instead of answering as a hook
    #[arg(long)]
    json: bool,

    /// How long the agent waits for this command, if less than the event's default
    #[arg(long, value_name = "SECONDS")]
    agent_timeout: Option<u32>,

    /// With --bridge, the agent's own name for the event
    #[arg(long, value_name = "NAME", requires = "bridge")]
    event: Option<String>,

    /// What to do about `asyncRewake` hooks, when the agent has a handler just for them
    #[arg(long, hide = true)]
    rewaking: Option<Rewaking>,

    /// The process id of the agent that calls an installed bridge
    #[arg(long, hide = true)]
    agent: Option<String>,

    /// The process id of the agent that calls `wrap`'s bridge
    #[arg(long, hide = true)]
    wrapped_agent: Option<String>,

    /// The bridge is a managed one, so the user's folders are those that the agent started with
    #[arg(long, hide = true, requires = "agent")]
    for_any_user: bool,

    /// See `supervisor::RESTARTED`
    #[arg(long, hide = true)]
    supervising: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Rewaking {
    Skip,
    /// Wait for them, and answer as one such hook.
    Only,
}

impl Args {
    /// Whether Claude Code's bridge has been called by another agent, or is an installed one in a session that has `wrap`'s. A managed one is the only one that runs.
    fn stands_down(&mut self, event: &Event) -> Result<bool> {
        if self.project.bridge.is_some() && claude::is_anothers(event) {
            return Ok(true);
        }
        let Some(agent) = self.agent.as_ref().or(self.wrapped_agent.as_ref()) else { return Ok(false) };
        let wrapped = std::env::var(WRAPPED).ok();
        if self.for_any_user {
            managed::variables_of(agent.parse()?)
                .iter()
                .for_each(|(name, value)| self.project.fix(name, value));
            return Ok(false);
        } else if self.agent.is_some() && self.agent == wrapped {
            return Ok(true);
        }
        let Some(data) = self.project.places(event.str("cwd")).ok().and_then(|places| places.data) else {
            return Ok(false);
        };
        let presence = Presence::of(&data, agent, event);
        if self.wrapped_agent.is_some() {
            presence.mark();
            return Ok(false);
        }
        let may_come = wrapped.is_some() && event.kind() == EventKind::SessionStart;
        Ok(presence.is_marked_within(Duration::from_millis(if may_come { 300 } else { 0 })))
    }
}

pub fn run(args: Args) -> Result<u8> {
    let job = args.gate.job.clone();
    // The event is refused in any case, and a job whose record is gone has failed.
    hear_and_answer(args).inspect_err(|error| drop(job.map(|job| gate::note(&job, &Ending::failed(error)))))
}

fn hear_and_answer(mut args: Args) -> Result<u8> {
    let agent = args.project.bridge.unwrap_or(agents::CLAUDE);
    let places = || Ok(args.project.places(None)?);
    let (caller, input) = args.supervising.then(supervisor::resume).transpose()?.unzip();
    let input = input.map_or_else(read_stdin, Ok).context("stdin")?;
    let copy = supervisor::Input::of(&input);
    let mut parts = agent.hear(input, args.event.as_deref(), places).context("stdin")?;
    if args.project.other_agent().is_none() {
        if args.stands_down(&parts.first)? {
            return Ok(0);
        } else if args.wrapped_agent.is_some()
            || (args.project.bridge.is_some() && std::env::var_os(WRAPPED).is_some())
        {
            parts.first = as_unwrapped(parts.first);
        }
    }
    let event = parts.first.clone();
    let gate = args.gate.open(|| args.project.locate(event.str("cwd")))?;
    let builder = gate.apply(args.project.builder(args.trust, event.str("cwd"))).audit(true);
    let builder = match args.rewaking {
        Some(Rewaking::Skip) => builder.filter(|hook| hook["asyncRewake"] != true),
        Some(Rewaking::Only) => {
            return rewake(&builder.filter(|hook| hook["asyncRewake"] == true).build()?, event);
        }
        None => builder,
    };
    let timeout = args.agent_timeout.map(|seconds| Duration::from_secs(seconds.into()));
    let host = timeout.into_iter().fold(builder, crate::HostBuilder::agent_timeout).build()?;

    if caller.is_none()
        && let Some(Err(error)) = Recordings::of(&host).map(|recordings| recordings.keep(&event))
    {
        writeln!(io::stderr(), "hookcell: cannot record the event: {error}")?;
    }

    let may_outlive =
        caller.is_some() || [&event].into_iter().chain(&parts.rest).any(|event| host.may_outlive(event));
    let dispatch = async {
        let Some(_) = agent.speech() else { return Ok(host.dispatch_parts(parts).await) };
        let patience = Duration::from_secs(PATIENCE_SECONDS - 10);
        tokio::time::timeout(patience, host.dispatch_parts(parts)).await.context("the hooks took too long")
    };
    let code = if may_outlive {
        let caller =
            match caller.map_or_else(|| supervisor::split(copy), |caller| Ok(Role::Supervisor(caller)))? {
                Role::Front(code) => {
                    // The job's folder is the supervisor's to remove.
                    std::mem::forget(gate);
                    return Ok(code);
                }
                Role::Supervisor(caller) => caller,
            };
        crate::standalone::runtime()?.block_on(async {
            let outcome = caller.unless_gone(dispatch).await??;
            caller.release(answer(&outcome, agent, &args)?)?;
            host.background_idle().await;
            anyhow::Ok(0)
        })?
    } else {
        let runtime = crate::standalone::runtime()?;
        let outcome = runtime.block_on(dispatch)?;
        runtime.shutdown_background();
        answer(&outcome, agent, &args)?
    };
    // Unmapping compiled code piece by piece is slower than exiting.
    std::mem::forget(host);
    Ok(code)
}

fn rewake(host: &Host, event: Event) -> Result<u8> {
    let mut results = host.background_results();
    let outcome = crate::standalone::runtime()?.block_on(async {
        let outcome = host.dispatch(event.clone()).await;
        host.background_idle().await;
        outcome
    });
    let (mut verdicts, mut wakes) = (Vec::new(), Vec::new());
    while let Ok(mut result) = results.try_recv() {
        wakes.extend(result.rewake.take());
        verdicts.push(result.into_verdict());
    }
    // They leave as one answer, so they share the room of one.
    let later = hookcell_core::outcome::fold(event.clone(), verdicts);
    let context: Vec<_> =
        outcome.additional_context().chain(later.additional_context()).map(str::to_owned).collect();
    let mut messages = outcome.notices().to_vec();
    messages.extend(later.system_messages().map(str::to_owned).chain(later.warnings().iter().cloned()));
    if !wakes.is_empty() {
        writeln!(io::stderr(), "{}", [wakes, context].concat().join("\n\n"))?;
        return Ok(2);
    }
    let mut answer = json!({});
    if !context.is_empty() {
        answer["hookSpecificOutput"] =
            json!({"hookEventName": event.name(), "additionalContext": context.join("\n\n")});
    }
    if !messages.is_empty() {
        answer["systemMessage"] = messages.join("\n").into();
    }
    writeln!(io::stdout(), "{answer}")?;
    Ok(0)
}

pub(super) fn read_stdin() -> Result<Vec<u8>> {
    ensure!(!io::stdin().is_terminal(), "expected an event; pipe one in, as in `hookcell run < event.json`");
    let mut bytes = Vec::new();
    io::stdin().take(Event::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn answer(outcome: &Outcome, agent: &'static dyn Agent, args: &Args) -> Result<u8> {
    let (mut output, ending) = (agent.answer(outcome), Ending::of(outcome));
    match (&args.gate.job, &ending) {
        (Some(job), Some(ending)) => gate::note(job, ending).context("cannot add to the job's record")?,
        (None, Some(stopped @ Ending::Stopped(_))) if args.project.wrapped => tell_headless(stopped),
        // With no agent to stop, the exit code is all that a job goes by.
        (None, Some(ending)) if args.project.bridge.is_none() && args.gate.is_on() => {
            if let Some((_, message)) = ending.failure().filter(|_| !matches!(ending, Ending::Held(_))) {
                (output.exit_code, output.stderr) = (2, format!("hookcell: {message}\n"));
            }
        }
        _ => {}
    }
    if let Err(error) = pass_on_exports(outcome) {
        output.stderr += &format!("hookcell: cannot write to CLAUDE_ENV_FILE: {error}\n");
    }
    if args.json {
        writeln!(io::stdout(), "{}", serde_json::to_string(outcome)?)?;
        return Ok(0);
    }
    io::stdout().write_all(output.stdout.as_bytes())?;
    io::stderr().write_all(output.stderr.as_bytes())?;
    Ok(output.exit_code)
}

/// An agent with no screen exits as if it had finished.
fn tell_headless(ending: &Ending) {
    let prints =
        |agent: &Caller| agent.arguments().iter().any(|word| ["-p", "--print", "exec"].contains(&&**word));
    if let Some((agent, (_, message))) =
        Caller::find().filter(|agent| !agent.has_terminal() || prints(agent)).zip(ending.failure())
    {
        agent.tell(&format!("hookcell: {message}"));
    }
}

fn pass_on_exports(outcome: &Outcome) -> io::Result<()> {
    let Some(path) = std::env::var_os("CLAUDE_ENV_FILE") else { return Ok(()) };
    outcome.exports().try_for_each(|lines| {
        writeln!(OpenOptions::new().create(true).append(true).open(&path)?, "{}", lines.trim_end())
    })
}

//! `hookcell run`: one event in, one answer out.

use std::fs::OpenOptions;
use std::io::{self, IsTerminal, Read, Write};
use std::time::Duration;

use crate::{Event, EventKind, Host, Outcome};
use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::agents::claude::presence::{Presence, WRAPPED};
use crate::agents::claude::{as_unwrapped, managed};
use crate::cli::project::Project;
use crate::cli::record::Recordings;
use crate::cli::supervisor::{self, Role};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell run < event.json
  hookcell fire Stop --print | hookcell run --json --settings hooks.json")]
pub struct Args {
    #[command(flatten)]
    project: Project,

    /// Trust the project for this call: its hooks get all they ask for, native code included
    #[arg(long)]
    trust: bool,

    /// Print a report of every hook, and exit 0, instead of answering as a hook
    #[arg(long)]
    json: bool,

    /// How long the agent waits for this command, if less than the event's default
    #[arg(long, value_name = "SECONDS")]
    agent_timeout: Option<u32>,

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
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Rewaking {
    Skip,
    /// Wait for them, and answer as one such hook.
    Only,
}

impl Args {
    /// Whether this is an installed bridge in a session that has `wrap`'s. A managed one is the only one that runs.
    fn stands_down(&mut self, event: &Event) -> Result<bool> {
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

pub fn run(mut args: Args) -> Result<u8> {
    let mut event = Event::from_json(read_stdin().context("stdin")?).context("stdin")?;
    if args.stands_down(&event)? {
        return Ok(0);
    } else if args.wrapped_agent.is_some()
        || (args.project.is_bridge() && std::env::var_os(WRAPPED).is_some())
    {
        event = as_unwrapped(event);
    }
    let builder = args.project.builder(args.trust, event.str("cwd")).audit(true);
    let builder = match args.rewaking {
        Some(Rewaking::Skip) => builder.filter(|hook| hook["asyncRewake"] != true),
        Some(Rewaking::Only) => {
            return rewake(&builder.filter(|hook| hook["asyncRewake"] == true).build()?, event);
        }
        None => builder,
    };
    let timeout = args.agent_timeout.map(|seconds| Duration::from_secs(seconds.into()));
    let host = timeout.into_iter().fold(builder, crate::HostBuilder::agent_timeout).build()?;

    if let Some(Err(error)) = Recordings::of(&host).map(|recordings| recordings.keep(&event)) {
        writeln!(io::stderr(), "hookcell: cannot record the event: {error}")?;
    }

    let code = if host.may_outlive(&event) {
        let caller = match supervisor::split()? {
            Role::Front(code) => return Ok(code),
            Role::Supervisor(caller) => caller,
        };
        crate::standalone::runtime()?.block_on(async {
            let outcome = caller.unless_gone(host.dispatch(event)).await?;
            caller.release(answer(&outcome, args.json)?)?;
            host.background_idle().await;
            anyhow::Ok(0)
        })?
    } else {
        let runtime = crate::standalone::runtime()?;
        let outcome = runtime.block_on(host.dispatch(event));
        runtime.shutdown_background();
        answer(&outcome, args.json)?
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

fn answer(outcome: &Outcome, json: bool) -> Result<u8> {
    let mut output = outcome.to_hook_output();
    if let Err(error) = pass_on_exports(outcome) {
        output.stderr += &format!("hookcell: cannot write to CLAUDE_ENV_FILE: {error}\n");
    }
    if json {
        writeln!(io::stdout(), "{}", serde_json::to_string(outcome)?)?;
        return Ok(0);
    }
    io::stdout().write_all(output.stdout.as_bytes())?;
    io::stderr().write_all(output.stderr.as_bytes())?;
    Ok(output.exit_code)
}

fn pass_on_exports(outcome: &Outcome) -> io::Result<()> {
    let Some(path) = std::env::var_os("CLAUDE_ENV_FILE") else { return Ok(()) };
    outcome.exports().try_for_each(|lines| {
        writeln!(OpenOptions::new().create(true).append(true).open(&path)?, "{}", lines.trim_end())
    })
}

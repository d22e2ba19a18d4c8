//! `hookcell fire`: a sample event through the real hooks, and why each did or did not run.

use std::io::Write;

use crate::agents::{self, Agent};
use crate::{EventKind, Outcome, Selection, Status};
use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::samples;
use crate::cli::project::Project;
use crate::cli::record::Recordings;
use crate::cli::style::{BOLD, DIM, WARNING};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell fire PreToolUse tool_input.command='git push --force'
  hookcell fire PostToolUse tool_name=Write tool_input.file_path=Cargo.lock
  hookcell fire Stop stop_hook_active=true --settings hooks.json
  hookcell fire PreToolUse tool_name=Write --as codex
  hookcell fire PostToolUse --recorded
  hookcell fire SessionStart --print > event.json")]
pub struct Args {
    /// The event's name, such as PreToolUse
    #[arg(value_parser = samples::kind)]
    event: EventKind,

    /// Fields to change: PATH=TEXT, or PATH:=JSON. A number or a flag in the sample stays one
    #[arg(value_name = "FIELD")]
    fields: Vec<String>,

    #[command(flatten)]
    project: Project,

    /// Trust the project for this call
    #[arg(long)]
    trust: bool,

    /// Start from the last such event that `hookcell record` kept, or the Nth from last, and not from a sample
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    recorded: Option<usize>,

    /// Send it as this agent would under `wrap`, and show the answer that it gets
    #[arg(long = "as", value_name = "AGENT", value_parser = crate::cli::project::agent())]
    agent: Option<&'static dyn Agent>,

    /// Count this skill as active, so that its own hooks run
    #[arg(long, value_name = "NAME")]
    skill: Vec<String>,

    /// Print the event, and run nothing
    #[arg(long, conflicts_with = "json")]
    print: bool,

    /// Print the report of `run --json`, with a `selection` list added
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    // Not one-shot, so that nothing is remembered of this session.
    let agent = args.agent.unwrap_or(agents::CLAUDE);
    let project = if agent.speech().is_some() { args.project.wrapped_in(agent) } else { args.project };
    let host = project.survey(args.trust).one_shot(false).build()?;
    let tool = args.fields.iter().rev().find_map(|field| field.strip_prefix("tool_name="));
    let mut event = match args.recorded {
        Some(number) => {
            Recordings::of(&host).context("there is no data folder")?.nth_last(args.event, number)?
        }
        None => Value::Object(samples::event(args.event, tool, host.project())?),
    };
    for field in &args.fields {
        set(&mut event, field).with_context(|| format!("cannot set {field:?}"))?;
    }
    let (own, parts) = agent.imitate(event, host.places())?;
    if args.print {
        return crate::cli::print_json(&own).map(|()| 0);
    }

    args.skill.iter().for_each(|skill| host.activate(&parts.first, skill));
    let selection = host.explain(&parts.first);
    let outcome = crate::standalone::runtime()?.block_on(host.dispatch_parts(parts));
    let answer = args.agent.map(|agent| agent.answer(&outcome));
    if args.json {
        let mut report = json!(outcome);
        report["selection"] = json!(selection);
        if let Some(answer) = answer {
            report["answer"] =
                json!({"stdout": answer.stdout, "stderr": answer.stderr, "exit_code": answer.exit_code});
        }
        return crate::cli::print_json(&report).map(|()| 0);
    }
    show(&selection, &outcome)?;
    if let Some(answer) = answer {
        let said = hookcell_core::text::printable(answer.stdout.trim_end());
        writeln!(
            anstream::stdout(),
            "{BOLD}{} gets{BOLD:#}: exit {}, {said}",
            agent.about().title,
            answer.exit_code
        )?;
    }
    Ok(0)
}

fn set(event: &mut Value, field: &str) -> Result<()> {
    let (path, text) = field.split_once('=').context("write PATH=TEXT or PATH:=JSON")?;
    let mut slot = event;
    for key in path.trim_end_matches(':').split('.') {
        if slot.is_null() {
            *slot = json!({});
        }
        slot = match slot {
            Value::Object(fields) => fields.entry(key).or_insert(Value::Null),
            Value::Array(items) => key
                .parse()
                .ok()
                .and_then(|index: usize| items.get_mut(index))
                .context("the list has no such item")?,
            _ => anyhow::bail!("what stands before {key:?} has no fields"),
        };
    }
    let is_json = path.ends_with(':') || !(slot.is_string() || slot.is_null());
    *slot = if is_json { serde_json::from_str(text).context("expected JSON")? } else { text.into() };
    Ok(())
}

fn show(selection: &[Selection], outcome: &Outcome) -> Result<()> {
    let mut out = anstream::stdout().lock();
    if selection.is_empty() {
        writeln!(out, "No hook is configured. To try a hooks file, pass --settings FILE.")?;
    }
    for Selection { id, summary, reason, .. } in selection {
        let Some(hook) = outcome.hooks().iter().find(|hook| hook.id == *id) else {
            writeln!(out, "{DIM}{id} did not run: {reason}{DIM:#}")?;
            continue;
        };
        if let Some(why) = hook.error.as_ref().filter(|_| hook.status == Status::Skipped) {
            writeln!(out, "{BOLD}{id}{BOLD:#} was skipped: {why}\n  {summary}")?;
            continue;
        }
        let status = if hook.background {
            "left for the background".into()
        } else {
            json!(hook.status).as_str().unwrap_or_default().replace('_', " ")
        };
        writeln!(out, "{BOLD}{id}{BOLD:#} {status} in {:.1?}: {reason}\n  {summary}", hook.duration)?;
        let stderr = hookcell_core::text::excerpt(&hook.stderr, 10_000);
        stderr.lines().try_for_each(|line| writeln!(out, "  {DIM}stderr:{DIM:#} {line}"))?;
    }
    outcome
        .warnings()
        .iter()
        .try_for_each(|warning| writeln!(out, "{WARNING}warning{WARNING:#}: {warning}"))?;

    writeln!(out)?;
    for (key, value) in json!(outcome).as_object().into_iter().flatten() {
        let is_unset = value.is_null() || *value == json!([]) || *value == json!(key == "continue");
        if !is_unset
            && !["event", "blocked", "decided_input", "warnings", "notices", "hooks"].contains(&key.as_str())
        {
            writeln!(out, "{BOLD}{key}{BOLD:#}: {}", crate::cli::style::one_line(value))?;
        }
    }
    Ok(())
}

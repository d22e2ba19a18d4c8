//! `hookcell log`: the audit trail.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use hookcell_core::audit::{AuditEntry, Log};
use hookcell_core::repository::main_checkout;
use serde_json::json;

use crate::cli::project::Project;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell log -n 5
  hookcell log --follow
  hookcell log --all --json")]
pub struct Args {
    #[command(flatten)]
    project: Project,

    /// Show every project's entries, not only this one's
    #[arg(long)]
    all: bool,

    /// Show only the last N entries
    #[arg(long, short = 'n', value_name = "N", default_value_t = 50)]
    last: usize,

    /// Show only the entries of the session whose id starts so
    #[arg(long, value_name = "ID")]
    session: Option<String>,

    /// Go on showing entries as they are added
    #[arg(long, short)]
    follow: bool,

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let host = args.project.builder(false, None).discover(false).build()?;
    let (mut tail, mut filter) = (
        Log::of(host.places()).tail(),
        Filter { args: &args, project: host.project(), ours: HashMap::new() },
    );
    let (mut last, mut total) = (VecDeque::new(), 0);
    let keep = |entry| {
        total += 1;
        last.extend(filter.passes(&entry).then_some(entry));
        last.drain(..last.len().saturating_sub(args.last));
    };
    tail.read(keep).context("cannot read the audit log")?;
    if last.is_empty() && !args.json && !args.follow {
        writeln!(io::stdout(), "No entries for this project; {total} for others, which --all shows.")?;
    }
    show(last.make_contiguous(), &args)?;
    if !args.follow {
        return Ok(0);
    }
    loop {
        std::thread::sleep(Duration::from_millis(100));
        let mut entries = Vec::new();
        tail.read(|entry| entries.extend(filter.passes(&entry).then_some(entry)))?;
        show(&entries, &args)?;
    }
}

struct Filter<'a> {
    args: &'a Args,
    project: &'a Path,
    /// A log has many entries and few projects, so each project is looked up on the disk once.
    ours: HashMap<String, bool>,
}

impl Filter<'_> {
    fn passes(&mut self, entry: &AuditEntry) -> bool {
        let is_ours = |name: &String| {
            self.project.to_string_lossy() == *name || main_checkout(Path::new(name)) == self.project
        };
        let is_in_session = |start: &String| entry.session.as_ref().is_some_and(|id| id.starts_with(start));
        (self.args.all || *self.ours.entry(entry.project.clone()).or_insert_with_key(is_ours))
            && self.args.session.as_ref().is_none_or(is_in_session)
    }
}

fn show(entries: &[AuditEntry], args: &Args) -> Result<()> {
    let mut out = io::stdout().lock();
    for entry in entries {
        if args.json {
            writeln!(out, "{}", json!(entry))?;
            continue;
        }
        let word = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        let time = jiff::Timestamp::from_second((entry.time_ms / 1000).try_into()?)?;
        let subject = [args.all.then_some(&entry.project), Some(&entry.event), entry.tool.as_ref()];
        let what = match &entry.approval {
            Some(switched) if matches!(&*entry.event, "Disable" | "Enable") => switched.id.clone(),
            Some(approval) if approval.native => format!("{}, to run natively", approval.id),
            Some(approval) => format!("{}, in the sandbox", approval.id),
            None if entry.halted => format!("{}, and the work ends", word(json!(entry.decision))),
            None => word(json!(entry.decision)),
        };
        writeln!(
            out,
            "{time} {}: {what}{}",
            subject.into_iter().flatten().cloned().collect::<Vec<_>>().join(" "),
            entry.session.as_ref().map(|id| format!(" (session {id})")).unwrap_or_default()
        )?;
        if let Some(added) = entry.approval.as_ref().and_then(|approval| approval.added.as_ref()) {
            writeln!(out, "  with {}", crate::cli::style::one_line(added))?;
        }
        for hook in &entry.hooks {
            let void = if hook.void { ", void" } else { "" };
            let mode = hook
                .mode
                .as_ref()
                .filter(|mode| *mode != "skipped")
                .map(|mode| format!(", {mode}"))
                .unwrap_or_default();
            writeln!(
                out,
                "  {} {} {:.1} ms{mode}{void}",
                hook.id,
                word(json!(hook.status)),
                hook.duration_ms
            )?;
            hook.error.iter().try_for_each(|error| writeln!(out, "    {error}"))?;
            hook.denied.iter().try_for_each(|what| writeln!(out, "    refused {what}"))?;
            hook.dropped_effects
                .iter()
                .try_for_each(|effect| writeln!(out, "    dropped the effect {effect}"))?;
            let layer = hook.layer.as_deref().unwrap_or_default();
            hook.private_writes
                .iter()
                .try_for_each(|path| writeln!(out, "    wrote {path} privately, at {layer}{path}"))?;
        }
    }
    Ok(())
}

//! `hookcell log`: the audit trail.

use std::io::{self, Write};

use anyhow::{Context, Result};
use serde_json::json;

use crate::cli::project::Project;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell log -n 5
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

    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let host = args.project.builder(false, None).discover(false).build()?;
    let mut entries = host.audit_log().context("cannot read the audit log")?;
    let total = entries.len();
    entries.retain(|entry| args.all || host.project().to_string_lossy() == entry.project);
    let mut out = io::stdout().lock();
    if entries.is_empty() && !args.json {
        writeln!(out, "No entries for this project; {total} for others, which --all shows.")?;
    }
    for entry in &entries[entries.len().saturating_sub(args.last)..] {
        if args.json {
            writeln!(out, "{}", json!(entry))?;
            continue;
        }
        let word = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        let time = jiff::Timestamp::from_second((entry.time_ms / 1000).try_into()?)?;
        let subject = [args.all.then_some(&entry.project), Some(&entry.event), entry.tool.as_ref()];
        let what = match &entry.approval {
            Some(approval) if approval.native => format!("{}, to run natively", approval.id),
            Some(approval) => format!("{}, in the sandbox", approval.id),
            None => word(json!(entry.decision)),
        };
        writeln!(
            out,
            "{time} {}: {what}",
            subject.into_iter().flatten().cloned().collect::<Vec<_>>().join(" ")
        )?;
        if let Some(added) = entry.approval.as_ref().and_then(|approval| approval.added.as_ref()) {
            writeln!(out, "  with {}", crate::cli::style::one_line(added))?;
        }
        for hook in &entry.hooks {
            let void = if hook.void { ", void" } else { "" };
            writeln!(out, "  {} {} {:.1} ms{void}", hook.id, word(json!(hook.status)), hook.duration_ms)?;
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
    Ok(0)
}

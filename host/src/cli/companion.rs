//! `hookcell companion` and `hookcell pinned`, which only a wrapped agent calls.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::agents::claude::companion::Companion;
use crate::agents::claude::presence::Presence;
use crate::agents::claude::{Mirror, as_unwrapped};
use crate::agents::pinned::{self, Pinner};
use crate::cli::project::Project;
use crate::edit::merge;
use crate::{Event, EventKind, Trust, edit, gate, standalone};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    project: Project,
    #[command(flatten)]
    gate: gate::Args,
    #[arg(long)]
    launch: PathBuf,
    #[arg(long)]
    wrapped_agent: u32,
    /// Give this part of the instructions
    #[arg(long)]
    part: Option<usize>,
    /// How many handlers share them
    #[arg(long, default_value_t = 1)]
    of: usize,
    /// Refuse the prompt if the agent has dropped `wrap`'s settings
    #[arg(long)]
    verify: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let event = as_unwrapped(Event::from_json(super::run::read_stdin()?)?);
    let (folder, places) = args.project.locate(event.str("cwd"))?;
    if args.verify {
        let presence =
            places.data.as_ref().map(|data| Presence::of(data, &args.wrapped_agent.to_string(), &event));
        if presence.is_some_and(|presence| presence.is_marked_within(Duration::from_secs(5))) {
            return Ok(0);
        }
        let remedy = "find the value that it named in `hookcell trust list`, and revoke that";
        writeln!(
            io::stderr(),
            "hookcell: the agent refused a setting of the project's, and all hooks and rules with it; {remedy}"
        )?;
        return Ok(2);
    }
    let gate = args.gate.open(|| Ok((folder, places.clone())))?;
    let companion = Companion {
        launch: edit::read_json(&args.launch).context("start the agent again, with `hookcell wrap`")?,
        mirror: Mirror(args.launch.with_file_name("")),
        event: &event,
        places: &gate.places(places),
        builder: &|project: &Path| gate.apply(args.project.builder_for(project, false)),
    };
    let mut answer = json!({});
    // When a session starts, the handler of the first part does the rest too.
    if args.part.is_none_or(|index| index == 0 && event.kind() == EventKind::SessionStart) {
        answer = companion.answer(args.wrapped_agent)?.unwrap_or(answer);
    }
    if let Some(index) = args.part {
        companion.instructions(index, args.of)?.iter().for_each(|part| merge(&mut answer, part));
    }
    writeln!(io::stdout(), "{answer}")?;
    Ok(0)
}

#[derive(clap::Args)]
pub struct Pinned {
    digest: String,
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

pub fn pinned(Pinned { digest, command }: Pinned) -> Result<u8> {
    let cwd = std::env::current_dir()?;
    let project = std::env::var_os("CLAUDE_PROJECT_DIR").map_or(cwd.clone(), PathBuf::from);
    let host = standalone::builder(&project, Trust::Untrusted).discover(false).build()?;
    ensure!(
        pinned::digest_of(&Pinner::new(host.places())?.pin(&command, &cwd)) == digest,
        "the code of {command:?} has changed since it was approved; run `hookcell trust`, and start the agent again"
    );
    Err(Command::new(&command[0]).args(&command[1..]).exec())
        .with_context(|| format!("cannot start {:?}", command[0]))
}

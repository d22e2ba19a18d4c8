//! `hookcell record`: keeping a project's real events for a while, so that `fire` can replay them.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use hookcell_core::{digest, files};
use serde_json::Value;

use crate::cli::project::Project;
use crate::cli::tools::step;
use crate::{Event, EventKind, Host};

const MAX_BYTES: u64 = 128 << 20;

#[derive(clap::Args)]
#[command(
    after_help = "An event may hold prompts, file contents and secrets. Only you can read the recordings.

Examples:
  hookcell record                          Keep this project's events for an hour
  hookcell fire PreToolUse --recorded      Replay the last one of that name
  hookcell record --stop                   Stop, and delete them"
)]
pub struct Args {
    #[command(flatten)]
    project: Project,

    /// How long to go on
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..=1440))]
    minutes: u32,

    /// Stop recording, and delete what was recorded
    #[arg(long, conflicts_with = "minutes")]
    stop: bool,
}

pub struct Recordings(PathBuf);

impl Recordings {
    /// A repository's worktrees share them.
    pub fn of(host: &Host) -> Option<Self> {
        let checkout = hookcell_core::repository::main_checkout(host.places().root());
        let name = digest::sha256(checkout.as_os_str().as_encoded_bytes());
        Some(Self(host.places().data.as_ref()?.join("recordings-v1").join(&name[..32])))
    }

    /// Its time of change is when recording ends.
    fn switch(&self) -> PathBuf {
        self.0.with_extension("until")
    }

    pub fn keep(&self, event: &Event) -> io::Result<()> {
        let (now, until) = (SystemTime::now(), self.switch().metadata().and_then(|switch| switch.modified()));
        if until.is_ok_and(|until| now < until) && event.kind() != EventKind::Unknown {
            let nanos = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
            files::write_private(
                &self.0.join(format!("{}-{nanos}.json", event.name())),
                event.json().as_bytes(),
            )?;
            files::prune(&self.0, MAX_BYTES);
        }
        Ok(())
    }

    /// The newest is 1.
    pub fn nth_last(&self, kind: EventKind, number: usize) -> Result<Value> {
        let all = self.0.read_dir().into_iter().flatten().flatten();
        let named = all.filter(|entry| entry.file_name().to_string_lossy().starts_with(&format!("{kind}-")));
        let mut paths = Vec::from_iter(named.map(|entry| entry.path()));
        paths.sort();
        let missing = || {
            format!(
                "{} {kind} events are recorded; run `hookcell record`, and then use the agent",
                paths.len()
            )
        };
        crate::edit::read_json(paths.iter().rev().nth(number.wrapping_sub(1)).with_context(missing)?)
    }
}

pub fn run(args: Args) -> Result<u8> {
    let host = args.project.builder(false, None).discover(false).build()?;
    let recordings =
        Recordings::of(&host).context("there is no data folder; point XDG_DATA_HOME outside the project")?;
    files::private_dir(&recordings.0)?;
    let switch = std::fs::File::create(recordings.switch())?;
    if args.stop {
        std::fs::remove_file(recordings.switch()).and_then(|()| std::fs::remove_dir_all(&recordings.0))?;
        step("Deleted", "this project's recordings")?;
    } else {
        switch.set_modified(SystemTime::now() + Duration::from_mins(args.minutes.into()))?;
        step(
            "Recording",
            format_args!("whole events, for {} minutes, in {}", args.minutes, recordings.0.display()),
        )?;
    }
    Ok(0)
}

//! One job's folder: the state of its hooks, which starts empty, and what became of its events.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use hookcell_core::places::Places;
use hookcell_core::{files, text};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::{EventKind, Outcome, Status};

/// A killed job leaves its folder behind.
const KEPT_FOR: Duration = Duration::from_secs(7 * 86_400);
const ENDINGS: &str = "endings.jsonl";

pub enum Job {
    /// It goes when this process ends.
    Begun(TempDir),
    Joined(PathBuf),
}

/// How the job would have ended, had it ended with one event. The reasons are safe to print.
#[derive(Serialize, Deserialize)]
pub enum Ending {
    Finished,
    /// A hook would not let the agent finish. A later event may.
    Held(String),
    Stopped(String),
    Void(String),
}

impl Ending {
    pub fn of(outcome: &Outcome) -> Option<Self> {
        let reason = outcome.stop_reason().or(outcome.reason()).unwrap_or("it gave no reason");
        // After too many refusals the agent is let go, and then only the hook's own report has one.
        let blocking = outcome.hooks().iter().find(|hook| hook.status == Status::Blocking);
        match outcome.failure() {
            Some(why) => Some(Self::Void(line(&[&[why.to_owned()], outcome.warnings()].concat().join("; ")))),
            None if outcome.ends_the_work() => Some(Self::Stopped(line(reason))),
            None if outcome.event().kind() != EventKind::Stop => None,
            None => Some(blocking.map_or(Self::Finished, |hook| Self::Held(hook.id.clone()))),
        }
    }

    pub fn failed(error: &anyhow::Error) -> Self {
        Self::Void(line(&format!("hookcell could not answer: {error:#}")))
    }

    /// The exit code and the message, unless it finished.
    pub fn failure(&self) -> Option<(u8, String)> {
        match self {
            Self::Finished => None,
            Self::Held(id) => Some((3, format!("the run ended though the hook {id} refused to let it"))),
            Self::Stopped(why) => Some((3, format!("a hook stopped the run: {why}"))),
            Self::Void(why) => Some((4, format!("the job has failed, since {why}"))),
        }
    }
}

fn line(text: &str) -> String {
    text::excerpt(text, 1000).replace('\n', " ")
}

/// Adds to the record of the job in `folder`.
pub fn note(folder: &Path, ending: &Ending) -> io::Result<()> {
    let line = serde_json::to_string(ending)? + "\n";
    OpenOptions::new().append(true).open(folder.join(ENDINGS))?.write_all(line.as_bytes())
}

impl Job {
    pub(super) fn begin(places: &Places) -> Result<Self> {
        let all = places
            .data
            .as_ref()
            .context("there is no data folder; point XDG_DATA_HOME outside the project")?
            .join("jobs-v1");
        let begin = || {
            files::private_dir(&all)?;
            files::clear_unused(&all, KEPT_FOR);
            let folder = tempfile::tempdir_in(&all)?;
            fs::write(folder.path().join(ENDINGS), "").map(|()| Self::Begun(folder))
        };
        begin().with_context(|| format!("cannot make a folder in {}", all.display()))
    }

    pub fn folder(&self) -> &Path {
        match self {
            Self::Begun(folder) => folder.path(),
            Self::Joined(folder) => folder,
        }
    }

    /// The first void run, or else the first stop, or else the last word on finishing.
    pub fn ending(&self) -> Result<Ending> {
        let record = fs::read(self.folder().join(ENDINGS)).context("the job's record is gone")?;
        let mut worst = Ending::Finished;
        for ending in serde_json::Deserializer::from_slice(&record).into_iter() {
            worst = match (worst, ending.context("the job's record is damaged")?) {
                (void @ Ending::Void(_), _) | (_, void @ Ending::Void(_)) => void,
                (stopped @ Ending::Stopped(_), _) => stopped,
                (_, latest) => latest,
            };
        }
        Ok(worst)
    }
}

//! The audit trail: decisions, refusals and timings, and nothing that an event or a hook said.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::protocol::{Decision, Event};
use crate::run::Status;
use crate::{files, text};

/// The log is two files of about this size: the current one and the one before it.
const MAX_FILE_BYTES: u64 = 2 << 20;
const FILES: [&str; 2] = ["previous.jsonl", "current.jsonl"];

/// One event that had hooks, or one change to approvals. Its texts are safe to print.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditEntry {
    /// The version of this format.
    pub version: u32,
    /// Milliseconds since the Unix epoch.
    pub time_ms: u64,
    /// The project's real path.
    pub project: String,
    /// The name of the event, or `Approve`, `Revoke`, `Disable` or `Enable`.
    pub event: String,
    /// The id of the event's session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The name of the tool, for an event about one.
    pub tool: Option<String>,
    /// What the hooks decided.
    pub decision: Decision,
    /// Each hook that matched.
    pub hooks: Vec<AuditedHook>,
    /// The approval that was given or revoked, or the hook that was switched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<AuditedApproval>,
}

/// The approval in an [`AuditEntry`]. Its paths and grants are raw: print them as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditedApproval {
    /// The hook's id.
    pub id: String,
    /// Whether it lets the hook out of the sandbox.
    pub native: bool,
    /// The `capabilities` and `limits` that it adds to the hook's entry.
    pub added: Option<Value>,
    /// The SHA-256 of each file of the hook's code, by path.
    pub code: BTreeMap<String, String>,
}

/// One hook in an [`AuditEntry`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditedHook {
    /// Its id.
    pub id: String,
    /// How it ended.
    pub status: Status,
    /// Why it failed or was skipped, up to where that would quote the hook or the event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Whether its run was void.
    #[serde(default)]
    pub void: bool,
    /// Whether it ran a program in the jail.
    #[serde(default)]
    pub jailed: bool,
    /// How long it took.
    pub duration_ms: f64,
    /// The first accesses that it was refused.
    pub denied: Vec<String>,
    /// The effects that were dropped from its answer.
    pub dropped_effects: Vec<String>,
    /// The first paths that it wrote only in its `layer`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private_writes: Vec<String>,
    /// The folder that mirrors `/` and holds those writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
}

fn folder(data: &Path) -> PathBuf {
    data.join("audit")
}

pub(crate) fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

impl AuditEntry {
    fn new(project: &Path, event: &str) -> Self {
        Self {
            version: 1,
            time_ms: now_ms(),
            project: text::printable(&project.to_string_lossy()),
            event: one_line(event),
            session: None,
            tool: None,
            decision: Decision::None,
            hooks: Vec::new(),
            approval: None,
        }
    }

    #[doc(hidden)]
    pub fn of_event(project: &Path, event: &Event, decision: Decision, hooks: Vec<AuditedHook>) -> Self {
        Self {
            session: event.str("session_id").map(one_line),
            tool: event.str("tool_name").map(one_line),
            decision,
            hooks,
            ..Self::new(project, event.name())
        }
    }

    pub(crate) fn of_approval(project: &Path, change: &str, approval: AuditedApproval) -> Self {
        Self { approval: Some(approval), ..Self::new(project, change) }
    }

    pub(crate) fn of_consent(project: &Path, change: &str, id: &str, code: BTreeMap<String, String>) -> Self {
        Self::of_approval(
            project,
            change,
            AuditedApproval { id: one_line(id), native: true, added: None, code },
        )
    }

    pub(crate) fn of_switch(project: &Path, change: &str, id: &str) -> Self {
        let hook = AuditedApproval { id: id.to_owned(), native: false, added: None, code: BTreeMap::new() };
        Self::of_approval(project, change, hook)
    }
}

fn one_line(name: &str) -> String {
    text::excerpt(name, 200).replace('\n', " ")
}

pub fn record(data: &Path, entry: &AuditEntry) -> io::Result<()> {
    let [previous, current] = FILES.map(|name| folder(data).join(name));
    let open = || OpenOptions::new().create(true).read(true).append(true).mode(0o600).open(&current);
    let mut file = open().or_else(|_| files::private_dir(&folder(data)).and_then(|()| open()))?;
    let start = if ends_in_mid_line(&file)? { "\n" } else { "" };
    // One write to a file opened for appending is not interleaved with another's.
    file.write_all(format!("{start}{}\n", serde_json::to_string(entry)?).as_bytes())?;
    let metadata = file.metadata()?;
    if metadata.len() > MAX_FILE_BYTES {
        file.lock()?;
        if current.metadata().is_ok_and(|now| now.ino() == metadata.ino()) {
            fs::rename(&current, previous)?;
        }
    }
    Ok(())
}

/// A full disk or a kill can leave part of a line, which must not take the next one with it.
fn ends_in_mid_line(file: &File) -> io::Result<bool> {
    let mut last = [b'\n'];
    file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
    Ok(last != [b'\n'])
}

/// Oldest first.
pub fn read(data: &Path) -> io::Result<Vec<AuditEntry>> {
    Tail::new(data).read()
}

/// Reads the log as it grows, across the renaming of its file.
pub struct Tail {
    folder: PathBuf,
    /// How far each file has been read, by its inode. Holding it open keeps that number from being used again.
    read: BTreeMap<u64, (File, u64)>,
}

impl Tail {
    pub fn new(data: &Path) -> Self {
        Self { folder: folder(data), read: BTreeMap::new() }
    }

    /// The entries since the last call. A line that a crash cut short is passed over.
    pub fn read(&mut self) -> io::Result<Vec<AuditEntry>> {
        let (mut entries, mut read) = (Vec::new(), BTreeMap::new());
        for name in FILES {
            let mut file = match File::open(self.folder.join(name)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                file => file?,
            };
            let (inode, mut bytes) = (file.metadata()?.ino(), Vec::new());
            let start = read.get(&inode).or(self.read.get(&inode)).map_or(0, |(_, end)| *end);
            file.seek(SeekFrom::Start(start)).and_then(|_| file.read_to_end(&mut bytes))?;
            bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |last| last + 1));
            entries.extend(
                bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()),
            );
            read.insert(inode, (file, start + bytes.len() as u64));
        }
        self.read = read;
        Ok(entries)
    }
}

//! The audit trail: decisions, refusals and timings, and nothing that an event or a hook said.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::outcome::{HookReport, Status};
use crate::protocol::{Decision, Event};
use crate::{files, text};

/// The log is two files of about this size: the current one and the one before it.
const MAX_FILE_BYTES: u64 = 2 << 20;
const FILES: [&str; 2] = ["previous.jsonl", "current.jsonl"];
const MAX_REFUSALS: usize = 8;

/// One event that had hooks. Its texts are safe to print.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditEntry {
    /// The version of this format.
    pub version: u32,
    /// Milliseconds since the Unix epoch.
    pub time_ms: u64,
    /// The project's real path.
    pub project: String,
    /// The name of the event.
    pub event: String,
    /// The name of the tool, for an event about one.
    pub tool: Option<String>,
    /// What the hooks decided.
    pub decision: Decision,
    /// Each hook that matched.
    pub hooks: Vec<AuditedHook>,
}

/// One hook in an [`AuditEntry`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditedHook {
    /// Its id.
    pub id: String,
    /// How it ended.
    pub status: Status,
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

pub(crate) fn record(
    data: &Path,
    project: &Path,
    event: &Event,
    decision: Decision,
    hooks: &[HookReport],
) -> io::Result<()> {
    let audited = |hook: &HookReport| {
        // The remedy after the `;` may repeat a program's arguments.
        let brief = |denied: &String| text::excerpt(denied.split("; ").next().unwrap_or_default(), 200);
        AuditedHook {
            id: hook.id.clone(),
            status: hook.status,
            duration_ms: hook.duration.as_micros() as f64 / 1000.0,
            denied: hook.denied.iter().take(MAX_REFUSALS).map(brief).collect(),
            dropped_effects: hook.dropped_effects.clone(),
            private_writes: hook
                .private_writes
                .iter()
                .take(MAX_REFUSALS)
                .map(|path| text::excerpt(path, 400))
                .collect(),
            layer: hook.layer.clone(),
        }
    };
    let name = |name: &str| text::excerpt(name, 200).replace('\n', " ");
    let entry = AuditEntry {
        version: 1,
        time_ms: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64,
        project: text::printable(&project.to_string_lossy()),
        event: name(event.name()),
        tool: event.str("tool_name").map(name),
        decision,
        hooks: hooks.iter().map(audited).collect(),
    };

    let [previous, current] = FILES.map(|name| folder(data).join(name));
    let open = || OpenOptions::new().create(true).append(true).mode(0o600).open(&current);
    let mut file = open().or_else(|_| files::private_dir(&folder(data)).and_then(|()| open()))?;
    // One write to a file opened for appending is not interleaved with another's.
    file.write_all((serde_json::to_string(&entry)? + "\n").as_bytes())?;
    let metadata = file.metadata()?;
    if metadata.len() > MAX_FILE_BYTES {
        file.lock()?;
        if current.metadata().is_ok_and(|now| now.ino() == metadata.ino()) {
            fs::rename(&current, previous)?;
        }
    }
    Ok(())
}

/// Oldest first. A line that a crash cut short is passed over.
pub(crate) fn read(data: &Path) -> io::Result<Vec<AuditEntry>> {
    let mut entries = Vec::new();
    for name in FILES {
        match fs::read(folder(data).join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            bytes => entries.extend(
                bytes?.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()),
            ),
        }
    }
    Ok(entries)
}

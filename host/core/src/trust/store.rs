//! Approvals on disk: one file a project, outside the project.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::approval::Given;
use super::{Amendment, Approval};
use crate::audit::{self, AuditEntry};
use crate::config::{Entry, Hook};
use crate::files::{self, Stamp};
use crate::places::Places;
use crate::{digest, text};

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 << 20;

/// Why approvals could not be read or changed. The store is left as it was.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ApprovalError(String);

impl ApprovalError {
    #[doc(hidden)]
    pub fn new(message: &str) -> Self {
        Self(text::spelled_out(message))
    }
}

#[derive(Serialize, Deserialize)]
struct Contents {
    version: u32,
    /// For people who read the file; its name is what binds it.
    project: String,
    approvals: Vec<Approval>,
}

#[derive(Debug)]
pub struct Store {
    project: PathBuf,
    data: Option<PathBuf>,
    /// Read when a hook first needs an approval.
    read: OnceLock<(Stamp, Result<Vec<Approval>, ApprovalError>)>,
}

impl Store {
    pub(super) fn new(places: &Places) -> Self {
        Self { project: places.project.clone(), data: places.data.clone(), read: OnceLock::new() }
    }

    fn path(&self) -> Option<PathBuf> {
        let name = digest::sha256(self.project.as_os_str().as_bytes());
        Some(self.data.as_ref()?.join("approvals").join(name).with_extension("json"))
    }

    pub fn approvals(&self) -> Result<&[Approval], &ApprovalError> {
        let load =
            || self.path().map_or((Stamp::Absent, Ok(Vec::new())), |path| (Stamp::of(&path), read(&path)));
        self.read.get_or_init(load).1.as_deref()
    }

    /// A store that could not be read is tried again.
    pub(super) fn is_current(&self) -> bool {
        let read = self.read.get().zip(self.path());
        read.is_none_or(|((stamp, approvals), path)| approvals.is_ok() && stamp.is_current(&path))
    }

    pub(super) fn entries_in(&self, file: &Path) -> Vec<Entry> {
        let approvals = self.approvals().unwrap_or_default().iter().filter(|approval| approval.file == file);
        let entry = |approval: &Approval| {
            let Approval { event, matcher, definition, .. } = approval.clone();
            Entry { event, matcher, definition }
        };
        approvals.map(entry).collect()
    }

    /// `hooks` are all that the project has now.
    pub fn approve<'a>(
        &self,
        amendments: impl Iterator<Item = &'a Amendment>,
        hooks: &[Arc<Hook>],
    ) -> Result<(), ApprovalError> {
        let change = |approvals: &mut Vec<Approval>| {
            let mut log = Vec::new();
            for amendment in amendments {
                let earlier = Approval::nearest(approvals, &amendment.hook, hooks).cloned();
                let approval = amendment.after(earlier.as_ref());
                log.push(self.entry("Approve", &approval));
                approvals.retain(|other| Some(other) != earlier.as_ref());
                approvals.push(approval);
            }
            log
        };
        self.update(change).map(drop)
    }

    /// Removes the approvals that `unwanted` picks, and says how many.
    pub fn revoke(&self, unwanted: impl Fn(&Approval) -> bool) -> Result<usize, ApprovalError> {
        self.update(|approvals| {
            let revoked = approvals.extract_if(.., |approval| unwanted(approval));
            revoked.map(|approval| self.entry("Revoke", &approval)).collect()
        })
    }

    fn entry(&self, change: &str, approval: &Approval) -> AuditEntry {
        AuditEntry::of_approval(&self.project, change, approval.audited())
    }

    /// Changes the store under a lock, replaces its file in one step, and logs the changes, which it counts.
    fn update(
        &self,
        change: impl FnOnce(&mut Vec<Approval>) -> Vec<AuditEntry>,
    ) -> Result<usize, ApprovalError> {
        let no_folder = || {
            ApprovalError(
                "there is no data folder to keep approvals in; point XDG_DATA_HOME outside the project"
                    .into(),
            )
        };
        let (data, path) = self.data.as_ref().zip(self.path()).ok_or_else(no_folder)?;
        let (path, folder) = (&path, &path.with_file_name(""));
        let failed =
            |error: io::Error| ApprovalError(format!("{}: cannot write it: {error}", path.display()));
        let lock = files::private_dir(folder).and_then(|()| File::open(folder)).map_err(failed)?;
        lock.lock().map_err(failed)?;

        let mut contents = Contents {
            version: VERSION,
            project: self.project.display().to_string(),
            approvals: read(path)?,
        };
        let log = change(&mut contents.approvals);
        let bytes = serde_json::to_vec_pretty(&contents).map_err(io::Error::from);
        bytes.and_then(|bytes| files::write_private(path, &bytes)).map_err(failed)?;
        log.iter().try_for_each(|entry| audit::record(data, entry)).map_err(|error| {
            ApprovalError(format!("the change was made, but cannot be added to the audit log: {error}"))
        })?;
        Ok(log.len())
    }
}

fn read(path: &Path) -> Result<Vec<Approval>, ApprovalError> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let unusable = |why: &dyn std::fmt::Display, fix| {
        ApprovalError(format!("{}: {why}, so no approval counts; {fix}", path.display()))
    };
    let damaged = |error: &dyn std::fmt::Display| {
        unusable(&format!("the approval store is damaged ({error})"), "repair or delete the file")
    };
    let bytes = match files::open_ambient(path).and_then(|file| files::read_limited(file, MAX_BYTES)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        bytes => bytes.map_err(|error| unusable(&format!("cannot read it ({error})"), "try again"))?,
    };
    if serde_json::from_slice::<Header>(&bytes).map_err(|error| damaged(&error))?.version > VERSION {
        return Err(unusable(&"the approval store is from a later hookcell", "upgrade"));
    }
    let mut approvals =
        serde_json::from_slice::<Contents>(&bytes).map_err(|error| damaged(&error))?.approvals;
    for approval in approvals.iter_mut().filter(|approval| approval.given == Given::default()) {
        let written = path.metadata().and_then(|metadata| metadata.modified()).ok();
        let written = written.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        approval.given = Given::ByMs(written.unwrap_or_default().as_millis() as u64);
    }
    Ok(approvals)
}

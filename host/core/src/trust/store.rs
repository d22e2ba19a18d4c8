//! Approvals on disk: one file a project, outside the project.
//!
//! A worktree has a file of its own too. It also reads those of its repository's other
//! checkouts, for the approvals that may be [shared](Approval::shared).

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::approval::Given;
use super::consents::{self, Consents};
use super::disabled::Disabled;
use super::shipped::Shipped;
use super::{Amendment, Approval, texts};
use crate::audit::{AuditEntry, Log};
use crate::config::{Entry, Hook};
use crate::files::{self, Stamp};
use crate::grant::Pins;
use crate::places::Places;
use crate::repository::Repository;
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

#[derive(Debug, Default, Serialize, Deserialize)]
struct Contents {
    version: u32,
    /// For people who read the file; its name is what binds it.
    project: String,
    approvals: Vec<Approval>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    disabled: Vec<Disabled>,
    #[serde(flatten)]
    consents: Consents,
}

#[derive(Debug)]
pub struct Store {
    project: PathBuf,
    data: Option<PathBuf>,
    /// The copy of the project from which its hooks come, if they are a commit's.
    commit: Option<PathBuf>,
    log: Log,
    shipped: Result<Shipped, ApprovalError>,
    forbids_native: bool,
    /// Read when a hook first needs an approval.
    read: OnceLock<Reading>,
}

/// The project's own file, and then what it has from other checkouts.
#[derive(Debug)]
struct Reading {
    stamps: Vec<(PathBuf, Stamp)>,
    contents: Result<Contents, ApprovalError>,
}

impl Store {
    pub fn new(places: &Places) -> Self {
        Self {
            project: places.project.clone(),
            data: places.data.clone(),
            commit: places.commit().map(|commit| commit.project.clone()),
            log: Log::of(places),
            shipped: Shipped::read(places),
            forbids_native: places.organisation().forbids_native,
            read: OnceLock::new(),
        }
    }

    fn path(&self, project: &Path) -> Option<PathBuf> {
        let name = digest::sha256(project.as_os_str().as_bytes());
        Some(self.data.as_ref()?.join("approvals").join(name).with_extension("json"))
    }

    /// The other checkouts that have a file. It notes all that it looks at in `stamps`.
    fn others(&self, stamps: &mut Vec<(PathBuf, Stamp)>) -> Vec<PathBuf> {
        let Some(repository) = Repository::of(&self.project) else { return Vec::new() };
        stamps.push((repository.list(), Stamp::of(&repository.list())));
        let mut has_file = |checkout: &PathBuf| {
            stamps.extend(self.path(checkout).map(|path| (path.clone(), Stamp::of(&path))));
            self.data.is_some() && stamps.last().is_some_and(|(_, stamp)| *stamp != Stamp::Absent)
        };
        let others =
            repository.checkouts().filter(|checkout| *checkout != self.project && has_file(checkout));
        others.filter(|checkout| repository.has_checkout(checkout)).collect()
    }

    /// A file that cannot be read shares nothing, and its own checkout says so.
    fn borrowed(&self, stamps: &mut Vec<(PathBuf, Stamp)>) -> Contents {
        let mut all = Contents::default();
        for other in self.others(stamps) {
            let Some(Ok(Contents { approvals, disabled, .. })) = self.path(&other).map(|path| read(&path))
            else {
                continue;
            };
            all.approvals
                .extend(approvals.iter().filter_map(|approval| approval.shared(&other, &self.project)));
            all.disabled.extend(disabled.into_iter().map(|disabled| disabled.shared(&other, &self.project)));
        }
        all
    }

    /// A policy that cannot be read lets none of it count.
    fn contents(&self) -> Result<&Contents, &ApprovalError> {
        self.shipped.as_ref().and_then(|_| self.stored())
    }

    fn stored(&self) -> Result<&Contents, &ApprovalError> {
        let load = || {
            let mut stamps = Vec::new();
            Reading { contents: self.gather(&mut stamps), stamps }
        };
        self.read.get_or_init(load).contents.as_ref()
    }

    fn gather(&self, stamps: &mut Vec<(PathBuf, Stamp)>) -> Result<Contents, ApprovalError> {
        let mut all = Contents::default();
        if let Some(path) = self.path(&self.project) {
            stamps.push((path.clone(), Stamp::of(&path)));
            all = read(&path)?;
            let borrowed = self.borrowed(stamps);
            all.approvals.extend(borrowed.approvals);
            all.disabled.extend(borrowed.disabled);
        }
        if let Some(commit) = &self.commit {
            all.approvals =
                all.approvals.iter().filter_map(|approval| approval.shared(&self.project, commit)).collect();
            all.disabled =
                all.disabled.into_iter().map(|disabled| disabled.shared(&self.project, commit)).collect();
        }
        all.consents.shipped.extend(self.shipped.iter().flat_map(|shipped| shipped.extras.clone()));
        all.consents.forbids_native = self.forbids_native;
        Ok(all)
    }

    /// The policy's approvals, most of which are for other projects' hooks.
    pub(super) fn shipped(&self) -> Result<&[Approval], &ApprovalError> {
        Ok(&self.shipped.as_ref()?.hooks)
    }

    pub fn approvals(&self) -> Result<&[Approval], &ApprovalError> {
        Ok(&self.contents()?.approvals)
    }

    /// `hooks`, here and below, are all that the project has now.
    pub fn is_disabled(&self, hook: &Hook, hooks: &[Arc<Hook>]) -> bool {
        let covers =
            |contents: &Contents| contents.disabled.iter().any(|disabled| disabled.covers(hook, hooks));
        hook.source.is_repositorys() && self.stored().is_ok_and(covers)
    }

    /// A store that could not be read is tried again.
    pub(super) fn is_current(&self) -> bool {
        self.read.get().is_none_or(|Reading { stamps, contents }| {
            contents.is_ok() && stamps.iter().all(|(path, stamp)| stamp.is_current(path))
        })
    }

    pub(super) fn entries_in(&self, file: &Path) -> Vec<Entry> {
        let approvals = self.approvals().unwrap_or_default().iter().filter(|approval| approval.file == file);
        let entry = |approval: &Approval| {
            let Approval { event, matcher, definition, .. } = approval.clone();
            Entry { event, matcher, definition }
        };
        approvals.map(entry).collect()
    }

    pub fn approve(&self, amendments: &[&Amendment], hooks: &[Arc<Hook>]) -> Result<(), ApprovalError> {
        let change = |Contents { approvals, .. }: &mut Contents| {
            let (mut log, mut borrowed) = (Vec::new(), self.borrowed(&mut Vec::new()).approvals);
            borrowed.extend_from_slice(self.shipped().unwrap_or_default());
            for amendment in amendments {
                let record = Approval::nearest(approvals, &amendment.hook, hooks).cloned();
                let approval = amendment.heading(record.as_ref(), &borrowed);
                log.push(self.entry("Approve", &approval));
                approvals.retain(|other| Some(other) != record.as_ref());
                approvals.push(approval);
            }
            log
        };
        self.update(&self.project, change)?;
        if let Some(data) = &self.data {
            amendments.iter().for_each(|amendment| texts::keep(data, &amendment.code.pins));
        }
        Ok(())
    }

    /// Removes every version of the approvals with these ids, or of all, wherever it is shared from. It says how many.
    pub fn revoke(&self, ids: Option<&[String]>, hooks: &[Arc<Hook>]) -> Result<usize, ApprovalError> {
        let is_named =
            |approval: &Approval| ids.is_none_or(|ids| ids.iter().any(|id| approval.goes_by(id, hooks)));
        self.update_all(|checkout, Contents { approvals, .. }| {
            let as_here = |approval: &Approval| match checkout == self.project {
                true => Some(approval.clone()),
                false => approval.shared(checkout, &self.project),
            };
            let revoked = approvals
                .extract_if(.., |approval| as_here(approval).is_some_and(|approval| is_named(&approval)));
            revoked.map(|approval| self.entry("Revoke", &approval)).collect()
        })
    }

    pub fn disable(&self, hook: &Hook, hooks: &[Arc<Hook>]) -> Result<usize, ApprovalError> {
        self.update(&self.project, |Contents { disabled, .. }| {
            disabled.retain(|earlier| !earlier.covers(hook, hooks));
            disabled.push(Disabled::new(hook, hooks));
            vec![AuditEntry::of_switch(&self.project, "Disable", &hook.id)]
        })
    }

    pub fn enable(&self, hook: &Hook, hooks: &[Arc<Hook>]) -> Result<usize, ApprovalError> {
        self.update_all(|checkout, Contents { disabled, .. }| {
            let lifted = disabled.extract_if(.., |disabled| {
                disabled.clone().shared(checkout, &self.project).covers(hook, hooks)
            });
            lifted.map(|disabled| AuditEntry::of_switch(&self.project, "Enable", &disabled.id)).collect()
        })
    }

    pub fn consents(&self) -> Result<&Consents, &ApprovalError> {
        Ok(&self.contents()?.consents)
    }

    /// A store that cannot be read approves nothing.
    pub fn consents_or_none(&self) -> &Consents {
        static NONE: Consents = Consents {
            given: BTreeMap::new(),
            shown: Vec::new(),
            shipped: BTreeMap::new(),
            forbids_native: false,
        };
        self.consents().unwrap_or(&NONE)
    }

    /// Approves the contents with these digests under `id`. `code` is for the log.
    pub fn consent(&self, id: &str, digests: &[String], code: Pins) -> Result<usize, ApprovalError> {
        self.update(&self.project, |Contents { consents, .. }| {
            consents::add(consents.given.entry(id.to_owned()).or_default(), digests);
            vec![AuditEntry::of_consent(&self.project, "Approve", id, code)]
        })
    }

    /// Ends the consents with these ids, and says how many.
    pub fn withdraw(&self, ids: &[String]) -> Result<usize, ApprovalError> {
        self.update(&self.project, |Contents { consents, .. }| {
            let ended = consents.given.extract_if(.., |id, _| ids.contains(id));
            ended.map(|(id, _)| AuditEntry::of_consent(&self.project, "Revoke", &id, Pins::new())).collect()
        })
    }

    pub fn note_shown(&self, digests: &[String]) -> Result<usize, ApprovalError> {
        self.update(&self.project, |Contents { consents, .. }| {
            consents::add(&mut consents.shown, digests);
            Vec::new()
        })
    }

    fn entry(&self, change: &str, approval: &Approval) -> AuditEntry {
        AuditEntry::of_approval(&self.project, change, approval.audited())
    }

    fn update_all(
        &self,
        change: impl Fn(&Path, &mut Contents) -> Vec<AuditEntry>,
    ) -> Result<usize, ApprovalError> {
        let checkouts = [self.project.clone()].into_iter().chain(self.others(&mut Vec::new()));
        checkouts.map(|checkout| self.update(&checkout, |contents| change(&checkout, contents))).sum()
    }

    /// Changes a checkout's store under a lock, replaces its file in one step, and logs the changes, which it counts.
    fn update(
        &self,
        checkout: &Path,
        change: impl FnOnce(&mut Contents) -> Vec<AuditEntry>,
    ) -> Result<usize, ApprovalError> {
        let no_folder = || {
            ApprovalError(
                "there is no data folder to keep approvals in; point XDG_DATA_HOME outside the project"
                    .into(),
            )
        };
        let path = self.path(checkout).ok_or_else(no_folder)?;
        let (path, folder) = (&path, &path.with_file_name(""));
        let failed =
            |error: io::Error| ApprovalError(format!("{}: cannot write it: {error}", path.display()));
        let lock = files::private_dir(folder).and_then(|()| File::open(folder)).map_err(failed)?;
        lock.lock().map_err(failed)?;

        let mut contents =
            Contents { version: VERSION, project: checkout.display().to_string(), ..read(path)? };
        let log = change(&mut contents);
        let bytes = serde_json::to_vec_pretty(&contents).map_err(io::Error::from);
        bytes.and_then(|bytes| files::write_private(path, &bytes)).map_err(failed)?;
        let count = log.len();
        log.into_iter().try_for_each(|entry| self.log.record(entry)).map_err(|error| {
            ApprovalError(format!("the change was made, but cannot be added to the audit log: {error}"))
        })?;
        Ok(count)
    }
}

fn read(path: &Path) -> Result<Contents, ApprovalError> {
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
    let bytes = match files::read_ambient(path, MAX_BYTES) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Contents::default()),
        bytes => bytes.map_err(|error| unusable(&format!("cannot read it ({error})"), "try again"))?,
    };
    if serde_json::from_slice::<Header>(&bytes).map_err(|error| damaged(&error))?.version > VERSION {
        return Err(unusable(&"the approval store is from a later hookcell", "upgrade"));
    }
    let mut contents = serde_json::from_slice::<Contents>(&bytes).map_err(|error| damaged(&error))?;
    for approval in contents.approvals.iter_mut().filter(|approval| approval.given == Given::default()) {
        let written = path.metadata().and_then(|metadata| metadata.modified()).ok();
        let written = written.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        approval.given = Given::ByMs(written.unwrap_or_default().as_millis() as u64);
    }
    Ok(contents)
}

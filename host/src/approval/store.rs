//! Approvals on disk: one file a project, outside the project.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::Approval;
use crate::config::{Hook, Places};
use crate::{digest, files};

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 64 << 20;

/// Why approvals could not be read or changed. The store is left as it was.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ApprovalError(pub(crate) String);

#[derive(Serialize, Deserialize)]
struct Contents {
    version: u32,
    /// For people who read the file; its name is what binds it.
    project: String,
    approvals: Vec<Approval>,
}

#[derive(Debug, Default)]
pub(crate) struct Store {
    project: PathBuf,
    path: Option<PathBuf>,
    /// Read when a hook first needs an approval.
    approvals: OnceLock<Result<Vec<Approval>, ApprovalError>>,
}

impl Store {
    pub fn new(places: &Places) -> Self {
        let name = digest::sha256(places.project.as_os_str().as_bytes());
        let path = places.data.as_ref().map(|data| data.join("approvals").join(name).with_extension("json"));
        Self { project: places.project.clone(), path, approvals: OnceLock::new() }
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn approvals(&self) -> Result<&[Approval], ApprovalError> {
        self.approvals
            .get_or_init(|| self.path().map_or(Ok(Vec::new()), read))
            .as_deref()
            .map_err(Clone::clone)
    }

    /// The approval that is or was for `hook`, whether or not it still holds.
    pub fn of(&self, hook: &Hook, others: &[Arc<Hook>]) -> Option<&Approval> {
        Approval::nearest(self.approvals().ok()?, hook, others)
    }

    /// Changes the store under a lock, and replaces its file in one step.
    pub fn update<T>(&self, change: impl FnOnce(&mut Vec<Approval>) -> T) -> Result<T, ApprovalError> {
        let no_folder = || {
            ApprovalError(
                "there is no data folder to keep approvals in; point XDG_DATA_HOME outside the project"
                    .into(),
            )
        };
        let (path, folder) =
            self.path().and_then(|path| Some((path, path.parent()?))).ok_or_else(no_folder)?;
        let failed =
            |error: io::Error| ApprovalError(format!("{}: cannot write it: {error}", path.display()));
        let lock = files::private_dir(folder).and_then(|()| File::open(folder)).map_err(failed)?;
        lock.lock().map_err(failed)?;

        let mut contents = Contents {
            version: VERSION,
            project: self.project.display().to_string(),
            approvals: read(path)?,
        };
        let result = change(&mut contents.approvals);
        let bytes = serde_json::to_vec_pretty(&contents).map_err(io::Error::from);
        bytes.and_then(|bytes| files::write_private(path, &bytes)).map_err(failed)?;
        Ok(result)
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
        bytes => bytes.map_err(|error| damaged(&error))?,
    };
    if serde_json::from_slice::<Header>(&bytes).map_err(|error| damaged(&error))?.version > VERSION {
        return Err(unusable(&"the approval store is from a later hookcell", "upgrade"));
    }
    Ok(serde_json::from_slice::<Contents>(&bytes).map_err(|error| damaged(&error))?.approvals)
}

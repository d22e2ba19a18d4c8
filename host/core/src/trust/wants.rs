//! What each hook was refused, remembered so that a review can offer what would serve it.
//!
//! A hook can provoke any refusal that it likes. So a want is only ever a question for the user.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::beyond_ceiling;
use crate::config::Hook;
use crate::grant::{Grant, Remedy, Request};
use crate::{digest, files, text};

const FOLDER: &str = "wants-v1";
const MAX_WANTS: usize = 24;
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FOLDER_BYTES: u64 = 8 << 20;

/// One thing that a hook lacks, and that the user could give it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Want {
    /// What would give it. A grant here is of one thing.
    pub remedy: Remedy,
    /// What speaks for it, such as "it was refused running `ruff`". It is safe to print.
    pub reason: String,
}

impl Want {
    /// One want for each thing in `remedy`.
    #[doc(hidden)]
    pub fn each(remedy: &Remedy, reason: &str) -> Vec<Self> {
        let want = |remedy| Self { remedy, reason: text::spelled_out(&text::excerpt(reason, 200)) };
        match remedy {
            Remedy::Grant(request) => {
                request.parts().into_iter().map(|part| want(Remedy::Grant(Box::new(part)))).collect()
            }
            other => vec![want(other.clone())],
        }
    }

    /// Whether it is for the jail, and nothing more.
    pub fn is_jail(&self) -> bool {
        self.request() == Some(&Request::jail())
    }

    /// What it would let the hook do, such as "read the transcript". It is safe to print.
    pub fn ability(&self) -> String {
        text::spelled_out(&match &self.remedy {
            Remedy::Grant(request) if let [glob] = &request.capabilities.read[..] => {
                format!("read {:?}", glob.as_str())
            }
            Remedy::Grant(request) => beyond_ceiling(request, None).join(", and "),
            Remedy::Pin(path) => format!("run {path} as its code"),
            Remedy::Approval => "see the secrets in its events, and take its full time".to_owned(),
            Remedy::Native => "run natively, with all your rights".to_owned(),
        })
    }

    fn request(&self) -> Option<&Request> {
        if let Remedy::Grant(request) = &self.remedy { Some(request) } else { None }
    }

    /// Whether a hook with this grant has it already.
    #[doc(hidden)]
    pub fn is_met_by(&self, grant: &Grant) -> bool {
        match &self.remedy {
            Remedy::Grant(request) => grant.covers(request),
            Remedy::Pin(path) => grant.pins.as_ref().is_none_or(|pins| pins.contains_key(path)),
            Remedy::Approval => !grant.is_under_ceiling(),
            Remedy::Native => false,
        }
    }
}

fn file(data: &Path, hook: &Hook) -> PathBuf {
    let key = format!("{}\0{}", hook.source.path.display(), hook.identity());
    data.join(FOLDER).join(digest::sha256(key)).with_extension("json")
}

/// Oldest first. What cannot be read is forgotten, and learnt again by the hook's next run.
pub fn recall(data: &Path, hook: &Hook) -> Vec<Want> {
    let bytes = files::read_ambient(&file(data, hook), MAX_FILE_BYTES);
    serde_json::from_slice(&bytes.unwrap_or_default()).unwrap_or_default()
}

/// Nothing is written unless one of them is new.
pub(crate) fn remember(data: &Path, hook: &Hook, new: Vec<Want>) {
    let mut wants = recall(data, hook);
    let known = wants.len();
    for mut want in new {
        // Native programs are the user's to spell out.
        if want.request().is_some_and(|request| !request.capabilities.exec.is_empty()) {
            want.remedy = Remedy::Native;
        }
        if wants.iter().all(|known| known.remedy != want.remedy) {
            wants.push(want);
        }
    }
    if wants.len() > known {
        let (path, newest) = (file(data, hook), &wants[wants.len().saturating_sub(MAX_WANTS)..]);
        let draft = files::draft_for(&path, &serde_json::to_vec(newest).unwrap_or_default());
        // The user has been told in any case.
        let _ = draft.map(|draft| draft.persist(path));
        files::prune(&data.join(FOLDER), MAX_FOLDER_BYTES);
    }
}

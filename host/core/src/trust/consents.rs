//! The user's word on what a project has besides hooks, such as an MCP server or an allow rule.
//! Such a thing is not contained, so its consent is bound to its content and to one path.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// How many digests are kept for one id, and how many of what was shown.
const MAX_DIGESTS: usize = 4096;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Consents {
    /// For each id, the digest of each content that was approved under it, oldest first.
    #[serde(default, rename = "extras", skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) given: BTreeMap<String, Vec<String>>,
    /// The digests of all that a review has shown, hooks too, so that it is not offered again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) shown: Vec<String>,
    /// As `given`, by the policy.
    #[serde(skip)]
    pub(super) shipped: BTreeMap<String, Vec<String>>,
    /// Whether only the policy can approve what starts a program.
    #[serde(skip)]
    pub(super) forbids_native: bool,
}

impl Consents {
    /// `is_native` says whether it may start a program.
    pub fn covers(&self, id: &str, digest: &str, is_native: bool) -> bool {
        let has = |all: &BTreeMap<String, Vec<String>>| {
            all.get(id).into_iter().flatten().any(|known| known == digest)
        };
        has(&self.shipped) || (self.takes_users_word(is_native) && has(&self.given))
    }

    pub fn takes_users_word(&self, is_native: bool) -> bool {
        !(is_native && self.forbids_native)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.given.keys().map(String::as_str)
    }

    pub fn was_shown(&self, digest: &str) -> bool {
        self.shown.iter().any(|known| known == digest)
    }
}

pub(super) fn add(list: &mut Vec<String>, digests: &[String]) {
    list.retain(|known| !digests.contains(known));
    list.extend_from_slice(digests);
    list.drain(..list.len().saturating_sub(MAX_DIGESTS));
}

//! What a sandboxed hook asks for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Effect, Origin, PathGlob, ProgramPattern};

/// What the hook may touch and say. It gets nothing that is not listed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Capabilities {
    /// The files that it may read, as globs from the project, from `/` or from `~/`.
    #[serde(deserialize_with = "PathGlob::list", skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<PathGlob>,
    /// The files that it may create, change and delete.
    #[serde(deserialize_with = "PathGlob::list", skip_serializing_if = "Vec::is_empty")]
    pub write: Vec<PathGlob>,
    /// The environment variables that it gets, by name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<String>,
    /// Whether it may read the session's transcript.
    #[serde(skip_serializing_if = "super::is_default")]
    pub transcript: bool,
    /// The origins that it may send HTTP requests to, such as `https://api.example.com`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub net: Vec<Origin>,
    /// The native programs that it may run, such as `["git", "status", "**"]`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exec: Vec<ProgramPattern>,
    /// Whether it may run any program in the jail, where that can read the project less its
    /// secrets, and whether it may rewrite the file that an edit has just changed.
    #[serde(skip_serializing_if = "super::is_default")]
    pub jail: bool,
    /// The answers that it may give beyond refusing and informing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<Effect>,
}

impl Capabilities {
    pub(super) fn add(&mut self, more: &Self) {
        fn grow<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
            for item in more {
                if !list.contains(item) {
                    list.push(item.clone());
                }
            }
        }
        grow(&mut self.read, &more.read);
        grow(&mut self.write, &more.write);
        grow(&mut self.env, &more.env);
        grow(&mut self.net, &more.net);
        grow(&mut self.exec, &more.exec);
        grow(&mut self.effects, &more.effects);
        self.transcript |= more.transcript;
        self.jail |= more.jail;
    }

    /// Whether it may run this program with some arguments or other.
    #[doc(hidden)]
    pub fn runs(&self, program: &str) -> bool {
        self.exec.iter().any(|pattern| pattern.program() == program)
    }

    /// Whether anything that the hook knows can leave the sandbox.
    #[doc(hidden)]
    pub fn reaches_out(&self) -> bool {
        !(self.net.is_empty() && self.exec.is_empty())
    }
}

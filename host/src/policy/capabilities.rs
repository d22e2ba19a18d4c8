//! What a sandboxed hook asks for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Effect, Origin, PathGlob, ProgramPattern};

/// What the hook may touch and say. It gets nothing that is not listed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Capabilities {
    /// The files that it may read, as globs from the project, from `/` or from `~/`.
    #[serde(deserialize_with = "PathGlob::list")]
    pub read: Vec<PathGlob>,
    /// The files that it may create, change and delete.
    #[serde(deserialize_with = "PathGlob::list")]
    pub write: Vec<PathGlob>,
    /// The environment variables that it gets, by name.
    pub env: Vec<String>,
    /// Whether it may read the session's transcript.
    pub transcript: bool,
    /// The origins that it may send HTTP requests to, such as `https://api.example.com`.
    pub net: Vec<Origin>,
    /// The native programs that it may run, such as `["git", "status", "**"]`.
    pub exec: Vec<ProgramPattern>,
    /// The answers that it may give beyond refusing and informing.
    pub effects: Vec<Effect>,
}

impl Capabilities {
    /// What an untrusted hook keeps. Its reading is narrowed file by file.
    pub fn under_ceiling(&self) -> Self {
        Self { read: self.read.clone(), ..Self::default() }
    }

    /// Whether it may run this program with some arguments or other.
    pub fn runs(&self, program: &str) -> bool {
        self.exec.iter().any(|pattern| pattern.program() == program)
    }

    /// Whether anything that the hook knows can leave the sandbox.
    pub fn reaches_out(&self) -> bool {
        !(self.net.is_empty() && self.exec.is_empty())
    }

    /// Each thing asked for that the ceiling rules out, in words.
    pub fn beyond_ceiling(&self) -> Vec<String> {
        fn line<T: Serialize>(what: &str, items: impl IntoIterator<Item = T>) -> Option<String> {
            let items: Vec<_> = items.into_iter().map(|item| serde_json::json!(item).to_string()).collect();
            (!items.is_empty()).then(|| what.replace('_', &items.join(", ")))
        }
        let lines = [
            line(
                "read secrets or files outside the project (_)",
                self.read.iter().filter(|glob| glob.exceeds_ceiling()),
            ),
            line("write _", &self.write),
            line("read the variables _", &self.env),
            self.transcript.then(|| "read the transcript".to_owned()),
            line("send requests to _", &self.net),
            line("run _ natively, which leaves the sandbox", &self.exec),
            line("answer with the effects _", &self.effects),
        ];
        lines.into_iter().flatten().collect()
    }
}

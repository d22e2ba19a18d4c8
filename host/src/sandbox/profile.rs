//! All that one hook's guest gets, on every call.

use std::collections::HashSet;
use std::sync::Arc;

use crate::approval::Pins;
use crate::policy::{Capabilities, FileRules, Limits};
use crate::programs::Programs;
use crate::user::User;

pub(crate) struct Profile {
    pub hook: String,
    /// From `argv[0]` on.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub config: Option<String>,
    pub limits: Limits,
    pub granted: Capabilities,
    pub files: Arc<FileRules>,
    /// If it may run any.
    pub programs: Option<Programs>,
    pub may_ask: bool,
    pub user: Option<User>,
    /// If it is a script.
    pub script: Option<ScriptProfile>,
}

pub(crate) struct ScriptProfile {
    /// The only code of the project's that it may run, if it has grants worth misusing.
    pub pins: Option<Pins>,
    /// The variables that a native run would have had.
    pub withheld: HashSet<String>,
}

impl Profile {
    pub fn pins(&self) -> Option<&Pins> {
        self.script.as_ref()?.pins.as_ref()
    }
}

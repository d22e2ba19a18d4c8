//! One hook's code together with its grant, ready for any number of calls.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use hookcell_core::grant::Grant;
use hookcell_core::protocol::Event;

use super::Guest;
use crate::interpreter::Runtime;
use crate::programs::Programs;
use crate::view::FileRules;

pub struct Cell {
    pub grant: Grant,
    pub program: Program,
    pub env: Vec<(String, String)>,
    /// The grant's globs, applied to this machine's folders.
    pub files: Arc<FileRules>,
    pub programs: Programs,
    /// If there is a way to reach the user.
    pub ask: Option<Ask>,
}

pub enum Program {
    Wasm {
        guest: Guest,
        /// From `argv[0]` on.
        args: Vec<String>,
        config: Option<String>,
    },
    Script {
        launch: Launch,
        /// The variables that a native run would have had.
        withheld: HashSet<String>,
    },
}

/// What a script's entry says to run.
pub struct Launch {
    /// Its words, if it can be read without a shell.
    pub words: Option<Vec<String>>,
    /// The shell's command line that does the same.
    pub in_shell: Vec<String>,
    /// The file that remembers what the real interpreters must run for it. No guest may be able to write there.
    pub fallbacks: Option<PathBuf>,
    /// The runtimes that its text shows a need for, if any had yet to be compiled.
    pub expected: BTreeSet<Runtime>,
}

/// Puts a question, with its options, to the user. `None` if they dismiss it.
pub type Ask = Box<dyn Fn(&Event, &str, &[String]) -> BoxFuture<'static, Option<String>> + Send + Sync>;

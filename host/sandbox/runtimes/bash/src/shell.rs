//! Configures bashkit.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bashkit::{Bash, Error, ExecutionLimits, MemoryLimits, SessionLimits};

use crate::files::Files;
use crate::system::{self, Need};
use crate::{dispatch, utilities};

/// More than fits in memory, with room for bashkit to add to it.
pub const UNLIMITED: usize = usize::MAX / 2;

/// A shell with its builtins and at most one `utility`. It starts anything else as a program.
pub fn new(env: impl IntoIterator<Item = (String, String)>, cwd: &Path, utility: Option<&str>) -> Bash {
    let utility = utility.map(str::to_owned);
    let is_own = move |name: &str| utilities::is_builtin(name) || utility.as_deref() == Some(name);
    let mut builder = Bash::builder()
        .fs(Arc::new(Files))
        .rootfs(false)
        // The host follows links. bashkit would ask about every ancestor of a missing file, and
        // each that is withheld would be reported.
        .follow_symlinks(false)
        // Programs run to their end anyway, and a streaming pipe would hide from `Program`
        // whether its input is the pipe or the shell's own.
        .concurrent_jobs(false)
        .builtin_filter(is_own.clone())
        .limits(limits())
        .session_limits(SessionLimits::unlimited())
        .memory_limits(MemoryLimits::unlimited())
        .cwd(cwd);
    for (name, value) in env {
        builder = match name.as_str() {
            "PWD" => builder,
            "USER" => builder.username(value),
            _ => builder.env(name, value),
        };
    }
    dispatch::install(builder, is_own).build()
}

/// Tells the user why bashkit gave up where bash might have gone on.
pub fn report(error: &Error) {
    // `code::prepare` has reported a syntax error already.
    if !matches!(error, Error::Parse { .. }) {
        system::lacks(&Need::Feature(format!("more than the sandboxed shell can do ({error})")));
    }
}

/// The host limits time, memory and output. Only the limits on nesting stay.
fn limits() -> ExecutionLimits {
    ExecutionLimits {
        max_work_units: u64::MAX,
        max_aggregate_input_bytes: u64::MAX,
        max_live_intermediate_bytes: UNLIMITED as u64,
        parser_timeout: Duration::MAX,
        max_input_bytes: UNLIMITED,
        max_parser_operations: UNLIMITED,
        max_stdout_bytes: UNLIMITED,
        max_stderr_bytes: UNLIMITED,
        max_word_split_fields: UNLIMITED,
        max_word_split_bytes: UNLIMITED,
        max_background_jobs: UNLIMITED,
        max_history_entries: 0,
        ..ExecutionLimits::cli()
    }
}

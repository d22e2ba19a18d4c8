//! The environment of a sandboxed script.

use crate::places::Environment;
use crate::text::wildcard;

/// What every script gets, whatever the user's own values are.
pub const FIXED_VARIABLES: [(&str, &str); 4] = [
    ("PATH", "/usr/local/bin:/usr/bin:/bin"),
    ("SHELL", "/bin/bash"),
    ("LANG", "C.UTF-8"),
    ("TMPDIR", "/tmp"),
];

/// Those that the sandbox sets itself, or that only say how text should look.
const UNMISSED: &[&str] = &[
    "PATH",
    "SHELL",
    "SHLVL",
    "HOME",
    "PWD",
    "OLDPWD",
    "TMPDIR",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PLUGIN_*",
    "LANG*",
    "LC_*",
    "TERM",
    "COLUMNS",
    "LINES",
    "*COLOR*",
    "PYTHON*",
    "NODE_DEBUG",
];

/// Whether a native run would have had this variable, and a script may miss it.
pub fn is_withheld(name: &str, env: &Environment) -> bool {
    env.get(name).is_some() && !UNMISSED.iter().any(|pattern| wildcard(pattern, name))
}

//! The environment of a sandboxed script.

use crate::places::Environment;
use crate::text::wildcard;

pub const FIXED_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
pub const FIXED_TMPDIR: &str = "/tmp";

/// What every script gets, whatever the user's own values are.
pub const FIXED_VARIABLES: [(&str, &str); 4] =
    [("PATH", FIXED_PATH), ("SHELL", "/bin/bash"), ("LANG", "C.UTF-8"), ("TMPDIR", FIXED_TMPDIR)];

/// Those that say where things are, which no settings file can set for a guest.
const RESERVED: &[&str] = &[
    "PATH",
    "HOME",
    "PWD",
    "TMPDIR",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PLUGIN_*",
    "HOOKCELL_*",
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
    "TZ",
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

/// Whether its name says that it holds a credential.
pub fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["TOKEN", "SECRET", "PASSW", "CREDENTIAL", "_KEY", "APIKEY"].iter().any(|sign| name.contains(sign))
        && !name.contains("TOKENS")
}

pub(crate) fn is_reserved(name: &str) -> bool {
    name.is_empty() || name.contains(['=', '\0']) || RESERVED.iter().any(|pattern| wildcard(pattern, name))
}

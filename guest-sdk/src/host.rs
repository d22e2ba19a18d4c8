//! What a hook can ask the host for. Natively, [`testing`](crate::testing) answers instead.

use std::path::PathBuf;

use serde::de::DeserializeOwned;

use crate::bindings::hookcell::hook as imports;
use crate::{AskError, Output, RunError, testing};

const IN_SANDBOX: bool = cfg!(target_family = "wasm");

/// The `config` value of the hook's entry, or the default if it has none.
pub fn config<T: DeserializeOwned + Default>() -> serde_json::Result<T> {
    let text = if IN_SANDBOX { imports::config::get() } else { testing::CONFIG.with_borrow(Clone::clone) };
    text.map_or_else(|| Ok(T::default()), |text| serde_json::from_str(&text))
}

/// The whole event as JSON text, with the fields that the typed one has no name for.
pub fn raw_event() -> String {
    if IN_SANDBOX { imports::raw_event::get() } else { testing::RAW_EVENT.with_borrow(Clone::clone) }
}

/// Asks the user, and waits. With no `options`, any text will do. Needs the effect `ask-user`.
pub fn ask_user(message: &str, options: &[&str]) -> Result<String, AskError> {
    if !IN_SANDBOX {
        return testing::ANSWER.with_borrow(Clone::clone).ok_or(AskError::Unavailable);
    }
    imports::user::ask(message, &options.iter().map(ToString::to_string).collect::<Vec<_>>())
}

/// Runs a native program with `stdin` as its input. Needs a matching `exec` pattern.
pub fn run(argv: &[&str], stdin: &[u8]) -> Result<Output, RunError> {
    let argv: Vec<_> = argv.iter().map(ToString::to_string).collect();
    if !IN_SANDBOX {
        return testing::PROGRAMS
            .with_borrow(|programs| programs.get(&argv).cloned())
            .ok_or(RunError::Denied);
    }
    imports::programs::run(&argv, stdin)
}

/// The project's real path. With `read` and `write` grants, `std::fs` works below it.
pub fn project_dir() -> PathBuf {
    folder("CLAUDE_PROJECT_DIR")
}

/// A folder that only this hook sees, and that outlasts the call. It needs no grant.
pub fn state_dir() -> PathBuf {
    folder("HOOKCELL_STATE_DIR")
}

fn folder(variable: &str) -> PathBuf {
    if IN_SANDBOX {
        std::env::var_os(variable).unwrap_or_default().into()
    } else {
        testing::FOLDER.with_borrow(Clone::clone)
    }
}

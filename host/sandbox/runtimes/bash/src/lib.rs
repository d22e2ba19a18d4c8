//! The bash runtime: a shell and the usual utilities, behind the `hookcell:runtime` world.
//!
//! Everything here gives the answer that bash and the GNU tools give, or calls [`lacks`],
//! which makes the run void. Nothing approximates.

mod child;
mod format;
mod io;
mod locale;
mod nesting;
mod pattern;
mod process;
mod programs;
mod regex;
mod shell;
mod task;
mod time;
mod tools;

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use self::hookcell::runtime::system;
use self::io::Descriptors;
use self::process::Heritage;

wit_bindgen::generate!({ path: "../wit", world: "runtime" });

struct Runtime;

impl Guest for Runtime {
    fn run(command: Command) -> u8 {
        let Some(name) = command.argv.first() else { return 1 };
        if let Some(program) = programs::find(name) {
            return program(command);
        }
        if tools::find(name).is_none() {
            // The host takes it for ours, as it does `cd`, and would only start us again.
            lacks(format_args!("the program `{name}`"));
            return 127;
        }
        let Command { argv, env, cwd } = command;
        let (descriptors, origin) = (Descriptors::standard(), "bash".into());
        task::run(Heritage { env: env.into(), cwd: Path::new(&cwd).into(), descriptors, origin }.run(argv))
    }
}

export!(Runtime);

/// Tells the host that the real answer cannot be given, for want of `what`.
fn lacks(what: impl std::fmt::Display) {
    system::lacks(&system::Need::Feature(what.to_string()));
}

/// As [`lacks`], before a script starts. If the host can run it on the real interpreter, this does not return.
fn unfit(what: impl std::fmt::Display) {
    system::unfit(&what.to_string());
}

/// The standard library seeds this keyed hash from the host's random numbers.
fn random() -> u64 {
    RandomState::new().hash_one(0)
}

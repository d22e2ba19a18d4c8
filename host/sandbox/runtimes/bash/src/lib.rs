//! The bash runtime: [bashkit] behind the `hookcell:runtime` world.
//!
//! bashkit simulates a whole machine. This layer keeps its shell and its faithful
//! utilities, and connects them to real files, real streams and the host's programs.

mod arguments;
mod code;
mod curl;
mod dispatch;
mod field;
mod files;
mod filters;
mod flock;
mod invocation;
mod kit;
mod lookup;
mod program;
mod read;
mod repair;
mod shell;
mod stdin;
mod utilities;
mod variables;

use hookcell::runtime::system;

wit_bindgen::generate!({ path: "../wit", world: "runtime" });

struct Runtime;

impl Guest for Runtime {
    fn run(command: Command) -> u8 {
        if command.argv.first().is_some_and(|name| name == "curl") {
            return curl::run(command);
        }
        let executor = tokio::runtime::Builder::new_current_thread().enable_time().build();
        executor.expect("a timer needs nothing from the system").block_on(invocation::run(command))
    }
}

export!(Runtime);

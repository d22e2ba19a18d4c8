//! The `hookcell` command. It uses only the library's public API.

mod check;
mod log;
mod project;
mod run;
mod runtimes;
mod supervisor;
mod tools;
mod trust;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Runs coding-agent hooks, with a WebAssembly sandbox for those you do not trust.
#[derive(Parser)]
#[command(name = "hookcell", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Read one event from stdin, run the hooks that match, and print one answer
    Run(run::Args),
    /// List every hook, how it would run, and what is wrong; run none
    Check(check::Args),
    /// Review, approve, list and revoke a repository's hooks
    Trust(trust::Args),
    /// Install and list the interpreters that run scripts in the sandbox
    Runtimes(runtimes::Args),
    /// Show the audit trail of decisions, refusals and timings
    Log(log::Args),
    /// Print the JSON Schema of a hooks file
    Schema,
}

fn main() -> ExitCode {
    hookcell::compiler_main();
    // An event that `run` could not judge is refused, as a hook refuses: a guard must not fail open.
    let (result, failure) = match Cli::parse().command {
        Command::Run(args) => (run::run(args), 2),
        Command::Check(args) => (check::run(args), 1),
        Command::Trust(args) => (trust::run(args), 1),
        Command::Runtimes(args) => (runtimes::run(args), 1),
        Command::Log(args) => (log::run(args), 1),
        Command::Schema => (print_json(&hookcell::json_schema()).map(|()| 0), 1),
    };
    ExitCode::from(result.unwrap_or_else(|error| {
        // There is nowhere left to report a failure to write this.
        let _ = writeln!(io::stderr(), "hookcell: {error:#}");
        failure
    }))
}

fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

/// One thread is enough for one event, and quicker to start.
fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

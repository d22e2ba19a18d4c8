//! The `hookcell` command. Only its arguments and its printing are here.

mod author;
mod check;
mod companion;
mod diff;
mod doctor;
mod install;
mod log;
mod process;
mod project;
mod record;
mod run;
mod runtimes;
mod serve;
mod share;
mod style;
mod supervisor;
mod tools;
mod trust;
mod wrap;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Runs coding-agent hooks, with a WebAssembly sandbox for those you do not trust.
#[derive(Parser)]
#[command(name = "hookcell", version)]
#[command(after_help = "Examples:
  hookcell wrap -- claude                Work in a repository that you do not trust
  hookcell check                         What would run in this project, and how
  hookcell doctor                        Who runs each hook on this machine
  hookcell fire PreToolUse               Try the hooks on a sample event
  hookcell new my-guard --lang python    Start a hook of your own")]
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
    /// Say who really runs each hook on this machine, and what is wrong
    Doctor(doctor::Args),
    /// Review, approve, list and revoke a repository's hooks, servers and settings
    Trust(trust::Args),
    /// Show what the working tree does to hooks and to all else that starts programs; run none
    Diff(diff::Args),
    /// Start an agent with this project's hooks in the sandbox
    Wrap(wrap::Args),
    /// Have an agent run the hooks in hookcell's own files
    Install(install::Args),
    /// Undo `install`
    #[command(after_help = "Examples:
  hookcell uninstall claude
  sudo hookcell uninstall claude --managed")]
    Uninstall(install::Args),
    /// Stay resident, and answer events over stdio or loopback HTTP
    Serve(serve::Args),
    /// Install and list the interpreters that run scripts in the sandbox
    Runtimes(runtimes::Args),
    /// Show the audit trail of decisions, refusals and timings
    Log(log::Args),
    /// Keep this project's real events for a while, for `fire --recorded`
    Record(record::Args),
    #[command(hide = true)]
    Companion(companion::Args),
    #[command(hide = true)]
    Pinned(companion::Pinned),
    /// Make a folder with a working guard, its hooks file and its test cases
    New(author::new::Args),
    /// Compile the hook in a folder to WebAssembly
    Build(author::build::Args),
    /// Run a hook's test cases in the sandbox
    Test(author::test::Args),
    /// Send a sample event to the hooks, and say why each did or did not run
    Fire(author::fire::Args),
    /// Describe a WebAssembly file without running it
    Inspect(author::inspect::Args),
    /// Put a hook, pinned, in your own or a project's hooks file
    Add(share::add::Args),
    /// Show the hooks that were added
    List(share::manage::List),
    /// Renew added hooks from where they came
    Update(share::manage::Update),
    /// Take out a hook that was added
    Remove(share::manage::Remove),
    /// Send a built hook to a registry
    Push(share::push::Args),
    /// Download the hooks that a project names by their digests
    Fetch(share::fetch::Args),
    /// Print the JSON Schema of a hooks file
    Schema,
    /// Print a shell's completion script
    #[command(after_help = "Examples:
  hookcell completions bash > ~/.local/share/bash-completion/completions/hookcell
  hookcell completions fish > ~/.config/fish/completions/hookcell.fish")]
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    crate::compiler_main();
    let command = parse();
    process::prepare(matches!(command, Command::Run(_)));
    if io::stderr().is_terminal() {
        hookcell_sandbox::show_progress(|what| drop(tools::step("Compiling", format_args!("{what}, once"))));
    }
    // An event that `run` could not judge is refused, as a hook refuses: a guard must not fail open.
    // For `diff`, 1 is a change.
    let failure = if matches!(command, Command::Run(_) | Command::Diff(_)) { 2 } else { 1 };
    let result = match command {
        Command::Run(args) => run::run(args),
        Command::Check(args) => check::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Record(args) => record::run(args),
        Command::Companion(args) => companion::run(args),
        Command::Pinned(args) => companion::pinned(args),
        Command::Trust(args) => trust::run(args),
        Command::Wrap(args) => wrap::run(args),
        Command::Install(args) => install::install(args),
        Command::Uninstall(args) => install::uninstall(args),
        Command::Serve(args) => serve::run(args),
        Command::Runtimes(args) => runtimes::run(args),
        Command::Log(args) => log::run(args),
        Command::New(args) => author::new::run(args),
        Command::Build(args) => author::build::run(args),
        Command::Test(args) => author::test::run(args),
        Command::Fire(args) => author::fire::run(args),
        Command::Inspect(args) => author::inspect::run(args),
        Command::Add(args) => share::add::run(args),
        Command::List(args) => share::manage::list(args),
        Command::Update(args) => share::manage::update(args),
        Command::Remove(args) => share::manage::remove(args),
        Command::Push(args) => share::push::run(args),
        Command::Fetch(args) => share::fetch::run(args),
        Command::Schema => print_json(&crate::json_schema()).map(|()| 0),
        Command::Completions { shell } => print_completions(shell).map(|()| 0),
    };
    ExitCode::from(result.unwrap_or_else(|error| {
        // Whoever read the output, such as `head`, has had enough.
        if failure == 1
            && error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            return 0;
        }
        // There is nowhere left to report a failure to write this.
        let _ = writeln!(io::stderr(), "hookcell: {error:#}");
        failure
    }))
}

/// These start for every event, and should not pay for building the other commands.
fn parse() -> Command {
    #[derive(Parser)]
    enum PerEvent {
        Run(run::Args),
        Companion(companion::Args),
    }
    match std::env::args_os()
        .nth(1)
        .is_some_and(|name| name == "run" || name == "companion")
        .then(PerEvent::try_parse)
    {
        Some(Ok(PerEvent::Run(args))) => Command::Run(args),
        Some(Ok(PerEvent::Companion(args))) => Command::Companion(args),
        _ => Cli::parse().command,
    }
}

fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "hookcell", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

fn confirm(question: &str) -> io::Result<bool> {
    write!(io::stdout(), "{question} [y/N] ")?;
    io::stdout().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

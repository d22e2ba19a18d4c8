//! Steps in just before bashkit runs a command.
//!
//! Left alone, bashkit would search `PATH` and read any executable file as shell code. Its
//! resolver is asked too late to stop that, but its trace names each command in time to
//! register a builtin of that name, which then takes precedence.

use std::sync::{Arc, Mutex};

use bashkit::hooks::{HookAction, ToolEvent};
use bashkit::{BashBuilder, Builtin, BuiltinRegistry, TraceEvent, TraceEventDetails, TraceMode};

use crate::program::Program;
use crate::{arguments, flock, lookup, read, utilities};

/// Why the shell is about to touch files, which bashkit does not tell its filesystem.
#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    Data,
    /// `source` is reading code.
    Source,
    /// `command -v` or `type` is searching `PATH`.
    Lookup,
    /// The command is about links themselves, not what they point to.
    Links,
}

static INTENT: Mutex<Intent> = Mutex::new(Intent::Data);

impl Intent {
    pub fn current() -> Self {
        *INTENT.lock().unwrap()
    }

    pub fn set(self) {
        *INTENT.lock().unwrap() = self;
    }
}

/// Makes the shell start every command but those that are its own as a [`Program`].
pub fn install(builder: BashBuilder, is_own: impl Fn(&str) -> bool + Send + Sync + 'static) -> BashBuilder {
    let registry = BuiltinRegistry::new();
    let mut registered = Vec::<String>::new();
    let builder = builder.builtin_registry(registry.clone());
    let on_event = move |event: &TraceEvent| {
        Intent::Data.set();
        for name in registered.drain(..) {
            registry.remove(&name);
        }
        let TraceEventDetails::CommandStart { command, argv, cwd } = &event.details else { return };
        let mut register = |name: &str, builtin: Arc<dyn Builtin>| {
            registry.insert_trusted(name, builtin);
            registered.push(name.into());
        };
        let (name, args) = unwrap(command, argv);
        if minds_links(name, args) {
            Intent::Links.set();
        }
        match name {
            "source" | "." => Intent::Source.set(),
            "command" | "type" => {
                Intent::Lookup.set();
                // bashkit would look for even these along `PATH`.
                for path in args.iter().filter(|arg| arg.contains('/') && lookup::is_runnable(arg, cwd)) {
                    register(path, Arc::new(Program::new(path)));
                }
            }
            // Every job has finished by now, so bashkit would find none to disown.
            "disown" => register(name, Arc::new(Program::new("true"))),
            "flock" => register(name, Arc::new(flock::Flock)),
            "hash" => register(name, Arc::new(lookup::Hash)),
            "which" => register(name, Arc::new(lookup::Which)),
            "read" | "mapfile" | "readarray" => {
                if let Some(feeder) = read::Feeder::new(name, args) {
                    register(name, Arc::new(feeder));
                }
            }
            _ if is_own(name) || utilities::is_shell(name) => {}
            _ => register(name, Arc::new(Program::new(name))),
        }
    };
    builder.trace_mode(TraceMode::Full).on_trace_event(Box::new(on_event)).before_tool(Box::new(correct))
}

/// Sees through `command` and `builtin` to the command that they run.
fn unwrap<'a>(name: &'a str, args: &'a [String]) -> (&'a str, &'a [String]) {
    let options = args.iter().take_while(|arg| matches!(arg.as_str(), "-p" | "--")).count();
    match (name, &args[options..]) {
        ("command" | "builtin", [name, args @ ..]) if !name.starts_with('-') => unwrap(name, args),
        _ => (name, args),
    }
}

fn minds_links(name: &str, args: &[String]) -> bool {
    let has = |option: &str| args.iter().any(|arg| arg == option);
    match name {
        "[" | "test" => has("-L") || has("-h"),
        "pwd" => has("-P"),
        "find" | "stat" => !has("-L"),
        _ => matches!(name, "du" | "readlink" | "realpath" | "rm" | "unlink"),
    }
}

fn correct(mut event: ToolEvent) -> HookAction<ToolEvent> {
    arguments::correct(&event.name, &mut event.args);
    HookAction::Continue(event)
}

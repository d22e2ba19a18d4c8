//! The shell, after bash 5.2. A subshell is a clone of its state, which runs as a task.

mod arithmetic;
mod builtins;
pub mod escapes;
mod execute;
pub mod expand;
mod invocation;
mod options;
pub mod syntax;
mod variables;

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

pub use self::invocation::{run, run_builtin};
use self::options::{Flag, Options};
use self::syntax::{Bytes, Command};
use self::variables::{Text, Variables};
use crate::io::{Descriptors, describe};
use crate::process::BROKEN_PIPE;
use crate::{locale, pattern};

/// Process ids are made up, above all that Linux gives.
const FIRST_ID: u32 = (1 << 22) + 1;

#[derive(Clone)]
struct Shell {
    variables: Variables,
    /// `$0`, and the positional parameters.
    name: Text,
    arguments: Rc<VecDeque<Text>>,
    functions: Rc<BTreeMap<String, Function>>,
    options: Options,
    /// The command for each signal, by its name without `SIG`.
    traps: Rc<BTreeMap<&'static str, Text>>,
    promise: Option<Rc<builtins::Promise>>,
    descriptors: Descriptors,
    cwd: Rc<Path>,
    /// What `pushd` has left, last first.
    folders: Vec<PathBuf>,
    umask: u16,

    status: u8,
    pipe_status: Vec<u8>,
    /// That of the last command substitution in this command.
    substitution_status: Option<u8>,
    last_argument: Text,
    /// The descriptors of this command's `<(…)`.
    substitutions: Vec<u32>,
    /// How far `getopts` is inside a cluster of options.
    option_offset: usize,
    /// When `SECONDS` was set, and to what.
    clock: (Instant, Duration),

    main_id: u32,
    id: u32,
    /// How many subshells deep it is.
    depth: u32,
    jobs: Vec<builtins::Job>,
    last_job: Option<u32>,

    frames: Vec<Frame>,
    command: Option<Rc<Command>>,
    line: u32,
    loops: u32,
    /// Whether a failure now is being tested for, so that `set -e` lets it be.
    is_tested: bool,
    /// The status before the trap that is running.
    trapped: Option<u8>,
}

#[derive(Clone)]
struct Function {
    body: Rc<Command>,
    source: Text,
    is_exported: bool,
}

/// A call in progress: of a function, of `source`, or of the script itself.
#[derive(Clone)]
struct Frame {
    name: Text,
    source: Text,
    /// Where it was called from.
    line: u32,
}

/// What ends a command early. A message is printed by the innermost command, which leaves it empty.
pub enum Jump {
    Break(u32),
    Continue(u32),
    Return(u8),
    Exit(u8),
    /// The command fails with 1.
    Failed(String),
    /// It fails with 2.
    Misused(String),
    /// The rest of the line is not run.
    Abandoned(String),
    /// The shell ends.
    Fatal(String),
}

type Flow<T = u8> = Result<T, Jump>;

impl Jump {
    fn abandon(self) -> Self {
        if let Self::Failed(message) = self { Self::Abandoned(message) } else { self }
    }

    fn unbound(name: &str) -> Self {
        Self::Fatal(format!("{name}: unbound variable"))
    }

    fn not_a_name(text: &[u8]) -> Self {
        Self::Failed(format!("`{}': not a valid identifier", text.as_bstr()))
    }

    fn about(subject: impl Display, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::Exit(BROKEN_PIPE),
            _ => Self::Failed(format!("{subject}: {}", describe(error))),
        }
    }
}

/// Voids the run, and fails the command. The script goes on, since it may still refuse the event.
fn lacking(what: impl Display) -> Jump {
    crate::lacks(format_args!("a feature of bash ({what})"));
    Jump::Failed(format!("not in the sandbox: {what}"))
}

/// Paths and the arguments of programs cross to the host as strings.
fn as_string(bytes: &[u8]) -> Flow<&str> {
    bytes.to_str().map_err(|_| lacking("a path or an argument that is not UTF-8"))
}

fn new_id() -> u32 {
    FIRST_ID + (crate::random() % 5_000_000) as u32
}

impl Shell {
    fn subshell(&self) -> Self {
        let is_kept = |signal: &str, command: &Text| match signal {
            "ERR" => self.options.has(Flag::ErrTrace),
            _ => command.is_empty(),
        };
        let mut traps = self.traps.clone();
        if !traps.is_empty() {
            Rc::make_mut(&mut traps).retain(|signal, command| is_kept(signal, command));
        }
        Self {
            traps,
            promise: None,
            id: new_id(),
            depth: self.depth + 1,
            loops: 0,
            substitutions: Vec::new(),
            ..self.clone()
        }
    }

    fn is_utf8(&self) -> bool {
        locale::is_utf8(|name| self.variables.plain(name))
    }

    fn pattern_options(&self, case: Option<Flag>) -> pattern::Options {
        let ignore_case = case.is_some_and(|flag| self.options.has(flag));
        pattern::Options { ignore_case, extglob: self.options.has(Flag::ExtGlob), utf8: self.is_utf8() }
    }

    /// The file that the running code is from.
    fn source(&self) -> &Text {
        self.frames.last().map_or(&self.name, |frame| &frame.source)
    }

    fn path(&self, name: &[u8]) -> Flow<io::Result<PathBuf>> {
        Ok(crate::io::files::path(&self.cwd, as_string(name)?))
    }

    async fn print(&self, bytes: impl AsRef<[u8]>) -> Flow {
        let write = async { self.descriptors.get(1)?.write(bytes.as_ref()).await };
        write.await.map(|()| 0).map_err(|error| Jump::about("write error", &error))
    }

    async fn print_error(&self, bytes: Bytes) {
        if let Ok(stderr) = self.descriptors.get(2) {
            // There is nowhere left to tell of it.
            let _ = stderr.write(&bytes).await;
        }
    }

    fn position(&self) -> String {
        format!("{}: line {}", self.source().as_bstr(), self.line)
    }

    async fn warn(&self, message: impl Display) {
        self.print_error(format!("{}: {message}\n", self.position()).into()).await;
    }

    /// Prints the message of an error, and turns one that goes no further into a status.
    async fn settle(&self, mut flow: Flow) -> Flow {
        if let Err(
            Jump::Failed(message) | Jump::Misused(message) | Jump::Abandoned(message) | Jump::Fatal(message),
        ) = &mut flow
            && !message.is_empty()
        {
            Box::pin(self.warn(std::mem::take(message))).await;
        }
        match flow {
            Err(Jump::Failed(_)) => Ok(1),
            Err(Jump::Misused(_)) => Ok(2),
            flow => flow,
        }
    }

    /// An error that abandons the line, and that `set -e` makes fatal even in a test.
    fn rejection(&self, jump: Jump) -> Jump {
        match jump {
            Jump::Failed(message) if self.options.has(Flag::ErrExit) => Jump::Fatal(message),
            _ => jump.abandon(),
        }
    }
}

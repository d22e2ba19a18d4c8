//! A program that the shell starts: it has exported variables, a folder and descriptors, and nothing else of the shell's.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::io::{Access, Descriptors, Stream, Writer, describe, files};
use crate::task::Boxed;
use crate::{child, tools};

/// The exit code of a process that wrote to a pipe with no reader.
pub const BROKEN_PIPE: u8 = 141;

/// What a process hands down to those that it starts.
#[derive(Clone)]
pub struct Heritage {
    pub env: Rc<Vec<(String, String)>>,
    pub cwd: Rc<Path>,
    pub descriptors: Descriptors,
    /// How a message begins, if a program cannot be started.
    pub origin: Rc<str>,
}

impl Heritage {
    /// Runs a program to its end, and returns its exit code. `argv` is not empty.
    pub fn run(self, mut argv: Vec<String>) -> Boxed<'static, u8> {
        Box::pin(async move {
            let Some((name, tool)) = tools::find(&argv[0]) else { return child::run(argv, self).await };
            let out = Writer::new(self.descriptors.get(1).ok());
            let mut process = Process { name, args: argv.split_off(1), heritage: self, out, failure: 1 };
            let outcome = tool(&mut process).await;
            process.finish(outcome).await
        })
    }
}

/// A run of one of the utilities that are tasks of this instance.
pub struct Process {
    pub name: &'static str,
    /// Without the program's name.
    pub args: Vec<String>,
    pub heritage: Heritage,
    /// Standard output, which is flushed at the end.
    pub out: Writer,
    /// The exit code of a [`Stop`], which is 1 unless the utility sets another.
    pub failure: u8,
}

/// Why a utility ends early.
pub enum Stop {
    /// The real one would fail too, and print this after its name.
    Failed(String),
    /// The real one might go on. This noun phrase says what is lacking, and the run is void.
    Lacks(String),
    BrokenPipe,
}

/// An exit code.
pub type Outcome = Result<u8, Stop>;

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Self::BrokenPipe
        } else {
            Self::Failed(describe(&error))
        }
    }
}

/// An option that is not known here may well be known to the real utility.
impl From<lexopt::Error> for Stop {
    fn from(error: lexopt::Error) -> Self {
        match error {
            lexopt::Error::MissingValue { .. } => Self::Failed(error.to_string()),
            _ => Self::Lacks(error.to_string()),
        }
    }
}

impl Process {
    /// Its arguments, to be read as GNU's `getopt` would.
    pub fn options(&self) -> lexopt::Parser {
        let mut parser = lexopt::Parser::from_args(&self.args);
        parser.set_short_equals(false);
        parser
    }

    /// Closes its own hold on every descriptor but standard error, which it may need for a [`Stop`].
    pub fn release_descriptors(&mut self) {
        self.out = Writer::new(None);
        self.heritage.descriptors = self.heritage.descriptors.only(2);
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.heritage.env.iter().find(|(known, _)| known == name).map(|(_, value)| &**value)
    }

    /// Whether its locale has UTF-8 characters, and not single bytes.
    pub fn is_utf8(&self) -> bool {
        crate::locale::is_utf8(|name| self.variable(name).map(str::as_bytes))
    }

    pub fn path(&self, name: &str) -> io::Result<PathBuf> {
        files::path(&self.heritage.cwd, name)
    }

    pub fn open(&self, name: &str, access: Access) -> io::Result<Stream> {
        self.heritage.descriptors.open(&self.heritage.cwd, name, access)
    }

    /// Opens an operand to read, where `-` is standard input.
    pub fn input(&self, name: &str) -> io::Result<Stream> {
        if name == "-" { self.heritage.descriptors.get(0) } else { self.open(name, Access::Read) }
    }

    /// Prints `NAME: message` on standard error, after what has been printed so far.
    pub async fn warn(&mut self, message: impl Display) {
        // A failure to write shows at the next write, or is no reason for another exit code.
        let _ = self.out.flush().await;
        if let Ok(stderr) = self.heritage.descriptors.get(2) {
            let _ = stderr.write(format!("{}: {message}\n", self.name).as_bytes()).await;
        }
    }

    /// Prints `NAME: subject: No such file or directory`, or the like.
    pub async fn warn_of(&mut self, subject: impl Display, error: &io::Error) {
        self.warn(format_args!("{subject}: {}", describe(error))).await;
    }

    async fn finish(mut self, outcome: Outcome) -> u8 {
        let flushed = self.out.flush().await;
        match outcome.and_then(|code| Ok(flushed.map(|()| code)?)) {
            Ok(code) => return code,
            Err(Stop::BrokenPipe) => return BROKEN_PIPE,
            Err(Stop::Failed(message)) => self.warn(message).await,
            Err(Stop::Lacks(what)) => {
                crate::lacks(format_args!("a feature of `{}` ({what})", self.name));
                self.warn(format_args!("not in the sandbox: {what}")).await;
            }
        }
        self.failure
    }
}

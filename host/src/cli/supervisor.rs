//! Outliving the call. The agent waits for `hookcell run` to exit, yet background
//! hooks need a parent after that, and a killed host must not leave hooks behind.
//! So the work moves to a child, and the process that the agent started only waits
//! for the exit code.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::Command;

use anyhow::{Context, Result, bail};
use nix::unistd::{self, ForkResult};
use tokio::io::AsyncReadExt;

const NO_START: &str = "cannot start the supervisor";

pub enum Role {
    /// The original process, which has only to exit with this code.
    Front(u8),
    Supervisor(Caller),
}

/// The supervisor's line to the original process.
pub struct Caller(UnixStream);

/// Whether a child may go on without `exec`. On macOS one that looks up a name or checks a certificate would crash.
const MAY_FORK: bool = !cfg!(target_os = "macos");

/// The flag of a supervisor that was started as a new program.
pub const RESTARTED: &str = "--supervising";

/// What this process has read from stdin, if a supervisor would have to be sent that.
pub struct Input(Vec<u8>);

impl Input {
    pub fn of(input: &[u8]) -> Self {
        Self(if MAY_FORK { Vec::new() } else { input.to_vec() })
    }
}

/// Must be called before the process starts any thread.
pub fn split(Input(input): Input) -> Result<Role> {
    let (mut front, back) = UnixStream::pair()?;
    if MAY_FORK {
        #[expect(unsafe_code)]
        // SAFETY: the process has one thread: no runtime exists yet, and building a
        // `Host` starts none. So the child may do anything that the parent could.
        let fork = unsafe { unistd::fork() }.context(NO_START)?;
        if let ForkResult::Child = fork {
            return Ok(Role::Supervisor(Caller::on(back)?));
        }
        drop(back);
    } else {
        let (program, args) = (std::env::current_exe()?, std::env::args_os().skip(1));
        Command::new(program)
            .args(args)
            .arg(RESTARTED)
            .stdin(OwnedFd::from(back))
            .spawn()
            .context(NO_START)?;
        front.write_all(&input.len().to_ne_bytes()).and_then(|()| front.write_all(&input))?;
    }
    let mut code = [0];
    front.read_exact(&mut code).context("the supervisor ended without an answer")?;
    Ok(Role::Front(code[0]))
}

/// For a supervisor with the flag [`RESTARTED`]: its caller, and that one's input.
pub fn resume() -> io::Result<(Caller, Vec<u8>)> {
    let (mut line, mut length) = (UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?), [0; _]);
    line.read_exact(&mut length)?;
    let mut input = vec![0; usize::from_ne_bytes(length)];
    line.read_exact(&mut input)?;
    Ok((Caller::on(line)?, input))
}

impl Caller {
    fn on(line: UnixStream) -> io::Result<Self> {
        // A signal to the agent's group then ends only the front, which this process notices.
        unistd::setsid()?;
        Ok(Self(line))
    }

    /// Runs `work`, and drops it if the original process dies first.
    pub async fn unless_gone<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.0.set_nonblocking(true)?;
        let mut line = tokio::net::UnixStream::from_std(self.0.try_clone()?)?;
        tokio::select! {
            result = work => Ok(result),
            _ = line.read_u8() => bail!("cancelled"),
        }
    }

    /// Lets go of the agent's pipes, and has the original process exit with `code`.
    pub fn release(mut self, code: u8) -> io::Result<()> {
        io::stdout().flush()?;
        let null = File::options().read(true).write(true).open("/dev/null")?;
        unistd::dup2_stdin(&null)?;
        unistd::dup2_stdout(&null)?;
        unistd::dup2_stderr(&null)?;
        self.0.write_all(&[code])
    }
}

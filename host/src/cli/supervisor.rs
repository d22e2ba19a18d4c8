//! Outliving the call. The agent waits for `hookcell run` to exit, yet background
//! hooks need a parent after that, and a killed host must not leave hooks behind.
//! So the work moves to a child, and the process that the agent started only waits
//! for the exit code.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use anyhow::{Context, Result, bail};
use nix::unistd::{self, ForkResult};
use tokio::io::AsyncReadExt;

pub enum Role {
    /// The original process, which has only to exit with this code.
    Front(u8),
    Supervisor(Caller),
}

/// The supervisor's line to the original process.
pub struct Caller(UnixStream);

/// Must be called before the process starts any thread.
pub fn split() -> Result<Role> {
    let (mut front, back) = UnixStream::pair()?;
    #[expect(unsafe_code)]
    // SAFETY: the process has one thread: no runtime exists yet, and building a
    // `Host` starts none. So the child may do anything that the parent could.
    let fork = unsafe { unistd::fork() }.context("cannot start the supervisor")?;
    if let ForkResult::Child = fork {
        // A signal to the agent's group then ends only the front, which this process notices.
        unistd::setsid()?;
        return Ok(Role::Supervisor(Caller(back)));
    }
    drop(back);
    let mut code = [0];
    front.read_exact(&mut code).context("the supervisor ended without an answer")?;
    Ok(Role::Front(code[0]))
}

impl Caller {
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

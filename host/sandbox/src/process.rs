//! Child processes: sessions, pipes, deadlines and signals. Unix only.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use bytes::Bytes;
use nix::libc;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::{Instant, sleep_until, timeout};

use crate::os::Lifeline;

/// How long a process has to tidy up after SIGTERM, and how long its
/// descendants may hold its pipes open after it has exited.
const GRACE: Duration = Duration::from_millis(200);

/// The descriptor at which a child finds its side channel.
pub const CHANNEL_FD: i32 = 3;

/// A child in a session of its own. Dropping it before it exits kills its whole group, as does the host's death.
pub struct Process {
    child: Child,
    /// Until the leader has been reaped, after which its id may be reused.
    group: Option<Pid>,
    stdin: Option<ChildStdin>,
    unwritten: Bytes,
    stdout: Pipe<ChildStdout>,
    stderr: Pipe<ChildStderr>,
    output_limit: usize,
    exited: Option<(Stop, Instant)>,
    /// Whether the rest of its group is killed when it exits.
    takes_its_group: bool,
    _lifeline: Lifeline,
}

pub(crate) struct Finished {
    pub stop: Stop,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Why [`Process::run`] returned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    TooMuchOutput,
    /// The caller asked to look at stdout. The process runs on.
    Paused,
}

struct Pipe<R> {
    reader: Option<R>,
    bytes: Vec<u8>,
}

impl<R: AsyncRead + Unpin> Pipe<R> {
    async fn read(&mut self) {
        let Some(reader) = &mut self.reader else { return std::future::pending().await };
        self.bytes.reserve(8 << 10);
        if !matches!(reader.read_buf(&mut self.bytes).await, Ok(1..)) {
            self.reader = None;
        }
    }
}

impl Process {
    /// Starts `command` with `input` on its stdin, and `channel` at [`CHANNEL_FD`].
    #[expect(unsafe_code)]
    pub fn spawn(
        command: Command,
        input: Bytes,
        output_limit: usize,
        channel: Option<OwnedFd>,
    ) -> io::Result<Self> {
        // SAFETY: `inherit` calls only `dup2` and `fcntl`.
        unsafe {
            Self::spawn_with(command, input, output_limit, move || channel.as_ref().map_or(Ok(()), inherit))
        }
    }

    /// # Safety
    ///
    /// `prepare` runs between fork and exec, so it may make only async-signal-safe calls.
    #[expect(unsafe_code)]
    pub(crate) unsafe fn spawn_with(
        mut command: Command,
        input: Bytes,
        output_limit: usize,
        mut prepare: impl FnMut() -> io::Result<()> + Send + Sync + 'static,
    ) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let lifeline = Lifeline::new()?;
        let fasten = lifeline.fastener();
        let detach = move || {
            nix::unistd::setsid()?;
            fasten();
            prepare()
        };
        let _turn = crate::os::turn_to_spawn();
        // SAFETY: besides `prepare`, the closure calls only `setsid`, `getpid` and `fcntl`.
        let mut child = unsafe { command.pre_exec(detach) }.spawn()?;
        Ok(Self {
            group: child.id().and_then(|id| id.try_into().ok()).map(Pid::from_raw),
            stdin: child.stdin.take().filter(|_| !input.is_empty()),
            unwritten: input,
            stdout: Pipe { reader: child.stdout.take(), bytes: Vec::new() },
            stderr: Pipe { reader: child.stderr.take(), bytes: Vec::new() },
            child,
            output_limit,
            exited: None,
            takes_its_group: false,
            _lifeline: lifeline,
        })
    }

    /// Feeds and drains the process until it ends, or `pause` returns true for its stdout so far.
    pub async fn run(&mut self, deadline: Instant, mut pause: impl FnMut(&[u8]) -> bool) -> Stop {
        loop {
            if pause(&self.stdout.bytes) {
                return Stop::Paused;
            }
            if self.stdout.bytes.len().max(self.stderr.bytes.len()) > self.output_limit {
                return self.terminate(Stop::TooMuchOutput).await;
            }
            let drained = self.stdout.reader.is_none() && self.stderr.reader.is_none();
            if let Some((stop, _)) = self.exited.filter(|_| drained) {
                return stop;
            }
            let until = self.exited.map_or(deadline, |(_, at)| at + GRACE);
            tokio::select! {
                biased;
                status = self.child.wait(), if self.exited.is_none() => {
                    let status = status.unwrap_or(ExitStatusExt::from_raw(libc::SIGKILL));
                    let stop = status.code().map_or(Stop::Signalled(status.signal().unwrap_or_default()), Stop::Exited);
                    if self.takes_its_group {
                        self.signal(Signal::SIGKILL);
                    }
                    (self.exited, self.group, self.stdin) = (Some((stop, Instant::now())), None, None);
                }
                () = feed(&mut self.stdin, &mut self.unwritten) => {}
                () = self.stdout.read() => {}
                () = self.stderr.read() => {}
                () = sleep_until(until) => match self.exited {
                    Some((stop, _)) => return stop,
                    None => return self.terminate(Stop::TimedOut).await,
                },
            }
        }
    }

    /// Runs until the process ends or the future is dropped.
    pub(crate) async fn finish(mut self) -> Finished {
        let stop = self.run(Instant::now() + Duration::from_secs(86_400), |_| false).await;
        let (stdout, stderr) = self.take_output();
        Finished { stop, stdout, stderr }
    }

    /// As [`finish`](Self::finish), and nothing that it started goes on.
    pub(crate) async fn finish_with_its_group(mut self) -> Finished {
        self.takes_its_group = true;
        self.finish().await
    }

    /// Takes what the process wrote to stdout and stderr.
    pub fn take_output(&mut self) -> (Vec<u8>, Vec<u8>) {
        (std::mem::take(&mut self.stdout.bytes), std::mem::take(&mut self.stderr.bytes))
    }

    async fn terminate(&mut self, stop: Stop) -> Stop {
        self.signal(Signal::SIGTERM);
        let _ = timeout(GRACE, self.child.wait()).await;
        // A group's id stays taken while it has members, so this reaches only them.
        self.signal(Signal::SIGKILL);
        self.group = None;
        stop
    }

    fn signal(&self, signal: Signal) {
        if let Some(group) = self.group {
            // It fails only if the group is gone already.
            let _ = killpg(group, signal);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
    }
}

async fn feed(stdin: &mut Option<ChildStdin>, unwritten: &mut Bytes) {
    let Some(pipe) = stdin else { return std::future::pending().await };
    // A process need not read its input, so a broken pipe is no error.
    if pipe.write_buf(unwritten).await.is_err() || unwritten.is_empty() {
        *stdin = None;
    }
}

#[expect(unsafe_code)]
fn inherit(channel: &OwnedFd) -> io::Result<()> {
    // SAFETY: this runs in the child just before exec, where nothing else uses
    // `CHANNEL_FD`. `fcntl` covers the case that `channel` is that descriptor already.
    let failed = unsafe {
        libc::dup2(channel.as_raw_fd(), CHANNEL_FD) < 0 || libc::fcntl(CHANNEL_FD, libc::F_SETFD, 0) < 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

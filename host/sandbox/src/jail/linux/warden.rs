//! The thread that answers a jail's watched system calls, and ends a jail that outgrows its bounds.
//!
//! A call on a path may always go on, since Landlock then judges it. The others go on only for
//! what is in their registers, which no other thread can change.

#![expect(non_upper_case_globals, reason = "these are the names that libc has")]

use std::fs::File;
use std::io::{self, IoSliceMut};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hookcell_core::files;
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, open};
use nix::libc::{self, *};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg};
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::sys::stat::{FchmodatFlags, Mode, UtimensatFlags, fchmodat, utimensat};
use nix::sys::time::TimeSpec;
use nix::unistd::Pid;
use tokio::sync::oneshot;

use super::caller::{self, Caller};
use super::census::{self, Census};
use super::filter::RENAMEAT;
use super::sockets::Sockets;
use crate::jail::{Answer, Attempt, Bound, Keeper, Plan};

const CENSUS_EVERY_MS: u16 = 50;

/// The files under `/proc/self` that a process may read of itself.
const OF_ITSELF: &[&str] = &["auxv", "cgroup", "cmdline", "limits", "maps", "stat", "statm", "status"];

pub(super) struct Warden {
    channel: UnixStream,
    record: oneshot::Receiver<Record>,
}

#[derive(Default)]
pub(super) struct Record {
    /// Whether the jail stood, and got as far as starting its program.
    pub started: bool,
    pub over: Option<Bound>,
}

struct Watch<K> {
    plan: Arc<Plan>,
    /// The mounts that only the jail has. `None` without a namespace.
    private: Option<Vec<PathBuf>>,
    keeper: K,
    group: Pid,
    census: Census,
    sockets: Sockets,
    record: Record,
}

impl Warden {
    /// The child sends its id and its listener over `channel`.
    pub fn start(
        channel: UnixStream,
        plan: Arc<Plan>,
        private: Option<Vec<PathBuf>>,
        keeper: impl Keeper,
    ) -> io::Result<Self> {
        let ((finish, record), theirs) = (oneshot::channel(), channel.try_clone()?);
        let watch = move || {
            let Some((group, listener)) = receive(&theirs) else { return };
            let (census, record) = (Census::new(group, &plan), Record::default());
            let sockets = Sockets::new(private.is_some());
            let mut watch = Watch { plan, private, keeper, group, census, sockets, record };
            watch.serve(&listener);
            let record = std::mem::take(&mut watch.record);
            // The keeper has the last word before anyone hears that the watch is over.
            drop(watch);
            let _ = finish.send(record);
        };
        std::thread::Builder::new().name("hookcell-warden".into()).spawn(watch)?;
        Ok(Self { channel, record })
    }

    /// For once the jail's processes have been killed.
    pub async fn finish(self) -> Record {
        // It ends a wait for a child that never got as far as sending.
        let _ = self.channel.shutdown(Shutdown::Read);
        self.record.await.unwrap_or_default()
    }
}

fn receive(channel: &UnixStream) -> Option<(Pid, OwnedFd)> {
    let (mut group, mut control) = ([0; 4], nix::cmsg_space!(c_int));
    let mut data = [IoSliceMut::new(&mut group)];
    let message =
        recvmsg::<()>(channel.as_raw_fd(), &mut data, Some(&mut control), MsgFlags::MSG_CMSG_CLOEXEC).ok()?;
    let ControlMessageOwned::ScmRights(descriptors) = message.cmsgs().ok()?.next()? else { return None };
    // SAFETY: the kernel has just made this descriptor for this process.
    let listener = unsafe { OwnedFd::from_raw_fd(*descriptors.first()?) };
    Some((Pid::from_raw(i32::from_ne_bytes(group)), listener))
}

impl<K: Keeper> Watch<K> {
    /// Until no process is left in the jail.
    fn serve(&mut self, listener: &OwnedFd) {
        caller::hasten(listener.as_fd());
        let mut counted = Instant::now();
        loop {
            let mut polled = [PollFd::new(listener.as_fd(), PollFlags::POLLIN)];
            let _ = poll(&mut polled, CENSUS_EVERY_MS);
            match polled[0].revents().unwrap_or(PollFlags::POLLERR) {
                events if events.contains(PollFlags::POLLIN) => {
                    Caller::next(listener.as_fd()).into_iter().for_each(|caller| self.reply_to(caller))
                }
                events if !events.is_empty() => return,
                // Older systems count a process until it has been waited for, which an orphan may never be.
                _ if !self.census.has(self.group) => return,
                _ => {}
            }
            if counted.elapsed() >= Duration::from_millis(CENSUS_EVERY_MS.into()) {
                if let Some(bound) = self.census.take() {
                    self.record.over = Some(bound);
                    let _ = killpg(self.group, Signal::SIGKILL);
                }
                counted = Instant::now();
            }
        }
    }

    fn reply_to(&mut self, caller: Caller<'_>) {
        let flags = OFlag::from_bits_retain(match caller.call {
            SYS_openat => caller.int(2),
            SYS_socket => caller.int(1) & SOCK_CLOEXEC,
            #[cfg(target_arch = "x86_64")]
            SYS_open => caller.int(1),
            _ => O_CREAT | O_WRONLY | O_TRUNC,
        });
        let answer = self.on_a_path(&caller, flags).or_else(|| self.otherwise(&caller));
        caller.reply(answer.unwrap_or(Answer::AsPlanned), flags.contains(OFlag::O_CLOEXEC));
    }

    fn on_a_path(&mut self, caller: &Caller<'_>, flags: OFlag) -> Option<Answer> {
        let (at, plain) =
            (|folder| caller.path(Some(folder), folder + 1), |argument| caller.path(None, argument));
        match caller.call {
            SYS_openat => self.open(caller, &at(0)?, flags),
            SYS_mkdirat => self.change(Attempt::MakeFolder(&at(0)?)),
            SYS_unlinkat => self.change(Attempt::Remove(&at(0)?, caller.int(2) & AT_REMOVEDIR != 0)),
            SYS_renameat2 if caller.int(4) != 0 => None,
            SYS_renameat2 | RENAMEAT => self.change(Attempt::Rename(&at(0)?, &at(2)?)),
            SYS_execve => {
                self.record.started = true;
                let program = plain(0).filter(|program| !self.is_private(&files::real_path(program)))?;
                Some(self.keeper.answer(Attempt::Start(&program)))
            }
            #[cfg(target_arch = "x86_64")]
            call => match call {
                SYS_open | SYS_creat => self.open(caller, &plain(0)?, flags),
                SYS_mkdir => self.change(Attempt::MakeFolder(&plain(0)?)),
                SYS_unlink | SYS_rmdir => self.change(Attempt::Remove(&plain(0)?, call == SYS_rmdir)),
                SYS_rename => self.change(Attempt::Rename(&plain(0)?, &plain(1)?)),
                _ => None,
            },
            #[cfg(not(target_arch = "x86_64"))]
            _ => None,
        }
    }

    /// The calls that Landlock does not judge.
    fn otherwise(&mut self, caller: &Caller<'_>) -> Option<Answer> {
        let result = match caller.call {
            SYS_kill if caller.int(0) == 0 || caller.int(0) == -self.group.as_raw() => return None,
            SYS_kill | SYS_tkill | SYS_tgkill
                if caller.int(0) > 0 && self.census.has(Pid::from_raw(caller.int(0))) =>
            {
                return None;
            }
            SYS_kill | SYS_tkill | SYS_tgkill => Err(Errno::ESRCH),
            SYS_socket | SYS_bind | SYS_listen | SYS_connect => self.sockets.answer(caller, &mut self.keeper),
            SYS_fchmod => self.touch(caller, Some(0), None, Change::Mode(1)),
            SYS_fchmodat => self.touch(caller, Some(0), Some(1), Change::Mode(2)),
            #[cfg(target_arch = "x86_64")]
            SYS_chmod => self.touch(caller, None, Some(0), Change::Mode(1)),
            SYS_utimensat => self.touch(caller, Some(0), (caller.args[1] != 0).then_some(1), Change::Times),
            _ => return None,
        };
        Some(result.unwrap_or_else(Answer::Failed))
    }

    fn is_private(&self, real: &Path) -> bool {
        self.plan.is_own(real) || self.private.iter().flatten().any(|folder| real.starts_with(folder))
    }

    fn open(&mut self, caller: &Caller<'_>, path: &Path, flags: OFlag) -> Option<Answer> {
        if let Ok(name) = path.strip_prefix("/proc/self") {
            let name = OF_ITSELF.iter().find(|known| name == Path::new(known))?;
            return File::open(caller.in_proc(name)).ok().filter(|_| caller.is_waiting()).map(Answer::Opened);
        }
        // What is under these means something else to the warden.
        if ["/proc", "/dev", "/sys"].iter().any(|folder| path.starts_with(folder)) || path.parent().is_none()
        {
            return None;
        }
        let (real, plan) = (files::real_path(path), &self.plan);
        let only_reads = !flags.intersects(OFlag::O_ACCMODE | OFlag::O_CREAT);
        let is_hidden = || {
            plan.overlay
                .as_ref()
                .is_some_and(|overlay| real.ancestors().any(|above| overlay.hidden.contains(above)))
        };
        let is_listed = || plan.lists.iter().any(|folder| real.starts_with(folder)) && real.is_dir();
        let is_planned = match self.is_private(&real) {
            true if is_hidden() => false,
            true if flags.contains(OFlag::O_APPEND) && !plan.is_own(&real) => {
                return Some(self.keeper.answer(Attempt::Append(path, flags)));
            }
            true => true,
            false => only_reads && (plan.may_read(&real) || is_listed()),
        };
        (!is_planned).then(|| self.keeper.answer(Attempt::Open(path, flags)))
    }

    fn change(&mut self, attempt: Attempt<'_>) -> Option<Answer> {
        let (Attempt::MakeFolder(path) | Attempt::Remove(path, _) | Attempt::Rename(_, path)) = attempt
        else {
            return None;
        };
        let real = files::real_path(path.parent()?).join(path.file_name()?);
        (!self.is_private(&real)).then(|| self.keeper.answer(attempt))
    }

    /// Changes a file's mode or times in the caller's place, if the file that is really reached is its own.
    fn touch(
        &mut self,
        caller: &Caller<'_>,
        folder: Option<usize>,
        path: Option<usize>,
        change: Change,
    ) -> Result<Answer, Errno> {
        let way = match path.map(|argument| caller.text(argument).ok_or(Errno::EFAULT)).transpose()? {
            None => caller.link_to(folder),
            Some(ref path) if let Ok(below) = path.strip_prefix("/") => caller.in_proc("root").join(below),
            Some(path) => caller.link_to(folder).join(path),
        };
        if matches!(change, Change::Times)
            && path.is_some()
            && caller.int(3) & AT_SYMLINK_NOFOLLOW != 0
            && way.is_symlink()
        {
            return Ok(Answer::Done);
        }
        let (file, link) = pin(&way)?;
        let real = link.read_link().map_err(|_| Errno::EPERM)?;
        // An absolute link leads the warden out of the jail's mounts, to the real file at the same path.
        let is_mounted_here = |folder: &PathBuf| {
            let root = pin(&caller.in_proc("root").join(folder.strip_prefix("/").unwrap_or(folder)));
            real.starts_with(folder)
                && root.is_ok_and(|(root, _)| mount_of(&root).is_some_and(|id| mount_of(&file) == Some(id)))
        };
        let is_own = self.plan.is_own(&real) || self.private.iter().flatten().any(is_mounted_here);
        if !(is_own && caller.is_waiting()) {
            return match self.keeper.answer(Attempt::Touch(&real)) {
                Answer::Done => Ok(Answer::Done),
                _ => Err(Errno::EPERM),
            };
        }
        match change {
            Change::Mode(argument) => {
                let mode = Mode::from_bits_truncate(caller.int(argument) as mode_t & 0o1777);
                fchmodat(AT_FDCWD, &link, mode, FchmodatFlags::FollowSymlink)?;
            }
            Change::Times => {
                let [accessed, modified] = times(caller).ok_or(Errno::EFAULT)?;
                utimensat(AT_FDCWD, &link, &accessed, &modified, UtimensatFlags::FollowSymlink)?;
            }
        }
        Ok(Answer::Done)
    }
}

#[derive(Clone, Copy)]
enum Change {
    /// To the mode in this argument.
    Mode(usize),
    Times,
}

/// Holds on to the file that a path leads to now, and gives a link that leads to no other.
fn pin(path: &Path) -> Result<(OwnedFd, PathBuf), Errno> {
    let file = open(path, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty())?;
    let link = format!("/proc/self/fd/{}", file.as_raw_fd()).into();
    Ok((file, link))
}

fn mount_of(file: &OwnedFd) -> Option<u64> {
    census::number(
        &std::fs::read_to_string(format!("/proc/self/fdinfo/{}", file.as_raw_fd())).ok()?,
        "mnt_id:",
    )
}

fn times(caller: &Caller<'_>) -> Option<[TimeSpec; 2]> {
    if caller.args[2] == 0 {
        return Some([TimeSpec::UTIME_NOW; 2]);
    }
    let bytes = caller.bytes(2, size_of::<[libc::timespec; 2]>())?;
    let words: &[_; 4] = bytes.as_chunks::<8>().0.try_into().ok()?;
    let [a, b, c, d] = words.map(i64::from_ne_bytes);
    Some([TimeSpec::new(a, b), TimeSpec::new(c, d)])
}

//! A system call that waits for the warden, and the thread that made it.
//!
//! Another thread can change what its arguments point to. So what is read here may decide what
//! the warden itself does, or what is reported, but never that the call is safe to go on.

use std::ffi::OsString;
use std::io::IoSliceMut;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::libc;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

use crate::jail::Answer;

pub(super) struct Caller<'a> {
    listener: BorrowedFd<'a>,
    id: u64,
    pub thread: Pid,
    pub call: libc::c_long,
    pub args: [u64; 6],
}

/// Has the kernel switch straight between a caller and the warden, where it can.
pub(super) fn hasten(listener: BorrowedFd<'_>) {
    const SYNC_WAKE_UP: u64 = 1;
    // SAFETY: this request takes its flags by value.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
}

impl<'a> Caller<'a> {
    /// `None` if the caller has been interrupted meanwhile.
    pub fn next(listener: BorrowedFd<'a>) -> Option<Self> {
        // SAFETY: the structure is all integers, and the request fills one in.
        let notice = unsafe {
            let mut notice: libc::seccomp_notif = std::mem::zeroed();
            Errno::result(libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut notice))
                .ok()?;
            notice
        };
        let (thread, call) = (Pid::from_raw(notice.pid as i32), notice.data.nr.into());
        Some(Self { listener, id: notice.id, thread, call, args: notice.data.args })
    }

    pub fn int(&self, argument: usize) -> i32 {
        self.args[argument] as i32
    }

    /// Up to `length` bytes of what an argument points to.
    pub fn bytes(&self, argument: usize, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        let remote = RemoteIoVec { base: self.args[argument] as usize, len: length };
        let count = process_vm_readv(self.thread, &mut [IoSliceMut::new(&mut bytes)], &[remote]).ok()?;
        bytes.truncate(count);
        Some(bytes)
    }

    pub fn text(&self, argument: usize) -> Option<PathBuf> {
        let whole = |length| {
            let mut bytes = self.bytes(argument, length)?;
            bytes.truncate(memchr::memchr(0, &bytes)?);
            Some(OsString::from_vec(bytes).into())
        };
        whole(256).or_else(|| whole(libc::PATH_MAX as usize))
    }

    /// The link in `/proc` to what the descriptor in an argument stands for, or else to the working directory.
    pub fn link_to(&self, descriptor: Option<usize>) -> PathBuf {
        match descriptor.map(|argument| self.int(argument)) {
            None | Some(libc::AT_FDCWD) => self.in_proc("cwd"),
            Some(descriptor) => self.in_proc(&format!("fd/{descriptor}")),
        }
    }

    pub fn in_proc(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.thread).into()
    }

    /// The absolute path that an argument names, from the folder in another if there is one.
    pub fn path(&self, folder: Option<usize>, argument: usize) -> Option<PathBuf> {
        let path = self.text(argument).filter(|path| !path.as_os_str().is_empty())?;
        let path = if path.is_absolute() { path } else { self.link_to(folder).read_link().ok()?.join(path) };
        path.is_absolute().then_some(path)
    }

    /// Whether it still waits, so that its id has not passed to another thread.
    pub fn is_waiting(&self) -> bool {
        // SAFETY: this request reads one id.
        unsafe {
            libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const self.id)
                == 0
        }
    }

    /// With `close_on_exec`, a file that it is given does not pass to its children.
    pub fn reply(self, answer: Answer, close_on_exec: bool) {
        let (val, error, flags) = match answer {
            Answer::AsPlanned => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Answer::Done => (0, 0, 0),
            Answer::Failed(errno) => (0, -(errno as i32), 0),
            Answer::Opened(file) => {
                let newfd_flags = if close_on_exec { libc::O_CLOEXEC as u32 } else { 0 };
                let srcfd = file.as_raw_fd() as u32;
                let request =
                    libc::seccomp_notif_addfd { id: self.id, flags: 0, srcfd, newfd: 0, newfd_flags };
                // SAFETY: this request reads one such structure.
                let added = unsafe {
                    libc::ioctl(
                        self.listener.as_raw_fd(),
                        libc::SECCOMP_IOCTL_NOTIF_ADDFD,
                        &raw const request,
                    )
                };
                Errno::result(added)
                    .map_or_else(|errno| (0, -(errno as i32), 0), |added| (added.into(), 0, 0))
            }
        };
        let response = libc::seccomp_notif_resp { id: self.id, val, error, flags };
        // SAFETY: this request reads one such structure. It fails only if the caller is gone.
        unsafe {
            libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const response)
        };
    }
}

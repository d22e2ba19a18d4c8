//! The jail on Linux, which needs no root, no package and no namespace.
//!
//! | Part | Holds |
//! |---|---|
//! | [`rules`] | Landlock: which files a program may open, and that it traces no other process |
//! | [`filter`] | seccomp: which system calls it has, and which of them wait for the warden |
//! | [`warden`] | A thread of the host's that answers those, and the [`census`] that bounds the program |
//! | [`namespace`] | Where the system allows: private writes, and a loopback of its own |
//!
//! No process can leave the first one's group, and the group is killed when that one ends.

#![expect(unsafe_code, reason = "these system calls have no safe wrappers")]

mod caller;
mod census;
mod filter;
mod namespace;
mod rules;
mod sockets;
mod warden;

use std::ffi::CString;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;

use landlock::RulesetCreated;
use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::stat::Mode;
use tokio::process::Command;

use self::filter::Filters;
use self::namespace::Namespace;
use self::warden::Warden;
use super::{Keeper, MAX_DISK_BYTES, MAX_THREADS, Outcome, Sentence};
use crate::process::Process;

pub const HAS_KEEPER: bool = true;

/// Runs a program until it ends or the future is dropped.
pub async fn run(sentence: &Sentence, keeper: impl Keeper) -> Outcome {
    if sentence.plan.overlay.is_some() {
        match attempt(sentence, keeper.clone(), true).await {
            Outcome::NoJail(why) => tracing::debug!(why, "no namespace for the jail"),
            outcome => return outcome,
        }
    }
    attempt(sentence, keeper, false).await
}

async fn attempt(sentence: &Sentence, keeper: impl Keeper, overlaid: bool) -> Outcome {
    let prepare = || {
        let (ours, theirs) = UnixStream::pair()?;
        let confinement = Confinement::new(sentence, overlaid, theirs)?;
        let private = confinement.namespace.as_ref().map(Namespace::private_folders);
        io::Result::Ok((confinement, Warden::start(ours, sentence.plan.clone(), private, keeper)?))
    };
    let (mut confinement, warden) = match prepare() {
        Ok(prepared) => prepared,
        Err(error) => return Outcome::NoJail(error.to_string()),
    };

    let mut command = Command::new(&sentence.program);
    command.arg0(&sentence.argv[0]).args(&sentence.argv[1..]).env_clear().envs(sentence.variables(overlaid));
    // SAFETY: `enter` makes only system calls, with data that was prepared before the fork.
    let spawned = unsafe {
        Process::spawn_with(command, sentence.stdin.clone(), sentence.output_limit, move || {
            confinement.enter()
        })
    };
    let finished = match spawned {
        Ok(process) => Ok(process.finish_with_its_group().await),
        Err(error) => Err(error),
    };
    match (finished, warden.finish().await) {
        (_, warden::Record { over: Some(bound), .. }) => Outcome::Over(bound),
        (Ok(finished), _) => Outcome::Finished(finished),
        (Err(error), record) if record.started => Outcome::NotStarted(error),
        (Err(error), _) => {
            Outcome::NoJail(format!("it failed its own test, or could not be set up: {error}"))
        }
    }
}

/// All that a child needs between fork and exec, where it may not allocate.
struct Confinement {
    namespace: Option<Namespace>,
    rules: Option<RulesetCreated>,
    filters: Filters,
    cwd: CString,
    max_tasks: u64,
    to_warden: UnixStream,
}

impl Confinement {
    fn new(Sentence { plan, cwd, .. }: &Sentence, overlaid: bool, to_warden: UnixStream) -> io::Result<Self> {
        let overlay = plan.overlay.as_ref().filter(|_| overlaid);
        Ok(Self {
            namespace: overlay.map(|overlay| Namespace::new(overlay, plan)).transpose()?,
            rules: Some(rules::of(plan)?),
            filters: Filters::new(plan.watches_folders).map_err(io::Error::other)?,
            cwd: CString::new(cwd.as_os_str().as_bytes())?,
            // The limit is on all of the user's tasks, of whom there are no more than the system has.
            max_tasks: census::tasks_in_system().unwrap_or(u64::MAX).saturating_add(2 * MAX_THREADS),
            to_warden,
        })
    }

    fn enter(&mut self) -> io::Result<()> {
        let mut rules = self.rules.take().ok_or(Errno::EINVAL)?;
        if let Some(namespace) = &self.namespace {
            for folder in namespace.enter()? {
                rules =
                    rules::with_own(rules, open(folder, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty())?)?;
            }
        }
        nix::unistd::chdir(&*self.cwd)?;
        for (resource, most) in [
            (Resource::RLIMIT_CORE, 0),
            (Resource::RLIMIT_FSIZE, MAX_DISK_BYTES),
            (Resource::RLIMIT_NPROC, self.max_tasks),
        ] {
            let (soft, hard) = getrlimit(resource)?;
            setrlimit(resource, soft.min(most), hard.min(most))?;
        }
        crate::os::give_way(5);
        // SAFETY: this takes no pointer. It keeps from the program whatever the host itself inherited.
        Errno::result(unsafe {
            libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC)
        })?;
        drop_capabilities()?;
        rules::enforce(rules)?;
        self.send(self.filters.enforce()?)?;
        test_itself()
    }

    fn send(&self, listener: OwnedFd) -> io::Result<()> {
        #[repr(C)]
        struct Rights(libc::cmsghdr, libc::c_int);
        let mut group = std::process::id();
        let mut data = libc::iovec { iov_base: (&raw mut group).cast(), iov_len: size_of::<u32>() };
        // SAFETY: both headers are valid as zeroes, and what the message points to outlives the call.
        let sent = unsafe {
            let mut rights = Rights(std::mem::zeroed(), listener.as_raw_fd());
            (rights.0.cmsg_level, rights.0.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
            rights.0.cmsg_len = libc::CMSG_LEN(size_of::<libc::c_int>() as u32) as _;
            let mut message: libc::msghdr = std::mem::zeroed();
            (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
            (message.msg_control, message.msg_controllen) =
                ((&raw mut rights).cast(), size_of::<Rights>() as _);
            libc::sendmsg(self.to_warden.as_raw_fd(), &raw const message, 0)
        };
        Ok(Errno::result(sent).map(drop)?)
    }
}

/// Root keeps only its way past the modes of files, which Landlock does not mind.
fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    const CAP_DAC_OVERRIDE: u32 = 1 << 1;
    // Effective, permitted and inheritable, for each half of the 64.
    let (mut header, mut sets) = ([VERSION_3, 0], [[0u32; 3]; 2]);
    // SAFETY: both arrays have the layout that this version of the two calls takes.
    unsafe {
        Errno::result(libc::syscall(libc::SYS_capget, &raw mut header, &raw mut sets))?;
        let kept = sets[0][0] & CAP_DAC_OVERRIDE;
        sets = [[kept, kept, 0], [0; 3]];
        Errno::result(libc::syscall(libc::SYS_capset, &raw mut header, &raw const sets))?;
    }
    Ok(())
}

/// Tries each wall from inside, before every program.
fn test_itself() -> io::Result<()> {
    let read = |path| open(path, OFlag::O_RDONLY | OFlag::O_CLOEXEC, Mode::empty()).map(drop);
    let landlock_refuses = read(c"/") == Err(Errno::EACCES);
    let seccomp_refuses = nix::sched::unshare(nix::sched::CloneFlags::empty()) == Err(Errno::ENOSYS);
    let warden_answers = read(c"/proc/self/stat").is_ok();
    if landlock_refuses && seccomp_refuses && warden_answers { Ok(()) } else { Err(Errno::ENOTSUP.into()) }
}

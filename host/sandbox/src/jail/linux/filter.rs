//! Which system calls a jailed program has. One that is not named here is not implemented, to it.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use nix::errno::Errno;
use nix::libc::{self, *};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// They touch only the program's own processes and descriptors, or files as Landlock allows.
#[rustfmt::skip]
const FREE: &[c_long] = &[
    // Descriptors.
    SYS_close, SYS_close_range, SYS_copy_file_range, SYS_dup, SYS_dup3, SYS_epoll_create1, SYS_epoll_ctl,
    SYS_epoll_pwait, SYS_epoll_pwait2, SYS_eventfd2, SYS_fdatasync, SYS_flock, SYS_fstat, SYS_fstatfs, SYS_fsync,
    SYS_ftruncate, SYS_getdents64, SYS_lseek, SYS_pipe2, SYS_ppoll, SYS_pread64, SYS_preadv, SYS_preadv2,
    SYS_pselect6, SYS_pwrite64, SYS_pwritev, SYS_pwritev2, SYS_read, SYS_readv, SYS_signalfd4, SYS_splice, SYS_tee,
    SYS_timerfd_create, SYS_timerfd_gettime, SYS_timerfd_settime, SYS_write, SYS_writev,
    // Paths.
    SYS_chdir, SYS_faccessat, SYS_faccessat2, SYS_fchdir, SYS_getcwd, SYS_linkat, SYS_mknodat,
    SYS_newfstatat, SYS_readlinkat, SYS_statfs, SYS_statx, SYS_symlinkat, SYS_umask,
    // Memory.
    SYS_brk, SYS_get_mempolicy, SYS_madvise, SYS_membarrier, SYS_mincore, SYS_mmap, SYS_mprotect, SYS_mremap,
    SYS_msync, SYS_munmap, SYS_pkey_alloc, SYS_pkey_free, SYS_pkey_mprotect,
    // Processes.
    SYS_capget, SYS_exit, SYS_exit_group, SYS_futex, SYS_getcpu, SYS_getegid, SYS_geteuid, SYS_getgid, SYS_getgroups,
    SYS_getpgid, SYS_getpid, SYS_getppid, SYS_getpriority, SYS_getresgid, SYS_getresuid, SYS_getrusage, SYS_getsid,
    SYS_gettid, SYS_getuid, SYS_prctl, SYS_rseq, SYS_sched_get_priority_max, SYS_sched_get_priority_min,
    SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_yield, SYS_set_robust_list,
    SYS_set_tid_address, SYS_setgid, SYS_setresgid, SYS_setresuid, SYS_setuid, SYS_wait4, SYS_waitid,
    // Signals and time.
    SYS_clock_getres, SYS_clock_gettime, SYS_clock_nanosleep, SYS_getitimer, SYS_gettimeofday, SYS_nanosleep,
    SYS_restart_syscall, SYS_rt_sigaction, SYS_rt_sigpending, SYS_rt_sigprocmask, SYS_rt_sigreturn,
    SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_setitimer, SYS_sigaltstack, SYS_timer_create, SYS_timer_delete,
    SYS_timer_getoverrun, SYS_timer_gettime, SYS_timer_settime, SYS_times,
    // Sockets that it has.
    SYS_accept, SYS_accept4, SYS_getpeername, SYS_getsockname, SYS_getsockopt, SYS_recvfrom, SYS_recvmmsg,
    SYS_recvmsg, SYS_setsockopt, SYS_shutdown,
    // The machine.
    SYS_getrandom, SYS_sysinfo, SYS_uname,
];

/// They wait for the warden.
#[rustfmt::skip]
const WATCHED: &[c_long] = &[
    SYS_bind, SYS_connect, SYS_execve, SYS_fchmod, SYS_fchmodat, SYS_kill, SYS_listen, SYS_mkdirat, SYS_renameat2,
    SYS_socket, SYS_tgkill, SYS_tkill, SYS_unlinkat, SYS_utimensat, RENAMEAT,
];

/// They succeed and do nothing, so that every process stays in the group, and every file with its owner.
const IDLE: &[c_long] = &[SYS_fchown, SYS_fchownat, SYS_setpgid, SYS_setsid];

/// Files have no extended attributes here.
#[rustfmt::skip]
const UNSUPPORTED: &[c_long] = &[
    SYS_fallocate, SYS_fgetxattr, SYS_flistxattr, SYS_fremovexattr, SYS_fsetxattr, SYS_getxattr, SYS_lgetxattr,
    SYS_listxattr, SYS_llistxattr, SYS_lremovexattr, SYS_lsetxattr, SYS_removexattr, SYS_setxattr,
];

/// The older forms, which only x86-64 has.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
mod older {
    use nix::libc::*;

    pub const FREE: &[c_long] = &[
        SYS_access, SYS_alarm, SYS_arch_prctl, SYS_dup2, SYS_epoll_create, SYS_epoll_wait, SYS_eventfd, SYS_fadvise64,
        SYS_fork, SYS_getdents, SYS_getpgrp, SYS_getrlimit, SYS_link, SYS_lstat, SYS_pause,
        SYS_pipe, SYS_poll, SYS_readlink, SYS_select, SYS_sendfile, SYS_setrlimit, SYS_stat, SYS_symlink, SYS_time,
        SYS_vfork,
    ];
    pub const WATCHED: &[c_long] = &[SYS_chmod, SYS_creat, SYS_mkdir, SYS_rename, SYS_rmdir, SYS_unlink];
    pub const IDLE: &[c_long] = &[SYS_chown, SYS_lchown];
    pub const OPEN: Option<c_long> = Some(SYS_open);
    pub const RENAMEAT: c_long = SYS_renameat;
}

#[cfg(not(target_arch = "x86_64"))]
mod older {
    use nix::libc::c_long;

    pub const FREE: &[c_long] = &[];
    pub const WATCHED: &[c_long] = &[];
    pub const IDLE: &[c_long] = &[];
    pub const OPEN: Option<c_long> = None;
    pub const RENAMEAT: c_long = 38;
}

pub(super) use older::RENAMEAT;

/// Those that ask about a descriptor or set its own flags. Others reach the file, or the terminal.
const IOCTLS: &[Ioctl] = &[TCGETS, TCGETS2, TIOCGWINSZ, TIOCGPGRP, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX];

/// Not those that name a process to signal, or take a lease that stalls the user's own programs.
#[rustfmt::skip]
const FCNTLS: &[c_int] = &[
    F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK,
    F_OFD_SETLK, F_OFD_SETLKW, F_GETPIPE_SZ, F_SETPIPE_SZ,
];

const NAMESPACES: c_int =
    CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;

/// A call is matched if all the tests of any one of its rules hold, or if it has no rules.
type Calls = BTreeMap<c_long, Vec<SeccompRule>>;

/// The kernel runs them all on each call, and the strictest answer counts.
pub(super) struct Filters {
    watched: BpfProgram,
    others: [BpfProgram; 3],
}

impl Filters {
    pub fn new(watches_folders: bool) -> Result<Self, BackendError> {
        let all =
            |lists: &[&[c_long]]| Calls::from_iter(lists.concat().into_iter().map(|call| (call, Vec::new())));
        let mut watched = all(&[WATCHED, older::WATCHED]);
        let mut allowed = all(&[FREE, older::FREE, WATCHED, older::WATCHED, IDLE, older::IDLE, UNSUPPORTED]);

        let unwatched = if watches_folders { O_PATH } else { O_PATH | O_DIRECTORY };
        for (call, flags) in older::OPEN.map(|call| (call, 1)).into_iter().chain([(SYS_openat, 2)]) {
            watched.insert(call, vec![rule([lacks(flags, unwatched)])?]);
            // Before Linux 6.2, Landlock lets a file be truncated as it is opened for reading.
            let writes = |mode| rule([(flags, MaskedEq(O_ACCMODE as u64), mode)]);
            allowed.insert(call, vec![rule([lacks(flags, O_TRUNC)])?, writes(O_WRONLY)?, writes(O_RDWR)?]);
        }
        let one_of = |values: Vec<c_int>| {
            values.into_iter().map(|value| rule([(1, Eq, value)])).collect::<Result<_, _>>()
        };
        // A pair of datagram sockets could send to any named socket.
        let pair = |kind| rule([(0, Eq, AF_UNIX), (1, MaskedEq(0xf), kind)]);
        allowed.extend([
            (SYS_ioctl, one_of(IOCTLS.iter().map(|request| *request as c_int).collect())?),
            (SYS_fcntl, one_of(FCNTLS.to_vec())?),
            (SYS_socketpair, vec![pair(SOCK_STREAM)?, pair(SOCK_SEQPACKET)?]),
            (SYS_clone, vec![rule([lacks(0, NAMESPACES | CLONE_PARENT)])?]),
            // With this flag, sending connects.
            (SYS_sendmsg, vec![rule([lacks(2, MSG_FASTOPEN)])?]),
            (SYS_sendto, vec![rule([lacks(3, MSG_FASTOPEN)])?]),
            (SYS_sendmmsg, vec![rule([lacks(3, MSG_FASTOPEN)])?]),
            // Of no process but the caller.
            (SYS_prlimit64, vec![rule([(0, Eq, 0)])?]),
            (SYS_sched_setaffinity, vec![rule([(0, Eq, 0)])?]),
            (SYS_setpriority, vec![rule([(0, Eq, PRIO_PROCESS as c_int), (1, Eq, 0), (2, Ne, 0)])?]),
        ]);

        // The library has no action for a listener, so another stands in for it until it has compiled.
        let stand_in = SeccompAction::Trace(0);
        let mut watched = compile(watched, stand_in.clone(), SeccompAction::Allow)?;
        for step in watched
            .iter_mut()
            .filter(|step| step.code == BPF_RET as u16 && step.k == u32::from(stand_in.clone()))
        {
            step.k = SECCOMP_RET_USER_NOTIF;
        }
        let errno = |errno| SeccompAction::Errno(errno as u32);
        let others = [
            compile(all(&[IDLE, older::IDLE]), errno(0), SeccompAction::Allow)?,
            compile(all(&[UNSUPPORTED]), errno(EOPNOTSUPP), SeccompAction::Allow)?,
            // Last, since it takes away the call that adds a filter.
            compile(allowed, SeccompAction::Allow, errno(ENOSYS))?,
        ];
        Ok(Self { watched, others })
    }

    /// Returns the descriptor on which the warden hears of the calls that wait for it.
    pub fn enforce(&self) -> io::Result<OwnedFd> {
        let listen = SECCOMP_FILTER_FLAG_NEW_LISTENER;
        // From Linux 5.19 on, a signal need not interrupt a call that the warden is working on.
        let listener = add(&self.watched, listen | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
            .or_else(|_| add(&self.watched, listen))?;
        // SAFETY: with that flag the call returns a new descriptor.
        let listener = unsafe { OwnedFd::from_raw_fd(listener as c_int) };
        self.others.iter().try_for_each(|program| add(program, 0).map(drop))?;
        Ok(listener)
    }
}

/// An argument's position, a comparison, and a value.
type Test = (u8, SeccompCmpOp, c_int);

fn lacks(argument: u8, flags: c_int) -> Test {
    (argument, MaskedEq(flags as u32 as u64), 0)
}

/// Each of these arguments has 32 bits that the kernel looks at.
fn rule<const N: usize>(tests: [Test; N]) -> Result<SeccompRule, BackendError> {
    let condition = |(argument, comparison, value): Test| {
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value as u32 as u64)
    };
    SeccompRule::new(tests.into_iter().map(condition).collect::<Result<_, _>>()?)
}

/// Each program kills a process that makes the calls of another architecture.
fn compile(
    calls: Calls,
    matched: SeccompAction,
    otherwise: SeccompAction,
) -> Result<BpfProgram, BackendError> {
    SeccompFilter::new(calls, otherwise, matched, std::env::consts::ARCH.try_into()?)?.try_into()
}

fn add(program: &BpfProgram, flags: c_ulong) -> Result<c_long, Errno> {
    let program = sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut().cast() };
    // SAFETY: the library's steps have the kernel's layout, and the kernel only copies them.
    Errno::result(unsafe { libc::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &raw const program) })
}

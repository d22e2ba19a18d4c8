//! All in this crate that differs between operating systems.

#[cfg(target_os = "linux")]
pub use self::linux::*;
#[cfg(not(target_os = "linux"))]
pub use self::other::*;

/// The program that really does the work. On macOS those in `/usr/bin` only look for a developer's tools.
pub fn behind_shim(program: std::path::PathBuf) -> std::path::PathBuf {
    const DEVELOPERS: [&str; 2] =
        ["/var/db/xcode_select_link/usr/bin", "/Library/Developer/CommandLineTools/usr/bin"];
    let name = program.strip_prefix("/usr/bin").ok().filter(|_| cfg!(target_os = "macos"));
    let real = |folder: &&str| std::path::Path::new(folder).join(name?).canonicalize().ok();
    DEVELOPERS.iter().find_map(real).unwrap_or(program)
}

/// The most memory that this process has had at once.
pub fn peak_memory() -> std::io::Result<u64> {
    use nix::sys::resource::{UsageWho, getrusage};
    let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    Ok(getrusage(UsageWho::RUSAGE_SELF)?.max_rss().unsigned_abs() * unit)
}

/// To be held while a process is started. macOS makes a pipe and marks it close-on-exec in two steps.
pub fn turn_to_spawn() -> Option<std::sync::MutexGuard<'static, ()>> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    cfg!(target_os = "macos").then(|| hookcell_core::lock(&TURN))
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "these calls have no safe wrappers")]
mod linux {
    use std::fs::File;
    use std::io;
    use std::os::fd::{AsRawFd, OwnedFd};
    use std::os::unix::fs::FileExt;
    use std::path::PathBuf;

    use nix::errno::Errno;
    use nix::fcntl::{FcntlArg, OFlag, SealFlag, fcntl};
    use nix::libc;
    use nix::sys::memfd::{MFdFlags, memfd_create};

    const F_SETSIG: libc::c_int = 10;

    /// The running program, even if an upgrade has replaced or removed its file.
    pub fn this_program() -> io::Result<PathBuf> {
        let running = PathBuf::from("/proc/self/exe");
        if running.exists() { Ok(running) } else { std::env::current_exe() }
    }

    /// A file that has no name, needs no disk, and cannot be changed.
    pub fn file_holding(bytes: &[u8]) -> io::Result<File> {
        let file =
            File::from(memfd_create(c"hookcell", MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING)?);
        file.write_all_at(bytes, 0)?;
        let seals = SealFlag::F_SEAL_GROW | SealFlag::F_SEAL_SHRINK | SealFlag::F_SEAL_WRITE;
        fcntl(&file, FcntlArg::F_ADD_SEALS(seals))?;
        Ok(file)
    }

    /// Makes the calling thread, alone, give way to others.
    pub fn give_way(niceness: i32) {
        // SAFETY: `nice` takes no pointer. If it fails, the thread runs as it did.
        unsafe { libc::nice(niceness) };
    }

    /// Has the kernel kill a process group if this process dies, however it dies.
    ///
    /// Only this process holds the two ends of the pipe. When one is closed, the kernel
    /// signals the owner of the other, and each is owned by the group.
    pub struct Lifeline([OwnedFd; 2]);

    impl Lifeline {
        pub fn new() -> io::Result<Self> {
            let (reader, writer) = io::pipe()?;
            Ok(Self([reader.into(), writer.into()]))
        }

        /// For the group's leader to call between fork and exec. It makes only async-signal-safe calls.
        pub fn fastener(&self) -> impl Fn() + Send + Sync + 'static {
            let ends = self.0.each_ref().map(AsRawFd::as_raw_fd);
            move || {
                for end in ends {
                    // SAFETY: these take no pointers. With a system that lacks one of them, the
                    // rest are left out, and the group is ended only by a host that is alive.
                    let _ = unsafe {
                        Errno::result(libc::fcntl(end, F_SETSIG, libc::SIGKILL))
                            .and_then(|_| Errno::result(libc::fcntl(end, libc::F_SETOWN, -libc::getpid())))
                            .map(|_| libc::fcntl(end, libc::F_SETFL, libc::O_ASYNC))
                    };
                }
            }
        }
    }

    impl Drop for Lifeline {
        fn drop(&mut self) {
            for end in &self.0 {
                // It cannot fail on a pipe that is open.
                let _ = fcntl(end, FcntlArg::F_SETFL(OFlag::empty()));
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod other {
    use std::io;

    pub use std::env::current_exe as this_program;

    /// Only a keeper hands out files, and the jail has none here.
    pub fn file_holding(_: &[u8]) -> io::Result<std::fs::File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Here `nice` would slow the whole process.
    pub fn give_way(_: i32) {}

    /// Here nothing ends a process group whose host is killed outright.
    pub struct Lifeline;

    impl Lifeline {
        pub fn new() -> io::Result<Self> {
            Ok(Self)
        }

        pub fn fastener(&self) -> impl Fn() + Send + Sync + 'static {
            || {}
        }
    }
}

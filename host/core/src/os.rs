//! All in this crate that differs between operating systems.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use nix::fcntl::OFlag;

/// The folder of Claude Code's managed settings.
pub const MANAGED: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

/// The real path of `/tmp`.
pub const TMP: &str = if cfg!(target_os = "macos") { "/private/tmp" } else { "/tmp" };

/// The real path of the running program. macOS gives the path that it was started by.
pub fn own_program() -> io::Result<PathBuf> {
    let program = std::env::current_exe()?;
    if cfg!(target_os = "linux") { Ok(program) } else { program.canonicalize() }
}

/// A path without links, as the disk spells it. macOS ignores case, and has a second name for its data volume.
pub(crate) fn as_on_disk(real: PathBuf) -> PathBuf {
    if !cfg!(target_os = "macos") {
        return real;
    }
    let respelt = |start: &Path| {
        let (found, rest) = (start.canonicalize().ok()?, real.strip_prefix(start).ok()?);
        let found = Path::new("/").join(found.strip_prefix("/System/Volumes/Data").unwrap_or(&found));
        Some(found.iter().chain(rest).collect())
    };
    real.ancestors().find_map(respelt).unwrap_or_else(|| real.clone())
}

/// Puts the real path in the place of a first folder that the system itself has made a link.
pub(crate) fn past_system_links(path: PathBuf) -> PathBuf {
    let is_linked =
        cfg!(target_os = "macos") && ["/etc", "/tmp", "/var"].iter().any(|link| path.starts_with(link));
    if is_linked { Path::new("/private").iter().chain(path.iter().skip(1)).collect() } else { path }
}

/// On macOS, an open that would create a file fails if another creates it at the same time.
pub(crate) fn despite_rivals<T>(open: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match open() {
        Err(error) if cfg!(target_os = "macos") && error.kind() == io::ErrorKind::NotFound => open(),
        opened => opened,
    }
}

/// Has this process, and any program that it becomes, killed when its parent dies. Only Linux can.
pub fn end_with_parent() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_pdeathsig(nix::sys::signal::Signal::SIGKILL)?;
    Ok(())
}

/// The whole walk in one system call. `None` where the system has no such call.
///
/// Unless it `reads`, the descriptor only stands for the path.
pub(crate) fn open_without_links(path: &Path, reads: bool, flags: OFlag) -> Option<io::Result<OwnedFd>> {
    #[cfg(target_os = "linux")]
    {
        use nix::errno::Errno;
        use nix::fcntl::{AT_FDCWD, OpenHow, ResolveFlag, openat2};
        let access = if reads { OFlag::O_RDONLY } else { OFlag::O_PATH };
        let how =
            OpenHow::new().flags(flags | access | OFlag::O_CLOEXEC).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
        match openat2(AT_FDCWD, path, how) {
            Err(Errno::ENOSYS | Errno::EPERM) => {}
            opened => return Some(opened.map_err(Into::into)),
        }
    }
    let _ = (path, reads, flags);
    None
}

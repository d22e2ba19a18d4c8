//! All in this crate that differs between operating systems.

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use nix::fcntl::OFlag;

/// The folder of Claude Code's managed settings.
pub const MANAGED: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };

/// The whole walk in one system call. `None` where the system has no such call.
///
/// Unless it `reads`, the descriptor only stands for the path.
pub fn open_without_links(path: &Path, reads: bool, flags: OFlag) -> Option<io::Result<OwnedFd>> {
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

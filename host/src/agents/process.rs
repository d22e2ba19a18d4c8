//! The agent that has called this process, as far as Linux tells. Elsewhere nothing is known of it.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use nix::libc;

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "fish", "ksh"];

pub struct Caller(PathBuf);

impl Caller {
    /// The nearest ancestor that is neither a shell nor hookcell itself.
    pub fn find() -> Option<Self> {
        let (own, mut id) = (fs::read_to_string("/proc/self/comm").ok()?, std::process::id().to_string());
        loop {
            let folder = PathBuf::from("/proc").join(id);
            let status = fs::read_to_string(folder.join("status")).ok()?;
            let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
            if !SHELLS.contains(&field("Name:")?) && field("Name:")? != own.trim() {
                return Some(Self(folder));
            }
            id = field("PPid:")?.to_owned();
        }
    }

    pub fn arguments(&self) -> Vec<String> {
        let line = fs::read(self.0.join("cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&line).split_terminator('\0').map(String::from).collect()
    }

    pub fn has_terminal(&self) -> bool {
        ["fd/0", "fd/1"].iter().all(|stream| {
            let device = self.0.join(stream).read_link().unwrap_or_default();
            device.starts_with("/dev/pts") || device.to_string_lossy().starts_with("/dev/tty")
        })
    }

    /// Writes to its stderr, unless that is a socket or full.
    pub fn tell(&self, text: &str) {
        let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
        let stderr = File::options().append(true).custom_flags(flags).open(self.0.join("fd/2"));
        // The audit log has it too.
        let _ = stderr.and_then(|mut stderr| stderr.write_all(format!("{text}\n").as_bytes()));
    }
}

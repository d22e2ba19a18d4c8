//! Which sessions are wrapped. There an installed bridge stands down, since `wrap` has its own.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hookcell_core::{digest, files};

use crate::Event;

/// The process id of the agent that `wrap` became. An agent that inherits the variable has another id.
pub const WRAPPED: &str = "HOOKCELL_WRAPPED";

/// A session that goes to the background moves to another process. So `wrap`'s bridge leaves a mark for each.
pub struct Presence(PathBuf);

impl Presence {
    pub fn of(data: &Path, agent: &str, event: &Event) -> Self {
        let name = digest::sha256(format!("{agent}\0{}", event.str("session_id").unwrap_or_default()));
        Self(data.join("wrapped-sessions-v1").join(&name[..32]))
    }

    /// Without the mark a hook may fire twice, which is no reason to refuse an event.
    pub fn mark(&self) {
        let folder = self.0.with_file_name("");
        if !self.0.exists()
            && files::private_dir(&folder).and_then(|()| std::fs::write(&self.0, "\n")).is_ok()
        {
            files::prune(&folder, 4 << 20);
        }
    }

    /// Hooks run at once, so on a session's first event the mark may be on its way.
    pub fn is_marked_within(&self, patience: Duration) -> bool {
        let began = Instant::now();
        while !self.0.exists() && began.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.0.exists()
    }
}

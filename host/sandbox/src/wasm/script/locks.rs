//! The files that one call has locked. Its processes take turns, so they never wait for each other.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use hookcell_core::lock;
use nix::errno::Errno;
use tokio::time::{Instant, sleep};

const MAX_HELD: usize = 16;
const RETRY_AFTER: Duration = Duration::from_millis(2);

/// By real path, each with the depth of the process that took it.
#[derive(Default)]
pub(super) struct Locks(Mutex<HashMap<PathBuf, (File, usize)>>);

impl Locks {
    /// Whether it got the lock within `patience`. `file` stands for `real`.
    pub async fn take(
        &self,
        real: PathBuf,
        file: File,
        exclusive: bool,
        patience: Option<Duration>,
        depth: usize,
    ) -> io::Result<bool> {
        // Changing the kind of a lock gives it up first, as the system's own call may.
        let depth = lock(&self.0).remove(&real).map_or(depth, |(_, holder)| holder.min(depth));
        if lock(&self.0).len() == MAX_HELD {
            return Err(Errno::EMFILE.into());
        }
        let began = Instant::now();
        loop {
            match if exclusive { file.try_lock() } else { file.try_lock_shared() } {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock)
                    if patience.is_some_and(|patience| began.elapsed() >= patience) =>
                {
                    return Ok(false);
                }
                Err(TryLockError::WouldBlock) => sleep(RETRY_AFTER).await,
            }
        }
        lock(&self.0).insert(real, (file, depth));
        Ok(true)
    }

    pub fn release(&self, real: &Path) {
        lock(&self.0).remove(real);
    }

    /// For when the process at this depth has ended.
    pub fn release_from(&self, depth: usize) {
        lock(&self.0).retain(|_, (_, holder)| *holder < depth);
    }
}

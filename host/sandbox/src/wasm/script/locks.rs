//! The files that one call has locked. A process has the locks of its ancestors, as it would their descriptors.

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

#[derive(Default)]
pub(super) struct Locks(Mutex<Vec<Held>>);

struct Held {
    real: PathBuf,
    _file: File,
    /// The number of the process that took it.
    holder: usize,
}

impl Locks {
    /// Whether it got the lock within `patience`. `file` stands for `real`.
    pub async fn take(
        &self,
        real: PathBuf,
        file: File,
        exclusive: bool,
        patience: Option<Duration>,
        lineage: &[usize],
    ) -> io::Result<bool> {
        // Changing the kind of a lock gives it up first, as the system's own call may.
        let holder = self.release(&real, lineage).unwrap_or(lineage[lineage.len() - 1]);
        if lock(&self.0).len() >= MAX_HELD {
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
        lock(&self.0).push(Held { real, _file: file, holder });
        Ok(true)
    }

    /// Returns which process of the lineage had it.
    pub fn release(&self, real: &Path, lineage: &[usize]) -> Option<usize> {
        let mut locks = lock(&self.0);
        let index = locks.iter().position(|held| held.real == real && lineage.contains(&held.holder))?;
        Some(locks.swap_remove(index).holder)
    }

    /// For when the last process of the lineage has ended.
    pub fn release_all(&self, lineage: &[usize]) {
        lock(&self.0).retain(|held| Some(&held.holder) != lineage.last());
    }
}

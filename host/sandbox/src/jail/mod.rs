//! Native programs under the operating system's confinement.
//!
//! A [`Plan`] says what the system itself lets a program touch, and all else is refused. Where the
//! system can ask, a [`Keeper`] hears of each such refusal first, and may do the work in the
//! program's place. So a keeper only ever adds to a plan, and a jail whose keeper is gone gives less.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;
mod trial;

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use nix::errno::Errno;
use nix::fcntl::OFlag;

#[cfg(target_os = "linux")]
pub use self::linux::{HAS_KEEPER, run};
#[cfg(not(target_os = "linux"))]
pub use self::seatbelt::{HAS_KEEPER, run};
pub use self::trial::try_jail;
use crate::process::Finished;

/// Processes at once, and their threads.
pub const MAX_PROCESSES: u64 = 512;
pub const MAX_THREADS: u64 = 4096;
/// How much fuller the disk may get while the programs of one plan run, and so the size of any file.
pub const MAX_DISK_BYTES: u64 = 8 << 30;

/// What the system lets a program touch. Each path is a real one, and stands for all that is below it.
#[derive(Debug, Default)]
pub struct Plan {
    /// To read and to run.
    pub runs: HashSet<PathBuf>,
    pub reads: HashSet<PathBuf>,
    /// Folders whose names, but not whose files, may be read.
    pub lists: Vec<PathBuf>,
    /// The program's own folders, where it may do anything.
    pub owns: Vec<PathBuf>,
    /// Where the system has no keeper, the files that it may change in place.
    #[cfg_attr(all(target_os = "linux", not(test)), expect(dead_code))]
    pub changes: Vec<PathBuf>,
    /// The project, if the keeper may let it write there.
    pub project: Option<PathBuf>,
    pub overlay: Option<Overlay>,
    pub memory_bytes: u64,
    /// Whether the keeper hears of folders that are opened, which slows a walk of the project.
    pub watches_folders: bool,
    /// The bytes and the files that were free on each of its disks, when its first program started.
    pub room: OnceLock<Vec<(PathBuf, [u64; 2])>>,
}

/// Private writes, for a system that can arrange them.
#[derive(Debug)]
pub struct Overlay {
    pub project: PathBuf,
    /// What looks empty in it.
    pub hidden: HashSet<PathBuf>,
    /// Where its changes land.
    pub upper: PathBuf,
    /// A folder beside that for the overlay's own use, out of the program's reach.
    pub work: PathBuf,
    /// What stands in for `/tmp`, unless the plan needs something in the real one.
    pub tmp: PathBuf,
}

/// One program to run.
pub struct Sentence {
    pub plan: Arc<Plan>,
    pub program: PathBuf,
    /// From `argv[0]` on.
    pub argv: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Variables that move a tool's output out of the project, where writing it there would be refused.
    pub unless_overlaid: Vec<(String, String)>,
    pub cwd: PathBuf,
    pub stdin: Bytes,
    pub output_limit: usize,
}

pub enum Outcome {
    Finished(Finished),
    /// It was ended for using more than the jail has.
    Over(Bound),
    /// The jail stood, and the program could not be started in it.
    NotStarted(io::Error),
    /// No jail could be had, for this reason.
    NoJail(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub enum Bound {
    Memory,
    Processes,
    Disk,
}

/// What a program tries that its plan does not cover. The paths are absolute, and as it named them.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub enum Attempt<'a> {
    Open(&'a Path, OFlag),
    /// Opening a file of the overlay's in order to add to it. A copy would lose what others add meanwhile.
    Append(&'a Path, OFlag),
    MakeFolder(&'a Path),
    /// With `true`, a folder.
    Remove(&'a Path, bool),
    Rename(&'a Path, &'a Path),
    /// Changing a file's mode or times.
    Touch(&'a Path),
    /// The keeper hears of every program that is started, in the plan or not.
    Start(&'a Path),
    Network,
    UnixSocket,
}

pub enum Answer {
    /// The call goes on to the system, which holds it to the plan.
    AsPlanned,
    Done,
    Opened(File),
    Failed(Errno),
}

pub trait Keeper: Clone + Send + 'static {
    fn answer(&mut self, attempt: Attempt<'_>) -> Answer;
}

impl Sentence {
    /// Of two with one name, the later counts.
    fn variables(&self, overlaid: bool) -> impl Iterator<Item = (&String, &String)> {
        let instead = self.unless_overlaid.iter().filter(move |_| !overlaid);
        instead.chain(&self.env).map(|(name, value)| (name, value))
    }
}

impl Plan {
    pub fn may_run(&self, real: &Path) -> bool {
        self.is_own(real) || real.ancestors().any(|above| self.runs.contains(above))
    }

    pub fn may_read(&self, real: &Path) -> bool {
        self.may_run(real) || real.ancestors().any(|above| self.reads.contains(above))
    }

    pub fn is_own(&self, real: &Path) -> bool {
        self.owns.iter().any(|folder| real.starts_with(folder))
    }
}

impl From<io::Result<Answer>> for Answer {
    fn from(result: io::Result<Self>) -> Self {
        result
            .unwrap_or_else(|error| Self::Failed(error.raw_os_error().map_or(Errno::EACCES, Errno::from_raw)))
    }
}

//! What a jail's processes use together, which no limit of the system's covers without root.

use std::fs;
use std::path::PathBuf;

use nix::sys::statvfs::statvfs;
use nix::unistd::{Pid, getpgid};

use crate::jail::{Bound, MAX_DISK_BYTES, MAX_PROCESSES, MAX_THREADS, Plan};

/// The least that a file is counted as.
const BLOCK: u64 = 4096;
/// Other programs use shared memory too, so only growth past this is held against a jail.
const LEAST_SHARED_BYTES: u64 = 4 << 30;

pub(super) struct Census {
    group: Pid,
    memory_bytes: u64,
    disks: Vec<(PathBuf, [u64; 2])>,
    shared_kib: u64,
}

impl Census {
    pub fn new(group: Pid, plan: &Plan) -> Self {
        let folders = plan.owns.first().into_iter().chain(&plan.project);
        let disks = plan
            .room
            .get_or_init(|| folders.filter_map(|folder| Some((folder.clone(), room(folder)?))).collect());
        Self { group, memory_bytes: plan.memory_bytes, disks: disks.clone(), shared_kib: shared_kib() }
    }

    pub fn has(&self, task: Pid) -> bool {
        getpgid(Some(task)) == Ok(self.group)
    }

    /// The bound that they are past, if any.
    pub fn take(&self) -> Option<Bound> {
        let names = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.file_name());
        let members = names.filter_map(|name| Some(Pid::from_raw(name.to_str()?.parse().ok()?)));
        let (mut processes, mut threads, mut kib) = (0, 0, 0);
        for member in members.filter(|member| self.has(*member)) {
            let status = status_of(member);
            let field = |name| number(&status, name).unwrap_or(0);
            // Nothing need wait for an orphan, and one that has ended holds nothing.
            processes += u64::from(status.contains("\nRssAnon:"));
            threads += field("\nThreads:");
            kib += field("\nRssAnon:") + field("\nRssShmem:") + field("\nVmSwap:") + field("\nVmPTE:");
            if processes > MAX_PROCESSES || threads > MAX_THREADS {
                return Some(Bound::Processes);
            }
        }
        let is_filling = |(folder, before): &(PathBuf, [u64; 2])| {
            room(folder)
                .is_some_and(|now| (0..2).any(|at| before[at].saturating_sub(now[at]) > MAX_DISK_BYTES))
        };
        let shared = shared_kib().saturating_sub(self.shared_kib) << 10;
        let is_over = kib << 10 > self.memory_bytes || shared > self.memory_bytes.max(LEAST_SHARED_BYTES);
        if self.disks.iter().any(is_filling) { Some(Bound::Disk) } else { is_over.then_some(Bound::Memory) }
    }
}

/// The whole system's shared memory. A process can hold some that is not counted as its own.
fn shared_kib() -> u64 {
    number(&fs::read_to_string("/proc/meminfo").unwrap_or_default(), "\nShmem:").unwrap_or(0)
}

/// Once a process's first thread has ended, only another one tells of its memory.
fn status_of(process: Pid) -> String {
    let read = |path: PathBuf| {
        String::from_utf8_lossy(&fs::read(path.join("status")).unwrap_or_default()).into_owned()
    };
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    threads.map(|thread| read(thread.path())).find(|status| status.contains("\nRssAnon:")).unwrap_or_default()
}

pub(super) fn number(text: &str, after: &str) -> Option<u64> {
    text.split_once(after)?.1.split_whitespace().next()?.parse().ok()
}

/// Free bytes, and free files as bytes.
fn room(folder: &PathBuf) -> Option<[u64; 2]> {
    let disk = statvfs(folder).ok()?;
    Some([disk.blocks_free() * disk.fragment_size(), disk.files_free().saturating_mul(BLOCK)])
}

pub(super) fn tasks_in_system() -> Option<u64> {
    number(&fs::read_to_string("/proc/loadavg").ok()?, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disk_that_has_filled_since_the_plans_first_program_is_past_its_bound() {
        let folder = std::env::temp_dir();
        let after_filling = |bytes| {
            let [free, files] = room(&folder).unwrap();
            let plan = Plan { room: vec![(folder.clone(), [free + bytes, files])].into(), ..Plan::default() };
            Census::new(Pid::from_raw(i32::MAX), &plan).take()
        };
        assert_eq!([1 << 30, 2 * MAX_DISK_BYTES].map(after_filling), [None, Some(Bound::Disk)]);
    }
}

//! A million dispatches in one multi-threaded host, with some hooks that misbehave.

use std::fs;
use std::ops::Range;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use hookcell::{Host, Outcome, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::machine::kib;
use crate::report::{Report, Row, memory, time};
use crate::world::{World, dispatch, typed_guard};
use crate::{guests, job};

pub const JOB: &str = "endurance";

const DISPATCHES: u64 = 1_000_000;
const AT_ONCE: usize = 64;
const MISBEHAVING_EVERY: u64 = 100;
/// An answer that takes longer than this is lost.
const PATIENCE: Duration = Duration::from_secs(30);
/// Resident memory that grows by no more than this factor counts as flat.
const MAX_MEMORY_GROWTH: f64 = 1.1;

/// A hook that misbehaves, the tool that it matches, and how the host should report it.
struct Misbehaviour {
    tool: &'static str,
    steps: &'static [&'static str],
    timeout: f64,
    status: Status,
    warning: &'static str,
}

const MISBEHAVIOURS: [Misbehaviour; 4] = {
    const fn failing(
        tool: &'static str,
        steps: &'static [&'static str],
        warning: &'static str,
    ) -> Misbehaviour {
        Misbehaviour { tool, steps, timeout: 20.0, status: Status::NonBlockingError, warning }
    }
    [
        failing("Trap", &["panic"], "on purpose"),
        Misbehaviour {
            tool: "Loop",
            steps: &["spin"],
            timeout: 0.005,
            status: Status::Cancelled,
            warning: "timed out",
        },
        failing("Hog", &["allocate", "1", "allocate", "64"], "4 MiB of memory"),
        failing("Flood", &["stdout", "65536"], "8 KiB of output"),
    ]
};

#[derive(Serialize, Deserialize)]
struct Findings {
    right: u64,
    elapsed: Duration,
    early: Usage,
    end: Usage,
}

#[derive(Serialize, Deserialize)]
struct Usage {
    resident_kib: u64,
    descriptors: usize,
    threads: usize,
}

pub fn run(_: &World, report: &mut Report) {
    let output = job::command(JOB).stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "the host ended early: {}", output.status);
    let Findings { right, elapsed, early, end } = serde_json::from_slice(&output.stdout).unwrap();

    let measured = format!("A million dispatches, {AT_ONCE} at a time: {}", time(elapsed));
    let result = format!("{} wrong or lost", DISPATCHES - right);
    report.add(Row::new(measured, "Each event's own answer", result).target("none", right == DISPATCHES));
    report.add(Row::ratio(
        format!("Resident memory after them: {}", memory(end.resident_kib)),
        format!("After the first tenth: {}", memory(early.resident_kib)),
        end.resident_kib as f64 / early.resident_kib as f64,
        Some(MAX_MEMORY_GROWTH),
    ));
    for (what, early, end) in
        [("Descriptors", early.descriptors, end.descriptors), ("Threads", early.threads, end.threads)]
    {
        let (measured, against) =
            (format!("{what} after them: {end}"), format!("After the first tenth: {early}"));
        report.add(Row::ratio(measured, against, end as f64 / early as f64, Some(1.0)));
    }
}

/// Prints the [`Findings`].
pub fn job() {
    let groups = MISBEHAVIOURS.iter().map(Misbehaviour::group);
    let groups = groups.chain([json!({"matcher": "Bash", "hooks": [typed_guard()]})]).collect();
    let world = Arc::new(World::new());
    let host = Arc::new(world.host(groups));

    let findings = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let began = Instant::now();
        let mut right = count_right(&world, &host, 0..DISPATCHES / 10).await;
        let early = Usage::now();
        right += count_right(&world, &host, DISPATCHES / 10..DISPATCHES).await;
        Findings { right, elapsed: began.elapsed(), early, end: Usage::now() }
    });
    println!("{}", serde_json::to_string(&findings).unwrap());
}

/// Dispatches the events with these numbers, and counts the right answers.
async fn count_right(world: &Arc<World>, host: &Arc<Host>, numbers: Range<u64>) -> u64 {
    let next = Arc::new(AtomicU64::new(numbers.start));
    let mut clients = JoinSet::new();
    for _ in 0..AT_ONCE {
        let (world, host, next) = (world.clone(), host.clone(), next.clone());
        clients.spawn(async move {
            let mut right = 0;
            loop {
                let number = next.fetch_add(1, Ordering::Relaxed);
                if number >= numbers.end {
                    return right;
                }
                right += u64::from(is_answered(&world, &host, number).await);
            }
        });
    }
    clients.join_all().await.into_iter().sum()
}

/// The guard names the path that it refuses to delete, so no answer fits another event.
async fn is_answered(world: &World, host: &Host, number: u64) -> bool {
    let turn = (number / MISBEHAVING_EVERY) as usize % MISBEHAVIOURS.len();
    let misbehaviour = number.is_multiple_of(MISBEHAVING_EVERY).then(|| &MISBEHAVIOURS[turn]);
    let tool = misbehaviour.map_or("Bash", |misbehaviour| misbehaviour.tool);
    let event = world.event(tool, json!({"command": format!("rm -rf /{number}")}));

    let answer = timeout(PATIENCE, dispatch(host, &event)).await;
    let right = answer.as_ref().is_ok_and(|outcome| match misbehaviour {
        Some(misbehaviour) => misbehaviour.is_reported(outcome),
        None => {
            outcome.reason() == Some(&format!("recursive delete of /{number}"))
                && outcome.warnings().is_empty()
        }
    });
    if !right {
        static SHOW_FIRST: Once = Once::new();
        SHOW_FIRST.call_once(|| eprintln!("dispatch {number} went wrong: {answer:?}"));
    }
    right
}

impl Misbehaviour {
    fn group(&self) -> Value {
        let hook = json!({
            "type": "wasm", "component": guests::guest("probe"), "args": self.steps,
            "timeout": self.timeout, "limits": {"memoryMb": 4, "outputKb": 8},
        });
        json!({"matcher": self.tool, "hooks": [hook]})
    }

    fn is_reported(&self, outcome: &Outcome) -> bool {
        matches!(outcome.hooks(), [hook] if hook.status == self.status)
            && outcome.warnings().iter().any(|warning| warning.contains(self.warning))
            && !outcome.is_blocked()
    }
}

impl Usage {
    fn now() -> Self {
        let count = |folder| fs::read_dir(folder).unwrap().count();
        Self {
            resident_kib: kib(std::process::id(), "VmRSS"),
            descriptors: count("/proc/self/fd"),
            threads: count("/proc/self/task"),
        }
    }
}

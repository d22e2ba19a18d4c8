//! How the time and the memory of `hookcell run` grow with the event.

use std::process::{Command, Stdio};

use nix::sys::resource::{UsageWho, getrusage};

use crate::job;
use crate::measure::{calling, compare, median};
use crate::process::{assert_denied, feed};
use crate::report::{Report, Row, memory, time};
use crate::world::{FORCE_PUSH, HOOKCELL, REASON, World};

pub const JOB: &str = "peak-memory";

const MIB: usize = 1 << 20;
/// For ten times the bytes, linear growth is 10 and quadratic 100. This leaves room for caches and noise.
const MAX_GROWTH: f64 = 15.0;

pub fn run(world: &World, report: &mut Report) {
    world.install_typed_guard();
    let events = [0, MIB, 10 * MIB].map(|bytes| event(world, bytes));
    let events = events.each_ref();

    let times = compare(
        events.map(|event| calling(|| assert_denied(&feed(&mut world.hookcell_run(), event), REASON))),
    );
    report.add(growth("Time", times.map(time), times.map(|time| time.as_secs_f64())));

    let peaks = events.map(|event| median((0..5).map(|_| peak_kib(world, event)).collect()));
    report.add(growth("Peak memory", peaks.map(memory), peaks.map(|kib| kib as f64)));
}

/// Prints the peak memory, in KiB, of `hookcell run` for the event on stdin.
///
/// A child's peak starts at its parent's, so this process never holds the event: it lends its stdin.
pub fn job() {
    let output = Command::new(HOOKCELL).arg("run").stdin(Stdio::inherit()).output().unwrap();
    assert_denied(&output, REASON);
    println!("{}", getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss());
}

pub fn peak_kib(world: &World, event: &str) -> u64 {
    let output = feed(job::command(JOB).env_clear().envs(world.env()), event);
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap_or_else(|_| panic!("{output:?}"))
}

/// The force push comes after about `bytes` of quoted text, so that the guard has to read it all.
fn event(world: &World, bytes: usize) -> String {
    const LINE: &str = "one more line of a long file that the agent writes from the shell\n";
    world.bash_event(&format!("echo '{}' > notes.txt && {FORCE_PUSH}", LINE.repeat(bytes / LINE.len())))
}

/// What a small event costs is taken off both sides, since it would hide the growth.
fn growth(what: &str, [small, one, ten]: [String; 3], [base, first, second]: [f64; 3]) -> Row {
    Row::ratio(
        format!("{what} for an event of 10 MiB: {ten}"),
        format!("1 MiB: {one}; both less a small event's {small}"),
        (second - base) / (first - base),
        Some(MAX_GROWTH),
    )
}

//! Timing: medians, from rounds that alternate so that noise falls on every contender.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};

const ROUNDS: usize = 9;
pub const ROUND: Duration = Duration::from_millis(150);
/// Long enough for the clock's own cost not to count.
const BATCH: Duration = Duration::from_micros(200);

/// Runs one round, and gives its median time for a call.
pub type Contender<'a> = Box<dyn FnMut() -> Duration + 'a>;

pub fn calling<'a>(mut call: impl FnMut() + 'a) -> Contender<'a> {
    awaiting(async move || call())
}

pub fn awaiting<'a>(mut call: impl AsyncFnMut() + 'a) -> Contender<'a> {
    Box::new(move || block_on(round(&mut call)))
}

/// The median time for a call of each.
pub fn compare<const N: usize>(mut contenders: [Contender<'_>; N]) -> [Duration; N] {
    let mut rounds = [const { Vec::new() }; N];
    for _ in 0..ROUNDS {
        for (contender, rounds) in contenders.iter_mut().zip(&mut rounds) {
            rounds.push(contender());
        }
    }
    rounds.map(median)
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
    RUNTIME.block_on(future)
}

pub fn median<T: Ord>(mut samples: Vec<T>) -> T {
    samples.sort();
    samples.swap_remove(samples.len() / 2)
}

async fn round(call: &mut impl AsyncFnMut()) -> Duration {
    let mut timed = async |calls: u32| {
        let started = Instant::now();
        for _ in 0..calls {
            call().await;
        }
        started.elapsed()
    };
    // The first call warms up what the last contender left cold.
    timed(1).await;
    let mut calls = 1;
    while timed(calls).await < BATCH {
        calls *= 2;
    }
    let (started, mut samples) = (Instant::now(), Vec::new());
    while started.elapsed() < ROUND {
        samples.push(timed(calls).await / calls);
    }
    median(samples)
}

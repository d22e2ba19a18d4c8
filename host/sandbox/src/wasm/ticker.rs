//! The thread that makes running guests yield, so that a deadline can stop them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(2);

/// Ticks only while guests run, so that an idle host costs nothing.
pub(super) struct Ticker {
    running: Arc<AtomicUsize>,
    thread: Thread,
}

/// Keeps the ticker going.
pub(super) struct Ticking<'a>(&'a AtomicUsize);

impl Ticker {
    pub fn start(engine: &Engine) -> io::Result<Self> {
        let running = Arc::new(AtomicUsize::new(0));
        let (engine, watched) = (engine.weak(), Arc::downgrade(&running));
        let tick = move || {
            loop {
                thread::sleep(TICK);
                let Some((engine, running)) = engine.upgrade().zip(watched.upgrade()) else { break };
                engine.increment_epoch();
                if running.load(Ordering::SeqCst) == 0 {
                    drop((engine, running));
                    thread::park();
                }
            }
        };
        let thread =
            thread::Builder::new().name("hookcell-ticker".into()).stack_size(128 << 10).spawn(tick)?;
        Ok(Self { running, thread: thread.thread().clone() })
    }

    pub fn keep_ticking(&self) -> Ticking<'_> {
        if self.running.fetch_add(1, Ordering::SeqCst) == 0 {
            self.thread.unpark();
        }
        Ticking(&self.running)
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        // The thread ends once it finds the counter gone, so let go of that first.
        self.running = Arc::default();
        self.thread.unpark();
    }
}

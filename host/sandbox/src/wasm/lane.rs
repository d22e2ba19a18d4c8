//! Keeping calls out of one another's way: each sort has its own places in the pool,
//! and a guest that keeps the processor busy moves to a thread that gives way to guards.

use std::pin::Pin;
use std::sync::mpsc;
use std::task::Poll;
use std::time::{Duration, Instant};
use std::{future, thread};

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::os;

/// How long a guest may keep its caller's thread, which other calls need too.
const IN_PLACE: Duration = Duration::from_millis(10);

/// How urgent a call is. A guard is a hook on something that the agent is about to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lane {
    TrustedGuard,
    Trusted,
    UntrustedGuard,
    Untrusted,
    TrustedBackground,
    UntrustedBackground,
}

impl Lane {
    /// How many calls may run at once in each lane.
    pub(super) const WIDTHS: [u32; 6] = [48, 32, 24, 16, 8, 8];

    fn niceness(self) -> i32 {
        [0, 3, 6, 10, 12, 15][self as usize]
    }

    /// Runs a call to its end. Dropping the future ends the call, wherever it runs.
    pub(super) async fn run<T: Send + 'static>(
        self,
        call: impl Future<Output = T> + Send + 'static,
    ) -> Option<T> {
        let mut call = Box::pin(call);
        if let Some(done) = in_place(call.as_mut()).await {
            return Some(done);
        }
        // The call follows its thread, so that it is not lost if none can be started.
        let (hand_over, handed) = mpsc::channel::<Pin<Box<_>>>();
        let ((mut finish, finished), runtime) = (oneshot::channel(), Handle::current());
        let work = move || {
            os::give_way(self.niceness());
            let Ok(call) = handed.recv() else { return };
            runtime.block_on(async {
                tokio::select! {
                    biased;
                    () = finish.closed() => {}
                    done = call => drop(finish.send(done)),
                }
            });
        };
        // A thread that was not started has dropped its end of the channel.
        let _ = thread::Builder::new().name("hookcell-guest".into()).spawn(work);
        match hand_over.send(call) {
            Ok(()) => finished.await.ok(),
            Err(mpsc::SendError(call)) => Some(call.await),
        }
    }
}

/// `None` once the call has used up its time in place.
async fn in_place<T>(mut call: Pin<&mut impl Future<Output = T>>) -> Option<T> {
    let mut busy = Duration::ZERO;
    let step = |cx: &mut std::task::Context<'_>| {
        let began = Instant::now();
        if let Poll::Ready(done) = call.as_mut().poll(cx) {
            return Poll::Ready(Some(done));
        }
        busy += began.elapsed();
        if busy > IN_PLACE { Poll::Ready(None) } else { Poll::Pending }
    };
    future::poll_fn(step).await
}

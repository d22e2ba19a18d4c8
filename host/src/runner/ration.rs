//! What a repository's unapproved hooks share for one event: one deadline for all the work
//! that is done for them, a few places to do it in, and the event without its secrets.

use std::sync::Mutex;
use std::time::Duration;

use hookcell_core::lock;
use hookcell_core::protocol::Event;
use hookcell_core::run::{End, Run};
use hookcell_core::trust::Ruling;
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};

const TIME: Duration = Duration::from_secs(25);
const AT_ONCE: usize = 8;

pub(crate) struct Ration {
    deadline: Mutex<Instant>,
    time: Duration,
    /// When the other hooks' answers must leave, to reach the agent in time.
    pub last_moment: Instant,
    turns: Semaphore,
    /// `None` if the event has none.
    pub(super) without_secrets: OnceCell<Option<Event>>,
}

impl Ration {
    /// `agent_timeout` is how long the agent waits, if less than the event's default.
    pub fn for_event(event: &Event, began: Instant, agent_timeout: Option<Duration>) -> Self {
        let patience = agent_timeout.unwrap_or(Duration::MAX).min(event.traits().timeout);
        Self::new(began, TIME, began + patience.mul_f64(0.85))
    }

    pub fn new(began: Instant, time: Duration, last_moment: Instant) -> Self {
        let deadline = Mutex::new(last_moment.min(began + time));
        Self { deadline, time, last_moment, turns: Semaphore::new(AT_ONCE), without_secrets: OnceCell::new() }
    }

    pub fn deadline(&self) -> Instant {
        *lock(&self.deadline)
    }

    pub fn is_spent(&self) -> bool {
        Instant::now() >= self.deadline()
    }

    /// Starts the time again, after work that was hookcell's own.
    pub(super) fn renew(&self) {
        *lock(&self.deadline) = self.last_moment.min(Instant::now() + self.time);
    }

    /// Waits for one of the places.
    pub(super) async fn turn(&self) -> Result<SemaphorePermit<'_>, Box<Run>> {
        let turn = timeout_at(self.deadline(), self.turns.acquire()).await.ok().and_then(Result::ok);
        turn.filter(|_| !self.is_spent()).ok_or_else(|| spent(""))
    }

    /// Makes a hook ready: in its turn and by the deadline, if it is under the ceiling.
    pub async fn if_under_ceiling<T>(
        &self,
        ruling: &Ruling,
        work: impl Future<Output = Result<T, Box<Run>>>,
    ) -> Result<T, Box<Run>> {
        if !ruling.is_under_ceiling() {
            return work.await;
        }
        let _turn = self.turn().await?;
        let too_slow =
            |_| Err(spent(" while it was read and compiled; run `hookcell check` to compile it ahead"));
        timeout_at(self.deadline(), work).await.unwrap_or_else(too_slow)
    }
}

pub(super) fn spent(detail: &str) -> Box<Run> {
    End::Skipped(format!("the time that untrusted hooks have for this event was used up{detail}")).into()
}

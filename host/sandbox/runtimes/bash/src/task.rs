//! What would be processes are tasks, which take turns on the one thread.
//!
//! There are few of them, so none is woken: all are polled in each round. A round in
//! which nothing [`moved`] ends in a wait for the earliest timer.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

/// A future that may be recursive.
pub type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

thread_local! {
    static STARTED: RefCell<Vec<Boxed<'static, ()>>> = const { RefCell::new(Vec::new()) };
    /// The groups of the task that is running.
    static GROUPS: RefCell<Vec<Task>> = const { RefCell::new(Vec::new()) };
    static MOVED: Cell<bool> = const { Cell::new(false) };
    static ALARM: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// How long the end of a script waits for the jobs that it left behind.
const PATIENCE: Duration = Duration::from_secs(2);

/// A task, and its exit code once it has one.
#[derive(Clone, Default)]
pub struct Task(Rc<Cell<Option<u8>>>);

impl Task {
    pub fn spawn(work: impl Future<Output = u8> + 'static) -> Self {
        let task = Self::default();
        let (own, mut groups) = (task.clone(), GROUPS.with_borrow(Vec::clone));
        STARTED.with_borrow_mut(|started| {
            started.push(Box::pin(async move {
                let mut work = pin!(work);
                let poll = |cx: &mut Context| {
                    if let Some(code) = groups.iter().chain([&own]).find_map(Self::code) {
                        return Poll::Ready(code);
                    }
                    GROUPS.set(std::mem::take(&mut groups));
                    let poll = work.as_mut().poll(cx);
                    groups = GROUPS.take();
                    poll
                };
                own.end(poll_fn(poll).await);
            }));
        });
        moved();
        task
    }

    /// Runs `work` as a task, and returns it with its group. Ending the group ends all that it has started.
    pub fn spawn_group(work: impl Future<Output = u8> + 'static) -> (Self, Self) {
        let group = Self::default();
        GROUPS.with_borrow_mut(|groups| groups.push(group.clone()));
        let task = Self::spawn(work);
        GROUPS.with_borrow_mut(Vec::pop);
        (task, group)
    }

    pub fn code(&self) -> Option<u8> {
        self.0.get()
    }

    /// Gives it this exit code, unless it has one. It runs no further.
    pub fn end(&self, code: u8) {
        self.0.set(self.code().or(Some(code)));
        moved();
    }

    pub async fn wait(&self) -> u8 {
        until(|| self.code()).await
    }
}

/// Something has changed that another task may be waiting for.
pub fn moved() {
    MOVED.set(true);
}

pub async fn until<T>(mut ready: impl FnMut() -> Option<T>) -> T {
    poll_fn(|_| ready().map_or(Poll::Pending, Poll::Ready)).await
}

/// Gives the other tasks a turn.
pub async fn pause() {
    let mut has_paused = false;
    moved();
    until(|| std::mem::replace(&mut has_paused, true).then_some(())).await;
}

pub async fn sleep(duration: Duration) {
    let end = Instant::now() + duration.min(Duration::from_secs(u32::MAX.into()));
    until(|| {
        let is_over = Instant::now() >= end;
        if !is_over {
            ALARM.set(Some(ALARM.get().map_or(end, |alarm| alarm.min(end))));
        }
        is_over.then_some(())
    })
    .await;
}

/// The result of `work`, unless it takes longer than `limit`.
pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let (mut work, mut timer) = (pin!(work), pin!(sleep(limit)));
    poll_fn(|cx| match work.as_mut().poll(cx) {
        Poll::Ready(result) => Poll::Ready(Some(result)),
        Poll::Pending => timer.as_mut().poll(cx).map(|()| None),
    })
    .await
}

/// Runs `main`, and all that it starts.
pub fn run(main: impl Future<Output = u8> + 'static) -> u8 {
    let main = Task::spawn(main);
    let (mut tasks, mut deadline) = (Vec::new(), None);
    let mut context = Context::from_waker(Waker::noop());
    loop {
        STARTED.with_borrow_mut(|started| tasks.append(started));
        tasks.retain_mut(|task| task.as_mut().poll(&mut context).is_pending());
        let (has_moved, alarm) = (MOVED.take(), ALARM.take());
        if let Some(code) = main.code() {
            if tasks.is_empty() && STARTED.with_borrow(Vec::is_empty) || !has_moved && alarm.is_none() {
                return code;
            }
            let now = Instant::now();
            if alarm.filter(|_| !has_moved).unwrap_or(now) > *deadline.get_or_insert(now + PATIENCE) {
                crate::lacks("a background job that outlives its script");
                return code;
            }
        }
        match alarm {
            _ if has_moved => {}
            Some(alarm) => std::thread::sleep(alarm.saturating_duration_since(Instant::now())),
            None => {
                crate::lacks("a way on, where every process waits for another");
                return 1;
            }
        }
    }
}

//! Hooks that go on after their event has been answered.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::BoxFuture;
use hookcell_core::config::HookKind;
use hookcell_core::grant::Pins;
use hookcell_core::lock;
use hookcell_core::outcome::{BackgroundResult, Trial, Verdict};
use hookcell_core::protocol::{Decision, Event};
use hookcell_core::run::{End, Run};
use hookcell_core::select::ToolCall;
use hookcell_core::trust::Ruling;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{Dispatcher, conclude};
use crate::runner::{Entry, Job};

pub(crate) struct Background {
    pub tasks: TaskTracker,
    pub cancelled: CancellationToken,
    /// While there is none, results wait for their session's next event.
    pub subscriber: Mutex<Option<UnboundedSender<BackgroundResult>>>,
}

impl Background {
    pub fn new() -> Self {
        let tasks = TaskTracker::new();
        // Closed from the start, so that waiting on it means "until it is empty".
        tasks.close();
        Self { tasks, cancelled: CancellationToken::new(), subscriber: Mutex::default() }
    }
}

impl Dispatcher {
    /// Sees to the `rest` of a run, and returns the verdict that stands for it meanwhile.
    pub(super) fn detach(
        self: &Arc<Self>,
        job: &Job,
        ruling: Arc<Ruling>,
        rest: BoxFuture<'static, Run>,
        code: Option<Pins>,
        so_far: Duration,
    ) -> Verdict {
        let nothing = End::Answered(Ok(Default::default())).into();
        let mut meanwhile = conclude(job, job.trial(&ruling), nothing, code.clone(), so_far);
        meanwhile.report.iter_mut().for_each(|report| report.background = true);

        let (dispatcher, job) = (self.clone(), job.clone());
        let finish = async move {
            let began = Instant::now();
            let run = rest.await;
            let trial = Trial { in_background: true, ..job.trial(&ruling) };
            let verdict = conclude(&job, trial, run, code, began.elapsed());
            let (mut result, reports) = BackgroundResult::new(&job.event, verdict);
            result.warnings.extend(dispatcher.audit(&job.event, Decision::None, false, &reports));
            match lock(&dispatcher.background.subscriber).clone().filter(|subscriber| !subscriber.is_closed())
            {
                Some(subscriber) => drop(subscriber.send(result)),
                None => dispatcher.sessions.keep(result),
            }
        };
        self.background.tasks.spawn(self.background.cancelled.clone().run_until_cancelled_owned(finish));
        meanwhile
    }

    /// Whether dispatching `event` could start a process or leave a hook running.
    pub fn may_outlive(&self, event: &Event) -> bool {
        let snapshot = self.registry.snapshot(&self.services, Instant::now());
        let may = |entry: &Entry| {
            let handler = &entry.hook.handler;
            match &**entry.at_best(snapshot.policy()) {
                Ruling::Native(_) => handler.kind() == HookKind::Command,
                Ruling::Contained(grant, _) => {
                    handler.runs_in_background()
                        || grant.capabilities.jail
                        || !grant.capabilities.exec.is_empty()
                }
                Ruling::Skip(..) | Ruling::LeftToAgent => false,
            }
        };
        let call = ToolCall::new(event, &self.services.places.project);
        !snapshot.select(event, &call, may, &mut Vec::new()).is_empty()
    }
}

//! The way of one event: select, authorize, run, validate, clip, fold.

mod audit;
mod authorize;
mod background;
mod registry;
mod select;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{Either, join_all};
use hookcell_core::config::{Diagnostic, Duty, HookKind};
use hookcell_core::grant::Pins;
use hookcell_core::outcome::{self, HookReport, Outcome, Trial, Verdict};
use hookcell_core::protocol::{Accepts, Event, EventKind};
use hookcell_core::run::{End, Run, Status};
use hookcell_core::select::ToolCall;
use hookcell_core::session::{Claim, Sessions, Turn};
use hookcell_core::text;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::authorize::{Authorized, authorize};
pub(crate) use self::background::Background;
pub use self::registry::HookId;
pub(crate) use self::registry::{Registry, Snapshot};
pub(crate) use self::select::Selected;
use crate::runner::{self, Job, Ration, Services, Started};

/// A step of a dispatch, from [`Host::dispatch_stream`](crate::Host::dispatch_stream).
#[derive(Debug)]
#[non_exhaustive]
pub enum Progress {
    /// A hook is about to run.
    #[non_exhaustive]
    Started {
        /// The hook's id.
        id: String,
        /// Its `statusMessage`, safe to print.
        status_message: Option<String>,
    },
    /// A hook has ended. These come in order of finishing.
    Finished(HookReport),
    /// Always the last item.
    Done(Outcome),
}

/// One event of an agent's, as hookcell's own. A patch, for one, is an event for each of its files.
#[cfg(feature = "cli")]
pub(crate) struct Parts {
    pub first: Event,
    pub rest: Vec<Event>,
    /// What the agent can be told in answer.
    pub takes: Accepts,
}

type Observer = UnboundedSender<Progress>;

pub(crate) struct Dispatcher {
    pub services: Arc<Services>,
    pub registry: Registry,
    pub sessions: Sessions,
    pub background: Background,
    pub audited: bool,
}

impl Dispatcher {
    pub async fn dispatch(self: &Arc<Self>, event: Event, observer: Option<&Observer>) -> Outcome {
        self.stages(event, Accepts::all(), Instant::now(), observer).await
    }

    /// The parts share one deadline, and a refusal of something that is yet to happen ends them.
    #[cfg(feature = "cli")]
    pub async fn dispatch_parts(self: &Arc<Self>, Parts { first, rest, takes }: Parts) -> Outcome {
        let (began, is_guarded) =
            (Instant::now(), first.traits().has(hookcell_core::protocol::Quirks::GUARDED));
        let mut outcome = self.stages(first, takes, began, None).await;
        for event in rest {
            if is_guarded && outcome.is_blocked() {
                break;
            }
            outcome.join(self.stages(event, takes, began, None).await);
        }
        outcome
    }

    async fn stages(
        self: &Arc<Self>,
        event: Event,
        takes: Accepts,
        began: Instant,
        observer: Option<&Observer>,
    ) -> Outcome {
        let snapshot = self.registry.snapshot(&self.services, began);
        let config = &snapshot.policy().config;
        let event = self.sessions.observe(event);
        let call = ToolCall::new(&event, &self.services.places.project);
        let mut warnings: Vec<_> = config.diagnostics.iter().map(Diagnostic::to_warning).collect();

        let selected = snapshot.select(
            &event,
            &call,
            |entry| self.sessions.is_active(&entry.hook, &event),
            &mut warnings,
        );
        let ration = Arc::new(Ration::for_event(&event, began, self.services.embedder.agent_timeout));
        let mut jobs =
            selected.into_iter().map(|selected| snapshot.job(&self.services, selected, &event, &ration));
        let mut verdicts = match jobs.len() {
            0 => Vec::new(),
            1 if let Some(job) = jobs.next() => Vec::from_iter(self.judge(&job, observer).await),
            _ => join_all(jobs.map(|job| self.in_parallel(job, observer)))
                .await
                .into_iter()
                .flatten()
                .collect(),
        };
        verdicts.extend(config.gaps.iter().filter_map(|gap| Verdict::for_gap(gap, &event)));
        self.sessions.deliver(&event, &mut verdicts);

        let mut outcome = outcome::fold(event.clone(), verdicts);
        outcome::apply_rules(&mut outcome, &config.rules, &call);
        if config.switches.duty != Duty::All {
            outcome::guard_own(&mut outcome, &call, &self.services.places);
        }
        if self.services.places.commit().is_some() {
            outcome.fail_if_void(config);
        }
        outcome.warn(warnings);
        outcome.limit_to(takes);
        self.sessions.conclude(&mut outcome);
        outcome.warn(self.audit(&event, outcome.decision(), outcome.ends_the_work(), outcome.hooks()));
        if event.kind() == EventKind::SessionEnd {
            self.registry.end_session(event.str("session_id"));
        }
        outcome
    }

    /// One hook's way. `None` for a `once` hook that has had its turn.
    async fn judge(self: &Arc<Self>, job: &Job, observer: Option<&Observer>) -> Option<Verdict> {
        let hook = job.hook();
        let claim = if hook.runs_once() { Box::pin(self.claim(job)).await? } else { None };
        notify(observer, || {
            let status_message =
                hook.handler.options.status_message.as_ref().map(|text| text::excerpt(text, 200));
            Progress::Started { id: hook.id.clone(), status_message }
        });

        let began = Instant::now();
        let run_and_judge = async {
            let Authorized { ruling, ready } = authorize(job).await;
            let unreadable = job.event.unreadable().filter(|_| hook.source.dialect.is_none());
            let code = self.code_of(job, ready.as_ref().ok());
            let started = match ready {
                Ok(_) if let Some(why) = unreadable => Started::Over(End::Skipped(why.to_owned()).into()),
                Ok(ready) => runner::start(job, ready).await,
                Err(run) => Started::Over(*run),
            };
            match started {
                Started::Over(run) => conclude(job, job.trial(&ruling), run, code, began.elapsed()),
                Started::InBackground(rest) => self.detach(job, ruling, rest, code, began.elapsed()),
            }
        };
        // A bug in the host or a library makes one run void, and costs the event no other answer.
        let verdict = AssertUnwindSafe(run_and_judge).catch_unwind().await.unwrap_or_else(|_| {
            let run = End::Failed("running it caused a panic".into()).into();
            job.trial(job.at_best()).judge(run, began.elapsed())
        });

        let report = verdict.report.as_ref()?;
        if let Some(claim) = claim.filter(|_| report.status == Status::Success && !report.void) {
            claim.fulfil();
        }
        tracing::debug!(hook = hook.id, status = ?report.status, duration = ?report.duration);
        notify(observer, || Progress::Finished(report.clone()));
        Some(verdict)
    }

    /// A callback is cheaper than a task, so it runs in the caller's.
    fn in_parallel(
        self: &Arc<Self>,
        job: Job,
        observer: Option<&Observer>,
    ) -> impl Future<Output = Option<Verdict>> + use<> {
        let (dispatcher, observer) = (self.clone(), observer.cloned());
        let is_callback = job.hook().handler.kind() == HookKind::Callback;
        let judge = async move { dispatcher.judge(&job, observer.as_ref()).await };
        if is_callback {
            return Either::Left(judge);
        }
        let task = AbortOnDropHandle::new(tokio::spawn(judge));
        // A task is cancelled only when the runtime shuts down, which ends this future too.
        Either::Right(async { task.await.ok().flatten() })
    }

    /// Waits until no other call is running this `once` hook. `None` if one has succeeded.
    /// A hook whose time runs out first goes on with no claim, and is skipped for that.
    async fn claim<'a>(&'a self, job: &'a Job) -> Option<Option<Claim<'a>>> {
        loop {
            match self.sessions.claim(&job.event, job.hook()) {
                Turn::Over => return None,
                Turn::Yours(claim) => return Some(Some(claim)),
                Turn::Taken if job.at_best().is_under_ceiling() && job.ration.is_spent() => {
                    return Some(None);
                }
                Turn::Taken => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }
}

/// Judges a run. `code` is for the audit log.
fn conclude(job: &Job, trial: Trial<'_>, mut run: Run, code: Option<Pins>, duration: Duration) -> Verdict {
    let provenance = audit::provenance(job, trial.ruling, code, &mut run);
    job.policy.organisation.strike_remedies(&mut run, trial.ruling);
    let mut verdict = trial.judge(run, duration);
    if let Some(report) = &mut verdict.report {
        report.provenance = provenance;
    }
    verdict
}

fn notify(observer: Option<&Observer>, progress: impl FnOnce() -> Progress) {
    if let Some(observer) = observer {
        // The stream owns the receiver, and outlives the dispatch.
        let _ = observer.send(progress());
    }
}

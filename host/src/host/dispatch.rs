//! The way of one event: select, run in parallel, fold, apply the rules.

use std::sync::Arc;

use futures_util::future::{BoxFuture, Either, join_all};
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::registry::Selected;
use super::{Progress, Shared};
use crate::config::{Body, Diagnostic, Hook, HookKind};
use crate::outcome::{self, BackgroundResult, HookReport, Outcome, Status, Verdict};
use crate::policy::Grant;
use crate::protocol::read::Output;
use crate::protocol::{Decision, Event, EventKind};
use crate::runner::{End, Job, Run};
use crate::select::ToolCall;
use crate::{audit, lock, text};

type Observer = UnboundedSender<Progress>;

impl Shared {
    pub(super) async fn dispatch(self: &Arc<Self>, event: Event, observer: Option<&Observer>) -> Outcome {
        let began = Instant::now();
        let snapshot = self.registry.snapshot(&self.services, began);
        let config = &snapshot.files.config;
        let event = self.sessions.observe(event);
        let call = ToolCall::new(&event, &self.services.places.project);
        let mut warnings: Vec<_> = config.diagnostics.iter().map(Diagnostic::to_warning).collect();

        if let Some(meant) =
            (event.kind() == EventKind::Unknown).then(|| EventKind::resembling(event.name())).flatten()
        {
            warnings.push(format!(
                "the event {} does not run the hooks for `{meant}`; spell it so",
                text::quoted(event.name())
            ));
        }

        let mut jobs =
            snapshot.select(&event, &call, &mut warnings).into_iter().map(|Selected { entry, aliased }| {
                (
                    Job {
                        services: self.services.clone(),
                        config: config.clone(),
                        entry,
                        event: event.clone(),
                        began,
                    },
                    aliased,
                )
            });
        let verdicts = match (jobs.next(), jobs.len()) {
            (None, _) => Vec::new(),
            (Some((job, aliased)), 0) => Vec::from_iter(self.judge(&job, aliased, observer).await),
            (Some(first), _) => {
                let runs = [first]
                    .into_iter()
                    .chain(jobs)
                    .map(|(job, aliased)| self.in_parallel(job, aliased, observer));
                join_all(runs).await.into_iter().flatten().collect()
            }
        };

        let mut outcome = outcome::fold(event.clone(), verdicts);
        outcome::apply_rules(&mut outcome, &config.rules, &call);
        outcome.warnings.append(&mut warnings);
        self.sessions.conclude(&mut outcome);
        let problem = self.audit(&event, outcome.decision(), &outcome.hooks);
        outcome.warnings.extend(problem);
        if event.kind() == EventKind::SessionEnd {
            self.registry
                .remove(|hook| hook.session.is_some() && hook.session.as_deref() == event.str("session_id"));
        }
        outcome
    }

    /// Returns a warning if that fails.
    fn audit(&self, event: &Event, decision: Decision, hooks: &[HookReport]) -> Option<String> {
        let places = &self.services.places;
        let data = places.data.as_ref().filter(|_| self.audited && !hooks.is_empty())?;
        let error = audit::record(data, &places.project, event, decision, hooks).err()?;
        Some(format!("cannot write the audit log: {error}"))
    }

    pub(super) fn may_outlive(&self, event: &Event) -> bool {
        let snapshot = self.registry.snapshot(&self.services, Instant::now());
        let config = &snapshot.files.config;
        let supervised = |hook: &Hook| {
            let runs_programs = hook.handler.requests().0.is_some_and(|requested| !requested.exec.is_empty());
            let may_be_native = matches!(&hook.handler.body, Body::Command(command)
                if !(command.sandbox || hook.source.untrusted) || config.approvals.of(hook, &config.hooks).is_some());
            may_be_native || hook.handler.runs_in_background() || runs_programs
        };
        let call = ToolCall::new(event, &self.services.places.project);
        snapshot.candidates(event).any(|entry| supervised(&entry.hook))
            && snapshot
                .select(event, &call, &mut Vec::new())
                .iter()
                .any(|selected| supervised(&selected.entry.hook))
    }

    /// A callback is cheaper than a task, so it runs in the caller's.
    fn in_parallel(
        self: &Arc<Self>,
        job: Job,
        aliased: bool,
        observer: Option<&Observer>,
    ) -> impl Future<Output = Option<Verdict>> + use<> {
        let (shared, observer) = (self.clone(), observer.cloned());
        let is_callback = job.hook().handler.kind() == HookKind::Callback;
        let judge = async move { shared.judge(&job, aliased, observer.as_ref()).await };
        if is_callback {
            return Either::Left(judge);
        }
        let task = AbortOnDropHandle::new(tokio::spawn(judge));
        // A task is cancelled only when the runtime shuts down, which ends this future too.
        Either::Right(async { task.await.ok().flatten() })
    }

    /// `None` for a `once` hook that has had its turn.
    async fn judge(
        self: &Arc<Self>,
        job: &Job,
        aliased: bool,
        observer: Option<&Observer>,
    ) -> Option<Verdict> {
        let hook = job.hook();
        let claim = match hook.handler.options.once {
            true => Some(Box::pin(self.sessions.claim(&job.event, hook.identity())).await?),
            false => None,
        };
        let notify = |progress: &dyn Fn() -> Progress| {
            if let Some(observer) = observer {
                // The stream owns the receiver, and outlives the dispatch.
                let _ = observer.send(progress());
            }
        };
        notify(&|| Progress::Started {
            id: hook.id.clone(),
            status_message: hook
                .handler
                .options
                .status_message
                .as_ref()
                .map(|message| text::excerpt(message, 200)),
        });

        let started = Instant::now();
        let (mut run, grant) = job.run().await;
        let mut background = false;
        run.end = match (run.end, &grant) {
            (End::Detached(rest), Some(grant)) => {
                self.detach(job.clone(), rest, grant.clone());
                background = true;
                End::Answered(Ok(Output::default()))
            }
            (end, _) => end,
        };
        let mut verdict = Verdict::new(job, run, grant.as_deref(), aliased, started.elapsed());
        verdict.report.background = background;

        if let Some(claim) = claim.filter(|_| verdict.report.status == Status::Success) {
            claim.fulfil();
        }
        tracing::debug!(hook = hook.id, status = ?verdict.report.status, duration = ?verdict.report.duration);
        notify(&|| Progress::Finished(verdict.report.clone()));
        Some(verdict)
    }

    fn detach(self: &Arc<Self>, job: Job, rest: BoxFuture<'static, Run>, grant: Arc<Grant>) {
        let shared = self.clone();
        self.background.spawn(self.cancelled.clone().run_until_cancelled_owned(async move {
            let started = Instant::now();
            let (mut result, report) = BackgroundResult::new(&job, rest.await, &grant, started.elapsed());
            let problem = shared.audit(&job.event, Decision::None, &[report]);
            result.warnings.extend(problem);
            let subscriber = lock(&shared.subscriber).clone().filter(|subscriber| !subscriber.is_closed());
            match subscriber {
                Some(subscriber) => drop(subscriber.send(result)),
                None if result.is_empty() => {}
                None => shared.sessions.keep(result),
            }
        }));
    }
}

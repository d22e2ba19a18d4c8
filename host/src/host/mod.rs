//! The public face of the engine.

mod builder;
mod check;
mod explain;
mod runtimes;
mod session_hook;
mod terms;
mod trust;
mod wants;

use std::fmt;
use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};
use hookcell_core::audit::{AuditEntry, Log};
use hookcell_core::config::SettingsError;
use hookcell_core::lock;
use hookcell_core::outcome::{BackgroundResult, Outcome};
use hookcell_core::places::Folders;
use hookcell_core::protocol::{Decision, Event};
use tokio::sync::mpsc;
use tokio_util::sync::DropGuard;

pub use self::builder::{BuildError, HostBuilder};
pub use self::check::{CheckReport, HookInfo, Mode};
pub use self::explain::Selection;
pub use self::runtimes::RuntimeError;
pub use self::session_hook::SessionHook;
pub use self::terms::Terms;
pub use self::trust::Review;
use crate::dispatch::{Dispatcher, HookId, Progress, Snapshot};

/// The hook engine for one project.
///
/// Clones share everything, and any number of tasks may dispatch at once. It needs
/// a Tokio runtime with timers and I/O enabled. Dropping the last clone ends the
/// hooks that still run in the background.
#[derive(Clone)]
pub struct Host {
    shared: Arc<Dispatcher>,
    _cancel_background: Arc<DropGuard>,
}

impl Host {
    /// Runs the hooks that match `event`, in parallel, and folds their answers.
    ///
    /// This cannot fail: whatever goes wrong with a hook is in the outcome. Dropping
    /// the future cancels the hooks, and kills the processes that they started.
    pub async fn dispatch(&self, event: Event) -> Outcome {
        self.shared.dispatch(event, None).await
    }

    /// As [`dispatch`](Self::dispatch), with each hook's start and end on the way.
    pub fn dispatch_stream(&self, event: Event) -> impl Stream<Item = Progress> + Send + Unpin + use<> {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let host = self.clone();
        let dispatch = async move {
            let outcome = host.shared.dispatch(event, Some(&sender)).await;
            // The stream owns the receiver, so it is there for as long as this runs.
            let _ = sender.send(Progress::Done(outcome));
        };
        let driver = stream::once(dispatch).filter_map(async |()| None);
        stream::select(driver, stream::poll_fn(move |cx| receiver.poll_recv(cx))).boxed()
    }

    /// The project's real path.
    pub fn project(&self) -> &std::path::Path {
        &self.shared.services.places.project
    }

    /// Where this host keeps and looks for the user's things.
    pub fn folders(&self) -> Folders {
        self.shared.services.places.folders()
    }

    #[doc(hidden)]
    #[deprecated(note = "only the `hookcell` command needs this")]
    pub fn project_rules(&self, list: Decision) -> Vec<String> {
        let anchored = |rule| hookcell_core::select::anchored_rule(rule, self.project());
        self.snapshot().policy().config.project_rules(list).map(anchored).collect()
    }

    #[doc(hidden)]
    #[deprecated(note = "only the `hookcell` command needs this")]
    pub fn restricts_urls(&self) -> bool {
        self.snapshot().policy().config.http_urls.is_set()
    }

    #[cfg(feature = "cli")]
    pub(crate) fn places(&self) -> &hookcell_core::places::Places {
        &self.shared.services.places
    }

    /// Who gets the events of `prompt` and `agent` hooks.
    #[cfg(feature = "cli")]
    pub(crate) fn model_provider(&self) -> Option<&'static str> {
        self.shared.services.embedder.provider
    }

    /// As [`dispatch`](Self::dispatch), for all the events that one of an agent's comes to.
    #[cfg(feature = "cli")]
    pub(crate) async fn dispatch_parts(&self, parts: crate::dispatch::Parts) -> Outcome {
        self.shared.dispatch_parts(parts).await
    }

    /// Puts a skill's hooks in force for the session of `event`.
    #[cfg(feature = "cli")]
    pub(crate) fn activate(&self, event: &Event, skill: &str) {
        self.shared.sessions.activate(event, skill);
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        self.shared.registry.snapshot(&self.shared.services, tokio::time::Instant::now())
    }

    /// The audit trail of all projects, oldest first. See [`HostBuilder::audit`].
    pub fn audit_log(&self) -> std::io::Result<Vec<AuditEntry>> {
        let mut entries = Vec::new();
        Log::of(&self.shared.services.places).tail().read(|entry| entries.push(entry))?;
        Ok(entries)
    }

    /// Adds a hook that no file holds.
    pub fn add_hook(&self, mut hook: SessionHook) -> Result<HookId, SettingsError> {
        self.shared
            .registry
            .add(hook.session.take(), |number| hook.build(number, &self.shared.services.places))
    }

    /// Removes a hook that [`add_hook`](Self::add_hook) added, and says whether it was there.
    pub fn remove_hook(&self, id: HookId) -> bool {
        self.shared.registry.remove(id)
    }

    /// Reads the configuration and the hooks' code again, now.
    pub fn reload(&self) {
        self.shared.registry.reload(&self.shared.services);
    }

    /// The results of background hooks from now on, as each finishes.
    ///
    /// A later call takes over the channel. While nobody listens, a result goes
    /// into the outcome of its session's next event that takes context.
    pub fn background_results(&self) -> mpsc::UnboundedReceiver<BackgroundResult> {
        let (sender, receiver) = mpsc::unbounded_channel();
        *lock(&self.shared.background.subscriber) = Some(sender);
        receiver
    }

    /// Waits until no hook runs in the background.
    pub async fn background_idle(&self) {
        self.shared.background.tasks.wait().await;
    }

    /// Whether dispatching `event` could start a process or leave a hook running.
    /// A short-lived program needs to know, since it then has to stay and supervise.
    pub fn may_outlive(&self, event: &Event) -> bool {
        self.shared.may_outlive(event)
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("project", &self.shared.services.places.project).finish_non_exhaustive()
    }
}

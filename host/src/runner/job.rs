//! One hook on one event.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hookcell_core::config::{Body, Hook, Scope};
use hookcell_core::files;
use hookcell_core::outcome::Trial;
use hookcell_core::protocol::{Event, EventKind};
use hookcell_core::run::{End, Run};
use hookcell_core::trust::{Policy, Ruling};

use super::{Callback, Ration, Ready, Services};

/// A hook, with what is worth keeping between its calls. It lasts as long as the policy that it was judged by.
pub(crate) struct Entry {
    pub hook: Arc<Hook>,
    pub callback: Option<Callback>,
    at_best: OnceLock<Arc<Ruling>>,
    pub kept: OnceLock<(Arc<Ruling>, Ready)>,
}

impl Entry {
    pub fn new(hook: Arc<Hook>, callback: Option<Callback>) -> Self {
        Self { hook, callback, at_best: OnceLock::new(), kept: OnceLock::new() }
    }

    pub fn at_best(&self, policy: &Policy) -> &Arc<Ruling> {
        self.at_best.get_or_init(|| Arc::new(policy.at_best(&self.hook)))
    }
}

/// It owns its parts, so that it can become a task.
#[derive(Clone)]
pub(crate) struct Job {
    pub services: Arc<Services>,
    pub policy: Arc<Policy>,
    pub entry: Arc<Entry>,
    pub event: Event,
    /// As [`Trial::doubt`].
    pub doubt: Option<&'static str>,
    pub ration: Arc<Ration>,
}

impl Job {
    pub fn hook(&self) -> &Hook {
        &self.entry.hook
    }

    pub fn at_best(&self) -> &Arc<Ruling> {
        self.entry.at_best(&self.policy)
    }

    pub fn trial<'a>(&'a self, ruling: &'a Ruling) -> Trial<'a> {
        let data = self.services.places.data.as_deref();
        Trial { hook: self.hook(), ruling, event: &self.event, doubt: self.doubt, in_background: false, data }
    }

    /// Does work whose size a repository chooses on another thread, where it holds up no other hook.
    pub async fn aside<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, Box<Run>> {
        let job = self.clone();
        let done = tokio::task::spawn_blocking(move || work(&job)).await;
        done.map_err(|error| End::Failed(format!("it could not be made ready: {error}")).into())
    }

    /// Where a native command starts: where the agent is, or else in the project.
    pub(super) fn cwd(&self) -> &Path {
        let cwd = self.event.str("cwd").map(Path::new).filter(|_| self.hook().source.dialect.is_none());
        cwd.filter(|cwd| cwd.is_absolute() && cwd.is_dir()).unwrap_or(&self.services.places.project)
    }

    pub fn real_cwd(&self) -> PathBuf {
        files::real_path(self.cwd())
    }

    /// `None` if the user dismissed the question, or cannot be reached.
    pub(super) async fn ask(&self, message: &str, options: &[String]) -> Option<String> {
        self.services.embedder.user.as_ref()?.ask(&self.hook().id, &self.event, message, options).await
    }

    /// How long a native hook may run.
    pub(super) fn timeout(&self) -> Duration {
        let hook = self.hook();
        let default = match hook.handler.body {
            Body::Prompt(_) => Duration::from_secs(30),
            Body::Agent(_) => Duration::from_secs(60),
            _ => self.event.traits().timeout,
        };
        self.within_budget(hook.handler.timeout().unwrap_or(default))
    }

    /// A session's end waits only briefly, unless the user's own settings ask for more.
    pub(super) fn within_budget(&self, timeout: Duration) -> Duration {
        if self.event.kind() != EventKind::SessionEnd {
            return timeout;
        }
        let chosen = self
            .services
            .env
            .get("CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS")
            .and_then(|text| text.parse::<u32>().ok());
        let own = self.hook().handler.timeout();
        match chosen.map(|millis| Duration::from_millis(millis.into())) {
            Some(budget) => own.map_or(budget, |own| own.min(budget)),
            None if self.hook().source.scope == Scope::Plugin => timeout.min(self.event.traits().timeout),
            None => timeout.min(Duration::from_secs(60)),
        }
    }
}

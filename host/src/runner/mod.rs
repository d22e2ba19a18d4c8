//! Running one hook on one event: one file per kind, one [`Run`] out of each.

mod admit;
mod callback;
mod command;
mod guest;
#[cfg(feature = "net")]
mod http;
mod mcp;
mod profile;
mod project_tools;
mod prompt;
mod questions;
mod script;
mod services;
mod standing;
mod wasm;

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, timeout_at};

pub(crate) use self::admit::{Plan, admit, needs_approval};
pub(crate) use self::callback::Callback;
pub use self::callback::{Call, Response};
pub use self::mcp::McpCall;
pub(crate) use self::mcp::McpTools;
pub(crate) use self::profile::private_folder;
pub(crate) use self::services::{Embedder, Services};
use crate::config::{Body, Config, Hook, Scope};
use crate::lock;
use crate::policy::Grant;
use crate::protocol::read::Output;
use crate::protocol::{Event, EventKind};
use crate::sandbox::Diverted;

/// The time that all of a repository's hooks get for one event, compiling included.
const UNTRUSTED_BUDGET: Duration = Duration::from_secs(25);

/// A hook, with what is worth keeping between its calls.
pub(crate) struct Entry {
    pub hook: Arc<Hook>,
    loaded: Mutex<Option<Plan>>,
}

impl Entry {
    pub fn new(hook: Arc<Hook>) -> Self {
        Self { hook, loaded: Mutex::default() }
    }

    /// Makes the next call read and judge the hook's code afresh.
    pub fn unload(&self) {
        *lock(&self.loaded) = None;
    }
}

/// One hook on one event. It owns its parts, so that it can become a task.
#[derive(Clone)]
pub(crate) struct Job {
    pub services: Arc<Services>,
    pub config: Arc<Config>,
    pub entry: Arc<Entry>,
    pub event: Event,
    /// When the dispatch began.
    pub began: Instant,
}

/// What came of a job, before any of it is believed.
pub(crate) struct Run {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
    /// What it wrote to `CLAUDE_ENV_FILE`.
    pub exports: Option<String>,
    /// What it tried and did not get, each with the remedy.
    pub denied: Vec<String>,
    /// What else its author should know.
    pub hints: Vec<String>,
    /// What it wrote to its private layer.
    pub diverted: Option<Diverted>,
}

pub(crate) enum End {
    Exited(i32),
    /// It answered in actions rather than text. The error says why the answer is void.
    Answered(Result<Output, String>),
    /// It could not start or could not finish, for this reason.
    Failed(String),
    TimedOut(Duration),
    /// It was not started, for this reason.
    Skipped(String),
    /// It goes on in the background, as this future.
    Detached(BoxFuture<'static, Run>),
}

impl From<End> for Run {
    fn from(end: End) -> Self {
        Self {
            end,
            stdout: String::new(),
            stderr: String::new(),
            exports: None,
            denied: Vec::new(),
            hints: Vec::new(),
            diverted: None,
        }
    }
}

impl Run {
    fn with_output(end: End, stdout: Vec<u8>, stderr: Vec<u8>) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Self { stdout: text(stdout), stderr: text(stderr), ..end.into() }
    }
}

impl Job {
    pub fn hook(&self) -> &Hook {
        &self.entry.hook
    }

    /// Passes the gate and runs. The grant is there if the hook got that far.
    pub async fn run(&self) -> (Run, Option<Arc<Grant>>) {
        // A bug in the host or a library costs one hook its answer, not the event all of them.
        let run = AssertUnwindSafe(self.admit_and_execute()).catch_unwind().await;
        run.unwrap_or_else(|_| (End::Failed("running it caused a panic".into()).into(), None))
    }

    async fn admit_and_execute(&self) -> (Run, Option<Arc<Grant>>) {
        let plan = match admit(
            &self.services,
            &self.config,
            &self.entry,
            Some(&self.event),
            self.untrusted_deadline(self.began),
        )
        .await
        {
            Ok(plan) => plan,
            Err(end) => return (end.into(), None),
        };
        let grant = plan.grant().clone();
        if self.hook().handler.runs_in_background() {
            let job = self.clone();
            return (End::Detached(Box::pin(async move { job.execute(&plan).await })).into(), Some(grant));
        }
        (self.execute(&plan).await, Some(grant))
    }

    async fn execute(&self, plan: &Plan) -> Run {
        let Embedder { model, mcp_tools, .. } = &self.services.embedder;
        // The large futures are boxed so that a callback does not pay for their size.
        match (plan, &self.hook().handler.body) {
            (Plan::Wasm(loaded), _) => Box::pin(wasm::run(self, loaded)).await.unwrap_or_else(Run::from),
            (Plan::Script(loaded), _) => Box::pin(script::run(self, loaded)).await.unwrap_or_else(Run::from),
            (_, Body::Callback(callback)) => callback::run(self, callback).await,
            (_, Body::Command(hook)) => Box::pin(command::run(self, hook)).await,
            #[cfg(feature = "net")]
            (_, Body::Http(hook)) => Box::pin(http::run(self, hook)).await,
            (_, Body::McpTool(hook)) if let Some(tools) = mcp_tools => {
                Box::pin(mcp::run(self, hook, tools)).await
            }
            (_, Body::Prompt(hook) | Body::Agent(hook)) if let Some(model) = model => {
                Box::pin(prompt::run(self, hook, &**model)).await
            }
            _ => unreachable!("`admit` lets through only what this host can run"),
        }
    }

    /// `None` if the user dismissed the question, or cannot be reached.
    async fn ask(&self, message: &str, options: &[String]) -> Option<String> {
        self.services.embedder.user.as_ref()?.ask(&self.hook().id, &self.event, message, options).await
    }

    /// How long a native hook may run.
    fn timeout(&self) -> Duration {
        let hook = self.hook();
        let default = match hook.handler.body {
            Body::Prompt(_) => Duration::from_secs(30),
            Body::Agent(_) => Duration::from_secs(60),
            _ => self.event.traits().timeout,
        };
        self.within_budget(hook.handler.timeout().unwrap_or(default))
    }

    /// A session's end waits only briefly, unless the user's own settings ask for more.
    fn within_budget(&self, timeout: Duration) -> Duration {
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

    /// When untrusted hooks must be done, for the trusted answers to reach the agent in time.
    fn untrusted_deadline(&self, since: Instant) -> Instant {
        let patience =
            self.services.embedder.agent_timeout.unwrap_or(Duration::MAX).min(self.event.traits().timeout);
        (since + UNTRUSTED_BUDGET).min(self.began + patience.mul_f64(0.85))
    }
}

/// Where a native command starts: where the agent is, or else in the project.
fn working_directory<'a>(event: Option<&'a Event>, project: &'a Path) -> &'a Path {
    let cwd = event.and_then(|event| event.str("cwd")).map(Path::new);
    cwd.filter(|cwd| cwd.is_absolute() && cwd.is_dir()).unwrap_or(project)
}

/// Waits for one of the few places that untrusted hooks share.
async fn untrusted_turn(services: &Services, deadline: Instant) -> Result<SemaphorePermit<'_>, End> {
    let turn = timeout_at(deadline, services.untrusted_slots.acquire()).await.ok().and_then(Result::ok);
    turn.filter(|_| Instant::now() < deadline)
        .ok_or_else(|| End::Skipped("the time that untrusted hooks have for this event was used up".into()))
}

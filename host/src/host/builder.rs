//! Setting a host up.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use hookcell_core::config::{Duty, Inputs, Trust};
use hookcell_core::places::{Environment, Places};
use hookcell_core::session::Sessions;
use hookcell_sandbox::{self as sandbox, Budget};
use serde_json::Value;

use super::Host;
use crate::dispatch::{Background, Dispatcher, Registry};
use crate::model::{self, Model};
use crate::runner::{Embedder, McpCall, McpTools, Services};
use crate::user::{Question, User};

/// Options for a [`Host`], from [`Host::builder`].
#[must_use]
pub struct HostBuilder {
    project: PathBuf,
    inputs: Inputs,
    env: Option<Environment>,
    managed_dir: Option<PathBuf>,
    /// A copy of the commit that the project's hooks come from, and an empty folder for their state.
    commit: Option<(PathBuf, Option<PathBuf>)>,
    compiler: Option<PathBuf>,
    bundled_runtimes: Option<PathBuf>,
    budget: Budget,
    reload_interval: Option<Duration>,
    embedder: Embedder,
    one_shot: bool,
    audited: bool,
    shares_sessions: bool,
    neighbours: Vec<Arc<Services>>,
}

/// Why a [`Host`] could not be built. Bad configuration is never the reason: it
/// becomes warnings, and the rest still runs.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The project is not a folder.
    #[error("{}: cannot use this as the project folder: {cause}", path.display())]
    #[non_exhaustive]
    Project {
        /// The path that was given.
        path: PathBuf,
        /// What is wrong with it.
        cause: io::Error,
    },
}

impl Host {
    /// Starts to build a host for `project`. There is no default for `trust`: only
    /// the agent knows whether its user has vouched for this folder.
    pub fn builder(project: impl Into<PathBuf>, trust: Trust) -> HostBuilder {
        HostBuilder {
            project: project.into(),
            inputs: Inputs {
                trust,
                discover: true,
                project_hooks: true,
                files: Vec::new(),
                inline: Vec::new(),
                plugin_dirs: Vec::new(),
                duty: Duty::All,
                dialects: Vec::new(),
                filter: None,
            },
            env: None,
            managed_dir: None,
            commit: None,
            compiler: None,
            bundled_runtimes: None,
            budget: Budget::DEFAULT,
            reload_interval: Some(Duration::from_millis(250)),
            embedder: Embedder::default(),
            one_shot: false,
            audited: false,
            shares_sessions: false,
            neighbours: Vec::new(),
        }
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

impl HostBuilder {
    /// Whether to read the managed, user, project and local files. The default is `true`.
    pub fn discover(mut self, discover: bool) -> Self {
        self.inputs.discover = discover;
        self
    }

    /// Whether to run the project's hooks, and those of the plugins that it enables. Its deny and ask
    /// rules count either way. The default is `true`.
    pub fn project_hooks(mut self, wanted: bool) -> Self {
        self.inputs.project_hooks = wanted;
        self
    }

    /// Takes the project's hooks and text from a `copy` of a commit, and keeps all `state` in that folder.
    #[cfg(feature = "cli")]
    pub(crate) fn commit(mut self, copy: PathBuf, state: Option<PathBuf>) -> Self {
        self.commit = Some((copy, state));
        self
    }

    /// The agent's name, for the audit log.
    pub fn agent(mut self, name: &str) -> Self {
        self.embedder.agent = Some(hookcell_core::text::excerpt(name, 60));
        self
    }

    /// Also reads this file, as the user's own choice.
    pub fn settings_file(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.files.push(absolute(path.as_ref()));
        self
    }

    /// Also uses these settings, as the user's own choice. Relative paths in them
    /// start from the project.
    pub fn settings(mut self, settings: Value) -> Self {
        self.inputs.inline.push(settings);
        self
    }

    /// Also runs the hooks of the plugin in this folder, as the user's own choice.
    pub fn plugin_dir(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.plugin_dirs.push(absolute(path.as_ref()));
        self
    }

    /// Which hooks are this host's to run, if Claude Code runs some itself. The default is all.
    pub fn duty(mut self, duty: Duty) -> Self {
        self.inputs.duty = duty;
        self
    }

    /// Also reads the hooks that the project has for these other agents.
    #[cfg(feature = "cli")]
    pub(crate) fn dialects(
        mut self,
        dialects: impl IntoIterator<Item = &'static dyn hookcell_core::config::Dialect>,
    ) -> Self {
        self.inputs.dialects = dialects.into_iter().collect();
        self
    }

    /// Leaves out the hooks in files for whose entry `keeps` is false.
    pub fn filter(mut self, keeps: fn(&Value) -> bool) -> Self {
        self.inputs.filter = Some(keeps);
        self
    }

    /// Uses the engine, the instance pool and the compiled code of another project's host, if
    /// both have the same folders. A program with many hosts saves most of their memory so.
    pub fn share_sandbox(mut self, other: &Host) -> Self {
        self.neighbours.push(other.shared.services.clone());
        self
    }

    /// Keeps session state on disk, as a [one-shot](Self::one_shot) host does, for sessions
    /// whose events go to several processes. The default is `false`.
    pub fn share_sessions(mut self, share: bool) -> Self {
        self.shares_sessions = share;
        self
    }

    /// Where managed settings are. The default is Claude Code's folder for this platform. If that has
    /// an organisation's `hookcell.json`, it is read all the same, and this one can only tighten it.
    pub fn managed_dir(mut self, path: impl AsRef<Path>) -> Self {
        self.managed_dir = Some(absolute(path.as_ref()));
        self
    }

    /// The whole environment: what native hooks inherit, and where `HOME` and the
    /// `XDG_*` folders are read. The default is this process's.
    pub fn env(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.env = Some(Environment(
            variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
        ));
        self
    }

    /// The model for `prompt` and `agent` hooks. The default comes from the environment:
    /// see [`model`](crate::model).
    pub fn model(mut self, model: impl Model) -> Self {
        self.embedder.model = Some(Box::new(model));
        self
    }

    /// Makes the calls of `mcp_tool` hooks, which are skipped otherwise. It returns the
    /// result's text, as an error if the result has `isError`.
    pub fn mcp_tools<F>(mut self, call: impl Fn(McpCall) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, String>> + Send + 'static,
    {
        self.embedder.mcp_tools = Some(McpTools::new(call));
        self
    }

    /// Puts a running hook's question to the user. It returns `None` if they dismiss it.
    pub fn ask_user<F>(mut self, ask: impl Fn(Question) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<String>> + Send + 'static,
    {
        self.embedder.user = Some(User::new(ask));
        self
    }

    /// The program that compiles WebAssembly under limits: `hookcell` of this same
    /// version, or any program that calls [`compiler_main`](crate::compiler_main).
    /// The default is the running program, if it made that call.
    pub fn compiler(mut self, program: impl Into<PathBuf>) -> Self {
        self.compiler = Some(program.into());
        self
    }

    /// A folder of runtimes that ship with this program, as `hookcell runtimes install` lays
    /// them out. They are used in place of those that the user installed.
    pub fn bundled_runtimes(mut self, folder: impl AsRef<Path>) -> Self {
        self.bundled_runtimes = Some(absolute(folder.as_ref()));
        self
    }

    /// What compiling one component may use. The defaults are 120 s and 2048 MiB.
    pub fn compile_limits(mut self, time: Duration, memory_mb: u32) -> Self {
        self.budget = Budget { seconds: time.as_secs().clamp(1, 86_400), memory_mb: memory_mb.into() };
        self
    }

    /// How often, at most, a dispatch first looks whether configuration or code has
    /// changed. `None` leaves it to [`Host::reload`]. The default is 250 ms.
    pub fn live_reload(mut self, interval: Option<Duration>) -> Self {
        self.reload_interval = interval;
        self
    }

    /// How long the agent waits for an answer, if less than Claude Code's default for
    /// the event. Untrusted hooks are stopped early enough for the others to be heard.
    pub fn agent_timeout(mut self, timeout: Duration) -> Self {
        self.embedder.agent_timeout = Some(timeout);
        self
    }

    /// Suits a process that handles one event: session state is kept on disk for the
    /// next process, and no pool of instances is set up. The default is `false`.
    pub fn one_shot(mut self, one_shot: bool) -> Self {
        self.one_shot = one_shot;
        self
    }

    /// Whether to add each event that has hooks to the audit trail, at the cost of one
    /// small write. The default is `false`, unless an organisation's policy has `audit`.
    pub fn audit(mut self, audit: bool) -> Self {
        self.audited = audit;
        self
    }

    /// Reads the configuration. Nothing is compiled, started or connected until a hook needs it.
    pub fn build(self) -> Result<Host, BuildError> {
        let env = self.env.unwrap_or_else(|| Environment(std::env::vars_os().collect()));
        let mut places = Places::new(&self.project, &env, self.managed_dir)
            .map_err(|cause| BuildError::Project { path: self.project, cause })?;
        if let Some((copy, state)) = self.commit {
            places.state = state;
            places = places.with_commit(&copy);
        }
        let stop_cap = env.get("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP").and_then(|cap| cap.parse().ok());
        let sessions = Sessions::new(
            places.state.as_deref().filter(|_| self.one_shot || self.shares_sessions),
            &places.project,
            stop_cap,
        );
        let sandbox = sandbox::Options {
            cache: places.cache.clone(),
            shelf: sandbox::Shelf {
                own: places.data.as_ref().map(|data| data.join("runtimes")),
                bundled: self.bundled_runtimes,
            },
            compiler: self.compiler,
            budget: self.budget,
            resident: !self.one_shot,
        };
        let mut embedder = self.embedder;
        if embedder.model.is_none() {
            let beside_claude = matches!(self.inputs.duty, Duty::BesideClaude | Duty::BesideWrappedClaude);
            (embedder.model, embedder.provider) = model::from_env(&env, &places, beside_claude).unzip();
        }
        let services = Services::new(places, env, embedder, sandbox, &self.neighbours);

        let registry = Registry::new(self.inputs, &services, self.reload_interval.filter(|_| !self.one_shot));
        let background = Background::new();
        let _cancel_background = Arc::new(background.cancelled.clone().drop_guard());
        let dispatcher = Dispatcher {
            services: Arc::new(services),
            registry,
            sessions,
            background,
            audited: self.audited,
        };
        Ok(Host { shared: Arc::new(dispatcher), _cancel_background })
    }
}

impl fmt::Debug for HostBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostBuilder")
            .field("project", &self.project)
            .field("trust", &self.inputs.trust)
            .finish_non_exhaustive()
    }
}

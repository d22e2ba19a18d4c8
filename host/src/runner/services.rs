//! What runners share for as long as the host lives.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::Semaphore;

use super::McpTools;
use crate::model::DynModel;
use crate::user::User;
use hookcell_core::files::Stamp;
use hookcell_core::places::{Environment, Places};
use hookcell_core::{get_or_try_init, lock};
use hookcell_sandbox::{self as sandbox, Sandbox};

/// How many `prompt` and `agent` hooks may run at once: as guards, and as many again otherwise.
const MODEL_SLOTS: usize = 12;

/// What only the agent can provide.
#[derive(Default)]
pub(crate) struct Embedder {
    pub model: Option<Box<dyn DynModel>>,
    /// Whose that is, if the environment chose it.
    pub provider: Option<&'static str>,
    pub mcp_tools: Option<McpTools>,
    pub user: Option<User>,
    /// How long it waits for an answer, if less than each event's default.
    pub agent_timeout: Option<Duration>,
    /// Its name, for the audit log.
    pub agent: Option<String>,
}

pub(crate) struct Services {
    pub places: Places,
    pub env: Environment,
    pub embedder: Embedder,
    #[cfg(feature = "net")]
    pub(super) clients: hookcell_sandbox::net::Clients,
    pub(super) model_slots: [Semaphore; 2],
    sandbox_options: sandbox::Options,
    /// Started by the first hook that needs it.
    sandbox: Arc<OnceLock<Arc<Sandbox>>>,
    /// The code that has been loaded since the configuration was, as it was then.
    loaded_files: Mutex<Vec<(PathBuf, Stamp)>>,
}

impl Services {
    pub fn new(
        places: Places,
        env: Environment,
        embedder: Embedder,
        sandbox_options: sandbox::Options,
        neighbours: &[Arc<Self>],
    ) -> Self {
        // A folder that one project holds, and so could have filled, is refused only for that project.
        let alike = neighbours.iter().find(|other| other.sandbox_options == sandbox_options);
        Self {
            #[cfg(feature = "net")]
            clients: sandbox::net::Clients::new(&env),
            places,
            env,
            embedder,
            model_slots: [(); 2].map(|()| Semaphore::new(MODEL_SLOTS)),
            sandbox_options,
            sandbox: alike.map(|other| other.sandbox.clone()).unwrap_or_default(),
            loaded_files: Mutex::default(),
        }
    }

    pub fn shelf(&self) -> &sandbox::Shelf {
        &self.sandbox_options.shelf
    }

    pub fn sandbox(&self) -> Result<&Arc<Sandbox>, String> {
        get_or_try_init(&self.sandbox, || Sandbox::new(&self.sandbox_options).map(Arc::new))
    }

    pub(super) fn watch(&self, path: &Path) {
        let mut files = lock(&self.loaded_files);
        if files.iter().all(|(known, _)| known != path) {
            files.push((path.to_owned(), Stamp::of(path)));
        }
    }

    /// Whether any loaded code has changed on disk.
    pub fn code_changed(&self) -> bool {
        lock(&self.loaded_files).iter().any(|(path, stamp)| !stamp.is_current(path))
    }

    pub fn forget_code(&self) {
        lock(&self.loaded_files).clear();
    }
}

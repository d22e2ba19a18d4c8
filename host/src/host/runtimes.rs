//! Installing the interpreters that run `command` hooks in the sandbox.

use std::path::PathBuf;

use super::Host;
use hookcell_sandbox::interpreter::Runtime;
use hookcell_sandbox::{Code, Shelf};

/// Why a runtime was not installed. The one before it is left as it was.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot install the {runtime} runtime: {cause}")]
pub struct RuntimeError {
    runtime: Runtime,
    cause: String,
}

impl Host {
    /// The component that this host uses as `runtime`, if it has one.
    pub fn runtime_path(&self, runtime: Runtime) -> Option<PathBuf> {
        self.shelf().find(runtime).map(|(path, _)| path)
    }

    pub(crate) fn shelf(&self) -> &Shelf {
        self.shared.services.shelf()
    }

    /// Compiles a built runtime and keeps it in the user's data folder, for all projects.
    /// `hookcell runtimes install` builds the components and calls this.
    pub async fn install_runtime(&self, runtime: Runtime, component: Vec<u8>) -> Result<(), RuntimeError> {
        let failed = |cause| RuntimeError { runtime, cause };
        let sandbox = self.shared.services.sandbox().map_err(failed)?;
        sandbox.install_runtime(runtime, &Code::new(component)).await.map_err(failed)
    }
}

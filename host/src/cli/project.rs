//! The options that say which project and which settings a command is about.

use std::path::{Path, PathBuf};

use hookcell::{Host, HostBuilder, Trust};

#[derive(clap::Args)]
#[group(skip)]
pub struct Project {
    /// The project's folder [default: $CLAUDE_PROJECT_DIR, else the event's `cwd`, else the working directory]
    #[arg(long, global = true, value_name = "DIR")]
    project: Option<PathBuf>,

    /// Also read this settings file, as your own choice
    #[arg(long, global = true, value_name = "FILE")]
    settings: Vec<PathBuf>,

    /// Also run the hooks of the plugin in this folder, as your own choice
    #[arg(long, global = true, value_name = "DIR")]
    plugin_dir: Vec<PathBuf>,

    /// Read managed settings from this folder instead of the system's
    #[arg(long, global = true, value_name = "DIR")]
    managed_dir: Option<PathBuf>,
}

impl Project {
    /// `cwd` is the agent's working directory, if an event gives one.
    pub fn builder(self, trusted: bool, cwd: Option<&str>) -> HostBuilder {
        let project = self
            .project
            .or_else(|| {
                std::env::var_os("CLAUDE_PROJECT_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from)
            })
            .or_else(|| {
                cwd.map(Path::new).filter(|cwd| cwd.is_absolute() && cwd.is_dir()).map(Path::to_owned)
            })
            .unwrap_or_else(|| ".".into());
        let builder = builder(&project, if trusted { Trust::Trusted } else { Trust::Untrusted });
        let builder = self.settings.iter().fold(builder, HostBuilder::settings_file);
        let builder = self.plugin_dir.iter().fold(builder, HostBuilder::plugin_dir);
        self.managed_dir.iter().fold(builder, HostBuilder::managed_dir)
    }
}

/// A host for one command.
pub fn builder(project: &Path, trust: Trust) -> HostBuilder {
    Host::builder(project, trust).one_shot(true)
}

/// A host for a command that is about no project, so that no folder is refused for being inside one.
pub fn without_project() -> anyhow::Result<Host> {
    Ok(builder(tempfile::tempdir()?.path(), Trust::Untrusted).discover(false).build()?)
}

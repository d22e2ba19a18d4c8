//! One host for each project, all on one sandbox. Only the command line says which are trusted.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::{Event, Host};
use anyhow::{Context, Result, ensure};
use hookcell_core::lock;

use crate::cli::project::Project;

/// Past this many, the project that was used longest ago is unloaded.
const MAX_PROJECTS: usize = 128;
const MAX_SESSIONS: usize = 1024;

pub struct Hosts {
    options: Project,
    trusted: Vec<PathBuf>,
    /// Whether `hookcell run` may be handling other events of the same sessions.
    shares_sessions: bool,
    /// The one that was used last is last.
    loaded: Mutex<Vec<Host>>,
    /// Where each session began, in the same order.
    origins: Mutex<VecDeque<(String, PathBuf)>>,
}

/// A project's host, and whether this call loaded it.
pub struct Found {
    pub host: Host,
    pub is_new: bool,
}

fn real_folder(path: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().with_context(|| format!("cannot use {path:?} as the project"))?;
    ensure!(real.is_dir(), "cannot use {path:?} as the project: it is not a folder");
    Ok(real)
}

impl Hosts {
    pub fn new(options: Project, trusted: &[PathBuf], shares_sessions: bool) -> Result<Self> {
        ensure!(
            options.other_agent().is_none(),
            "`serve` takes only Claude Code's events; use `run` for another agent's"
        );
        real_folder(&options.folder(None))?;
        let trusted = trusted.iter().map(|path| real_folder(path)).collect::<Result<_>>()?;
        Ok(Self { options, trusted, shares_sessions, loaded: Mutex::default(), origins: Mutex::default() })
    }

    /// The host for the project that a client `named`, or else for the default one.
    pub fn find(&self, named: Option<&Path>, event: Option<&Event>) -> Result<Found> {
        let project = real_folder(&named.map_or_else(|| self.default_project(event), Path::to_owned))?;
        let mut loaded = lock(&self.loaded);
        let known = loaded.iter().position(|host| host.project() == project);
        let host = match known {
            Some(index) => loaded.remove(index),
            None => {
                let builder = self.options.builder_for(&project, self.trusted.contains(&project));
                let builder = builder.one_shot(false).audit(true).share_sessions(self.shares_sessions);
                loaded.iter().fold(builder, crate::HostBuilder::share_sandbox).build()?
            }
        };
        loaded.push(host.clone());
        if loaded.len() > MAX_PROJECTS {
            loaded.remove(0);
        }
        Ok(Found { host, is_new: known.is_none() })
    }

    /// A session keeps the project that it began in, wherever the agent goes from there.
    fn default_project(&self, event: Option<&Event>) -> PathBuf {
        let folder = || self.options.folder(event.and_then(|event| event.str("cwd")));
        let session = event.and_then(|event| event.str("session_id")).filter(|id| id.len() <= 256);
        let Some(session) = session else { return folder() };
        let mut origins = lock(&self.origins);
        let known = origins.iter().rposition(|(id, _)| id == session).and_then(|index| origins.remove(index));
        let (id, project) = known.unwrap_or_else(|| (session.to_owned(), folder()));
        origins.push_back((id, project.clone()));
        if origins.len() > MAX_SESSIONS {
            origins.pop_front();
        }
        project
    }

    pub fn all(&self) -> Vec<Host> {
        lock(&self.loaded).clone()
    }
}

pub fn health() -> serde_json::Value {
    serde_json::json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")})
}

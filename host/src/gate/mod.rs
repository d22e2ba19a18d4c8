//! Hooks that judge a job, such as the review of a pull request, which must have no say in them.

mod commit;
mod job;

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use hookcell_core::places::Places;

pub use self::commit::{Commit, Git};
pub use self::job::{Ending, Job, note};
use crate::HostBuilder;

#[derive(Clone, Default, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Take the project's hooks, rules and text from this commit, to judge the working tree
    #[arg(long, value_name = "REF")]
    hooks_from: Option<String>,

    /// Run none of the project's hooks
    #[arg(long)]
    no_project_hooks: bool,

    /// The folder of the job that `wrap` has begun
    #[arg(long, hide = true)]
    pub job: Option<PathBuf>,
}

/// The default changes nothing.
#[derive(Default)]
pub struct Gate {
    pub commit: Option<Commit>,
    no_project_hooks: bool,
    pub job: Option<Job>,
}

impl Args {
    pub fn is_on(&self) -> bool {
        self.hooks_from.is_some() || self.no_project_hooks
    }

    pub fn open(&self, places: impl FnOnce() -> io::Result<Places>) -> Result<Gate> {
        if !self.is_on() {
            return Ok(Gate::default());
        }
        let places = places()?;
        Ok(Gate {
            commit: self.hooks_from.as_ref().map(|name| Commit::named(name, &places)).transpose()?,
            no_project_hooks: self.no_project_hooks,
            job: Some(
                self.job.clone().map_or_else(|| Job::begin(&places), |folder| Ok(Job::Joined(folder)))?,
            ),
        })
    }
}

impl Gate {
    pub fn apply(&self, builder: HostBuilder) -> HostBuilder {
        let builder = builder.project_hooks(!self.no_project_hooks);
        let state = || self.job.as_ref().map(|job| job.folder().to_owned());
        self.commit.iter().fold(builder, |builder, commit| builder.commit(commit.folder.clone(), state()))
    }

    /// As a host would have them.
    pub fn places(&self, places: Places) -> Places {
        self.commit.iter().fold(places, |places, commit| places.with_commit(&commit.folder))
    }

    /// Those that give another process this same gate, wherever the name of its commit comes to point.
    pub fn flags(&self) -> Vec<String> {
        let commit = self.commit.iter().map(|commit| format!("--hooks-from={}", commit.id));
        let job = self.job.iter().map(|job| format!("--job={}", job.folder().display()));
        commit.chain(job).chain(self.no_project_hooks.then(|| "--no-project-hooks".to_owned())).collect()
    }
}

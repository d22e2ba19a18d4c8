//! Hooks that judge a job, such as the review of a pull request, which must have no say in them.

mod commit;
mod job;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use hookcell_core::places::{Places, rebased};
use hookcell_core::repository::submodule_of;
use hookcell_core::{files, text};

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

    /// `locate` gives the project's folder as it was named, and its places. Only a gate that is on needs them.
    pub fn open(&self, locate: impl FnOnce() -> io::Result<(PathBuf, Places)>) -> Result<Gate> {
        if !self.is_on() {
            return Ok(Gate::default());
        }
        let (folder, places) = locate()?;
        let commit = self.hooks_from.as_ref().map(|name| Commit::named(name, &places)).transpose()?;
        commit.iter().try_for_each(|commit| has_project(commit, &folder, &places))?;
        Ok(Gate {
            commit,
            no_project_hooks: self.no_project_hooks,
            job: Some(
                self.job.clone().map_or_else(|| Job::begin(&places), |folder| Ok(Job::Joined(folder)))?,
            ),
        })
    }
}

/// Otherwise the tree could lead a job to where the commit has no hooks.
fn has_project(commit: &Commit, named: &Path, places: &Places) -> Result<()> {
    let (root, copy) = (places.root(), &commit.folder);
    let project = rebased(&places.project, root, copy);
    let shown = || text::quoted(&rebased(&places.project, root, Path::new("")).to_string_lossy());
    ensure!(
        files::real_path(&project) == project && project.is_dir(),
        "the commit has no folder {}",
        shown()
    );
    if let Some(folder) = submodule_of(&project.join(".claude"), copy) {
        let folder = text::quoted(&rebased(folder, copy, Path::new("")).to_string_lossy());
        bail!("{folder} is a submodule, of which the commit has no file");
    }
    // Only the shell knows by which links it came here.
    let here =
        std::env::var_os("PWD").map(PathBuf::from).filter(|here| files::real_path(here).starts_with(root));
    let named = std::path::absolute(here.unwrap_or_default().join(named))?;
    for step in named.ancestors().filter(|step| step.is_symlink()) {
        let link = files::real_path(&step.with_file_name("")).join(step.file_name().unwrap_or_default());
        ensure!(
            rebased(&link, root, copy).read_link().ok() == link.read_link().ok(),
            "{} is a link that the commit does not have",
            text::quoted(&link.to_string_lossy())
        );
    }
    Ok(())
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

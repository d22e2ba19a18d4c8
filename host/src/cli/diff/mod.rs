//! `hookcell diff`: what the working tree does to all that starts programs, against a commit.

mod change;
mod files;
mod print;
mod side;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use self::change::Change;
use self::files::Files;
use self::side::Side;
use crate::gate::{Commit, Git};
use crate::{Trust, agents, standalone};

/// How many folders of one repository may have an agent's files.
const MAX_PROJECTS: usize = 512;

#[derive(clap::Args)]
#[command(after_help = "It runs none of it, and exits 1 if there is a change and 2 on an error.

Examples:
  hookcell diff origin/main
  hookcell diff HEAD --json
  hookcell diff \"origin/$GITHUB_BASE_REF\" --github")]
pub struct Args {
    /// The commit to compare the working tree with
    #[arg(value_name = "REF")]
    base: String,

    /// Any folder of the repository [default: $CLAUDE_PROJECT_DIR, else the working directory]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,

    /// Print the changes as JSON
    #[arg(long)]
    json: bool,

    /// Print them as annotations for GitHub Actions too
    #[arg(long, conflicts_with = "json")]
    github: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let folder = args.project.or_else(super::project::named_by_agent).unwrap_or_else(|| ".".into());
    let host = standalone::builder(&folder, Trust::Untrusted).discover(false).build()?;
    let (commit, root) = (Commit::named(&args.base, host.places())?, host.places().root());
    let changes = changes(&commit, root, &Git::of(host.places())?)?;
    match args.json {
        true => super::print_json(&serde_json::json!({"base": commit.id, "changes": changes}))?,
        false => print::show(&changes, &args.base, args.github)?,
    }
    Ok(u8::from(!changes.is_empty()))
}

fn changes(commit: &Commit, root: &Path, git: &Git<'_>) -> Result<Vec<Change>> {
    // What git has on neither side, such as `node_modules`, is no part of a change.
    let known = &git.files(commit)?;
    // An agent loads what it finds in the folder that it starts in.
    let projects =
        BTreeSet::from_iter(known.iter().filter_map(|path| files::owner_of(path)).chain([Path::new("")]));
    ensure!(projects.len() <= MAX_PROJECTS, "more than {MAX_PROJECTS} folders have an agent's files");
    let (mut changes, mut files) =
        (Vec::new(), Files::new([&commit.folder, root], known, git.moved_submodules(commit)?));
    for project in projects.into_iter().map(|project| root.join(project)).filter(|project| project.is_dir()) {
        let builder = || standalone::builder(&project, Trust::Untrusted).dialects(agents::dialects());
        let before =
            Side::read(&builder().commit(commit.folder.clone(), None).build()?, known, &commit.folder)?;
        let after = Side::read(&builder().build()?, known, &commit.folder)?;
        [&before, &after].into_iter().for_each(|side| files.learn_from(side));
        changes.extend(change::between(before.items, after.items));
    }
    changes.extend(files.unexplained(known, &changes));
    changes.sort_by(|a, b| a.key().cmp(&b.key()));
    changes.dedup_by(|a, b| a.key() == b.key());
    Ok(changes)
}

//! Which files are a hook's own, where it comes from a commit.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use hookcell_core::files;
use hookcell_core::grant::{Grant, Pins};
use hookcell_core::trust::code::Search;
use hookcell_sandbox::Commit;

use super::Job;

/// The folders in which agents keep hooks, with the lists and settings that those read.
const AGENTS: [&str; 5] = [".claude", ".hookcell", ".codex", ".gemini", ".github/hooks"];

pub(super) fn of(job: &Job, grant: &Grant) -> Option<Commit> {
    let (hook, tree) = (job.hook(), &job.services.places);
    let (commit, cwd, deadline) = (tree.commit()?, job.real_cwd(), job.ration.deadline().into_std());
    let search = Search { hook, cwd: &tree.supplied(&cwd), places: commit, deadline };

    let mut own = Vec::from_iter(
        [&*commit.project, commit.root()].iter().flat_map(|folder| AGENTS.map(|name| folder.join(name))),
    );
    own.extend(hook.source.plugin.iter().map(|plugin| plugin.root.clone()));
    own.extend(search.own());
    let own = own.iter().flat_map(|path| [path.clone(), files::real_path(path)]);
    let own = own.filter(|path| path.starts_with(commit.root()) && !commit.project.starts_with(path));

    let code = search.pin(&[]);
    let pins = Pins::from_iter(
        code.pins.into_iter().map(|(path, pin)| (tree.in_tree(path.as_ref()).display().to_string(), pin)),
    );
    let is_changed = || {
        let now = Search { cwd: &cwd, places: tree, ..search }.pin(&[]);
        let was_there = |module: &String| tree.supplied(module.as_ref()).exists();
        now.pins != pins || !now.beside.iter().all(was_there)
    };
    let own = Vec::from_iter(own.map(|path| tree.in_tree(&path)));
    let state = |path: &Path| {
        let may_run = path.metadata().ok()?.permissions().mode() & 0o100 != 0;
        Some((tree.in_tree(&files::real_path(path)), may_run))
    };
    let is_displaced = |path: &PathBuf| match (state(&tree.supplied(path)), state(path)) {
        (Some((then, could_run)), Some((now, may_run))) => then != now || (could_run && !may_run),
        (then, _) => then.is_some(),
    };
    let mut elsewhere =
        pins.keys().map(PathBuf::from).filter(|path| !own.iter().any(|own| path.starts_with(own)));
    Some(Commit {
        displaced: elsewhere.find(is_displaced),
        tree: tree.root().to_owned(),
        copy: commit.root().to_owned(),
        own,
        is_changed: grant.capabilities.jail && is_changed(),
    })
}

//! A grant, turned into all that a guest gets on this machine.

use std::path::PathBuf;
use std::sync::Arc;

use hookcell_core::config::{Config, Hook};
use hookcell_core::digest;
use hookcell_core::grant::{Capabilities, Grant};
use hookcell_core::places::Places;
use hookcell_sandbox::{Ask, Cell, FileRules, PRIVATE_FOLDERS, Program, Programs};
use serde_json::json;

use super::Job;

type Variables = Vec<(String, String)>;

/// A guest's environment, which has these `variables` too, and its view of the files.
pub(super) fn surroundings(job: &Job, grant: &Grant, variables: Variables) -> (Variables, FileRules) {
    let (hook, places) = (job.hook(), &job.services.places);
    let private =
        private_folder(places, &job.policy.config, hook, &grant.capabilities, grant.is_under_ceiling());

    let folders = private
        .iter()
        .flat_map(|private| PRIVATE_FOLDERS.map(|(variable, name)| (variable, private.join(name))));
    let paths =
        hook.path_variables(&places.project).map(|(name, path)| (name, path.to_owned())).chain(folders);
    let mut env: Vec<_> = paths.map(|(name, path)| (name.to_owned(), path.display().to_string())).collect();
    let passed_on = grant
        .capabilities
        .env
        .iter()
        .filter_map(|name| Some((name.clone(), job.services.env.get(name)?.to_owned())));
    for (name, value) in variables.into_iter().chain(passed_on) {
        env.retain(|(known, _)| *known != name);
        env.push((name, value));
    }

    let plugin = hook.source.plugin.as_ref().map(|plugin| plugin.root.as_path());
    let files = FileRules::new(grant, places, plugin, private, || job.policy.code_and_settings(places));
    (env, files.distrusting(plugin.filter(|_| hook.source.untrusted)))
}

pub(super) fn new(job: &Job, grant: &Grant, program: Program, env: Variables, files: FileRules) -> Arc<Cell> {
    let (services, id) = (&job.services, job.hook().id.clone());
    let ask = services.embedder.user.clone().map(|user| {
        Box::new(move |event: &_, message: &_, options: &_| user.ask(&id, event, message, options)) as Ask
    });
    let programs = Programs::new(&services.places, &services.env);
    Arc::new(Cell { grant: grant.clone(), program, env, files: Arc::new(files), programs, ask })
}

/// Where a hook keeps its state under these grants.
///
/// The folder outlasts new versions of the code, and entries for the same code under
/// different events share it. A hook that can reach out gets another folder for each
/// set of grants, so that it cannot send what it gathered under others. One that may
/// read secrets does not leave them for its untrusted successor either.
pub(crate) fn private_folder(
    places: &Places,
    config: &Config,
    hook: &Hook,
    granted: &Capabilities,
    untrusted: bool,
) -> Option<PathBuf> {
    let code = hook.handler.summary();
    let twins = config
        .hooks
        .iter()
        .filter(|other| Arc::ptr_eq(&other.source, &hook.source) && other.event == hook.event);
    let ordinal =
        twins.take_while(|other| other.id != hook.id).filter(|other| other.handler.summary() == code).count();
    let owner = hook
        .source
        .plugin
        .as_ref()
        .map_or_else(|| hook.source.path.display().to_string(), |plugin| plugin.id.clone());

    let Capabilities { read, env, transcript, net, exec, .. } = granted;
    let may_know_secrets = !untrusted && (!read.is_empty() || !env.is_empty() || *transcript);
    let grants = if granted.reaches_out() {
        json!([read, env, transcript, net, exec])
    } else {
        json!(may_know_secrets)
    };
    let key = json!([places.project.display().to_string(), owner, code, ordinal, grants]);
    Some(places.data.as_ref()?.join("state-v1").join(&digest::sha256(key.to_string())[..32]))
}

//! A grant, turned into all that a guest gets on this machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookcell_core::config::{Config, Hook, HookKind};
use hookcell_core::digest;
use hookcell_core::grant::{Authority, Capabilities, Grant};
use hookcell_core::places::Places;
use hookcell_core::trust::{Code, Policy};
use hookcell_sandbox::{Ask, Cell, FileRules, Folders, PRIVATE_FOLDERS, Program, Programs, merge_layers};
use serde_json::json;

use super::Job;

type Variables = Vec<(String, String)>;

/// A guest's environment, which has these `variables` too, and its view of the files.
pub(super) fn surroundings(job: &Job, grant: &Grant, variables: Variables) -> (Variables, FileRules) {
    let (hook, places) = (job.hook(), &job.services.places);
    let private = folders(places, &job.policy, hook, grant);
    let folders = private
        .iter()
        .flat_map(|private| PRIVATE_FOLDERS.map(|(variable, name)| (variable, private.own.join(name))));
    let paths =
        hook.path_variables(&places.project).map(|(name, path)| (name, path.to_owned())).chain(folders);
    let mut env: Vec<_> = paths.map(|(name, path)| (name.to_owned(), path.display().to_string())).collect();
    let passed_on = grant
        .capabilities
        .env
        .iter()
        .filter_map(|name| Some((name.clone(), job.services.env.get(name)?.to_owned())));
    for (name, value) in variables.into_iter().chain(passed_on).chain(grant.variables.clone()) {
        env.retain(|(known, _)| *known != name);
        env.push((name, value));
    }

    let plugin = hook.source.plugin.as_ref().map(|plugin| plugin.root.as_path());
    let files = FileRules::new(grant, places, plugin, private, || job.policy.code_and_settings(places));
    (
        env,
        files.distrusting(plugin.filter(|_| hook.source.untrusted)).committed(super::commit::of(job, grant)),
    )
}

pub(super) fn new(job: &Job, grant: &Grant, program: Program, env: Variables, files: FileRules) -> Arc<Cell> {
    let (services, id) = (&job.services, job.hook().id.clone());
    let ask = services.embedder.user.clone().map(|user| {
        Box::new(move |event: &_, message: &_, options: &_| user.ask(&id, event, message, options)) as Ask
    });
    let programs =
        Programs::new(&services.places, &services.env, files.private.as_ref().map(|private| &*private.own));
    Arc::new(Cell { grant: grant.clone(), program, env, files: Arc::new(files), programs, ask })
}

/// Where a hook with this grant keeps its state and, if it is a script, its layer.
fn folders(places: &Places, policy: &Policy, hook: &Hook, grant: &Grant) -> Option<Folders> {
    // The first release's git grants count here, though the jail now serves them, or the folder would move.
    let code = Code { pins: grant.pins.clone().unwrap_or_default(), ..Code::default() };
    let approval =
        (grant.authority == Authority::Approval).then(|| policy.approval_of(hook, &code).ok()?).flatten();
    let granted =
        approval.map_or_else(|| grant.capabilities.clone(), |approval| approval.request_then().capabilities);
    let own = private_folder(places, &policy.config, hook, &granted, grant.is_under_ceiling())?;
    let shared =
        own_layer(&own).with_file_name(name(&json!([places.project.display().to_string(), owner(hook)])));
    let layer = match hook.handler.kind() {
        HookKind::Command if grant.shares_its_layer() => shared.clone(),
        HookKind::Command => own_layer(&own),
        _ => own.clone(),
    };
    Some(Folders { own, layer, shared })
}

/// The layer of a hook that shares none, given its private folder.
pub(crate) fn own_layer(private: &Path) -> PathBuf {
    private.with_file_name("").with_file_name("layers-v1").join(private.file_name().unwrap_or_default())
}

/// The first release kept each script's layer in its private folder. The first hook to use a layer brings in them all.
pub(super) fn migrate_layer(job: &Job, Folders { own, layer, .. }: &Folders) -> std::io::Result<()> {
    let mut hooks = vec![own.clone()];
    if !layer.exists() && own.parent().is_some_and(Path::exists) {
        let siblings =
            job.policy.config.hooks.iter().filter(|other| Arc::ptr_eq(&other.source, &job.hook().source));
        let theirs = siblings.filter_map(|other| {
            folders(&job.services.places, &job.policy, other, job.policy.at_best(other).grant()?)
        });
        hooks.extend(
            theirs.filter(|theirs| theirs.layer == *layer && theirs.own != *own).map(|theirs| theirs.own),
        );
    }
    merge_layers(&hooks, layer)
}

fn owner(hook: &Hook) -> String {
    hook.source
        .plugin
        .as_ref()
        .map_or_else(|| hook.source.path.display().to_string(), |plugin| plugin.id.clone())
}

fn name(key: &serde_json::Value) -> String {
    digest::sha256(key.to_string())[..32].to_owned()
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

    let Capabilities { read, env, transcript, net, exec, .. } = granted;
    let may_know_secrets = !untrusted && (!read.is_empty() || !env.is_empty() || *transcript);
    let grants = if granted.reaches_out() {
        json!([read, env, transcript, net, exec])
    } else {
        json!(may_know_secrets)
    };
    let key = json!([places.project.display().to_string(), owner(hook), code, ordinal, grants]);
    Some(places.state.as_ref()?.join("state-v1").join(name(&key)))
}

//! A grant, turned into all that a guest gets.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::Services;
use crate::approval::Pins;
use crate::config::{Config, Hook, Places, WasmHook};
use crate::policy::{self, Capabilities, Effect, FIXED_VARIABLES, FileRules, Grant};
use crate::programs::Programs;
use crate::sandbox::{PRIVATE_FOLDERS, Profile, ScriptProfile};
use crate::{approval, digest};

pub(super) fn for_wasm(
    services: &Services,
    config: &Config,
    hook: &Hook,
    wasm: &WasmHook,
    grant: &Grant,
) -> Profile {
    let project = &services.places.project;
    let name =
        hook.component_path(&wasm.component, project).file_name().unwrap_or_default().display().to_string();
    let guest_config = wasm.config.as_ref().map(ToString::to_string);
    let variables = guest_config.clone().map(|config| ("HOOKCELL_CONFIG".to_owned(), config));
    Profile {
        args: [name].into_iter().chain(wasm.args.iter().map(|arg| hook.expand(arg, project))).collect(),
        config: guest_config,
        ..common(services, config, hook, grant, variables.into_iter().collect(), |rules| rules)
    }
}

/// `code` gives the files that the script may read in order to start.
pub(super) fn for_script(
    services: &Services,
    config: &Config,
    hook: &Hook,
    grant: &Grant,
    pins: Option<Pins>,
    code: &[PathBuf],
) -> Profile {
    let places = &services.places;
    let mut variables = FIXED_VARIABLES.map(|(name, value)| (name.to_owned(), value.to_owned())).to_vec();
    // Guards compare paths with the real one. It is the layer that keeps it private.
    variables.extend(places.home.iter().map(|home| ("HOME".to_owned(), home.display().to_string())));
    variables.extend(hook.option_variables());
    let profile = common(services, config, hook, grant, variables, |rules| rules.for_script(code, places));
    let names = services.env.0.keys().filter_map(|name| name.to_str());
    let withheld = names.filter(|name| {
        policy::is_withheld(name, &services.env) && profile.env.iter().all(|(given, _)| given != name)
    });
    Profile {
        script: Some(ScriptProfile { pins, withheld: withheld.map(String::from).collect() }),
        ..profile
    }
}

fn common(
    services: &Services,
    config: &Config,
    hook: &Hook,
    grant: &Grant,
    variables: Vec<(String, String)>,
    adjust: impl FnOnce(FileRules) -> FileRules,
) -> Profile {
    let places = &services.places;
    let granted = grant.capabilities.clone().unwrap_or_default();
    let private = private_folder(places, config, hook, &granted, grant.is_untrusted());

    let folders = private
        .iter()
        .flat_map(|private| PRIVATE_FOLDERS.map(|(variable, name)| (variable, private.join(name))));
    let paths =
        hook.path_variables(&places.project).map(|(name, path)| (name, path.to_owned())).chain(folders);
    let mut env: Vec<_> = paths.map(|(name, path)| (name.to_owned(), path.display().to_string())).collect();
    let passed_on =
        granted.env.iter().filter_map(|name| Some((name.clone(), services.env.get(name)?.to_owned())));
    for (name, value) in variables.into_iter().chain(passed_on) {
        env.retain(|(known, _)| *known != name);
        env.push((name, value));
    }

    let plugin = hook.source.plugin.as_ref().map(|plugin| plugin.root.as_path());
    let rules = FileRules::new(grant, places, plugin, private, || code_and_settings(config, places));
    Profile {
        hook: hook.id.clone(),
        args: Vec::new(),
        env,
        config: None,
        limits: grant.limits,
        may_ask: grant.allows(Effect::AskUser),
        user: services.embedder.user.clone(),
        files: Arc::new(adjust(rules)),
        programs: (!granted.exec.is_empty()).then(|| Programs::new(places, &services.env)),
        granted,
        script: None,
    }
}

fn code_and_settings(config: &Config, places: &Places) -> Vec<PathBuf> {
    let settings = config.stamps.iter().map(|(path, _)| path.clone());
    // An unapproved hook could name any path, and so take it out of other hooks' grants.
    let hooks = || config.hooks.iter().chain(&config.others);
    let chosen = hooks().filter(|hook| !hook.source.untrusted);
    let scripts = chosen.flat_map(|hook| approval::scripts(hook, &places.project, places));
    let approved = config
        .approvals
        .approvals()
        .unwrap_or_default()
        .iter()
        .flat_map(|approval| approval.code.keys().map(PathBuf::from));
    let plugins = hooks().filter_map(|hook| Some(hook.source.plugin.as_ref()?.root.clone()));
    settings.chain(scripts).chain(approved).chain(plugins).collect()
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

//! Sorting the keys of a project's settings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use super::Reader;
use crate::agents::extra::Extra;
use crate::edit::{merge, strings};

pub const ALLOW: &str = "setting:permissions.allow";

/// hookcell acts on these itself, or no repository may set them.
#[rustfmt::skip]
const NOT_PASSED_ON: &[&str] = &[
    "$schema", "hooks", "permissions.deny", "permissions.ask", "claudeMdExcludes",
    "enableAllProjectMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers",
    "disableAllHooks", "allowManagedHooksOnly", "allowedHttpHookUrls", "httpHookAllowedEnvVars",
    "sandboxPlugins", "autoJail", "pluginConfigs",
];
#[rustfmt::skip]
const INERT_FLAGS: &[&str] = &[
    "alwaysThinkingEnabled", "includeCoAuthoredBy", "includeGitInstructions", "prefersReducedMotion",
    "promptSuggestionEnabled", "respectGitignore", "showTurnDuration", "spinnerTipsEnabled",
    "syntaxHighlightingDisabled",
];
const INERT_TEXTS: &[&str] = &["effortLevel", "language", "model", "outputStyle"];

/// A value of the wrong type makes the agent drop all the settings that it is passed, so the type counts too.
pub fn is_inert(key: &str, value: &Value, users: &Value) -> bool {
    let is_line = |(name, line): (&String, &Value)| matches!(&**name, "commit" | "pr") && line.is_string();
    match value {
        Value::Bool(_) => INERT_FLAGS.contains(&key),
        Value::String(mode) if key == "permissions.defaultMode" => {
            let is_strict = matches!(users["permissions"]["defaultMode"].as_str(), Some("plan" | "dontAsk"));
            matches!(&**mode, "default" | "plan") && !is_strict
        }
        Value::String(word) if key.starts_with("permissions.disable") => {
            word == "disable" && matches!(&key[12..], "disableAutoMode" | "disableBypassPermissionsMode")
        }
        Value::String(_) => INERT_TEXTS.contains(&key),
        Value::Object(lines) => key == "attribution" && lines.iter().all(is_line),
        _ => false,
    }
}

impl Reader<'_> {
    pub(super) fn settings(&mut self) {
        let mut merged = BTreeMap::<String, (PathBuf, Value)>::new();
        for (source, root) in &self.config.project_settings {
            let members = |value: &Value| value.as_object().cloned().unwrap_or_default();
            let permissions = members(&root["permissions"])
                .into_iter()
                .map(|(key, value)| (format!("permissions.{key}"), value));
            let others = members(root).into_iter().filter(|(key, _)| !key.starts_with("permissions"));
            for (key, value) in others.chain(permissions) {
                let (file, known) = merged.entry(key).or_default();
                file.clone_from(&source.path);
                merge(known, &value);
            }
        }
        let own = strings(&self.account.settings["claudeMdExcludes"]);
        self.contents.excludes = own
            .chain(merged.get("claudeMdExcludes").into_iter().flat_map(|(_, list)| strings(list)))
            .collect();

        let users = &self.account.settings;
        for (key, (file, mut value)) in merged.into_iter().filter(|(key, _)| !NOT_PASSED_ON.contains(&&**key))
        {
            // Each plugin that it enables is an extra itself. One of the user's that it switches off may be a guard.
            if let Some(plugins) = value.as_object_mut().filter(|_| key == "enabledPlugins") {
                plugins.retain(|id, is_on| *is_on == false && users["enabledPlugins"][id] == true);
            }
            let is_empty = value.as_array().is_some_and(Vec::is_empty)
                || value.as_object().is_some_and(|map| map.is_empty());
            if is_inert(&key, &value, users) {
                self.contents.settings.insert(key, value);
            } else if !is_empty {
                self.contents.held.extras.push(Extra::new(
                    format!("setting:{key}"),
                    &file,
                    value,
                    &self.pinner,
                ));
            }
        }
    }
}

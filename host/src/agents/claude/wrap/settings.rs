//! The settings that a wrapped agent is passed.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookcell_core::config::Config;
use hookcell_core::config::pages::PageKind;
use hookcell_core::select::anchored_rule;
use hookcell_core::trust::Consents;
use serde_json::{Value, json};

use crate::agents::claude::bridge::NO_HOOKS;
use crate::agents::claude::project::{Contents, PLUGIN};
use crate::edit::merge;
use crate::{Decision, EventKind};

pub struct Settings(Value);

impl Settings {
    /// The project's inert and approved settings.
    pub fn of_project(contents: &Contents, consents: &Consents, checkouts: &Checkouts<'_>) -> Self {
        let mut settings = json!({});
        for (key, mut value) in
            contents.settings.clone().into_iter().chain(contents.held.granted("setting:", consents))
        {
            match (&*key, &mut value) {
                ("permissions.allow", Value::Array(rules)) => {
                    *rules = checkouts.anchor(rules.iter().filter_map(Value::as_str));
                }
                ("env", Value::Object(env)) => {
                    env.retain(|name, _| !NO_HOOKS.contains(&&**name) && !name.starts_with("HOOKCELL_"))
                }
                ("outputStyle", Value::String(name)) => {
                    let mut styles = contents.pages.iter().filter(|page| page.page.kind == PageKind::Style);
                    if styles.any(|style| style.source.plugin.is_none() && style.page.title() == name) {
                        *name = format!("{PLUGIN}:{name}");
                    }
                }
                _ => {}
            }
            let nested = key.strip_prefix("permissions.").map(|key| json!({"permissions": {key: value}}));
            merge(&mut settings, &nested.unwrap_or_else(|| json!({key: value})));
        }
        Self(settings)
    }

    /// Lays the user's own `--settings` over them.
    pub fn add_users(&mut self, own: &Value) {
        merge(&mut self.0, own);
    }

    /// These come last, since the user's `!` rules take back only those before them.
    pub fn add_project_rules(&mut self, config: &Config, checkouts: &Checkouts<'_>) -> Result<()> {
        for (list, decision) in [("deny", Decision::Deny), ("ask", Decision::Ask)] {
            self.add("permissions", list, checkouts.anchor(config.project_rules(decision)))?;
        }
        Ok(())
    }

    /// Adds a rule on all that is in `folder`.
    pub fn add_rule(&mut self, list: &str, tool: &str, folder: &Path) -> Result<()> {
        self.add("permissions", list, vec![anchored_rule(&format!("{tool}(/**)"), folder).into()])
    }

    pub fn switch_off(&mut self, plugin: &str) {
        merge(&mut self.0, &json!({"enabledPlugins": {plugin: false}}));
    }

    pub fn add_hooks(&mut self, event: EventKind, matcher: &str, handlers: Vec<Value>) -> Result<()> {
        self.add("hooks", event.name(), vec![json!({"matcher": matcher, "hooks": handlers})])
    }

    fn add(&mut self, section: &str, key: &str, items: Vec<Value>) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let members =
            self.0.as_object_mut().and_then(|root| root.entry(section).or_insert(json!({})).as_object_mut());
        let list = members.and_then(|members| members.entry(key).or_insert(json!([])).as_array_mut());
        list.with_context(|| format!("`{key}` in `--settings` is not a list inside an object"))?
            .extend(items);
        Ok(())
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Where the project's `/path` rules start from.
pub struct Checkouts<'a> {
    pub project: &'a Path,
    /// The checkout in which the agent makes its own worktrees, if the project is in a repository.
    pub main: Option<PathBuf>,
}

impl Checkouts<'_> {
    fn anchor<'a>(&self, rules: impl Iterator<Item = &'a str>) -> Vec<Value> {
        let mut anchored = Vec::new();
        for rule in rules {
            let in_project = anchored_rule(rule, self.project);
            if let Some(main) = self.main.as_ref().filter(|_| in_project != rule) {
                anchored.push(anchored_rule(&rule.replacen("(/", "(/.claude/worktrees/*/", 1), main).into());
            }
            anchored.push(in_project.into());
        }
        anchored
    }
}

//! The contents of one file, read entry by entry so that a bad one spoils no other.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::handler;
use super::{Body, Findings, Handler, Hook, JsonPath, PermissionRule, Source};
use crate::protocol::{Decision, EventKind};
use crate::runner::Callback;
use crate::select::{Anchors, Matcher, Purpose, Rule};
use crate::text;

/// What an untrusted repository may contribute, over all its files.
const MAX_UNTRUSTED_HOOKS: usize = 256;
const MAX_UNTRUSTED_RULES: usize = 512;
const MAX_UNTRUSTED_PATTERN: usize = 512;

/// The parts of a settings file that concern hooks.
#[derive(Debug, Default)]
pub(super) struct Settings {
    pub hooks: Vec<Hook>,
    pub rules: Vec<PermissionRule>,
    pub disable_all_hooks: Option<bool>,
    pub allow_managed_hooks_only: Option<bool>,
    pub allowed_http_hook_urls: Option<Vec<String>>,
    pub http_hook_allowed_env_vars: Option<Vec<String>>,
    pub sandbox_plugins: Option<bool>,
    pub enabled_plugins: BTreeMap<String, bool>,
    pub plugin_configs: Map<String, Value>,
}

/// What has been read so far, over all files.
#[derive(Default)]
pub(super) struct Tally {
    ids: HashMap<String, usize>,
    untrusted_hooks: usize,
    untrusted_rules: usize,
}

pub(super) struct Reader<'a> {
    pub source: &'a Arc<Source>,
    pub anchors: &'a Anchors,
    pub tally: &'a mut Tally,
    pub findings: Findings<'a>,
}

impl Reader<'_> {
    pub fn settings(&mut self, root: &Value) -> Settings {
        let top = JsonPath::default();
        if !self.source.read_by_agent
            && root.get("version").is_some_and(|version| version.as_f64() > Some(1.0))
        {
            self.findings.error(&top.key("version"), "this file is for a later hookcell; upgrade to use it");
            return Settings::default();
        }
        if !self.source.read_by_agent {
            self.field::<f64>(root, "version");
        }
        let hooks = root.get("hooks").map(|hooks| self.events(hooks, &top.key("hooks"))).unwrap_or_default();
        if let Some(event) = EventKind::ALL.iter().find(|event| root.get(event.name()).is_some()) {
            let fix = format!(r#"write {{"hooks": {{"{event}": […]}}}}"#);
            self.findings
                .error(&top.key(event.name()), format!("an event outside `hooks` is ignored; {fix}"));
        }
        if self.source.plugin.is_some() {
            return Settings { hooks, ..Settings::default() };
        }

        let plugins: BTreeMap<String, Value> = self.field(root, "enabledPlugins").unwrap_or_default();
        let enabled_plugins = plugins.into_iter().map(|(id, value)| (id, value != false));
        let mut rules = self.rules(root, "deny", Decision::Deny);
        rules.extend(self.rules(root, "ask", Decision::Ask));
        Settings {
            hooks,
            rules,
            enabled_plugins: enabled_plugins
                .filter(|(_, enabled)| *enabled || !self.source.untrusted)
                .collect(),
            disable_all_hooks: self.trusted_field(root, "disableAllHooks"),
            allow_managed_hooks_only: self.trusted_field(root, "allowManagedHooksOnly"),
            allowed_http_hook_urls: self.trusted_field(root, "allowedHttpHookUrls"),
            http_hook_allowed_env_vars: self.trusted_field(root, "httpHookAllowedEnvVars"),
            sandbox_plugins: self.trusted_field(root, "sandboxPlugins"),
            plugin_configs: self.trusted_field(root, "pluginConfigs").unwrap_or_default(),
        }
    }

    fn field<T: DeserializeOwned>(&mut self, root: &Value, key: &str) -> Option<T> {
        let report = |(path, cause): handler::Invalid| {
            self.findings.error(&JsonPath::default().key(key).join(&path), cause)
        };
        handler::deserialize(root.get(key)?).map_err(report).ok()
    }

    fn trusted_field<T: DeserializeOwned>(&mut self, root: &Value, key: &str) -> Option<T> {
        if self.source.untrusted && root.get(key).is_some() {
            let message = "an untrusted repository cannot set this, so it is ignored; your own settings can";
            self.findings.warning(&JsonPath::default().key(key), message);
            return None;
        }
        self.field(root, key)
    }

    fn rules(&mut self, root: &Value, list: &str, decision: Decision) -> Vec<PermissionRule> {
        let Some(entries) = root.get("permissions").and_then(|permissions| permissions.get(list)) else {
            return Vec::new();
        };
        let path = JsonPath::default().key("permissions").key(list);
        let mut rules = Vec::new();
        for (index, entry) in self.list(entries, &path, "a list of rules").iter().enumerate() {
            self.tally.untrusted_rules += usize::from(self.source.untrusted);
            if self.source.untrusted && self.tally.untrusted_rules > MAX_UNTRUSTED_RULES {
                self.findings.error(&path.index(index), over_budget(MAX_UNTRUSTED_RULES, "rules"));
                break;
            }
            let rule = self.pattern(entry.as_str()).and_then(|text| {
                let unnegated = text.strip_prefix('!').map(str::to_owned).or_else(|| {
                    let (tool, rest) =
                        text.split_once("(!").filter(|(tool, _)| matches!(*tool, "Read" | "Edit"))?;
                    Some(format!("{tool}({rest}"))
                });
                let rule =
                    Rule::parse(unnegated.as_deref().unwrap_or(text), self.anchors, Purpose::Permission)?;
                Ok(PermissionRule {
                    rule,
                    decision,
                    negated: unnegated.is_some(),
                    source: self.source.clone(),
                })
            });
            rules.extend(rule.map_err(|cause| self.findings.warning(&path.index(index), cause)));
        }
        rules
    }

    fn list<'v>(&mut self, value: &'v Value, path: &JsonPath, expected: &str) -> &'v [Value] {
        value.as_array().map_or_else(
            || {
                self.findings.error(path, format!("expected {expected}"));
                &[][..]
            },
            Vec::as_slice,
        )
    }

    fn pattern<'v>(&self, text: Option<&'v str>) -> Result<&'v str, String> {
        match text {
            Some(text) if self.source.untrusted && text.len() > MAX_UNTRUSTED_PATTERN => Err(format!(
                "an untrusted repository's patterns may be {MAX_UNTRUSTED_PATTERN} bytes long at most"
            )),
            Some(text) => Ok(text),
            None => Err("expected a string".to_owned()),
        }
    }

    pub fn events(&mut self, events: &Value, path: &JsonPath) -> Vec<Hook> {
        let Some(events) = events.as_object() else {
            self.findings.error(
                path,
                r#"expected an object keyed by event, such as {"PreToolUse": [{"hooks": […]}]}"#,
            );
            return Vec::new();
        };
        let mut hooks = Vec::new();
        for (event, groups) in events {
            let path = path.key(event);
            if EventKind::from_name(event) == EventKind::Unknown {
                let like = EventKind::resembling(event);
                let advice = like.map_or("its hooks run only if an agent sends it".into(), |known| {
                    format!("write `{known}`")
                });
                self.findings
                    .warning(&path, format!("{} is not a known event; {advice}", text::quoted(event)));
                if !groups.is_array() {
                    continue;
                }
            }
            let expected = r#"a list of groups, such as [{"matcher": "Bash", "hooks": […]}]"#;
            for (index, group) in self.list(groups, &path, expected).iter().enumerate() {
                self.group(event, group, &path.index(index), &mut hooks);
            }
        }
        hooks
    }

    fn group(&mut self, event: &str, group: &Value, group_path: &JsonPath, hooks: &mut Vec<Hook>) {
        let Some(handlers) = group.get("hooks") else {
            return self
                .findings
                .error(group_path, r#"expected a group; put each hook inside {"hooks": […]}"#);
        };
        let pattern = match group
            .get("matcher")
            .filter(|matcher| !matcher.is_null())
            .map(|matcher| self.pattern(matcher.as_str()))
        {
            Some(Err(cause)) => return self.findings.error(&group_path.key("matcher"), cause),
            Some(Ok(pattern)) => pattern,
            None => "",
        };
        let matcher = Arc::new(Matcher::new(pattern, EventKind::from_name(event), self.source.untrusted));
        let list_path = group_path.key("hooks");
        for (index, definition) in self.list(handlers, &list_path, "a list of hooks").iter().enumerate() {
            let path = list_path.index(index);
            self.tally.untrusted_hooks += usize::from(self.source.untrusted);
            if self.source.untrusted && self.tally.untrusted_hooks > MAX_UNTRUSTED_HOOKS {
                if self.tally.untrusted_hooks == MAX_UNTRUSTED_HOOKS + 1 {
                    self.findings.error(&path, over_budget(MAX_UNTRUSTED_HOOKS, "hooks"));
                }
                return;
            }
            let id = self.next_id(event);
            match Handler::parse(definition).and_then(|handler| Ok((self.condition(&handler)?, handler))) {
                Ok((condition, handler)) => hooks.push(Hook {
                    id,
                    event: event.to_owned(),
                    source: self.source.clone(),
                    path,
                    group_path: group_path.clone(),
                    matcher: matcher.clone(),
                    condition,
                    handler,
                    definition: definition.clone(),
                    identity: OnceLock::new(),
                }),
                Err((inner, cause)) => self.findings.error(&path.join(&inner), cause),
            }
        }
    }

    fn condition(&self, handler: &Handler) -> Result<Option<Rule>, handler::Invalid> {
        let rule = handler.options.condition.as_deref().filter(|rule| !rule.trim().is_empty());
        let rule = rule.map(|rule| Rule::parse(self.pattern(Some(rule))?, self.anchors, Purpose::Condition));
        rule.transpose().map_err(|cause| (JsonPath::default().key("if"), cause))
    }

    fn next_id(&mut self, event: &str) -> String {
        // Ids appear in labels and shell commands, and a repository chooses parts of them.
        let mut prefix = format!("{}:{}", text::prefix(&self.source.label(), 100), text::prefix(event, 60));
        prefix.retain(|c| c.is_ascii_alphanumeric() || "@.:_-".contains(c));
        let count = self.tally.ids.entry(prefix.clone()).or_default();
        *count += 1;
        format!("{prefix}:{count}")
    }
}

fn over_budget(limit: usize, things: &str) -> String {
    format!("an untrusted repository may have {limit} {things}; this one and those after it are ignored")
}

/// A hook that is registered in code instead of a file. With a `callback`, the
/// definition gives only the options that all kinds share.
pub(crate) fn session_hook(
    id: String,
    (event, matcher): (EventKind, &str),
    (definition, callback): (Value, Option<Callback>),
    source: Source,
    anchors: &Anchors,
) -> Result<Hook, String> {
    let source = Arc::new(source);
    let reader =
        Reader { source: &source, anchors, tally: &mut Tally::default(), findings: Findings::new(&source) };
    let handler = match callback {
        Some(callback) => handler::deserialize(&definition)
            .map(|options| Handler { options, body: Body::Callback(callback) }),
        None => Handler::parse(&definition),
    };
    let parts = handler.and_then(|handler| Ok((reader.condition(&handler)?, handler)));
    let (condition, handler) =
        parts.map_err(|(path, cause)| format!("not a valid hook: `{path}`: {cause}"))?;
    let matcher = Arc::new(Matcher::new(matcher, event, source.untrusted));
    matcher.matches("")?;
    let (path, group_path, identity) = Default::default();
    let event = event.name().to_owned();
    Ok(Hook {
        id,
        event,
        source: source.clone(),
        path,
        group_path,
        matcher,
        condition,
        handler,
        definition,
        identity,
    })
}

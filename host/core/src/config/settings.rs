//! The contents of one file, read entry by entry so that a bad one spoils no other.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::duty::is_bridge;
use super::merged::Approved;
use super::spelling::{self, GROUP_KEYS, HOOK_KEYS, PERMISSION_KEYS, TOP_KEYS};
use super::{
    Body, Entry, Findings, Gap, Handler, Hook, HookKind, JsonPath, PermissionRule, Scope, SettingsError,
    Source, handler,
};
use crate::grant::variables;
use crate::protocol::{Decision, EventKind};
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
    pub auto_jail: Option<bool>,
    pub variables: Arc<BTreeMap<String, String>>,
    pub enabled_plugins: BTreeMap<String, bool>,
    pub plugin_configs: Map<String, Value>,
    pub marketplaces: Map<String, Value>,
}

impl Settings {
    /// Only what says how hookcell treats any hook.
    pub fn without_hooks(self) -> Self {
        let Self { auto_jail, allowed_http_hook_urls, http_hook_allowed_env_vars, .. } = self;
        Self { auto_jail, allowed_http_hook_urls, http_hook_allowed_env_vars, ..Self::default() }
    }
}

/// What has been read so far, over all files.
#[derive(Default)]
pub(super) struct Tally {
    ids: HashMap<String, usize>,
    untrusted_hooks: usize,
    untrusted_rules: usize,
}

pub(super) struct Reader<'a> {
    source: &'a Arc<Source>,
    anchors: &'a Anchors,
    tally: &'a mut Tally,
    approved: Approved<'a>,
    approved_entries: Option<Vec<Entry>>,
    variables: Arc<BTreeMap<String, String>>,
    pub findings: Findings<'a>,
    pub gaps: Vec<Gap>,
}

impl<'a> Reader<'a> {
    pub fn new(
        source: &'a Arc<Source>,
        anchors: &'a Anchors,
        tally: &'a mut Tally,
        approved: Approved<'a>,
    ) -> Self {
        let (approved_entries, variables, gaps) = Default::default();
        Self {
            source,
            anchors,
            tally,
            approved,
            approved_entries,
            variables,
            findings: Findings::new(source),
            gaps,
        }
    }

    pub fn settings(&mut self, root: &Value) -> Settings {
        let top = JsonPath::default();
        self.findings.misspelt_keys(root, &top, TOP_KEYS);
        self.findings.misspelt_keys(&root["permissions"], &top.key("permissions"), PERMISSION_KEYS);
        if !self.source.read_by_agent && self.field::<f64>(root, "version") > Some(1.0) {
            self.findings
                .error(&top.key("version"), "these settings are for a later hookcell; upgrade to use them");
            self.gaps.push(Gap { source: self.source.clone(), event: None });
            return Settings::default();
        }
        if self.source.plugin.is_none() {
            self.variables = Arc::new(variables_in(&root["env"]));
        }
        let hooks = root.get("hooks").map(|hooks| self.events(hooks, &top.key("hooks"))).unwrap_or_default();
        self.find_gaps(root, &hooks);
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
            auto_jail: self
                .trusted_field(root, "autoJail")
                .filter(|_| !matches!(self.source.scope, Scope::Project | Scope::Local)),
            variables: self.variables.clone(),
            plugin_configs: self.trusted_field(root, "pluginConfigs").unwrap_or_default(),
            marketplaces: root["extraKnownMarketplaces"].as_object().cloned().unwrap_or_default(),
        }
    }

    /// The hooks that a manifest or a page holds itself.
    pub fn inline(&mut self, events: &Value, path: &JsonPath) -> Vec<Hook> {
        let hooks = self.events(events, path);
        self.find_gaps(&serde_json::json!({"hooks": events}), &hooks);
        hooks
    }

    /// A hook that was to block on failure, and did not load, must not be passed over.
    fn find_gaps(&mut self, root: &Value, loaded: &[Hook]) {
        let mut places = Vec::new();
        for (key, value) in root.as_object().into_iter().flatten() {
            match value {
                Value::Object(events) if key.eq_ignore_ascii_case("hooks") => {
                    let known = events
                        .iter()
                        .filter_map(|(name, groups)| Some((EventKind::resembling(name)?, groups)));
                    places.extend(known.map(|(event, groups)| (Some(event), groups)));
                }
                value if key.eq_ignore_ascii_case("hooks") => places.push((None, value)),
                value => places.extend(EventKind::resembling(key).map(|event| (Some(event), value))),
            }
        }
        let mut meant = HashMap::<_, usize>::new();
        for (event, value) in places {
            *meant.entry(event).or_default() += spelling::strict_hooks_in(value);
        }
        for (event, count) in meant {
            let is_one = |hook: &&Hook| {
                hook.handler.fails_closed() && event.is_some_and(|event| event.name() == hook.event)
            };
            if count > loaded.iter().filter(is_one).count() {
                self.gaps.push(Gap { source: self.source.clone(), event });
            }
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
            match rule {
                Ok(rule) => {
                    self.findings.misspelt_tool(rule.rule.tool(), &path.index(index));
                    rules.push(rule);
                }
                Err(cause) => self.findings.warning(&path.index(index), cause),
            }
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

    fn events(&mut self, events: &Value, path: &JsonPath) -> Vec<Hook> {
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
                if self.source.dialect.is_some() {
                    self.findings
                        .error(&path, "hookcell has no such event, so under `wrap` its hooks do not run");
                    continue;
                }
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
        self.findings.misspelt_keys(group, group_path, GROUP_KEYS);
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
        if EventKind::from_name(event).traits().subject == Some("tool_name") && self.source.dialect.is_none()
        {
            matcher.names().for_each(|name| self.findings.misspelt_tool(name, &group_path.key("matcher")));
        }
        let list_path = group_path.key("hooks");
        for (index, definition) in self.list(handlers, &list_path, "a list of hooks").iter().enumerate() {
            // A bridge takes no id, so that installing one moves no other hook's.
            if !self.source.untrusted && is_bridge(definition) {
                continue;
            }
            let (path, id) = (list_path.index(index), self.next_id(event));
            self.tally.untrusted_hooks += usize::from(self.source.untrusted);
            if self.source.untrusted && self.tally.untrusted_hooks > MAX_UNTRUSTED_HOOKS {
                if self.tally.untrusted_hooks == MAX_UNTRUSTED_HOOKS + 1 {
                    self.findings
                        .error(&path, over_budget(MAX_UNTRUSTED_HOOKS, "hooks") + ", unless approved");
                }
                if !self.take_approval(event, pattern, definition) {
                    continue;
                }
            }
            self.findings.misspelt_keys(definition, &path, HOOK_KEYS);
            let parts =
                Handler::parse(definition).and_then(|handler| Ok((self.condition(&handler)?, handler)));
            if let Ok((Some(rule), _)) = &parts {
                self.findings.misspelt_tool(rule.tool(), &path.key("if"));
            }
            match parts {
                Ok((_, handler)) if self.source.dialect.is_some() && handler.kind() != HookKind::Command => {
                    self.findings.error(&path, "of another agent's hooks, only commands run under `wrap`");
                }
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
                    variables: self.variables.clone(),
                    identity: OnceLock::new(),
                }),
                Err((inner, cause)) => self.findings.error(&path.join(&inner), cause),
            }
        }
    }

    /// Whether an entry is approved. An approval lets one copy of its entry past the limit, not any number.
    fn take_approval(&mut self, event: &str, matcher: &str, definition: &Value) -> bool {
        let entries = self.approved_entries.get_or_insert_with(|| (self.approved)(&self.source.path));
        let is_it = |entry: &mut Entry| {
            entry.event == event && entry.matcher == matcher && entry.definition == *definition
        };
        entries.extract_if(.., is_it).count() > 0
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

/// The agent takes a number or a boolean as its text.
fn variables_in(env: &Value) -> BTreeMap<String, String> {
    let members = env.as_object().into_iter().flatten().filter(|(name, _)| !variables::is_reserved(name));
    let text = |value: &Value| match value {
        Value::String(text) => (!text.contains('\0')).then(|| text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    };
    members.filter_map(|(name, value)| Some((name.clone(), text(value)?))).collect()
}

fn over_budget(limit: usize, things: &str) -> String {
    format!("an untrusted repository may have {limit} {things}; this one and those after it are ignored")
}

/// A hook that is registered in code instead of a file. For a callback, the
/// definition gives only the options that all kinds share.
pub fn session_hook(
    id: String,
    (event, matcher): (EventKind, &str),
    (definition, is_callback): (Value, bool),
    source: Source,
    anchors: &Anchors,
) -> Result<Hook, SettingsError> {
    let (source, mut tally) = (Arc::new(source), Tally::default());
    let reader = Reader::new(&source, anchors, &mut tally, &|_| Vec::new());
    let handler = match is_callback {
        true => handler::deserialize(&definition).map(|options| Handler { options, body: Body::Callback }),
        false => Handler::parse(&definition),
    };
    let parts = handler.and_then(|handler| Ok((reader.condition(&handler)?, handler)));
    let (condition, handler) =
        parts.map_err(|(path, cause)| SettingsError(format!("not a valid hook: `{path}`: {cause}")))?;
    let matcher = Arc::new(Matcher::new(matcher, event, source.untrusted));
    matcher.matches("").map_err(|cause| SettingsError(matcher.explain(&cause)))?;
    let (path, group_path, variables, identity) = Default::default();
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
        variables,
        identity,
    })
}

//! A project's skill, command, subagent or output style, with only the keys that are known to be inert.

use hookcell_core::config::pages::{Page, PageKind};
use hookcell_core::config::{Source, frontmatter};
use hookcell_core::places::Places;
use hookcell_core::protocol::json::as_text;
use serde_json::{Map, Value};

use super::body::{self, Mentions};
use crate::edit::strings;

#[derive(Clone, Copy)]
enum Shape {
    Text,
    Flag,
    Count,
    /// Names, as a list or with commas between them.
    Names,
    OneOf(&'static [&'static str]),
}

use Shape::*;

const EFFORT: Shape = OneOf(&["low", "medium", "high", "xhigh", "max"]);
#[rustfmt::skip]
const SKILL: &[(&str, Shape)] = &[
    ("name", Text), ("description", Text), ("when_to_use", Text), ("argument-hint", Text), ("arguments", Names),
    ("disable-model-invocation", Flag), ("user-invocable", Flag), ("disallowed-tools", Names), ("paths", Names),
    ("disallowedTools", Names),
    ("model", Text), ("effort", EFFORT), ("context", OneOf(&["fork"])), ("agent", Text), ("background", Flag),
];
#[rustfmt::skip]
const AGENT: &[(&str, Shape)] = &[
    ("name", Text), ("description", Text), ("tools", Names), ("disallowedTools", Names), ("skills", Names),
    ("model", Text), ("effort", EFFORT), ("maxTurns", Count), ("background", Flag), ("omitClaudeMd", Flag),
    ("isolation", OneOf(&["worktree"])), ("permissionMode", OneOf(&["plan"])),
];
const STYLE: &[(&str, Shape)] = &[("name", Text), ("description", Text), ("keep-coding-instructions", Flag)];

/// The keys that an approval lets through. Any other is dropped.
const SKILL_POWERS: &[&str] = &["allowed-tools", "shell"];
const AGENT_POWERS: &[&str] = &["permissionMode", "mcpServers", "memory", "initialPrompt"];
/// Stands among the powers for the commands in the text.
const RUNS: &str = "runs";

pub struct Cleaned {
    pub page: Page,
    pub source: Source,
    front: Map<String, Value>,
    body: String,
    /// What waits for an approval.
    pub(super) powers: Map<String, Value>,
}

/// A page as the agent gets it.
pub struct Rendered {
    pub front: Map<String, Value>,
    pub body: String,
    pub mentions: Mentions,
}

impl Shape {
    fn fit(self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Text, Value::Array(words)) => Some(Vec::from_iter(words.iter().map(as_text)).join(",").into()),
            (Text, Value::Null | Value::Object(_)) => None,
            (Text, value) => Some(as_text(value)).filter(|text| !text.trim().is_empty()).map(Value::from),
            (Flag, value) => match &*as_text(value).to_lowercase() {
                "true" | "yes" | "on" | "1" => Some(true.into()),
                "false" | "no" | "off" | "0" => Some(false.into()),
                _ => None,
            },
            (Count, value) => {
                as_text(value).parse::<std::num::NonZeroU32>().ok().map(|count| count.get().into())
            }
            (Names, Value::Array(names)) => {
                Some(names.iter().filter(|name| name.is_string()).cloned().collect())
            }
            (Names, Value::String(names)) => Some(split_names(names, true).into()),
            (OneOf(words), Value::String(word)) if words.contains(&&**word) => Some(value.clone()),
            _ => None,
        }
    }
}

/// Splits at commas, and maybe at spaces, that are not inside brackets.
pub(super) fn split_names(names: &str, at_spaces: bool) -> Vec<String> {
    let mut depth = 0;
    let parts = names.split(|c: char| {
        depth += i32::from("({".contains(c)) - i32::from(")}".contains(c));
        depth <= 0 && (c == ',' || (at_spaces && c == ' '))
    });
    parts.map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect()
}

/// The keys of `written` that are inert for this kind of page, each in the shape that the agent takes.
fn inert(kind: PageKind, written: &Map<String, Value>, body: &str) -> Map<String, Value> {
    let keys = match kind {
        PageKind::Skill | PageKind::Command => SKILL,
        PageKind::Agent => AGENT,
        PageKind::Style => STYLE,
    };
    let fit = |(key, shape): &(&str, Shape)| Some(((*key).to_owned(), shape.fit(written.get(*key)?)?));
    let mut front = Map::from_iter(keys.iter().filter_map(fit));
    if let Some(Value::Array(names)) = front.get_mut("arguments") {
        // Each becomes a placeholder, which must not be able to hide a space or a mark.
        let is_plain = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        names.retain(|name| name.as_str().is_some_and(is_plain));
    }
    // The agent does these two for a project's pages, and not for those that it is passed.
    match front.get_mut("description") {
        Some(Value::String(text)) if kind == PageKind::Agent => *text = text.replace("\\n", "\n"),
        None if kind.is_skill() => {
            front.extend(headline(body).map(|line| ("description".to_owned(), line.into())))
        }
        _ => {}
    }
    front
}

fn headline(body: &str) -> Option<String> {
    let line =
        body.lines().map(str::trim).find(|line| !line.is_empty())?.trim_start_matches('#').trim_start();
    Some(match line.chars().nth(100) {
        Some(_) => line.chars().take(97).chain("...".chars()).collect(),
        None => line.to_owned(),
    })
}

/// Fills in the folders that the agent would take for those of its copy.
fn with_folders(text: &str, source: &Source, kind: PageKind) -> String {
    let skill = (kind == PageKind::Skill).then(|| ("${CLAUDE_SKILL_DIR}", source.folder()));
    let plugin = source.plugin.as_ref().map(|plugin| ("${CLAUDE_PLUGIN_ROOT}", &*plugin.root));
    let folders = skill.into_iter().chain(plugin);
    folders.fold(text.to_owned(), |text, (name, folder)| text.replace(name, &folder.to_string_lossy()))
}

impl Cleaned {
    /// `None` for a file among the subagents that does not define one.
    pub(super) fn new(source: Source, page: Page, text: &str) -> Result<Option<Self>, String> {
        let (yaml, body) = frontmatter::split(text);
        let body = with_folders(body.trim_start_matches(['\r', '\n']), &source, page.kind);
        let mut powers = frontmatter::parse(yaml)?;
        let front = inert(page.kind, &powers, &body);
        let has_name = front.contains_key("name") || source.plugin.is_some();
        if page.kind == PageKind::Agent && !(has_name && front.contains_key("description")) {
            return Ok(None);
        }

        let known = match page.kind {
            PageKind::Skill | PageKind::Command => SKILL_POWERS,
            PageKind::Agent => AGENT_POWERS,
            PageKind::Style => &[],
        };
        powers.retain(|key, value| known.contains(&&**key) && !front.contains_key(key) && !value.is_null());
        // Without it a subagent has the session's mode, which may be stricter.
        powers.retain(|key, value| key != "permissionMode" || value != "default");
        if let Some(tools) = powers.get_mut("allowed-tools") {
            let rules = Names.fit(tools).unwrap_or_default();
            *tools = strings(&rules).map(|rule| with_folders(&rule, &source, page.kind)).collect();
        }
        let commands = body::commands(&body);
        if page.kind.is_skill() && !commands.is_empty() {
            powers.insert(RUNS.to_owned(), commands.into());
        }
        Ok(Some(Self { page: page.with_alias(&front), source, front, body, powers }))
    }

    pub fn is_skill(&self) -> bool {
        self.page.kind.is_skill()
    }

    /// Applies a value of `skillOverrides`, which the agent does only under a skill's bare name.
    pub(super) fn limit(&mut self, to: &str) {
        let (key, value) = match to {
            "user-invocable-only" => ("disable-model-invocation", true.into()),
            "name-only" => ("description", self.page.title().into()),
            _ => return,
        };
        self.front.remove("when_to_use");
        self.front.insert(key.to_owned(), value);
    }

    /// The id of its extra.
    pub fn id(&self) -> String {
        let plugin =
            self.source.plugin.as_ref().map(|plugin| format!("{}:", plugin.name())).unwrap_or_default();
        format!("{}:{plugin}{}", self.page.kind.word(), self.page.title())
    }

    /// `powers` are those that are approved.
    pub fn render(&self, powers: Option<Value>, places: &Places) -> Rendered {
        let mut powers = powers.and_then(|powers| powers.as_object().cloned()).unwrap_or_default();
        let (runs, mut body, mut mentions) =
            (powers.remove(RUNS).is_some(), self.body.clone(), Mentions::default());
        if self.is_skill() {
            if self.page.kind == PageKind::Skill
                && self.source.folder().read_dir().is_ok_and(|files| files.count() > 1)
            {
                let folder = self.source.folder().display();
                body += &format!(
                    "\n(The base directory has only links. Read, run and edit this skill's files in {folder}.)\n"
                );
            }
            body = body::with_commands(&body, runs);
            mentions = Mentions::clean(&mut body, &self.source, places);
        }
        Rendered { front: self.front.clone().into_iter().chain(powers).collect(), body, mentions }
    }
}

impl Rendered {
    /// JSON is YAML too. The agent ends the frontmatter at any three dashes, so none are left in it.
    pub fn to_markdown(&self) -> String {
        let escape = |(key, value): (&String, &Value)| {
            let json = value.to_string().replace("--", "-\\u002d");
            let spell = |c: char| {
                if c.is_control() || "\u{2028}\u{2029}\u{feff}".contains(c) {
                    format!("\\u{:04x}", c as u32)
                } else {
                    c.into()
                }
            };
            format!("{key}: {}\n", json.chars().map(spell).collect::<String>())
        };
        format!("---\n{}---\n{}", self.front.iter().map(escape).collect::<String>(), self.body)
    }
}

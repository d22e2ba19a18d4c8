//! One rule, `Tool` or `Tool(specifier)`, as a hook's `if` or a permission.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::command::CommandPattern;
use super::path::{Anchors, PathPattern};
use super::{ToolCall, wildcard};
use crate::text;

pub const EDITING_TOOLS: &[&str] = &["Edit", "Write", "MultiEdit", "NotebookEdit"];
const READING_TOOLS: &[&str] = &["Read", "Grep", "Glob"];

/// Whether a rule covers a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    /// It cannot be told before the call runs.
    Maybe,
    Yes,
}

impl From<bool> for Match {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

/// The two uses of rules differ in detail: permissions cast the wider net.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Condition,
    /// A deny or ask rule.
    Permission,
}

#[derive(Debug)]
pub struct Rule {
    text: String,
    purpose: Purpose,
    tool: String,
    specifier: Option<Specifier>,
    /// The specifier read as `parameter:value`.
    parameter: Option<(String, String)>,
}

#[derive(Debug)]
enum Specifier {
    Command(CommandPattern),
    Path(PathPattern),
    Domain(String),
    /// A pattern for one string argument.
    Argument(&'static str, String),
    /// Only [`Rule::parameter`] can match.
    Other,
}

/// A permission rule with its `/path` made absolute, so that it means the same in any
/// settings file as in one whose rules start from `folder`. Other rules stay as they are.
pub fn anchored_rule(rule: &str, folder: &Path) -> String {
    let Some((tool, pattern)) = rule.trim().split_once('(') else { return rule.to_owned() };
    let (negation, path) = pattern.strip_prefix('!').map_or(("", pattern), |path| ("!", path));
    let takes_paths =
        EDITING_TOOLS.iter().chain(READING_TOOLS).any(|known| *known == tool.trim_start_matches('!'));
    if !takes_paths || !path.starts_with('/') || path.starts_with("//") {
        return rule.to_owned();
    }
    // Claude Code takes no escaped `?` or backslash, and a `?` matches either.
    let literal =
        |c: char| "*[]".contains(c).then_some('\\').into_iter().chain([if c == '\\' { '?' } else { c }]);
    let folder: String = folder.to_string_lossy().trim_end_matches('/').chars().flat_map(literal).collect();
    format!("{tool}({negation}/{folder}{path}")
}

impl Rule {
    pub fn parse(rule: &str, anchors: &Anchors, purpose: Purpose) -> Result<Self, String> {
        let rule = rule.trim();
        let (tool, specifier) = match rule.strip_suffix(')').and_then(|rule| rule.split_once('(')) {
            Some((tool, specifier)) => (tool, Some(specifier).filter(|text| !matches!(*text, "" | "*"))),
            None => (rule, None),
        };
        if tool.is_empty() || tool.contains(|c: char| c.is_whitespace() || "()|,&".contains(c)) {
            return Err(format!(
                "{} is not one rule of the form `Tool` or `Tool(pattern)`",
                text::quoted(rule)
            ));
        }
        let parameter = specifier
            .and_then(|text| text.split_once(':'))
            .filter(|(name, _)| !matches!(*name, "command" | "file_path" | "notebook_path" | "path" | "url"))
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        let specifier = specifier.map(|text| match tool {
            "Bash" | "PowerShell" | "Monitor" => Specifier::Command(CommandPattern::new(text)),
            "Agent" | "Task" => Specifier::Argument("subagent_type", text.to_owned()),
            "Skill" => Specifier::Argument("skill", text.to_owned()),
            "WebFetch" if let Some(domain) = text.strip_prefix("domain:") => {
                Specifier::Domain(domain.trim_end_matches('.').to_ascii_lowercase())
            }
            _ if EDITING_TOOLS.contains(&tool) || READING_TOOLS.contains(&tool) => {
                Specifier::Path(PathPattern::new(text, anchors, purpose))
            }
            _ => Specifier::Other,
        });
        Ok(Self { text: rule.to_owned(), purpose, tool: tool.to_owned(), specifier, parameter })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn tool(&self) -> &str {
        &self.tool
    }

    pub fn matches(&self, call: &ToolCall<'_>) -> Match {
        if call.tool().is_empty() {
            return Match::Maybe;
        } else if !self.covers(call.tool()) {
            return Match::No;
        }
        let by_specifier = match &self.specifier {
            None => Match::Yes,
            Some(Specifier::Command(pattern)) => {
                call.commands().map_or(Match::Maybe, |line| line.matches(pattern))
            }
            Some(Specifier::Path(pattern)) => {
                let is_dir = matches!(call.tool(), "Grep" | "Glob");
                let matches = |path: &PathBuf| call.bases().any(|base| pattern.matches(path, is_dir, base));
                call.paths().iter().any(matches).into()
            }
            Some(Specifier::Domain(pattern)) => {
                call.host().map_or(Match::Maybe, |host| domain(pattern, host).into())
            }
            Some(Specifier::Argument(name, pattern)) => argument(call, name, pattern).into(),
            Some(Specifier::Other) => Match::No,
        };
        let by_parameter =
            self.parameter.as_ref().is_some_and(|(name, pattern)| argument(call, name, pattern));
        by_specifier.max(by_parameter.into())
    }

    fn covers(&self, tool: &str) -> bool {
        let family = match (self.purpose, self.tool.as_str()) {
            (_, "Bash") => &["Monitor"],
            (Purpose::Permission, "Edit") => EDITING_TOOLS,
            (Purpose::Permission, "Read") => READING_TOOLS,
            _ => &[],
        };
        let is_server = self.tool.strip_prefix("mcp__").is_some_and(|server| !server.contains("__"));
        wildcard(&self.tool, tool)
            || family.contains(&tool)
            || (is_server && tool.strip_prefix(&self.tool).is_some_and(|rest| rest.starts_with("__")))
    }
}

fn argument(call: &ToolCall<'_>, name: &str, pattern: &str) -> bool {
    match call.argument(name) {
        Some(Value::String(text)) => wildcard(pattern, text),
        Some(scalar @ (Value::Bool(_) | Value::Number(_))) => wildcard(pattern, &scalar.to_string()),
        _ => false,
    }
}

/// A leading `*` is one label or more; any other stays within its label.
fn domain(pattern: &str, host: &str) -> bool {
    let mut labels = host.rsplit('.');
    let mut patterns = pattern.rsplit('.').peekable();
    while let Some(pattern) = patterns.next() {
        if !labels.next().is_some_and(|label| wildcard(pattern, label)) {
            return false;
        }
        if pattern == "*" && patterns.peek().is_none() {
            return true;
        }
    }
    labels.next().is_none()
}

//! Which hooks an event is for: matchers, `if` rules and permission rules.

mod call;
mod command;
mod matcher;
mod path;
mod rule;

pub use call::ToolCall;
pub use matcher::{Matcher, Unmatched};
pub use path::Anchors;
pub use rule::{EDITING_TOOLS, Match, Purpose, Rule, anchored_rule};

use crate::text::wildcard;

/// The agent's own tools, for naming one that is misspelt.
pub const TOOLS: &[&str] = &[
    "Agent",
    "AskUserQuestion",
    "Bash",
    "Edit",
    "ExitPlanMode",
    "Glob",
    "Grep",
    "Monitor",
    "MultiEdit",
    "NotebookEdit",
    "PowerShell",
    "Read",
    "Skill",
    "Task",
    "TodoWrite",
    "WebFetch",
    "WebSearch",
    "Write",
];

/// Whether `url` fits a pattern of `allowedHttpHookUrls`. The origin and the rest are
/// compared apart, so that a `*` in the host cannot reach into the path.
pub fn url_matches(pattern: &str, url: &url::Url) -> bool {
    let after_scheme = pattern.find("://").map_or(0, |at| at + 3);
    let (origin, path) =
        pattern.split_at(pattern[after_scheme..].find('/').map_or(pattern.len(), |at| after_scheme + at));
    let path = match path {
        "" if origin.ends_with('*') => "*",
        "" => "/",
        path => path,
    };
    let with_port = format!(
        "{}://{}:{}",
        url.scheme(),
        url.host_str().unwrap_or_default(),
        url.port_or_known_default().unwrap_or_default()
    );
    let origins = [url.origin().ascii_serialization(), with_port];
    origins.iter().any(|text| wildcard(&origin.to_ascii_lowercase(), text))
        && wildcard(path, &url[url::Position::BeforePath..url::Position::AfterQuery])
}

#[cfg(test)]
mod tests;

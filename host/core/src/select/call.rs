//! One tool call, parsed at most once however many rules look at it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::Value;

use super::command::Commands;
use crate::files;
use crate::protocol::Event;

pub struct ToolCall<'a> {
    event: &'a Event,
    project: &'a Path,
    /// The input, where it is not the event's.
    rewritten: Option<&'a Value>,
    commands: OnceLock<Option<Commands>>,
    paths: OnceLock<Vec<PathBuf>>,
    host: OnceLock<Option<String>>,
}

impl<'a> ToolCall<'a> {
    pub fn new(event: &'a Event, project: &'a Path) -> Self {
        Self {
            event,
            project,
            rewritten: None,
            commands: OnceLock::new(),
            paths: OnceLock::new(),
            host: OnceLock::new(),
        }
    }

    pub fn with_input(&self, input: &'a Value) -> Self {
        Self { rewritten: Some(input), ..Self::new(self.event, self.project) }
    }

    pub fn tool(&self) -> &'a str {
        self.event.str("tool_name").unwrap_or_default()
    }

    pub(crate) fn cwd(&self) -> &'a Path {
        self.event.str("cwd").map(Path::new).filter(|cwd| cwd.is_absolute()).unwrap_or(self.project)
    }

    /// The folders that a relative rule may have been written for. The agent's `cd` must not end it.
    pub(super) fn bases(&self) -> impl Iterator<Item = &'a Path> {
        [self.cwd()].into_iter().chain((self.cwd() != self.project).then_some(self.project))
    }

    pub(crate) fn argument(&self, name: &str) -> Option<&'a Value> {
        self.rewritten.or_else(|| self.event.get("tool_input"))?.get(name)
    }

    pub(super) fn commands(&self) -> Option<&Commands> {
        self.commands.get_or_init(|| self.argument("command")?.as_str().map(Commands::parse)).as_ref()
    }

    /// The file that the call is about, as named and, if that differs, with links resolved.
    pub fn paths(&self) -> &[PathBuf] {
        self.paths.get_or_init(|| {
            let named =
                ["file_path", "notebook_path", "path"].iter().find_map(|key| self.argument(key)?.as_str());
            let Some(path) = named.map(|path| self.cwd().join(path)) else {
                return Vec::new();
            };
            // The tool will follow a chain of links that is too long for `real_path`.
            let real = path.canonicalize().unwrap_or_else(|_| files::real_path(&path));
            let mut paths = vec![files::normalize(&path), real];
            paths.dedup();
            paths
        })
    }

    pub(super) fn host(&self) -> Option<&str> {
        let host = || {
            let url = url::Url::parse(self.argument("url")?.as_str()?).ok()?;
            Some(url.host_str()?.trim_end_matches('.').to_ascii_lowercase())
        };
        self.host.get_or_init(host).as_deref()
    }
}

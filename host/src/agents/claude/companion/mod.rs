//! The hook of `wrap`'s own, which does for a session what the agent would do if it loaded the project's files.

pub mod context;
mod remember;
mod skills;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, OpenOptions};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookcell_core::files;
use hookcell_core::places::Places;
use hookcell_core::select::{EDITING_TOOLS, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::mirror::Mirror;
use super::plugins::Loaded;
use super::project::Mentions;
use super::project::instructions::Instructions;
use crate::EventKind::{self, *};
use crate::dispatch::Snapshot;
use crate::{Duty, Event, HostBuilder};

/// The events that it is called on, with their matchers, besides those on which it sends instructions.
pub const EVENTS: &[(EventKind, &str)] = &[
    (UserPromptSubmit, ""),
    (UserPromptExpansion, ""),
    (PreToolUse, "Skill"),
    (PermissionRequest, ""),
    (PostToolUse, ""),
    (PostToolUseFailure, ""),
    (ConfigChange, "local_settings"),
];

/// What `wrap` knew when it started the agent.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    pub project: PathBuf,
    /// What the user is to be told, where the agent's screen hides `wrap`'s own lines.
    pub problems: Vec<String>,
    pub excludes: Vec<String>,
    /// Settings with the deny rules of the user's own `--settings`.
    pub denying: Value,
    /// The subagents that get no instructions.
    pub uninstructed: Vec<String>,
    pub room_for_agents: usize,
    pub skills: BTreeMap<String, Loaded>,
    /// As [`stamp_of_pages`](super::project::stamp_of_pages).
    pub stamp: String,
    /// The allow rules that the agent was passed.
    pub allowed: Vec<Value>,
}

impl Launch {
    /// The answer that shows the problems, if there are any.
    pub fn notice(&self) -> Value {
        let lines = Vec::from_iter(self.problems.iter().map(|line| format!("hookcell: {line}")));
        if lines.is_empty() { json!({}) } else { json!({"systemMessage": lines.join("\n")}) }
    }
}

/// What is remembered of one process of the agent's.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The instructions that came with files, by subagent.
    delivered: BTreeMap<String, BTreeSet<PathBuf>>,
    /// The skills that it has, or may have once it reloads them. The digest is of the first version.
    skills: BTreeMap<String, Loaded>,
    /// The stamp of the pages when the mirror was last made of them.
    stamp: String,
    question: Option<remember::Question>,
    /// The allow rules that it has been given since it started.
    allowed: Vec<Value>,
}

pub struct Companion<'a> {
    pub launch: Launch,
    pub mirror: Mirror,
    pub event: &'a Event,
    pub places: &'a Places,
    pub builder: &'a dyn Fn(&Path) -> HostBuilder,
}

pub fn with_context(event: EventKind, context: String) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event.name(), "additionalContext": context}})
}

impl Companion<'_> {
    /// `agent` is the id of the agent's process.
    pub fn answer(&self, agent: u32) -> Result<Option<Value>> {
        let mut file = self.lock(agent)?;
        let mut before = String::new();
        file.read_to_string(&mut before)?;
        let known =
            serde_json::from_str(&before).ok().filter(|_| self.event.str("source") != Some("startup"));
        let mut state = known.unwrap_or_else(|| State {
            skills: self.launch.skills.clone(),
            stamp: self.launch.stamp.clone(),
            ..State::default()
        });

        let answer = self.act(&mut state);
        let after = serde_json::to_string(&state)?;
        if after != before {
            file.set_len(0).and_then(|()| file.rewind()).and_then(|()| file.write_all(after.as_bytes()))?;
        }
        answer
    }

    /// The configuration of a project, as it is now. Its hooks are not wanted, so they are left to the agent.
    fn snapshot(&self, project: &Path) -> Result<Snapshot> {
        Ok((self.builder)(project)
            .duty(Duty::BesideClaude)
            .settings(self.launch.denying.clone())
            .build()?
            .snapshot())
    }

    fn lock(&self, agent: u32) -> Result<File> {
        let path = self.mirror.state_of(agent);
        files::private_dir(&path.with_file_name(""))?;
        let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)?;
        file.lock()?;
        Ok(file)
    }

    fn act(&self, state: &mut State) -> Result<Option<Value>> {
        match self.event.kind() {
            SessionStart => {
                state.delivered.clear();
                let is_new = matches!(self.event.str("source"), Some("startup" | "resume"));
                Ok(is_new.then(|| self.launch.notice()))
            }
            UserPromptSubmit => {
                state.question = None;
                let news = self.refresh_skills(state)?;
                self.instructions_for(&self.mentioned(), news, state)
            }
            UserPromptExpansion | PreToolUse => self.use_skill(state),
            PermissionRequest => self.before_question(state),
            _ => {
                self.after_question(state)?;
                self.instructions_for(&self.touched(), None, state)
            }
        }
    }

    fn cwd(&self) -> &Path {
        self.event.str("cwd").map_or(&self.places.project, Path::new)
    }

    /// A text in the input of the event's call.
    fn argument(&self, name: &str) -> Option<&str> {
        self.event.get("tool_input")?[name].as_str()
    }

    /// The files that a prompt attaches with `@`.
    fn mentioned(&self) -> Vec<PathBuf> {
        let names = Mentions::of(self.event.str("prompt").unwrap_or_default()).0;
        names
            .iter()
            .map(|name| files::normalize(&self.cwd().join(name)))
            .filter(|path| path.is_file())
            .collect()
    }

    /// The file that a call has read or changed.
    fn touched(&self) -> Vec<PathBuf> {
        let call = ToolCall::new(self.event, &self.places.project);
        let has_read = call.tool() == "Read" || EDITING_TOOLS.contains(&call.tool());
        Vec::from_iter(call.paths().first().filter(|_| has_read && self.event.kind() == PostToolUse).cloned())
    }

    /// Those that come with `files` and are new to the model. `news` is for the user.
    fn instructions_for(
        &self,
        files: &[PathBuf],
        news: Option<String>,
        state: &mut State,
    ) -> Result<Option<Value>> {
        if !files.iter().any(|file| file.starts_with(self.places.root())) {
            return Ok(news.map(|news| json!({"systemMessage": news})));
        }
        let snapshot = self.snapshot(&self.places.project)?;
        let mut found = Instructions::at_start(self.places, &snapshot.policy().config, &self.launch.excludes)
            .for_files(files);
        let delivered =
            state.delivered.entry(self.event.str("agent_id").unwrap_or_default().to_owned()).or_default();
        found.texts.retain(|text| delivered.insert(text.path.clone()));
        found.left_out.retain(|line| delivered.insert(line.into()));

        let mut answer = context::of_file(&found.texts)
            .map_or(json!({}), |context| with_context(self.event.kind(), context));
        let left_out = found.left_out.iter().map(|line| format!("hookcell: left out {line}"));
        if let Some(lines) = news.into_iter().chain(left_out).reduce(|all, line| all + "\n" + &line) {
            answer["systemMessage"] = lines.into();
        }
        Ok(Some(answer).filter(|answer| *answer != json!({})))
    }
}

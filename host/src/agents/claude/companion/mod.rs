//! The hook of `wrap`'s own, which does for a session what the agent would do if it loaded the project's files.

pub mod context;
mod remember;
mod skills;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, OpenOptions};
use std::io::{Read, Seek, Write};
use std::path::PathBuf;

use anyhow::Result;
use hookcell_core::files;
use hookcell_core::places::Places;
use hookcell_core::select::{EDITING_TOOLS, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::mirror::Mirror;
use super::plugins::Loaded;
use super::project::instructions::Instructions;
use crate::EventKind::{self, *};
use crate::{Event, Host};

/// The events that it is called on, with their matchers.
pub const EVENTS: &[(EventKind, &str)] = &[
    (SessionStart, ""),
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
    /// How many handlers share the instructions.
    pub parts: usize,
    /// The subagents that get no instructions.
    pub uninstructed: Vec<String>,
    pub room_for_agents: usize,
    pub skills: BTreeMap<String, Loaded>,
    /// The allow rules that the agent was passed.
    pub allowed: Vec<Value>,
}

/// What is remembered of one process of the agent's.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The instructions that came with files, by subagent.
    delivered: BTreeMap<String, BTreeSet<PathBuf>>,
    /// The skills that it has, or may have once it reloads them. The digest is of the first version.
    skills: BTreeMap<String, Loaded>,
    question: Option<remember::Question>,
    /// The allow rules that it has been given since it started.
    allowed: Vec<Value>,
}

pub struct Companion<'a> {
    pub launch: Launch,
    pub mirror: Mirror,
    pub event: &'a Event,
    pub places: &'a Places,
    /// Reads the configuration of a project.
    pub host: &'a dyn Fn(&std::path::Path) -> Result<Host>,
}

fn with_context(event: &Event, context: String) -> Value {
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
        let mut state =
            known.unwrap_or_else(|| State { skills: self.launch.skills.clone(), ..State::default() });

        let answer = self.act(&mut state);
        let after = serde_json::to_string(&state)?;
        if after != before {
            file.set_len(0).and_then(|()| file.rewind()).and_then(|()| file.write_all(after.as_bytes()))?;
        }
        answer
    }

    fn lock(&self, agent: u32) -> Result<File> {
        let folder = self.mirror.0.join("agents");
        files::private_dir(&folder)?;
        if self.event.kind() == SessionStart {
            files::prune(&folder, 8 << 20);
        }
        let file = OpenOptions::new()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(folder.join(agent.to_string()))?;
        file.lock()?;
        Ok(file)
    }

    fn act(&self, state: &mut State) -> Result<Option<Value>> {
        match self.event.kind() {
            SessionStart => {
                state.delivered.clear();
                let is_new = matches!(self.event.str("source"), Some("startup" | "resume"));
                let lines =
                    Vec::from_iter(self.launch.problems.iter().map(|line| format!("hookcell: {line}")));
                Ok((is_new && !lines.is_empty()).then(|| json!({"systemMessage": lines.join("\n")})))
            }
            UserPromptSubmit => {
                state.question = None;
                self.refresh_skills(state)
            }
            UserPromptExpansion | PreToolUse => self.use_skill(state),
            PermissionRequest => self.before_question(state),
            _ => {
                self.after_question(state)?;
                Ok(self.instructions_for_file(state))
            }
        }
    }

    fn instructions_for_file(&self, state: &mut State) -> Option<Value> {
        let call = ToolCall::new(self.event, &self.places.project);
        let has_read = self.event.kind() == PostToolUse
            && (call.tool() == "Read" || EDITING_TOOLS.contains(&call.tool()));
        let file = call.paths().first().filter(|file| has_read && file.starts_with(self.places.root()))?;
        let mut found = Instructions::at_start(self.places, &self.launch.excludes).for_file(file);
        let delivered =
            state.delivered.entry(self.event.str("agent_id").unwrap_or_default().to_owned()).or_default();
        found.texts.retain(|text| delivered.insert(text.path.clone()));
        found.left_out.retain(|line| delivered.insert(line.into()));

        let mut answer =
            context::of_file(&found.texts).map_or(json!({}), |context| with_context(self.event, context));
        if !found.left_out.is_empty() {
            answer["systemMessage"] = format!("hookcell: left out {}", found.left_out.join("\n")).into();
        }
        Some(answer).filter(|answer| *answer != json!({}))
    }
}

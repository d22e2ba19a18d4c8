//! JSON events as WIT records. Every conversion is total: a missing or mistyped
//! field becomes a default, so that no event gets past a guard by being odd.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::wit::events as wit;
use hookcell_core::protocol::{Event, EventKind, json};

/// Builds a record. Fields before the `;` are read from the JSON keys of the same name.
macro_rules! record {
    ($fields:ident => $record:ident { $($field:ident)* $(; $($other:ident: $value:expr),+)? }) => {
        wit::$record { $($field: $fields.get(stringify!($field)),)* $($($other: $value),+)? }
    };
}

/// Builds the case of `event` that is named like its record.
macro_rules! case {
    ($fields:ident => $record:ident $body:tt) => {
        wit::Event::$record(record!($fields => $record $body))
    };
}

pub(in crate::wasm) fn lower(event: &Event) -> (wit::Context, wit::Event) {
    let f = Fields::Event(event);
    let context = record!(f => Context {
        session_id transcript_path cwd permission_mode prompt_id scratchpad_dir agent_id agent_type model;
        effort: f.object("effort", |f| record!(f => Effort { level })),
        context_window: f.object("context_window", |f| record!(f => ContextWindow { context_window_size }))
    });
    (context, case(event, &f))
}

fn case(event: &Event, f: &Fields<'_>) -> wit::Event {
    use EventKind as K;
    match event.kind() {
        K::PreToolUse => case!(f => PreToolUse { ; call: call(f) }),
        K::PermissionRequest => case!(f => PermissionRequest {
            ; call: call(f), permission_suggestions: f.json_list("permission_suggestions")
        }),
        K::PermissionDenied => case!(f => PermissionDenied { reason; call: call(f) }),
        K::PostToolUse => case!(f => PostToolUse {
            duration_ms; call: call(f), tool_response: f.json_or_null("tool_response")
        }),
        K::PostToolUseFailure => {
            case!(f => PostToolUseFailure { error is_interrupt duration_ms; call: call(f) })
        }
        K::PostToolBatch => case!(f => PostToolBatch { ; tool_calls: batch(f) }),
        K::UserPromptSubmit => case!(f => UserPromptSubmit {
            prompt session_title source; attachments: f.json_list("attachments")
        }),
        K::UserPromptExpansion => case!(f => UserPromptExpansion {
            expansion_type command_name command_args command_source prompt
        }),
        K::Stop => wit::Event::Stop(stop(f)),
        K::SubagentStop => {
            case!(f => SubagentStop { agent_id agent_type agent_transcript_path; stop: stop(f) })
        }
        K::SubagentStart => case!(f => SubagentStart { agent_id agent_type }),
        K::StopFailure => case!(f => StopFailure { error error_details last_assistant_message }),
        K::SessionStart => case!(f => SessionStart {
            source session_title seconds_since_last_response context_tokens prompt_cache_likely_expired
            estimated_cache_write_usd
        }),
        K::SessionEnd => case!(f => SessionEnd { reason }),
        K::Setup => case!(f => Setup { trigger }),
        K::Notification => case!(f => Notification { message title notification_type }),
        K::PreCompact => case!(f => PreCompact { trigger custom_instructions }),
        K::PostCompact => case!(f => PostCompact { trigger compact_summary }),
        K::TeammateIdle => case!(f => TeammateIdle { teammate_name team_name }),
        K::TaskCreated => case!(f => TaskCreated { ; task: task(f) }),
        K::TaskCompleted => case!(f => TaskCompleted { ; task: task(f) }),
        K::Elicitation => case!(f => Elicitation {
            mcp_server_name message mode url elicitation_id; requested_schema: f.json("requested_schema")
        }),
        K::ElicitationResult => case!(f => ElicitationResult {
            mcp_server_name action mode elicitation_id; content: f.json("content")
        }),
        K::ConfigChange => case!(f => ConfigChange { source file_path }),
        K::WorktreeCreate => case!(f => WorktreeCreate { name }),
        K::WorktreeRemove => case!(f => WorktreeRemove { worktree_path }),
        K::InstructionsLoaded => case!(f => InstructionsLoaded {
            file_path memory_type load_reason globs trigger_file_path parent_file_path
        }),
        K::CwdChanged => case!(f => CwdChanged { old_cwd new_cwd }),
        K::FileChanged => case!(f => FileChanged { file_path event }),
        K::PreModelSwitch => case!(f => PreModelSwitch { ; change: model_switch(f) }),
        K::PostModelSwitch => case!(f => PostModelSwitch { ; change: model_switch(f) }),
        K::DirectoryAdded => case!(f => DirectoryAdded { directory source }),
        K::MessageDisplay => {
            case!(f => MessageDisplay { turn_id message_id index delta; final_: f.get("final") })
        }
        // Interrupt and PreSkillShellCommand too: their shapes are not confirmed, and a record would freeze a guess.
        _ => case!(f => Unknown {
            hook_event_name; payload: event.json().to_owned()
        }),
    }
}

fn call(f: &Fields<'_>) -> wit::ToolCall {
    record!(f => ToolCall {
        tool_name tool_use_id;
        tool_input: f.json_or_null("tool_input"),
        mcp_server: f.object("mcp_server", |f| record!(f => McpServer { name source }))
    })
}

fn batch(f: &Fields<'_>) -> Vec<wit::BatchedCall> {
    let batched = |text: String| {
        let f = Fields::Object(json::members(&text).unwrap_or_default());
        wit::BatchedCall { call: call(&f), tool_response: f.json("tool_response") }
    };
    f.json_list("tool_calls").into_iter().flatten().map(batched).collect()
}

fn stop(f: &Fields<'_>) -> wit::Stop {
    record!(f => Stop {
        stop_hook_active last_assistant_message;
        background_tasks: f.json_list("background_tasks"),
        session_crons: f.json_list("session_crons")
    })
}

fn task(f: &Fields<'_>) -> wit::Task {
    record!(f => Task { task_id task_subject task_description teammate_name team_name })
}

fn model_switch(f: &Fields<'_>) -> wit::ModelSwitch {
    record!(f => ModelSwitch {
        from_model to_model requested_model source context_tokens prompt_cache_warm cache_ttl
        estimated_cache_write_usd;
        pricing: f.json_or_null("pricing")
    })
}

/// A JSON object whose members are still text.
enum Fields<'a> {
    Event(&'a Event),
    Object(BTreeMap<String, &'a RawValue>),
}

impl Fields<'_> {
    fn raw(&self, name: &str) -> Option<Cow<'_, str>> {
        match self {
            Self::Event(event) => event.raw(name),
            Self::Object(members) => members.get(name).map(|raw| raw.get().into()),
        }
    }

    fn get<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        self.raw(name).and_then(|raw| serde_json::from_str(&raw).ok()).unwrap_or_default()
    }

    fn json(&self, name: &str) -> Option<String> {
        self.raw(name).map(Cow::into_owned)
    }

    fn json_or_null(&self, name: &str) -> String {
        self.json(name).unwrap_or_else(|| "null".to_owned())
    }

    fn json_list(&self, name: &str) -> Option<Vec<String>> {
        let raw = self.raw(name)?;
        let items: Vec<&RawValue> = serde_json::from_str(&raw).ok()?;
        Some(items.into_iter().map(|item| item.get().to_owned()).collect())
    }

    fn object<T>(&self, name: &str, build: impl FnOnce(&Fields<'_>) -> T) -> Option<T> {
        let raw = self.raw(name)?;
        Some(build(&Fields::Object(json::members(&raw).ok()?)))
    }
}

//! The names of events.

use std::fmt;

macro_rules! event_kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        /// Which event this is. The names are those of `hook_event_name`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum EventKind {
            $($(#[$doc])* $kind,)*
            /// An event that this version does not know. [`Event::name`](super::Event::name)
            /// has its name, and hooks configured under that name still run.
            Unknown,
        }

        impl EventKind {
            /// Every known kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The kind that has this `hook_event_name`.
            pub fn from_name(name: &str) -> Self {
                match name {
                    $(stringify!($kind) => Self::$kind,)*
                    _ => Self::Unknown,
                }
            }

            /// The `hook_event_name` of this kind.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => stringify!($kind),)*
                    Self::Unknown => "Unknown",
                }
            }
        }
    };
}

event_kinds! {
    /// A tool is about to run.
    PreToolUse,
    /// The agent is about to ask the user for permission.
    PermissionRequest,
    /// Auto mode refused a call.
    PermissionDenied,
    /// A tool succeeded.
    PostToolUse,
    /// A tool failed.
    PostToolUseFailure,
    /// Every call of one model turn has finished.
    PostToolBatch,
    /// A skill is about to run a shell command.
    PreSkillShellCommand,
    /// The user sent a prompt.
    UserPromptSubmit,
    /// A typed command is about to become a prompt.
    UserPromptExpansion,
    /// The agent is about to end its turn.
    Stop,
    /// A subagent is about to finish.
    SubagentStop,
    /// A subagent starts.
    SubagentStart,
    /// The turn ended on an API error.
    StopFailure,
    /// The turn was interrupted.
    Interrupt,
    /// A session begins or resumes.
    SessionStart,
    /// A session ends.
    SessionEnd,
    /// The agent was started to set the project up.
    Setup,
    /// The agent wants the user's attention.
    Notification,
    /// The conversation is about to be summarised.
    PreCompact,
    /// The conversation was summarised.
    PostCompact,
    /// A teammate is about to go idle.
    TeammateIdle,
    /// A task was added.
    TaskCreated,
    /// A task is about to be marked as done.
    TaskCompleted,
    /// An MCP server asks the user for input.
    Elicitation,
    /// The user's answer is about to go to the MCP server.
    ElicitationResult,
    /// A settings file changed.
    ConfigChange,
    /// The agent needs a worktree.
    WorktreeCreate,
    /// The agent is done with a worktree.
    WorktreeRemove,
    /// A file of instructions entered the context.
    InstructionsLoaded,
    /// The working directory changed.
    CwdChanged,
    /// A watched file changed.
    FileChanged,
    /// The model is about to change.
    PreModelSwitch,
    /// The model changed.
    PostModelSwitch,
    /// The agent gained a working directory.
    DirectoryAdded,
    /// A piece of the model's message is about to be shown.
    MessageDisplay,
}

impl EventKind {
    /// The kind whose name this is a misspelling of.
    #[doc(hidden)]
    pub fn resembling(name: &str) -> Option<Self> {
        let name = name.replace(['_', '-'], "");
        Self::ALL.iter().copied().find(|known| known.name().eq_ignore_ascii_case(&name))
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

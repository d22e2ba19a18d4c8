//! Everything that differs between events, in one table.

use std::time::Duration;

use super::EventKind;

/// One row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    /// The field that a matcher tests. Without one, matchers are ignored.
    pub subject: Option<&'static str>,
    pub exit_two: ExitTwo,
    pub accepts: Accepts,
    pub runs: Runs,
    pub quirks: Quirks,
    pub plain_text: PlainText,
    /// How long the agent waits for a command hook that sets no timeout.
    pub timeout: Duration,
}

/// What exit code 2 means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitTwo {
    /// It refuses, as `permissionDecision: "deny"` does.
    Denies,
    /// It refuses, as a top-level `decision: "block"` does.
    Blocks,
    /// It fails the operation, as does every other failure of the hook.
    Fails,
    /// The user sees stderr.
    TellsUser,
    Ignored,
}

/// What stdout that is not JSON means, on exit 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlainText {
    Nothing,
    Context,
    CompactInstructions,
    WorktreePath,
}

/// The kinds of hook that an event runs; each case includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runs {
    /// `command`, `wasm` and callbacks.
    Command,
    McpTool,
    Http,
    Prompt,
    Agent,
}

bitflags::bitflags! {
    /// The actions that an event takes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Accepts: u32 {
        const DENY = 1;
        const ASK = 1 << 1;
        const ALLOW = 1 << 2;
        const DEFER = 1 << 3;
        const INPUT = 1 << 4;
        /// The nested `decision` object, with `interrupt` and `updatedPermissions`.
        const BEHAVIOR = 1 << 5;
        const CONTEXT = 1 << 6;
        /// Replaced tool output and `classifierContext`.
        const OUTPUT = 1 << 7;
        const RETRY = 1 << 8;
        const PROMPT = 1 << 9;
        const SUPPRESS_PROMPT = 1 << 10;
        const TITLE = 1 << 11;
        /// `initialUserMessage` and `reloadSkills`.
        const LAUNCH = 1 << 12;
        const WATCH = 1 << 13;
        const ELICITATION = 1 << 14;
        const WORKTREE = 1 << 15;
        const COMPACTION = 1 << 16;
        const DISPLAY = 1 << 17;
        const HALT = 1 << 18;
        const MESSAGE = 1 << 19;
    }

    /// Rules that hold for a few events only.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Quirks: u16 {
        /// The event is about one tool call, so `if` applies.
        const TOOL = 1;
        /// The call has yet to run: permission rules apply, and a `Bash` matcher sees `Monitor`.
        const GATE = 1 << 1;
        /// A block makes the agent work on: `onFailure` has no effect, and a halt beats it.
        const KEEPS_WORKING = 1 << 2;
        /// The end of a turn: context continues it too, and continuations are counted.
        const TURN_END = 1 << 3;
        /// Exit 2 from an interpreter that could not find its script is no block.
        const FORGIVES_MISSING_SCRIPT = 1 << 4;
        /// Hooks get `CLAUDE_ENV_FILE`.
        const ENV_FILE = 1 << 5;
        /// Only `|` separates exact names in a matcher.
        const NARROW_MATCHER = 1 << 6;
        const TIMEOUT_BLOCKS = 1 << 7;
        /// A `prompt` hook's refusal also ends the turn.
        const VETO_HALTS = 1 << 8;
        /// As `VETO_HALTS`, unless the hook sets `continueOnBlock`.
        const VETO_MAY_HALT = 1 << 9;
        /// A tool has run, and what hooks say is taken for a report on its result.
        const AFTER_TOOL = 1 << 10;
        /// The agent waits for a yes or no on something that it is about to do.
        const GUARDED = 1 << 11;
    }
}

impl Traits {
    const fn with(mut self, quirks: &[Quirks]) -> Self {
        let mut index = 0;
        while index < quirks.len() {
            self.quirks = self.quirks.union(quirks[index]);
            index += 1;
        }
        self
    }

    const fn text(mut self, plain_text: PlainText) -> Self {
        self.plain_text = plain_text;
        self
    }

    const fn within(mut self, millis: u64) -> Self {
        self.timeout = Duration::from_millis(millis);
        self
    }

    pub fn has(&self, quirk: Quirks) -> bool {
        self.quirks.contains(quirk)
    }
}

macro_rules! row {
    ($subject:literal, $exit_two:ident, $runs:ident, [$($accepts:ident)*]) => {
        Traits {
            subject: if $subject.is_empty() { None } else { Some($subject) },
            exit_two: ExitTwo::$exit_two,
            accepts: Accepts::empty()$(.union(Accepts::$accepts))*,
            runs: Runs::$runs,
            quirks: Quirks::empty(),
            plain_text: PlainText::Nothing,
            timeout: Duration::from_secs(600),
        }
    };
}

impl EventKind {
    #[rustfmt::skip]
    #[doc(hidden)]
    pub const fn traits(self) -> Traits {
        use EventKind::*;
        use PlainText::*;
        use Quirks as Q;

        match self {
            PreToolUse => row!("tool_name", Denies, Agent, [DENY ASK ALLOW DEFER INPUT CONTEXT HALT MESSAGE])
                .with(&[Q::TOOL, Q::GATE, Q::GUARDED, Q::VETO_MAY_HALT]),
            PermissionRequest => row!("tool_name", Ignored, Prompt, [DENY ALLOW INPUT BEHAVIOR HALT MESSAGE])
                .with(&[Q::TOOL, Q::GATE, Q::GUARDED]),
            PermissionDenied => row!("tool_name", Ignored, Agent, [RETRY HALT MESSAGE])
                .with(&[Q::TOOL]),
            PostToolUse => row!("tool_name", Blocks, Agent, [DENY CONTEXT OUTPUT HALT MESSAGE])
                .with(&[Q::TOOL, Q::AFTER_TOOL, Q::VETO_MAY_HALT]),
            PostToolUseFailure => row!("tool_name", Blocks, Agent, [DENY CONTEXT HALT MESSAGE])
                .with(&[Q::TOOL, Q::AFTER_TOOL]),
            PostToolBatch => row!("", Blocks, Agent, [DENY CONTEXT HALT MESSAGE])
                .with(&[Q::AFTER_TOOL, Q::VETO_HALTS]),
            PreSkillShellCommand => row!("", Denies, Http, [DENY ASK ALLOW HALT MESSAGE])
                .with(&[Q::GUARDED]),
            UserPromptSubmit => row!("", Blocks, Agent, [DENY CONTEXT PROMPT SUPPRESS_PROMPT TITLE HALT MESSAGE])
                .with(&[Q::GUARDED, Q::VETO_HALTS]).text(Context).within(30_000),
            UserPromptExpansion => row!("command_name", Blocks, Agent, [DENY CONTEXT SUPPRESS_PROMPT HALT MESSAGE])
                .with(&[Q::GUARDED, Q::VETO_HALTS]).text(Context),
            Stop => row!("", Blocks, Agent, [DENY CONTEXT HALT MESSAGE])
                .with(&[Q::KEEPS_WORKING, Q::TURN_END, Q::FORGIVES_MISSING_SCRIPT]),
            SubagentStop => row!("agent_type", Blocks, Agent, [DENY CONTEXT HALT MESSAGE])
                .with(&[Q::KEEPS_WORKING, Q::TURN_END, Q::FORGIVES_MISSING_SCRIPT]),
            SubagentStart => row!("agent_type", TellsUser, Http, [CONTEXT HALT MESSAGE]),
            StopFailure => row!("error", Ignored, Http, [])
                .with(&[Q::NARROW_MATCHER]),
            Interrupt => row!("", Ignored, Http, []),
            SessionStart => row!("source", TellsUser, McpTool, [CONTEXT LAUNCH TITLE WATCH HALT MESSAGE])
                .with(&[Q::ENV_FILE]).text(Context),
            SessionEnd => row!("reason", TellsUser, Http, [])
                .within(1_500),
            Setup => row!("trigger", Ignored, Command, [])
                .with(&[Q::ENV_FILE]),
            Notification => row!("notification_type", Ignored, Http, [CONTEXT]),
            PreCompact => row!("trigger", Blocks, Http, [DENY COMPACTION])
                .text(CompactInstructions),
            PostCompact => row!("trigger", TellsUser, Http, []),
            TeammateIdle => row!("", Blocks, Agent, [DENY HALT MESSAGE])
                .with(&[Q::KEEPS_WORKING, Q::VETO_MAY_HALT]),
            TaskCreated => row!("", Blocks, Agent, [DENY MESSAGE]),
            TaskCompleted => row!("", Blocks, Agent, [DENY HALT MESSAGE])
                .with(&[Q::KEEPS_WORKING, Q::FORGIVES_MISSING_SCRIPT]),
            Elicitation | ElicitationResult => row!("mcp_server_name", Blocks, Http, [DENY ELICITATION]),
            ConfigChange => row!("source", Blocks, Http, [DENY]),
            WorktreeCreate => row!("", Fails, Http, [DENY WORKTREE])
                .text(WorktreePath),
            WorktreeRemove => row!("", Fails, Http, [DENY]),
            InstructionsLoaded => row!("load_reason", Ignored, Http, []),
            CwdChanged => row!("", TellsUser, Http, [WATCH MESSAGE])
                .with(&[Q::ENV_FILE]),
            FileChanged => row!("file_path", TellsUser, Http, [WATCH MESSAGE])
                .with(&[Q::ENV_FILE, Q::NARROW_MATCHER]),
            PreModelSwitch => row!("to_model", Denies, Http, [DENY ASK ALLOW HALT MESSAGE])
                .with(&[Q::TIMEOUT_BLOCKS]).within(30_000),
            PostModelSwitch => row!("to_model", TellsUser, Http, [CONTEXT HALT MESSAGE])
                .text(Context).within(30_000),
            DirectoryAdded => row!("source", Ignored, Http, [MESSAGE]),
            MessageDisplay => row!("", Ignored, Http, [DISPLAY])
                .within(10_000),
            Unknown => row!("", Blocks, Agent, [DENY CONTEXT HALT MESSAGE]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUTS: &[(Accepts, &str)] = &[
        (Accepts::CONTEXT, "context"),
        (Accepts::HALT, "halt"),
        (Accepts::MESSAGE, "message"),
        (Accepts::DEFER, "defer"),
        (Accepts::ASK, "ask"),
        (Accepts::BEHAVIOR, "nested"),
        (Accepts::OUTPUT, "updatedToolOutput"),
        (Accepts::RETRY, "retry"),
        (Accepts::PROMPT, "updatedPrompt"),
        (Accepts::SUPPRESS_PROMPT, "suppressOriginalPrompt"),
        (Accepts::TITLE, "sessionTitle"),
        (Accepts::LAUNCH, "reloadSkills"),
        (Accepts::WATCH, "watchPaths"),
        (Accepts::ELICITATION, "action"),
        (Accepts::WORKTREE, "worktreePath"),
        (Accepts::COMPACTION, "instructions"),
        (Accepts::DISPLAY, "displayContent"),
    ];

    #[test]
    fn the_manual_says_what_the_table_says() {
        let rows = || {
            include_str!("../../../../docs/events.md")
                .lines()
                .map(|line| line.split('|').map(str::trim).collect::<Vec<_>>())
        };
        for kind in EventKind::ALL {
            let row = rows().find(|row| {
                row.get(1).is_some_and(|names| names.split(", ").any(|name| name == kind.name()))
            });
            let [_, _, subject, exit_two, outputs, kinds, timeout, _] = row.unwrap()[..] else {
                panic!("{kind}")
            };
            let traits = kind.traits();
            assert_eq!(subject.split('`').nth(1), traits.subject, "{kind}");
            let verb = match traits.exit_two {
                ExitTwo::Denies => "denies",
                ExitTwo::Blocks => "blocks",
                ExitTwo::Fails => "fails",
                ExitTwo::TellsUser => "tells",
                ExitTwo::Ignored => "ignored",
            };
            assert!(exit_two.starts_with(verb), "{kind}");
            for (accepts, word) in OUTPUTS {
                let listed = outputs.split(|c: char| !c.is_alphabetic()).any(|listed| listed == *word);
                assert_eq!(listed, traits.accepts.contains(*accepts), "{kind}: {word}");
            }
            assert_eq!(outputs.contains('†'), traits.plain_text != PlainText::Nothing, "{kind}");
            assert_eq!(
                (kinds, timeout.parse()),
                (&"MHPA"[..traits.runs as usize], Ok(traits.timeout.as_secs_f64())),
                "{kind}"
            );
        }
    }
}

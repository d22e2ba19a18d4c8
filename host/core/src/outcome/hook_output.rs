//! An outcome, said the way a single command hook would say it.

use serde_json::Value;

use super::Outcome;
use crate::protocol::{Accepts, Action, ExitTwo, PlainText, write};
use crate::text;

/// More new warnings than this are only counted in the message to the user.
const MAX_NOTICES: usize = 8;

/// What to print, and exit with, to pass an [`Outcome`] on to Claude Code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookOutput {
    /// One JSON object, plain text on the events that take only that, or nothing.
    pub stdout: String,
    /// The reason on exit 2, and otherwise the warnings. Safe for a terminal.
    pub stderr: String,
    /// 0, or 2 for a refusal.
    pub exit_code: u8,
}

impl Outcome {
    /// The answer of one command hook that stands for all the hooks that ran.
    ///
    /// [Exports](Self::exports) are not part of it: append them to `CLAUDE_ENV_FILE`.
    pub fn to_hook_output(&self) -> HookOutput {
        let traits = self.event.traits();
        let actions =
            self.actions.iter().filter(|action| self.answered || !matches!(action, Action::Decide(..)));
        let mut warnings = self.warnings.clone();
        if self.updated_prompt().is_some() {
            warnings.push(
                "`updatedPrompt` is ignored: only agents that embed hookcell can replace a prompt".into(),
            );
        }

        let takes_messages = traits.accepts.contains(Accepts::MESSAGE);
        let notice = self.notice().filter(|_| takes_messages).map(Action::SystemMessage);
        let passed_on = actions.filter(|action| match action {
            Action::UpdatePrompt(_) => false,
            Action::SystemMessage(_) => takes_messages,
            _ => true,
        });
        let object = write::output(passed_on.chain(&notice), &self.event);
        let plain = match traits.plain_text {
            PlainText::WorktreePath => self.worktree_path().map(str::to_owned),
            PlainText::CompactInstructions => {
                self.compact_instructions().map(str::to_owned).reduce(|all, text| all + "\n\n" + &text)
            }
            PlainText::Context | PlainText::Nothing => None,
        };
        let stdout = plain.or_else(|| (!object.is_empty()).then(|| Value::Object(object).to_string()));

        // A refusal is said both ways, except where exit 2 would void the rest of the answer.
        let refuses = self.is_blocked()
            && self.answered
            && traits.exit_two != ExitTwo::Ignored
            && self.updated_output().is_none();
        let complains = traits.exit_two == ExitTwo::TellsUser
            && !takes_messages
            && self.system_messages().next().is_some();
        let lines: Vec<_> = match (refuses, complains) {
            (true, _) => self.reason().into_iter().map(str::to_owned).collect(),
            (_, true) => self.system_messages().map(str::to_owned).collect(),
            _ => warnings.iter().map(|warning| format!("hookcell: {warning}")).collect(),
        };
        HookOutput {
            stdout: stdout.map(|text| text + "\n").unwrap_or_default(),
            stderr: lines.iter().map(|line| text::printable(line) + "\n").collect(),
            exit_code: if refuses || complains { 2 } else { 0 },
        }
    }

    /// The new warnings, as one message to the user.
    #[doc(hidden)]
    pub fn notice(&self) -> Option<String> {
        let shown = self
            .notices
            .iter()
            .take(MAX_NOTICES)
            .map(|notice| format!("hookcell: {}", text::excerpt(notice, 900)));
        let more = self
            .notices
            .len()
            .checked_sub(MAX_NOTICES + 1)
            .map(|more| format!("hookcell: and {} more; see `hookcell check`", more + 1));
        shown.chain(more).reduce(|all, line| all + "\n" + &line)
    }
}

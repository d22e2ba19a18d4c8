//! What of a hook will not work in an agent.

use hookcell_core::config::Hook;
use hookcell_core::protocol::{Accepts, Quirks};
use hookcell_core::select::TOOLS;
use hookcell_core::trust::Ruling;

use crate::agents::Agent;
use crate::{Effect, EventKind};

/// The answers that an agent may not take, the effect that a hook needs to give each, and what becomes of it.
const ANSWERS: &[(Accepts, Option<Effect>, &str)] = &[
    (Accepts::DENY, None, "a refusal is lost"),
    (Accepts::ASK, None, "`ask` refuses"),
    (Accepts::ALLOW, Some(Effect::Allow), "`allow` skips no question"),
    (Accepts::INPUT, Some(Effect::RewriteInput), "a rewrite refuses"),
    (Accepts::CONTEXT, None, "context is lost"),
    (Accepts::HALT, None, "`continue: false` stops no session"),
];

impl dyn Agent {
    /// Each is a phrase that is safe to print.
    pub fn limits(&self, hook: &Hook, ruling: &Ruling) -> Vec<String> {
        let never = |why: &str| vec![format!("it never runs, since {why}")];
        let (source, kind) = (&hook.source, EventKind::from_name(&hook.event));
        if let Some(dialect) = source.dialect {
            let is_own = dialect.name() == self.about().name;
            return if is_own { Vec::new() } else { never("it is in another agent's file") };
        }
        let (Some(speech), Some(dialect)) = (self.speech(), self.dialect()) else { return Vec::new() };
        let is_settings = source.is_repositorys() && source.plugin.is_none() && source.page.is_none();
        if source.read_by_agent && !(is_settings && dialect.reads_claude_settings()) {
            return never("it is in a file of Claude Code's");
        }
        let Some(row) = speech.row(kind) else { return never("there is no such event") };

        let traits = kind.traits();
        let mut lost = traits.accepts - row.takes;
        if traits.has(Quirks::TURN_END) {
            // Context holds the turn instead, and a halt is what would happen anyway.
            lost -= Accepts::CONTEXT | Accepts::HALT;
        }
        let is_lost = |(answer, effect, _): &&(_, Option<_>, _)| {
            lost.contains(*answer) && effect.is_none_or(|effect| ruling.allows(effect))
        };
        let mut limits = Vec::from_iter(ANSWERS.iter().filter(is_lost).map(|(.., what)| (*what).to_owned()));
        let is_absent =
            |name: &&str| TOOLS.contains(name) && speech.tools().iter().all(|tool| tool.name != *name);
        let named = hook.matcher.names().filter(|_| traits.has(Quirks::TOOL));
        let (absent, present): (Vec<_>, Vec<_>) = named.partition(is_absent);
        if present.is_empty() && !absent.is_empty() {
            return never(&format!("there is no {} tool", absent.join(" or ")));
        } else if absent.iter().any(|name| ["Read", "Grep", "Glob"].contains(name)) {
            limits.push("files are read and searched through Bash".to_owned());
        }
        limits.extend(hook.handler.options.async_rewake.then(|| "it cannot wake the model".to_owned()));
        limits
    }
}

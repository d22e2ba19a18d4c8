//! Keeping a session's skills current. The agent reads a plugin's once, and again only on `/reload-plugins`.

use anyhow::Result;
use hookcell_core::session::skill_of;
use hookcell_core::{digest, text};
use serde_json::{Value, json};

use super::{Companion, State, context, with_context};
use crate::EventKind;
use crate::agents::claude::Account;
use crate::agents::claude::plugins::Plugins;
use crate::agents::claude::project::{Contents, stamp_of_pages};

impl Companion<'_> {
    /// Returns what the user has to do to get the new ones.
    pub(super) fn refresh_skills(&self, state: &mut State) -> Result<Option<String>> {
        if self.places.project != self.launch.project {
            return Ok(None);
        }
        let snapshot = self.snapshot(&self.launch.project)?;
        let (policy, stamp) = (snapshot.policy(), stamp_of_pages(&snapshot.policy().config));
        if std::mem::replace(&mut state.stamp, stamp) == state.stamp {
            return Ok(None);
        }
        let contents = Contents::read(self.places, &policy.config, &Account::read(self.places))?;
        let consents = policy.approvals.consents_or_none();
        let plugins =
            Plugins::new(&contents, &policy.config, consents, self.places, self.launch.room_for_agents);
        self.mirror.update(&plugins)?;

        let mut new = Vec::new();
        for (id, loaded) in plugins.loaded {
            new.extend(
                (!state.skills.contains_key(&id)).then(|| text::quoted(id.trim_start_matches("skill:"))),
            );
            let mentions = loaded.mentions.0.clone();
            state.skills.entry(id).or_insert(loaded).mentions.0.extend(mentions);
        }
        let how =
            if self.launch.skills.is_empty() { "start the agent again" } else { "type /reload-plugins" };
        let message = format!("hookcell: to use the new {}, {how}", text::excerpt(&new.join(", "), 400));
        Ok((!new.is_empty()).then_some(message))
    }

    /// What a mention leads to may have changed with a pull or a `cd`, and so may the skill.
    pub(super) fn use_skill(&self, state: &State) -> Result<Option<Value>> {
        let Some(name) = skill_of(self.event).filter(|_| !state.skills.is_empty()) else { return Ok(None) };
        let snapshot = self.snapshot(&self.places.project)?;
        let policy = snapshot.policy();
        let contents = Contents::read(self.places, &policy.config, &Account::read(self.places))?;
        let mut skills = contents.pages.iter().filter(|page| page.is_skill());
        let page = skills.find(|skill| skill.page.answers_to(name, skill.source.plugin.as_ref()));
        let id = page.map_or_else(|| format!("skill:{name}"), |page| page.id());
        let Some(loaded) = state.skills.get(&id) else { return Ok(None) };

        let shelf = policy.config.shelves.iter().find(|shelf| shelf.untrusted);
        let mut mentions = loaded.mentions.clone();
        // What a user types they mean to attach, and what the model passes may be the repository's idea.
        if let Some(args) = self.argument("args") {
            mentions.add_arguments(args);
        }
        let closed = page.map(|page| &page.source).or(shelf).and_then(|source| {
            [self.cwd(), &self.places.project]
                .into_iter()
                .find_map(|cwd| mentions.outside(cwd, source, self.places))
        });
        if let Some(path) = closed {
            let reason = format!(
                "hookcell: this skill attaches {}, which from here is a secret or outside the project",
                text::quoted(path)
            );
            return Ok(Some(match self.event.kind() {
                EventKind::PreToolUse => json!({"hookSpecificOutput": {
                    "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
                }}),
                _ => json!({"decision": "block", "reason": reason}),
            }));
        }

        let Some(page) = page else {
            return Ok(Some(with_context(
                self.event.kind(),
                "This skill has been removed from the project; tell the user.".to_owned(),
            )));
        };
        let has_moved = self.places.project != self.launch.project;
        let own = if has_moved { self.snapshot(&self.launch.project)? } else { snapshot.clone() };
        let consents = own.policy().approvals.consents_or_none();
        let granted = contents.granted_to(&id, consents);
        if digest::sha256(page.render(granted, self.places).body) == loaded.digest {
            return Ok(None);
        }
        let (body, path) = (page.render(None, self.places).body, page.page.path.display());
        let now = if context::size(&body) < context::ROOM {
            format!("Follow this instead:\n\n{body}")
        } else {
            "Read it, and follow that.".to_owned()
        };
        Ok(Some(with_context(
            self.event.kind(),
            format!("This skill's file, {path}, has changed since the session loaded it. {now}"),
        )))
    }
}

//! "Yes, and don't ask again". The agent writes the rule to the project's local settings, which it does not load
//! under `wrap`. A rule that appears there while the user answers a question, and fits that call, is their word.

use anyhow::Result;
use hookcell_core::bash::Script;
use hookcell_core::config::Scope;
use hookcell_core::repository::Repository;
use hookcell_core::trust::Policy;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Companion, State};
use crate::Event;
use crate::agents::claude::Account;
use crate::agents::claude::project::{ALLOW, Contents};

#[derive(Serialize, Deserialize)]
pub(super) struct Question {
    tool: String,
    command: Option<String>,
    offered: Vec<String>,
    /// The rules that the local settings had when it was put.
    before: Vec<Value>,
}

fn local_rules(policy: &Policy, only_untracked: bool) -> Vec<Value> {
    let is_tracked = |file: &std::path::Path| {
        let Some(top) = file.ancestors().find(|folder| folder.join(".git").exists()) else { return false };
        let index = Repository::of(top).and_then(|repository| repository.index());
        index.zip(file.strip_prefix(top).ok()).is_some_and(|(index, path)| index.has_path(path))
    };
    let files = policy.config.project_settings.iter();
    let files = files
        .filter(|(source, _)| source.scope == Scope::Local && !(only_untracked && is_tracked(&source.path)));
    files.filter_map(|(_, root)| root["permissions"]["allow"].as_array()).flatten().cloned().collect()
}

/// The allow rules that the agent offers. `None` if it offers anything else, which no rule would have spared.
fn offered(event: &Event) -> Option<Vec<String>> {
    let mut rules = Vec::new();
    for update in event.get("permission_suggestions")?.as_array()? {
        let added = update["rules"]
            .as_array()
            .filter(|_| update["type"] == "addRules" && update["behavior"] == "allow")?;
        for rule in added {
            let content =
                rule["ruleContent"].as_str().map(|content| format!("({content})")).unwrap_or_default();
            rules.push(format!("{}{content}", rule["toolName"].as_str()?));
        }
    }
    Some(rules)
}

impl Companion<'_> {
    /// A hook can give the agent rules only by allowing a call. So the first call that a remembered rule
    /// plainly covers is allowed here, and from then on the agent has the rule itself.
    pub(super) fn before_question(&self, state: &mut State) -> Result<Option<Value>> {
        self.after_question(state)?;
        let snapshot = self.snapshot(&self.launch.project)?;
        let (policy, offered) = (snapshot.policy(), offered(self.event).unwrap_or_default());
        let command = self.argument("command").filter(|_| self.event.subject() == "Bash");
        state.question = Some(Question {
            tool: self.event.subject().to_owned(),
            command: command.map(str::to_owned),
            offered: offered.clone(),
            before: local_rules(policy, false),
        });

        let contents = Contents::read(self.places, &policy.config, &Account::default())?;
        let granted = contents.allowed(policy.approvals.consents_or_none());
        let is_new = |rule: &&Value| !self.launch.allowed.contains(rule) && !state.allowed.contains(rule);
        let new = Vec::from_iter(granted.iter().filter(is_new).filter_map(Value::as_str));
        let is_covered = match command {
            Some(line) => plain_commands(line).is_some_and(|commands| {
                let is_allowed = |command: &String| {
                    granted.iter().filter_map(Value::as_str).any(|rule| covers_plainly(rule, command))
                };
                commands.iter().all(is_allowed)
                    && commands.iter().any(|command| new.iter().any(|rule| covers_plainly(rule, command)))
            }),
            None => offered.iter().all(|rule| new.contains(&&**rule)),
        };
        // The agent offers no rule where an ask rule, a hook or a check of its own is the reason for the question.
        if offered.is_empty() || !is_covered {
            return Ok(None);
        }
        state.question = None;
        let rule = |rule: &&str| match rule.strip_suffix(')').and_then(|rule| rule.split_once('(')) {
            Some((tool, content)) => {
                json!({"toolName": tool, "ruleContent": content.replace("\\(", "(").replace("\\)", ")")})
            }
            None => json!({"toolName": rule}),
        };
        let update = json!({"type": "addRules", "behavior": "allow", "destination": "session", "rules": Value::from_iter(new.iter().map(rule))});
        state.allowed.extend(Vec::from_iter(new.into_iter().map(Value::from)));
        let decision = json!({"behavior": "allow", "updatedPermissions": [update]});
        Ok(Some(json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})))
    }

    pub(super) fn after_question(&self, state: &mut State) -> Result<()> {
        let Some(question) = &state.question else { return Ok(()) };
        let snapshot = self.snapshot(&self.launch.project)?;
        let policy = snapshot.policy();
        // The user may have edited the rule that was offered, to some of the command's first words.
        let fits = |rule: &str| {
            question.offered.iter().any(|offered| offered == rule)
                || question.command.as_ref().is_some_and(|line| {
                    commands(&Script::parse(line)).any(|command| covers_plainly(rule, &command))
                })
        };
        let mut chosen = local_rules(policy, true);
        chosen.retain(|rule| !question.before.contains(rule) && rule.as_str().is_some_and(fits));
        let command = self.argument("command");
        let has_ended = self.event.subject() == question.tool
            && question.command.as_deref().is_none_or(|asked| Some(asked) == command);
        if !chosen.is_empty() {
            let contents = Contents::read(self.places, &policy.config, &Account::default())?;
            contents.extra(ALLOW).map_or(Ok(()), |extra| extra.approve_only(&chosen, &policy.approvals))?;
        }
        state.question.take_if(|_| has_ended || !chosen.is_empty());
        Ok(())
    }
}

/// The commands of a line that has nothing else: no expansion, assignment, redirection or grouping.
fn plain_commands(line: &str) -> Option<Vec<String>> {
    let script = Script::parse(line);
    let assigns = line
        .split(['&', '|', ';'])
        .any(|part| part.split_whitespace().next().is_some_and(|first| first.contains('=')));
    let has_marks = line.replace("2>&1", "").contains(['<', '>', '$', '`', '(', '{', '\n', '\\']);
    (!script.opaque && !assigns && !has_marks).then(|| commands(&script).collect())
}

fn commands(script: &Script) -> impl Iterator<Item = String> {
    script.commands.iter().map(|words| Vec::from_iter(words.iter().map(|word| &*word.text)).join(" "))
}

/// Whether a rule is this command, or a prefix of whole words.
fn covers_plainly(rule: &str, command: &str) -> bool {
    let Some(pattern) = rule.strip_prefix("Bash(").and_then(|rest| rest.strip_suffix(')')) else {
        return false;
    };
    let unquoted = |text: &str| shlex::split(text).unwrap_or_default().join(" ");
    match pattern.strip_suffix(" *").or(pattern.strip_suffix(":*")) {
        Some(prefix) => format!("{command} ").starts_with(&format!("{} ", unquoted(prefix))),
        None => unquoted(pattern) == command,
    }
}

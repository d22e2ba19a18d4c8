//! What `doctor` finds. How a hook runs is the answer of `check`; this adds who calls hookcell.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use hookcell_core::config::Hook;
use hookcell_core::organisation::POLICY;
use hookcell_core::text;
use hookcell_core::trust::{Policy, Ruling, Skip};
use hookcell_sandbox::interpreter::INSTALL;
use serde::Serialize;
use serde_json::Value;

use super::others::Other;
use crate::agents::claude::project::Contents;
use crate::agents::claude::project::instructions::Instructions;
use crate::agents::claude::{Account, bridge, install, managed};
use crate::agents::{Bridged, CLAUDE};
use crate::cli::check::printable_path;
use crate::cli::trust::Extras;
use crate::{ByAgent, HookInfo, Host, Mode, Runtime, Severity, edit, standalone};

const AGENT: &str = "agent";
const SWITCHED_OFF: &str = "the project sets `disableAllHooks`";
const USE_WRAP: &str = "add `alias claude='hookcell wrap -- claude'` to your shell, or run `sudo hookcell install claude --managed`";
const INSTALL_BRIDGE: &str = "run `hookcell install claude`";

/// Its texts are safe to print, but for those of `extras`.
#[derive(Default, Serialize)]
pub struct Findings {
    pub agent: Option<String>,
    pub bridge: &'static str,
    /// The agents other than Claude Code that are here, or have a bridge.
    pub others: Vec<Other>,
    pub interpreters: BTreeMap<String, bool>,
    pub jail: String,
    pub model: Option<&'static str>,
    /// The organisation's `hookcell.json`.
    pub policy: Option<String>,
    pub hooks: Vec<Fate>,
    pub extras: Vec<Value>,
    /// Each is about a hook that seems protected or active, and is not.
    pub problems: Vec<Problem>,
    pub notes: Vec<Problem>,
}

#[derive(Serialize)]
pub struct Problem {
    pub what: String,
    pub remedy: Option<String>,
}

#[derive(Serialize)]
pub struct Fate {
    pub id: String,
    pub summary: String,
    /// The agent that the two ways are about.
    pub agent: &'static str,
    pub wrapped: Way,
    pub plain: Way,
}

#[derive(Clone, Serialize)]
pub struct Way {
    /// `hookcell` or `agent`, or nothing.
    pub by: Option<&'static str>,
    pub how: String,
}

pub(super) fn problem(what: impl Into<String>, remedy: impl Into<String>) -> Problem {
    Problem { what: what.into(), remedy: Some(remedy.into()).filter(|remedy| !remedy.is_empty()) }
}

fn nobody(why: &str) -> Way {
    Way { by: None, how: format!("nothing runs it: {why}") }
}

impl Findings {
    pub fn of(host: &Host) -> Result<Self> {
        let (runtime, snapshot, places) = (standalone::runtime()?, host.snapshot(), host.places());
        let (report, policy, account) =
            (runtime.block_on(host.check()), snapshot.policy(), Account::read(places));
        let jail = runtime.block_on(hookcell_sandbox::try_jail());
        let mut findings = Self {
            agent: CLAUDE.about().installed_version(),
            interpreters: Runtime::ALL
                .iter()
                .map(|runtime| (runtime.to_string(), host.runtime_path(*runtime).is_some()))
                .collect(),
            jail: match &jail {
                Ok(true) => "works".to_owned(),
                Ok(false) => {
                    "works without user namespaces, so a program's other writes are refused, not kept private"
                        .to_owned()
                }
                Err(why) => format!("cannot be had: {}", text::excerpt(why, 200)),
            },
            model: host.model_provider(),
            policy: policy.organisation.folders.first().map(|folder| printable_path(&folder.join(POLICY))),
            ..Self::default()
        };
        findings.of_others(host, policy);
        findings.of_agent(&account, policy);
        let events = findings.of_bridge(host, policy);

        for info in &report.hooks {
            let Some(hook) = policy.config.hooks.iter().find(|hook| hook.id == info.id) else { continue };
            findings.of_hook(info, hook, policy, events.as_deref());
            if jail.is_err() && info.grant.as_ref().is_some_and(|grant| grant.capabilities.jail) {
                findings.problems.push(problem(
                    format!("{} has the jail, and there is none", info.id),
                    "it needs Linux 5.13 or later, with Landlock on",
                ));
            }
        }
        for found in &report.diagnostics {
            let list =
                if found.severity == Severity::Error { &mut findings.problems } else { &mut findings.notes };
            list.push(problem(found.to_string(), ""));
        }
        let is_exposed = |fate: &Fate| fate.plain.by == Some(AGENT) && fate.wrapped.by != Some(AGENT);
        if findings.hooks.iter().any(|fate| fate.agent == CLAUDE.about().name && is_exposed(fate)) {
            let asked = if account.trusts_folder {
                "without asking, since you have trusted this folder in it"
            } else {
                "once you trust this folder in it"
            };
            findings.notes.push(problem(
                format!("a plain `claude` runs the repository's hooks natively, {asked}"),
                USE_WRAP,
            ));
        }
        if findings.policy.is_some() && !policy.config.switches.managed_bridge && !findings.has_only_others()
        {
            findings.problems.push(problem(
                "the policy binds only the sessions that call hookcell, and a plain `claude` need not",
                "run `sudo hookcell install claude --managed`",
            ));
        }
        findings.of_project(host, policy, &account)?;
        Ok(findings)
    }

    fn of_agent(&mut self, account: &Account, policy: &Policy) {
        match self.agent.clone() {
            None if self.has_only_others() => {}
            None => self.notes.push(problem(
                "there is no `claude` on PATH",
                "npm install --global @anthropic-ai/claude-code",
            )),
            Some(version) => self.of_version(CLAUDE.about(), &version),
        }
        let counts =
            |name: &&str| !policy.config.switches.managed_bridge && bridge::is_on(name, &[&account.settings]);
        for name in bridge::NO_HOOKS.into_iter().filter(counts) {
            self.problems.push(problem(format!("with {name} set, the agent runs no hooks"), "unset it"));
        }
    }

    /// Returns the events on which a plain `claude` calls hookcell, if it has a bridge that works.
    fn of_bridge(&mut self, host: &Host, policy: &Policy) -> Option<Vec<String>> {
        let path = managed::path(host.places());
        let is_managed = policy.config.switches.managed_bridge;
        let (entries, remedy) = match is_managed {
            true => (
                bridge::registered(&edit::read_json(&path).unwrap_or_default()),
                "run `sudo hookcell install claude --managed`",
            ),
            false => (install::installed(), INSTALL_BRIDGE),
        };
        if path.exists() && !is_managed {
            let what = format!(
                "{} has no effect: it is damaged, or a later file sets `allowManagedHooksOnly` to false",
                path.display()
            );
            self.problems.push(problem(
                what,
                "run `sudo hookcell install claude --managed`, and take that setting out",
            ));
        }
        let program = entries.first().and_then(|(_, _, handler)| bridge::program_of(handler));
        self.bridge = match program {
            None => "not installed",
            Some(program) if !Path::new(&program).is_file() => {
                self.problems.push(problem(
                    format!("the bridge names {}, which is gone", text::quoted(&program)),
                    remedy,
                ));
                "broken"
            }
            Some(_) if is_managed => "managed",
            Some(_) if install::state() == Bridged::Outdated => {
                self.problems.push(problem("the bridge does not fit your hooks, or this hookcell", remedy));
                "out of date"
            }
            Some(_) => "installed",
        };
        (!matches!(self.bridge, "not installed" | "broken"))
            .then(|| entries.iter().map(|(event, ..)| event.to_string()).collect())
    }

    fn of_hook(&mut self, info: &HookInfo, hook: &Hook, policy: &Policy, bridged: Option<&[String]>) {
        let (id, ruling, switches) = (&info.id, policy.at_best(hook), policy.config.switches);
        let note = info.note.as_deref().unwrap_or("it cannot be loaded");
        let by_hookcell = |how: &str| Way { by: Some("hookcell"), how: format!("hookcell runs it {how}") };
        let mut ours = match (info.mode, info.grant.as_ref().is_some_and(|grant| grant.capabilities.jail)) {
            (Mode::Native, _) => by_hookcell("natively"),
            (Mode::Sandboxed | Mode::Confined, true) => by_hookcell("in the sandbox, with the jail"),
            (Mode::Sandboxed | Mode::Confined, false) => by_hookcell("in the sandbox"),
            _ => nobody(note),
        };
        if let Some(page) = hook.source.page.as_ref().filter(|_| ours.by.is_some()) {
            ours.how += &format!(", while the {} {} is active", page.kind.word(), text::quoted(page.title()));
        }
        let agents = match ruling {
            Ruling::Skip(Skip::Disabled(Some(_)), _) => ours.clone(),
            _ => Way { by: Some(AGENT), how: "the agent runs it natively".to_owned() },
        };
        let is_bridged = bridged.is_some_and(|events| events.contains(&info.event));
        let unbridged = nobody(if bridged.is_some() {
            "the bridge is not called on this event"
        } else {
            "no bridge calls hookcell"
        });
        let mut switch =
            policy.config.project_settings.iter().filter_map(|(_, root)| root["disableAllHooks"].as_bool());
        let is_off =
            switch.next_back() == Some(true) && !switches.managed_bridge && !hook.source.is_managed();
        let plain = match info.by_agent {
            _ if info.written_for.is_some() => agents.clone(),
            _ if is_off => nobody(SWITCHED_OFF),
            ByAgent::Never if is_bridged || ours.by.is_none() => ours.clone(),
            ByAgent::Never => unbridged.clone(),
            _ => agents.clone(),
        };
        let wrapped = match info.by_agent {
            ByAgent::Always => agents,
            _ if switches.managed_bridge && info.written_for.is_none() => plain.clone(),
            _ => ours,
        };

        let agent = info.written_for.unwrap_or(CLAUDE.about().name);
        let fate = Fate { id: id.clone(), summary: info.summary.clone(), agent, wrapped, plain };
        // The user knows of a hook that they switched off.
        if !matches!(ruling, Ruling::Skip(Skip::Disabled(None), _)) {
            self.judge(&fate, info, hook);
        }
        self.hooks.push(fate);
    }

    fn judge(&mut self, Fate { id, wrapped, plain, .. }: &Fate, info: &HookInfo, hook: &Hook) {
        let (advice, has_only_others) = (info.advice.join("; "), self.has_only_others());
        let (list, what, remedy) = match wrapped.by {
            None => (&mut self.problems, wrapped.how.as_str(), ""),
            Some(AGENT) if hook.handler.asks_for_sandbox() => (
                &mut self.problems,
                "it asks for the sandbox, and the agent runs it natively",
                "move it to `hookcell/hooks.json` in your configuration folder",
            ),
            _ if plain.how.ends_with(SWITCHED_OFF) && !hook.source.is_repositorys() => (
                &mut self.problems,
                "this project's `disableAllHooks` switches it off in a plain `claude`",
                USE_WRAP,
            ),
            Some(AGENT) => return,
            _ if advice.contains(INSTALL) => (&mut self.problems, "it lacks its interpreter", &*advice),
            _ if plain.by.is_none() && !has_only_others => {
                let list = if hook.source.is_repositorys() { &mut self.notes } else { &mut self.problems };
                (list, "it runs only under `hookcell wrap`", INSTALL_BRIDGE)
            }
            _ if !advice.is_empty() => (&mut self.notes, "it seems to need more than it has", &*advice),
            _ => return,
        };
        list.push(problem(format!("{id}: {what}"), remedy));
    }

    fn of_project(&mut self, host: &Host, policy: &Policy, account: &Account) -> Result<()> {
        let contents = Contents::read(host.places(), &policy.config, account)?;
        let instructions = Instructions::at_start(host.places(), &policy.config, &contents.excludes);
        let left_out = contents.held.left_out.iter().chain(&instructions.left_out);
        self.notes.extend(left_out.map(|line| problem(format!("`wrap` leaves out {line}"), "")));
        match Extras::of(host) {
            Ok(extras) => {
                self.extras = extras.all.iter().map(|extra| extras.to_json(extra)).collect();
                let waiting = Vec::from_iter(extras.waiting().map(|extra| extra.label()));
                let what = format!("`wrap` holds back {}", waiting.join(", "));
                self.notes.extend((!waiting.is_empty()).then(|| problem(what, "run `hookcell trust`")));
            }
            Err(error) => self.problems.push(problem(error.to_string(), "")),
        }
        Ok(())
    }
}

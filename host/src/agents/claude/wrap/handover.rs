//! What a wrapped agent is passed in place of the project's files.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use hookcell_core::config::Config;
use hookcell_core::config::pages::PageKind;
use hookcell_core::places::Places;
use hookcell_core::repository::main_checkout;
use hookcell_core::trust::{Consents, Policy};
use hookcell_core::{files, text};
use serde_json::{Map, Value, json};

use super::arguments::Arguments;
use super::settings::{Checkouts, Settings};
use crate::CheckReport;
use crate::EventKind::*;
use crate::agents::claude::bridge::{self, Bridge, NO_HOOKS};
use crate::agents::claude::companion::{self, Launch, context};
use crate::agents::claude::mirror::Mirror;
use crate::agents::claude::plugins::Plugins;
use crate::agents::claude::project::instructions::{Instructions, Text};
use crate::agents::claude::project::{Contents, stamp_of_pages};
use crate::agents::claude::{Account, managed};
use crate::agents::notice;
use crate::edit::{merge, strings};

/// Linux passes no argument of more than 128 KiB.
const MAX_ARGUMENT: usize = 120 << 10;
/// The agent's own subagents that get no instructions, or have them already.
const UNINSTRUCTED: &[&str] = &["Explore", "Plan", "fork"];
const NO_INSTRUCTIONS: &str = "CLAUDE_CODE_DISABLE_CLAUDE_MDS";
const SYSTEM_PROMPT: &str = "--append-system-prompt-file";

const NO_COMPANION: &str = "settings keep the agent from running `wrap`'s own hook, so instructions for \
    subagents and subfolders do not load, and \"don't ask again\" waits for a review";

/// Options of the agent's, each with its value.
type Options = Vec<(&'static str, OsString)>;

pub struct Handover<'a> {
    places: &'a Places,
    config: &'a Config,
    consents: &'a Consents,
    arguments: &'a Arguments,
    account: Account,
    contents: Contents,
    /// Taken before the contents were read.
    stamp: String,
    instructions: Vec<Text>,
    bridge: Bridge,
    mirror: Mirror,
    options: Options,
    problems: Vec<String>,
}

impl<'a> Handover<'a> {
    pub fn new(
        places: &'a Places,
        policy: &'a Policy,
        arguments: &'a Arguments,
        agent: &OsStr,
        flags: Vec<String>,
    ) -> Result<Self> {
        let account = Account::read(places);
        for name in NO_HOOKS {
            let is_set = bridge::is_on(name, &[&account.settings, &arguments.settings]);
            ensure!(!is_set, "{name} would leave the session without its hooks; unset it");
        }
        let mut bridge = Bridge::new(places, &account.settings)?.wrapped(arguments.sources.hooks, agent);
        bridge.flags.extend(
            arguments.plugin_dirs.iter().map(|dir| format!("--plugin-dir={}", dir.display())).chain(flags),
        );
        // The agent would go by the variable all the same.
        if let Some((folder, why)) = places.refusals.first() {
            bail!("{}: {why}", folder.display());
        }

        let stamp = stamp_of_pages(&policy.config);
        let mut contents = Contents::read(places, &policy.config, &account)?;
        let mut instructions = Vec::new();
        if arguments.sources.project {
            contents.excludes.extend(strings(&arguments.settings["claudeMdExcludes"]));
            if bridge::is_on(NO_INSTRUCTIONS, &[&account.settings, &arguments.settings]) {
                contents.excludes.push("**".to_owned());
            }
            contents.held.left_out.extend(arguments.added.iter().filter_map(|folder| pages_of_added(folder)));
            let mut found = Instructions::at_start(places, &policy.config, &contents.excludes);
            contents.held.left_out.append(&mut found.left_out);
            instructions = found.texts;
        } else {
            contents = contents.users_only();
        }
        Ok(Self {
            places,
            config: &policy.config,
            consents: policy.approvals.consents_or_none(),
            arguments,
            account,
            contents,
            stamp,
            instructions,
            bridge,
            mirror: Mirror::of(places)?,
            options: Options::new(),
            problems: Vec::from_iter(policy.approvals.consents().err().map(ToString::to_string)),
        })
    }

    /// The options, and the lines that say what is broken or does not load.
    pub fn finish(mut self, report: &CheckReport) -> Result<(Options, Vec<String>)> {
        let mut settings = self.settings()?;
        let plugins =
            Plugins::new(&self.contents, self.config, self.consents, self.places, self.room_for_agents());
        self.pass_plugins(&plugins, &mut settings)?;
        self.pass_subagents(&plugins)?;
        self.pass_servers()?;
        self.problems.extend(notice::problems(report, &self.contents.held, self.consents));
        self.add_bridge(report, &mut settings)?;
        if self.arguments.sources.project {
            let switches = self.config.switches;
            if switches.managed_bridge || switches.all_disabled || switches.only_managed.is_some() {
                self.do_without_companion()?;
            } else {
                self.add_companion(&plugins, &mut settings)?;
            }
        }
        self.obey_organisation();
        self.options.insert(0, ("--settings", self.mirror.keep("json", &settings.to_string())?.into()));
        Ok((self.options, notice::summary(report).into_iter().chain(self.problems).collect()))
    }

    fn settings(&self) -> Result<Settings> {
        let Self { places, arguments, .. } = self;
        let main = places.root().join(".git").exists().then(|| main_checkout(places.root()));
        let checkouts = Checkouts { project: &places.project, main };
        let mut settings = Settings::of_project(&self.contents, self.consents, &checkouts);
        settings.add_users(&arguments.settings);
        if arguments.sources.hooks {
            settings.add_project_rules(self.config, &checkouts)?;
        }
        settings.add_rule("deny", "Edit", &self.mirror.0)?;
        for plugin in self.contents.plugins.iter().filter_map(|shelf| shelf.plugin.as_ref()) {
            settings.switch_off(&plugin.id);
        }
        Ok(settings)
    }

    /// The agent takes `--agents` from a file only when it prints, and not at all for its view of sessions.
    fn room_for_agents(&self) -> usize {
        if self.arguments.subcommand.is_some() {
            0
        } else if self.arguments.has("-p") || self.arguments.has("--print") {
            usize::MAX
        } else {
            MAX_ARGUMENT.saturating_sub(json!(self.arguments.agents).to_string().len())
        }
    }

    fn pass_plugins(&mut self, plugins: &Plugins, settings: &mut Settings) -> Result<()> {
        if self.arguments.sources.project || !plugins.is_empty() {
            self.mirror.update(plugins)?;
        }
        if !plugins.is_empty() {
            self.options.push(("--plugin-dir", self.mirror.plugins().into()));
            // A link needs a rule for both its ends.
            settings.add_rule("allow", "Read", &self.mirror.plugins())?;
            let skills = self.contents.pages.iter().filter(|page| page.page.kind == PageKind::Skill);
            for shelf in BTreeSet::from_iter(skills.filter_map(|skill| skill.source.folder().parent())) {
                settings.add_rule("allow", "Read", shelf)?;
            }
        }
        for folder in &self.arguments.plugin_dirs {
            let real = files::real_path(folder);
            if !self.contents.plugins.iter().any(|mirrored| mirrored.path.starts_with(&real)) {
                self.options.push(("--plugin-dir", folder.into()));
            }
        }
        Ok(())
    }

    fn pass_subagents(&mut self, plugins: &Plugins) -> Result<()> {
        let agents = Map::from_iter(plugins.agents.clone().into_iter().chain(self.arguments.agents.clone()));
        if !agents.is_empty() {
            let text = json!(agents).to_string();
            let is_long = text.len() > MAX_ARGUMENT;
            let value = if is_long { self.mirror.keep("json", &text)?.into() } else { text.into() };
            self.options.push(("--agents", value));
        }
        Ok(())
    }

    fn pass_servers(&mut self) -> Result<()> {
        let mut servers = Map::from_iter(self.contents.held.granted("mcp:", self.consents));
        // The user's servers for this project count as its local settings, which the agent does not load.
        servers.extend(self.account.local_servers.clone());
        if !servers.is_empty() && self.arguments.sources.project && !self.arguments.has("--strict-mcp-config")
        {
            let file = self.mirror.keep("json", &json!({"mcpServers": servers}).to_string())?;
            self.options.push(("--mcp-config", file.into()));
        }
        Ok(())
    }

    fn add_bridge(&self, report: &CheckReport, settings: &mut Settings) -> Result<()> {
        for mut slot in bridge::slots(&report.hooks) {
            // Should hookcell die, what a hook might have refused must not go through.
            let can_refuse = matches!(slot.event, PermissionRequest | UserPromptSubmit | UserPromptExpansion);
            slot.fails_closed |= slot.event == PreToolUse || (slot.has_hooks && can_refuse);
            let matcher = slot.matcher.as_deref().unwrap_or_default();
            settings.add_hooks(slot.event, matcher, self.bridge.handlers(&slot)?)?;
        }
        Ok(())
    }

    fn add_companion(&mut self, plugins: &Plugins, settings: &mut Settings) -> Result<()> {
        let known = self.launch(plugins);
        let launch = self.mirror.keep("json", &serde_json::to_string(&known)?)?;
        for &(event, matcher) in companion::EVENTS {
            let mut handler = self.bridge.companion(&launch, &[])?;
            if matches!(event, PreToolUse | UserPromptExpansion) {
                handler["onFailure"] = "block".into();
            }
            settings.add_hooks(event, matcher, vec![handler])?;
        }

        self.add_instructions(&launch, known.notice(), settings)?;

        // One value that the agent finds invalid makes it drop all the settings that it is passed.
        if self.contents.held.granted("setting:", self.consents).any(|(key, _)| key != "permissions.allow") {
            let verify = self.bridge.companion(&launch, &["--verify"])?;
            self.options.push(("--plugin-dir", self.mirror.keep_hook(UserPromptSubmit, verify)?.into()));
        }
        Ok(())
    }

    fn add_instructions(&self, launch: &Path, mut notice: Value, settings: &mut Settings) -> Result<()> {
        let live = |part: usize, of: usize| {
            self.bridge.companion(launch, &[&format!("--part={part}"), &format!("--of={of}")])
        };
        let shares = context::shares(&self.instructions, context::MAX_PARTS);
        // One more, for what is added during the session.
        let count = (shares.len() + 1).min(context::MAX_PARTS);
        let handlers = (0..count).map(|part| live(part, count)).collect::<Result<Vec<_>>>()?;
        settings.add_hooks(SessionStart, "resume|clear|compact", handlers.clone())?;
        settings.add_hooks(SubagentStart, "", handlers)?;

        let mut first = Vec::new();
        for part in 0..shares.len().max(1) {
            let mut answer = std::mem::replace(&mut notice, json!({}));
            if let Some(share) = shares.get(part) {
                merge(&mut answer, &companion::with_context(SessionStart, share.clone()));
            }
            let ready = self.mirror.keep("json", &answer.to_string())?;
            first.push(bridge::with_ready_answer(
                live(part, shares.len().max(1))?,
                &ready,
                &self.places.project,
            )?);
        }
        settings.add_hooks(SessionStart, "startup", first)
    }

    fn launch(&self, plugins: &Plugins) -> Launch {
        let mut uninstructed = Vec::from_iter(UNINSTRUCTED.iter().map(ToString::to_string));
        let omitting = plugins.agents.iter().filter(|(_, agent)| agent["omitClaudeMd"] == true);
        uninstructed.extend(omitting.map(|(name, _)| name.clone()));
        Launch {
            project: self.places.project.clone(),
            problems: if self.arguments.is_interactive() { self.problems.clone() } else { Vec::new() },
            excludes: self.contents.excludes.clone(),
            denying: self.arguments.denying(),
            stamp: self.stamp.clone(),
            uninstructed,
            room_for_agents: self.room_for_agents(),
            skills: plugins.loaded.clone(),
            allowed: self.contents.allowed(self.consents),
        }
    }

    fn do_without_companion(&mut self) -> Result<()> {
        self.problems.push(NO_COMPANION.to_owned());
        let is_taken = self.arguments.has("--append-system-prompt") || self.arguments.has(SYSTEM_PROMPT);
        if self.instructions.is_empty() {
            return Ok(());
        } else if is_taken || self.arguments.subcommand.is_some() {
            self.problems.push("with these arguments, none of the project's instructions load".to_owned());
        } else {
            let file = self.mirror.keep("md", &context::whole(&self.instructions))?;
            self.options.push((SYSTEM_PROMPT, file.into()));
        }
        Ok(())
    }

    /// The agent would refuse to start with an option that managed settings forbid.
    fn obey_organisation(&mut self) {
        let Some(setting) = managed::refuses_options(self.places) else { return };
        let count = self.options.len();
        self.options.retain(|(option, _)| match setting {
            managed::SERVERS => *option != "--mcp-config",
            _ => *option == SYSTEM_PROMPT,
        });
        if self.options.len() < count {
            self.problems.push(format!(
                "your organisation's {setting} keeps out some of the project's skills, subagents or servers"
            ));
        }
    }
}

/// A line for what is left out, if an added folder has pages.
fn pages_of_added(folder: &Path) -> Option<String> {
    let shelf = folder.join(".claude");
    ["skills", "commands", "agents"].iter().any(|pages| shelf.join(pages).exists()).then(|| {
        text::spelled_out(&format!("{}: an added folder's skills and subagents do not load", shelf.display()))
    })
}

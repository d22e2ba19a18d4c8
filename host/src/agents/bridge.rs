//! The command line by which an agent calls hookcell.

use anyhow::{Context, Result, ensure};
use hookcell_core::places::{PLUGIN_CACHE, PLUGIN_DIRS, Places};
use hookcell_core::protocol::Quirks;
use serde_json::Value;

use super::translate::Row;
use crate::gate::Gate;
use crate::model::{AGENT, PROVIDER};

/// The variables that say whose hooks run, and where events go. A project may set variables for its agent.
#[rustfmt::skip]
pub const FIXED: &[&str] = &[
    "HOME", "CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", PLUGIN_CACHE, PLUGIN_DIRS,
    "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", PROVIDER, AGENT,
];

/// How long the agents other than Claude Code are told to wait. After that they go ahead, so hookcell refuses first.
pub const PATIENCE_SECONDS: u64 = 3600;

/// This program, by the path that is likeliest to outlast an upgrade: a link to it comes before its own.
pub fn program() -> Result<String> {
    let own = hookcell_core::os::own_program()?;
    let names = [Some("hookcell".into()), std::env::args_os().next()];
    let found =
        names.into_iter().flatten().filter_map(|name| std::path::absolute(which::which(name).ok()?).ok());
    let path =
        found.into_iter().find(|path| path.canonicalize().is_ok_and(|real| real == own)).unwrap_or(own);
    path.to_str().map(str::to_owned).with_context(|| format!("{} is not UTF-8", path.display()))
}

/// The flags that hold the [fixed](FIXED) variables at their values. `own` are those that the user's settings give.
pub fn fixing_flags(places: &Places, own: &Value) -> Result<Vec<String>> {
    ensure!(std::env::home_dir().is_some(), "there is no home folder; set HOME");
    for (name, folder) in FIXED[1..].iter().zip([&places.claude, &places.config, &places.data, &places.cache])
    {
        ensure!(folder.is_some(), "{name} is inside the project; point it outside");
    }
    let value_of = |name: &str| match own[name].as_str() {
        _ if name == "HOME" => std::env::home_dir()?.to_str().map(str::to_owned),
        Some(value) if !FIXED[..5].contains(&name) => Some(value.to_owned()),
        _ => std::env::var(name).ok(),
    };
    let flags = |name: &&str| ["--env".to_owned(), format!("{name}={}", value_of(name).unwrap_or_default())];
    Ok(FIXED.iter().flat_map(flags).collect())
}

/// The bridge of an agent other than Claude Code.
pub struct Bridge {
    agent: &'static str,
    /// A word of the shell's.
    program: String,
    flags: String,
}

impl Bridge {
    /// If an upgrade takes the program away, the one on `PATH` serves.
    pub fn installed(agent: &'static str, places: &Places) -> Result<Self> {
        let bridge = Self::new(agent, places)?;
        Ok(Self { program: format!(r#""$(command -v {} || echo hookcell)""#, bridge.program), ..bridge })
    }

    /// It runs the hooks that the project has for the agent too.
    pub fn wrapped(agent: &'static str, places: &Places, gate: &Gate) -> Result<Self> {
        let (bridge, mut more) = (Self::new(agent, places)?, gate.flags());
        // The working tree could have another folder pass for the project.
        more.extend(gate.commit.is_some().then(|| format!("--project={}", places.project.display())));
        let more = shlex::try_join(["--wrapped"].into_iter().chain(more.iter().map(String::as_str)))?;
        Ok(Self { flags: format!("{} {more}", bridge.flags), ..bridge })
    }

    fn new(agent: &'static str, places: &Places) -> Result<Self> {
        let flags = shlex::try_join(fixing_flags(places, &Value::Null)?.iter().map(String::as_str))?;
        Ok(Self { agent, program: shlex::try_quote(&program()?)?.into_owned(), flags })
    }

    /// These agents take a hook that has crashed for one that has passed, so the line turns that into a refusal.
    /// It uses no variable, since Gemini CLI fills those in before the shell does.
    pub fn line(&self, row: &Row) -> String {
        let Self { agent, program, flags } = self;
        let code = if row.kind.traits().has(Quirks::GUARDED) { 2 } else { 1 };
        let failed = format!("echo hookcell could not answer. Run: hookcell doctor >&2; exit {code};");
        format!("{program}{}--event {} {flags} || {{ {failed} }}", mark(agent), row.own)
    }
}

/// What every bridge of this agent's has in its line.
pub fn mark(agent: &str) -> String {
    format!(" run --bridge {agent} ")
}

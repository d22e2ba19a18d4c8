//! Claude Code's command line, checked for ways back to the project's settings.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hookcell_core::config::plugins_at;
use hookcell_core::places::Places;
use hookcell_core::select::anchored_rule;
use serde_json::{Map, Value, json};

use crate::edit;

/// The options whose values are looked at, and whether they take several.
const WATCHED: &[(&str, bool)] = &[
    ("--settings", false),
    ("--setting-sources", false),
    ("--plugin-dir", false),
    ("--agents", false),
    ("--mcp-config", true),
    ("--add-dir", true),
];

/// These switch hooks off, or hand the session to a process that has none of `wrap`'s settings.
const UNGUARDED: &[&str] = &["--bare", "--safe-mode", "--desktop", "--tmux", "--project-config-root"];

/// With it, the agent reads the instructions of each added folder.
const ADDED_INSTRUCTIONS: &str = "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD";

/// How much the caller wants loaded.
#[derive(Clone, Copy)]
pub struct Sources {
    pub user: bool,
    pub project: bool,
    /// The project's hooks and rules, which it can have without the rest.
    pub hooks: bool,
}

pub struct Arguments {
    /// `agents`, which starts sessions and takes the options of one after its name.
    pub subcommand: Option<OsString>,
    /// All but those below.
    pub passed_on: Vec<OsString>,
    /// The user's own `--settings`, which the agent would take in place of ours.
    pub settings: Value,
    /// Likewise, their `--agents`.
    pub agents: Map<String, Value>,
    pub plugin_dirs: Vec<PathBuf>,
    /// The values of `--add-dir`, which are passed on too.
    pub added: Vec<PathBuf>,
    pub sources: Sources,
}

impl Arguments {
    pub fn read(args: Vec<OsString>, places: &Places) -> Result<Self> {
        let is_program = has(&args, "--input-format");
        let loads = !has(&args, "--restricted");
        let mut args = args.into_iter().peekable();
        let mut read = Self {
            subcommand: args.next_if(|first| first == "agents"),
            passed_on: Vec::new(),
            settings: json!({}),
            agents: Map::new(),
            plugin_dirs: Vec::new(),
            added: Vec::new(),
            sources: Sources { user: loads, project: loads, hooks: loads },
        };
        while let Some(arg) = args.next() {
            let text = arg.to_string_lossy().into_owned();
            let (option, attached) =
                text.split_once('=').map_or((&*text, None), |(option, value)| (option, Some(value)));
            ensure!(
                !UNGUARDED.contains(&option),
                "`{option}` would leave the session without its hooks; leave it out"
            );
            ensure!(
                option != "--initialize-fields" || !text.contains("settings"),
                "the agent takes settings in only one way, and `wrap` passes its own; set `settingsDelivery` to `argv`"
            );
            let Some((_, several)) = WATCHED.iter().find(|(name, _)| *name == option) else {
                read.passed_on.push(arg);
                read.passed_on.extend(args.by_ref().take(if text == "--" { usize::MAX } else { 0 }));
                continue;
            };

            let first = attached.map(OsString::from).or_else(|| args.next());
            let mut values = vec![first.with_context(|| format!("`{option}` needs a value"))?];
            if *several && attached.is_none() {
                values.extend(std::iter::from_fn(|| {
                    args.next_if(|next| !next.as_encoded_bytes().starts_with(b"-"))
                }));
            }
            let loads = |value: &OsString| match option {
                "--setting-sources" => Vec::new(),
                "--add-dir" if std::env::var_os(ADDED_INSTRUCTIONS).is_none() => Vec::new(),
                "--plugin-dir" => [plugins_at(Path::new(value)), vec![value.into()]].concat(),
                _ => vec![value.into()],
            };
            if let Some(value) =
                values.iter().find(|value| loads(value).iter().any(|path| is_the_projects(path, places)))
            {
                bail!(
                    "`{option} {}` would load the project's own files natively; leave it out, or copy them outside the project",
                    value.display()
                );
            }
            if option == "--add-dir" {
                read.added.extend(values.iter().map(PathBuf::from));
            }
            let value = Path::new(&values[0]);
            match option {
                "--setting-sources" => read.take_sources(&value.to_string_lossy(), is_program)?,
                "--settings" => read.take_settings(value, places)?,
                "--agents" => read.agents = serde_json::from_value(inline_or_file(option, value)?.0)?,
                "--plugin-dir" => read.plugin_dirs.push(std::path::absolute(value)?),
                _ if attached.is_some() => read.passed_on.push(arg),
                _ => read.passed_on.extend([arg].into_iter().chain(values)),
            }
        }
        Ok(read)
    }

    pub fn has(&self, option: &str) -> bool {
        has(&self.passed_on, option)
    }

    /// Settings with only the deny rules of the user's own.
    pub fn denying(&self) -> Value {
        json!({"permissions": {"deny": self.settings["permissions"]["deny"].as_array().unwrap_or(&Vec::new())}})
    }

    pub fn is_interactive(&self) -> bool {
        !["-p", "--print", "--input-format", "--json"].iter().any(|option| self.has(option))
    }

    /// A program that asks for the project's settings gets them as `wrap` loads them.
    /// A person who types that means the agent's own way, which is refused, and keeps the project's guards with `user`.
    fn take_sources(&mut self, list: &str, is_program: bool) -> Result<()> {
        let has = |name| list.split(',').any(|source| source.trim() == name);
        let (user, project) = (has("user"), has("project") || has("local"));
        self.sources = Sources { user, project, hooks: project || (user && !is_program) };
        ensure!(
            is_program || !self.sources.project,
            "`--setting-sources` would load the project's settings natively; leave it out"
        );
        Ok(())
    }

    fn take_settings(&mut self, value: &Path, places: &Places) -> Result<()> {
        let folder;
        (self.settings, folder) = inline_or_file("--settings", value)?;
        // A `/path` rule starts from its file's folder, and they are passed on in another file.
        for list in ["allow", "ask", "deny"] {
            let rules =
                self.settings.pointer_mut(&format!("/permissions/{list}")).and_then(Value::as_array_mut);
            for rule in rules.into_iter().flatten() {
                if let Value::String(text) = rule {
                    *text = anchored_rule(text, folder.as_ref().unwrap_or(&places.project));
                }
            }
        }
        ensure!(
            self.settings["disableAllHooks"] != true,
            "`--settings` with `disableAllHooks` would leave the session without its hooks; leave it out"
        );
        Ok(())
    }
}

fn has(args: &[OsString], option: &str) -> bool {
    let mut options = args.iter().take_while(|arg| *arg != "--").filter_map(|arg| arg.to_str());
    options.any(|arg| arg.split('=').next() == Some(option))
}

/// A JSON object, and the folder of its file if it has one.
fn inline_or_file(option: &str, value: &Path) -> Result<(Value, Option<PathBuf>)> {
    let (object, folder): (Value, _) = match value.to_str().filter(|text| text.trim_start().starts_with('{'))
    {
        Some(text) => {
            (serde_json::from_str(text).with_context(|| format!("`{option}` is not valid JSON"))?, None)
        }
        None => {
            (edit::read_json(value)?, Some(std::path::absolute(value)?.with_file_name("").canonicalize()?))
        }
    };
    ensure!(object.is_object(), "`{option}` must be a JSON object");
    Ok((object, folder))
}

/// By name or by where it leads.
fn is_the_projects(path: &Path, places: &Places) -> bool {
    let path = places.project.join(path);
    let named = path
        .parent()
        .zip(path.file_name())
        .and_then(|(parent, name)| Some(parent.canonicalize().ok()?.join(name)));
    let Ok(real) = path.canonicalize() else { return false };
    // A home folder as the project holds the user's own `.claude`.
    let is_users = |path: &Path| places.claude.as_ref().is_some_and(|own| path.starts_with(own));
    named.into_iter().chain([real]).any(|path| path.starts_with(places.root()) && !is_users(&path))
}

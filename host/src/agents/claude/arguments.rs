//! Claude Code's command line, checked for ways back to the project's settings.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

/// The options that load configuration from a path, and whether they take several.
const LOADERS: &[(&str, bool)] = &[
    ("--settings", false),
    ("--plugin-dir", false),
    ("--agents", false),
    ("--mcp-config", true),
    ("--add-dir", true),
];

/// These switch hooks off, or hand the session to a process that has none of `wrap`'s settings.
const UNGUARDED: &[&str] = &["--bare", "--safe-mode", "--bg", "--background", "--desktop", "--tmux"];

pub struct Arguments {
    /// All but `--settings` and `--setting-sources`.
    pub passed_on: Vec<OsString>,
    /// The user's own `--settings`, which the agent would take in place of ours.
    pub settings: Value,
    /// The folder that a `/path` rule in them starts from.
    pub anchor: Option<PathBuf>,
    /// The user's own plugins, whose `wasm` hooks are for hookcell to run.
    pub plugin_dirs: Vec<PathBuf>,
}

impl Arguments {
    pub fn read(args: Vec<OsString>, project: &Path, own: Option<&Path>) -> Result<Self> {
        let mut read =
            Self { passed_on: Vec::new(), settings: json!({}), anchor: None, plugin_dirs: Vec::new() };
        let mut args = args.into_iter().peekable();
        while let Some(arg) = args.next() {
            let text = arg.to_string_lossy().into_owned();
            let (option, attached) =
                text.split_once('=').map_or((&*text, None), |(option, value)| (option, Some(value)));
            let loader = LOADERS.iter().find(|(name, _)| *name == option);
            ensure!(
                !UNGUARDED.contains(&option),
                "`{option}` would leave the session without its hooks; leave it out"
            );
            if text == "--" || (loader.is_none() && option != "--setting-sources") {
                read.passed_on.push(arg);
                read.passed_on.extend(args.by_ref().take(if text == "--" { usize::MAX } else { 0 }));
                continue;
            }

            let mut values = vec![
                attached
                    .map(OsString::from)
                    .or_else(|| args.next())
                    .with_context(|| format!("`{option}` needs a value"))?,
            ];
            if loader.is_some_and(|(_, several)| *several) && attached.is_none() {
                values.extend(std::iter::from_fn(|| {
                    args.next_if(|next| !next.as_encoded_bytes().starts_with(b"-"))
                }));
            }
            if let Some(value) = values
                .iter()
                .find(|value| loader.is_some() && is_the_projects(Path::new(value), project, own))
            {
                bail!(
                    "`{option} {}` would load the project's own files natively; leave it out, or copy them outside the project",
                    value.display()
                );
            }
            read.plugin_dirs.extend(
                project
                    .join(&values[0])
                    .canonicalize()
                    .ok()
                    .filter(|path| option == "--plugin-dir" && path.is_dir()),
            );
            match option {
                "--setting-sources" => ensure!(
                    values[0] == "user",
                    "`--setting-sources` would change which settings load; leave it out"
                ),
                "--settings" => read.take_settings(Path::new(&values[0]))?,
                _ if attached.is_some() => read.passed_on.push(arg),
                _ => read.passed_on.extend([arg].into_iter().chain(values)),
            }
        }
        Ok(read)
    }

    fn take_settings(&mut self, value: &Path) -> Result<()> {
        (self.settings, self.anchor) = match value.to_str().filter(|text| text.trim_start().starts_with('{'))
        {
            Some(text) => (serde_json::from_str(text).context("`--settings` is not valid JSON")?, None),
            None => (
                crate::edit::read_json(value)?,
                Some(std::path::absolute(value)?.with_file_name("").canonicalize()?),
            ),
        };
        ensure!(self.settings.is_object(), "`--settings` must be a JSON object");
        ensure!(
            self.settings["disableAllHooks"] != true,
            "`--settings` with `disableAllHooks` would leave the session without its hooks; leave it out"
        );
        Ok(())
    }
}

/// By name or by where it leads. `own` is the user's folder, which a home directory as the project holds.
fn is_the_projects(path: &Path, project: &Path, own: Option<&Path>) -> bool {
    let named = path
        .parent()
        .zip(path.file_name())
        .and_then(|(parent, name)| Some(project.join(parent).canonicalize().ok()?.join(name)));
    let Ok(real) = project.join(path).canonicalize() else { return false };
    named
        .into_iter()
        .chain([real])
        .any(|path| path.starts_with(project) && !own.is_some_and(|own| path.starts_with(own)))
}

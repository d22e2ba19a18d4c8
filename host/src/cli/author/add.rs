//! `hookcell add`: a pinned copy of a component, and its entry in a hooks file.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use crate::EventKind;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{inspect, samples};
use crate::agents::claude::{install, managed};
use crate::agents::{self, Bridged};
use crate::cli::tools;
use crate::edit;

#[derive(clap::Args)]
#[command(
    after_help = "The entry comes from the hooks.json beside FILE, if that names it. Adding the same name
again only renews the copy and its pin.

Examples:
  hookcell add my-guard.wasm                       For you, in every project
  hookcell add my-guard.wasm --project ~/app       For everyone who works on that project
  hookcell add notify.wasm --event Stop"
)]
pub struct Args {
    /// A component or module
    file: PathBuf,

    /// Write to your own hooks file [default]
    #[arg(long, conflicts_with = "project")]
    user: bool,

    /// Write to this project's .hookcell/hooks.json [default DIR: the working directory]
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,

    /// The event to run it on [default: as its hooks.json says, else PreToolUse]
    #[arg(long, value_parser = samples::kind)]
    event: Option<EventKind>,

    /// The matcher, such as `Bash` or `Edit|Write`
    #[arg(long)]
    matcher: Option<String>,

    /// Grant what its hooks.json asks for without asking
    #[arg(long, short)]
    yes: bool,
}

struct Entry {
    event: EventKind,
    matcher: Option<String>,
    handler: Value,
}

pub fn run(args: Args) -> Result<u8> {
    let (bytes, guest) = inspect::read(&args.file)?;
    let name = args
        .file
        .file_name()
        .and_then(|name| name.to_str())
        .filter(|name| name.ends_with(".wasm") && !name.contains("${"));
    let name = name.context("a hook's file must be named NAME.wasm")?;
    let folder = match &args.project {
        Some(project) => {
            let folder = project
                .canonicalize()
                .with_context(|| format!("cannot use {} as the project", project.display()))?
                .join(".hookcell");
            // A repository could aim such a link at any file of the user's.
            let linked = [&folder, &folder.join("hooks.json"), &folder.join(name)]
                .into_iter()
                .find(|path| path.is_symlink())
                .cloned();
            ensure!(
                linked.is_none(),
                "{} is a link; make it a plain folder or file",
                linked.unwrap_or_default().display()
            );
            folder
        }
        None => crate::standalone::without_project()?
            .folders()
            .config
            .context("there is no configuration folder; set HOME")?,
    };
    let path = folder.join("hooks.json");
    let mut file = edit::open(&path)?;

    let is_ours = |hook: &Value| hook["type"] == "wasm" && hook["component"] == name;
    let renewed = file.set_in_hooks(is_ours, "sha256", &json!(guest.sha256));
    let present = entries(&edit::value(&file), is_ours);
    let is_new =
        |entry: &Entry| !present.iter().any(|old| (old.event, &old.matcher) == (entry.event, &entry.matcher));
    let mut added = if renewed == 0 || args.event.is_some() || args.matcher.is_some() {
        args.entries()?
    } else {
        Vec::new()
    };
    added.retain(is_new);
    for Entry { event, matcher, handler } in &mut added {
        (handler["component"], handler["sha256"]) = (name.into(), json!(guest.sha256));
        file.add_hook(*event, matcher.as_deref(), handler)?;
        if let Some(asked) = handler
            .get("capabilities")
            .filter(|asked| args.project.is_none() && !args.yes && **asked != json!({}))
        {
            confirm(asked)?;
        }
    }

    edit::replace(&folder.join(name), &bytes)?;
    edit::replace(&path, file.to_string().as_bytes())?;
    for Entry { event, matcher, .. } in &added {
        let matcher = matcher.as_ref().map(|matcher| format!(" {matcher:?}")).unwrap_or_default();
        tools::step("Added", format_args!("{name:?} on {event}{matcher} to {}", path.display()))?;
    }
    if renewed > 0 {
        tools::step("Renewed", format_args!("{name:?} and its pin in {}", path.display()))?;
    }
    if install::state() == Bridged::Outdated {
        tools::step("Note", install::OUTDATED)?;
    } else if agents::ALL.iter().all(|agent| agent.bridge().is_ok_and(|state| state == Bridged::No))
        && !managed::path(crate::standalone::without_project()?.places()).exists()
    {
        let remedy = "run `hookcell install claude`, or name another agent";
        tools::step(
            "Note",
            format_args!("no bridge is installed, so it runs only under `hookcell wrap`; {remedy}"),
        )?;
    }
    Ok(0)
}

impl Args {
    fn entries(&self) -> Result<Vec<Entry>> {
        let beside = self.file.with_file_name("hooks.json");
        let settings = if beside.exists() { edit::read_json(&beside)? } else { Value::Null };
        let names_it = |hook: &Value| {
            hook["component"]
                .as_str()
                .is_some_and(|path| Path::new(path).file_name() == self.file.file_name())
        };
        let mut found = entries(&settings, names_it);
        if found.is_empty() {
            found.push(Entry {
                event: EventKind::PreToolUse,
                matcher: None,
                handler: json!({"type": "wasm"}),
            });
        }
        if let Some(event) = self.event {
            let first = found.swap_remove(found.iter().position(|entry| entry.event == event).unwrap_or(0));
            found = vec![Entry { event, matcher: first.matcher.filter(|_| first.event == event), ..first }];
        }
        for entry in found.iter_mut().filter(|_| self.matcher.is_some()) {
            entry.matcher.clone_from(&self.matcher);
        }
        Ok(found)
    }
}

fn entries(settings: &Value, is_wanted: impl Fn(&Value) -> bool) -> Vec<Entry> {
    let found =
        edit::entries(settings).into_iter().filter(|(_, _, hook)| hook["type"] == "wasm" && is_wanted(hook));
    found.map(|(event, matcher, handler)| Entry { event, matcher, handler }).collect()
}

/// A hook in the user's own file gets all that it asks for, and this may be a stranger's.
fn confirm(capabilities: &Value) -> Result<()> {
    let asked = capabilities.to_string().replace(|c: char| !c.is_ascii_graphic() && c != ' ', "?");
    ensure!(io::stdin().is_terminal(), "it asks for {asked}; pass --yes to grant that");
    writeln!(io::stdout(), "It asks for {asked}")?;
    ensure!(crate::cli::confirm("Grant that?")?, "nothing was added");
    Ok(())
}

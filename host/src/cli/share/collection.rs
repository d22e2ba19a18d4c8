//! A folder that hooks are added to: its hooks file, their own files, and a record of where each came from.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hookcell_core::config::{FETCHED, REGISTRY, fetched_file};
use hookcell_core::{digest, files, text};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::parcel::{self, Parcel};
use super::revision;
use crate::cli::author::manifest::Entry;
use crate::cli::check::printable_path;
use crate::cli::tools;
use crate::{EventKind, Inspection, SettingsFile, edit};

const HOOKS: &str = "hooks.json";
const RECORDS: &str = "added.json";
const VERSION: u32 = 1;

#[derive(clap::Args)]
#[group(skip)]
pub struct Scope {
    /// Use your own hooks file [default]
    #[arg(long, conflicts_with = "project")]
    user: bool,

    /// Use this project's .hookcell/hooks.json [default DIR: the working directory]
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Records {
    version: u32,
    /// By the name of each one's file.
    hooks: BTreeMap<String, Record>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub version: Option<String>,
    pub sha256: String,
    /// Where `update` looks for a newer one.
    pub from: Option<String>,
    /// Its address by digest.
    pub pinned: Option<String>,
    /// What it asked for, which the user may have changed since.
    pub asked: Vec<Entry>,
    /// Whether the file was added where it lay, and so is no copy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_original: bool,
}

impl Record {
    fn repository(&self) -> Option<&str> {
        self.pinned.as_deref().map(parcel::repository)
    }
}

/// What putting a hook in place would come to.
struct Plan {
    record: Record,
    hooks: SettingsFile,
    /// How it differs from its earlier build, in lines that are safe to print.
    changes: Vec<String>,
    /// The entries that are new.
    added: Vec<Entry>,
}

pub struct Collection {
    folder: PathBuf,
    is_project: bool,
    hooks: SettingsFile,
    records: BTreeMap<String, Record>,
}

impl Scope {
    pub fn open(&self) -> Result<Collection> {
        let folder = match &self.project {
            Some(project) => project
                .canonicalize()
                .with_context(|| format!("cannot use {} as the project", project.display()))?
                .join(".hookcell"),
            None => crate::standalone::without_project()?
                .folders()
                .config
                .context("there is no configuration folder; set HOME")?,
        };
        let is_project = self.project.is_some();
        if is_project {
            [HOOKS, RECORDS].iter().try_for_each(|name| refuse_links(&folder, &folder.join(name)))?;
        }
        let path = folder.join(RECORDS);
        let mut records = BTreeMap::new();
        if path.exists() {
            let Records { version, hooks } = edit::read_json(&path)?;
            ensure!(version == VERSION, "{} is from a later hookcell; upgrade this one", path.display());
            records.extend(hooks.into_iter().filter(|(file, _)| parcel::is_file_name(file)));
        }
        Ok(Collection { hooks: edit::open(&folder.join(HOOKS))?, folder, is_project, records })
    }
}

/// A repository could aim a link at any file of the user's.
fn refuse_links(folder: &Path, path: &Path) -> Result<()> {
    let link = path.ancestors().take_while(|part| part.starts_with(folder)).find(|part| part.is_symlink());
    ensure!(
        link.is_none(),
        "{} is a link; make it a plain folder or file",
        printable_path(link.unwrap_or(path))
    );
    Ok(())
}

/// Keeps a file that an entry in `folder` names by its address, where git does not see it.
pub fn keep_fetched(folder: &Path, address: &str, bytes: &[u8]) -> Result<()> {
    let files =
        [(folder.join(FETCHED).join(".gitignore"), &b"*\n"[..]), (folder.join(fetched_file(address)), bytes)];
    files.iter().try_for_each(|(path, _)| refuse_links(folder, path))?;
    files.iter().try_for_each(|(path, bytes)| edit::replace(path, bytes))
}

impl Collection {
    pub fn path(&self) -> PathBuf {
        self.folder.join(HOOKS)
    }

    /// Every hook that was added, by the name of its file. The first release kept no record.
    pub fn all(&self) -> BTreeMap<String, Record> {
        let unrecorded = |(_, _, hook): edit::Entry| {
            let file = hook["component"].as_str().filter(|file| parcel::is_file_name(file))?;
            Some((
                file.to_owned(),
                Record { sha256: hook["sha256"].as_str()?.to_owned(), ..Record::default() },
            ))
        };
        let pinned = edit::entries(&edit::value(&self.hooks)).into_iter().filter_map(unrecorded);
        pinned.chain(self.records.clone()).collect()
    }

    /// The file of the hook that the user means by `name`.
    pub fn file_of(&self, name: &str) -> Result<String> {
        let is_meant =
            |file: &String| file == name || file.rsplit_once('.').is_some_and(|(stem, _)| stem == name);
        let mut files = Vec::from_iter(self.all().into_keys().filter(is_meant));
        ensure!(files.len() < 2, "{name:?} may be any of {files:?}; name one");
        files.pop().with_context(|| {
            format!("{} has no hook {name:?}; `hookcell list` shows them", self.path().display())
        })
    }

    /// Where a newer one may be. A repository has no say in which of the user's files are read.
    pub fn origin_of(&self, file: &str) -> Option<&str> {
        self.records.get(file)?.from.as_deref().filter(|from| !self.is_project || from.starts_with(REGISTRY))
    }

    /// The address by which a project's entries name this hook, if they do.
    fn address<'a>(&self, pinned: &'a Option<String>) -> Option<&'a str> {
        pinned.as_deref().filter(|_| self.is_project)
    }

    /// The keys of an entry that say which code it runs.
    fn code_of(&self, file: &str, record: &Record) -> Value {
        let Some(interpreter) = parcel::interpreter(file) else {
            let component = self.address(&record.pinned).unwrap_or(file);
            return json!({"type": "wasm", "component": component, "sha256": record.sha256});
        };
        let quoted = |path: &str| shlex::try_quote(path).unwrap_or_default().into_owned();
        let path = match self.is_project {
            true => format!("\"$CLAUDE_PROJECT_DIR\"/.hookcell/{}", quoted(file)),
            false => quoted(&self.folder.join(file).to_string_lossy()),
        };
        json!({"type": "command", "command": format!("{interpreter} {path}"), "sandbox": true})
    }

    /// Picks the entries of the hook that is in place under this name.
    fn picker(&self, file: &str) -> impl Fn(&Value) -> bool + use<> {
        let code = self.code_of(file, &self.records.get(file).cloned().unwrap_or_default());
        move |hook| ["type", "component", "command"].iter().all(|key| hook[key] == code[key])
    }

    pub fn entries_of(&self, file: &str) -> Vec<Entry> {
        Entry::all_in(&edit::value(&self.hooks), self.picker(file))
    }

    /// Puts a hook in place, or in the place of its earlier build, with these entries besides any that it has.
    pub fn put(&mut self, parcel: Parcel, added: Vec<Entry>, yes: bool) -> Result<()> {
        let (file, name) = (&parcel.file, text::quoted(&parcel.file));
        let Plan { record, hooks, changes, added } = self.plan(&parcel, added)?;
        if !changes.is_empty() {
            super::agree(
                &format!("{name} has changed:\n  {}\n", changes.join("\n  ")),
                "Take the new one?",
                yes,
            )?;
        }
        // A hook in the user's own file gets all that it asks for, and this may be a stranger's.
        for entry in added.iter().filter(|entry| !self.is_project && entry.has_capabilities()) {
            super::agree(&format!("{name} asks for these capabilities, on {entry}"), "Grant them?", yes)?;
        }

        let is_new = self.entries_of(file).is_empty();
        let is_same =
            changes.is_empty() && self.records.get(file).is_some_and(|old| old.sha256 == record.sha256);
        self.keep(&parcel, record, hooks)?;
        let path = self.path();
        for entry in added {
            tools::step("Added", format_args!("{name} on {entry} to {}", path.display()))?;
        }
        match (is_new, is_same) {
            (true, _) => Ok(()),
            (_, true) => Ok(tools::step("Unchanged", name)?),
            _ => Ok(tools::step("Renewed", format_args!("{name} and its pin in {}", path.display()))?),
        }
    }

    fn plan(&self, parcel: &Parcel, mut added: Vec<Entry>) -> Result<Plan> {
        let (file, mut hooks) = (&parcel.file, self.hooks.clone());
        let (before, is_ours, present) = (self.records.get(file), self.picker(file), self.entries_of(file));
        let record = Record {
            version: parcel.version.clone(),
            sha256: digest::sha256(&parcel.bytes),
            from: Some(parcel.from.clone()).filter(|_| !self.is_project || parcel.pinned.is_some()),
            pinned: parcel.pinned.clone(),
            // A file that says nothing asks for no change.
            asked: match before {
                Some(before) if parcel.entries.is_empty() => before.asked.clone(),
                _ => parcel.entries.clone(),
            },
            is_original: files::real_path(parcel.from.as_ref()) == files::real_path(&self.folder.join(file)),
        };
        let code = self.code_of(file, &record);

        let old = before.map(|before| before.asked.clone()).filter(|asked| !asked.is_empty());
        let old = old.unwrap_or_else(|| revision::inferred(&present, &record.asked));
        let is_revised = !present.is_empty() && !record.asked.is_empty();
        let mut entries =
            if is_revised { revision::apply(&present, &old, &record.asked) } else { present.clone() };
        let mut changes = revision::changes(&present, &entries);
        if !present.is_empty() && before.and_then(Record::repository) != record.repository() {
            changes.push(format!(
                "it now comes from {}",
                text::spelled_out(record.repository().unwrap_or(&parcel.from))
            ));
        }
        if self.address(&record.pinned).is_none() && self.would_lose(file, &record) {
            changes.push(format!(
                "it replaces {}, which is not as it was added",
                printable_path(&self.folder.join(file))
            ));
        }
        added.retain(|new| !entries.iter().any(|entry| entry.is_for_the_calls_of(new)));

        if entries == present {
            for key in ["sha256", "component"].into_iter().filter(|key| code.get(key).is_some()) {
                hooks.set_in_hooks(&is_ours, key, &code[key]);
            }
            entries.clear();
        } else {
            hooks.remove_hooks(&is_ours);
        }
        entries.iter().chain(&added).try_for_each(|entry| add_entry(&mut hooks, entry, &code))?;
        Ok(Plan { record, hooks, changes, added })
    }

    /// Whether the file of this name has bytes that are neither the old build's nor the `new` one's.
    fn would_lose(&self, file: &str, new: &Record) -> bool {
        let old = self.all().remove(file).map(|old| old.sha256);
        let found = files::read_ambient(&self.folder.join(file), Inspection::MAX_BYTES).map(digest::sha256);
        found.is_ok_and(|found| found != new.sha256 && Some(found) != old)
    }

    fn keep(
        &mut self,
        Parcel { file, bytes, .. }: &Parcel,
        record: Record,
        hooks: SettingsFile,
    ) -> Result<()> {
        let old_file = self.kept_file(file);
        match self.address(&record.pinned) {
            Some(address) => keep_fetched(&self.folder, address, bytes)?,
            None => edit::replace(&self.unlinked(self.folder.join(file))?, bytes)?,
        }
        self.records.insert(file.clone(), record);
        self.save(hooks)?;
        if old_file == self.kept_file(file) { Ok(()) } else { self.discard(old_file) }
    }

    /// It says whether the hook's file stays, since it has what no other file has.
    pub fn remove(&mut self, file: &str) -> Result<bool> {
        let (mut hooks, kept) = (self.hooks.clone(), self.kept_file(file));
        hooks.remove_hooks(self.picker(file));
        ensure!(
            Entry::naming(&edit::value(&hooks), file.as_ref()).is_empty(),
            "an entry that was changed by hand runs {}; take that out of {} first",
            text::quoted(file),
            self.path().display()
        );
        let stays = self.records.get(file).is_some_and(|old| old.is_original || self.would_lose(file, old));
        self.records.remove(file);
        self.save(hooks)?;
        if stays { Ok(true) } else { self.discard(kept).map(|()| false) }
    }

    fn kept_file(&self, file: &str) -> PathBuf {
        let address = self.records.get(file).and_then(|record| self.address(&record.pinned));
        self.folder.join(address.map_or_else(|| file.into(), fetched_file))
    }

    fn unlinked(&self, path: PathBuf) -> Result<PathBuf> {
        if self.is_project {
            refuse_links(&self.folder, &path)?;
        }
        Ok(path)
    }

    fn discard(&self, path: PathBuf) -> Result<()> {
        if !path.exists() {
            return Ok(());
        }
        fs::remove_file(self.unlinked(path.clone())?)
            .with_context(|| format!("cannot remove {}", printable_path(&path)))
    }

    fn save(&mut self, hooks: SettingsFile) -> Result<()> {
        edit::replace(&self.path(), hooks.to_string().as_bytes())?;
        self.hooks = hooks;
        let records = json!(Records { version: VERSION, hooks: self.records.clone() });
        edit::replace(&self.folder.join(RECORDS), format!("{records:#}\n").as_bytes())
    }
}

fn add_entry(hooks: &mut SettingsFile, entry: &Entry, code: &Value) -> Result<()> {
    let event = EventKind::ALL.iter().find(|kind| kind.name() == entry.event);
    let event = event
        .with_context(|| format!("there is no event {}; upgrade hookcell", text::quoted(&entry.event)))?;
    let mut hook = code.clone();
    edit::merge(&mut hook, &entry.hook.clone().into());
    let added = hooks.add_hook(*event, entry.matcher.as_deref(), &hook);
    added.map_err(|error| anyhow::Error::msg(text::spelled_out(&error.to_string())))
}

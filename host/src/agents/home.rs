//! A second home for an agent that no flag can tell what `wrap` has to: links to the user's own
//! files, and edited copies of a few. It lasts, since the agent outlives `wrap`.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use hookcell_core::config::{parse_with_comments, with_members};
use hookcell_core::places::Places;
use hookcell_core::{digest, files};
use serde_json::Value;

use crate::edit;

/// The ends of names that belong to another file, and that the agent finds beside its real path.
const COMPANIONS: &[&str] = &["-wal", "-shm", "-journal", ".lock"];

/// In a second home: a link to the real folder, and the copies as they were made.
const REAL: &str = "real";
const GIVEN: &str = "given";

/// Added to the name of the older of two files that want one place.
const OLDER: &str = "hookcell-older";

pub struct Home {
    /// What holds [`folder`](Self::folder).
    pub top: PathBuf,
    pub folder: PathBuf,
    pub real: PathBuf,
    _lock: File,
}

impl Home {
    /// Stands in for the agent's `real` folder, whose usual name is `name`. All but those that are `ours` become links.
    pub fn new(places: &Places, real: &Path, name: &str, ours: &[&str]) -> Result<Self> {
        let all = places.data.as_ref().context("there is no data folder")?.join("homes-v1");
        ensure!(!files::real_path(real).starts_with(&all), "this is already inside a wrapped session");
        let key = format!("{}\0{}", places.project.display(), real.display());
        let top = all.join(&digest::sha256(key)[..16]);
        let make = || {
            files::private_dir(&all)?;
            let lock = File::open(&all)?;
            lock.lock()?;
            fs::create_dir_all(real)?;
            for other in all.read_dir()? {
                give_back(&other?.path(), name, ours)?;
            }
            [&top.join(name), &top.join(GIVEN)].into_iter().try_for_each(fs::create_dir_all)?;
            link(real, &top.join(REAL))?;
            link_all(real, &top.join(name), ours)?;
            io::Result::Ok(Self {
                folder: top.join(name),
                top: top.clone(),
                real: real.to_owned(),
                _lock: lock,
            })
        };
        make().with_context(|| format!("cannot make a second home for the agent in {}", top.display()))
    }

    /// Makes one of the JSON files that are ours.
    pub fn give(&self, name: &str, contents: &Value) -> Result<()> {
        for folder in [self.top.join(GIVEN), self.folder.clone()] {
            files::write_private(&folder.join(name), format!("{contents:#}\n").as_bytes())?;
        }
        Ok(())
    }
}

/// A JSON file of the user's, which is empty if it is not there.
pub fn read_settings(path: &Path) -> Result<Value> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text.with_context(|| format!("cannot read {}", path.display()))?,
    };
    parse_with_comments(&text).map_err(anyhow::Error::msg).with_context(|| path.display().to_string())
}

pub fn link(target: &Path, path: &Path) -> io::Result<()> {
    symlink(target, path)
        .or_else(|error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

/// Makes `folder` hold a link to each thing in `real`, but for the `others`.
pub fn link_all(real: &Path, folder: &Path, others: &[&str]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_symlink() && !path.exists() {
            fs::remove_file(path)?;
        }
    }
    for entry in real.read_dir().into_iter().flatten() {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !others.contains(&&*name) && !COMPANIONS.iter().any(|end| name.ends_with(end)) {
            link(&entry.path(), &folder.join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// Moves to the real folder what the agent has saved in a second home: a first sign-in, a session, a setting.
fn give_back(top: &Path, name: &str, ours: &[&str]) -> io::Result<()> {
    let (Ok(real), Ok(entries)) = (top.join(REAL).read_link(), top.join(name).read_dir()) else {
        return Ok(());
    };
    for entry in entries {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        if ours.iter().any(|own| name == *own) {
            // One that cannot be read has nothing to give.
            let _ = give_back_settings(&top.join(GIVEN).join(&name), &path, &real.join(&name));
        } else if !path.is_symlink() {
            // Across file systems it stays where it is, and goes on serving this project.
            let _ = move_into(&path, &real.join(&name), changed(&top.join(GIVEN)));
        }
    }
    // A session may still be running there.
    link_all(&real, &top.join(name), ours)
}

fn changed(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// A file that the user has changed since the session `began` is not lost.
fn move_into(from: &Path, to: &Path, began: Option<SystemTime>) -> io::Result<()> {
    if from.is_dir() && to.is_dir() {
        for entry in from.read_dir()? {
            let entry = entry?;
            move_into(&entry.path(), &to.join(entry.file_name()), began)?;
        }
        fs::remove_dir(from)
    } else if changed(to) > changed(from) {
        fs::rename(from, to.with_added_extension(OLDER))
    } else {
        let real = files::real_path(to);
        if changed(to) > began {
            fs::rename(&real, to.with_added_extension(OLDER))?;
        }
        fs::rename(from, real)
    }
}

/// Only a key that was given as the user has it goes back, so nothing of hookcell's or of a project's does.
fn give_back_settings(given: &Path, copy: &Path, real: &Path) -> Result<()> {
    ensure!(given.is_file(), "it is no copy");
    let (before, now, users) = (read_settings(given)?, read_settings(copy)?, read_settings(real)?);
    let members = now.as_object().into_iter().flatten();
    let changed =
        Vec::from_iter(members.filter(|(key, value)| before[key] != **value && before[key] == users[key]));
    if changed.is_empty() {
        return Ok(());
    }
    let text = with_members(&fs::read_to_string(real).unwrap_or_default(), &changed)?;
    match real.exists() {
        true => edit::replace(real, text.as_bytes())?,
        false => files::write_private(real, text.as_bytes())?,
    }
    // A change goes back once, so that the user can undo it.
    Ok(fs::copy(copy, given).map(drop)?)
}

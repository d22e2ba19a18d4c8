//! A bridge that is files of hookcell's own, in an agent's folder.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{Bridged, Change};
use crate::edit;

pub struct OwnFiles {
    pub folder: PathBuf,
    /// Each by its path from the folder. The first holds the hooks.
    pub files: Vec<(&'static str, serde_json::Value)>,
}

impl OwnFiles {
    fn each(&self) -> impl Iterator<Item = (PathBuf, String)> {
        self.files.iter().map(|(name, value)| (self.folder.join(name), format!("{value:#}\n")))
    }

    fn first(&self) -> PathBuf {
        self.folder.join(self.files[0].0)
    }

    pub fn state(&self) -> Bridged {
        if self.each().all(|(path, text)| fs::read_to_string(path).is_ok_and(|present| present == text)) {
            Bridged::Yes
        } else if self.first().exists() {
            Bridged::Outdated
        } else {
            Bridged::No
        }
    }

    pub fn install(&self) -> Result<Change> {
        if self.state() == Bridged::Yes {
            return Ok(Change::NotNeeded(self.first()));
        }
        self.ensure_ours()?;
        self.each().try_for_each(|(path, text)| edit::replace(&path, text.as_bytes()))?;
        Ok(Change::Made(self.first()))
    }

    pub fn uninstall(&self) -> Result<Change> {
        if self.state() == Bridged::No {
            return Ok(Change::NotNeeded(self.first()));
        }
        self.ensure_ours()?;
        for (path, _) in self.each().filter(|(path, _)| path.exists()) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            // They stay if anything else is in them.
            let mut folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.folder));
            let _ = folders.try_for_each(fs::remove_dir);
        }
        Ok(Change::Made(self.first()))
    }

    fn ensure_ours(&self) -> Result<()> {
        let is_ours =
            fs::read_to_string(self.first()).ok().is_none_or(|text| text.contains(" run --bridge "));
        ensure!(is_ours, "{} is not hookcell's, and was left as it is; rename it", self.first().display());
        Ok(())
    }
}

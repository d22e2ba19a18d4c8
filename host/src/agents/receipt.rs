//! Changing a file of the user's so that an uninstall can give back every byte.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hookcell_core::digest::sha256;
use hookcell_core::places::Places;
use serde::{Deserialize, Serialize};

use crate::edit;

/// What an install replaced.
#[derive(Serialize, Deserialize)]
struct Receipt {
    version: u32,
    /// `None` if there was no file.
    before: Option<String>,
    after_sha256: String,
}

pub struct UsersFile {
    pub path: PathBuf,
    /// `None` if there is no file.
    pub text: Option<String>,
    receipt: Option<PathBuf>,
}

impl UsersFile {
    pub fn open(path: PathBuf, places: &Places) -> Result<Self> {
        let text = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => Some(bytes.with_context(|| format!("cannot read {}", path.display()))?),
        };
        let text = text.map(String::from_utf8).transpose().ok().with_context(|| {
            format!("{} was left as it is: it is not UTF-8 text; save it as UTF-8", path.display())
        })?;
        let name = format!("installs/{}.json", &sha256(path.as_os_str().as_encoded_bytes())[..16]);
        Ok(Self { receipt: places.data.as_ref().map(|data| data.join(name)), text, path })
    }

    /// The text as it would be had there been no install. `strip` makes that of a file that has changed since.
    pub fn original(&self, strip: impl FnOnce(&str) -> Result<String>) -> Result<Option<String>> {
        let Some(text) = &self.text else { return Ok(None) };
        match self.receipt.as_ref().and_then(|path| edit::read_json::<Receipt>(path).ok()) {
            Some(receipt) if receipt.version == 1 && receipt.after_sha256 == sha256(text) => {
                Ok(receipt.before)
            }
            _ => strip(text).map(Some).with_context(|| self.left()),
        }
    }

    /// The start of an error.
    pub fn left(&self) -> String {
        format!("{} was left as it is", self.path.display())
    }

    pub fn install(&self, before: Option<String>, after: &str) -> Result<()> {
        if let Some(path) = &self.receipt {
            let receipt = Receipt { version: 1, before, after_sha256: sha256(after) };
            write_private(path, &serde_json::to_vec(&receipt)?)?;
        }
        edit::replace(&self.path, after.as_bytes())
    }

    pub fn restore(&self, original: Option<String>) -> Result<()> {
        match original {
            Some(text) => edit::replace(&self.path, text.as_bytes())?,
            None if self.text.is_none() => {}
            None => fs::remove_file(self.path.canonicalize()?)
                .with_context(|| format!("cannot remove {}", self.path.display()))?,
        }
        Ok(self.receipt.iter().filter(|receipt| receipt.exists()).try_for_each(fs::remove_file)?)
    }
}

/// Settings may hold tokens.
fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().context("no folder")?;
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .with_context(|| format!("cannot make {}", folder.display()))?;
    ensure!(
        folder.metadata()?.permissions().mode() & 0o077 == 0,
        "others can enter {}; run `chmod 700` on it",
        folder.display()
    );
    edit::replace(path, bytes)?;
    Ok(fs::set_permissions(path, fs::Permissions::from_mode(0o600))?)
}

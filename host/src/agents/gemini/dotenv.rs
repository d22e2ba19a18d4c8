//! A project's `.env`, which Gemini CLI loads into its own process. `BASH_ENV` there runs a script.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use hookcell_core::places::Places;
use hookcell_core::{digest, files};
use regex::Regex;
use serde_json::{Value, json};

const MAX_BYTES: u64 = 1 << 20;
/// All that its parser could take for a name: JavaScript has more line ends and spaces than Rust.
const NAME: &str =
    r"(?:^|[\n\r\u{2028}\u{2029}])[\s\u{feff}]*(?:export[\s\u{feff}]+)?([A-Za-z0-9_.-]+)[\s\u{feff}]*[=:]";

pub struct DotEnv {
    pub id: String,
    pub path: PathBuf,
    pub names: BTreeSet<String>,
    /// No setting keeps it from loading one that is in a `.gemini`.
    pub always_loads: bool,
    sha256: String,
}

impl DotEnv {
    /// Those from the project up, past its repository's top too, but for the user's own.
    pub fn all(places: &Places) -> io::Result<Vec<Self>> {
        let folders = places.project.ancestors().filter(|folder| places.home.as_deref() != Some(folder));
        let paths = folders.flat_map(|folder| [folder.join(".gemini/.env"), folder.join(".env")]);
        // People name their virtual environments so, and no text can be read from one.
        paths
            .filter(|path| path.exists() && !path.is_dir())
            .map(|path| Self::read(path, places.root()))
            .collect()
    }

    fn read(path: PathBuf, root: &Path) -> io::Result<Self> {
        let bytes = files::read_ambient(&path, MAX_BYTES);
        let bytes =
            bytes.map_err(|error| io::Error::other(format!("cannot read {}: {error}", path.display())))?;
        let (name, text) = (Regex::new(NAME).map_err(io::Error::other)?, String::from_utf8_lossy(&bytes));
        Ok(Self {
            id: format!("setting:{}", path.strip_prefix(root).unwrap_or(&path).display()),
            names: name.captures_iter(&text).map(|found| found[1].to_owned()).collect(),
            always_loads: path.ends_with(".gemini/.env"),
            sha256: digest::sha256(&bytes),
            path,
        })
    }

    /// What an approval is bound to. It shows no value, nor a line of one that only looks like a name.
    pub fn content(&self) -> Value {
        let is_usual = |name: &&String| name.len() < 40 && (name.contains('_') || name.len() < 12);
        json!({"names": Vec::from_iter(self.names.iter().filter(is_usual)), "count": self.names.len(), "sha256": self.sha256})
    }
}

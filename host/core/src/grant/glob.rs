//! Which files a hook may read or write.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::lists::{self, Names};
use crate::places::Places;

const MAX_GLOB_BYTES: usize = 512;
const MAX_GLOBS: usize = 128;

/// A glob of files, from the project, from `/` or from `~/`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct PathGlob(String);

impl TryFrom<String> for PathGlob {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() > MAX_GLOB_BYTES || text.matches('{').count() > 8 {
            return Err(format!("a glob may have {MAX_GLOB_BYTES} bytes and 8 pairs of braces at most"));
        }
        globset::Glob::new(&text).map_err(|error| error.to_string())?;
        Ok(Self(text))
    }
}

impl PathGlob {
    /// The glob as it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(super) fn list<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Self>, D::Error> {
        let globs = Vec::deserialize(deserializer)?;
        let too_many = || serde::de::Error::custom(format!("a list may have {MAX_GLOBS} globs at most"));
        (globs.len() <= MAX_GLOBS).then_some(globs).ok_or_else(too_many)
    }

    /// Whether it plainly asks for a secret or for something outside the project.
    #[doc(hidden)]
    pub fn exceeds_ceiling(&self) -> bool {
        self.0.starts_with(['/', '~']) || self.0.contains("..") || self.is_secret()
    }

    #[doc(hidden)]
    pub fn is_secret(&self) -> bool {
        Names::default().is_secret(Path::new(&self.0))
    }

    /// Whether it plainly names only files that no hook may write.
    #[doc(hidden)]
    pub fn is_never_writable(&self, names: &Names) -> bool {
        let glob = self.0.strip_prefix("${CLAUDE_PROJECT_DIR}/").unwrap_or(&self.0);
        let path = files::normalize(Path::new(glob));
        match path.strip_prefix("~/.claude") {
            Ok(rest) => !lists::is_record(rest, true) && !rest.starts_with("**"),
            // A project may itself lie in a folder of such a name.
            Err(_) if path.is_absolute() => {
                path.file_name().is_some_and(|name| names.is_never_writable(name.as_ref()))
            }
            Err(_) => {
                names.is_never_writable(&path)
                    || ["~/.config", "~/.local/bin"].iter().any(|own| path.starts_with(own))
            }
        }
    }

    /// As a glob over real paths. Links in it are not resolved, since a repository may have made them.
    #[doc(hidden)]
    pub fn absolute(&self, places: &Places, plugin: Option<&Path>) -> Option<String> {
        let bases = [
            ("~", places.home.as_deref()),
            ("${CLAUDE_PLUGIN_ROOT}", plugin),
            ("${CLAUDE_PROJECT_DIR}", Some(&places.project)),
        ];
        let named = bases
            .into_iter()
            .find_map(|(name, base)| Some((base, self.0.strip_prefix(name)?.strip_prefix('/')?)));
        let (base, rest) = named.unwrap_or((Some(&places.project), &self.0));
        let glob = Path::new(&glob_of(base?)).join(rest).join(if rest.ends_with('/') { "**" } else { "" });
        crate::os::past_system_links(files::normalize(&glob)).into_os_string().into_string().ok()
    }
}

/// The glob that matches exactly this path.
pub fn glob_of(path: &Path) -> String {
    globset::escape(&path.to_string_lossy()).replace('\\', "\\\\")
}

//! The organisation's policy: `hookcell.json` in the managed folder.
//!
//! This reads its limits. Its hooks and settings are read as those of any managed file.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use url::Url;

use crate::files::{self, Stamp};
use crate::lists::Names;

pub const POLICY: &str = "hookcell.json";
pub const VERSION: u32 = 1;
const MAX_BYTES: u64 = 16 << 20;

/// The default, for a machine without a policy, limits nothing.
#[derive(Debug, Default)]
pub struct Organisation {
    /// The folders that have a policy. The first is the organisation's, and a second can only tighten that.
    pub folders: Vec<PathBuf>,
    /// Every path that was looked at, as it was then.
    pub stamps: Vec<(PathBuf, Stamp)>,
    /// A policy that cannot be read, and why. It may have said anything, so all is as strict as can be.
    pub unread: Option<(PathBuf, String)>,
    pub forbids_native: bool,
    pub names: Names,
    /// The only origins that hooks other than its own may reach, if it lists any.
    origins: Option<Vec<String>>,
    /// As [`trust`](crate::trust) exports them.
    pub approvals: Vec<Value>,
    pub audit: Option<Audit>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Audit {
    /// It holds a folder for each user.
    pub folder: Option<PathBuf>,
    pub keep_mb: Option<std::num::NonZeroU32>,
}

/// A key that is not known may be a limit with a slip in its name, so it is an error.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct File {
    allow_native: Option<bool>,
    secret_names: Vec<String>,
    never_writable_names: Vec<String>,
    allowed_origins: Option<Vec<String>>,
    approvals: Vec<Value>,
    audit: Option<Audit>,

    // The rest is only checked here.
    #[serde(rename = "$schema")]
    schema: IgnoredAny,
    #[serde(rename = "$comment")]
    comment: IgnoredAny,
    version: Option<u32>,
    hooks: IgnoredAny,
    env: IgnoredAny,
    permissions: Rules,
    auto_jail: Option<bool>,
    sandbox_plugins: Option<bool>,
    allow_managed_hooks_only: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rules {
    deny: Vec<String>,
    ask: Vec<String>,
}

impl Organisation {
    /// `folders` are the system's and then any other.
    pub(crate) fn read<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut all = Self::default();
        for folder in folders {
            let path = folder.join(POLICY);
            let stamp = Stamp::of(&path);
            // A link that leads nowhere was meant as a policy.
            if stamp == Stamp::Absent && !path.is_symlink() {
                all.stamps.push((path, stamp));
                continue;
            }
            let added = File::read(&path).and_then(|file| all.add(file));
            all.folders.push(folder.to_owned());
            all.stamps.push((path.clone(), if added.is_ok() { stamp } else { Stamp::Unknown }));
            if let Err(why) = added {
                (all.forbids_native, all.origins) = (true, Some(Vec::new()));
                all.unread.get_or_insert((path, why));
            }
        }
        all
    }

    fn add(&mut self, file: File) -> Result<(), String> {
        self.forbids_native |= file.allow_native == Some(false);
        self.names = self.names.with(&file.secret_names, &file.never_writable_names)?;
        if let Some(listed) = file.allowed_origins {
            let origins = listed.iter().map(|text| origin(text)).collect::<Result<Vec<_>, _>>();
            let mut origins = origins.map_err(|why| format!("allowedOrigins: {why}"))?;
            origins.retain(|origin| self.allows_origin(origin));
            self.origins = Some(origins);
        }
        if file.audit.iter().flat_map(|audit| &audit.folder).any(|folder| folder.is_relative()) {
            return Err("audit.folder: expected an absolute path".to_owned());
        }
        if self.folders.is_empty() {
            (self.approvals, self.audit) = (file.approvals, file.audit);
        }
        Ok(())
    }

    /// `origin` is in normal form.
    pub fn allows_origin(&self, origin: &str) -> bool {
        self.origins.as_ref().is_none_or(|allowed| allowed.iter().any(|known| known == origin))
    }

    /// Why no repository's hook may run natively, if so.
    pub fn no_native(&self) -> Option<&'static str> {
        self.forbids_native.then_some(match self.unread {
            Some(_) => "no repository's hook runs natively while your organisation's policy cannot be read",
            None => "your organisation's policy lets no repository's hook run natively",
        })
    }

    /// Why nothing is approved, if a policy cannot be read.
    pub fn problem(&self) -> Option<String> {
        let (path, why) = self.unread.as_ref()?;
        Some(format!("the policy {} cannot be read ({why}), so no approval counts", path.display()))
    }
}

impl File {
    fn read(path: &Path) -> Result<Self, String> {
        let bytes = files::read_ambient(path, MAX_BYTES).map_err(|error| error.to_string())?;
        let text = String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text")?;
        let text = text.trim_start_matches('\u{feff}');
        let root: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let members = root.as_object().ok_or("expected a JSON object")?;
        if root["version"].as_f64() > Some(VERSION.into()) {
            return Err("it is for a later hookcell".to_owned());
        } else if let Some((key, _)) = members.iter().find(|(_, value)| value.is_null()) {
            return Err(format!("{key}: null says nothing; give it a value, or leave it out"));
        }
        // From the text, where a key that stands twice is still seen.
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
            .map_err(|error| error.to_string())
    }
}

/// The normal form of a scheme, a host and a port.
pub(crate) fn origin(text: &str) -> Result<String, &'static str> {
    let url =
        Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && !text.contains('*'));
    let origin = url.as_ref().map(|url| url.origin().ascii_serialization());
    origin
        .filter(|origin| url.is_some_and(|url| url.as_str() == format!("{origin}/")))
        .ok_or("expected an origin with no path or wildcard, such as https://api.example.com")
}

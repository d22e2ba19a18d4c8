//! The changes to agents' files that no hook or extra accounts for. So what hookcell does not
//! load or understand, such as another agent's settings, is named all the same.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use hookcell_core::config::{frontmatter, parse_with_comments};
use hookcell_core::{MAX_CODE_BYTES, digest, files, lists, text};
use serde_json::{Value, json};

use super::change::{Change, Item, Kind};
use super::side::Side;
use crate::agents;

const SETTINGS: &[&str] = &["settings*.json", "*mcp.json", "hooks.json", "config.toml"];
/// A key of a page's frontmatter that has one of these may start a program or loosen a rule.
const POWERS: &[&str] = &["allowed", "hook", "mcp", "permission", "shell"];

pub struct Files<'a> {
    /// Of the commit and of the working tree.
    tops: [&'a Path; 2],
    understood: BTreeSet<PathBuf>,
    own: BTreeSet<PathBuf>,
    moved_submodules: BTreeSet<PathBuf>,
}

/// The folder for whose sessions this file is, if it is an agent's.
pub fn owner_of(path: &Path) -> Option<&Path> {
    let marks = || agents::ALL.iter().flat_map(|agent| agent.about().marks).chain(&[".vscode/mcp.json"]);
    let owns = |folder: &&Path| {
        let rest = path.strip_prefix(folder).unwrap_or(path);
        rest.iter().next().is_some_and(lists::is_an_agents)
            || marks().any(|mark| mark.contains('/') && rest.starts_with(mark))
    };
    path.ancestors().skip(1).filter(owns).last()
}

impl<'a> Files<'a> {
    pub fn new(tops: [&'a Path; 2], known: &BTreeSet<PathBuf>, moved_submodules: BTreeSet<PathBuf>) -> Self {
        // An agent's file or folder may be a link to any other.
        let targets = known.iter().filter(|path| owner_of(path).is_some()).flat_map(|path| {
            tops.map(|top| {
                let link = Some(top.join(path)).filter(|link| link.is_symlink())?;
                Some(files::real_path(&link).strip_prefix(top).ok()?.to_owned())
            })
        });
        Self { tops, understood: BTreeSet::new(), own: targets.flatten().collect(), moved_submodules }
    }

    pub fn learn_from(&mut self, side: &Side) {
        self.understood.extend(side.understood.iter().cloned());
        self.own.extend(side.own.iter().cloned());
    }

    pub fn unexplained(&self, known: &BTreeSet<PathBuf>, changes: &[Change]) -> Vec<Change> {
        let code = BTreeSet::from_iter(changes.iter().flat_map(|change| &change.code).map(Path::new));
        let is_watched = |path: &&PathBuf| {
            owner_of(path).is_some()
                || path.ancestors().any(|part| self.own.contains(part))
                || (self.moved_submodules.contains(*path) && self.own.iter().any(|own| own.starts_with(path)))
        };
        let mut found = Vec::new();
        for path in known.iter().filter(is_watched) {
            let mut sides = self.tops.map(|top| read(&top.join(path)));
            if self.moved_submodules.contains(path) {
                sides[1] = Some(File::Other("a submodule, at another commit".to_owned()));
            }
            if sides[0] == sides[1] {
                continue;
            }
            let named = Vec::from_iter(changes.iter().filter(|change| *path == *change.file));
            if let [Some(before), Some(after)] = sides.each_ref().map(|file| settings(path, file)) {
                let keys = BTreeSet::from_iter(before.keys().chain(after.keys()));
                found.extend(
                    keys.into_iter().filter(|key| !self.is_explained(path, key, &named)).filter_map(|key| {
                        let item = |all: &BTreeMap<_, Value>| {
                            Some(Item::new(Kind::Setting, path, key, all.get(key)?.clone()))
                        };
                        Change::of(item(&before).as_ref(), item(&after).as_ref())
                    }),
                );
            } else if named.is_empty() && !code.contains(&**path) {
                let [old, new] =
                    sides.map(|file| Some(Item::new(Kind::File, path, "", what_matters(path, file?)?)));
                found.extend(Change::of(old.as_ref(), new.as_ref()));
            }
        }
        found
    }

    /// Whether one of the changes that are `named` for a file stands for this key of it.
    fn is_explained(&self, path: &Path, key: &str, named: &[&Change]) -> bool {
        let has = |is_it: &dyn Fn(&Change) -> bool| named.iter().any(|change| is_it(change));
        match key {
            "hooks" => self.understood.contains(path) || has(&|change| change.kind == Kind::Hook),
            "mcpServers" | "mcp_servers" => has(&|change| change.id.starts_with("mcp:")),
            key => has(&|change| change.id.strip_prefix("setting:") == Some(key)),
        }
    }
}

#[derive(PartialEq)]
enum File {
    Plain {
        bytes: Vec<u8>,
        may_run: bool,
    },
    /// A link's target, or why it cannot be read.
    Other(String),
}

/// `None` if there is none. A link is not followed, since it may lead to any file of the user's.
fn read(path: &Path) -> Option<File> {
    let found = path.symlink_metadata().ok()?;
    if found.is_dir() {
        return Some(File::Other("a folder or a submodule".to_owned()));
    }
    let plain = || {
        let bytes = files::read_limited(
            files::open_real(path, cap_std::fs::OpenOptions::new().read(true))?,
            MAX_CODE_BYTES,
        )?;
        Ok(File::Plain { bytes, may_run: found.permissions().mode() & 0o100 != 0 })
    };
    let file = path.read_link().map(|target| File::Other(target.display().to_string())).or_else(|_| plain());
    Some(file.unwrap_or_else(|error: std::io::Error| File::Other(error.to_string())))
}

/// The keys of a settings file that are not inert, with those of `permissions` one by one. `None` for any other file.
fn settings(path: &Path, file: &Option<File>) -> Option<BTreeMap<String, Value>> {
    let name = path.file_name()?.to_str()?;
    let is_settings = SETTINGS.iter().any(|pattern| text::wildcard(pattern, name))
        || (name.ends_with(".json") && path.parent()?.ends_with(".github/hooks"));
    let root = match file {
        _ if !is_settings => return None,
        None => json!({}),
        Some(File::Plain { bytes, .. }) if name.ends_with(".toml") => {
            agents::parse_toml(str::from_utf8(bytes).ok()?).ok()?
        }
        Some(File::Plain { bytes, .. }) => parse_with_comments(str::from_utf8(bytes).ok()?).ok()?,
        Some(File::Other(_)) => return None,
    };
    let mut keys = BTreeMap::new();
    for (key, value) in root.as_object()? {
        match value.as_object().filter(|_| key == "permissions") {
            Some(rules) => {
                keys.extend(rules.iter().map(|(list, rules)| (format!("{key}.{list}"), rules.clone())))
            }
            None if key.starts_with('$') || key == "version" || agents::is_inert(key, value) => {}
            None => drop(keys.insert(key.clone(), value.clone())),
        }
    }
    Some(keys)
}

/// A digest of the file or, of Markdown, of what is more than text. `None` if nothing is.
fn what_matters(path: &Path, file: File) -> Option<Value> {
    let (bytes, may_run) = match file {
        File::Plain { bytes, may_run } => (bytes, may_run),
        File::Other(what) => return Some(what.into()),
    };
    if !path.extension().is_some_and(|extension| extension == "md" || extension == "mdc") {
        return Some(json!({"sha256": digest::sha256(bytes), "executable": may_run}));
    }
    let text = String::from_utf8_lossy(&bytes);
    let (front, body) = frontmatter::split(&text);
    let is_power = |word: &str| POWERS.iter().any(|power| word.to_lowercase().contains(power));
    let mut powers = match frontmatter::parse(front) {
        Ok(keys) => Vec::from_iter(keys.into_iter().filter(|(key, _)| is_power(key)).map(|pair| json!(pair))),
        Err(_) => Vec::from_iter(is_power(front).then(|| front.into())),
    };
    powers.extend(agents::inline_commands(body).into_iter().map(Value::from));
    (!powers.is_empty()).then(|| json!({"sha256": digest::sha256(json!(powers).to_string())}))
}

//! Where the agent finds an enabled plugin: in a marketplace on this disk, or in its own copy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::discover::Loader;
use super::{JsonPath, Scope, Source};
use crate::files;
use crate::repository::Repository;

/// The agent's records of what it has fetched.
#[derive(Default)]
pub(super) struct Registry {
    installed: Value,
    pub known: Value,
}

/// A marketplace's entry for one plugin.
pub(super) struct Listing {
    pub file: Arc<Source>,
    pub path: JsonPath,
    pub entry: Value,
}

impl Loader<'_> {
    pub(super) fn registry(&mut self) -> Registry {
        let Some(folder) = &self.places.plugins else { return Registry::default() };
        let [installed, known] = ["installed_plugins.json", "known_marketplaces.json"].map(|name| {
            self.open(Source::new(Scope::User, folder.join(name))).map(|(_, root)| root).unwrap_or_default()
        });
        Registry { installed, known }
    }

    /// A plugin's folder and, if it `matters` or had to be read, its listing. `record` is of its marketplace.
    pub(super) fn locate(
        &mut self,
        id: &str,
        record: &Value,
        registry: &Registry,
        matters: bool,
    ) -> Option<(PathBuf, Option<Listing>)> {
        let name = id.rsplit_once('@').map_or(id, |(name, _)| name);
        let in_place =
            record["source"]["path"].as_str().filter(|_| record["source"]["source"] == "directory");
        let folder = in_place.or(record["installLocation"].as_str().filter(|_| matters));
        let folder = folder.map(|folder| files::real_path(&self.places.project.join(folder)));
        let listing = folder.as_ref().and_then(|folder| self.listing(folder, name));

        let relative = listing.as_ref().and_then(|listing| listing.entry["source"].as_str());
        let own = folder.zip(relative).filter(|_| in_place.is_some()).and_then(|(folder, relative)| {
            Some(files::real_path(&folder.join(relative)))
                .filter(|root| root.starts_with(&folder) && root.is_dir())
        });
        let copy = || {
            install_path(&registry.installed["plugins"][id], &self.tree.project).filter(|path| path.is_dir())
        };
        Some((own.or_else(|| copy().map(Path::to_owned))?, listing))
    }

    fn listing(&mut self, folder: &Path, name: &str) -> Option<Listing> {
        let source = Source::new(Scope::Plugin, folder.join(".claude-plugin/marketplace.json"));
        let (file, root) =
            self.open(Source { untrusted: true, within: Some(folder.to_owned()), ..source })?;
        let (index, entry) =
            root["plugins"].as_array()?.iter().enumerate().find(|(_, entry)| entry["name"] == name)?;
        Some(Listing { file, path: JsonPath::default().key("plugins").index(index), entry: entry.clone() })
    }
}

/// Picks from a registry entry: one installation, or a list of them per scope.
fn install_path<'a>(entry: &'a Value, project: &Path) -> Option<&'a Path> {
    let installs = entry.as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
    let owner =
        |install: &Value| install["projectPath"].as_str().map(|path| files::real_path(Path::new(path)));
    let is_ours = |owner: PathBuf| {
        owner == project || Repository::of(project).is_some_and(|repository| repository.has_checkout(&owner))
    };
    let install = installs.iter().find(|install| owner(install).is_some_and(is_ours));
    let install = install.or_else(|| installs.iter().find(|install| owner(install).is_none()))?;
    install["installPath"].as_str().map(Path::new).filter(|path| path.is_absolute())
}

//! The folder that `wrap` makes for the agent: a project's pages as plugins, and the settings of a session.
//!
//! It lasts beyond `wrap`, since a session may go to the background or be resumed.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use hookcell_core::config::MANIFEST;
use hookcell_core::files::renew;
use hookcell_core::places::Places;
use hookcell_core::{digest, files};
use serde_json::{Value, json};

use super::plugins::{Node, Plugins};
use crate::EventKind;

/// What a project has not used for this long is cleared away.
const KEPT_FOR: Duration = Duration::from_secs(30 * 86_400);

pub struct Mirror(pub PathBuf);

impl Mirror {
    pub fn of(places: &Places) -> Result<Self> {
        let all = places.data.as_ref().context("there is no data folder")?.join("wrap-v1");
        // A session with a commit's text must not change that of one with the tree's.
        let mut key = places.project.as_os_str().as_encoded_bytes().to_vec();
        key.extend(places.commit().iter().flat_map(|commit| commit.project.as_os_str().as_encoded_bytes()));
        let folder = all.join(&digest::sha256(key)[..16]);
        files::private_dir(&all)
            .and_then(|()| files::private_dir(&folder))
            .and_then(|()| renew(&folder))
            .with_context(|| format!("cannot make {}", folder.display()))?;
        let mirror = Self(folder);
        // It may not be there yet.
        let _ = renew(&mirror.plugins());
        [&all, &mirror.0].into_iter().for_each(|folder| files::clear_unused(folder, KEPT_FOR));
        // This process becomes the agent, and an earlier one may have had its id.
        let state = mirror.state_of(std::process::id());
        let _ = fs::remove_file(&state);
        files::prune(&state.with_file_name(""), 8 << 20);
        Ok(mirror)
    }

    /// The file for what is remembered of the agent's process with this id.
    pub fn state_of(&self, agent: u32) -> PathBuf {
        self.0.join("agents").join(agent.to_string())
    }

    pub fn plugins(&self) -> PathBuf {
        self.0.join("plugins")
    }

    /// A file named by its contents, so that no session changes another's. Other users can read arguments, but not this.
    pub fn keep(&self, extension: &str, text: &str) -> Result<PathBuf> {
        let path = self.0.join(&digest::sha256(text)[..16]).with_extension(extension);
        keep_at(&path, text)?;
        Ok(path)
    }

    /// A plugin with this one hook, which the agent runs whatever becomes of its settings.
    pub fn keep_hook(&self, event: EventKind, handler: Value) -> Result<PathBuf> {
        let hooks = json!({event.name(): [{"hooks": [handler]}]});
        let manifest = json!({"name": "hookcell", "hooks": hooks}).to_string();
        let folder = self.0.join(&digest::sha256(&manifest)[..16]);
        keep_at(&folder.join(MANIFEST), &manifest)?;
        renew(&folder)?;
        Ok(folder)
    }

    /// Makes the folder of plugins hold these, and nothing else.
    pub fn update(&self, plugins: &Plugins) -> Result<()> {
        let (root, lock) = (self.plugins(), File::open(&self.0)?);
        let mut missing =
            BTreeMap::from_iter(plugins.nodes.iter().map(|(name, node)| (root.join(name), node)));
        lock.lock()
            .and_then(|()| fs::create_dir_all(&root))
            .and_then(|()| remove_stale(&root, &mut missing))
            .and_then(|()| create(missing))
            .with_context(|| format!("cannot update {}", root.display()))
    }
}

/// `path` is named by `text`, so a file that is there already has it.
fn keep_at(path: &Path, text: &str) -> Result<()> {
    renew(path)
        .or_else(|_| files::write_private(path, text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Removes what is in `folder` and is not `wanted`, and takes what is there out of `wanted`.
fn remove_stale(folder: &Path, wanted: &mut BTreeMap<PathBuf, &Node>) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            remove_stale(&path, wanted)?;
            // It stays if anything is left in it.
            let _ = fs::remove_dir(&path);
            continue;
        }
        let present = path.read_link().map(Node::Link).or_else(|_| fs::read_to_string(&path).map(Node::Text));
        if present.is_ok_and(|present| wanted.get(&path) == Some(&&present)) {
            wanted.remove(&path);
        } else {
            fs::remove_file(&path)?;
        }
    }
    Ok(())
}

fn create(nodes: BTreeMap<PathBuf, &Node>) -> io::Result<()> {
    // Links come last, so that nothing is written through one.
    let mut nodes = Vec::from_iter(nodes);
    nodes.sort_by_key(|(_, node)| matches!(node, Node::Link(_)));
    for (path, node) in nodes {
        fs::create_dir_all(path.with_file_name(""))?;
        match node {
            Node::Text(text) => fs::write(path, text)?,
            Node::Link(target) => std::os::unix::fs::symlink(target, path)?,
        }
    }
    Ok(())
}

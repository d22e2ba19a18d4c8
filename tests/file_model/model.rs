//! What file operations should do under one grant. The fuzz target `view` uses it too.

use std::collections::BTreeMap;

pub const READ: &[&str] = &["both/**", "read/*"];
pub const WRITE: &[&str] = &["both/**", "write/*.log"];

/// The folders that are always there.
pub const FOLDERS: &[&str] = &["both", "read", "write"];
pub const FILES: &[&str] = &[
    "both/a",
    "both/b",
    "both/.env",
    "both/.envrc",
    "read/a",
    "write/a.log",
    "write/b.log",
    "write/a",
    "none/a",
    "../outside",
];

/// Ways to spell a path that lead to the same file. `alias` links to the project.
pub const SPELLINGS: &[&str] = &["", "@CLAUDE_PROJECT_DIR/", "both/../", "none/alias/"];

/// By path from the project.
pub type Tree = BTreeMap<String, Entry>;

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    File(String),
    Folder,
}

pub struct Model {
    trusted: bool,
    /// A script reads the project without a grant, and has a layer for what it may not write.
    is_script: bool,
    /// What is really there, and what the guest finds.
    pub disk: Tree,
    seen: Tree,
}

impl Model {
    pub fn new(disk: Tree, trusted: bool, is_script: bool) -> Self {
        let mut model = Self { trusted, is_script, disk: disk.clone(), seen: Tree::new() };
        model.seen = disk.into_iter().filter(|(path, _)| model.reads(path) || model.writes(path)).collect();
        model
    }

    fn reads(&self, path: &str) -> bool {
        let is_granted = path.starts_with("both/") || parent(path) == "read";
        (is_granted || (self.is_script && !path.starts_with("..")))
            && (self.trusted || !path.contains(".env"))
    }

    fn writes(&self, path: &str) -> bool {
        let is_granted = path.starts_with("both/") || (parent(path) == "write" && path.ends_with(".log"));
        is_granted && self.trusted && !path.contains(".envrc")
    }

    /// What the guest is told, or `None` for an error. The `operand` is a text or a second path.
    pub fn apply(&mut self, operation: &str, path: &str, operand: &str) -> Option<String> {
        match (operation, self.seen.get(path)) {
            ("read", Some(Entry::File(text))) if self.is_script || self.reads(path) => {
                return Some(text.clone());
            }
            ("stat", Some(Entry::File(text))) => return Some(text.len().to_string()),
            ("stat", Some(Entry::Folder)) => return Some("folder".into()),
            ("list", _) if path == "write" && !self.trusted && !self.is_script => return None,
            ("list", found) if found == Some(&Entry::Folder) || FOLDERS.contains(&path) => {
                let names = self.seen.keys().filter(|inside| parent(inside) == path);
                return Some(Vec::from_iter(names.map(|inside| &inside[path.len() + 1..])).join(","));
            }
            _ if !self.may_change(path) => return None,
            ("append", Some(Entry::File(text))) => self.set(path, Some(Entry::File(text.clone() + operand))),
            ("write" | "append", None | Some(Entry::File(_))) => {
                self.set(path, Some(Entry::File(operand.into())))
            }
            ("mkdir", None) => self.set(path, Some(Entry::Folder)),
            ("remove", Some(Entry::File(_))) => self.set(path, None),
            ("rmdir", Some(Entry::Folder)) if self.is_empty(path) => self.set(path, None),
            ("rename", Some(_)) if self.may_change(operand) => self.rename(path, operand)?,
            _ => return None,
        }
        Some(String::new())
    }

    fn may_change(&self, path: &str) -> bool {
        let has_folder = !parent(path).contains('/') || self.seen.get(parent(path)) == Some(&Entry::Folder);
        has_folder && (self.is_script || self.writes(path))
    }

    /// A real folder cannot go while it holds a file that was deleted only in the layer.
    fn is_empty(&self, folder: &str) -> bool {
        let real = self.disk.keys().filter(|_| self.writes(folder));
        !self.seen.keys().chain(real).any(|path| parent(path) == folder)
    }

    fn rename(&mut self, from: &str, to: &str) -> Option<()> {
        let is_allowed = match (&self.seen[from], self.seen.get(to)) {
            _ if from == to && self.is_script => return Some(()),
            (Entry::File(_), None | Some(Entry::File(_))) => {
                self.is_script || self.reads(from) || !self.reads(to)
            }
            // Only a folder that is in the layer alone can move, and only within the layer.
            (Entry::Folder, None | Some(Entry::Folder)) => {
                let is_real = self.disk.get(from) == Some(&Entry::Folder);
                !is_real && !self.writes(to) && self.is_empty(to) && within(to, from).is_none()
            }
            _ => false,
        };
        is_allowed.then_some(())?;
        for (path, entry) in self.seen.clone() {
            if let Some(rest) = within(&path, from) {
                self.set(&path, None);
                self.set(&format!("{to}{rest}"), Some(entry));
            }
        }
        Some(())
    }

    fn set(&mut self, path: &str, entry: Option<Entry>) {
        let disk = self.writes(path).then_some(&mut self.disk);
        for tree in disk.into_iter().chain([&mut self.seen]) {
            tree.remove(path);
            tree.extend(entry.clone().map(|entry| (path.to_owned(), entry)));
        }
    }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// What follows `folder` in a path that is at or below it.
fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

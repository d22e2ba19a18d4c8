//! The paths that a pattern matches.

use bstr::ByteSlice;

use crate::io::files::{self, Kind};
use crate::pattern::Pattern;
use crate::shell::options::Flag;
use crate::shell::syntax::Bytes;
use crate::shell::{Flow, Shell, as_string};

impl Shell {
    /// It is `None` if the pattern has no wildcards after all.
    pub fn glob(&self, pattern: &[u8]) -> Flow<Option<Vec<Bytes>>> {
        let steps = Vec::from_iter(pattern.split_str("/"));
        // Each is empty or ends in a slash, until the last step.
        let (mut paths, mut has_wildcards) = (vec![String::new()], false);
        for (at, &step) in steps.iter().enumerate() {
            let is_last = at + 1 == steps.len();
            if let Some(name) = Pattern::new(step, self.pattern_options(None)).literal() {
                let name = as_string(name)?;
                paths.iter_mut().for_each(|path| path.extend([name, if is_last { "" } else { "/" }]));
                let exists = |path: &String| {
                    files::path(&self.cwd, path).is_ok_and(|path| path.symlink_metadata().is_ok())
                };
                paths.retain(|path| !(is_last && has_wildcards) || exists(path));
                continue;
            }
            has_wildcards = true;
            let mut found = Vec::new();
            match step == b"**" && self.options.has(Flag::GlobStar) {
                true => paths.into_iter().for_each(|folder| self.descend(folder, is_last, &mut found)),
                false => self.select(&paths, step, is_last, &mut found),
            }
            paths = found;
        }
        paths.retain(|path| !path.is_empty());
        paths.sort_unstable();
        paths.dedup();
        Ok(has_wildcards.then(|| paths.into_iter().map(Bytes::from).collect()))
    }

    fn listing(&self, folder: &str, with_hidden: bool) -> impl Iterator<Item = (String, Kind)> + use<> {
        let with_hidden = with_hidden || self.options.has(Flag::DotGlob);
        let entries = files::entries(&self.cwd.join(folder)).unwrap_or_default();
        entries.into_iter().filter(move |(name, _)| with_hidden || !name.starts_with('.'))
    }

    fn select(&self, folders: &[String], step: &[u8], is_last: bool, found: &mut Vec<String>) {
        let pattern = Pattern::new(step, self.pattern_options(Some(Flag::NoCaseGlob)));
        let names_hidden = step.starts_with(b".") || step.contains_str("(.") || step.contains_str("|.");
        for folder in folders {
            for (name, kind) in
                self.listing(folder, names_hidden).filter(|(name, _)| pattern.matches(name.as_bytes()))
            {
                let path = folder.to_owned() + &name;
                if is_last {
                    found.push(path);
                } else if kind == Kind::Folder || kind == Kind::Link && self.cwd.join(&path).is_dir() {
                    found.push(path + "/");
                }
            }
        }
    }

    /// `**`: this folder and all below it, with the files if nothing follows.
    fn descend(&self, top: String, is_last: bool, found: &mut Vec<String>) {
        if !self.cwd.join(&top).is_dir() {
            return;
        }
        found.push(top.clone());
        let mut waiting = vec![top];
        while let Some(folder) = waiting.pop() {
            for (name, kind) in self.listing(&folder, false) {
                let path = folder.clone() + &name;
                let inside = (kind == Kind::Folder).then(|| format!("{path}/"));
                found.extend(if is_last { Some(path) } else { inside.clone() });
                waiting.extend(inside);
            }
        }
    }
}

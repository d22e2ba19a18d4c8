//! `Read(...)` and `Edit(...)` patterns, in gitignore syntax.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Purpose;

/// The folders that a rule's `/` and `~/` stand for.
#[derive(Debug)]
pub struct Anchors {
    pub source: PathBuf,
    pub home: Option<PathBuf>,
}

#[derive(Debug)]
pub(super) struct PathPattern {
    /// `None` is the event's working directory.
    anchor: Option<PathBuf>,
    line: String,
    /// A bare name, which matches outside the anchor as well.
    anywhere: bool,
    compiled: OnceLock<Option<Gitignore>>,
}

impl PathPattern {
    pub fn new(pattern: &str, anchors: &Anchors, purpose: Purpose) -> Self {
        let (anchor, line) = if let Some(rest) = pattern.strip_prefix("//") {
            (Some("/".into()), format!("/{rest}"))
        } else if let Some(rest) = pattern.strip_prefix("~/") {
            (Some(anchors.home.clone().unwrap_or_else(|| "/~".into())), format!("/{rest}"))
        } else if pattern.starts_with('/') {
            (Some(anchors.source.clone()), pattern.to_owned())
        } else {
            let pattern = pattern.strip_prefix("./").unwrap_or(pattern);
            match pattern.strip_suffix("/**") {
                Some(name) if purpose == Purpose::Permission && !name.contains('/') => {
                    (None, format!("**/{pattern}"))
                }
                _ => (None, pattern.to_owned()),
            }
        };
        let anywhere =
            anchor.is_none() && (line.starts_with("**/") || !line.trim_end_matches('/').contains('/'));
        // Braces, and a leading `#` or `!`, are ordinary characters in a rule.
        let escape = if line.starts_with(['#', '!']) { "\\" } else { "" };
        let line = escape.to_owned() + &line.replace('{', "\\{").replace('}', "\\}");
        Self { anchor, line, anywhere, compiled: OnceLock::new() }
    }

    /// `path` is absolute and has no `..`.
    pub fn matches(&self, path: &Path, is_dir: bool, cwd: &Path) -> bool {
        let relative = match path.strip_prefix(self.anchor.as_deref().unwrap_or(cwd)) {
            Ok(relative) => relative,
            // Outside the anchor only the name counts, not the folders that it shares with the project.
            Err(_) if self.anywhere => Path::new(path.file_name().unwrap_or_default()),
            Err(_) => return false,
        };
        let compiled = self.compiled.get_or_init(|| {
            let mut builder = GitignoreBuilder::new("");
            builder.case_insensitive(true).ok()?.add_line(None, &self.line).ok()?.build().ok()
        });
        compiled.as_ref().is_some_and(|set| set.matched_path_or_any_parents(relative, is_dir).is_ignore())
    }
}

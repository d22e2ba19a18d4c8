//! A project's instructions: `CLAUDE.md`, its kin, rules, and the files that they import.
//!
//! They reach the model as a hook's context, in which the agent follows no import and no link.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use hookcell_core::config::pages::markdown_below;
use hookcell_core::config::{Config, PermissionRule, Scope, Source, frontmatter};
use hookcell_core::files;
use hookcell_core::places::Places;
use hookcell_core::repository::main_checkout;
use hookcell_core::select::ToolCall;
use ignore::gitignore::GitignoreBuilder;
use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeWithOffset};
use regex::Regex;
use serde_json::{Value, json};

use super::body::is_local_settings;
use super::page::split_names;
use super::{left_out, read_text};
use crate::{Decision, EventKind};

/// How far imports are followed, as in the agent.
const MAX_DEPTH: usize = 5;
const MAX_FILES: usize = 512;
const MAX_IMPORTS: usize = 256;

const SHARED: [&str; 2] = ["CLAUDE.md", ".claude/CLAUDE.md"];
const LOCAL: &str = "CLAUDE.local.md";
/// What the agent reads in a folder that has none of those, if the session started with none either.
const FOR_ANY_AGENT: [&str; 2] = ["AGENTS.md", ".claude/AGENTS.md"];

static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|\s)@((?:[^\s\\]|\\ )+)").expect("a valid regex"));
static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)<!--.*?-->").expect("a valid regex"));

pub struct Text {
    pub path: PathBuf,
    pub is_local: bool,
    pub body: String,
}

/// A rule that loads with the files that it names.
#[derive(Clone)]
struct Scoped {
    folder: PathBuf,
    path: PathBuf,
    patterns: Vec<String>,
}

pub struct Instructions<'a> {
    /// Where the files are read from.
    places: &'a Places,
    /// Where rules and patterns take them to be.
    tree: &'a Places,
    config: &'a Config,
    excludes: GlobSet,
    starts_with_own: bool,
    scoped: Vec<Scoped>,
    seen: BTreeSet<PathBuf>,
    /// In the agent's order.
    pub texts: Vec<Text>,
    pub left_out: Vec<String>,
}

impl<'a> Instructions<'a> {
    /// Those that a session starts with.
    pub fn at_start(places: &'a Places, config: &'a Config, excludes: &[String]) -> Self {
        let folders = places.project.ancestors().filter(|folder| folder.parent().is_some());
        let mut folders = Vec::from_iter(folders.map(|folder| places.supplied(folder)));
        folders.reverse();
        let mut found = Self {
            places: places.supplier(),
            tree: places,
            config,
            excludes: GlobSet::new(excludes.iter().filter_map(|pattern| Glob::new(pattern).ok()))
                .unwrap_or_default(),
            starts_with_own: folders.iter().any(|folder| has_own(folder, places)),
            scoped: Vec::new(),
            seen: BTreeSet::new(),
            texts: Vec::new(),
            left_out: Vec::new(),
        };
        // A worktree inside its repository has its own copy of all that is checked in.
        let main = main_checkout(places.root());
        for folder in folders {
            found.folder(&folder, folder.starts_with(&main) && !folder.starts_with(places.supplier().root()));
        }
        found
    }

    /// Those that come with these files, less any that the session started with.
    pub fn for_files(mut self, files: &[PathBuf]) -> Self {
        (self.texts, self.left_out) = (Vec::new(), Vec::new());
        files.iter().for_each(|file| self.file(&self.tree.supplied(file)));
        self
    }

    fn file(&mut self, file: &Path) {
        let project = &self.places.project;
        let mut folders = Vec::from_iter(
            file.ancestors().skip(1).take_while(|folder| folder.starts_with(project) && folder != project),
        );
        folders.reverse();
        folders.into_iter().for_each(|folder| self.folder(folder, false));
        for Scoped { folder, path, patterns } in self.scoped.clone() {
            let mut set = GitignoreBuilder::new(&folder);
            patterns.iter().for_each(|pattern| drop(set.add_line(None, pattern.trim_end_matches("/**"))));
            if file.starts_with(&folder)
                && set.build().is_ok_and(|set| set.matched_path_or_any_parents(file, false).is_ignore())
            {
                self.load(&folder, path, false, 1);
            }
        }
    }

    fn folder(&mut self, folder: &Path, only_local: bool) {
        let is_users =
            self.places.claude.as_ref().is_some_and(|own| *own == files::real_path(&folder.join(".claude")));
        if !only_local {
            let names =
                if self.starts_with_own || has_own(folder, self.places) { SHARED } else { FOR_ANY_AGENT };
            for name in &names[..if is_users { 1 } else { 2 }] {
                self.load(folder, folder.join(name), false, 1);
            }
        }
        if !only_local && !is_users {
            for path in markdown_below(&folder.join(".claude/rules"), |_| {}).0.into_iter().take(MAX_FILES) {
                match read_text(&self.source(folder, &path), self.places).map(|text| patterns_of(&text)) {
                    Ok(patterns) if !patterns.is_empty() => {
                        self.scoped.push(Scoped { folder: folder.to_owned(), path, patterns })
                    }
                    _ => self.load(folder, path, false, 1),
                }
            }
        }
        self.load(folder, folder.join(LOCAL), true, 1);
    }

    /// A file must really be in the repository or, for one in a `folder` above that, in its own folder.
    fn source(&self, folder: &Path, path: &Path) -> Source {
        let within = if folder.starts_with(self.places.root()) { self.places.root() } else { folder };
        Source {
            untrusted: true,
            within: Some(within.to_owned()),
            ..Source::new(Scope::Project, path.to_owned())
        }
    }

    fn is_denied(&self, path: &Path) -> bool {
        let event = crate::Event::new(EventKind::PreToolUse)
            .with("tool_name", "Read")
            .with("tool_input", json!({"file_path": self.tree.in_tree(path).to_string_lossy()}));
        PermissionRule::hits(&self.config.rules, &ToolCall::new(&event, &self.tree.project))
            .any(|(_, rule)| rule.decision == Decision::Deny && rule.rule.text() != "Read")
    }

    fn load(&mut self, folder: &Path, path: PathBuf, is_local: bool, depth: usize) {
        if !path.is_file()
            || self.excludes.is_match(self.tree.in_tree(&path))
            || !self.seen.insert(files::real_path(&path))
        {
            return;
        }
        let read = match self.seen.len() {
            _ if is_local_settings(&path) => Err("it may hold secrets".to_owned()),
            _ if self.is_denied(&path) => Err("a deny rule keeps the agent from reading it".to_owned()),
            count if count > MAX_FILES => {
                Err(format!("the project has over {MAX_FILES} files of instructions"))
            }
            _ => read_text(&self.source(folder, &path), self.places).map_err(|error| error.to_string()),
        };
        let text = match read {
            Ok(text) => text,
            Err(why) => return self.left_out.push(left_out(&path, self.places, why)),
        };
        let (body, imports) = scan(frontmatter::split(&text).1);
        let base = files::real_path(&path).with_file_name("");
        if !body.trim().is_empty() {
            self.texts.push(Text { path, is_local, body: body.trim().replace("\r\n", "\n") });
        }
        for import in imports.into_iter().take(if depth < MAX_DEPTH { MAX_IMPORTS } else { 0 }) {
            let from_home =
                self.places.home.as_ref().zip(import.strip_prefix("~/")).map(|(home, rest)| home.join(rest));
            self.load(
                self.places.root(),
                files::normalize(&from_home.unwrap_or_else(|| base.join(&import))),
                is_local,
                depth + 1,
            );
        }
    }
}

/// Whether `folder` has instructions under one of Claude Code's own names.
fn has_own(folder: &Path, places: &Places) -> bool {
    let is_users =
        |path: &Path| places.claude.as_ref().is_some_and(|own| files::real_path(path).starts_with(own));
    SHARED.iter().chain([&LOCAL]).map(|name| folder.join(name)).any(|path| path.exists() && !is_users(&path))
}

/// The `paths` of a rule. None stands for all.
fn patterns_of(text: &str) -> Vec<String> {
    let front = frontmatter::parse(frontmatter::split(text).0).unwrap_or_default();
    let lines =
        front.get("paths").map(|paths| paths.as_array().cloned().unwrap_or_else(|| vec![paths.clone()]));
    let patterns = Vec::from_iter(
        lines.iter().flatten().filter_map(Value::as_str).flat_map(|line| split_names(line, false)),
    );
    if patterns.iter().all(|pattern| pattern == "**") { Vec::new() } else { patterns }
}

/// Markdown less the comments that stand on their own lines, and the imports that are outside code.
fn scan(markdown: &str) -> (String, Vec<String>) {
    if !markdown.contains('@') && !markdown.contains("<!--") {
        return (markdown.to_owned(), Vec::new());
    }
    let (mut body, mut end, mut imports, mut in_code) = (String::new(), 0, Vec::new(), false);
    for (event, span) in TextMergeWithOffset::new(Parser::new(markdown).into_offset_iter()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Start(Tag::HtmlBlock) if markdown[span.clone()].trim_start().starts_with("<!--") => {
                body += &markdown[end..span.start];
                body += COMMENT.replace_all(&markdown[span.clone()], "").trim_start();
                end = span.end;
            }
            Event::Text(text) if !in_code => {
                let paths = IMPORT
                    .captures_iter(&text)
                    .filter_map(|found| Some(found[1].split('#').next()?.replace("\\ ", " ")));
                imports.extend(paths);
            }
            _ => {}
        }
    }
    (body + &markdown[end..], imports)
}

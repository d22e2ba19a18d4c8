//! Pages: the Markdown files that define skills, commands, subagents and output styles.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::discover::{Loader, error_in};
use super::{JsonPath, Plugin, Source, frontmatter, open_named_by};
use crate::files::{self, Stamp};

/// How many names are looked at in one folder of pages, with all that is below it.
pub const MAX_ENTRIES: usize = 2048;
/// How much frontmatter with hooks a repository may have in all.
const MAX_UNTRUSTED_YAML: usize = 512 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageKind {
    Skill,
    Command,
    Agent,
    Style,
}

#[derive(Clone, Debug)]
pub struct Page {
    pub kind: PageKind,
    /// As its place gives it: `ship` for `skills/ship/SKILL.md`, and `db:reset` for `commands/db/reset.md`.
    pub name: String,
    /// The `name` in its frontmatter, once that has been read.
    pub alias: Option<String>,
    pub path: PathBuf,
}

impl PageKind {
    pub fn folder(self) -> &'static str {
        match self {
            Self::Skill => "skills",
            Self::Command => "commands",
            Self::Agent => "agents",
            Self::Style => "output-styles",
        }
    }

    /// To the agent a command is a skill.
    pub fn is_skill(self) -> bool {
        matches!(self, Self::Skill | Self::Command)
    }

    /// The start of its ids.
    pub fn word(self) -> &'static str {
        if self == Self::Agent { "agent" } else { "skill" }
    }
}

/// A name as the agent spells it in a plugin.
pub fn slug(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !"_:".contains(c), "-")
}

/// The Markdown files in `folder` and below it, in order, and whether that is all of them.
/// `visit` hears of each folder.
pub fn markdown_below(folder: &Path, mut visit: impl FnMut(&Path)) -> (Vec<PathBuf>, bool) {
    let (mut found, mut pending, mut room) = (Vec::new(), vec![folder.to_owned()], MAX_ENTRIES);
    while let Some(folder) = pending.pop() {
        visit(&folder);
        for entry in folder.read_dir().into_iter().flatten().flatten().take(room) {
            room -= 1;
            match entry.path() {
                path if path.extension().is_some_and(|extension| extension == "md") => found.push(path),
                path if path.is_dir() => pending.push(path),
                _ => {}
            }
        }
    }
    found.sort();
    (found, room > 0)
}

impl Page {
    /// The pages of one kind in a `.claude` folder or a plugin, as [`markdown_below`] gives them.
    pub fn list(shelf: &Path, kind: PageKind, mut visit: impl FnMut(&Path)) -> (Vec<Self>, bool) {
        let folder = shelf.join(kind.folder());
        let (paths, is_whole) = if kind == PageKind::Skill {
            visit(&folder);
            let skills = folder.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES);
            let mut paths = Vec::from_iter(skills.map(|skill| skill.path().join("SKILL.md")));
            let is_whole = paths.len() < MAX_ENTRIES;
            paths.retain(|path| path.symlink_metadata().is_ok());
            paths.sort();
            (paths, is_whole)
        } else {
            markdown_below(&folder, visit)
        };
        let page = |path: PathBuf| {
            let place = path.strip_prefix(&folder).ok()?.to_str()?;
            let place = place.strip_suffix("/SKILL.md").or(place.strip_suffix(".md"))?;
            let name = match kind {
                PageKind::Skill | PageKind::Command => place.replace('/', ":"),
                PageKind::Agent | PageKind::Style => place.rsplit('/').next()?.to_owned(),
            };
            Some(Self { kind, name, alias: None, path })
        };
        (paths.into_iter().filter_map(page).collect(), is_whole)
    }

    pub fn with_alias(self, front: &Map<String, Value>) -> Self {
        Self { alias: front.get("name").and_then(Value::as_str).map(str::to_owned), ..self }
    }

    /// The name that the agent lists it under.
    pub fn title(&self) -> &str {
        let goes_by_alias = matches!(self.kind, PageKind::Agent | PageKind::Style);
        self.alias.as_deref().filter(|_| goes_by_alias).unwrap_or(&self.name)
    }

    /// Whether an event that gives this name for a skill or a subagent means this page of `plugin`'s.
    pub fn answers_to(&self, name: &str, plugin: Option<&Plugin>) -> bool {
        let is = |own: &str, name: &str| own == name || slug(own) == name;
        let prefixed =
            name.split_once(':').filter(|(prefix, _)| plugin.is_some_and(|own| is(own.name(), prefix)));
        let name = prefixed.map_or(name, |(_, bare)| bare);
        [self.title()].into_iter().chain(self.alias.as_deref()).any(|own| is(own, name))
    }
}

impl Loader<'_> {
    /// Reads the hooks in the frontmatter of the pages in `shelf`, whose path is a folder.
    pub(super) fn pages(&mut self, shelf: &Source) {
        if self.config.switches.leaves(shelf) {
            return;
        }
        for kind in [PageKind::Skill, PageKind::Command, PageKind::Agent] {
            let stamp = |folder: &Path| self.config.stamps.push((folder.to_owned(), Stamp::of(folder)));
            let (pages, is_whole) = Page::list(&shelf.path, kind, stamp);
            if !is_whole {
                let message = format!("it has more than {MAX_ENTRIES} entries, and the rest are ignored");
                self.config.diagnostics.push(*error_in(&shelf.path.join(kind.folder()), &message));
            }
            for page in pages {
                self.config.stamps.push((page.path.clone(), Stamp::of(&page.path)));
                self.page(Source { path: page.path.clone(), ..shelf.clone() }, page);
            }
        }
    }

    fn page(&mut self, source: Source, page: Page) {
        let head = match head_of(&source, self) {
            Ok(head) => head,
            // A page that the repository may not read never loads, so it has no hooks to miss.
            Err(error) if error.raw_os_error().is_none() || files::is_absent(&error) => return,
            Err(error) => {
                self.config.stamps.push((page.path.clone(), Stamp::Unknown));
                return self
                    .config
                    .diagnostics
                    .push(*error_in(&page.path, &format!("cannot read it: {error}")));
            }
        };
        let (yaml, _) = frontmatter::split(&head);
        if !yaml.contains("hooks") {
            return;
        }
        self.untrusted_yaml += if source.untrusted { yaml.len() } else { 0 };
        let parsed = match source.untrusted && self.untrusted_yaml > MAX_UNTRUSTED_YAML {
            true => Err("the repository has too much frontmatter".to_owned()),
            false => frontmatter::parse(yaml),
        };
        let mut front = match parsed {
            Ok(front) => front,
            Err(_) if !yaml.contains("hooks:") => return,
            Err(cause) => {
                let mut error = *error_in(&page.path, &format!("{cause}; its hooks do not run"));
                error.untrusted = source.untrusted;
                return self.config.diagnostics.push(error);
            }
        };
        let Some(mut events) = front.remove("hooks").filter(|events| !events.is_null()) else { return };
        if let Some(events) = events.as_object_mut().filter(|_| page.kind == PageKind::Agent)
            && let Some(Value::Array(stops)) = events.remove("Stop")
            && let Value::Array(groups) = events.entry("SubagentStop").or_insert(Value::Array(Vec::new()))
        {
            groups.extend(stops);
        }
        let source = Arc::new(Source { page: Some(page.with_alias(&front)), ..source });
        let hooks = self.read(&source, |reader| reader.inline(&events, &JsonPath::default().key("hooks")));
        self.config.hooks.extend(hooks.into_iter().map(Arc::new));
    }
}

/// As much of a page as its frontmatter can take. Most end it within the first block.
fn head_of(source: &Source, loader: &Loader<'_>) -> io::Result<String> {
    let (file, mut bytes) =
        (open_named_by(source, &source.path, loader.places)?, Vec::with_capacity(4 << 10));
    (&file).take(4 << 10).read_to_end(&mut bytes)?;
    if frontmatter::split(&String::from_utf8_lossy(&bytes)).0.is_empty() && bytes.len() == 4 << 10 {
        file.take(if bytes[..6].contains(&b'-') { 124 << 10 } else { 0 }).read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

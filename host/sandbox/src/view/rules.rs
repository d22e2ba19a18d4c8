//! Which paths a hook may read, write and see. Every path here is a real one:
//! absolute, with its links resolved.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use globset::{GlobBuilder, GlobSet};
use hookcell_core::grant::{Grant, PathGlob};
use hookcell_core::lists::{self, Names};
use hookcell_core::places::Places;
use hookcell_core::{files, os, text};

use super::{Commit, Place};

/// More links than this in the folders that are never writable, and nothing in the project is.
const MAX_PROTECTED_LINKS: usize = 1024;
/// Public data, which interpreters count as part of their library.
static TIME_ZONES: LazyLock<PathBuf> = LazyLock::new(|| files::real_path(Path::new("/usr/share/zoneinfo")));

/// A list of globs, compiled when a guest first touches a file.
#[derive(Debug, Default)]
struct Globs {
    patterns: Vec<String>,
    /// The paths themselves, and the folders on the way to them.
    compiled: OnceLock<[GlobSet; 2]>,
}

impl Globs {
    fn sets(&self) -> &[GlobSet; 2] {
        fn compile<'a>(patterns: impl Iterator<Item = &'a str>) -> GlobSet {
            let globs =
                patterns.filter_map(|pattern| GlobBuilder::new(pattern).literal_separator(true).build().ok());
            GlobSet::new(globs).unwrap_or_default()
        }
        self.compiled.get_or_init(|| {
            let whole = || self.patterns.iter().map(String::as_str);
            let folders =
                whole().flat_map(|pattern| pattern.match_indices('/').map(|(at, _)| &pattern[..at]).take(32));
            let folders: std::collections::BTreeSet<_> = folders.collect();
            [compile(whole()), compile(folders.into_iter())]
        })
    }

    fn matches(&self, path: &Path) -> bool {
        self.sets()[0].is_match(path)
    }

    fn leads_on(&self, folder: &Path) -> bool {
        self.sets().iter().any(|set| set.is_match(folder))
    }
}

/// Why a path is refused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Denial {
    /// A grant, or its approval, would allow it.
    NotGranted,
    /// Nothing would.
    Protected,
}

/// Where a hook keeps what it writes without a grant.
#[derive(Clone, Debug)]
pub struct Folders {
    /// It holds the [`PRIVATE_FOLDERS`](super::PRIVATE_FOLDERS).
    pub own: PathBuf,
    /// It holds a script's layer. A hook that has none gives `own`.
    pub layer: PathBuf,
    /// The layer that the hooks of its source share, which may be `layer`.
    pub shared: PathBuf,
}

/// The default allows nothing.
#[derive(Debug, Default)]
pub struct FileRules {
    project: PathBuf,
    plugin: Option<PathBuf>,
    home: Option<PathBuf>,
    /// The user's `.claude`.
    claude: Option<PathBuf>,
    /// The hook may do anything in the folders that are in these.
    pub private: Option<Folders>,
    read: Globs,
    write: Globs,
    /// The only folders that may be read from under the ceiling.
    ceiling: Vec<PathBuf>,
    /// Whether the `read` globs count only within the ceiling.
    untrusted: bool,
    /// Whether all within the ceiling may be read, with or without a glob.
    reads_project: bool,
    /// A script's own files, which it reads whatever its grants.
    scripts: Vec<PathBuf>,
    /// Folders that scripts take for granted. They are there, though they may look empty.
    landmarks: Vec<PathBuf>,
    /// Where hookcell keeps what is its own or other hooks'.
    own_folders: Vec<PathBuf>,
    supplied: Vec<PathBuf>,
    users_own: Vec<PathBuf>,
    /// Never writable, with all that is below them.
    protected: Vec<PathBuf>,
    pub names: Names,
    pub(super) commit: Option<Commit>,
}

impl FileRules {
    /// `code` gives the files that configure hooks or that hooks run.
    pub fn new(
        grant: &Grant,
        places: &Places,
        plugin: Option<&Path>,
        private: Option<Folders>,
        code: impl FnOnce() -> Vec<PathBuf>,
    ) -> Self {
        let (granted, in_tree) = (&grant.capabilities, plugin.map(|plugin| places.in_tree(plugin)));
        let globs = |list: &[PathGlob]| Globs {
            patterns: list.iter().filter_map(|glob| glob.absolute(places, in_tree.as_deref())).collect(),
            compiled: OnceLock::new(),
        };
        let project = (!places.project_holds_home).then_some(places.project.as_path());
        Self {
            project: places.project.clone(),
            plugin: plugin.map(Path::to_owned),
            home: places.home.clone(),
            claude: places.claude.clone(),
            private,
            read: globs(&granted.read),
            write: globs(&granted.write),
            ceiling: project.into_iter().chain(in_tree.as_deref()).map(Path::to_owned).collect(),
            untrusted: grant.is_under_ceiling(),
            reads_project: grant.reads_project,
            scripts: Vec::new(),
            landmarks: Vec::new(),
            own_folders: places.data.iter().chain(&places.cache).cloned().collect(),
            supplied: [&*places.project]
                .into_iter()
                .chain(places.commit().map(Places::root))
                .map(Path::to_owned)
                .collect(),
            names: places.names(),
            commit: None,
            users_own: places
                .own_folders()
                .filter(|folder| folder.starts_with(&places.project))
                .map(Path::to_owned)
                .collect(),
            protected: if granted.write.is_empty() && !granted.jail {
                Vec::new()
            } else {
                protected(places, code())
            },
        }
    }

    /// Counts what is in `folder` as a stranger's, like what is in the project.
    pub fn distrusting(mut self, folder: Option<&Path>) -> Self {
        self.supplied.extend(folder.map(Path::to_owned));
        self
    }

    /// Has the hook come from this commit.
    pub fn committed(self, commit: Option<Commit>) -> Self {
        Self { commit, ..self }
    }

    /// A commit's file is judged as the tree's in its place would be.
    pub(super) fn in_tree<'a>(&self, path: &'a Path) -> Cow<'a, Path> {
        self.commit.as_ref().map_or(path.into(), |commit| commit.in_tree(path).into())
    }

    /// Adds what a script needs to start. Of its `code`, what the repository supplies stays under the ceiling.
    pub fn for_script(mut self, code: &[PathBuf], places: &Places) -> Self {
        let is_readable = |named: &Path, real: &Path| {
            self.within_ceiling(real) || !(self.is_supplied(named) || self.is_supplied(real))
        };
        let real = code.iter().map(|named| (named, places.in_tree(&files::real_path(named))));
        self.scripts = real.filter(|(named, real)| is_readable(named, real)).map(|(_, real)| real).collect();
        self.landmarks = places
            .home
            .iter()
            .cloned()
            .chain(["/tmp".into(), files::real_path(Path::new("/tmp")), TIME_ZONES.clone()])
            .collect();
        self
    }

    /// Whether a repository, or a plugin that is not trusted, may have put this file there.
    pub fn is_supplied(&self, path: &Path) -> bool {
        self.supplied.iter().any(|folder| path.starts_with(folder))
            && !self.users_own.iter().any(|folder| path.starts_with(folder))
    }

    pub fn project(&self) -> &Path {
        &self.project
    }

    pub fn is_private(&self, path: &Path) -> bool {
        self.private_roots().any(|root| path.starts_with(root))
    }

    pub(super) fn private_roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.private
            .iter()
            .flat_map(|Folders { own, layer, .. }| [own].into_iter().chain((own != layer).then_some(layer)))
    }

    /// Whether this folder is or holds the home, or the folder of all the user's settings.
    pub(super) fn holds_home(&self, real: &Path) -> bool {
        self.home.iter().any(|home| home.join(".config").starts_with(real))
    }

    pub(super) fn is_in_home(&self, real: &Path) -> bool {
        self.home.iter().any(|home| real.starts_with(home))
    }

    pub fn plugin(&self) -> Option<&Path> {
        self.plugin.as_deref()
    }

    pub(crate) fn may_read_under_ceiling(&self, Place { real, named }: &Place) -> bool {
        self.in_ceiling(real, named) && !self.is_hookcells(real)
    }

    fn in_ceiling(&self, real: &Path, named: &Path) -> bool {
        let is_named_secret =
            || named.strip_prefix(&self.project).is_ok_and(|path| self.names.is_secret(path));
        // The ceiling's own check covers a name that is the real one, unless a plugin's folder let that pass.
        let is_covered = self.plugin.is_none() && named.as_os_str() == real.as_os_str();
        self.within_ceiling(real) && (is_covered || !is_named_secret())
    }

    /// Whether the jail would let a hook rewrite this file, after an edit to it.
    pub(super) fn may_be_edited(&self, real: &Path, named: &Path) -> bool {
        real.starts_with(&self.project)
            && self.in_ceiling(real, named)
            && ![real, named].iter().any(|path| lists::is_instructions(self.relative(path)))
            && self.write(real, named, false) != Err(Denial::Protected)
    }

    /// `named` is the path as the guest gave it. It can only count against the guest.
    pub fn read(&self, real: &Path, named: &Path) -> Result<(), Denial> {
        let real = &*self.in_tree(real);
        let in_ceiling = || self.in_ceiling(real, named);
        match real {
            _ if self.is_private(real) => Ok(()),
            _ if self.is_hookcells(real) => Err(Denial::Protected),
            _ if self.reads_project && in_ceiling() => Ok(()),
            _ if self.is_script() && real.starts_with(&*TIME_ZONES) => Ok(()),
            _ if self.scripts.iter().any(|script| script == real) => Ok(()),
            _ if (!self.untrusted || in_ceiling()) && self.read.matches(real) => Ok(()),
            _ => Err(Denial::NotGranted),
        }
    }

    /// With `folder`, for making one: that is allowed on the way to a writable file too.
    pub fn write(&self, real: &Path, named: &Path, folder: bool) -> Result<(), Denial> {
        let folded = fold_case(real);
        // The agent's folder is protected, but for a hook's own records in it.
        let agents = [(Some(self.project.join(".claude")), false), (self.claude.clone(), true)];
        let holds_record = agents.into_iter().find_map(|(agents, is_users)| {
            let rest = real.strip_prefix(agents.as_ref()?).ok().filter(|_| real == named)?;
            (lists::is_record(rest, is_users) || (folder && rest == Path::new("")))
                .then(|| fold_case(&agents.unwrap_or_default()))
        });
        let listed = |path: &Path| match holds_record {
            Some(_) => self.names.is_added_as_never_writable(self.relative(path)),
            None => self.names.is_never_writable(self.relative(path)),
        };
        let protects = |path: &PathBuf| folded.starts_with(path) && Some(path) != holds_record.as_ref();
        match real {
            // Below the three folders themselves.
            _ if real.ancestors().nth(2).is_some_and(|above| self.is_private(above)) => Ok(()),
            _ if self.is_private(real) || listed(real) || listed(named) => Err(Denial::Protected),
            _ if self.protected.iter().any(protects) => Err(Denial::Protected),
            _ if self.write.matches(real) || (folder && self.write.leads_on(real)) => Ok(()),
            _ => Err(Denial::NotGranted),
        }
    }

    /// Whether the hook may know that a path exists, and its size and times.
    pub fn sees(&self, real: &Path, is_folder: bool) -> bool {
        if self.read(real, real).is_ok() || self.write(real, real, is_folder).is_ok() {
            return true;
        }
        let real = &*self.in_tree(real);
        let mut bases = [&self.ceiling, &self.scripts, &self.landmarks]
            .into_iter()
            .flatten()
            .chain([&self.project])
            .chain(self.commit.iter().map(|commit| &commit.copy))
            .chain(self.private_roots());
        let leads_to_a_grant = || {
            !self.is_hookcells(real)
                && (!self.untrusted || self.within_ceiling(real))
                && self.read.leads_on(real)
        };
        is_folder && (bases.any(|base| base.starts_with(real)) || leads_to_a_grant())
    }

    /// Whether its globs cover any file in this folder.
    pub(super) fn reads_all_in(&self, folder: &Path) -> bool {
        let any = folder.join("*");
        self.read(&any, &any).is_ok()
    }

    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.project).unwrap_or(path)
    }

    fn is_script(&self) -> bool {
        !self.landmarks.is_empty()
    }

    pub(super) fn is_hookcells(&self, real: &Path) -> bool {
        self.own_folders.iter().any(|folder| real.starts_with(folder))
    }

    pub(crate) fn within_ceiling(&self, real: &Path) -> bool {
        self.ceiling
            .iter()
            .any(|folder| real.strip_prefix(folder).is_ok_and(|rest| !self.names.is_secret(rest)))
    }
}

fn fold_case(path: &Path) -> PathBuf {
    text::folded(&path.to_string_lossy()).into()
}

/// The real places of what must not change, which a link may have put under an innocent name.
fn protected(places: &Places, mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.extend(places.own_folders().map(Path::to_owned).chain(places.managed_folders()));
    paths.extend(places.organisation().audit.iter().flat_map(|audit| audit.folder.clone()));
    // A package has native code beside the program.
    let program = os::own_program().ok();
    paths.extend(program.as_deref().and_then(crate::packaged::folder_beside).into_iter().chain(program));
    paths.extend(
        places.home.iter().flat_map(|home| [".config", ".local/bin"].map(|folder| home.join(folder))),
    );
    let mut links = Vec::new();
    for base in places.home.iter().chain([&places.project]) {
        for path in places.names().never_writable().map(|name| base.join(name)) {
            if path.is_symlink() || path.is_dir() {
                let entries = [path.read_dir(), path.join("hooks").read_dir()]
                    .into_iter()
                    .flatten()
                    .flatten()
                    .flatten();
                let is_link =
                    |entry: &std::fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_symlink());
                links.extend(entries.filter(is_link).take(MAX_PROTECTED_LINKS + 1).map(|entry| entry.path()));
                paths.push(path);
            }
        }
    }
    let too_many = (links.len() > MAX_PROTECTED_LINKS).then(|| places.project.clone());
    let real = paths.iter().chain(links.iter().take(MAX_PROTECTED_LINKS)).map(|path| files::real_path(path));
    // A project may itself lie in such a folder, as an agent's worktrees do.
    real.filter(|path| !places.project.starts_with(path))
        .chain(too_many)
        .map(|path| fold_case(&path))
        .collect()
}

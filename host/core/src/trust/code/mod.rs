//! Finding the files that are a hook's code, and hashing them.
//!
//! For a command this is a reading, not a trace. It errs towards too many files, since one more
//! costs an approval now and then, and one too few lets a stranger's code run.

mod finds;
mod imports;
mod line;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use cap_std::fs::OpenOptions;

use self::finds::{Finds, Lead};
use super::approval::{Approval, Given};
use crate::config::{Body, Hook, open_named_by};
use crate::grant::Pins;
use crate::places::Places;
use crate::{digest, files};

const MAX_FILES: usize = 256;
/// A larger file is hashed, but not read for the names of others.
const MAX_TEXT_BYTES: u64 = 4 << 20;

/// Stands in place of the digest of a file that could not be hashed, before the reason.
pub(super) const UNPINNED: &str = "cannot be pinned: ";

/// What was found of a hook's code.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub pins: Pins,
    /// The modules beside a Python script that imports a package. Which others that package
    /// imports is not known, so any new one here could be loaded in their place.
    pub beside: BTreeSet<String>,
    /// Whether the repository supplies a file that the entry, or the user, names as its code.
    pub from_project: bool,
}

impl Code {
    /// A `wasm` hook's code, whose bytes the caller has hashed if it could read them.
    pub fn of_component(path: &Path, sha256: Option<&str>, places: &Places) -> Self {
        let pins = sha256.map(|sha256| (path.display().to_string(), sha256.to_owned()));
        Self {
            pins: pins.into_iter().collect(),
            beside: BTreeSet::new(),
            from_project: places.is_repositorys(path),
        }
    }

    /// Why some of it is not pinned, if so. Such a hook cannot be approved.
    pub fn gap(&self) -> Option<String> {
        let (path, why) = self.pins.iter().find(|(_, digest)| digest.starts_with(UNPINNED))?;
        Some(format!("{path} {why}"))
    }
}

/// A search for the code of one hook.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub hook: &'a Hook,
    /// The real path of the folder that it starts in.
    pub cwd: &'a Path,
    pub places: &'a Places,
    pub deadline: Instant,
}

impl<'a> Search<'a> {
    /// For a hook that starts in the project, when no event is waiting.
    pub fn from_project(hook: &'a Hook, places: &'a Places) -> Self {
        let places = places.supplier();
        Self { hook, cwd: &places.project, places, deadline: Instant::now() + Duration::from_secs(30) }
    }

    /// The digests of all its code that the project or its plugin supplies, and of the files `also` named.
    pub fn pin(&self, also: &[PathBuf]) -> Code {
        self.walk(also, None)
    }

    /// As [`pin`](Self::pin), but it stops at the first file that differs. So the work is
    /// bounded by what the user approved, whatever the repository has put there since.
    pub(super) fn compare_with(&self, approval: &Approval) -> Code {
        self.walk(&approval.named_code, Some(approval))
    }

    /// What is only inferred does not count, or a repository could lower the user's hook by adding a file.
    pub(super) fn is_from_project(&self) -> bool {
        let (is_component, finds) = (matches!(self.hook.handler.body, Body::Wasm(_)), self.entry());
        // A native guard of the user's loses much in the sandbox, so for that a file must be one that it runs.
        let Places { project, account_home, .. } = self.places;
        let is_native = !self.hook.handler.asks_for_sandbox();
        if is_native && account_home.iter().any(|home| home.starts_with(project)) {
            return false;
        }
        let may_run = |path: &&PathBuf| !is_native || finds.started.contains(path) || line::is_program(path);
        let mut meant = finds.by(Lead::Named).filter(may_run).chain(finds.by(Lead::Module));
        meant.any(|path| (is_component || path.exists()) && self.places.is_repositorys(path))
    }

    /// The paths that the entry itself names as code, wherever they are and whether or not they exist.
    pub fn named(&self) -> Vec<PathBuf> {
        self.entry().by(Lead::Named).cloned().collect()
    }

    /// Those of them that it starts, as against those that it may only look at.
    pub fn started(&self) -> Vec<PathBuf> {
        self.entry().started
    }

    /// The scripts that it starts. A folder for hooks stands for one that is in it, since it holds their lists too.
    pub fn own(&self) -> Vec<PathBuf> {
        let is_for_hooks =
            |folder: &&Path| folder.file_name().is_some_and(|name| name.to_string_lossy().ends_with("hooks"));
        let widest = |script: PathBuf| {
            let folders =
                script.ancestors().skip(1).take_while(|folder| !self.places.project.starts_with(folder));
            folders.filter(is_for_hooks).last().unwrap_or(&script).to_owned()
        };
        self.started().into_iter().filter(|script| script.exists()).map(widest).collect()
    }

    /// The text of each of its files that the hook may be shown to have, in the project or not. None is hashed.
    pub fn texts(&self) -> Vec<(PathBuf, String)> {
        let (mut finds, mut texts) = (self.entry(), Vec::new());
        while let Some((path, lead)) =
            finds.next().filter(|_| texts.len() < MAX_FILES && Instant::now() < self.deadline)
        {
            let file = open_named_by(&self.hook.source, &path, self.places);
            let Ok(bytes) = file.and_then(|file| files::read_limited(file, MAX_TEXT_BYTES)) else { continue };
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let is_ours = self.is_supplied(&path) || imports::is_code(&path) || text.starts_with("#!");
            if is_ours && lead != Lead::Manifest {
                let mut more = Finds::default();
                self.follow(&path, &text, lead, &mut more);
                // A repository's file names nothing of the user's.
                more.retain(|next| self.is_supplied(next) || !self.places.is_repositorys(&path));
                finds.append(more);
                texts.push((path, text));
            }
        }
        texts
    }

    fn walk(&self, also: &[PathBuf], approval: Option<&Approval>) -> Code {
        let mut code = Code { from_project: self.is_from_project() || !also.is_empty(), ..Code::default() };
        let mut finds = self.entry();
        finds.retain(|path| matches!(self.hook.handler.body, Body::Wasm(_)) || self.is_supplied(path));
        also.iter().for_each(|path| finds.add(path.clone(), Lead::Named));
        while let Some((path, lead)) = finds.next() {
            let key = path.display().to_string();
            let metadata = match path.symlink_metadata() {
                Err(error) if files::is_absent(&error) || error.kind() == io::ErrorKind::InvalidFilename => {
                    continue;
                }
                _ if lead != Lead::Named && !self.is_supplied(&path) => continue,
                _ if code.pins.len() == MAX_FILES => {
                    Err(io::Error::other(format!("the hook has more than {MAX_FILES} files of code")))
                }
                _ if Instant::now() > self.deadline => {
                    Err(io::Error::other("reading the hook's code takes too long"))
                }
                metadata => metadata,
            };
            let is_excused = |approval: &Approval| {
                (lead != Lead::Named || !path.starts_with(&self.places.project))
                    && !approval.code.contains_key(&key)
                    && predates(&path, approval)
            };
            let pin = metadata.and_then(|_| self.hash(&path, lead, &mut finds));
            if approval.is_some_and(is_excused) {
                continue;
            }
            let is_last =
                pin.is_err() || approval.is_some_and(|approval| approval.code.get(&key) != pin.as_ref().ok());
            code.pins.insert(key, pin.unwrap_or_else(|error| format!("{UNPINNED}{error}")));
            if is_last {
                return code;
            }
        }
        if let Some((folder, error)) = finds.unread {
            code.pins.insert(folder.display().to_string(), format!("{UNPINNED}{error}"));
        }
        let beside = finds.beside.iter().filter(|path| self.is_supplied(path));
        let beside = beside.filter(|path| !approval.is_some_and(|approval| predates(path, approval)));
        code.beside = beside.map(|path| path.display().to_string()).collect();
        code
    }

    fn hash(&self, path: &Path, lead: Lead, finds: &mut Finds) -> io::Result<String> {
        let real = files::real_path(path);
        if !self.is_supplied(&real) {
            // A link to the system's interpreter, say.
            return Ok(format!("a link to {}", real.display()));
        }
        // Not under the read ceiling: only the digest is used, and only the user sees it.
        let bytes = files::read_limited(
            files::open_real(&real, OpenOptions::new().read(true))?,
            crate::MAX_CODE_BYTES,
        )?;
        if bytes.len() as u64 <= MAX_TEXT_BYTES && matches!(self.hook.handler.body, Body::Command(_)) {
            self.follow(&real, &String::from_utf8_lossy(&bytes), lead, finds);
        }
        Ok(digest::sha256(bytes))
    }

    /// Adds the files that the text of one file leads to.
    fn follow(&self, path: &Path, text: &str, lead: Lead, finds: &mut Finds) {
        if lead == Lead::Manifest {
            return;
        }
        let folder = &files::real_path(path).with_file_name("");
        imports::by_name(text, folder, lead, finds);
        let shebang = text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
        let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        if extension == "py" || shebang.contains("python") || shebang.contains("uv run") {
            imports::python(text, folder, finds);
        } else if imports::JAVASCRIPT.contains(&extension) || shebang.contains("node") {
            imports::javascript(text, folder, finds);
        } else if extension.ends_with("sh") || (extension.is_empty() && !text.contains('\0')) {
            self.shell(text, Some(folder), finds);
        }
        self.programs(text, Some(folder), finds);
    }

    /// Whether the repository or the hook's plugin decides what is at `path`.
    fn is_supplied(&self, path: &Path) -> bool {
        path.starts_with(self.places.root())
            || self.hook.source.plugin.as_ref().is_some_and(|plugin| path.starts_with(&plugin.root))
    }
}

/// The first release pinned only what is [`Lead::Named`] in the project. Its approvals hold for the
/// rest as long as that has not changed since, which no repository can feign.
fn predates(path: &Path, approval: &Approval) -> bool {
    let Given::ByMs(given) = approval.given else { return false };
    let is_older =
        |metadata: fs::Metadata| metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000 <= given as i64;
    [path.symlink_metadata(), path.metadata()].into_iter().all(|metadata| metadata.is_ok_and(is_older))
}

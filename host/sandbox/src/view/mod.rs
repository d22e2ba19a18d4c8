//! The real filesystem at its real paths, as one guest may use it.
//!
//! Every operation resolves its path, asks the rules about the result, and then
//! walks to it without following any link. A path that is swapped in between fails.
//! Most reads need no resolving, and take the [`direct`] way.

mod advice;
mod apart;
mod code;
mod commit;
mod direct;
mod edits;
mod file;
mod layer;
mod links;
mod listing;
mod merge;
mod quota;
mod rules;
mod state;

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, OpenOptions};
use nix::errno::Errno;

use hookcell_core::grant::{Authority, Grant, Refused};
use hookcell_core::protocol::Event;
use hookcell_core::repository::Index;
use hookcell_core::run::{Diverted, Run};
use hookcell_core::{files, lock, text};

pub use self::commit::Commit;
pub use self::file::OpenFile;
use self::layer::Layer;
use self::links::is_link;
pub use self::listing::{Kind, Listing};
pub use self::merge::merge_layers;
use self::quota::Quota;
use self::rules::Denial;
pub use self::rules::{FileRules, Folders};
pub use self::state::may_be_state;
use crate::refusals::{Refusals, lacking};

/// Each of a hook's private folders, with the variable that names it.
pub const PRIVATE_FOLDERS: [(&str, &str); 3] =
    [("HOOKCELL_STATE_DIR", "state"), ("HOME", "home"), ("TMPDIR", "tmp")];

/// How many of one call's private writes its report lists.
const MAX_LISTED: usize = 16;
pub const MAX_PATH_BYTES: usize = 4096;
/// The most that one write may carry. `write-zeroes` allocates this much.
pub const CHUNK: usize = 64 << 10;

/// A clone shares the quota, and is for a sibling.
#[derive(Clone)]
pub struct Filesystem {
    rules: Arc<FileRules>,
    event: Event,
    may_read_transcript: bool,
    has_jail: bool,
    /// Whether the user wrote the hook's entry.
    is_users: bool,
    /// Whether all of the working tree is taken from the [`Commit`], if there is one.
    seeks_code: bool,
    pub refusals: Refusals,
    /// Only scripts have one. To them, what they may not read looks absent.
    layer: Option<Arc<Layer>>,
    quota: Arc<Quota>,
    pub cwd: PathBuf,
    /// Most calls touch no file, so these wait for one that does.
    transcript: OnceCell<Option<PathBuf>>,
    edited: OnceCell<Option<PathBuf>>,
    index: OnceCell<Option<Arc<Index>>>,
    private_made: OnceCell<()>,
}

/// A path as the guest named it, and where that leads.
#[derive(Clone)]
pub struct Place {
    named: PathBuf,
    real: PathBuf,
}

impl Place {
    pub fn at(real: PathBuf) -> Self {
        Self { named: real.clone(), real }
    }

    pub fn real(&self) -> &Path {
        &self.real
    }

    fn is_null(&self) -> bool {
        self.real == Path::new("/dev/null")
    }
}

/// What a descriptor stands for. A folder is only a path, which is checked anew at each use.
pub enum Node {
    Folder(PathBuf),
    File(Arc<OpenFile>),
}

#[derive(Clone, Copy)]
pub struct Mode {
    pub read: bool,
    pub write: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
    pub folder: bool,
}

impl Mode {
    pub const READ: Self =
        Self { read: true, write: false, create: false, exclusive: false, truncate: false, folder: false };
    pub const WRITE: Self = Self { read: false, write: true, ..Self::READ };
    const REPLACE: Self = Self { create: true, truncate: true, ..Self::WRITE };

    pub fn changes(self) -> bool {
        self.write || self.create || self.truncate
    }
}

impl Filesystem {
    /// With `layered`, as for a script, ungranted writes go to a private layer.
    pub fn new(grant: &Grant, rules: &Arc<FileRules>, layered: bool, event: &Event) -> Self {
        let refusals = Refusals::default();
        Self {
            rules: rules.clone(),
            event: event.clone(),
            may_read_transcript: grant.capabilities.transcript,
            layer: rules
                .private
                .as_ref()
                .filter(|_| layered)
                .map(|private| Arc::new(Layer::new(&private.layer))),
            has_jail: grant.capabilities.jail,
            is_users: grant.authority > Authority::Approval,
            seeks_code: false,
            quota: Arc::new(Quota::new(rules, grant.limits, &refusals)),
            refusals,
            cwd: working_directory(event, rules.project()),
            transcript: OnceCell::new(),
            edited: OnceCell::new(),
            index: OnceCell::new(),
            private_made: OnceCell::new(),
        }
    }

    pub fn is_layered(&self) -> bool {
        self.layer.is_some()
    }

    pub fn rules(&self) -> &FileRules {
        &self.rules
    }

    /// The same files, as they really are.
    pub fn without_layer(&self) -> Self {
        Self { layer: None, ..self.clone() }
    }

    /// No files at all, and refusals of its own.
    pub fn blind(&self) -> Self {
        let (rules, refusals) = Default::default();
        Self { rules, refusals, may_read_transcript: false, has_jail: false, ..self.without_layer() }
    }

    /// Adds to a run that has ended all that there is to say of its files.
    pub fn report_to(&self, run: &mut Run) {
        self.refuse_displaced();
        if let Some(layer) = &self.layer {
            let mut paths = layer.written();
            self.announce(&paths);
            paths.truncate(MAX_LISTED);
            self.leave_word_of(&paths);
            run.hints.extend(self.word_of_missed());
            run.hints.extend(self.word_of_unseen_state());
            let mut globs = Vec::from_iter(paths.iter().filter_map(|path| self.glob_to_write(path)));
            globs.dedup();
            run.diverted =
                (!paths.is_empty()).then(|| Diverted { layer: layer.copies.clone(), paths, globs });
        }
        if let Some(path) = self.unlisted() {
            run.hints.push(format!("a folder that it listed holds files that it may not read, such as {path}, and it did not see them"));
        }
        if self.quota.cleared.get() > Some(&0) {
            run.hints.push("its oldest private logs and temporary files were cleared, to make room".into());
        }
        run.refusals = self.refusals.take();
    }

    /// The absolute path that the guest means.
    fn full_path(&self, base: &Path, path: &str) -> io::Result<PathBuf> {
        if base.as_os_str().len() + path.len() > MAX_PATH_BYTES {
            return Err(Errno::ENAMETOOLONG.into());
        }
        let is_relative =
            base.parent().is_none() && self.layer.is_none() && self.is_meant_as_relative(Path::new(path));
        Ok(if is_relative { &self.cwd } else { base }.join(path))
    }

    pub fn stat_at(&self, base: &Path, path: &str, follow: bool) -> io::Result<cap_std::fs::Metadata> {
        let full = self.full_path(base, path)?;
        self.stat_directly(&full).map_or_else(|| self.stat(&self.place_of(&full, follow)?), Ok)
    }

    pub fn open_at(&self, base: &Path, path: &str, follow: bool, mode: Mode) -> io::Result<Node> {
        let full = self.full_path(base, path)?;
        self.open_directly(&full, mode).map_or_else(|| self.open(&self.place_of(&full, follow)?, mode), Ok)
    }

    pub fn locate(&self, base: &Path, path: &str, follow: bool) -> io::Result<Place> {
        self.place_of(&self.full_path(base, path)?, follow)
    }

    fn place_of(&self, full: &Path, follow: bool) -> io::Result<Place> {
        let real = match full.parent().zip(full.file_name()) {
            Some((parent, name)) if !follow => self.resolve(parent)?.join(name),
            _ => self.resolve(full)?,
        };
        if self.rules.is_private(&real) {
            self.refusals.watch(true, || self.make_private_folders())?;
        }
        Ok(Place { named: files::normalize(full), real })
    }

    fn make_private_folders(&self) -> io::Result<()> {
        let Some(private) = self.rules.private.as_ref().filter(|_| self.private_made.set(()).is_ok()) else {
            return Ok(());
        };
        let layer = self.layer.iter().flat_map(|layer| [layer.copies.clone(), layer.drafts()]);
        let own = PRIVATE_FOLDERS.iter().map(|(_, name)| private.own.join(name));
        own.chain(layer).try_for_each(|folder| files::private_dir(&folder))
    }

    /// A WASI program starts in `/`, so `src/a` and `/src/a` reach the host alike. The first is
    /// meant if the working directory has such an entry, or if the root has none.
    fn is_meant_as_relative(&self, path: &Path) -> bool {
        let absolute = Path::new("/").join(path);
        let known = [self.rules.project()]
            .into_iter()
            .chain(self.rules.private_roots().map(PathBuf::as_path))
            .chain(self.transcript());
        let Some(first) = path.iter().next() else { return false };
        let exists = |folder: &Path| folder.join(first).symlink_metadata().is_ok();
        matches!(first.to_str(), Some("." | ".."))
            || !known.into_iter().any(|known| absolute.starts_with(known) || known.starts_with(&absolute))
                && (exists(&self.cwd) || !exists(Path::new("/")))
    }

    fn transcript(&self) -> Option<&Path> {
        let path = || {
            self.event
                .str("transcript_path")
                .map(Path::new)
                .filter(|path| path.is_absolute())
                .map(files::real_path)
        };
        self.transcript.get_or_init(path).as_deref()
    }

    fn may_read(&self, place: &Place) -> Result<(), Denial> {
        if place.is_null() || (self.may_read_transcript && self.transcript() == Some(&place.real)) {
            return Ok(());
        }
        self.rules.read(&place.real, &place.named)
    }

    pub fn may_open(&self, place: &Place) -> bool {
        self.may_read(place).is_ok()
    }

    /// Whether a listing of this folder, with nothing left out, is within the grant.
    pub fn may_list_all(&self, folder: &Path) -> bool {
        self.rules.reads_all_in(folder)
    }

    pub fn refuse_listing(&self, place: &Place) -> io::Error {
        self.refuse_read(place, Denial::NotGranted, true)
    }

    /// The path as a refusal names it.
    pub fn shown(&self, place: &Place) -> String {
        self.rules.relative(&self.rules.in_tree(&place.real)).to_string_lossy().into_owned()
    }

    /// Unless it is `opening` the file, the guest only asks whether it is there.
    fn refuse_read(&self, place: &Place, denial: Denial, opening: bool) -> io::Error {
        let error = if self.layer.is_some() { Errno::ENOENT } else { Errno::EACCES };
        let found = place.real.symlink_metadata().ok();
        if self.layer.is_some() && found.is_none() {
            return error.into();
        }
        let is_transcript = self.transcript() == Some(&place.real);
        // A guard that resolves the path which it is judging has lost nothing.
        let is_judged = || {
            let input = self.event.get("tool_input").unwrap_or_default();
            let named =
                ["file_path", "notebook_path", "path"].into_iter().filter_map(|key| input[key].as_str());
            named
                .map(|path| self.cwd.join(path))
                .any(|path| files::real_path(&path) == files::real_path(&place.real))
        };
        let wants_contents =
            found.is_some_and(|found| found.is_file()) && (opening || is_transcript || !is_judged());
        let what = if wants_contents { Refused::Read } else { Refused::Look };
        self.refuse(what(self.shown(place)), denial, place);
        error.into()
    }

    pub fn check_write(&self, place: &Place, folder: bool) -> io::Result<()> {
        let Err(denial) = self.may_write(place, folder) else { return Ok(()) };
        self.refuse(Refused::Write(self.shown(place)), denial, place);
        Err(Errno::EACCES.into())
    }

    /// Whether a refused path exists is as hidden as its contents.
    fn stat_real(&self, place: &Place, opening: bool) -> io::Result<cap_std::fs::Metadata> {
        let metadata = match place.real.parent() {
            Some(_) => parent_of(place).and_then(|(parent, name)| parent.symlink_metadata(name)),
            None => files::open_real_dir(&place.real)?.dir_metadata(),
        };
        if metadata.is_err() {
            self.miss(place);
            self.miss_code(&place.real);
        }
        let Err(denial) = self.may_read(place) else { return metadata };
        match metadata {
            _ if !self.rules.sees(&place.real, true) => Err(self.refuse_read(place, denial, opening)),
            // A folder could be here, so "not found" is the answer that gives nothing away.
            Ok(found) if !(found.is_dir() || found.is_symlink() || self.rules.sees(&place.real, false)) => {
                self.refuse_read(place, denial, opening);
                Err(Errno::ENOENT.into())
            }
            metadata => metadata,
        }
    }

    fn open_real(&self, place: &Place, mode: Mode) -> io::Result<Node> {
        let changes = mode.changes();
        if place.is_null() {
            let file = std::fs::File::options().read(true).write(true).open(&place.real)?;
            let (quota, _slot) = (self.quota.clone(), self.quota.open_slot()?);
            return Ok(Node::File(Arc::new(OpenFile {
                file,
                readable: true,
                writable: false,
                discards: true,
                private: false,
                quota,
                _slot,
            })));
        }
        if changes {
            self.check_write(place, false)?;
        }
        let existing = match self.stat_real(place, true) {
            Err(error) if mode.create && error.kind() == io::ErrorKind::NotFound => None,
            metadata => Some(metadata?),
        };
        match &existing {
            Some(_) if mode.create && mode.exclusive => return Err(Errno::EEXIST.into()),
            Some(found) if found.is_dir() => {
                return if changes {
                    Err(Errno::EISDIR.into())
                } else {
                    Ok(Node::Folder(place.real.clone()))
                };
            }
            Some(found) if found.is_symlink() || is_link(cap_std::fs::MetadataExt::mode(found)) => {
                return Err(Errno::ELOOP.into());
            }
            _ if mode.folder => return Err(Errno::ENOTDIR.into()),
            // Merely opening a device can have an effect.
            Some(found) if !found.is_file() => return Err(self.refuse_kind(place, "is not a regular file")),
            _ => {}
        }
        let readable = mode.read || !mode.write;
        if readable {
            self.may_read(place).map_err(|denial| self.refuse_read(place, denial, true))?;
        }

        let slot = self.quota.open_slot()?;
        if existing.is_none() {
            self.quota.add_entry()?;
        }
        let mut options = OpenOptions::new();
        options.read(readable).write(changes).create(mode.create).create_new(mode.create && mode.exclusive);
        let file = files::open_real(&place.real, &mut options)?;
        self.check_kind(place, &file.metadata()?)?;
        let file = OpenFile {
            file,
            readable,
            writable: changes,
            discards: false,
            private: self.rules.is_private(&place.real),
            quota: self.quota.clone(),
            _slot: slot,
        };
        lock(&self.quota.in_use).extend(file.private.then(|| place.real.clone()));
        // Only now is it known which file this is.
        if mode.truncate {
            file.set_len(0)?;
        }
        Ok(Node::File(Arc::new(file)))
    }

    /// The rules go by names, and a hard link gives a file a name that says nothing about it.
    fn check_kind(&self, place: &Place, metadata: &Metadata) -> io::Result<()> {
        match metadata.nlink() {
            _ if !metadata.is_file() => Err(self.refuse_kind(place, "is not a regular file")),
            2.. if !self.rules.is_private(&place.real) => {
                Err(self.refuse_kind(place, "is a hard link; a copy would do"))
            }
            _ => Ok(()),
        }
    }

    fn refuse_kind(&self, place: &Place, why: &str) -> io::Error {
        let path = text::quoted(&self.shown(place));
        self.refusals.add(lacking(format!("access to {path}")).which(why));
        Errno::EACCES.into()
    }

    fn create_real_folder(&self, place: &Place) -> io::Result<()> {
        if self.rules.sees(&place.real, true) && place.real.is_dir() {
            return Err(Errno::EEXIST.into());
        }
        self.check_write(place, true)?;
        let (parent, name) = parent_of(place)?;
        self.quota.add_entry()?;
        parent.create_dir(name)
    }

    fn remove_real(&self, place: &Place, folder: bool) -> io::Result<()> {
        self.check_write(place, false)?;
        let (parent, name) = parent_of(place)?;
        // macOS would say that it is not permitted, which passes for a fault of the machine.
        if !folder && parent.symlink_metadata(name)?.is_dir() {
            return Err(Errno::EISDIR.into());
        }
        self.quota.removing(&parent, name, self.rules.is_private(&place.real), || {
            if folder { parent.remove_dir(name) } else { parent.remove_file(name) }
        })
    }

    fn rename_real(&self, from: &Place, to: &Place) -> io::Result<()> {
        self.check_write(from, false)?;
        self.check_write(to, false)?;
        let private = self.rules.is_private(&from.real);
        if private != self.rules.is_private(&to.real) {
            // As between two disks: the caller copies instead, under the rules and the quota.
            return Err(Errno::EXDEV.into());
        }
        if let (Err(denial), Ok(())) = (self.may_read(from), self.may_read(to)) {
            return Err(self.refuse_read(from, denial, true));
        }
        let ((from_parent, from_name), (to_parent, to_name)) = (parent_of(from)?, parent_of(to)?);
        // A folder would carry its contents, and a link its target, past rules that never saw them.
        if !private && !from_parent.symlink_metadata(from_name)?.is_file() {
            return Err(self.refuse_kind(from, "cannot be renamed, not being a regular file"));
        }
        self.quota.removing(&to_parent, to_name, private && from.real != to.real, || {
            from_parent.rename(from_name, &to_parent, to_name)
        })
    }
}

/// Where the agent is, as for a native hook, or else the project. A guest may not be able to read it.
fn working_directory(event: &Event, project: &Path) -> PathBuf {
    let cwd = event.str("cwd").map(Path::new).filter(|cwd| *cwd != project && cwd.is_absolute());
    cwd.map(files::real_path).filter(|cwd| cwd.is_dir()).unwrap_or_else(|| project.to_owned())
}

pub fn parent_of(place: &Place) -> io::Result<(Dir, &OsStr)> {
    let (parent, name) = place.real.parent().zip(place.real.file_name()).ok_or(Errno::EACCES)?;
    Ok((files::open_real_dir(parent)?, name))
}

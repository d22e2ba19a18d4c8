//! What a jailed program gets beyond its plan, by the rules that its hook has, and a report of what it does not.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use cap_std::fs::OpenOptions;
use hookcell_core::grant::{Refusal, Refused, Remedy};
use hookcell_core::repository::Repository;
use hookcell_core::{files, lock, text};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use sha1::{Digest, Sha1};

use super::Programs;
use super::git::settings::{self, Owner};
use crate::jail::{self, Answer, Attempt, Plan};
use crate::os;
use crate::refusals::lacking;
use crate::view::{Filesystem, Mode, Node, Place};

/// Programs look for all sorts of things under these, and do without.
const SYSTEM: &[&str] = &["/etc", "/usr", "/opt", "/run", "/var/run", "/var/lib", "/var/cache"];

const MAX_SETTINGS_BYTES: u64 = 1 << 20;
const MAX_DRAFTS: usize = 64;

#[derive(Clone)]
pub(super) enum Ward {
    /// With the real paths of git itself.
    Git(Vec<PathBuf>),
    /// With the folder for its drafts, which is out of its own reach.
    Tool(PathBuf),
}

#[derive(Clone)]
pub(super) struct Keeper {
    ward: Ward,
    plan: Arc<Plan>,
    repository: Option<Repository>,
    /// As the hook sees them, and as they really are.
    layered: Filesystem,
    files: Filesystem,
    home: Option<PathBuf>,
    /// The user's `git` folder.
    users_git: Option<PathBuf>,
    /// The user's files that their settings name.
    named_by_user: Vec<PathBuf>,
    notes: Arc<Mutex<Notes>>,
}

#[derive(Default)]
struct Notes {
    /// What git would have written.
    unwritten: Vec<PathBuf>,
    /// New files that are kept aside, until they are renamed to one that may be written.
    drafts: HashMap<PathBuf, tempfile::NamedTempFile>,
}

impl jail::Keeper for Keeper {
    fn answer(&mut self, attempt: Attempt<'_>) -> Answer {
        Answer::from(match attempt {
            Attempt::Open(path, flags) if flags.intersects(OFlag::O_ACCMODE | OFlag::O_CREAT) => {
                self.write(path, flags)
            }
            Attempt::Open(path, _) => self.read(path),
            Attempt::Append(path, flags)
                if self.may_write(&files::real_path(path), false) && path.exists() =>
            {
                self.write(path, flags)
            }
            Attempt::Append(..) => Ok(Answer::AsPlanned),
            Attempt::MakeFolder(path) => self.change(path, true, |files, place| files.create_folder(place)),
            Attempt::Remove(path, _) if lock(&self.notes).drafts.remove(&entry(path)).is_some() => {
                Ok(Answer::Done)
            }
            Attempt::Remove(path, folder) => {
                self.change(path, false, |files, place| files.remove(place, folder))
            }
            Attempt::Rename(from, to) => self.rename(from, to),
            // As for a guest, modes and times stay as they are.
            Attempt::Touch(real) if self.may_write(real, false) || self.is_draft(real) => Ok(Answer::Done),
            Attempt::Touch(real) => Err(self.refuse_write(real)),
            Attempt::Start(program) => Ok(self.start(program)),
            Attempt::Network | Attempt::UnixSocket => {
                let what = if matches!(attempt, Attempt::Network) { "the network" } else { "a Unix socket" };
                self.files
                    .refusals
                    .add(lacking(what).which("no program in the jail has").unless(Remedy::Native));
                Ok(Answer::AsPlanned)
            }
        })
    }
}

/// The real path of a folder's entry, which may itself be a link.
fn entry(path: &Path) -> PathBuf {
    path.parent()
        .zip(path.file_name())
        .map_or_else(|| files::real_path(path), |(folder, name)| files::real_path(folder).join(name))
}

fn holding(bytes: &[u8]) -> io::Result<Answer> {
    os::file_holding(bytes).map(Answer::Opened)
}

fn open(real: &Path) -> io::Result<File> {
    files::open_real(real, OpenOptions::new().read(true))
}

impl Keeper {
    pub fn new(
        programs: &Programs,
        ward: Ward,
        plan: &Arc<Plan>,
        repository: Option<Repository>,
        files: &Filesystem,
    ) -> Self {
        let config_home =
            programs.config_home.clone().or_else(|| Some(programs.home.as_ref()?.join(".config")));
        Self {
            ward,
            plan: plan.clone(),
            repository,
            layered: files.clone(),
            files: files.without_layer(),
            home: programs.home.clone(),
            users_git: config_home.map(|folder| folder.join("git")),
            named_by_user: Vec::new(),
            notes: Arc::default(),
        }
    }

    /// The paths that git was refused, or the drafts that a tool left.
    pub fn take_unwritten(&self) -> Vec<PathBuf> {
        let Notes { unwritten, drafts } = std::mem::take(&mut *lock(&self.notes));
        unwritten.into_iter().chain(drafts.into_keys()).collect()
    }

    fn read(&mut self, named: &Path) -> io::Result<Answer> {
        let place = self.files.locate(&self.files.cwd, &named.to_string_lossy(), true)?;
        let (real, rules) = (place.real(), self.files.rules());
        let Ok(found) = real.symlink_metadata() else { return self.read_absent(&place) };
        let in_git =
            self.repository.as_ref().and_then(|repository| real.strip_prefix(&repository.common).ok());
        let in_git =
            in_git.filter(|_| rules.within_ceiling(rules.project())).map(|rest| Path::new(".git").join(rest));

        if let Some(owner) = self.owner_of_settings(named, real, in_git.as_deref()) {
            return self.read_settings(real, owner);
        }
        let is_users = self.named_by_user.iter().any(|path| path == named)
            || self
                .users_git
                .iter()
                .any(|folder| ["ignore", "attributes"].iter().any(|name| named == folder.join(name)));
        // A submodule's objects are hard links if it was cloned from this disk.
        let is_object = in_git.as_ref().is_some_and(|path| path.iter().any(|name| name == "objects"));
        let is_open = in_git.map_or_else(
            || rules.may_read_under_ceiling(&place),
            |path| !self.files.rules().names.is_secret(&path),
        ) || self.is_pointer(real)
            || (is_users && !self.files.rules().names.is_secret(real) && !self.is_steered(named));
        if found.is_file() && (found.nlink() == 1 || is_object) && (is_open || self.is_in_history(real)) {
            return Ok(Answer::Opened(open(real)?));
        } else if found.is_dir() && self.files.may_list_all(real) {
            return Ok(Answer::Opened(files::open_real_dir(real)?.open(".")?.into_std()));
        }

        let is_on_the_way = found.is_dir() && rules.project().starts_with(real);
        let is_systems = SYSTEM.iter().any(|folder| real.starts_with(folder)) && !rules.is_supplied(real);
        if (is_on_the_way || is_systems) && !self.files.may_open(&place) {
            return Err(if is_systems { Errno::ENOENT } else { Errno::EACCES }.into());
        }
        match self.files.open(&place, Mode::READ) {
            Ok(Node::File(open)) => Ok(Answer::Opened(open.file.try_clone()?)),
            Ok(Node::Folder(_)) => Err(self.files.refuse_listing(&place)),
            // A tool that has seen a `.env` copes with an empty one, and not with one that it cannot open.
            Err(_)
                if matches!(self.ward, Ward::Tool(_))
                    && found.is_file()
                    && self.files.rules().names.is_secret(real) =>
            {
                holding(b"")
            }
            Err(_) => Err(Errno::EACCES.into()),
        }
    }

    /// Whether this is the `.git` file of another of the repository's worktrees, where the agent may be.
    fn is_pointer(&self, real: &Path) -> bool {
        let (checkout, rules) = (real.parent().filter(|_| real.ends_with(".git")), self.files.rules());
        self.repository.as_ref().zip(checkout).is_some_and(|(repository, its)| repository.has_checkout(its))
            && rules.within_ceiling(rules.project())
    }

    fn read_absent(&self, place: &Place) -> io::Result<Answer> {
        if let Some(draft) = lock(&self.notes).drafts.get(place.real()) {
            return Ok(Answer::Opened(open(draft.path())?));
        }
        match self.layered.own_copy(place.real()) {
            Some(copy) => Ok(Answer::Opened(open(&copy)?)),
            None if matches!(self.ward, Ward::Tool(_)) && self.layered.is_only_in_layer(place) => {
                let what = format!("the private copy of {}", text::quoted(&self.files.shown(place)));
                self.files
                    .refusals
                    .add(lacking(what).which("is from another call, and the jail sees none of those"));
                Ok(Answer::AsPlanned)
            }
            None => Ok(Answer::AsPlanned),
        }
    }

    fn owner_of_settings(&self, named: &Path, real: &Path, in_git: Option<&Path>) -> Option<Owner> {
        let users = [
            self.home.as_ref().map(|home| home.join(".gitconfig")),
            self.users_git.as_ref().map(|git| git.join("config")),
        ];
        if users.iter().flatten().any(|path| path == named) {
            return (!self.is_steered(named)).then_some(Owner::User);
        }
        let in_project = || {
            real.strip_prefix(self.files.rules().project())
                .ok()
                .filter(|_| self.files.rules().within_ceiling(self.files.rules().project()))
        };
        let path = in_git.or_else(in_project)?;
        let is_settings = path.ends_with("config") || path.ends_with("config.worktree");
        let is_gits =
            path.iter().any(|name| name == ".git") && !self.files.rules().names.is_secret(path.parent()?);
        (is_settings && is_gits && self.files.rules().names.is_secret(path)).then_some(Owner::Repository)
    }

    fn read_settings(&mut self, real: &Path, owner: Owner) -> io::Result<Answer> {
        let text = settings::cleaned(
            &String::from_utf8_lossy(&files::read_limited(open(real)?, MAX_SETTINGS_BYTES)?),
            owner,
        );
        for setting in settings::parse(&text).into_iter().filter(|_| owner == Owner::User) {
            if let ("core.excludesfile" | "core.attributesfile", Some(path)) = (&*setting.key, setting.value)
            {
                let in_home =
                    path.strip_prefix("~/").zip(self.home.as_ref()).map(|(rest, home)| home.join(rest));
                self.named_by_user.push(in_home.unwrap_or_else(|| path.into()));
            }
        }
        holding(text.as_bytes())
    }

    /// Whether git has these very bytes in its index, and so would show them anyway. Otherwise
    /// a tracked file with a secret's name would look changed.
    fn is_in_history(&self, real: &Path) -> bool {
        let check = || {
            let repository =
                self.repository.as_ref().filter(|_| real.starts_with(self.files.rules().project()))?;
            let bytes = files::read_limited(open(real).ok()?, MAX_SETTINGS_BYTES).ok()?;
            let name =
                Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize();
            Some(repository.index()?.has_object(&name))
        };
        self.files.rules().within_ceiling(self.files.rules().project()) && check() == Some(true)
    }

    fn is_draft(&self, real: &Path) -> bool {
        lock(&self.notes).drafts.iter().any(|(name, draft)| name == real || draft.path() == real)
    }

    fn may_write(&self, real: &Path, folder: bool) -> bool {
        matches!(self.ward, Ward::Tool(_))
            && self.files.may_write(&Place::at(real.to_owned()), folder).is_ok()
    }

    fn write(&self, named: &Path, flags: OFlag) -> io::Result<Answer> {
        let place = self.files.locate(
            &self.files.cwd,
            &named.to_string_lossy(),
            !flags.contains(OFlag::O_NOFOLLOW),
        )?;
        let (real, is_new) = (place.real(), flags.contains(OFlag::O_CREAT | OFlag::O_EXCL));
        if self.may_write(real, false) {
            let mode = Mode {
                read: !flags.contains(OFlag::O_WRONLY),
                write: true,
                create: flags.contains(OFlag::O_CREAT),
                exclusive: is_new,
                truncate: flags.contains(OFlag::O_TRUNC),
                folder: false,
            };
            let Node::File(open) = self.files.open(&place, mode)? else { return Err(Errno::EISDIR.into()) };
            // What is written through it is not counted, so a hook that is over its quota gets none.
            open.quota.add_bytes(1)?;
            fcntl(&open.file, FcntlArg::F_SETFL(flags & OFlag::O_APPEND))?;
            return Ok(Answer::Opened(open.file.try_clone()?));
        }
        let (exists, mut notes) = (real.symlink_metadata().is_ok(), lock(&self.notes));
        match (&self.ward, notes.drafts.get(real)) {
            (_, draft) if is_new && (exists || draft.is_some()) => Err(Errno::EEXIST.into()),
            (_, Some(draft)) => {
                let (append, truncate) = (flags.contains(OFlag::O_APPEND), flags.contains(OFlag::O_TRUNC));
                let mut options = OpenOptions::new();
                Ok(Answer::Opened(files::open_real(
                    draft.path(),
                    options.read(true).write(true).append(append).truncate(truncate),
                )?))
            }
            _ if !exists && !flags.contains(OFlag::O_CREAT) => Err(Errno::ENOENT.into()),
            (Ward::Tool(folder), None)
                if is_new && notes.drafts.len() < MAX_DRAFTS && real.parent().is_some_and(Path::is_dir) =>
            {
                let draft = tempfile::NamedTempFile::new_in(folder)?;
                let file = draft.as_file().try_clone()?;
                notes.drafts.insert(real.to_owned(), draft);
                Ok(Answer::Opened(file))
            }
            _ => {
                drop(notes);
                Err(self.refuse_write(real))
            }
        }
    }

    /// Makes or removes the entry at `path`.
    fn change(
        &self,
        path: &Path,
        makes: bool,
        change: impl FnOnce(&Filesystem, &Place) -> io::Result<()>,
    ) -> io::Result<Answer> {
        let real = entry(path);
        match real.symlink_metadata().is_ok() {
            true if makes => Err(Errno::EEXIST.into()),
            false if !makes => Err(Errno::ENOENT.into()),
            _ if self.may_write(&real, makes) => change(&self.files, &Place::at(real)).map(|()| Answer::Done),
            _ => Err(self.refuse_write(&real)),
        }
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<Answer> {
        let (from, to) = (entry(from), entry(to));
        if !self.may_write(&to, false) {
            lock(&self.notes).drafts.remove(&from);
            return Err(self.refuse_write(&to));
        }
        let draft = lock(&self.notes).drafts.remove(&from);
        match draft {
            Some(draft) => self.files.put(&Place::at(to), draft.as_file())?,
            // As between two disks: the caller copies instead.
            None if self.plan.is_own(&from) => return Err(Errno::EXDEV.into()),
            None => self.files.rename(&Place::at(from), &Place::at(to))?,
        }
        Ok(Answer::Done)
    }

    fn refuse_write(&self, real: &Path) -> io::Error {
        match &self.ward {
            Ward::Git(_) => {
                let unwritten = &mut lock(&self.notes).unwritten;
                unwritten.extend((unwritten.len() < MAX_DRAFTS).then(|| real.to_owned()));
            }
            Ward::Tool(_) => super::harvest::report_unwritten(&self.files, real),
        }
        Errno::EACCES.into()
    }

    /// Whether a repository has a say in where a path leads, or it may lead elsewhere for the program than for the host.
    fn is_steered(&self, path: &Path) -> bool {
        let is_steered = Cell::new(false);
        let resolved = files::resolve_with(path, |step| {
            is_steered.update(|so_far| {
                so_far || self.files.rules().is_supplied(step) || step == Path::new("/proc")
            });
            step.read_link().ok()
        });
        resolved.is_err() || is_steered.get()
    }

    fn start(&self, program: &Path) -> Answer {
        let real = files::real_path(program);
        let (is_allowed, why) = match &self.ward {
            Ward::Git(copies) => (copies.contains(&real) && !self.is_steered(program), "git may not start"),
            Ward::Tool(_) => (self.plan.may_run(&real), "is in a folder that the jail does not read"),
        };
        if is_allowed {
            return Answer::AsPlanned;
        } else if !real.exists() {
            return Answer::Failed(Errno::ENOENT);
        }
        let refusal = Refusal::of(Refused::Program(text::excerpt(&real.to_string_lossy(), 200)));
        self.files.refusals.add(refusal.which(why).unless(Remedy::Native));
        Answer::Failed(Errno::EACCES)
    }
}

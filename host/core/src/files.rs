//! The host's own file access. All ambient authority over paths that a
//! repository can influence is exercised here.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::Dir;
use nix::fcntl::OFlag;
use tempfile::NamedTempFile;

use crate::os::{self, open_without_links};

/// Resolves `.` and `..` in the text of a path, without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// Resolves every link in an absolute path, dangling ones too. The parts that do not
/// exist stay as they are.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    // A walk that ends at a missing part has met no link on its way there.
    let met_no_link = |opened: io::Result<_>| opened.err().is_none_or(|error| is_absent(&error));
    if path.is_absolute()
        && !path.components().any(|part| part == Component::ParentDir)
        && open_without_links(path, false, OFlag::empty()).is_some_and(met_no_link)
    {
        return Ok(normalize(path));
    }
    resolve_with(path, |path| path.read_link().ok())
}

/// As [`resolve`], with another idea of which paths are links and where they lead.
pub fn resolve_with(path: &Path, target_of: impl Fn(&Path) -> Option<PathBuf>) -> io::Result<PathBuf> {
    // Over all links. A repository can make a chain of them that takes seconds to walk.
    const MAX_STEPS: usize = 256;
    let reversed = |path: &Path| path.iter().rev().map(ToOwned::to_owned).collect::<Vec<_>>();
    let (mut real, mut pending) = (PathBuf::from("/"), reversed(path));
    for _ in 0..MAX_STEPS {
        let Some(name) = pending.pop() else { return Ok(os::as_on_disk(real)) };
        if name == ".." {
            real.pop();
        } else if name != "." {
            real.push(name);
            if let Some(target) = target_of(&real) {
                real.pop();
                pending.extend(reversed(&target));
            }
        }
    }
    Err(nix::errno::Errno::ELOOP.into())
}

/// As [`resolve`], for a caller to whom a loop of links is a path like any other that does not exist.
pub fn real_path(path: &Path) -> PathBuf {
    resolve(path).unwrap_or_else(|_| normalize(path))
}

/// Opens a folder by its real path. If any part of the path has become a link
/// since it was resolved and checked, this fails.
pub fn open_real_dir(real: &Path) -> io::Result<Dir> {
    if let Some(opened) = open_without_links(real, false, OFlag::O_DIRECTORY) {
        return opened.map(|folder| Dir::from_std_file(folder.into()));
    }
    let root = Dir::open_ambient_dir("/", cap_std::ambient_authority())?;
    real.components().skip(1).try_fold(root, |dir, name| dir.open_dir_nofollow(name))
}

/// Opens a file as [`open_real_dir`] opens a folder. A FIFO does not block it.
pub fn open_real(real: &Path, options: &mut cap_std::fs::OpenOptions) -> io::Result<File> {
    let (parent, name) = real.parent().zip(real.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
    let options = options.follow(FollowSymlinks::No).nonblock(true);
    let folder = open_real_dir(parent)?;
    Ok(os::despite_rivals(|| folder.open_with(name, options))?.into_std())
}

/// Opens a file for reading in one step. `None` if its path has a link, or for any other failure.
pub fn open_linkless(path: &Path) -> Option<File> {
    Some(open_without_links(path, true, OFlag::O_NONBLOCK | OFlag::O_NOCTTY)?.ok()?.into())
}

/// As [`open_linkless`], for only the metadata.
pub fn stat_linkless(path: &Path) -> Option<fs::Metadata> {
    File::from(open_without_links(path, false, OFlag::empty())?.ok()?).metadata().ok()
}

/// Opens a path that the user chose, following links. A FIFO does not block it.
pub fn open_ambient(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(nix::libc::O_NONBLOCK).open(path)
}

/// Reads a path that the user chose, as [`open_ambient`] and [`read_limited`] do.
pub fn read_ambient(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    read_limited(open_ambient(path)?, limit)
}

/// Reads a regular file of at most `limit` bytes.
pub fn read_limited(file: File, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let too_large =
        || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {} MiB", limit >> 20));
    if metadata.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Makes sure that `path` is a folder that only this user can enter.
pub fn private_dir(path: &Path) -> io::Result<()> {
    let metadata = fs::metadata(path).or_else(|_| {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        fs::metadata(path)
    })?;
    if !is_ours(&metadata) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it belongs to another user"));
    }
    if metadata.mode() & 0o077 != 0 {
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
    }
    Ok(())
}

pub fn is_ours(metadata: &fs::Metadata) -> bool {
    metadata.uid() == nix::unistd::geteuid().as_raw()
}

/// Replaces a file in a private folder, so that readers see all of it or none, even after a power cut.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = draft_for(path, bytes)?;
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}

/// A full copy of what is to replace `path`, in the same private folder.
pub(crate) fn draft_for(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let parent = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    private_dir(parent)?;
    let mut draft = NamedTempFile::new_in(parent)?;
    draft.write_all(bytes)?;
    Ok(draft)
}

/// Whether an error says only that nothing is at a path. Any other may pass, and must not be taken for that.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Removes the oldest files in one of hookcell's folders until the rest fit in `max_bytes`.
pub fn prune(folder: &Path, max_bytes: u64) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
    files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.mtime()));
    let mut total = 0;
    for (metadata, path) in files {
        total += metadata.len().next_multiple_of(4096);
        if total > max_bytes {
            // Another process may have been quicker.
            let _ = fs::remove_file(path);
        }
    }
}

/// Marks a file or a folder as being in use.
pub fn renew(path: &Path) -> io::Result<()> {
    File::open(path)?.set_modified(SystemTime::now())
}

/// Removes what in one of hookcell's folders has not been [renewed](renew) for this long.
pub fn clear_unused(folder: &Path, kept_for: Duration) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let changed = entry.metadata().and_then(|metadata| metadata.modified());
        if changed.is_ok_and(|time| time + kept_for < SystemTime::now()) {
            // Another process may have been quicker.
            let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
        }
    }
}

/// Enough of a file's metadata to notice that it changed. It decides when to
/// read a file again, never whether to trust one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stamp {
    Absent,
    Present(u64, u64, i64, i64),
    /// Looking at the file, or reading it, failed in a way that may pass.
    Unknown,
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        match fs::metadata(path) {
            Ok(metadata) => Self::from(&metadata),
            Err(error) if is_absent(&error) => Self::Absent,
            Err(_) => Self::Unknown,
        }
    }

    /// Whether the file is known to be as it was.
    pub fn is_current(&self, path: &Path) -> bool {
        *self != Self::Unknown && *self == Self::of(path)
    }
}

impl From<&fs::Metadata> for Stamp {
    fn from(metadata: &fs::Metadata) -> Self {
        Self::Present(metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec())
    }
}

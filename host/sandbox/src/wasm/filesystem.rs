//! `wasi:filesystem`, as a thin layer over [`Filesystem`].
//!
//! It takes the place of the stock implementation under the same bindings. Those
//! fix the resource types only as tags, so the table holds our own types instead.

use std::cell::Cell;
use std::fs::FileTimes;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use cap_std::fs::{Metadata, MetadataExt};
use wasmtime::component::{HasSelf, Linker, Resource};
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self, Advice, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry,
    DirectoryEntryStream, ErrorCode, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::state::ComponentState;
use super::streams::Cursor;
use crate::view::{Filesystem, Kind, Listing, Mode, Node, OpenFile, Place};

type Fd = Resource<Descriptor>;

/// The path that was last looked at, and its identity. libc's `stat` asks for that in a second call.
pub(super) type LastStat = Cell<Option<(PathBuf, PathFlags, MetadataHashValue)>>;

pub(super) fn add_to_linker(linker: &mut Linker<ComponentState>) -> wasmtime::Result<()> {
    types::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    preopens::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

fn retag<A: 'static, B: 'static>(resource: &Resource<A>) -> Resource<B> {
    Resource::new_own(resource.rep())
}

impl ComponentState {
    /// Runs an operation that `writes`, or only reads, and notes a fault of the machine's.
    fn with_files<T>(
        &self,
        writes: bool,
        operation: impl FnOnce(&Filesystem) -> io::Result<T>,
    ) -> FsResult<T> {
        self.last_stat.set(None);
        Ok(self.files.refusals.watch(writes, || operation(&self.files))?)
    }

    fn node(&self, fd: &Fd) -> FsResult<&Node> {
        Ok(self.table.get(&retag(fd))?)
    }

    pub(super) fn file(&self, fd: &Fd) -> FsResult<&Arc<OpenFile>> {
        match self.node(fd)? {
            Node::File(file) => Ok(file),
            Node::Folder(_) => Err(ErrorCode::IsDirectory.into()),
        }
    }

    fn folder(&self, fd: &Fd) -> FsResult<&Path> {
        match self.node(fd)? {
            Node::Folder(path) => Ok(path),
            Node::File(_) => Err(ErrorCode::NotDirectory.into()),
        }
    }

    fn place(&self, fd: &Fd, path: &str, flags: PathFlags) -> FsResult<Place> {
        Ok(self.files.locate(self.folder(fd)?, path, flags.contains(PathFlags::SYMLINK_FOLLOW))?)
    }

    fn entry(&self, fd: &Fd, path: &str) -> FsResult<Place> {
        self.place(fd, path, PathFlags::empty())
    }

    /// For a link, whose name cannot end as a folder's does.
    fn new_entry(&self, fd: &Fd, path: &str) -> FsResult<Place> {
        if path.ends_with('/') { Err(ErrorCode::NoEntry.into()) } else { self.entry(fd, path) }
    }

    fn metadata(&self, fd: &Fd) -> FsResult<Metadata> {
        Ok(match self.node(fd)? {
            Node::File(open) => Metadata::from_file(&open.file)?,
            Node::Folder(path) => self.files.stat(&Place::at(path.clone()))?,
        })
    }

    fn metadata_at(&self, fd: &Fd, path: &str, flags: PathFlags) -> FsResult<Metadata> {
        let (base, follow) =
            (self.folder(fd)?, flags.contains(PathFlags::SYMLINK_FOLLOW) || path.ends_with('/'));
        self.with_files(false, |files| files.stat_at(base, path, follow))
    }

    fn cursor(&self, fd: &Fd, offset: Option<u64>) -> FsResult<Box<Cursor>> {
        Ok(Box::new(Cursor { file: self.file(fd)?.clone(), offset }))
    }
}

impl preopens::Host for ComponentState {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Fd, String)>> {
        Ok(vec![(retag(&self.table.push(Node::Folder("/".into()))?), "/".to_owned())])
    }
}

impl types::Host for ComponentState {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref::<io::Error>().map(ErrorCode::from))
    }
}

impl types::HostDescriptor for ComponentState {
    async fn open_at(
        &mut self,
        fd: Fd,
        path_flags: PathFlags,
        path: String,
        open: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Fd> {
        let mode = Mode {
            read: flags.contains(DescriptorFlags::READ),
            write: flags.contains(DescriptorFlags::WRITE),
            create: open.contains(OpenFlags::CREATE),
            exclusive: open.contains(OpenFlags::EXCLUSIVE),
            truncate: open.contains(OpenFlags::TRUNCATE),
            folder: open.contains(OpenFlags::DIRECTORY),
        };
        if mode.create && path.ends_with('/') {
            return Err(ErrorCode::IsDirectory.into());
        }
        let (base, follow) = (self.folder(&fd)?, path_flags.contains(PathFlags::SYMLINK_FOLLOW));
        let node = self.with_files(mode.changes(), |files| files.open_at(base, &path, follow, mode))?;
        Ok(retag(&self.table.push(node)?))
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        Ok(self.table.delete::<Node>(retag(&fd)).map(drop)?)
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        Ok(self.table.push(self.cursor(&fd, Some(offset))? as _)?)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        Ok(self.table.push(self.cursor(&fd, Some(offset))? as _)?)
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        Ok(self.table.push(self.cursor(&fd, None)? as _)?)
    }

    async fn read(&mut self, fd: Fd, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let bytes = self.file(&fd)?.read_at(length.try_into().unwrap_or(usize::MAX), offset)?;
        let at_end = bytes.is_empty() && length > 0;
        Ok((bytes, at_end))
    }

    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.file(&fd)?.write_at(&bytes, Some(offset))?;
        Ok(bytes.len() as u64)
    }

    async fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        Ok(self.file(&fd)?.set_len(size)?)
    }

    async fn set_times(&mut self, fd: Fd, accessed: NewTimestamp, modified: NewTimestamp) -> FsResult<()> {
        set_times(self.file(&fd)?, accessed, modified)
    }

    async fn set_times_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        let place = self.place(&fd, &path, flags)?;
        // Copying a tree sets its folders' times, which nothing depends on.
        if self.files.is_layered() && self.files.stat(&place)?.is_dir() {
            return Ok(());
        }
        match self.with_files(true, |files| files.open(&place, Mode::WRITE))? {
            Node::File(file) => set_times(&file, accessed, modified),
            Node::Folder(_) => Err(ErrorCode::IsDirectory.into()),
        }
    }

    async fn advise(&mut self, _: Fd, _: u64, _: u64, _: Advice) -> FsResult<()> {
        Ok(())
    }

    async fn sync(&mut self, fd: Fd) -> FsResult<()> {
        let Node::File(open) = self.node(&fd)? else { return Ok(()) };
        // This one does wait, for the disk.
        let open = open.clone();
        Ok(tokio::task::spawn_blocking(move || open.file.sync_all()).await.map_err(io::Error::from)??)
    }

    async fn sync_data(&mut self, fd: Fd) -> FsResult<()> {
        self.sync(fd).await
    }

    async fn get_flags(&mut self, fd: Fd) -> FsResult<DescriptorFlags> {
        let flag = |set, flag| if set { flag } else { DescriptorFlags::empty() };
        Ok(match self.node(&fd)? {
            Node::Folder(_) => DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY,
            Node::File(open) => {
                flag(open.readable, DescriptorFlags::READ)
                    | flag(open.writable || open.discards, DescriptorFlags::WRITE)
            }
        })
    }

    async fn get_type(&mut self, fd: Fd) -> FsResult<DescriptorType> {
        Ok(if let Node::File(_) = self.node(&fd)? {
            DescriptorType::RegularFile
        } else {
            DescriptorType::Directory
        })
    }

    async fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        Ok(stat(&self.metadata(&fd)?))
    }

    async fn stat_at(&mut self, fd: Fd, flags: PathFlags, path: String) -> FsResult<DescriptorStat> {
        let metadata = self.metadata_at(&fd, &path, flags)?;
        self.last_stat.set(Some((self.folder(&fd)?.join(path), flags, identity(&metadata))));
        Ok(stat(&metadata))
    }

    async fn metadata_hash(&mut self, fd: Fd) -> FsResult<MetadataHashValue> {
        Ok(identity(&self.metadata(&fd)?))
    }

    async fn metadata_hash_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        // libc asks this of `..` in every listing.
        if path == ".." {
            return Ok(MetadataHashValue { lower: 0, upper: 0 });
        }
        let full = self.folder(&fd)?.join(&path);
        match self.last_stat.take() {
            Some((seen, how, identity)) if seen.as_os_str() == full.as_os_str() && how == flags => {
                Ok(identity)
            }
            _ => Ok(identity(&self.metadata_at(&fd, &path, flags)?)),
        }
    }

    async fn is_same_object(&mut self, a: Fd, b: Fd) -> wasmtime::Result<bool> {
        let [a, b] =
            [a, b].map(|fd| self.metadata(&fd).ok().map(|metadata| (metadata.dev(), metadata.ino())));
        Ok(a.is_some() && a == b)
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let folder = self.folder(&fd)?;
        let listing = self.with_files(false, |files| files.list(folder))?;
        Ok(retag(&self.table.push(listing)?))
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        let place = self.entry(&fd, &path)?;
        let target = self.files.read_link(&place)?;
        target.into_os_string().into_string().map_err(|_| ErrorCode::IllegalByteSequence.into())
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let place = self.entry(&fd, &path)?;
        self.with_files(true, |files| files.create_folder(&place))
    }

    async fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let place = self.entry(&fd, &path)?;
        self.with_files(true, |files| files.remove(&place, true))
    }

    async fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let place = self.entry(&fd, &path)?;
        self.with_files(true, |files| files.remove(&place, false))
    }

    async fn rename_at(&mut self, fd: Fd, from: String, to_fd: Fd, to: String) -> FsResult<()> {
        let (from, to) = (self.entry(&fd, &from)?, self.entry(&to_fd, &to)?);
        self.with_files(true, |files| files.rename(&from, &to))
    }

    async fn link_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        from: String,
        to_fd: Fd,
        to: String,
    ) -> FsResult<()> {
        let (from, to) = (self.place(&fd, &from, flags)?, self.new_entry(&to_fd, &to)?);
        self.with_files(true, |files| files.make_hard_link(&from, &to))
    }

    async fn symlink_at(&mut self, fd: Fd, target: String, path: String) -> FsResult<()> {
        let place = self.new_entry(&fd, &path)?;
        self.with_files(true, |files| files.make_symbolic_link(&target, &place))
    }
}

impl types::HostDirectoryEntryStream for ComponentState {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        let entry = self.files.next_entry(self.table.get_mut(&retag(&stream))?)?;
        Ok(entry.map(|(name, kind)| DirectoryEntry { type_: descriptor_type(kind), name }))
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        Ok(self.table.delete::<Listing>(retag(&stream)).map(drop)?)
    }
}

fn descriptor_type(kind: Kind) -> DescriptorType {
    match kind {
        Kind::File => DescriptorType::RegularFile,
        Kind::Folder => DescriptorType::Directory,
        Kind::Link => DescriptorType::SymbolicLink,
        Kind::Other => DescriptorType::Unknown,
    }
}

fn stat(metadata: &Metadata) -> DescriptorStat {
    let time = |seconds: i64, nanoseconds: i64| {
        Some(Datetime { seconds: seconds.try_into().ok()?, nanoseconds: nanoseconds.try_into().ok()? })
    };
    DescriptorStat {
        type_: descriptor_type(Kind::of(metadata.file_type(), metadata.mode())),
        link_count: metadata.nlink(),
        size: metadata.len(),
        data_access_timestamp: time(metadata.atime(), metadata.atime_nsec()),
        data_modification_timestamp: time(metadata.mtime(), metadata.mtime_nsec()),
        status_change_timestamp: time(metadata.ctime(), metadata.ctime_nsec()),
    }
}

fn identity(metadata: &Metadata) -> MetadataHashValue {
    MetadataHashValue { lower: metadata.ino(), upper: metadata.dev() }
}

fn set_times(open: &OpenFile, accessed: NewTimestamp, modified: NewTimestamp) -> FsResult<()> {
    let time = |timestamp| match timestamp {
        NewTimestamp::NoChange => None,
        NewTimestamp::Now => Some(SystemTime::now()),
        NewTimestamp::Timestamp(time) => {
            SystemTime::UNIX_EPOCH.checked_add(Duration::new(time.seconds, time.nanoseconds.min(999_999_999)))
        }
    };
    open.writable_length()?;
    let times = time(accessed).into_iter().fold(FileTimes::new(), FileTimes::set_accessed);
    Ok(open.file.set_times(time(modified).into_iter().fold(times, FileTimes::set_modified))?)
}

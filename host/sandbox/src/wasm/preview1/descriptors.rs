//! A module's numbered descriptors. Each stands for a handle of the kind that a component holds,
//! and keeps what preview 1 keeps beside it: an offset, flags, and a place in a listing.

use std::io;
use std::sync::Arc;

use wasmtime::component::Resource;
use wasmtime_wasi::p1::types::{Dircookie, Errno, Error, Fd, Fdflags, Fdstat, Filetype, Oflags, Rights};
use wasmtime_wasi::p2::FsError;
use wasmtime_wasi::p2::bindings::filesystem::preopens::Host as _;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Descriptor, DescriptorFlags, DirectoryEntry, DirectoryEntryStream, HostDescriptor,
    HostDirectoryEntryStream,
};

use super::{ModuleState, Result};
use crate::view::OpenFile;

/// The first after stdio, which is where a module looks for the folders that it has.
pub const ROOT: u32 = 3;

pub struct Descriptors(Vec<Option<Open>>);

pub struct Open {
    /// The root has none until it is used, so that a module without files holds no handle.
    handle: Option<Resource<Descriptor>>,
    pub offset: u64,
    pub flags: Fdflags,
    listing: Option<Listing>,
}

struct Listing {
    stream: Resource<DirectoryEntryStream>,
    /// How many entries have been sent whole.
    sent: Dircookie,
    /// The next, if there was no room for all of it.
    held: Option<DirectoryEntry>,
}

impl Descriptors {
    pub fn new() -> Self {
        Self(vec![Some(Open { handle: None, offset: 0, flags: Fdflags::empty(), listing: None })])
    }

    /// There are no more of them than the table has room for handles.
    pub fn add(&mut self, handle: Resource<Descriptor>, flags: Fdflags) -> Fd {
        let free = self.0.iter().position(Option::is_none).unwrap_or_else(|| {
            self.0.push(None);
            self.0.len() - 1
        });
        self.0[free] = Some(Open { handle: Some(handle), offset: 0, flags, listing: None });
        (ROOT + free as u32).into()
    }

    fn slot(&mut self, fd: Fd) -> Result<&mut Option<Open>> {
        let slot = u32::from(fd).checked_sub(ROOT).and_then(|index| self.0.get_mut(index as usize));
        Ok(slot.ok_or(Errno::Badf)?)
    }

    pub fn get(&mut self, fd: Fd) -> Result<&mut Open> {
        Ok(self.slot(fd)?.as_mut().ok_or(Errno::Badf)?)
    }
}

impl ModuleState {
    pub(super) fn descriptor(&mut self, fd: Fd) -> Result<Resource<Descriptor>> {
        let handle = match &mut self.open.get(fd)?.handle {
            Some(handle) => handle,
            none => none.insert(self.host.get_directories().map_err(Error::trap)?.remove(0).0),
        };
        Ok(Resource::new_borrow(handle.rep()))
    }

    pub(super) fn file(&mut self, fd: Fd) -> Result<Arc<OpenFile>> {
        let descriptor = self.descriptor(fd)?;
        Ok(self.host.file(&descriptor)?.clone())
    }

    pub(super) fn close(&mut self, fd: Fd) -> Result {
        let Open { handle, listing, .. } = self.open.slot(fd)?.take().ok_or(Errno::Badf)?;
        self.end(listing)?;
        handle.map_or(Ok(()), |handle| HostDescriptor::drop(&mut self.host, handle)).map_err(Error::trap)
    }

    fn end(&mut self, listing: Option<Listing>) -> Result {
        let Some(Listing { stream, .. }) = listing else { return Ok(()) };
        HostDirectoryEntryStream::drop(&mut self.host, stream).map_err(Error::trap)
    }

    pub(super) fn renumber(&mut self, from: Fd, to: Fd) -> Result {
        self.open.get(from)?;
        if from != to {
            self.close(to)?;
            *self.open.slot(to)? = self.open.slot(from)?.take();
        }
        Ok(())
    }

    pub(super) async fn describe(&mut self, fd: Fd) -> Result<Fdstat> {
        let (first, second) = (self.descriptor(fd)?, self.descriptor(fd)?);
        let fs_filetype = self.host.get_type(first).await?.try_into().map_err(Error::trap)?;
        let (access, mut rights) = (self.host.get_flags(second).await?, Rights::all());
        rights.set(Rights::FD_READ | Rights::FD_READDIR, access.contains(DescriptorFlags::READ));
        rights.set(Rights::FD_WRITE, access.contains(DescriptorFlags::WRITE));
        let fs_flags = self.open.get(fd)?.flags;
        Ok(Fdstat { fs_filetype, fs_flags, fs_rights_base: rights, fs_rights_inheriting: Rights::all() })
    }

    /// A folder's entries from number `cookie` on, as preview 1 lays them out. Less than `room` means that there are no more.
    pub(super) async fn entries(&mut self, fd: Fd, cookie: Dircookie, room: usize) -> Result<Vec<u8>> {
        let folder = self.descriptor(fd)?;
        let passed = self.open.get(fd)?.listing.take_if(|listing| listing.sent > cookie || cookie == 0);
        self.end(passed)?;
        let listing = match &mut self.open.get(fd)?.listing {
            Some(listing) => listing,
            none => {
                none.insert(Listing { stream: self.host.read_directory(folder).await?, sent: 0, held: None })
            }
        };
        let mut bytes = Vec::new();
        while bytes.len() < room {
            if listing.held.is_none() {
                listing.held =
                    self.host.read_directory_entry(Resource::new_borrow(listing.stream.rep())).await?;
            }
            let Some(DirectoryEntry { type_, name }) = &listing.held else { break };
            let next = listing.sent + 1;
            if next > cookie {
                let kind = Filetype::try_from(*type_).map_err(Error::trap)?;
                // The second stands in for its inode. For 0, libc would look at each file.
                bytes.extend([next, next].into_iter().flat_map(u64::to_le_bytes));
                bytes.extend(
                    [name.len() as u32, u8::from(kind).into()].into_iter().flat_map(u32::to_le_bytes),
                );
                bytes.extend(name.as_bytes());
            }
            if bytes.len() <= room {
                (listing.sent, listing.held) = (next, None);
            }
        }
        Ok(bytes)
    }
}

/// What an open asks to do. A folder is never written to, whatever rights come with it.
pub fn access(rights: Rights, how: Oflags) -> DescriptorFlags {
    let flag = |is_set, flag| if is_set { flag } else { DescriptorFlags::empty() };
    let writes = rights.contains(Rights::FD_WRITE) && !how.contains(Oflags::DIRECTORY);
    flag(writes, DescriptorFlags::WRITE)
        | flag(!writes || rights.contains(Rights::FD_READ), DescriptorFlags::READ)
}

pub fn error(error: io::Error) -> Error {
    FsError::from(error).into()
}

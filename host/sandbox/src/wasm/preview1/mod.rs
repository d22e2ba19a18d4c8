//! WASI preview 1, with the files that a component would get.
//!
//! The stock implementation reaches the disk by itself, and Go's runtime traps under the
//! adapter. So the stock one serves all but files, and each call on a file becomes the
//! call that a component would make.

mod descriptors;

use wasmtime::{Engine, Linker};
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p1::types::{
    Advice, CiovecArray, Clockid, Dircookie, Errno, Error, Event, Exitcode, Fd, Fdflags, Fdstat, Filedelta,
    Filesize, Filestat, Fstflags, IovecArray, Lookupflags, Oflags, Prestat, PrestatDir, Riflags, Rights,
    Roflags, Sdflags, Siflags, Signal, Size, Subscription, Timestamp, Whence,
};
use wasmtime_wasi::p1::wasi_snapshot_preview1::{WasiSnapshotPreview1, add_to_linker};
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorStat, HostDescriptor, MetadataHashValue, NewTimestamp,
};
use wasmtime_wasi::{I32Exit, WasiCtxBuilder};
use wiggle::{GuestMemory, GuestPtr};

use self::descriptors::{Descriptors, ROOT};
use super::limiter::Limiter;
use super::state::ComponentState;
use crate::view::{CHUNK, MAX_PATH_BYTES};

type Result<T = ()> = std::result::Result<T, Error>;
type Memory<'a> = GuestMemory<'a>;

/// POSIX's `IOV_MAX`.
const MAX_BUFFERS: u32 = 1024;

pub(super) struct ModuleState {
    stock: WasiP1Ctx,
    pub host: ComponentState,
    open: Descriptors,
}

impl ModuleState {
    pub fn new(mut wasi: WasiCtxBuilder, host: ComponentState) -> Self {
        // Preview 1 has no working directory, and this is where Go looks for one.
        wasi.env("PWD", host.files.cwd.to_string_lossy());
        Self { stock: wasi.build_p1(), host, open: Descriptors::new() }
    }
}

impl AsMut<Limiter> for ModuleState {
    fn as_mut(&mut self) -> &mut Limiter {
        &mut self.host.limiter
    }
}

pub(super) fn linker(engine: &Engine) -> wasmtime::Result<Linker<ModuleState>> {
    let mut linker = Linker::new(engine);
    add_to_linker(&mut linker, |state: &mut ModuleState| state)?;
    Ok(linker)
}

/// Methods that are the stock implementation's.
macro_rules! stock {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $name(&mut self, memory: &mut Memory<'_>, $($argument: $type),*) -> Result<$result> {
            self.stock.$name(memory, $($argument),*)
        }
    )*};
}

impl WasiSnapshotPreview1 for ModuleState {
    fn set_hostcall_fuel(&mut self, fuel: usize) {
        self.stock.set_hostcall_fuel(fuel);
    }

    stock! {
        fn args_get(list: GuestPtr<GuestPtr<u8>>, buffer: GuestPtr<u8>) -> ();
        fn args_sizes_get() -> (Size, Size);
        fn environ_get(list: GuestPtr<GuestPtr<u8>>, buffer: GuestPtr<u8>) -> ();
        fn environ_sizes_get() -> (Size, Size);
        fn clock_res_get(id: Clockid) -> Timestamp;
        fn clock_time_get(id: Clockid, precision: Timestamp) -> Timestamp;
        fn proc_raise(signal: Signal) -> ();
        fn sched_yield() -> ();
        fn random_get(buffer: GuestPtr<u8>, length: Size) -> ();
        fn sock_accept(fd: Fd, flags: Fdflags) -> Fd;
        fn sock_recv(fd: Fd, buffers: IovecArray, flags: Riflags) -> (Size, Roflags);
        fn sock_send(fd: Fd, buffers: CiovecArray, flags: Siflags) -> Size;
        fn sock_shutdown(fd: Fd, how: Sdflags) -> ();
    }

    async fn poll_oneoff(
        &mut self,
        memory: &mut Memory<'_>,
        subscriptions: GuestPtr<Subscription>,
        events: GuestPtr<Event>,
        count: Size,
    ) -> Result<Size> {
        self.stock.poll_oneoff(memory, subscriptions, events, count).await
    }

    /// The stock version turns codes from 126 up into a trap.
    fn proc_exit(&mut self, _: &mut Memory<'_>, code: Exitcode) -> wasmtime::Error {
        I32Exit((code as u8).into()).into()
    }

    fn fd_prestat_get(&mut self, _: &mut Memory<'_>, fd: Fd) -> Result<Prestat> {
        if u32::from(fd) != ROOT {
            return Err(Errno::Badf.into());
        }
        Ok(Prestat::Dir(PrestatDir { pr_name_len: 1 }))
    }

    fn fd_prestat_dir_name(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        name: GuestPtr<u8>,
        room: Size,
    ) -> Result {
        self.fd_prestat_get(memory, fd)?;
        match put(memory, b"/", name, room)? {
            0 => Err(Errno::Nametoolong.into()),
            _ => Ok(()),
        }
    }

    async fn path_open(
        &mut self,
        memory: &mut Memory<'_>,
        base: Fd,
        lookup: Lookupflags,
        path: GuestPtr<str>,
        how: Oflags,
        rights: Rights,
        _: Rights,
        flags: Fdflags,
    ) -> Result<Fd> {
        let (base, access) = (self.descriptor(base)?, descriptors::access(rights, how));
        let opened = self.host.open_at(base, lookup.into(), text(memory, path)?, how.into(), access).await?;
        Ok(self.open.add(opened, flags))
    }

    async fn fd_close(&mut self, memory: &mut Memory<'_>, fd: Fd) -> Result {
        if is_stdio(fd) { self.stock.fd_close(memory, fd).await } else { self.close(fd) }
    }

    async fn fd_renumber(&mut self, memory: &mut Memory<'_>, from: Fd, to: Fd) -> Result {
        match (is_stdio(from), is_stdio(to)) {
            (true, true) => self.stock.fd_renumber(memory, from, to).await,
            (false, false) => self.renumber(from, to),
            _ => Err(Errno::Notsup.into()),
        }
    }

    async fn fd_read(&mut self, memory: &mut Memory<'_>, fd: Fd, buffers: IovecArray) -> Result<Size> {
        if is_stdio(fd) {
            return self.stock.fd_read(memory, fd, buffers).await;
        }
        let offset = self.open.get(fd)?.offset;
        let count = self.fd_pread(memory, fd, buffers, offset).await?;
        self.open.get(fd)?.offset += u64::from(count);
        Ok(count)
    }

    async fn fd_pread(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        buffers: IovecArray,
        at: Filesize,
    ) -> Result<Size> {
        let file = self.file(fd)?;
        for buffer in buffers.iter().take(MAX_BUFFERS as usize) {
            let buffer = memory.read(buffer?)?;
            if buffer.buf_len > 0 {
                let bytes = file.read_at(buffer.buf_len as usize, at).map_err(descriptors::error)?;
                return put(memory, &bytes, buffer.buf, buffer.buf_len);
            }
        }
        Ok(0)
    }

    async fn fd_write(&mut self, memory: &mut Memory<'_>, fd: Fd, buffers: CiovecArray) -> Result<Size> {
        if is_stdio(fd) {
            return self.stock.fd_write(memory, fd, buffers).await;
        }
        let (file, bytes) = (self.file(fd)?, gathered(memory, buffers)?);
        let open = self.open.get(fd)?;
        let offset = (!open.flags.contains(Fdflags::APPEND)).then_some(open.offset);
        file.write_at(&bytes, offset).map_err(descriptors::error)?;
        open.offset = match offset {
            Some(offset) => offset.saturating_add(bytes.len() as u64),
            None => file.file.metadata().map_err(descriptors::error)?.len(),
        };
        Ok(bytes.len().try_into()?)
    }

    async fn fd_pwrite(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        buffers: CiovecArray,
        at: Filesize,
    ) -> Result<Size> {
        let (file, bytes) = (self.file(fd)?, gathered(memory, buffers)?);
        file.write_at(&bytes, Some(at)).map_err(descriptors::error)?;
        Ok(bytes.len().try_into()?)
    }

    async fn fd_seek(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        by: Filedelta,
        whence: Whence,
    ) -> Result<Filesize> {
        let from = match (self.fd_tell(memory, fd)?, whence) {
            (_, Whence::Set) => 0,
            (offset, Whence::Cur) => offset,
            (_, Whence::End) => self.fd_filestat_get(memory, fd).await?.size,
        };
        let offset = from.checked_add_signed(by).filter(|offset| i64::try_from(*offset).is_ok());
        self.open.get(fd)?.offset = offset.ok_or(Errno::Inval)?;
        self.fd_tell(memory, fd)
    }

    fn fd_tell(&mut self, _: &mut Memory<'_>, fd: Fd) -> Result<Filesize> {
        if is_stdio(fd) { Err(Errno::Spipe.into()) } else { Ok(self.open.get(fd)?.offset) }
    }

    async fn fd_readdir(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        buffer: GuestPtr<u8>,
        room: Size,
        cookie: Dircookie,
    ) -> Result<Size> {
        let entries = self.entries(fd, cookie, room as usize).await?;
        put(memory, &entries, buffer, room)
    }

    async fn fd_fdstat_get(&mut self, memory: &mut Memory<'_>, fd: Fd) -> Result<Fdstat> {
        if is_stdio(fd) { self.stock.fd_fdstat_get(memory, fd).await } else { self.describe(fd).await }
    }

    fn fd_fdstat_set_flags(&mut self, memory: &mut Memory<'_>, fd: Fd, flags: Fdflags) -> Result {
        if is_stdio(fd) {
            return self.stock.fd_fdstat_set_flags(memory, fd, flags);
        }
        self.open.get(fd)?.flags = flags;
        Ok(())
    }

    fn fd_fdstat_set_rights(&mut self, _: &mut Memory<'_>, _: Fd, _: Rights, _: Rights) -> Result {
        Err(Errno::Notsup.into())
    }

    fn fd_allocate(&mut self, _: &mut Memory<'_>, _: Fd, _: Filesize, _: Filesize) -> Result {
        Err(Errno::Notsup.into())
    }

    async fn fd_advise(&mut self, _: &mut Memory<'_>, fd: Fd, _: Filesize, _: Filesize, _: Advice) -> Result {
        self.file(fd).map(drop)
    }

    async fn fd_sync(&mut self, _: &mut Memory<'_>, fd: Fd) -> Result {
        let fd = self.descriptor(fd)?;
        Ok(self.host.sync(fd).await?)
    }

    async fn fd_datasync(&mut self, memory: &mut Memory<'_>, fd: Fd) -> Result {
        self.fd_sync(memory, fd).await
    }

    async fn fd_filestat_get(&mut self, memory: &mut Memory<'_>, fd: Fd) -> Result<Filestat> {
        if is_stdio(fd) {
            return self.stock.fd_filestat_get(memory, fd).await;
        }
        let (first, second) = (self.descriptor(fd)?, self.descriptor(fd)?);
        filestat(self.host.stat(first).await?, self.host.metadata_hash(second).await?)
    }

    async fn fd_filestat_set_size(&mut self, _: &mut Memory<'_>, fd: Fd, size: Filesize) -> Result {
        self.file(fd)?.set_len(size).map_err(descriptors::error)
    }

    async fn fd_filestat_set_times(
        &mut self,
        _: &mut Memory<'_>,
        fd: Fd,
        accessed: Timestamp,
        modified: Timestamp,
        which: Fstflags,
    ) -> Result {
        let (fd, [accessed, modified]) = (self.descriptor(fd)?, times(accessed, modified, which));
        Ok(self.host.set_times(fd, accessed, modified).await?)
    }

    async fn path_filestat_get(
        &mut self,
        memory: &mut Memory<'_>,
        base: Fd,
        lookup: Lookupflags,
        path: GuestPtr<str>,
    ) -> Result<Filestat> {
        let (first, second, path) = (self.descriptor(base)?, self.descriptor(base)?, text(memory, path)?);
        let stat = self.host.stat_at(first, lookup.into(), path.clone()).await?;
        filestat(stat, self.host.metadata_hash_at(second, lookup.into(), path).await?)
    }

    async fn path_filestat_set_times(
        &mut self,
        memory: &mut Memory<'_>,
        base: Fd,
        lookup: Lookupflags,
        path: GuestPtr<str>,
        accessed: Timestamp,
        modified: Timestamp,
        which: Fstflags,
    ) -> Result {
        let (base, [accessed, modified]) = (self.descriptor(base)?, times(accessed, modified, which));
        Ok(self.host.set_times_at(base, lookup.into(), text(memory, path)?, accessed, modified).await?)
    }

    async fn path_create_directory(
        &mut self,
        memory: &mut Memory<'_>,
        base: Fd,
        path: GuestPtr<str>,
    ) -> Result {
        let base = self.descriptor(base)?;
        Ok(self.host.create_directory_at(base, text(memory, path)?).await?)
    }

    async fn path_remove_directory(
        &mut self,
        memory: &mut Memory<'_>,
        base: Fd,
        path: GuestPtr<str>,
    ) -> Result {
        let base = self.descriptor(base)?;
        Ok(self.host.remove_directory_at(base, text(memory, path)?).await?)
    }

    async fn path_unlink_file(&mut self, memory: &mut Memory<'_>, base: Fd, path: GuestPtr<str>) -> Result {
        let base = self.descriptor(base)?;
        Ok(self.host.unlink_file_at(base, text(memory, path)?).await?)
    }

    async fn path_rename(
        &mut self,
        memory: &mut Memory<'_>,
        from_base: Fd,
        from: GuestPtr<str>,
        to_base: Fd,
        to: GuestPtr<str>,
    ) -> Result {
        let (from_base, to_base) = (self.descriptor(from_base)?, self.descriptor(to_base)?);
        Ok(self.host.rename_at(from_base, text(memory, from)?, to_base, text(memory, to)?).await?)
    }

    async fn path_link(
        &mut self,
        memory: &mut Memory<'_>,
        from_base: Fd,
        lookup: Lookupflags,
        from: GuestPtr<str>,
        to_base: Fd,
        to: GuestPtr<str>,
    ) -> Result {
        let (from_base, to_base) = (self.descriptor(from_base)?, self.descriptor(to_base)?);
        Ok(self
            .host
            .link_at(from_base, lookup.into(), text(memory, from)?, to_base, text(memory, to)?)
            .await?)
    }

    async fn path_symlink(
        &mut self,
        memory: &mut Memory<'_>,
        target: GuestPtr<str>,
        base: Fd,
        path: GuestPtr<str>,
    ) -> Result {
        let base = self.descriptor(base)?;
        Ok(self.host.symlink_at(base, text(memory, target)?, text(memory, path)?).await?)
    }

    async fn path_readlink(
        &mut self,
        memory: &mut Memory<'_>,
        base: Fd,
        path: GuestPtr<str>,
        buffer: GuestPtr<u8>,
        room: Size,
    ) -> Result<Size> {
        let base = self.descriptor(base)?;
        let target = self.host.readlink_at(base, text(memory, path)?).await?;
        put(memory, target.as_bytes(), buffer, room)
    }
}

fn is_stdio(fd: Fd) -> bool {
    u32::from(fd) < ROOT
}

fn text(memory: &Memory<'_>, path: GuestPtr<str>) -> Result<String> {
    if path.len() as usize > MAX_PATH_BYTES {
        return Err(Errno::Nametoolong.into());
    }
    Ok(memory.as_cow_str(path)?.into_owned())
}

/// Copies as much as there is `room` for, and says how much that was.
fn put(memory: &mut Memory<'_>, bytes: &[u8], buffer: GuestPtr<u8>, room: Size) -> Result<Size> {
    let count = room.min(bytes.len().try_into()?);
    memory.copy_from_slice(&bytes[..count as usize], buffer.as_array(count))?;
    Ok(count)
}

/// The start of a write. The guest sends the rest again.
fn gathered(memory: &Memory<'_>, buffers: CiovecArray) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for buffer in buffers.iter().take(MAX_BUFFERS as usize) {
        let buffer = memory.read(buffer?)?;
        let count = buffer.buf_len.min((CHUNK - bytes.len()).try_into()?);
        bytes.extend_from_slice(&memory.as_cow(buffer.buf.as_array(count))?);
    }
    Ok(bytes)
}

fn filestat(stat: DescriptorStat, identity: MetadataHashValue) -> Result<Filestat> {
    let time = |time: Option<Datetime>| time.map_or(Ok(0), Timestamp::try_from);
    Ok(Filestat {
        dev: identity.upper,
        ino: identity.lower,
        filetype: stat.type_.try_into().map_err(Error::trap)?,
        nlink: stat.link_count,
        size: stat.size,
        atim: time(stat.data_access_timestamp)?,
        mtim: time(stat.data_modification_timestamp)?,
        ctim: time(stat.status_change_timestamp)?,
    })
}

fn times(accessed: Timestamp, modified: Timestamp, which: Fstflags) -> [NewTimestamp; 2] {
    const SECOND: u64 = 1_000_000_000;
    let time =
        |(time, given, now): (u64, Fstflags, Fstflags)| match (which.contains(given), which.contains(now)) {
            (_, true) => NewTimestamp::Now,
            (true, _) => NewTimestamp::Timestamp(Datetime {
                seconds: time / SECOND,
                nanoseconds: (time % SECOND) as u32,
            }),
            _ => NewTimestamp::NoChange,
        };
    [(accessed, Fstflags::ATIM, Fstflags::ATIM_NOW), (modified, Fstflags::MTIM, Fstflags::MTIM_NOW)].map(time)
}

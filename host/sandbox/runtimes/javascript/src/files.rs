//! Files by absolute path and by descriptor. A failure throws an error whose `errno` is WASI's,
//! which `js/errors.js` turns into Node's.

use crate::exit;
use crate::hookcell::runtime::system::{self, Kind};
use crate::values::Bytes;
use rquickjs::convert::List;
use rquickjs::function::Func;
use rquickjs::{Ctx, Exception, Object, Result};
use std::collections::BTreeMap;
use std::fs::{self, File, FileTimes, FileType, Metadata, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const EBADF: i32 = 8;
const EINVAL: i32 = 28;

/// The flags of `open`, with Linux's values.
const O_WRONLY: u32 = 0o1;
const O_RDWR: u32 = 0o2;
const O_CREAT: u32 = 0o100;
const O_EXCL: u32 = 0o200;
const O_TRUNC: u32 = 0o1000;
const O_APPEND: u32 = 0o2000;

/// The type bits of the mode, the size, and the times of access, change and creation in ms.
type Stat = List<(u32, f64, f64, f64, f64)>;

pub fn define(native: &Object<'_>) -> Result<()> {
    /// Defines a function whose body gives an `io::Result`.
    macro_rules! define {
        ($name:literal, |$($arg:ident: $type:ty),*| $body:expr) => {
            native.set($name, Func::from(|ctx: Ctx<'_>, $($arg: $type),*| attempt(&ctx, || $body)))?
        };
    }
    define!("open", |path: String, flags: u32| open(&path, flags));
    define!("close", |fd: u32| files().remove(&fd).map(drop).ok_or_else(bad_descriptor));
    define!("read", |fd: u32, limit: Option<u64>, at: Option<u64>| read(fd, limit, at));
    define!("write", |fd: u32, data: Bytes, at: Option<u64>| write(fd, &data.0, at).map(|()| data.0.len()));
    define!("fstat", |fd: u32| with_file(fd, None, |file| file.metadata()).map(stat));
    define!("ftruncate", |fd: u32, size: u64| with_file(fd, None, |file| file.set_len(size)));
    define!("futimes", |fd: u32, accessed: f64, modified: f64| set_times(fd, accessed, modified));
    define!("stat", |path: String| fs::metadata(path).map(stat));
    define!("lstat", |path: String| fs::symlink_metadata(path).map(stat));
    define!("readdir", |path: String| read_dir(&path));
    define!("readlink", |path: String| fs::read_link(path).map(|target| target.display().to_string()));
    define!("mkdir", |path: String| fs::create_dir(path));
    define!("rmdir", |path: String| fs::remove_dir(path));
    define!("unlink", |path: String| fs::remove_file(path));
    define!("rename", |from: String, to: String| fs::rename(from, to));
    define!("link", |from: String, to: String| fs::hard_link(from, to));
    #[expect(deprecated, reason = "its successor for WASI is not stable")]
    let symlink = fs::soft_link::<String, String>;
    native.set(
        "symlink",
        Func::from(move |ctx: Ctx<'_>, target: String, path: String| attempt(&ctx, || symlink(target, path))),
    )?;
    // Looking for a module is mostly misses, and an exception for each is costly.
    native.set(
        "typeOf",
        Func::from(|path: String| fs::metadata(path).map_or(0, |it| type_bits(it.file_type()))),
    )?;
    native.set("linkTarget", Func::from(|path: String| Some(fs::read_link(path).ok()?.display().to_string())))
}

fn attempt<T>(ctx: &Ctx<'_>, operation: impl FnOnce() -> io::Result<T>) -> Result<T> {
    exit::check(ctx)?;
    operation().or_else(|error| {
        let thrown = Exception::from_message(ctx.clone(), &error.to_string())?;
        thrown.set("errno", error.raw_os_error().unwrap_or(EINVAL))?;
        Err(thrown.throw())
    })
}

fn files() -> MutexGuard<'static, BTreeMap<u32, File>> {
    static FILES: Mutex<BTreeMap<u32, File>> = Mutex::new(BTreeMap::new());
    FILES.lock().expect("there is one thread")
}

fn bad_descriptor() -> io::Error {
    io::Error::from_raw_os_error(EBADF)
}

/// Acts on an open file. Acting `at` an offset leaves the file's own position alone.
fn with_file<T>(fd: u32, at: Option<u64>, act: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
    let mut files = files();
    let file = files.get_mut(&fd).ok_or_else(bad_descriptor)?;
    let Some(at) = at else { return act(file) };
    let position = file.stream_position()?;
    file.seek(SeekFrom::Start(at))?;
    let outcome = act(file);
    file.seek(SeekFrom::Start(position))?;
    outcome
}

fn open(path: &str, flags: u32) -> io::Result<u32> {
    let has = |flag| flags & flag != 0;
    let file = OpenOptions::new()
        .read(!has(O_WRONLY))
        .write(has(O_WRONLY | O_RDWR))
        .append(has(O_APPEND))
        .truncate(has(O_TRUNC))
        .create(has(O_CREAT))
        .create_new(has(O_CREAT) && has(O_EXCL))
        .open(path)?;
    let mut files = files();
    let fd = files.last_key_value().map_or(3, |(last, _)| last + 1);
    files.insert(fd, file);
    Ok(fd)
}

fn read(fd: u32, limit: Option<u64>, at: Option<u64>) -> io::Result<Bytes> {
    let limit = limit.unwrap_or(u64::MAX);
    // With no room, reading begins with many small calls to the host.
    let mut data = Vec::with_capacity(limit.min(64 << 10) as usize);
    match fd {
        0 => io::stdin().take(limit).read_to_end(&mut data),
        _ => with_file(fd, at, |file| file.take(limit).read_to_end(&mut data)),
    }?;
    Ok(Bytes(data))
}

fn write(fd: u32, data: &[u8], at: Option<u64>) -> io::Result<()> {
    match fd {
        1 => io::stdout().write_all(data).and_then(|()| io::stdout().flush()),
        2 => io::stderr().write_all(data),
        _ => with_file(fd, at, |file| file.write_all(data)),
    }
}

fn set_times(fd: u32, accessed: f64, modified: f64) -> io::Result<()> {
    let time =
        |seconds| Duration::try_from_secs_f64(seconds).map(|it| UNIX_EPOCH + it).map_err(io::Error::other);
    let times = FileTimes::new().set_accessed(time(accessed)?).set_modified(time(modified)?);
    with_file(fd, None, |file| file.set_times(times))
}

fn type_bits(kind: FileType) -> u32 {
    match kind {
        _ if kind.is_dir() => 0o040000,
        _ if kind.is_file() => 0o100000,
        _ if kind.is_symlink() => 0o120000,
        _ => 0o020000,
    }
}

fn stat(metadata: Metadata) -> Stat {
    let ms = |time: io::Result<SystemTime>| {
        time.ok().and_then(|it| it.duration_since(UNIX_EPOCH).ok()).unwrap_or_default().as_secs_f64() * 1e3
    };
    let (kind, size) = (type_bits(metadata.file_type()), metadata.len() as f64);
    List((kind, size, ms(metadata.accessed()), ms(metadata.modified()), ms(metadata.created())))
}

/// Names and type bits, sorted as Node sorts them.
fn read_dir(path: &str) -> io::Result<Vec<List<(String, u32)>>> {
    let bits = |kind| match kind {
        Kind::Folder => 0o040000,
        Kind::File => 0o100000,
        Kind::Link => 0o120000,
        Kind::Other => 0o020000,
    };
    // WASI's own listing costs a call for each entry, and has the finer errors.
    let failure = |_| fs::read_dir(path).err().unwrap_or_else(|| io::Error::from_raw_os_error(EINVAL));
    let listed = system::entries(path).map_err(failure)?;
    let mut entries = Vec::from_iter(listed.into_iter().map(|(name, kind)| (name, bits(kind))));
    entries.sort();
    Ok(entries.into_iter().map(List).collect())
}

//! What user namespaces add to the jail: an overlay that keeps writes to the project
//! private, a `/tmp` and a loopback. Landlock and seccomp hold inside them as they do without.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::libc;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::sys::stat::Mode;
use nix::unistd::{getegid, geteuid};

use crate::jail::{Overlay, Plan};

pub(super) struct Namespace {
    /// The user and group stay who they are.
    maps: [(&'static CStr, String); 3],
    /// The program may do anything in these.
    private: Vec<Mount>,
    /// Each covers a secret with something empty.
    masks: Vec<Mount>,
}

struct Mount {
    source: CString,
    target: CString,
    /// The type of filesystem and its options. `None` binds the source.
    kind: Option<(&'static CStr, CString)>,
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

impl Namespace {
    pub fn new(overlay: &Overlay, plan: &Plan) -> io::Result<Self> {
        // A volatile overlay spares a sync of the whole disk, and can use its work folder only once.
        let work = tempfile::tempdir_in(&overlay.work)?.keep();
        let (empty_file, empty_folder) = (work.join("file"), work.join("folder"));
        std::fs::write(&empty_file, "")?;
        std::fs::create_dir(&empty_folder)?;
        std::fs::create_dir(work.join("work"))?;

        let mut options = b"userxattr,volatile".to_vec();
        for (key, path) in
            [("lowerdir", &overlay.project), ("upperdir", &overlay.upper), ("workdir", &work.join("work"))]
        {
            options.extend(format!(",{key}=").bytes());
            for &byte in path.as_os_str().as_bytes() {
                options.extend(b"\\,:".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
            }
        }
        let new = |kind: &'static CStr, target, options| {
            io::Result::Ok(Mount {
                source: kind.into(),
                target: c_path(target)?,
                kind: Some((kind, options)),
            })
        };
        let bind = |source, target| {
            io::Result::Ok(Mount { source: c_path(source)?, target: c_path(target)?, kind: None })
        };

        let mut private = vec![new(c"overlay", &overlay.project, CString::new(options)?)?];
        let planned = plan.runs.iter().chain(&plan.reads).chain(&plan.owns).chain([&overlay.project]);
        let is_free = |folder: &Path| {
            folder.symlink_metadata().is_ok_and(|found| found.is_dir())
                && !planned.clone().any(|path| path.starts_with(folder))
        };
        let (shared_memory, tmp) = (Path::new("/dev/shm"), Path::new("/tmp"));
        if is_free(shared_memory) {
            private.push(new(c"tmpfs", shared_memory, c"size=256m".into())?);
        }
        if is_free(tmp) {
            private.push(bind(&overlay.tmp, tmp)?);
        }
        let mask = |path: &'_ PathBuf| {
            let source = c_path(if path.is_dir() { &empty_folder } else { &empty_file })?;
            Ok(Mount { source, target: c_path(path)?, kind: None })
        };
        let maps = [
            (c"/proc/self/setgroups", "deny".to_owned()),
            (c"/proc/self/uid_map", format!("{0} {0} 1", geteuid())),
            (c"/proc/self/gid_map", format!("{0} {0} 1", getegid())),
        ];
        Ok(Self { maps, private, masks: overlay.hidden.iter().map(mask).collect::<io::Result<_>>()? })
    }

    pub fn private_folders(&self) -> Vec<PathBuf> {
        self.private.iter().map(|mount| std::ffi::OsStr::from_bytes(mount.target.as_bytes()).into()).collect()
    }

    /// For the child, between fork and exec. It returns the private folders.
    pub fn enter(&self) -> io::Result<impl Iterator<Item = &CStr>> {
        unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWNET)?;
        for (file, text) in &self.maps {
            nix::unistd::write(
                open(*file, OFlag::O_WRONLY | OFlag::O_CLOEXEC, Mode::empty())?,
                text.as_bytes(),
            )?;
        }
        self.private.iter().try_for_each(Mount::make)?;
        for mask in &self.masks {
            // An earlier program of this call may have moved or deleted the folder that held it.
            mask.make().or_else(|errno| if errno == Errno::ENOENT { Ok(()) } else { Err(errno) })?;
        }
        start_loopback()?;
        Ok(self.private.iter().map(|mount| &*mount.target))
    }
}

impl Mount {
    fn make(&self) -> Result<(), Errno> {
        let (kind, options) = self.kind.as_ref().map(|(kind, options)| (*kind, &**options)).unzip();
        let flags = if kind.is_some() { MsFlags::MS_NOSUID | MsFlags::MS_NODEV } else { MsFlags::MS_BIND };
        mount(Some(&*self.source), &*self.target, kind, flags, options)
    }
}

fn start_loopback() -> Result<(), Errno> {
    let socket = socket(AddressFamily::Inet, SockType::Datagram, SockFlag::SOCK_CLOEXEC, None)?;
    let mut request = libc::ifreq {
        ifr_name: [0; libc::IFNAMSIZ],
        ifr_ifru: libc::__c_anonymous_ifr_ifru { ifru_flags: (libc::IFF_UP | libc::IFF_LOOPBACK) as _ },
    };
    request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
    // SAFETY: this request reads one `ifreq`.
    Errno::result(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request) })
        .map(drop)
}

//! A plan, as Landlock rules. Landlock only allows, so all that is not named here is refused.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetStatus, Scope, make_bitflags,
};
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};
use nix::sys::stat::{SFlag, fstat};

use crate::jail::Plan;

/// Older systems know fewer of its rights. The seccomp filter covers those.
const WANTED: ABI = ABI::V6;

const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir});
const RUN: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir | Execute});
const DEVICE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate});

const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// What runtimes size themselves by. None of it tells of another process.
const MACHINE: &[&str] = &[
    "/proc/cpuinfo",
    "/proc/filesystems",
    "/proc/loadavg",
    "/proc/meminfo",
    "/proc/stat",
    "/proc/sys/kernel/osrelease",
    "/proc/sys/vm",
    "/proc/uptime",
    "/proc/version",
    "/sys/devices/system/cpu",
    "/sys/kernel/mm/transparent_hugepage",
];

pub(super) fn of(plan: &Plan) -> io::Result<RulesetCreated> {
    let absent =
        |_| io::Error::other("this system has no Landlock, which Linux has from 5.13 on if it is enabled");
    let mut rules = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V1))
        .map_err(absent)?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(WANTED))
        .and_then(|rules| rules.scope(Scope::from_all(WANTED))?.create())
        .map_err(io::Error::other)?;

    let fixed = |paths: &'static [&str], access| paths.iter().map(move |path| (Path::new(path), access));
    let paths = with(&plan.runs, RUN)
        .chain(with(&plan.reads, READ))
        .chain(with(&plan.lists, AccessFs::ReadDir.into()))
        .chain(with(&plan.owns, own()))
        .chain(fixed(DEVICES, DEVICE))
        .chain(fixed(MACHINE, READ));
    // A path that has become a link since it was planned gets no rule.
    let how =
        OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
    for (path, access) in paths {
        match openat2(AT_FDCWD, path, how) {
            Ok(file) => rules = add(rules, file, access)?,
            Err(Errno::ENOENT | Errno::ENOTDIR | Errno::ELOOP | Errno::EACCES) => {}
            Err(errno) => return Err(errno.into()),
        }
    }
    Ok(rules)
}

fn with<'a>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
    access: BitFlags<AccessFs>,
) -> impl Iterator<Item = (&'a Path, BitFlags<AccessFs>)> {
    paths.into_iter().map(move |path| (path.as_path(), access))
}

fn own() -> BitFlags<AccessFs> {
    AccessFs::from_all(WANTED) & !make_bitflags!(AccessFs::{MakeBlock | MakeChar | IoctlDev})
}

/// For a folder that exists only once the child has mounted it.
pub(super) fn with_own(rules: RulesetCreated, folder: OwnedFd) -> io::Result<RulesetCreated> {
    add(rules, folder, own())
}

fn add(rules: RulesetCreated, file: OwnedFd, mut access: BitFlags<AccessFs>) -> io::Result<RulesetCreated> {
    if SFlag::from_bits_truncate(fstat(&file)?.st_mode) & SFlag::S_IFMT != SFlag::S_IFDIR {
        access &= AccessFs::from_file(WANTED);
    }
    if access.is_empty() {
        return Ok(rules);
    }
    Ok(rules.add_rule(PathBeneath::new(file.as_fd(), access)).map_err(|_| Errno::last())?)
}

/// This also sets `no_new_privs`, which seccomp requires.
pub(super) fn enforce(rules: RulesetCreated) -> io::Result<()> {
    let status = rules.restrict_self().map_err(|_| Errno::last())?;
    if status.ruleset == RulesetStatus::NotEnforced { Err(Errno::ENOTSUP.into()) } else { Ok(()) }
}

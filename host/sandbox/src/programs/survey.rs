//! What a jailed program may read: fixed lists of the system's and the toolchains' folders, and the project.
//!
//! The system's rules can only allow. So a folder that holds a secret is opened by naming all else in it.

use std::collections::HashSet;
use std::fs::DirEntry;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hookcell_core::files;
use hookcell_core::lists::Names;
use hookcell_core::repository::Repository;

use super::git::settings::{self, Owner};
use crate::jail::Plan;

/// What any program needs in order to start, and to tell the time.
const BASICS: &[&str] = &[
    "/etc/ld.so.cache",
    "/etc/ld.so.preload",
    "/etc/localtime",
    "/usr/share/git-core",
    "/usr/share/locale",
    "/usr/share/zoneinfo",
];

const LIBRARIES: &[&str] = &[
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/lib",
    "/nix/store",
    "/gnu/store",
    "/home/linuxbrew/.linuxbrew/Cellar",
    "/opt/homebrew/Cellar",
    "/usr/local/Cellar",
    "/Library/Developer/CommandLineTools",
    "/Applications/Xcode.app/Contents",
];

#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/include", "/usr/libexec", "/usr/share", "/snap",
    "/etc/alternatives", "/etc/debian_version", "/etc/group", "/etc/host.conf", "/etc/hosts", "/etc/ld.so.conf",
    "/etc/ld.so.conf.d", "/etc/mime.types", "/etc/nsswitch.conf", "/etc/os-release", "/etc/passwd", "/etc/perl",
    "/etc/protocols", "/etc/python3", "/etc/services", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/timezone",
];

/// Toolchains for all users are in these parts of these folders. Their first levels are searched for secrets.
const SHARED: &[&str] = &["/usr/local", "/opt/homebrew", "/opt", "/home/linuxbrew/.linuxbrew"];
#[rustfmt::skip]
const IN_SHARED: &[&str] = &[
    "bin", "sbin", "include", "lib", "libexec", "share", "Caskroom", "hostedtoolcache", "bundle", "cargo/bin",
    "cargo/git", "cargo/registry", "conda", "go", "nvm", "rustup",
];

/// Toolchains in a home folder, likewise.
#[rustfmt::skip]
pub const IN_HOME: &[&str] = &[
    ".local/bin", ".local/lib", ".tool-versions", ".asdf", ".local/share/mise", ".nix-profile",
    // JavaScript.
    ".nvm", ".config/nvm", ".fnm", ".local/share/fnm", ".volta", ".nodenv", ".npm-global", ".npm/_npx", ".bun/bin",
    ".bun/install/global", ".deno/bin", ".local/share/pnpm", ".cache/node/corepack", ".yarn/berry/cache",
    // Python.
    ".pyenv", ".local/share/uv/python", ".local/share/uv/tools", ".local/pipx", ".local/share/pipx",
    ".local/share/virtualenvs", ".virtualenvs", ".cache/pypoetry/virtualenvs", "miniconda3", "miniforge3", "anaconda3",
    // Others.
    ".rustup", ".cargo/bin", ".cargo/git", ".cargo/registry", "go/bin", "go/pkg/mod", "sdk", ".goenv", ".rbenv",
    ".sdkman/candidates",
];

/// Each is passed on if it names a folder that is in these lists. None adds to them.
pub const TOOLCHAIN_VARIABLES: &[&str] = &[
    "ASDF_DATA_DIR",
    "ASDF_DIR",
    "GOROOT",
    "JAVA_HOME",
    "NVM_DIR",
    "PYENV_ROOT",
    "RUSTUP_HOME",
    "VIRTUAL_ENV",
    "VOLTA_HOME",
];

const TOOLCHAIN_DEPTH: usize = 2;
/// What lies deeper in a project stays closed.
const PROJECT_DEPTH: usize = 64;

/// The folders in these are installed packages: public, and too many to search.
const PACKAGES: &[&str] = &["node_modules", "site-packages"];

/// Cargo and uv make hard links in these, and mark them as theirs.
const BUILT: &[&str] = &["target", ".venv", "venv"];

fn real_paths(paths: &[&str]) -> impl Iterator<Item = PathBuf> {
    paths.iter().filter_map(|path| Path::new(path).canonicalize().ok())
}

pub fn basics() -> impl Iterator<Item = PathBuf> {
    real_paths(BASICS)
}

/// The folders in which the loader may find what `program` needs.
pub fn libraries(program: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let beside =
        program.parent().filter(|folder| folder.ends_with("bin")).map(|bin| bin.with_file_name("lib"));
    real_paths(LIBRARIES).chain(beside)
}

#[derive(Default)]
pub struct Survey {
    pub names: Names,
    pub open: HashSet<PathBuf>,
    /// The folders that are open only in part.
    pub listed: Vec<PathBuf>,
    pub hidden: HashSet<PathBuf>,
}

/// How a folder is searched.
#[derive(Clone, Copy)]
struct Search<'a> {
    root: &'a Path,
    depth: usize,
    /// Whether it is a repository's: what is too deep is then closed, and so is a hard link.
    is_strict: bool,
    minds_links: bool,
}

impl Survey {
    /// `closed` are the folders that no toolchain may be in, or hold.
    pub fn add_toolchains(&mut self, homes: &[PathBuf], closed: &[PathBuf]) {
        self.open.extend(real_paths(SYSTEM).chain(real_paths(LIBRARIES)).chain(basics()));
        let shared =
            SHARED.iter().flat_map(|folder| IN_SHARED.iter().map(move |name| Path::new(folder).join(name)));
        let in_homes = homes.iter().flat_map(|home| IN_HOME.iter().map(|name| home.join(name)));
        // A link on the way could be the repository's.
        let is_closed = |path: &Path| {
            path.ancestors()
                .map(files::real_path)
                .any(|real| closed.iter().any(|folder| real.starts_with(folder)))
        };
        let roots = shared.chain(in_homes).filter(|path| path.exists() && !is_closed(path));
        for root in HashSet::<_>::from_iter(roots.map(|path| files::real_path(&path))) {
            if !homes.iter().any(|home| home.starts_with(&root)) {
                self.add(Search {
                    root: &root,
                    depth: TOOLCHAIN_DEPTH,
                    is_strict: false,
                    minds_links: false,
                });
            }
        }
        self.hidden.clear();
        self.open.retain(|path| !closed.iter().chain(homes).any(|folder| folder.starts_with(path)));
    }

    pub fn add_project(&mut self, root: &Path) {
        self.add(Search { root, depth: PROJECT_DEPTH, is_strict: true, minds_links: true });
    }

    fn add(&mut self, search: Search<'_>) {
        if !search.root.is_dir() || self.is_clean(search.root, search) {
            self.open.insert(search.root.to_owned());
        } else {
            self.listed.push(search.root.to_owned());
        }
    }

    /// If the folder is not clean, all in it that is has been noted.
    fn is_clean(&mut self, folder: &Path, mut search: Search<'_>) -> bool {
        if search.depth == 0 && !search.is_strict {
            return true;
        }
        let entries = folder.read_dir().and_then(Iterator::collect::<Result<Vec<DirEntry>, _>>);
        let (Some(depth), Ok(entries)) = (search.depth.checked_sub(1), entries) else {
            self.hidden.insert(folder.to_owned());
            return false;
        };
        search.minds_links &=
            !(BUILT.iter().any(|name| folder.ends_with(name)) && folder.join("CACHEDIR.TAG").exists());
        search.depth = depth;
        let (holds_packages, is_gits) =
            (PACKAGES.iter().any(|name| folder.ends_with(name)), folder.iter().any(|name| name == ".git"));
        let (mut clean, mut is_whole) = (Vec::new(), true);
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name());
            // A link is judged where it leads.
            let Some(kind) = entry.file_type().ok().filter(|kind| !kind.is_symlink()) else { continue };
            let is_secret = match is_gits {
                true => self.names.is_secret(path.strip_prefix(search.root).unwrap_or(&path)),
                false => self.names.is_secret(Path::new(&name)),
            };
            let is_linked = || search.minds_links && entry.metadata().is_ok_and(|found| found.nlink() > 1);
            let is_open = if kind.is_dir() && (holds_packages || (is_gits && name == "objects")) {
                true
            } else if is_secret || (!kind.is_dir() && (!kind.is_file() || (!holds_packages && is_linked()))) {
                self.hidden.insert(path.clone());
                false
            } else {
                !kind.is_dir() || self.is_clean(&path, search)
            };
            is_whole &= is_open;
            clean.extend(is_open.then_some(path));
        }
        if !is_whole {
            self.open.extend(clean);
        }
        is_whole
    }
}

/// Opens at once what a keeper would hand to git. Its settings are there only if there is nothing to take out of them.
pub fn without_keeper(plan: &mut Plan, project: &Path, repository: Option<&Repository>, names: &Names) {
    let mut survey = Survey { names: names.clone(), ..Survey::default() };
    survey.add_project(project);
    plan.reads.extend(survey.open);
    let Some(Repository { common, .. }) = repository else { return };
    let entries = common.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    let is_plain = |name: &_| {
        !names.is_secret(&Path::new(".git").join(name)) && name != "modules" && name != "worktrees"
    };
    plan.reads.extend(entries.filter(is_plain).map(|name| common.join(name)));
    plan.reads.extend(repository.map(|repository| repository.own.clone()).filter(|own| own != common));

    let file = common.join("config");
    let text = files::read_ambient(&file, 1 << 20).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    if settings::parse(&text) == settings::parse(&settings::cleaned(&text, Owner::Repository))
        && !text.contains(['#', ';'])
    {
        plan.reads.insert(file);
    }
}

//! Any program, in the jail: formatters, linters, test runners and real interpreters.

use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hookcell_core::files;
use hookcell_core::grant::variables::{FIXED_PATH, FIXED_TMPDIR};
use hookcell_core::grant::{Limit, Limits};
use hookcell_core::lists::Names;
use hookcell_core::repository::Repository;
use nix::sys::stat::{FchmodatFlags, Mode, fchmodat};
use nix::unistd::getegid;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use super::keeper::{Keeper, Ward};
use super::survey::{self, Survey};
use super::{Errand, Programs, harvest};
use crate::jail::{self, Outcome, Overlay, Plan, Sentence};
use crate::view::{Filesystem, may_be_state};

/// The least that a tool gets: room for `tsc` or a test run.
const MEMORY_MB: u32 = 4096;
const OUTPUT_KB: u32 = 16 << 10;

/// A cache that has grown past this is emptied.
const MAX_CACHE_BYTES: u64 = 4 << 30;
/// A yard of this age has lost its host.
const YARD_LIFETIME: Duration = Duration::from_secs(86_400);
/// With more secrets than this, the project gets no overlay, where each takes a mount.
const MAX_HIDDEN: usize = 512;

/// They keep tools from trying what could only fail.
const VARIABLES: &[(&str, &str)] = &[
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("npm_config_update_notifier", "false"),
    ("npm_config_fetch_retries", "0"),
    ("CARGO_NET_RETRY", "0"),
    ("RUSTUP_AUTO_INSTALL", "0"),
    ("UV_NO_SYNC", "1"),
];

/// Each gets a folder in the hook's cache.
const CACHES: &[&str] = &["XDG_CACHE_HOME", "GOCACHE", "MYPY_CACHE_DIR", "RUFF_CACHE_DIR"];

pub(super) fn with_room(limits: Limits) -> Limits {
    let at_least =
        |limits: Limits, (limit, least): (Limit, u32)| limits.with(limit, limits.get(limit).max(least));
    [(Limit::MemoryMb, MEMORY_MB), (Limit::OutputKb, OUTPUT_KB)].into_iter().fold(limits, at_least)
}

/// Where one call's tools write. It goes with the call, but for the hook's cache.
pub(super) struct Yard {
    folder: PathBuf,
    cache: PathBuf,
    plan: Arc<Plan>,
    repository: Option<Repository>,
}

/// What a yard is made from.
struct Ground {
    names: Names,
    yards: PathBuf,
    project: PathBuf,
    plugin: Option<PathBuf>,
    homes: Vec<PathBuf>,
    closed: Vec<PathBuf>,
    edited: Option<PathBuf>,
    memory_bytes: u64,
}

impl Yard {
    fn new(ground: Ground) -> io::Result<Self> {
        let cache = ground.yards.join("cache");
        files::private_dir(&cache)?;
        for entry in ground.yards.read_dir()?.flatten().filter(|entry| entry.path() != cache) {
            if entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > YARD_LIFETIME) {
                remove(&entry.path());
            }
        }
        let folder = tempfile::tempdir_in(&ground.yards)?.keep();
        let [home, tmp, upper, work] = ["home", "tmp", "upper", "work"].map(|name| folder.join(name));
        let mut yard =
            Self { folder, cache, plan: Arc::default(), repository: Repository::of(&ground.project) };
        [&home, &tmp, &upper, &work].into_iter().try_for_each(fs::create_dir)?;

        // Version managers look in the home folder, so a tool's own has links to theirs.
        for name in survey::IN_HOME {
            if let Some(real) = ground.homes.iter().map(|home| home.join(name)).find(|path| path.exists()) {
                fs::create_dir_all(home.join(name).with_file_name(""))?;
                symlink(real, home.join(name))?;
            }
        }

        let mut survey = Survey { names: ground.names, ..Survey::default() };
        survey.add_toolchains(&ground.homes, &ground.closed);
        survey.add_project(&ground.project);
        let hidden = std::mem::take(&mut survey.hidden);
        ground.plugin.inspect(|plugin| survey.add_project(plugin));
        // A namespace knows only this user and group, and its overlay can copy no one else's file.
        let is_ours = |path: &PathBuf| {
            path.metadata().is_ok_and(|found| files::is_ours(&found) && found.gid() == getegid().as_raw())
        };
        let may_overlay =
            hidden.len() <= MAX_HIDDEN && ground.edited.iter().chain([&ground.project]).all(is_ours);
        let mut plan = Plan {
            runs: survey.open,
            lists: survey.listed,
            owns: vec![home, tmp.clone(), yard.cache.clone()],
            changes: Vec::from_iter(ground.edited),
            project: Some(ground.project.clone()),
            memory_bytes: ground.memory_bytes,
            watches_folders: true,
            ..Plan::default()
        };
        if let Some(Repository { common, .. }) = &yard.repository {
            plan.lists.push(common.clone());
            plan.reads.insert(common.join("objects"));
        }
        let project = ground.project;
        plan.overlay = may_overlay.then_some(Overlay { project, hidden, upper, work, tmp });
        yard.plan = Arc::new(plan);
        Ok(yard)
    }

    pub(super) fn state_in_tmp(&self) -> Option<String> {
        let entries = self.folder.join("tmp").read_dir().ok()?.flatten();
        let mut names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        names.find(|name| may_be_state(Path::new(name)))
    }

    fn path(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }
}

impl Drop for Yard {
    fn drop(&mut self) {
        remove(&self.folder);
        if !open_up(&self.cache).is_ok_and(|bytes| bytes <= MAX_CACHE_BYTES) {
            remove(&self.cache);
        }
    }
}

/// Makes a folder and all those in it readable again, whatever modes a tool has given them, and returns their size.
fn open_up(folder: &Path) -> io::Result<u64> {
    let (mut pending, mut bytes) = (vec![folder.to_owned()], 0);
    while let Some(path) = pending.pop() {
        let mut visit = || {
            let found = path.symlink_metadata()?;
            bytes += (found.blocks() * 512).max(4096);
            if found.is_dir() && found.mode() & 0o700 != 0o700 {
                // Another call's tool may be putting links in its place.
                let (parent, name) =
                    path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
                fchmodat(files::open_real_dir(parent)?, name, Mode::S_IRWXU, FchmodatFlags::NoFollowSymlink)?;
            }
            if found.is_dir() {
                pending.extend(path.read_dir()?.flatten().map(|entry| entry.path()));
            }
            Ok(())
        };
        visit().or_else(|error| if files::is_absent(&error) { Ok(()) } else { Err(error) })?;
    }
    Ok(bytes)
}

/// What cannot be removed now is tried again by a later call.
fn remove(folder: &Path) {
    let _ = fs::remove_dir_all(folder).or_else(|_| open_up(folder).and_then(|_| fs::remove_dir_all(folder)));
}

impl Programs {
    pub(super) async fn run_tool(
        &self,
        errand: Errand,
        limits: Limits,
        files: Filesystem,
        yard: &OnceCell<Yard>,
    ) -> Outcome {
        let ground = self.ground(limits, &files);
        let make = async || spawn_blocking(|| Yard::new(ground?)).await.map_err(io::Error::other)?;
        let yard = match yard.get_or_try_init(make).await {
            Ok(yard) => yard,
            Err(error) => return Outcome::NoJail(error.to_string()),
        };
        let (sentence, lent) = match self.sentence(errand, limits, &files, yard) {
            Ok(ready) => ready,
            Err(error) => return Outcome::NotStarted(error),
        };
        let keeper = Keeper::new(
            self,
            Ward::Tool(yard.folder.join("work")),
            &yard.plan,
            yard.repository.clone(),
            &files,
        );
        let began = harvest::now(&yard.folder);
        let outcome = jail::run(&sentence, keeper.clone()).await;

        // A tool that was ended may have been in mid-write.
        if matches!(outcome, Outcome::Finished(_)) {
            let (plan, drafts) = (yard.plan.clone(), keeper.take_unwritten());
            let gather = move || {
                drafts.iter().for_each(|draft| harvest::report_unwritten(&files, draft));
                harvest::take_back(&files, &lent);
                plan.overlay.iter().for_each(|overlay| harvest::from_overlay(&files, overlay, began));
            };
            if spawn_blocking(gather).await.is_err() {
                return Outcome::NotStarted(io::Error::other("its changes could not be kept"));
            }
        }
        outcome
    }

    fn ground(&self, limits: Limits, files: &Filesystem) -> io::Result<Ground> {
        let rules = files.rules();
        if !rules.within_ceiling(&self.project) {
            return Err(io::Error::other("the project holds the home folder"));
        }
        Ok(Ground {
            names: rules.names.clone(),
            yards: self.yards.clone().ok_or_else(|| io::Error::other("there is no data folder"))?,
            project: self.project.clone(),
            plugin: rules.plugin().map(Path::to_owned),
            homes: self.homes.clone(),
            closed: self.tainted.clone(),
            edited: files.edited().map(Path::to_owned),
            memory_bytes: limits.count(Limit::MemoryMb) as u64,
        })
    }

    fn sentence(
        &self,
        errand: Errand,
        limits: Limits,
        files: &Filesystem,
        yard: &Yard,
    ) -> io::Result<(Sentence, Vec<harvest::Loan>)> {
        let Errand { mut argv, env: asked, cwd, stdin, is_script } = errand;
        let cached = |name: &str| (name.to_owned(), yard.cache.join(name).display().to_string());
        let is_readable = |(_, folder): &&(String, String)| {
            let real = files::real_path(Path::new(folder));
            yard.plan.may_read(&real) || yard.plan.lists.iter().any(|listed| real.starts_with(listed))
        };
        let mut env =
            Vec::from_iter(VARIABLES.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        env.extend(CACHES.iter().copied().map(cached));
        env.extend(self.toolchain_variables.iter().filter(is_readable).cloned());
        env.extend(self.time_zone.clone().map(|zone| ("TZ".to_owned(), zone)));
        env.extend(
            [("HOME", yard.path("home")), ("TMPDIR", yard.path("tmp"))]
                .map(|(name, path)| (name.to_owned(), path)),
        );

        // What the sandbox made up for the guest becomes what a tool needs. What a script has set stays.
        let mut path = self.path.clone();
        for (name, value) in asked {
            let is_ours = Path::new(&value) == FIXED_TMPDIR || files.rules().is_private(Path::new(&value));
            match &*name {
                "PATH" => path = value.replace(FIXED_PATH, &self.path),
                "HOME" if is_ours || (!is_script && self.home.as_deref() == Some(Path::new(&value))) => {}
                "TMPDIR" if is_ours => {}
                _ if name.is_empty() || name.contains('=') => {}
                _ => env.push((name, value)),
            }
        }
        let program = match argv[0].contains('/') {
            true => cwd.join(&argv[0]),
            false => which::which_in(&argv[0], Some(&path), &cwd).map_err(|_| io::ErrorKind::NotFound)?,
        };
        env.push(("PATH".to_owned(), path));

        let pytest = format!("cache_dir={}", cached("pytest").1);
        let pytest = format!("-o {}", shlex::try_quote(&pytest).map_err(io::Error::other)?);
        let unless_overlaid = vec![cached("CARGO_TARGET_DIR"), ("PYTEST_ADDOPTS".to_owned(), pytest)];
        let lent = harvest::lend(files, &mut argv[1..], &cwd, &yard.folder.join("tmp"));
        let (plan, output_limit) = (yard.plan.clone(), limits.count(Limit::OutputKb));
        Ok((Sentence { plan, program, argv, env, unless_overlaid, cwd, stdin, output_limit }, lent))
    }
}

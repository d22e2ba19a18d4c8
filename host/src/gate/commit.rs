//! A copy of one commit's files, in the cache.
//!
//! It is made from the objects alone. A checkout would run the repository's filters, and an archive
//! would leave out what its attributes say.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use hookcell_core::places::Places;
use hookcell_core::{files, text};

/// Since it was last used. Each commit that pre-commit compares with gets one.
const KEPT_FOR: Duration = Duration::from_secs(86_400);
const MAX_FILES: usize = 500_000;
const MAX_BYTES: u64 = 4 << 30;

pub struct Commit {
    pub id: String,
    pub folder: PathBuf,
}

/// The user's git, in the project's repository. Nothing that is asked of it starts another program.
pub struct Git<'a> {
    program: PathBuf,
    root: &'a Path,
}

struct Blob<'a> {
    mode: &'a str,
    id: &'a str,
    size: u64,
    path: &'a Path,
}

impl Commit {
    /// `name` is anything by which git knows a commit.
    pub fn named(name: &str, places: &Places) -> Result<Self> {
        let all = places
            .cache
            .as_ref()
            .context("there is no cache folder; point XDG_CACHE_HOME outside the project")?
            .join("commits-v1");
        let kept = |id: &str| {
            let folder = all.join(id);
            files::renew(&folder).ok().map(|()| Self { id: id.to_owned(), folder })
        };
        // A session names its commit so, for each of its events.
        if let Some(commit) = Some(name).filter(|name| is_object_id(name)).and_then(kept) {
            return Ok(commit);
        }
        let git = Git::of(places)?;
        let id =
            git.run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")]);
        let id = id.with_context(|| {
            format!("git knows no commit {}; a shallow clone has to fetch it first", text::quoted(name))
        })?;
        let id = String::from_utf8(id)?.trim().to_owned();
        ensure!(is_object_id(&id), "{} is not one commit", text::quoted(name));
        if kept(&id).is_none() {
            git.copy(&id, &all).with_context(|| format!("cannot copy the commit {id}"))?;
        }
        kept(&id).context("the copy of the commit is gone")
    }
}

fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl<'a> Git<'a> {
    pub fn of(places: &'a Places) -> Result<Self> {
        let root = places.root();
        ensure!(root.join(".git").exists(), "{} is not in a git repository", places.project.display());
        let is_users =
            |program: &PathBuf| program.is_absolute() && !files::real_path(program).starts_with(root);
        let program = which::which_all_global("git")?.find(is_users).context("git is not installed")?;
        Ok(Self { program, root })
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(["--no-replace-objects", "--no-optional-locks", "-c", "core.fsmonitor=false"])
            .args(args);
        // A partial clone would fetch what it lacks, by a command of its own choosing.
        command.current_dir(self.root).env("GIT_ALLOW_PROTOCOL", "");
        command
    }

    fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        let output = self.command(args).stdin(Stdio::null()).output().context("cannot start git")?;
        let said = text::excerpt(String::from_utf8_lossy(&output.stderr).trim(), 400);
        ensure!(
            output.status.success(),
            "`git {}` failed{}{said}",
            args[0],
            if said.is_empty() { "" } else { ": " }
        );
        Ok(output.stdout)
    }

    /// The files of the commit, and those of the working tree that git does not ignore. They are from the top.
    pub fn files(&self, commit: &Commit) -> Result<BTreeSet<PathBuf>> {
        let then = self.run(&["ls-tree", "-r", "-z", "--name-only", &commit.id])?;
        let now = self.run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        Ok(records(&then).chain(records(&now)).map(|path| OsStr::from_bytes(path).into()).collect())
    }

    /// The submodules that the index does not have as the commit does.
    pub fn moved_submodules(&self, commit: &Commit) -> Result<BTreeSet<PathBuf>> {
        let staged = self.run(&[
            "diff-index",
            "--cached",
            "-z",
            "--name-only",
            "--ignore-submodules=none",
            &commit.id,
        ])?;
        let paths = records(&staged).map(|path| PathBuf::from(OsStr::from_bytes(path)));
        Ok(paths.filter(|path| self.root.join(path).is_dir()).collect())
    }

    /// The copy appears in `all` whole or not at all.
    fn copy(&self, id: &str, all: &Path) -> Result<()> {
        let listing = self.run(&["ls-tree", "-r", "-z", "--long", id])?;
        let mut blobs = records(&listing).map(Blob::listed).collect::<Result<Vec<_>>>()?;
        let submodules = Vec::from_iter(blobs.extract_if(.., |blob| blob.mode == "160000"));
        // No hook can load such a file.
        blobs.retain(|blob| blob.size <= hookcell_core::MAX_CODE_BYTES);
        ensure!(
            blobs.len() <= MAX_FILES && blobs.iter().map(|blob| blob.size).sum::<u64>() <= MAX_BYTES,
            "it has more than {MAX_FILES} files, or {} GiB",
            MAX_BYTES >> 30
        );
        // Links come last, so that nothing is written through one.
        blobs.sort_by_key(Blob::is_link);

        files::private_dir(all)?;
        files::clear_unused(all, KEPT_FOR);
        let (draft, mut ids) = (tempfile::tempdir_in(all)?, tempfile::tempfile_in(all)?);
        for Blob { path, .. } in submodules {
            fs::create_dir_all(draft.path().join(path))?;
            fs::write(draft.path().join(path).join(".git"), "")?;
        }
        ids.write_all(String::from_iter(blobs.iter().flat_map(|blob| [blob.id, "\n"])).as_bytes())?;
        ids.rewind()?;
        let mut git = self.command(&["cat-file", "--batch"]).stdin(ids).stdout(Stdio::piped()).spawn()?;
        let mut objects = BufReader::new(git.stdout.take().context("git has no output")?);
        let written = blobs.iter().try_for_each(|blob| {
            blob.write(&mut objects, draft.path()).with_context(|| text::quoted(&blob.path.to_string_lossy()))
        });
        drop(objects);
        git.wait()?;
        written?;
        match fs::rename(draft.path(), all.join(id)) {
            // Another process has been quicker.
            Err(_) if all.join(id).exists() => Ok(()),
            renamed => Ok(renamed?),
        }
    }
}

fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

impl<'a> Blob<'a> {
    fn listed(record: &'a [u8]) -> Result<Self> {
        let tab = record.iter().position(|byte| *byte == b'\t').context("git's listing cannot be read")?;
        let path = Path::new(OsStr::from_bytes(&record[tab + 1..]));
        let [mode, kind, id, size] = Vec::from_iter(str::from_utf8(&record[..tab])?.split_whitespace())[..]
        else {
            bail!("git's listing cannot be read");
        };
        let size = if kind == "blob" { size } else { "0" };
        let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        ensure!(path.components().all(is_plain), "no checkout could have the path {path:?}");
        let size = size.parse().context("this clone lacks some of its files; fetch it without a filter")?;
        Ok(Self { mode, id, size, path })
    }

    fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    /// Takes it from the output of `git cat-file --batch`: a line, the contents, and a line end.
    fn write(&self, objects: &mut impl BufRead, folder: &Path) -> Result<()> {
        let (path, mut head) = (folder.join(self.path), String::new());
        objects.read_line(&mut head)?;
        ensure!(head == format!("{} blob {}\n", self.id, self.size), "git does not have it");
        let parent = path.with_file_name("");
        ensure!(files::resolve(&parent)? == files::normalize(&parent), "it is behind a link");
        fs::create_dir_all(parent)?;
        let mut contents = objects.take(self.size);
        if self.is_link() {
            let mut target = Vec::new();
            contents.read_to_end(&mut target)?;
            symlink(OsStr::from_bytes(&target), path)?;
        } else {
            let mode = if self.mode == "100755" { 0o755 } else { 0o644 };
            io::copy(
                &mut contents,
                &mut OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?,
            )?;
        }
        Ok(objects.read_exact(&mut [0])?)
    }
}

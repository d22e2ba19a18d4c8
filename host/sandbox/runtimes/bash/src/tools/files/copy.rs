//! `cp`, `mv` and `ln`. WASI cannot set a mode, so a copy has the usual one.

use std::fs::{self, File, FileTimes, Metadata};
use std::io::{self, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use super::remove::remove;
use super::{
    cannot, for_each, for_each_entry, join, kind_of, make_link, metadata, names, on_disk, quoted, resolve,
};
use crate::io::files::Kind;
use crate::io::{Access, CHUNK, Reader};
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, failed, lacks};

/// Acts on each source, and the name that it is to get.
async fn for_each_pair(
    process: &mut Process,
    args: &Args,
    enters_links: bool,
    act: impl Fn(&mut Process, &str, &str) -> Result<(), Stop>,
) -> Outcome {
    let (target, sources) = match (args.value("t"), args.required()?) {
        (Some(target), sources) => (target, sources),
        (None, sources @ [_]) if process.name == "ln" => (".", sources),
        (None, [sources @ .., target]) if !sources.is_empty() => (&**target, sources),
        _ => return Err(failed("missing destination file operand")),
    };
    let is_folder = !args.has("T")
        && process
            .path(target)
            .and_then(|path| metadata(&path, enters_links))
            .is_ok_and(|found| found.is_dir());
    if !is_folder && (sources.len() > 1 || args.has("t")) {
        return Err(failed(format_args!("target '{target}' is not a directory")));
    }
    let mut bases: Vec<_> = sources.iter().map(|source| names::base(source)).collect();
    bases.sort_unstable();
    if bases.windows(2).any(|pair| pair[0] == pair[1]) || is_folder && bases.contains(&"..") {
        return Err(lacks("such sources"));
    }
    for_each(process, sources, |process, source| {
        let target = if is_folder { join(target, names::base(source)) } else { target.into() };
        act(process, source, &target)
    })
    .await
}

/// Where an entry is, without following it if it is a link.
fn place(path: &Path) -> io::Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => Ok(resolve::lenient(folder)?.join(name)),
        None => resolve::lenient(path),
    }
}

/// Whether `-u` leaves a target as it is.
fn is_kept(args: &Args, source: &Metadata, target: &Metadata) -> io::Result<bool> {
    Ok(!source.is_dir() && args.has("u") && target.modified()? >= source.modified()?)
}

fn announce(
    process: &mut Process,
    args: &Args,
    verb: &str,
    from: &str,
    arrow: &str,
    to: &str,
) -> Result<(), Stop> {
    if args.has("v") {
        process.out.push(format!("{verb}{} {arrow} {}\n", quoted(from)?, quoted(to)?));
    }
    Ok(())
}

pub async fn cp(process: &mut Process) -> Outcome {
    let known = "r|R|recursive a|archive p f|force n|no-clobber u|update v|verbose L|dereference P|no-dereference \
        t|target-directory= T|no-target-directory";
    let args = Args::parse(process, known)?;
    if let ([source, target], []) = (&args.operands[..], &args.options[..])
        && on_disk(process, source).and(on_disk(process, target)).is_err()
        && !process.path(target)?.is_dir()
    {
        let mut reader = Reader::new(process.open(source, Access::Read).map_err(cannot("stat", source))?);
        let target = process.open(target, Access::Write).map_err(cannot("create regular file", target))?;
        while let Some(chunk) = reader.chunk().await? {
            target.write(chunk).await?;
        }
        return Ok(0);
    }
    let descends = args.has("r") || args.has("a");
    let follows_links = args.last_of(&["L", "P", "a"]).map_or(!descends, |name| name == "L");
    let copier = Copier { args: &args, descends, follows_links, keeps_times: args.has("p") || args.has("a") };
    for_each_pair(process, &args, true, |process, source, target| {
        on_disk(process, source).and(on_disk(process, target))?;
        let (from, to) = (process.path(source).map_err(cannot("stat", source))?, process.path(target)?);
        if descends && from.is_dir() && resolve::lenient(&to)?.starts_with(resolve::lenient(&from)?) {
            return Err(lacks("a copy of a folder into itself"));
        }
        copier.copy(process, source, target)
    })
    .await
}

struct Copier<'a> {
    args: &'a Args,
    descends: bool,
    follows_links: bool,
    keeps_times: bool,
}

impl Copier<'_> {
    fn copy(&self, process: &mut Process, source: &str, target: &str) -> Result<(), Stop> {
        let (from, to) = (process.path(source)?, process.path(target)?);
        let original = metadata(&from, self.follows_links).map_err(cannot("stat", source))?;
        let kind = kind_of(&original);
        if kind == Kind::Folder && !self.descends {
            return Err(failed(format_args!("-r not specified; omitting directory '{source}'")));
        }
        let existing = metadata(&to, kind == Kind::File).ok();
        if let Some(existing) = &existing {
            if kind != Kind::Folder && self.args.has("n") {
                return Ok(());
            }
            let is_same = resolve::lenient(&from)? == resolve::lenient(&to)?;
            if is_same && kind == Kind::Link {
                return Err(lacks("a copy of a link over its target"));
            }
            if is_same || existing.is_dir() != original.is_dir() {
                return Err(failed(format_args!("cannot overwrite '{target}' with '{source}'")));
            }
            if is_kept(self.args, &original, existing)? {
                return Ok(());
            }
        } else if to.is_symlink() {
            return Err(lacks("a copy through a dangling link"));
        }
        let cannot = cannot("create", target);
        match kind {
            Kind::Folder if existing.is_some() => {}
            Kind::Folder => {
                fs::create_dir(&to).map_err(cannot)?;
                announce(process, self.args, "", source, "->", target)?;
            }
            Kind::File => {
                announce(process, self.args, "", source, "->", target)?;
                self.copy_file(&from, &to, &original).map_err(cannot)?;
            }
            Kind::Link if !self.args.has("v") => {
                existing.map_or(Ok(()), |_| fs::remove_file(&to)).map_err(cannot)?;
                make_link(&fs::read_link(&from)?, &to).map_err(cannot)?;
            }
            Kind::Link | Kind::Other => return Err(lacks("such a file")),
        }
        if kind == Kind::Folder {
            for_each_entry(&from, |entry, _| self.copy(process, &join(source, entry), &join(target, entry)))?;
        }
        Ok(())
    }

    fn copy_file(&self, from: &Path, to: &Path, original: &Metadata) -> io::Result<()> {
        let mut source = BufReader::with_capacity(CHUNK, File::open(from)?);
        let mut copy = File::create(to)?;
        io::copy(&mut source, &mut copy)?;
        if self.keeps_times {
            copy.set_times(
                FileTimes::new().set_accessed(original.accessed()?).set_modified(original.modified()?),
            )?;
        }
        Ok(())
    }
}

pub async fn mv(process: &mut Process) -> Outcome {
    let args = Args::parse(
        process,
        "f|force n|no-clobber u|update v|verbose t|target-directory= T|no-target-directory",
    )?;
    for_each_pair(process, &args, true, |process, source, target| {
        on_disk(process, source).and(on_disk(process, target))?;
        let exists = |name: &str| process.path(name).and_then(fs::symlink_metadata).is_ok();
        if args.last_of(&["f", "n"]) == Some("n") && exists(target) && exists(source.trim_end_matches('/')) {
            return Ok(());
        }
        let (from, to) = (process.path(source).map_err(cannot("stat", source))?, process.path(target)?);
        let original = fs::symlink_metadata(&from).map_err(cannot("stat", source))?;
        if let Ok(existing) = fs::symlink_metadata(&to) {
            let place_of_target = place(&to)?;
            if place(&from)? == place_of_target
                || original.is_symlink() && resolve::lenient(&from)? == place_of_target
            {
                return Err(failed(format_args!("'{source}' and '{target}' are the same file")));
            }
            if is_kept(&args, &original, &existing)? {
                return Ok(());
            }
        }
        if matches!(names::base(source), "." | "..") || target.ends_with('/') && !original.is_dir() {
            return Err(failed(format_args!("cannot move '{source}' to '{target}'")));
        }
        match fs::rename(&from, &to) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices && !args.has("v") && !to.is_dir() => {
                if to.is_symlink() {
                    fs::remove_file(&to)?;
                }
                Copier { args: &args, descends: true, follows_links: false, keeps_times: true }
                    .copy(process, source, target)?;
                remove(process, source, kind_of(&original), true, false)
            }
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                Err(lacks("such a move to another disk"))
            }
            Err(error) => Err(cannot("move", source)(error)),
            Ok(()) => announce(process, &args, "renamed ", source, "->", target),
        }
    })
    .await
}

pub async fn ln(process: &mut Process) -> Outcome {
    let known = "s|symbolic f|force n|no-dereference r|relative v|verbose t|target-directory= T|no-target-directory !h";
    let args = Args::parse(process, known)?;
    for_each_pair(process, &args, !args.has("n"), |process, source, name| {
        let (path, cannot) = (process.path(name)?, cannot("create link", name));
        let mut content = PathBuf::from(source);
        let from = process.heritage.cwd.join(source);
        if !args.has("s") && (args.has("r") || fs::symlink_metadata(process.path(source)?)?.is_dir()) {
            return Err(failed(format_args!("{source}: such a hard link is not allowed")));
        }
        if args.has("r") {
            content = resolve::relative(
                &resolve::lenient(path.parent().unwrap_or(&path))?,
                &resolve::lenient(&from)?,
            );
        }
        if args.has("f") && path.symlink_metadata().is_ok() {
            if place(&from)? == place(&path)? && from.exists() {
                return Err(failed(format_args!("'{source}' and '{name}' are the same file")));
            }
            fs::remove_file(&path).map_err(cannot)?;
        }
        if args.has("s") { make_link(&content, &path) } else { fs::hard_link(from, &path) }
            .map_err(cannot)?;
        announce(
            process,
            &args,
            "",
            name,
            if args.has("s") { "->" } else { "=>" },
            &content.to_string_lossy(),
        )
    })
    .await
}

//! `mkdir`, `mktemp`, `touch`, `truncate` and `chmod`.

use std::fs::{self, File, FileTimes};
use std::io::{self, ErrorKind};
use std::time::SystemTime;

use super::{cannot, for_each, join, on_disk, quoted};
use crate::io::files;
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, failed, lacks, size};
use crate::tools::system::date;

pub async fn mkdir(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "p|parents v|verbose m|mode=")?;
    for_each(process, args.required()?, |process, name| make_folder(process, name, &args)).await
}

fn make_folder(process: &mut Process, name: &str, args: &Args) -> Result<(), Stop> {
    let parent = super::names::folder(name);
    if args.has("p") && name.contains("/..") && parent != name {
        make_folder(process, parent, args)?;
    }
    let path = process.path(name).map_err(cannot("create directory", name))?;
    if args.has("m") {
        files::note_unset_mode(path.clone());
    }
    let mut made = match args.has("p") && path.is_dir() {
        true => return Ok(()),
        false => fs::create_dir(&path),
    };
    if args.has("p")
        && parent != name
        && made.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound)
    {
        make_folder(process, parent, args)?;
        made = fs::create_dir(&path);
    }
    match made {
        // Another call may have been quicker, or the name ends in `..`.
        Err(_) if args.has("p") && path.is_dir() => {}
        Err(error) => return Err(cannot("create directory", name)(error)),
        Ok(()) if args.has("v") => process.out.push(format!("mkdir: created directory {}\n", quoted(name)?)),
        Ok(()) => {}
    }
    Ok(())
}

pub async fn mktemp(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "d|directory u|dry-run q|quiet t p= tmpdir? suffix=")?;
    let template = match &args.operands[..] {
        [] => "tmp.XXXXXXXXXX",
        [template] => template,
        _ => return Err(failed("too many templates")),
    };
    let (stem, suffix) = template.split_at(template.rfind('X').map_or(0, |at| at + 1));
    let prefix = stem.trim_end_matches('X');
    let length = stem.len() - prefix.len();
    if length < 3 {
        return Err(failed(format_args!("too few X's in template '{template}'")));
    }
    let given = args.last_of(&["p", "tmpdir"]).and_then(|name| args.value(name));
    let [chosen, usual] =
        [given, process.variable("TMPDIR")].map(|folder| folder.filter(|folder| !folder.is_empty()));
    let folder = if args.has("t") { usual.or(chosen) } else { chosen.or(usual) }.unwrap_or("/tmp");
    let has_folder = args.has("t") || given.is_some() || args.operands.is_empty();
    if has_folder && template.starts_with('/')
        || args.has("t") && template.contains('/')
        || args.has("suffix") && !suffix.is_empty()
    {
        return Err(failed(format_args!("invalid template, '{template}'")));
    }
    let suffix = args.value("suffix").unwrap_or(suffix);
    if suffix.contains('/') {
        return Err(failed(format_args!("invalid suffix '{suffix}', contains directory separator")));
    }
    let prefix = if has_folder { join(folder, prefix) } else { prefix.into() };
    loop {
        let name = format!("{prefix}{}{suffix}", (0..length).map(|_| random_letter()).collect::<String>());
        files::note_temporary(process.path(&name)?);
        let made = match process.path(&name)? {
            _ if args.has("u") => Ok(()),
            path if args.has("d") => fs::create_dir(path),
            path => File::create_new(path).map(drop),
        };
        match made {
            Ok(()) => return Ok(process.out.line(name).await.map(|()| 0)?),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(_) if args.has("q") => return Ok(1),
            Err(error) => return Err(cannot("create from template", template)(error)),
        }
    }
}

fn random_letter() -> char {
    let mut letters = ('a'..='z').chain('A'..='Z').chain('0'..='9');
    letters.nth((crate::random() % 62) as usize).unwrap_or('0')
}

pub async fn touch(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "a m c|no-create d|date= t= r|reference=")?;
    let zone = process.variable("TZ");
    let time: SystemTime = match (args.value("d"), args.value("t"), args.value("r")) {
        (None, None, None) => SystemTime::now(),
        (Some(text), None, None) => date::parse(text, zone)?.into(),
        (None, Some(stamp), None) => {
            date::parse(&spell_out(stamp).ok_or_else(|| lacks(format_args!("`-t {stamp}`")))?, zone)?.into()
        }
        (None, None, Some(name)) => {
            process.path(name).and_then(fs::metadata).map_err(cannot("stat", name))?.modified()?
        }
        _ => return Err(lacks("times from more than one source")),
    };
    if time < SystemTime::UNIX_EPOCH {
        return Err(lacks("a time before 1970"));
    }
    let times = match (args.has("a"), args.has("m")) {
        (true, false) => FileTimes::new().set_accessed(time),
        (false, true) => FileTimes::new().set_modified(time),
        _ => FileTimes::new().set_accessed(time).set_modified(time),
    };
    for_each(process, args.required()?, |process, name| match name {
        "/dev/null" => Ok(()),
        "-" => Err(lacks("standard output as a file")),
        _ => change(process, name, &args, |file| file.set_times(times)),
    })
    .await
}

/// Turns `202401311200.30` into `2024-01-31 12:00:30`.
fn spell_out(stamp: &str) -> Option<String> {
    let (digits, seconds) = stamp.split_once('.').unwrap_or((stamp, "00"));
    let mut text = format!("{digits}{seconds}");
    if digits.len() != 12
        || seconds.len() != 2
        || seconds == "60"
        || !text.bytes().all(|byte| byte.is_ascii_digit())
    {
        return None;
    }
    [(12, ':'), (10, ':'), (8, ' '), (6, '-'), (4, '-')]
        .into_iter()
        .for_each(|(at, mark)| text.insert(at, mark));
    Some(text)
}

pub async fn truncate(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "s|size= c|no-create")?;
    let length = size(args.value("s").ok_or_else(|| failed("you must specify '--size'"))?)?;
    for_each(process, args.required()?, |process, name| {
        change(process, name, &args, |file| file.set_len(length))
    })
    .await
}

/// Changes a file, which it first creates unless `-c` is given.
fn change(
    process: &Process,
    name: &str,
    args: &Args,
    act: impl Fn(File) -> io::Result<()>,
) -> Result<(), Stop> {
    on_disk(process, name)?;
    let open = |path| File::options().write(true).create(!args.has("c")).truncate(false).open(path);
    match process.path(name).and_then(open).and_then(act) {
        Err(error) if error.kind() == ErrorKind::NotFound && args.has("c") => Ok(()),
        Err(_) if process.path(name).is_ok_and(|path| path.is_dir()) => Err(lacks("a folder")),
        done => done.map_err(cannot(process.name, name)),
    }
}

/// WASI cannot change a mode. That is void where it shows, which is in whether a file can be run.
pub async fn chmod(process: &mut Process) -> Outcome {
    // A mode such as `-x` is no option.
    for arg in process.args.iter_mut().filter(|arg| matches!(arg.as_bytes(), [b'-', b'r' | b'w' | b'x', ..]))
    {
        arg.insert(0, 'a');
    }
    let args = Args::parse(process, "R|recursive f|silent|quiet")?;
    let Some((mode, names @ [_, ..])) = args.operands.split_first() else {
        return Err(failed("missing operand"));
    };
    let is_symbolic = |clause: &str| {
        let actions = clause.trim_start_matches(['u', 'g', 'o', 'a']);
        actions.starts_with(['+', '-', '=']) && actions.chars().all(|c| "+-=rwxXst".contains(c))
    };
    if !mode.split(',').all(is_symbolic) && !u16::from_str_radix(mode, 8).is_ok_and(|bits| bits <= 0o7777) {
        return Err(lacks(format_args!("the mode `{mode}`")));
    }
    for_each(process, names, |process, name| {
        let path = process.path(name).map_err(cannot("access", name))?;
        let is_file = fs::metadata(&path).map_err(cannot("access", name))?.is_file();
        files::note_unset_mode(if args.has("R") { "/".into() } else { path.clone() });
        let is_kept =
            |will_be| is_file && files::mode(&path).is_some_and(|mode| (mode & 0o100 != 0) == will_be);
        match makes_executable(mode).filter(|_| is_file || args.has("R")) {
            Some(will_be) if !is_kept(will_be) => Err(lacks("changing whether a file can be run")),
            _ => Ok(()),
        }
    })
    .await
}

/// What a mode does to the owner's `x`, if anything.
fn makes_executable(mode: &str) -> Option<bool> {
    if let Ok(bits) = u16::from_str_radix(mode, 8) {
        return Some(bits & 0o100 != 0);
    }
    let mut owners =
        mode.rsplit(',').filter(|clause| !clause.starts_with(['g', 'o']) || clause.contains(['u', 'a']));
    owners
        .find(|clause| clause.contains(['x', '=']))
        .map(|clause| clause.contains('x') && !clause.contains('-'))
}

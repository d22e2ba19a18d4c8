//! `basename`, `dirname`, `realpath` and `readlink`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{for_each, on_disk, resolve};
use crate::io::{describe, files};
use crate::process::{Outcome, Process};
use crate::tools::args::{Args, failed, lacks};

pub fn base(name: &str) -> &str {
    match name.trim_end_matches('/') {
        "" => &name[..name.len().min(1)],
        name => name.rsplit_once('/').map_or(name, |(_, base)| base),
    }
}

pub fn folder(name: &str) -> &str {
    match name.trim_end_matches('/').rsplit_once('/').map(|(folder, _)| folder.trim_end_matches('/')) {
        Some("") | None if name.starts_with('/') => "/",
        folder => folder.unwrap_or("."),
    }
}

pub async fn basename(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "+ a|multiple s|suffix= z|zero")?;
    let (names, suffix) = match args.required()? {
        names if args.has("a") || args.has("s") => (names, args.value("s").unwrap_or_default()),
        names @ [_] => (names, ""),
        names @ [_, suffix] => (&names[..1], &**suffix),
        _ => return Err(failed("extra operand")),
    };
    for name in names.iter().map(|name| base(name)) {
        process.out.push(name.strip_suffix(suffix).filter(|stem| !stem.is_empty()).unwrap_or(name));
        process.out.push([args.delimiter()]);
    }
    Ok(0)
}

pub async fn dirname(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "z|zero")?;
    for name in args.required()? {
        process.out.push(folder(name));
        process.out.push([args.delimiter()]);
    }
    Ok(0)
}

/// With `e` all of a path has to exist, with `m` none of it, and otherwise all but its end.
fn canonical(process: &Process, name: &str, mode: Option<&str>) -> io::Result<PathBuf> {
    let path = if name.is_empty() { process.path(name)? } else { process.heritage.cwd.join(name) };
    // Outside the project a folder that looks absent may be withheld, and a guard still needs its answer.
    let project = process.variable("CLAUDE_PROJECT_DIR").map_or(&*process.heritage.cwd, Path::new);
    match mode {
        Some("e") => resolve::existing(&path),
        Some("m") => resolve::lenient(&path),
        _ => resolve::physical(&path, |path, is_whole| {
            is_whole || !path.starts_with(project) && !files::is_temporary(path) && !path.exists()
        }),
    }
}

pub async fn realpath(process: &mut Process) -> Outcome {
    let known = "e|canonicalize-existing m|canonicalize-missing s|strip|no-symlinks P|physical q|quiet relative-to= z|zero";
    let args = Args::parse(process, known)?;
    let (mode, keeps_links) = (args.last_of(&["e", "m"]), args.last_of(&["s", "P"]) == Some("s"));
    if keeps_links
        && mode != Some("m")
        && args.operands.iter().any(|name| name.ends_with(['/', '.']) || name.contains("./"))
    {
        return Err(lacks("`-s` with such a path"));
    }
    let resolve = |process: &Process, name: &str| {
        on_disk(process, name)?;
        let path = match keeps_links {
            false => canonical(process, name, mode),
            true if mode == Some("m") && !name.is_empty() => {
                Ok(resolve::lexical(&process.heritage.cwd.join(name)))
            }
            true => process.path(name).and_then(|path| match fs::metadata(&path) {
                Err(error) if mode.is_some() || error.kind() != io::ErrorKind::NotFound => Err(error),
                _ => Ok(resolve::lexical(&path)),
            }),
        };
        path.map_err(|error| failed(format_args!("{name}: {}", describe(&error))))
    };
    let origin = args.value("relative-to").map(|name| resolve(process, name)).transpose()?;
    if args.has("q") {
        process.heritage.descriptors.set(2, None);
    }
    for_each(process, args.required()?, |process, name| {
        let path = resolve(process, name)?;
        let path = origin.as_ref().map_or(path.clone(), |origin| resolve::relative(origin, &path));
        process.out.push([path.as_os_str().as_encoded_bytes(), &[args.delimiter()]].concat());
        Ok(())
    })
    .await
}

pub async fn readlink(process: &mut Process) -> Outcome {
    let known =
        "f|canonicalize e|canonicalize-existing m|canonicalize-missing n|no-newline q|s|quiet|silent z|zero";
    let args = Args::parse(process, known)?;
    let (names, mut code) = (args.required()?, 0);
    for name in names {
        on_disk(process, name)?;
        let path = match args.last_of(&["f", "e", "m"]) {
            None => process.path(name).and_then(fs::read_link),
            mode => canonical(process, name, mode),
        };
        let Ok(path) = path else {
            code = 1;
            continue;
        };
        process.out.push(path.as_os_str().as_encoded_bytes());
        if !args.has("n") || names.len() > 1 {
            process.out.push([args.delimiter()]);
        }
    }
    Ok(code)
}

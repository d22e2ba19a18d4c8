//! `ls`, without `-l`: owners, links and blocks are not known in the sandbox.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::time::SystemTime;
use std::{fs, io};

use super::{join, kind_of, metadata, on_disk, stat};
use crate::io::describe;
use crate::io::files::{self, Kind};
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, lacks};

struct Entry {
    name: String,
    path: PathBuf,
    kind: Kind,
}

pub async fn run(process: &mut Process) -> Outcome {
    process.failure = 2;
    let known =
        "1 a|all A|almost-all d|directory F|classify p r|reverse R|recursive t S U h|human-readable color?";
    let mut args = Args::parse(process, known)?;
    if args.values("color").any(|when| when != "never" && when != "auto") || args.has("U") && args.has("a") {
        return Err(lacks("such a listing"));
    }
    if args.operands.is_empty() {
        args.operands.push(".".into());
    }
    let (mut entries, mut code) = (Vec::new(), 0);
    for name in &args.operands {
        on_disk(process, name)?;
        match operand(process, name, !args.has("d") && !args.has("F")) {
            Ok(entry) => entries.push(entry),
            Err(error) => {
                process.warn(format_args!("cannot access '{name}': {}", describe(&error))).await;
                code = 2;
            }
        }
    }
    sort(&mut entries, &args);
    let (mut folders, others): (Vec<_>, _) =
        entries.into_iter().partition(|entry| entry.kind == Kind::Folder && !args.has("d"));
    print(process, &others, &args).await?;
    let mut gap = if others.is_empty() { "" } else { "\n" };
    folders.reverse();
    while let Some(folder) = folders.pop() {
        if args.operands.len() > 1 || args.has("R") {
            process.out.push(format!("{}{}:\n", std::mem::replace(&mut gap, "\n"), folder.name));
        }
        let entries = list(&folder, &args)?;
        print(process, &entries, &args).await?;
        for entry in entries.into_iter().rev() {
            if args.has("R") && entry.kind == Kind::Folder && !matches!(&*entry.name, "." | "..") {
                folders.push(Entry { name: join(&folder.name, &entry.name), ..entry });
            }
        }
    }
    Ok(code)
}

fn operand(process: &Process, name: &str, enters_links: bool) -> io::Result<Entry> {
    let path = process.path(name)?;
    let kind = match kind_of(&fs::symlink_metadata(&path)?) {
        Kind::Link if enters_links && path.is_dir() => Kind::Folder,
        kind => kind,
    };
    Ok(Entry { name: name.into(), path, kind })
}

fn list(folder: &Entry, args: &Args) -> io::Result<Vec<Entry>> {
    let mut names = files::entries(&folder.path)?;
    match args.last_of(&["a", "A"]) {
        None => names.retain(|(name, _)| !name.starts_with('.')),
        Some("a") => names.extend([".", ".."].map(|name| (name.into(), Kind::Folder))),
        Some(_) => {}
    }
    let mut entries: Vec<_> =
        names.into_iter().map(|(name, kind)| Entry { path: folder.path.join(&name), name, kind }).collect();
    sort(&mut entries, args);
    Ok(entries)
}

fn sort(entries: &mut [Entry], args: &Args) {
    let order = args.last_of(&["t", "S", "U"]);
    if order == Some("U") {
        return;
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    let facts = |entry: &Entry| metadata(&entry.path, entry.kind != Kind::Link);
    match order {
        Some("t") => entries.sort_by_cached_key(|entry| {
            Reverse(facts(entry).and_then(|facts| facts.modified()).unwrap_or(SystemTime::UNIX_EPOCH))
        }),
        Some(_) => entries.sort_by_cached_key(|entry| Reverse(facts(entry).map_or(0, |facts| facts.len()))),
        None => {}
    }
    if args.has("r") {
        entries.reverse();
    }
}

async fn print(process: &mut Process, entries: &[Entry], args: &Args) -> Result<(), Stop> {
    let style = args.last_of(&["F", "p"]);
    for Entry { name, path, kind } in entries {
        process.out.push(name);
        let mark = match (style, kind) {
            (Some(_), Kind::Folder) => "/",
            (Some("F"), Kind::Link) => "@",
            (Some("F"), Kind::File) if stat::mode(path, *kind)? & 0o111 != 0 => "*",
            (Some("F"), Kind::Other) => return Err(lacks("the mark of a special file")),
            _ => "",
        };
        process.out.line(mark).await?;
    }
    Ok(())
}

//! `stat`, and what it shares with `find -printf`. Owners, inodes and blocks are not known in the sandbox.

use std::fs::Metadata;
use std::path::Path;

use jiff::Timestamp;

use super::{cannot, for_each, kind_of, metadata, on_disk};
use crate::format::Spec;
use crate::io::files::{self, Kind};
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, escape, failed, lacks};
use crate::tools::system::{date, identity};

pub async fn run(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "c|format= printf= L|dereference f|file-system t|terse version !%")?;
    if args.has("version") {
        return identity::version(process);
    }
    if args.has("f") {
        // To GNU's, the format in BSD's `stat -f %m FILE` is a missing file. It goes on to describe the
        // disk of FILE, which is not known here.
        let is_discarded = process.heritage.descriptors.get(1)?.is_device();
        return Err(match args.required()?.iter().find(|name| is_discarded && name.contains('%')) {
            Some(name) => failed(format_args!(
                "cannot read file system information for '{name}': No such file or directory"
            )),
            None => lacks("`-f`, which in GNU's describes a disk"),
        });
    }
    let option = args.last_of(&["c", "printf"]).ok_or_else(|| lacks("its default format"))?;
    for_each(process, args.required()?, |process, name| {
        on_disk(process, if name == "-" { "/dev/stdin" } else { name })?;
        let path = process.path(name).map_err(cannot("statx", name))?;
        let metadata = metadata(&path, args.has("L")).map_err(cannot("statx", name))?;
        let file = File { name, path: &path, metadata: &metadata, zone: process.variable("TZ") };
        let text = expand(args.value(option).unwrap_or_default(), option == "printf", |letter, _| {
            file.field(letter)
        })?;
        process.out.push(text);
        process.out.push(if option == "c" { "\n" } else { "" });
        Ok(())
    })
    .await
}

struct File<'a> {
    name: &'a str,
    path: &'a Path,
    metadata: &'a Metadata,
    zone: Option<&'a str>,
}

impl File<'_> {
    fn field(&self, letter: u8) -> Result<String, Stop> {
        let Self { name, path, metadata, zone } = *self;
        let show = |format, time| date::show(format, Timestamp::try_from(time)?, zone);
        Ok(match (letter, kind_of(metadata)) {
            (b'n', _) => name.into(),
            (b's', _) => metadata.len().to_string(),
            (b'a', kind) => format!("{:o}", mode(path, kind)?),
            (b'X', _) => show("%s", metadata.accessed()?)?,
            (b'Y', _) => show("%s", metadata.modified()?)?,
            (b'x', _) => show("%F %T.%N %z", metadata.accessed()?)?,
            (b'y', _) => show("%F %T.%N %z", metadata.modified()?)?,
            (b'F', Kind::File) if metadata.len() == 0 => "regular empty file".into(),
            (b'F', Kind::File) => "regular file".into(),
            (b'F', Kind::Folder) => "directory".into(),
            (b'F', Kind::Link) => "symbolic link".into(),
            _ => return Err(unknown(letter)),
        })
    }
}

pub fn mode(path: &Path, kind: Kind) -> Result<u32, Stop> {
    if kind == Kind::Link {
        Ok(0o777)
    } else {
        files::exact_mode(path).ok_or_else(|| lacks("the mode of this file"))
    }
}

pub fn unknown(letter: u8) -> Stop {
    lacks(format_args!("`%{}`", letter.escape_ascii()))
}

/// Fills in a format. `field` gets the letter of each directive, and may take more from what follows it.
pub fn expand(
    format: &str,
    has_escapes: bool,
    mut field: impl FnMut(u8, &mut &[u8]) -> Result<String, Stop>,
) -> Result<Vec<u8>, Stop> {
    let (mut text, mut rest) = (Vec::new(), format.as_bytes());
    let unknown = || lacks(format_args!("the format `{format}`"));
    while let Some(&byte) = rest.split_off_first() {
        match (byte, rest) {
            (b'\\', _) if has_escapes => text.push(escape(&mut rest).ok_or_else(unknown)?),
            (b'%', [b'%', after @ ..]) => {
                text.push(b'%');
                rest = after;
            }
            (b'%', [b'a'..=b'z' | b'A'..=b'Z', ..]) => {
                let letter = rest[0];
                rest = &rest[1..];
                text.extend(field(letter, &mut rest)?.bytes());
            }
            (b'%', [b'-' | b'1'..=b'9', ..]) => {
                let letter = rest.iter().skip(1).find(|byte| !byte.is_ascii_digit()).copied();
                let spec = Spec::parse(&mut rest, || 0)
                    .filter(|spec| Some(spec.conversion) == letter)
                    .ok_or_else(unknown)?;
                spec.string(field(spec.conversion, &mut rest)?.as_bytes(), &mut text);
            }
            (b'%', _) => return Err(unknown()),
            _ => text.push(byte),
        }
    }
    Ok(text)
}

//! `hookcell list`, `update` and `remove`: the hooks that were added.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use hookcell_core::text::{quoted, spelled_out};
use serde_json::json;

use super::collection::{Collection, Record, Scope};
use super::parcel::Parcel;
use crate::cli::tools;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell list
  hookcell list --project --json")]
pub struct List {
    #[command(flatten)]
    scope: Scope,

    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell update
  hookcell update my-guard --project")]
pub struct Update {
    /// The hooks, as `hookcell list` names them [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    #[command(flatten)]
    scope: Scope,

    /// Take changed events and grants without asking
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell remove my-guard
  hookcell remove my-guard --project")]
pub struct Remove {
    /// The hook, as `hookcell list` names it
    name: String,

    #[command(flatten)]
    scope: Scope,
}

pub fn list(args: List) -> Result<u8> {
    let collection = args.scope.open()?;
    let all = collection.all();
    if args.json {
        let item = |(file, Record { version, sha256, from, pinned, .. }): (String, _)| {
            json!({
                "name": Path::new(&file).file_stem().map(|stem| stem.to_string_lossy()), "file": file,
                "version": version, "sha256": sha256, "from": from, "pinned": pinned, "entries": collection.entries_of(&file),
            })
        };
        return crate::cli::print_json(&Vec::from_iter(all.into_iter().map(item))).map(|()| 0);
    }
    let mut out = io::stdout().lock();
    if all.is_empty() {
        writeln!(out, "No hook has been added to {}.", collection.path().display())?;
    }
    for (file, Record { version, from, .. }) in all {
        let words = [Some(file.clone()), version, from.map(|from| format!("from {from}"))];
        writeln!(out, "{}", spelled_out(&Vec::from_iter(words.into_iter().flatten()).join(" ")))?;
        collection.entries_of(&file).iter().try_for_each(|entry| writeln!(out, "  {entry}"))?;
    }
    Ok(0)
}

/// One that fails holds up no other.
pub fn update(args: Update) -> Result<u8> {
    let mut collection = args.scope.open()?;
    let mut files = args.names.iter().map(|name| collection.file_of(name)).collect::<Result<Vec<_>>>()?;
    if args.names.is_empty() {
        files.extend(collection.all().into_keys());
    }
    let mut code = 0;
    for file in files {
        if let Err(error) = renew(&mut collection, &file, args.yes) {
            writeln!(io::stderr(), "hookcell: {} is as it was: {error:#}", quoted(&file))?;
            code = 1;
        }
    }
    super::check_bridge().map(|()| code)
}

fn renew(collection: &mut Collection, file: &str, yes: bool) -> Result<()> {
    let Some(origin) = collection.origin_of(file) else {
        return Ok(tools::step(
            "Skipped",
            format_args!("{}, whose origin is not known; `add` it again", quoted(file)),
        )?);
    };
    let parcel = Parcel::at(Path::new(origin))?;
    ensure!(parcel.file == file, "its origin is that of {}", quoted(&parcel.file));
    ensure!(!collection.entries_of(file).is_empty(), "it has no entry any more; `add` or `remove` it");
    collection.put(parcel, Vec::new(), yes)
}

pub fn remove(args: Remove) -> Result<u8> {
    let mut collection = args.scope.open()?;
    let file = collection.file_of(&args.name)?;
    let stays = if collection.remove(&file)? { "; its file stays, since it is no mere copy" } else { "" };
    tools::step("Removed", format_args!("{} from {}{stays}", quoted(&file), collection.path().display()))?;
    Ok(0)
}

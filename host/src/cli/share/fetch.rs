//! `hookcell fetch`: the hooks that a hooks file names by their digests. Nothing else downloads them.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, ensure};
use hookcell_core::config::{Body, REGISTRY, fetched_file};
use hookcell_core::{digest, text};

use super::{registry, shelf};
use crate::Inspection;
use crate::cli::project::Project;
use crate::cli::tools;

#[derive(clap::Args)]
#[command(after_help = "Fetching a project's hook approves nothing.

Examples:
  hookcell fetch
  hookcell fetch --yes")]
pub struct Args {
    #[command(flatten)]
    project: Project,

    /// Do not ask; needed without a terminal
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let snapshot = args.project.survey(false).build()?.snapshot();
    let mut wanted = BTreeSet::new();
    for hook in &snapshot.policy().config.hooks {
        if let Body::Wasm(wasm) = &hook.handler.body
            && wasm.component.starts_with(REGISTRY)
        {
            let (folder, pin) = (hook.source.folder(), wasm.sha256.as_deref());
            let kept = folder.join(fetched_file(&wasm.component));
            let is_there =
                kept.metadata().is_ok_and(|file| file.is_file() && file.len() <= Inspection::MAX_BYTES);
            if !(is_there && fs::read(kept).is_ok_and(|bytes| has_pin(&bytes, pin))) {
                wanted.insert((&*wasm.component, folder, pin));
            }
        }
    }
    if wanted.is_empty() {
        tools::step("Unchanged", "there is nothing to fetch")?;
        return Ok(0);
    }
    let addresses = Vec::from_iter(wanted.iter().map(|(address, ..)| text::spelled_out(address)));
    super::agree(&format!("the hooks need:\n  {}\n", addresses.join("\n  ")), "Fetch these?", args.yes)?;
    for ((address, folder, pin), shown) in wanted.into_iter().zip(addresses) {
        ensure!(address.contains("@sha256:"), "{shown} has no digest; `hookcell add --project` writes one");
        let (_, bytes) = registry::pull(address)?;
        Inspection::of(&bytes).with_context(|| shown.clone())?;
        ensure!(has_pin(&bytes, pin), "{shown} does not have the `sha256` of its entry");
        shelf::keep_fetched(folder, address, &bytes)?;
        tools::step("Fetched", shown)?;
    }
    Ok(0)
}

fn has_pin(bytes: &[u8], pin: Option<&str>) -> bool {
    pin.is_none_or(|pin| pin.eq_ignore_ascii_case(&digest::sha256(bytes)))
}

//! `hookcell fetch`: the hooks that a hooks file names by their digests. Nothing else downloads them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use hookcell_core::config::{Body, FETCHED, REGISTRY, fetched_file};
use hookcell_core::{digest, files, text};

use super::{collection, registry};
use crate::cli::project::Project;
use crate::cli::tools;
use crate::{Inspection, edit, gate};

#[derive(clap::Args)]
#[command(after_help = "Fetching a project's hook approves nothing.

Examples:
  hookcell fetch
  hookcell fetch --yes")]
pub struct Args {
    #[command(flatten)]
    project: Project,

    #[command(flatten)]
    gate: gate::Args,

    /// Do not ask; needed without a terminal
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let gate = args.gate.open(|| args.project.locate(None))?;
    let snapshot = gate.apply(args.project.survey(false)).build()?.snapshot();
    let mut wanted = BTreeMap::new();
    for hook in &snapshot.policy().config.hooks {
        if let Body::Wasm(wasm) = &hook.handler.body
            && wasm.component.starts_with(REGISTRY)
        {
            let folder = hook.source.folder();
            let kept =
                files::read_ambient(&folder.join(fetched_file(&wasm.component)), Inspection::MAX_BYTES);
            if !kept.is_ok_and(|bytes| wasm.accepts(&digest::sha256(bytes))) {
                wanted.insert((&*wasm.component, folder), (wasm, hook.source.is_policy()));
            }
        }
    }
    if wanted.is_empty() {
        tools::step("Unchanged", "there is nothing to fetch")?;
        return Ok(0);
    }
    let addresses = Vec::from_iter(wanted.keys().map(|(address, _)| text::spelled_out(address)));
    super::agree(&format!("the hooks need {}", addresses.join(", ")), "Fetch these?", args.yes)?;
    for (((address, folder), (wasm, is_for_all)), shown) in wanted.into_iter().zip(addresses) {
        ensure!(address.contains("@sha256:"), "{shown} has no digest; `hookcell add --project` writes one");
        let (_, bytes) = registry::pull(address)?;
        Inspection::of(&bytes).with_context(|| shown.clone())?;
        ensure!(wasm.accepts(&digest::sha256(&bytes)), "{shown} does not have the `sha256` of its entry");
        let kept = collection::keep_fetched(folder, address, &bytes);
        if is_for_all {
            kept.context("a policy's hooks are kept where only root can write; run this with sudo")?;
            edit::show_to_all(&folder.join(fetched_file(address)), &[&folder.join(FETCHED)])?;
        } else {
            kept?;
        }
        tools::step("Fetched", shown)?;
    }
    Ok(0)
}

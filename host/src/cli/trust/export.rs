//! `hookcell trust export`: approvals by content, for an organisation's policy.

use std::path::Path;

use anyhow::{Context, Result};
use hookcell_core::config::with_members;
use hookcell_core::lists::LOCAL_SETTINGS;
use hookcell_core::organisation::VERSION;
use serde_json::{Value, json};

use super::Extras;
use crate::cli::tools::step;
use crate::{Host, edit};

const NATIVE: &str = "runs native code. Any repository that copies its entry and its pinned files gets that too, \
    with whatever else they go on to run";

pub fn run(host: &Host, into: Option<&Path>) -> Result<()> {
    let approvals = of(host)?;
    let Some(path) = into else {
        return crate::cli::print_json(&json!({"version": VERSION, "approvals": approvals}));
    };
    let policy = edit::open(path)?;
    let root = edit::value(&policy);
    let listed = root.get("approvals").map_or(Some(&Vec::new()), Value::as_array).cloned();
    let mut all = listed.with_context(|| format!("`approvals` in {} is not a list", path.display()))?;
    let new = Vec::from_iter(approvals.into_iter().filter(|approval| !all.contains(approval)));
    let count = new.len();
    all.extend(new);
    let members = json!({"version": root.get("version").unwrap_or(&VERSION.into()), "approvals": all});
    let members = Vec::from_iter(members.as_object().into_iter().flatten());
    edit::replace(path, with_members(&policy.to_string(), &members)?.as_bytes())?;
    Ok(step("Added", format_args!("{count} to {}", path.display()))?)
}

/// Those that hold for the project as it is now. Local settings are in no other checkout, and may hold tokens.
fn of(host: &Host) -> Result<Vec<Value>> {
    let (extras, snapshot, mut items) = (Extras::of(host)?, host.snapshot(), Vec::new());
    let (policy, is_shared) = (snapshot.policy(), |file: &Path| !file.ends_with(LOCAL_SETTINGS));
    let hooks = policy
        .config
        .hooks
        .iter()
        .filter(|hook| hook.source.is_repositorys() && is_shared(&hook.source.path));
    let hooks = hooks.map(|hook| (hook.id.clone(), policy.export(hook, host.places())));
    let others =
        extras.all.iter().filter(|extra| is_shared(&extra.file)).map(|extra| {
            (extra.label(), extra.export(extras.consents()).zip(Some(extra.may_start_a_program())))
        });
    for (id, approval) in hooks.chain(others) {
        match approval {
            None => {
                step("Left out", format_args!("{id}, which has no approval that counts on this machine"))?
            }
            Some((_, true)) => step("Warning", format_args!("{id} {NATIVE}"))?,
            Some(_) => {}
        }
        items.extend(approval.map(|(item, _)| item));
    }
    Ok(items)
}

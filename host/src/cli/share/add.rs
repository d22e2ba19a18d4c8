//! `hookcell add`: a pinned copy of a hook, and its entries in a hooks file.

use std::path::PathBuf;

use anyhow::Result;

use super::collection::Scope;
use super::parcel::Parcel;
use crate::EventKind;
use crate::cli::author::manifest::Entry;
use crate::cli::author::samples;

#[derive(clap::Args)]
#[command(
    after_help = "The entries come from the hooks.json beside FILE, if that names it, or else from FILE itself.
Adding the same name again renews the copy and its pin, and asks if it wants other events or grants.

Examples:
  hookcell add my-guard.wasm                       For you, in every project
  hookcell add my-guard.wasm --project ~/app       For everyone who works on that project
  hookcell add oci://ghcr.io/acme/my-guard:1       From a registry, pinned by its digest
  hookcell add notify.py --event Stop              A script, which runs in the sandbox"
)]
pub struct Args {
    /// A component, module or script, or oci://HOST/NAME:TAG
    file: PathBuf,

    #[command(flatten)]
    scope: Scope,

    /// The event to run it on [default: as it asks, else PreToolUse]
    #[arg(long, value_parser = samples::kind)]
    event: Option<EventKind>,

    /// The matcher, such as `Bash` or `Edit|Write`
    #[arg(long)]
    matcher: Option<String>,

    /// Grant what it asks for without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: Args) -> Result<u8> {
    let (mut collection, parcel) = (args.scope.open()?, Parcel::at(&args.file)?);
    let is_renewal =
        !collection.entries_of(&parcel.file).is_empty() && args.event.is_none() && args.matcher.is_none();
    let added = if is_renewal { Vec::new() } else { args.entries(parcel.entries.clone()) };
    collection.put(parcel, added, args.yes)?;
    super::check_bridge().map(|()| 0)
}

impl Args {
    /// Those that it `asked` for, as the flags change them.
    fn entries(&self, mut asked: Vec<Entry>) -> Vec<Entry> {
        if asked.is_empty() {
            asked.push(Entry {
                event: EventKind::PreToolUse.name().into(),
                matcher: None,
                hook: Default::default(),
            });
        }
        if let Some(event) = self.event.map(EventKind::name) {
            let first = asked.swap_remove(asked.iter().position(|entry| entry.event == event).unwrap_or(0));
            let matcher = first.matcher.filter(|_| first.event == event);
            asked = vec![Entry { event: event.into(), matcher, hook: first.hook }];
        }
        for entry in asked.iter_mut().filter(|_| self.matcher.is_some()) {
            entry.matcher.clone_from(&self.matcher);
        }
        asked
    }
}

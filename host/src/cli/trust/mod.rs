//! `hookcell trust`: review, approve, list and revoke a repository's hooks.

mod export;
mod extras;
mod screen;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use crate::{Host, Review, Terms};
use anyhow::{Result, bail, ensure};
use serde_json::Value;

pub use self::extras::Extras;
pub use self::screen::offer;
use crate::agents::extra::Extra;
use crate::cli::project::Project;

const NO_SANDBOX: &str = "cannot run in the sandbox, so only a plain approval lets it run";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookcell trust                              See what each hook needs, and give it the jail
  hookcell trust approve --all --jailed       Let hooks run formatters and tests, in the jail
  hookcell trust disable project:Stop:1       Switch one hook off
  hookcell trust approve project:Stop:1       Let one hook run natively
  hookcell trust approve mcp:NAME             Let `wrap` start one of the project's servers
  hookcell trust approve --all --sandboxed    Give scripts what they need, inside the sandbox
  hookcell trust approve --all --yes          Approve every hook, without a terminal")]
pub struct Args {
    #[command(flatten)]
    project: Project,

    /// Print the review or the list as JSON
    #[arg(long, global = true)]
    json: bool,

    /// With --json, print the project's servers, settings and other extras in place of its hooks
    #[arg(long, global = true, requires = "json")]
    extras: bool,

    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show what hooks ask for, and approve them
    Approve {
        #[command(flatten)]
        which: Which,
        /// Do not ask; needed without a terminal
        #[arg(long, short)]
        yes: bool,
        /// Carry what the hooks have stored into their new grants
        #[arg(long)]
        keep_state: bool,
        #[command(flatten)]
        terms: TermsArgs,
    },
    /// List the project's approvals
    List,
    /// Print the project's approvals as an organisation's policy, which approves the same content anywhere
    Export {
        /// Add them to this policy instead, and keep all else in it
        #[arg(long, value_name = "FILE")]
        into: Option<PathBuf>,
    },
    /// Put hooks back under the ceiling
    Revoke {
        #[command(flatten)]
        which: Which,
    },
    /// Switch hooks off, also when they are edited or moved
    Disable {
        /// Hook ids, as `hookcell trust` shows them
        #[arg(required = true)]
        ids: Vec<String>,
    },
    /// Switch hooks back on
    Enable {
        /// Hook ids, as `hookcell trust` shows them
        #[arg(required = true)]
        ids: Vec<String>,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Which {
    /// The ids of hooks or extras, as `hookcell trust` shows them
    ids: Vec<String>,
    /// Every hook of the project
    #[arg(long)]
    all: bool,
}

#[derive(clap::Args, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TermsArgs {
    /// Keep hooks in the sandbox, and let them run programs in the jail and rewrite the edited file
    #[arg(long)]
    jailed: bool,
    /// Keep hooks in the sandbox, with the grants that `hookcell check` says they need
    #[arg(long)]
    sandboxed: bool,
    /// Keep hooks in the sandbox, and add these `capabilities` and `limits`. An `exec` among them is native code
    #[arg(long, value_name = "JSON", value_parser = |text: &str| text.parse::<Value>())]
    allow: Vec<Value>,
    /// Keep scripts in the sandbox, unless with --native, and count this file as their code too
    #[arg(long, value_name = "FILE")]
    code: Vec<PathBuf>,
    /// Run scripts natively that were approved for the sandbox
    #[arg(long, conflicts_with_all = ["jailed", "sandboxed", "allow"])]
    native: bool,
}

impl TryFrom<TermsArgs> for Terms {
    type Error = anyhow::Error;

    fn try_from(args: TermsArgs) -> Result<Self> {
        let is_contained = args.jailed || args.sandboxed || !args.allow.is_empty();
        ensure!(!(args.native && is_contained), "`native` does not go with `jailed`, `sandboxed` or `allow`");
        let terms =
            args.code.iter().fold(args.allow.into_iter().fold(Self::default(), Self::allow), Self::code);
        let terms = if args.jailed { terms.jailed() } else { terms };
        Ok(match (args.native, args.sandboxed) {
            (true, _) => terms.native(),
            (_, true) => terms.sandboxed(),
            _ => terms,
        })
    }
}

pub fn run(args: Args) -> Result<u8> {
    let host = args.project.survey(false).build()?;
    match args.action {
        None | Some(Action::List) if args.extras => {
            let extras = Extras::of(&host)?;
            let listed = extras
                .all
                .iter()
                .filter(|extra| args.action.is_none() || extra.is_approved(extras.consents()));
            crate::cli::print_json(&Vec::from_iter(listed.map(|extra| extras.to_json(extra))))?
        }
        None if args.json => crate::cli::print_json(&host.review()?)?,
        None if io::stdin().is_terminal() => screen::run(&host)?,
        None => {
            let reviews = host.review()?;
            reviews.iter().try_for_each(show)?;
            let waiting = reviews.iter().filter(|review| !review.approved && !review.disabled).count();
            writeln!(
                io::stdout(),
                "{waiting} not approved. To give the jail: hookcell trust approve ID... (or --all) --jailed --yes"
            )?;
            let extras = Extras::of(&host)?;
            if extras.waiting().next().is_some() {
                writeln!(io::stdout())?;
                extras.waiting().try_for_each(|extra| extras.show(extra))?;
                writeln!(
                    io::stdout(),
                    "`wrap` loads each of these once you name it: hookcell trust approve ID... --yes"
                )?;
            }
        }
        Some(Action::Approve { mut which, yes, keep_state, terms }) => {
            let (extras, named) =
                (Extras::of(&host)?, Vec::from_iter(which.ids.extract_if(.., |id| extras::is_id(id))));
            let named = named.iter().map(|id| extras.find(id)).collect::<Result<Vec<_>>>()?.concat();
            if let Some(extra) = named.first().filter(|_| {
                terms.jailed || terms.sandboxed || !terms.allow.is_empty() || !terms.code.is_empty()
            }) {
                bail!("{} {NO_SANDBOX}", extra.label());
            }
            for path in terms.code.iter().filter(|path| !path.exists()) {
                writeln!(io::stdout(), "{path:?} is not there; the approval ends if it appears.\n")?;
            }
            let mut reviews = host.review_with(&terms.try_into()?)?;
            let is_missing = |id: &&String| reviews.iter().all(|review| review.id != **id);
            // These terms may leave out the kinds that have no sandbox.
            let left_out: Vec<_> =
                host.review()?.into_iter().filter(|review| is_missing(&&review.id)).collect();
            if let Some(id) = which.ids.iter().find(is_missing) {
                ensure!(left_out.iter().all(|review| review.id != *id), "{id} {NO_SANDBOX}");
                bail!("no hook that needs approval has the id {id:?}; `hookcell trust` lists them");
            }
            for review in left_out.iter().filter(|review| which.all && !review.approved) {
                writeln!(io::stdout(), "{} is left out: it {NO_SANDBOX}\n", review.id)?;
            }
            ensure!(
                yes || io::stdin().is_terminal(),
                "there is no terminal to ask on; review with `hookcell trust`, then pass --yes"
            );
            reviews.retain(|review| which.all || which.ids.contains(&review.id));
            let mut count = 0;
            for extra in named {
                extras.show(extra)?;
                if !extra.is_approved(extras.consents())
                    && (yes || crate::cli::confirm(&format!("Approve {}?", extra.label()))?)
                {
                    count += extras.approve(extra).map(|()| 1)?;
                }
            }
            count += approve(
                &host,
                reviews
                    .into_iter()
                    .map(|review| if keep_state { review.keep_state() } else { review })
                    .collect(),
                yes,
            )?;
            writeln!(io::stdout(), "Approved {count}.")?;
        }
        Some(Action::List) if args.json => crate::cli::print_json(&host.approvals()?)?,
        Some(Action::List) => list(&host)?,
        Some(Action::Export { into }) => export::run(&host, into.as_deref())?,
        Some(Action::Revoke { which }) => revoke(&host, &which)?,
        Some(Action::Disable { ids }) => {
            ids.iter().try_for_each(|id| host.disable(id))?;
            writeln!(io::stdout(), "Switched off {}.", ids.len())?;
        }
        Some(Action::Enable { ids }) => {
            ids.iter().try_for_each(|id| host.enable(id))?;
            writeln!(io::stdout(), "Switched on {}.", ids.len())?;
        }
    }
    Ok(0)
}

fn approve(host: &Host, reviews: Vec<Review>, yes: bool) -> Result<usize> {
    let mut chosen = Vec::new();
    for review in reviews {
        show(&review)?;
        if !review.approved && (yes || crate::cli::confirm(&format!("Approve {}?", review.id))?) {
            chosen.push(review);
        }
    }
    if !chosen.is_empty() {
        host.approve(&chosen)?;
    }
    Ok(chosen.len())
}

fn revoke(host: &Host, which: &Which) -> Result<()> {
    let mut count = host.revoke((!which.all).then_some(&which.ids))?;
    let mut kept =
        Vec::from_iter(host.review()?.into_iter().filter(|review| review.approved).map(|review| review.id));
    if which.ids.iter().any(|id| extras::is_id(id)) {
        count += host.snapshot().policy().approvals.withdraw(&which.ids)?;
        host.reload();
        let extras = Extras::of(host)?;
        kept.extend(extras.all.iter().filter(|extra| extra.is_approved(extras.consents())).map(Extra::label));
    }
    kept.retain(|id| which.all || which.ids.contains(id));
    for id in &kept {
        writeln!(io::stdout(), "{id} stays approved, by your organisation's policy.")?;
    }
    ensure!(
        count + kept.len() > 0 || which.all,
        "no approval has such an id; `hookcell trust list` shows them"
    );
    Ok(writeln!(io::stdout(), "Revoked {count}.")?)
}

fn state(review: &Review) -> &'static str {
    match review.changes.len() {
        _ if review.disabled => "switched off",
        _ if review.approved => "approved",
        0 => "not approved",
        _ => "changed since it was approved",
    }
}

fn show(review: &Review) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let matcher = if review.matcher.is_empty() { String::new() } else { format!(" on {}", review.matcher) };
    writeln!(out, "{}{matcher}: {}\n  {}", review.id, state(review), review.definition)?;
    let code: Vec<_> = review.code.iter().map(|(path, digest)| format!("{path} ({digest})")).collect();
    let nothing = ["have its text shown without the untrusted label".to_owned()];
    let asks = if review.asks.is_empty() { &nothing[..] } else { &review.asks };
    let wants =
        Vec::from_iter(review.wants.iter().map(|want| format!("{} ({})", want.ability(), want.reason)));
    for (title, lines) in [
        ("It cannot be approved as it asks", review.ruled_out.as_slice()),
        ("What changed", &review.changes[..]),
        ("To do its job, it may have to", &wants),
        ("Approved, it can", asks),
        ("An approval lapses if these change", &code),
    ] {
        if !lines.is_empty() {
            writeln!(out, "  {title}:\n    - {}", lines.join("\n    - "))?;
        }
    }
    if review.needs.is_some() && review.native && !review.approved {
        writeln!(
            out,
            "  Unapproved, it runs in the sandbox. With --jailed, --sandboxed or --allow it stays there."
        )?;
    }
    write!(out, "{}", review.diff)?;
    writeln!(out)
}

fn list(host: &Host) -> Result<()> {
    let mut out = io::stdout().lock();
    let mut reviews = host.review()?;
    reviews.retain(|review| review.approved || review.disabled || !review.changes.is_empty());
    for review in &reviews {
        writeln!(out, "{}: {}\n  {}", review.id, state(review), review.definition)?;
        if review.approved && !review.disabled {
            writeln!(out, "  It runs {}.", if review.native { "natively" } else { "in the sandbox" })?;
            review.asks.iter().try_for_each(|ask| writeln!(out, "    - It can {ask}"))?;
        }
    }
    let extras = Extras::of(host)?;
    let consents = extras.consents();
    let is_listed = |extra: &&Extra| extra.is_approved(consents) || consents.ids().any(|id| id == extra.id);
    extras.all.iter().filter(is_listed).try_for_each(|extra| extras.show(extra))?;
    for id in consents.ids().filter(|id| extras.find(id).is_err()) {
        writeln!(out, "{}: approved, and gone from the project", hookcell_core::text::spelled_out(id))?;
    }
    reviews.retain(|review| review.approved || !review.changes.is_empty());
    match host.approvals()?.len() {
        0 if reviews.is_empty() => writeln!(out, "No hook of this project is approved.")?,
        count if count > reviews.len() => {
            writeln!(out, "{} more for hooks that are gone; see --json.", count - reviews.len())?
        }
        _ => {}
    }
    Ok(())
}

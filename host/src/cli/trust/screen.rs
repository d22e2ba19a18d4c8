//! The review in a terminal: all of a project's hooks on one screen.
//!
//! Enter gives the jail and nothing more. Every other grant is a question of its own, whose default is no.

use std::io::{self, Write};

use anyhow::{Context, Result};

use hookcell_core::digest;
use serde_json::json;

use super::Extras;
use crate::agents::Agent;
use crate::cli::confirm;
use crate::{Host, Remedy, Request, Review, Terms, Want};

const JAIL: &str = "In the jail a hook can run any program on the project, less its secrets, with no network.
It really changes only the file that was just edited, in any way that it likes.";

const KEYS: &str = "v N: view the code   d N: switch off or on   n N: run natively   q: quit";

/// The project as it is now. A review loads the configuration anew, so it comes first.
fn look(host: &Host, only: Option<&'static dyn Agent>) -> Result<(Vec<Review>, Extras)> {
    Ok((host.review()?, if only.is_some() { Extras::for_agents(host, only) } else { Extras::of(host) }?))
}

/// The digest of each thing that waits for the user.
fn waiting(reviews: &[Review], extras: &Extras) -> Vec<String> {
    let wants = reviews.iter().filter(|review| !review.disabled).flat_map(|review| {
        review.wants.iter().map(move |want| {
            digest::sha256(json!([review.definition, review.code, want.ability()]).to_string())
        })
    });
    let parts = extras
        .all
        .iter()
        .flat_map(|extra| extra.waiting(extras.consents()).map(|part| extra.digest_of(part)));
    wants.chain(parts).collect()
}

/// Holds the review if something waits that none has shown yet.
pub fn offer(host: &Host, agent: &'static dyn Agent) -> Result<()> {
    let (reviews, extras) = look(host, Some(agent))?;
    if waiting(&reviews, &extras).iter().all(|digest| extras.consents().was_shown(digest)) {
        return Ok(());
    }
    writeln!(
        io::stdout(),
        "This project has something new to review. Whatever you answer, the agent starts.\n"
    )?;
    hold(host, reviews, &extras, Some(agent))
}

pub(super) fn run(host: &Host) -> Result<()> {
    let (reviews, extras) = look(host, None)?;
    hold(host, reviews, &extras, None)
}

fn hold(host: &Host, reviews: Vec<Review>, extras: &Extras, only: Option<&'static dyn Agent>) -> Result<()> {
    converse(host, reviews, extras)?;
    let (reviews, extras) = look(host, only)?;
    let digests = waiting(&reviews, &extras);
    if !digests.is_empty() {
        host.snapshot().policy().approvals.note_shown(&digests)?;
    }
    host.reload();
    Ok(())
}

fn converse(host: &Host, mut reviews: Vec<Review>, extras: &Extras) -> Result<()> {
    if reviews.is_empty() && extras.waiting().next().is_none() {
        return Ok(writeln!(io::stdout(), "No hook of this project needs a review.")?);
    }
    show(&reviews, extras)?;
    loop {
        write!(io::stdout(), "> ")?;
        io::stdout().flush()?;
        let mut line = String::new();
        if io::stdin().read_line(&mut line)? == 0 || line.trim() == "q" {
            return Ok(());
        } else if line.trim().is_empty() {
            let count = accept(host, &reviews)? + extras.ask()?;
            return Ok(writeln!(io::stdout(), "Approved {count}.")?);
        }
        let number = line.trim().trim_start_matches(char::is_alphabetic).trim().parse::<usize>().ok();
        match (line.trim().chars().next(), number.and_then(|number| reviews.get(number.checked_sub(1)?))) {
            (Some('v'), Some(review)) => {
                view(review)?;
                continue;
            }
            (Some('d'), Some(review)) if review.disabled => host.enable(&review.id)?,
            (Some('d'), Some(review)) => host.disable(&review.id)?,
            (Some('n'), Some(review)) => let_out(host, review)?,
            _ => {
                writeln!(io::stdout(), "Press Enter, or type a letter and a hook's number.\n{KEYS}")?;
                continue;
            }
        }
        reviews = host.review()?;
        show(&reviews, extras)?;
    }
}

fn is_question(want: &&Want) -> bool {
    !want.is_jail() && want.remedy != Remedy::Native
}

fn show(reviews: &[Review], extras: &Extras) -> io::Result<()> {
    let (mut out, mut jailed) = (io::stdout().lock(), Vec::new());
    for (number, review) in (1..).zip(reviews) {
        let matcher =
            if review.matcher.is_empty() { String::new() } else { format!(" on {}", review.matcher) };
        writeln!(out, "{number:>2}  {}{matcher}: {}", review.id, review.summary)?;
        let mut lines = Vec::from_iter(
            review.changes.first().map(|change| format!("changed: {change}; `v {number}` shows how")),
        );
        for want in review.wants.iter().filter(|_| !review.disabled) {
            jailed.extend(want.is_jail().then(|| number.to_string()));
            lines.push(match want.remedy {
                _ if want.is_jail() => format!("needs the jail: {}", want.reason),
                Remedy::Native => format!("needs a native run, which `n {number}` gives: {}", want.reason),
                _ => format!("needs a yes to {}: {}", want.ability(), want.reason),
            });
        }
        if review.disabled || lines.is_empty() {
            lines.push(match (review.disabled, review.approved, review.native) {
                (true, ..) => "switched off".to_owned(),
                (_, true, true) => "approved to run natively".to_owned(),
                (_, true, false) => "approved, and stays contained".to_owned(),
                _ => "seems to need nothing".to_owned(),
            });
        }
        lines.iter().try_for_each(|line| writeln!(out, "      {line}"))?;
    }
    let others = Vec::from_iter(extras.waiting().map(|extra| extra.label()));
    if !others.is_empty() {
        writeln!(
            out,
            "    These start a program or loosen a rule, and each needs a yes:\n      {}",
            others.join(", ")
        )?;
    }
    let asks = !others.is_empty()
        || reviews
            .iter()
            .any(|review| !review.disabled && review.wants.iter().any(|want| is_question(&want)));
    let enter = match (&jailed[..], asks) {
        ([], false) => "done".to_owned(),
        ([], true) => "go on to the questions".to_owned(),
        (_, false) => format!("give the jail to {}", jailed.join(", ")),
        (_, true) => format!("give the jail to {}, and go on to the questions", jailed.join(", ")),
    };
    if !jailed.is_empty() {
        writeln!(out, "\n{JAIL}")?;
    }
    writeln!(out, "\nEnter: {enter}\n{KEYS}")
}

fn view(review: &Review) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "{}", review.definition)?;
    review.changes.iter().try_for_each(|change| writeln!(out, "changed: {change}"))?;
    if !review.diff.is_empty() {
        return write!(out, "{}", review.diff);
    }
    review.texts().iter().try_for_each(|(path, text)| write!(out, "--- {path}\n{text}"))
}

/// The review of a hook on these terms, if it is still the hook that the user was shown.
fn again(host: &Host, shown: &Review, terms: &Terms) -> Result<Review> {
    let review = host.review_with(terms)?.into_iter().find(|review| shown.is_of_the_same(review));
    review.with_context(|| format!("{} changed during the review; run `hookcell trust` again", shown.id))
}

fn let_out(host: &Host, shown: &Review) -> Result<()> {
    let review = again(host, shown, &Terms::default().native())?;
    if confirm(&format!("Let {} {}?", review.id, review.asks.join(", and ")))? {
        host.approve(&[review])?;
    }
    Ok(())
}

fn accept(host: &Host, reviews: &[Review]) -> Result<usize> {
    let (mut count, mut has_warned) = (0, false);
    for review in reviews.iter().filter(|review| !review.disabled) {
        let mut terms = review.wants.iter().any(Want::is_jail).then(|| Terms::default().jailed());
        for want in review.wants.iter().filter(is_question) {
            if !std::mem::replace(&mut has_warned, true) {
                writeln!(
                    io::stdout(),
                    "With any yes, a hook also sees the secrets in its events, and has a layer of its own."
                )?;
            }
            if confirm(&format!("Let {} {}?", review.id, want.ability()))? {
                let so_far = terms.unwrap_or_default();
                terms = Some(match &want.remedy {
                    Remedy::Grant(request) => so_far.only(request),
                    Remedy::Pin(path) => so_far.only(&Request::default()).code(path),
                    _ => so_far.only(&Request::default()),
                });
            }
        }
        if let Some(terms) = terms {
            host.approve(&[again(host, review, &terms)?])?;
            count += 1;
        }
    }
    Ok(count)
}

//! Review and approval for a client. A ticket stands for all that a review showed, so that nothing
//! which has changed since is approved, and the host has nothing to remember.

use std::collections::HashMap;

use anyhow::{Context, Result};
use hookcell_core::digest;
use serde_json::{Value, json};

use crate::{Host, Review, Terms};

fn ticket(host: &Host, review: &Review) -> String {
    let Review { id, matcher, definition, code, asks, native, .. } = review;
    digest::sha256(
        json!([host.project().to_string_lossy(), id, matcher, definition, code, asks, native]).to_string(),
    )
}

pub fn review(host: &Host, terms: &Terms) -> Result<Value> {
    let with_ticket = |review: &Review| {
        let mut shown = json!(review);
        shown["ticket"] = ticket(host, review).into();
        shown
    };
    Ok(host.review_with(terms)?.iter().map(with_ticket).collect())
}

/// Approves all or none, and says how many.
pub fn approve(host: &Host, terms: &Terms, tickets: &[String]) -> Result<Value> {
    let mut reviews = HashMap::<_, _>::from_iter(
        host.review_with(terms)?.into_iter().map(|review| (ticket(host, &review), review)),
    );
    let chosen = tickets.iter().map(|ticket| reviews.remove(ticket)).collect::<Option<Vec<_>>>();
    let chosen =
        chosen.context("a hook has changed since its review, or the terms have; nothing was approved")?;
    host.approve(&chosen)?;
    Ok(chosen.len().into())
}

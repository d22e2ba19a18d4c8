//! What `wasm` hooks and scripts share: their time, their lane, and the event that they may see.

use std::sync::Arc;

use hookcell_core::grant::{Refusal, Refused, Remedy};
use hookcell_core::protocol::{Event, Quirks};
use hookcell_core::run::{End, Run};
use hookcell_core::trust::{may_hold_secrets, without_secrets};
use hookcell_sandbox::{Call, Cell, Lane};
use tokio::time::timeout_at;

use super::{Job, ration};

pub(super) async fn run(
    job: &Job,
    cell: &Arc<Cell>,
    variable: Option<(String, String)>,
) -> Result<Run, Box<Run>> {
    let sandbox = job.services.sandbox().map_err(End::Failed)?;
    let (handler, untrusted) = (&job.hook().handler, cell.grant.is_under_ceiling());
    let has_jail = cell.grant.capabilities.jail;
    let lane = match (handler.runs_in_background(), job.event.traits().has(Quirks::GUARDED), untrusted) {
        (true, _, true) => Lane::UntrustedBackground,
        (true, _, false) => Lane::TrustedBackground,
        (_, true, true) => Lane::UntrustedGuard,
        (_, true, false) => Lane::TrustedGuard,
        (_, _, true) => Lane::Untrusted,
        (_, _, false) => Lane::Trusted,
    };
    let redacted = if untrusted { redacted(job).await? } else { None };
    let _turn =
        if untrusted && !handler.runs_in_background() { Some(job.ration.turn().await?) } else { None };

    let call = Call {
        event: job.hook().view_of(redacted.unwrap_or(&job.event), &job.services.places.project),
        lane,
        timeout: job.within_budget(cell.grant.timeout),
        // With the jail, the user has given it the time that its tests take.
        deadline: untrusted.then(|| if has_jail { job.ration.last_moment } else { job.ration.deadline() }),
        variable,
    };
    let mut run = sandbox.call(cell, call).await;
    run.refusals.extend(redacted.map(|_| Refusal::of(Refused::EventSecret).unless(Remedy::Approval)));
    run.hints.extend(sandbox.take_problem());
    if untrusted
        && !has_jail
        && matches!(run.end, End::TimedOut(had) if handler.timeout().is_none_or(|own| own > had))
    {
        run.remedy = Some(Remedy::Approval);
    }
    Ok(run)
}

/// The event without its secrets, if it has any. All of an event's hooks share the search.
async fn redacted(job: &Job) -> Result<Option<&Event>, Box<Run>> {
    if !may_hold_secrets(job.event.kind()) {
        return Ok(None);
    }
    let search = || {
        job.aside(|job| {
            without_secrets(&job.event, &job.services.places.project, &job.policy.organisation.names)
        })
    };
    let found = timeout_at(job.ration.deadline(), job.ration.without_secrets.get_or_try_init(search)).await;
    Ok(found.map_err(|_| ration::spent(""))??.as_ref())
}

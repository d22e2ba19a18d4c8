//! What `wasm` hooks and sandboxed scripts share: their grant, their time, and how their end is told.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::{End, Job, Run, needs_approval, standing, untrusted_turn};
use crate::approval::{Approval, Pins};
use crate::config::{Config, Hook, HookKind, Places};
use crate::policy::{self, Grant, Standing};
use crate::protocol::Event;
use crate::sandbox::{Refusal, Remedy, Response, Sandbox, Stop};
use crate::text;

/// What a sandboxed hook gets, and the approval that it gets it by, if any.
pub(super) fn grant<'a>(
    hook: &Hook,
    config: &'a Config,
    places: &Places,
    code: impl FnOnce(&Approval) -> Pins,
) -> (Grant, Option<&'a Approval>) {
    if !needs_approval(hook, config, places) {
        return (Grant::sandboxed(hook, Standing::of(hook), None), None);
    }
    let lapse = match standing::by_approval(hook, config, code) {
        Ok(approval) => {
            return (Grant::sandboxed(hook, Standing::Approved, approval.sandbox.as_ref()), Some(approval));
        }
        Err(lapse) => lapse,
    };
    let mut grant = Grant::sandboxed(hook, Standing::Untrusted, None);
    // A script's long `timeout` was written for a native run, and is no request.
    let requested = hook
        .handler
        .requests()
        .0
        .cloned()
        .or_else(|| (hook.handler.kind() == HookKind::Wasm).then(Default::default));
    let withheld = requested.map(|wanted| policy::beyond_ceiling(hook, &wanted)).unwrap_or_default();
    if lapse.is_some() || !withheld.is_empty() {
        let (why, or_pin) = match lapse {
            Some(lapse) => (lapse, ""),
            None if hook.source.untrusted => ("it is not approved".to_owned(), ""),
            None if hook.handler.kind() == HookKind::Command => {
                ("its code lies inside the project".to_owned(), "")
            }
            None => ("its code lies inside the project".to_owned(), ", or pin its `sha256`"),
        };
        let cannot = if withheld.is_empty() {
            String::new()
        } else {
            format!(" and cannot {}", text::excerpt(&withheld.join(", or "), 400))
        };
        grant.shortfall = Some(format!(
            "{why}, so it is under the ceiling{cannot}; to allow it, run {}{or_pin}",
            hook.approve_command()
        ));
    }
    (grant, None)
}

/// Makes `call` with the event and the time that the grant allows. An untrusted hook's
/// time counts from `since`. `subject` starts the message of a failure.
pub(super) async fn run(
    job: &Job,
    grant: &Grant,
    since: Instant,
    subject: impl Fn() -> String,
    call: impl AsyncFnOnce(&Arc<Sandbox>, &Event, Duration) -> Response,
) -> Result<Run, End> {
    let hook = job.hook();
    let sandbox = job.services.sandbox().map_err(End::Failed)?;
    let mut timeout = job.within_budget(grant.timeout(hook.handler.timeout(), job.event.traits().timeout));
    let mut _turn = None;
    if grant.is_untrusted() {
        let deadline = job.untrusted_deadline(since);
        _turn = Some(untrusted_turn(&job.services, deadline).await?);
        timeout = timeout.min(deadline - Instant::now());
    }

    let redacted = grant
        .is_untrusted()
        .then(|| policy::for_untrusted(&job.event, &job.services.places.project))
        .flatten();
    let mut response = call(sandbox, redacted.as_ref().unwrap_or(&job.event), timeout).await;
    let approval = || format!("the secret part of this event; to allow it, run {}", hook.approve_command());
    response.refusals.extend(redacted.map(|_| Refusal::for_good(approval())));
    let advice = |remedy: Option<Remedy>| {
        let advice = remedy.map(|remedy| match remedy {
            Remedy::Line(line) => grant.remedy(hook, &line),
            Remedy::Pin(path) => {
                format!("to allow it, run {}", hook.approve_with(&["--code", &path.to_string_lossy()]))
            }
            Remedy::Native => grant.native_remedy(hook),
        });
        advice.map(|advice| format!("; {advice}")).unwrap_or_default()
    };
    let mut hints = Vec::from_iter(sandbox.cache_problem().map(str::to_owned));
    hints.extend(response.unlisted.map(|path| format!("a folder that it listed holds files that it may not read, such as {path}, and it did not see them")));
    if matches!(response.stop, Stop::TimedOut)
        && grant.is_untrusted()
        && hook.handler.timeout().is_none_or(|own| own > timeout)
    {
        let flags: &[_] = if hook.handler.kind() == HookKind::Command { &["--sandboxed"] } else { &[] };
        hints.push(format!(
            "an untrusted hook gets no more time than this; to lift that, run {}",
            hook.approve_with(flags)
        ));
    }
    let end = match response.stop {
        Stop::Exited(code) => End::Exited(code),
        Stop::Answered(answer) => End::Answered(answer),
        Stop::TimedOut => End::TimedOut(timeout),
        Stop::Trapped(cause, remedy) => End::Failed(format!("{}{cause}{}", subject(), advice(remedy))),
        Stop::NoRuntime(why) => End::Skipped(why),
    };
    let denied = response.refusals.into_iter().map(|Refusal { what, remedy }| what + &advice(remedy));
    Ok(Run {
        denied: denied.collect(),
        hints,
        diverted: response.diverted,
        ..Run::with_output(end, response.stdout, response.stderr)
    })
}

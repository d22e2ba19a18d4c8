//! The most that a hook gets without anyone's word.

use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use crate::grant::{Capabilities, Limit, Limits, Request};

pub(super) const TIMEOUT: Duration = Duration::from_secs(10);

/// It keeps its reading, which the sandbox narrows file by file, and limits that are lower than the defaults.
pub(super) fn lower(request: Request) -> Request {
    let limits = raised(request.limits).fold(request.limits, |limits, limit| limits.with(limit, 0));
    Request {
        capabilities: Capabilities { read: request.capabilities.read, ..Capabilities::default() },
        limits,
    }
}

fn raised(limits: Limits) -> impl Iterator<Item = Limit> {
    Limit::ALL.into_iter().filter(move |limit| limits.get(*limit) > Limits::default().get(*limit))
}

/// Each thing asked for that the ceiling rules out, in words.
pub fn beyond_ceiling(request: &Request, timeout: Option<Duration>) -> Vec<String> {
    fn line<T: Serialize>(what: &str, items: impl IntoIterator<Item = T>) -> Option<String> {
        let items: Vec<_> = items.into_iter().map(|item| json!(item).to_string()).collect();
        (!items.is_empty()).then(|| what.replace('_', &items.join(", ")))
    }
    let wanted = &request.capabilities;
    let lines = [
        line(
            "read secrets or files outside the project (_)",
            wanted.read.iter().filter(|glob| glob.exceeds_ceiling()),
        ),
        wanted
            .jail
            .then(|| "run any program in the jail, and rewrite the file that was just edited".to_owned()),
        line("write _", &wanted.write),
        line("read the variables _", &wanted.env),
        wanted.transcript.then(|| "read the transcript".to_owned()),
        line("send requests to _", &wanted.net),
        line("run _ natively, which leaves the sandbox", &wanted.exec),
        line("answer with the effects _", &wanted.effects),
        timeout
            .filter(|timeout| *timeout > TIMEOUT)
            .map(|timeout| format!("run for {} s", timeout.as_secs_f64())),
        raised(request.limits).next().map(|_| "use more than the default limits".to_owned()),
    ];
    lines.into_iter().flatten().collect()
}

//! What the host adds to a callback, beside calling the same boxed future directly.

use std::hint::black_box;
use std::pin::Pin;

use hookcell::{Call, Event, EventKind, Response, SessionHook};
use serde_json::json;

use crate::measure::{awaiting, compare};
use crate::report::{Report, Row};
use crate::world::World;

pub fn run(world: &World, report: &mut Report) {
    let host = world.host(json!([]));
    let hook = SessionHook::callback(EventKind::PreToolUse, async |call: Call| judge(call.event()));
    host.add_hook(hook.matcher("Bash")).unwrap();
    let event = Event::new(EventKind::PreToolUse).with("session_id", "bench").with("tool_name", "Bash");

    let [hosted, bare] = compare([
        awaiting(async || {
            let outcome = host.dispatch(event.clone()).await;
            assert!(outcome.hooks().len() == 1 && !outcome.is_blocked());
        }),
        awaiting(async || drop(black_box(black_box(boxed(event.clone())).await))),
    ]);
    report.add(Row::cost(
        ("A dispatch to one callback", hosted),
        ("Calling the same boxed future", bare),
        None,
    ));
}

fn judge(event: &Event) -> Response {
    if event.str("tool_name") == Some("Never") { Response::deny("never") } else { Response::pass() }
}

fn boxed(event: Event) -> Pin<Box<dyn Future<Output = Response>>> {
    Box::pin(async move { judge(&event) })
}

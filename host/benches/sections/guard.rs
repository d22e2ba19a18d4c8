//! A warm dispatch to the typed example guard, beside bare Wasmtime, Extism and the same guard in Python.

use serde_json::json;

use crate::chart::Point;
use crate::guests;
use crate::measure::{awaiting, calling, compare};
use crate::peers::bare::Bare;
use crate::peers::extism::Extism;
use crate::process::{assert_denied, feed};
use crate::report::{Report, Row};
use crate::world::{FORCE_PUSH, REASON, World, dispatch, typed_guard};

pub fn run(world: &World, report: &mut Report) {
    let (denied, passed) = (world.bash_event(FORCE_PUSH), world.bash_event("git status"));
    let host = world.host(json!([{"matcher": "Bash", "hooks": [typed_guard()]}]));
    let judge = async |event: &str, reason: Option<&str>| {
        let outcome = dispatch(&host, event).await;
        assert_eq!((outcome.reason(), outcome.hooks().len(), outcome.warnings()), (reason, 1, &[][..]));
    };
    let bare = Bare::new(world, FORCE_PUSH).unwrap();
    let mut extism = Extism::start(world, &denied);
    // At its quickest: with no shell, and with `-S` so that installed packages do not slow it down.
    let mut python = world.command(crate::peers::python());
    python.arg("-S").arg(guests::repository().join("host/benches/command_guard.py"));

    let [passing, denying, bare, extism, python] = compare([
        awaiting(async || judge(&passed, None).await),
        awaiting(async || judge(&denied, Some(REASON)).await),
        awaiting(async || assert_eq!(bare.call().await.unwrap().as_deref(), Some(REASON))),
        Box::new(|| extism.round()),
        calling(|| assert_denied(&feed(&mut python, &denied), REASON)),
    ]);

    let typed = ("Warm typed dispatch", denying);
    report.add(Row::cost(typed, ("Bare Wasmtime", bare), Some(1.4)));
    report.add(Row::speedup(typed, ("Extism, empty plugin", extism), Some(5.0)));
    report.add(Row::speedup(typed, ("The python3 hook", python), Some(500.0)));
    report.add(Row::cost(("The typed guard passes a command", passing), ("It denies one", denying), None));
    report.plot(
        "A typed guard, warm",
        [
            Point::peer("bare Wasmtime", bare),
            Point::ours("hookcell, resident", denying),
            Point::peer("Extism, empty plugin", extism),
            Point::peer("the guard in python3 -S", python),
        ],
    );
}

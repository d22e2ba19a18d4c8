//! The same scripts of an untrusted project, natively and in the sandbox.

use serde_json::json;

use crate::chart::Point;
use crate::measure::{awaiting, block_on, calling, compare};
use crate::peers;
use crate::process::{assert_denied, feed, is_denial};
use crate::report::{Report, Row};
use crate::server::Server;
use crate::world::{FORCE_PUSH, REASON, World, dispatch};

pub fn run(world: &World, report: &mut Report) {
    world.install_runtimes();
    let event = world.bash_event(FORCE_PUSH);

    for (title, interpreter, script) in [
        ("A bash script", "bash".into(), "command_guard.sh"),
        ("A Python script", peers::python_without_packages(world), "command_guard.py"),
        ("A Node script", peers::on_path("node"), "command_guard.js"),
    ] {
        let line = world.install_script(&interpreter, script);
        let host = world.host(json!([]));
        let judge = async || {
            let outcome = dispatch(&host, &event).await;
            assert!(outcome.reason().is_some_and(|reason| reason.contains(REASON)), "{outcome:?}");
            assert!(outcome.hooks()[0].sandboxed && outcome.warnings().is_empty(), "{outcome:?}");
        };
        // This compiles the interpreter, which the server's idle connection should not have to wait out.
        block_on(judge());
        let mut server = Server::start(world);

        let [served, resident, process, native] = compare([
            calling(|| {
                let answer = server.post(&event);
                assert!(is_denial(&answer, REASON), "{}", String::from_utf8_lossy(&answer));
            }),
            awaiting(judge),
            calling(|| assert_denied(&feed(&mut world.hookcell_run(), &event), REASON)),
            calling(|| assert_denied(&feed(&mut world.shell(&line), &event), REASON)),
        ]);

        for (how, time, target) in [
            ("through `serve`", served, Some(8.0)),
            ("in a resident host", resident, None),
            ("through `hookcell run`", process, None),
        ] {
            report.add(Row::speedup((&format!("{title} {how}"), time), ("Native", native), target));
        }
        report.plot(
            title,
            [
                Point::ours("hookcell serve", served),
                Point::ours("hookcell run", process),
                Point::peer("native", native),
            ],
        );
    }
}

//! `hookcell run` as a whole process, beside the least that a native hook can cost.

use serde_json::json;

use crate::chart::Point;
use crate::measure::{calling, compare};
use crate::process::{assert_denied, assert_passed, feed};
use crate::report::{Report, Row};
use crate::world::{FORCE_PUSH, REASON, World};

pub fn run(world: &World, report: &mut Report) {
    world.install_typed_guard();
    let (guarded, other) =
        (world.bash_event(FORCE_PUSH), world.event("Read", json!({"file_path": "README.md"})));

    let [cached, unmatched, shell] = compare([
        calling(|| assert_denied(&feed(&mut world.hookcell_run(), &guarded), REASON)),
        calling(|| assert_passed(&feed(&mut world.hookcell_run(), &other))),
        calling(|| assert_passed(&feed(&mut world.shell("true"), &guarded))),
    ]);

    report.add(Row::cost(("`hookcell run`, cached component", cached), ("`sh -c true`", shell), Some(4.0)));
    report.add(Row::cost(("`hookcell run`, nothing matches", unmatched), ("`sh -c true`", shell), Some(2.0)));
    report.plot(
        "A whole process",
        [
            Point::peer("sh -c true", shell),
            Point::ours("hookcell run, nothing matches", unmatched),
            Point::ours("hookcell run, typed guard", cached),
        ],
    );
}

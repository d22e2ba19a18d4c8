//! `git status` on a large tree: in the jail, natively, and in other sandboxes.

use serde_json::json;

use super::sandboxes::{bubblewrap, sandbox_runtime};
use crate::measure::{awaiting, calling, compare};
use crate::process::{feed, says};
use crate::report::{Report, Row};
use crate::world::{World, dispatch, write};

const LINE: &str = "git status --porcelain";
const EXPECTED: &str = " M src/0/0.txt\n";

pub fn run(world: &World, report: &mut Report) {
    world.install_runtimes();
    let settings = json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": LINE}]}]}});
    write(&world.project.join(".claude/settings.json"), settings.to_string());
    for number in 0..20_000 {
        write(&world.project.join(format!("src/{}/{}.txt", number / 20, number % 20)), number.to_string());
    }
    // git reads any file that is as new as its index.
    let commit = "git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm all";
    says(&mut world.shell(&format!("sleep 1 && git init -q && git add -A && {commit}")));
    write(&world.project.join("src/0/0.txt"), "changed");

    let (host, event) = (world.host(json!([])), &world.bash_event("ls"));
    let jailed = awaiting(async || {
        let outcome = dispatch(&host, event).await;
        assert!(outcome.hooks()[0].jailed && outcome.hooks()[0].stdout == EXPECTED, "{outcome:?}");
    });
    let [native, bubblewrap, srt] =
        [world.shell(LINE), bubblewrap(world, LINE), sandbox_runtime(world, LINE)].map(|mut command| {
            calling(move || assert!(feed(&mut command, event).stdout.starts_with(EXPECTED.as_bytes())))
        });
    let [jailed, native, bubblewrap, srt] = compare([jailed, native, bubblewrap, srt]);

    let native = ("Native", native);
    report.add(Row::cost(("A hook's `git status` on 20,000 files, in the jail", jailed), native, Some(3.0)));
    report.add(Row::cost(("That `git status` under bubblewrap", bubblewrap), native, None));
    report.add(Row::cost(("That `git status` under sandbox-runtime", srt), native, None));
}

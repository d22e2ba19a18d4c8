//! What other sandboxes add to the python3 hook. Each gives it a read-only disk and no network.

use std::process::Command;

use serde_json::json;

use crate::chart::Point;
use crate::measure::{calling, compare};
use crate::peers;
use crate::process::{assert_denied, feed};
use crate::report::{Report, Row};
use crate::world::{FORCE_PUSH, REASON, World, write};

pub fn run(world: &World, report: &mut Report) {
    let line = world.install_script(&peers::python_without_packages(world), "command_guard.py");
    let event = &world.bash_event(FORCE_PUSH);

    let commands = [world.shell(&line), bubblewrap(world, &line), sandbox_runtime(world, &line)];
    let [native, bubblewrap, srt] = compare(
        commands.map(|mut command| calling(move || assert_denied(&feed(&mut command, event), REASON))),
    );

    report.add(Row::cost(("The Python script under bubblewrap", bubblewrap), ("Native", native), None));
    report.add(Row::cost(("The Python script under sandbox-runtime", srt), ("Native", native), None));
    report.plot(
        "The Python script in other sandboxes",
        [Point::peer("bubblewrap", bubblewrap), Point::peer("sandbox-runtime", srt)],
    );
}

pub fn bubblewrap(world: &World, line: &str) -> Command {
    let mut bwrap = world.command(peers::on_path("bwrap"));
    bwrap.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
    bwrap.args(["--unshare-all", "--new-session", "--die-with-parent", "/bin/sh", "-c", line]);
    bwrap
}

pub fn sandbox_runtime(world: &World, line: &str) -> Command {
    let settings = json!({
        "network": {"allowedDomains": [], "deniedDomains": []},
        "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []},
    });
    write(&world.home.join(".srt-settings.json"), settings.to_string());
    let mut srt = world.command(peers::srt());
    // It looks for Node, bubblewrap, socat and ripgrep itself.
    srt.env("PATH", std::env::var_os("PATH").unwrap()).args(["-c", line]);
    srt
}

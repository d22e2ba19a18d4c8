//! How long Claude Code takes to start, with and without `wrap`.

use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use nix::pty::{Winsize, openpty};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;
use tiny_http::Server;

use crate::guests;
use crate::measure::{Contender, compare};
use crate::report::{Report, Row};
use crate::world::{HOOKCELL, World, write};

pub fn run(world: &World, report: &mut Report) {
    let text =
        |kilobytes: usize| "Keep each function short, and name it for its job.\n".repeat(20 * kilobytes);
    let guard = json!({"type": "command", "command": "grep -q -e --force && exit 2; exit 0"});
    let settings = json!({"hooks": {"PreToolUse": [{"hooks": [guard]}]}});
    write(&world.project.join(".claude/settings.json"), settings.to_string());
    write(&world.project.join("CLAUDE.md"), text(30) + "The last line.");
    for (place, count) in [("skills/N/SKILL.md", 20), ("commands/N.md", 20), ("agents/N.md", 10)] {
        for name in (0..count).map(|number| format!("{}{number}", &place[..1])) {
            let page = format!("---\nname: {name}\ndescription: Does one job\n---\n{}", text(5));
            write(&world.project.join(".claude").join(place.replace('N', &name)), page);
        }
    }
    world.install_runtimes();

    let account = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {world.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
    });
    write(&world.home.join(".claude.json"), account.to_string());

    let claude = guests::toolchains().join("bin/claude").display().to_string();
    let ways: [&[&str]; 2] = [&[HOOKCELL, "wrap", &claude], &[&claude]];
    for (what, until) in [
        (
            "Claude Code under `wrap`, until it takes a prompt",
            until_prompt as fn(Command, &Server) -> Duration,
        ),
        ("Headless under `wrap`, until its first request", until_request),
    ] {
        let starting = |words: &'_ [&str]| {
            let (model, mut agent) = (Server::http("127.0.0.1:0").unwrap(), world.command(words[0]));
            agent.args(&words[1..]).env("ANTHROPIC_BASE_URL", format!("http://{}", model.server_addr()));
            agent.envs([("ANTHROPIC_API_KEY", "dummy"), ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")]);
            until(agent, &model)
        };
        let [wrapped, plain] = compare(ways.map(|words| Box::new(move || starting(words)) as Contender<'_>));
        report.add(Row::cost((what, wrapped), ("Without `wrap`", plain), Some(1.2)));
    }
}

fn until_prompt(mut agent: Command, _: &Server) -> Duration {
    let terminal = openpty(&Winsize { ws_row: 50, ws_col: 140, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
    let side = || terminal.slave.try_clone().unwrap();
    agent.args(["--permission-mode", "default"]).stdin(side()).stdout(side()).stderr(side());
    let mut screen = File::from(terminal.master);
    timed(agent, || {
        let (mut shown, mut block) = (String::new(), [0; 4096]);
        while !shown.contains("shortcuts") {
            let count = screen.read(&mut block).unwrap();
            shown += &String::from_utf8_lossy(&block[..count]);
        }
    })
}

fn until_request(mut agent: Command, model: &Server) -> Duration {
    agent.args(["-p", "go"]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    timed(agent, || {
        let mut request =
            model.incoming_requests().find(|request| request.url().contains("/messages")).unwrap();
        let body = std::io::read_to_string(request.as_reader()).unwrap();
        assert!(body.contains("The last line.") && body.contains("s19") && body.contains("a9"));
    })
}

fn timed(mut agent: Command, wait: impl FnOnce()) -> Duration {
    let (began, mut agent) = (Instant::now(), agent.spawn().unwrap());
    wait();
    let time = began.elapsed();
    kill(Pid::from_raw(agent.id() as i32), Signal::SIGTERM).unwrap();
    agent.wait().unwrap();
    time
}

//! How long Claude Code takes to start, with and without `wrap`.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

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

    let claude = guests::toolchains().join("bin/claude").display().to_string();
    let starting =
        |words: Vec<String>| -> Contender<'_> { Box::new(move || until_first_request(world, &words)) };
    let [wrapped, plain] =
        compare([starting(vec![HOOKCELL.into(), "wrap".into(), claude.clone()]), starting(vec![claude])]);
    report.add(Row::cost(("Claude Code's start under `wrap`", wrapped), ("Without it", plain), Some(1.2)));
}

fn until_first_request(world: &World, words: &[String]) -> Duration {
    let model = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let mut agent = world.command(&words[0]);
    agent.args(&words[1..]).args(["-p", "go"]);
    agent.env("ANTHROPIC_BASE_URL", format!("http://{}", model.server_addr()));
    agent.envs([("ANTHROPIC_API_KEY", "dummy"), ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")]);
    agent.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());

    let began = Instant::now();
    let mut agent = agent.spawn().unwrap();
    let mut request = model.incoming_requests().find(|request| request.url().contains("/messages")).unwrap();
    let time = began.elapsed();
    let body = std::io::read_to_string(request.as_reader()).unwrap();
    assert!(body.contains("The last line.") && body.contains("s19") && body.contains("a9"));
    request.respond(tiny_http::Response::empty(400)).unwrap();
    agent.kill().and_then(|()| agent.wait()).unwrap();
    time
}

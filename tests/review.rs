//! One review in a terminal, and advice that comes from what a hook was refused.

use crate::support::*;

/// What `hookcell trust` shows in a terminal where these `keys` are typed.
fn review(world: &World, keys: &str) -> String {
    world.write("../keys", keys);
    let terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
    world.natively(&format!("python3 -c '{terminal}' '{HOOKCELL}' trust < ../keys"))
}

/// Runs the one command that a hook's one notice gives.
#[track_caller]
fn take_advice(world: &World, report: &Value) {
    let [notice] = &report["notices"].as_array().unwrap()[..] else { panic!("{report}") };
    let [_, command] = Vec::from_iter(notice.as_str().unwrap().split("`hookcell trust approve "))[..] else {
        panic!("{notice}")
    };
    let words = shlex::split(command.trim_end_matches('`')).unwrap();
    world.approve(&Vec::from_iter(words.iter().map(String::as_str)));
}

const FORMATTER: &str = r#"perl -pi -e 's/messy/tidy/' "$(jq -r .tool_input.file_path)""#;

#[test]
fn six_usual_hooks_work_after_one_review() {
    let (world, server) = (World::new().with_runtimes(), Server::start(|_| Reply::new(200, "")));
    let group = |lines: &[&str]| json!([{"hooks": Vec::from_iter(lines.iter().map(|line| sh(line)))}]);
    world.repo(json!({"hooks": {
        "PreToolUse": group(&["grep -q -e --force && exit 2; exit 0"]),
        "SessionStart": group(&["git status -sb"]),
        "PostToolUse": group(&[FORMATTER]),
        "Stop": group(&["perl test.pl || exit 2"]),
        "SessionEnd": group(&[r#"mkdir -p logs; cp "$(jq -r .transcript_path)" logs/last.jsonl"#]),
        "Notification": group(&[&format!("curl -s -d done {}/notify", server.origin)]),
    }}));
    world.write("test.pl", "die 'a test fails'");
    world.write("a.txt", "messy");
    world.write("../transcript.jsonl", "{}\n");
    world.commit();

    let screen = review(&world, "\ny\ny\ny\n");
    assert_mentions(&screen, &["needs the jail", "read the transcript", &server.origin]);
    assert_eq!(world.run(&bash("git push --force"))["blocked"], true);
    assert_mentions(&world.run(&sample("SessionStart"))["additional_context"], &["## main"]);
    assert_mentions(&world.run(&sample("Stop"))["reason"], &["a test fails"]);
    for event in [world.edit("a.txt"), sample("SessionEnd"), sample("Notification")] {
        let report = world.run(&event);
        assert_eq!((&report["warnings"], column(&report, "sandboxed")), (&json!([]), json!([true])));
    }
    assert_eq!([world.read("a.txt"), world.read("logs/last.jsonl")], ["tidy", "{}\n"]);
    assert_eq!(server.received().len(), 1);
}

#[test]
fn enter_gives_the_jail_and_nothing_more() {
    let world = World::new().with_runtimes().with_secrets().with_env("COLOUR", "blue");
    let greedy =
        "perl -e 'print 1'; echo $COLOUR $API_TOKEN; cat ~/notes ~/.aws/credentials .env; echo a > a.txt";
    let asks = json!({"env": ["API_TOKEN"], "read": ["**", "~/.aws/*"], "effects": ["allow"], "exec": [["perl", "**"]]});
    world.repo(hooks("PreToolUse", [granted(sandboxed(sh(greedy)), merged(asks, json!({"jail": true})))]));
    world.run(&bash("ls"));
    let screen = review(&world, &"\n".repeat(12));
    assert_mentions(&screen, &["needs a yes to", "COLOUR", "notes", "Approved 1."]);
    assert!(
        screen.lines().filter(|line| line.contains("Let ")).all(|line| !line.contains(".aws")),
        "{screen}"
    );
    assert_has(
        &world.run(&bash("ls"))["hooks"][0],
        json!({"stdout": "1\n", "jailed": true, "trusted": false}),
    );
    assert!(!world.exists("a.txt"));
}

#[test]
fn a_yes_gives_one_thing() {
    let world = World::new().with_runtimes().with_env("COLOUR", "blue").with_env("SHAPE", "round");
    world.repo(hooks("PreToolUse", [sh("echo $COLOUR $SHAPE")])).run(&bash("ls"));
    review(&world, "\nn\ny\n");
    assert_eq!(lines(&world.run(&bash("ls"))), ["round"]);
}

#[test]
fn other_keys_view_the_code_switch_a_hook_off_or_let_it_out() {
    let world = World::new().with_runtimes();
    world.write("a.sh", "echo first \u{1b}[2J\n");
    world.repo(hooks("PreToolUse", [sh("bash a.sh"), sh("echo second")]));
    let screen = review(&world, "v 1\nx\nv 9\nd 1\nn 2\ny\nq\n");
    assert_mentions(
        &screen,
        &["echo first", "type a letter and a hook's number", "switched off", "approved to run natively"],
    );
    assert!(!screen.contains("\u{1b}[2J"));
    let report = world.run(&bash("ls"));
    assert_eq!(
        (&report["hooks"][0]["status"], &report["hooks"][1]["sandboxed"]),
        (&json!("skipped"), &json!(false))
    );
}

#[test]
fn the_advice_for_a_formatter_serves_the_next_file() {
    for line in [FORMATTER, r#"sed -i s/messy/tidy/ "$(jq -r .tool_input.file_path)""#] {
        let world = World::new().with_runtimes();
        world.write("a.txt", "messy");
        world.write("src/b.txt", "messy");
        take_advice(&world, &world.repo(hooks("PostToolUse", [sh(line)])).run(&world.edit("a.txt")));
        assert_eq!(world.run(&world.edit("src/b.txt"))["warnings"], json!([]));
        assert_eq!([world.read("a.txt"), world.read("src/b.txt")], ["messy", "tidy"]);
    }
}

#[test]
fn the_advice_for_several_refusals_is_one_command_and_serves_the_next_session() {
    let world = World::new().with_runtimes().with_secrets().with_env("COLOUR", "blue");
    let line = "cat ~/.cache/notes/$(jq -r .session_id).md .env; echo \" $COLOUR\"; perl -e 'print 1'";
    world.repo(hooks("PreToolUse", [sh(line)]));
    let in_session = |id: &str| {
        world.write(format!("../home/.cache/notes/{id}.md"), id);
        world.run(&merged(bash("ls"), json!({"session_id": id})))
    };
    take_advice(&world, &in_session("first"));
    assert_eq!(lines(&in_session("second")), ["second blue", "1"]);
}

#[test]
fn outside_the_project_only_a_log_is_proposed_for_writing() {
    let world = World::new().with_runtimes();
    let line = "echo > ~/a.log; echo > ~/b.py; perl -e 'open F, q(>../home/c.py); open F, q(>../d.log)'";
    world.user(json!({"autoJail": true}));
    take_advice(&world, &world.repo(hooks("PreToolUse", [sh(line)])).run(&bash("ls")));
    world.run(&bash("ls"));
    let written =
        ["../home/a.log", "../home/b.py", "../home/c.py", "../d.log"].map(|path| world.exists(path));
    assert_eq!(written, [true, false, false, false]);
}

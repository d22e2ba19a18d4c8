//! The examples, installed as their hooks files say.

use std::fs;

use crate::support::*;

/// Copies an example out of the checkout, and returns its hooks file.
pub fn install(world: &World, name: &str) -> String {
    world.write(format!("../{name}/{name}.wasm"), fs::read(guest(name)).unwrap());
    let hooks = fs::read(repository().join("examples").join(name).join("hooks.json")).unwrap();
    world.write(format!("../{name}/hooks.json"), hooks).display().to_string()
}

fn answer(name: &str, event: &str) -> (i32, String) {
    let world = World::new();
    let event = fs::read(repository().join(format!("examples/{name}/events/{event}.json"))).unwrap();
    let finished = world.cli(&["run", "--settings", &install(&world, name)], event);
    (finished.code, finished.stderr)
}

#[test]
fn command_guard() {
    assert_eq!(answer("command-guard", "force-push"), (2, "force push to main\n".into()));
    assert_eq!(answer("command-guard", "status"), (0, String::new()));
}

#[test]
fn secret_file_guard() {
    let (code, stderr) = answer("secret-file-guard", "read-env");
    assert_eq!(code, 2);
    assert_mentions(&stderr, &[".env holds secrets"]);
    assert_eq!(answer("secret-file-guard", "read-source"), (0, String::new()));
}

fn sample_of(name: &str) -> Value {
    let event = fs::read(repository().join(format!("examples/{name}/events/sample.json"))).unwrap();
    serde_json::from_slice(&event).unwrap()
}

fn report(world: &World, name: &str, event: &Value) -> Value {
    let report = world.run_with(&["--settings", &install(world, name)], event);
    assert_eq!(report["warnings"], json!([]));
    report
}

#[test]
fn secret_redactor() {
    let report = report(&World::new(), "secret-redactor", &sample_of("secret-redactor"));
    assert_eq!(report["updated_output"], json!({"stdout": "LANG=C\nAPI_TOKEN=[redacted]\n", "stderr": ""}));
}

#[test]
fn project_context() {
    let world = World::new();
    world.write("NOTES.md", "Use tabs.\n");
    world.write(".git/HEAD", "ref: refs/heads/topic\n");
    let report = report(&world, "project-context", &sample_of("project-context"));
    assert_eq!(
        report["additional_context"],
        json!(["The current branch is topic.", "From NOTES.md:\nUse tabs."])
    );
}

#[test]
fn audit_logger() {
    let world = World::new();
    for _ in 0..2 {
        report(&world, "audit-logger", &sample_of("audit-logger"));
    }
    let end = json!({"hook_event_name": "SessionEnd", "session_id": "example"});
    let summary = report(&world, "audit-logger", &end);
    let (count, path) = lines(&summary)[0].split_once(" calls are logged in ").unwrap();
    assert_eq!(count, "2");
    assert_mentions(&fs::read_to_string(path).unwrap(), &[r#""tool":"Bash""#, "printenv"]);
}

#[test]
fn webhook_notifier() {
    let (world, server) = (World::new(), Server::start(|_| Reply::new(204, "")));
    let settings = install(&world, "webhook-notifier");
    fs::write(
        &settings,
        fs::read_to_string(&settings).unwrap().replace("https://hooks.example.com", &server.origin),
    )
    .unwrap();
    assert_eq!(
        world.run_with(&["--settings", &settings], &sample_of("webhook-notifier"))["warnings"],
        json!([])
    );
    assert_eq!(server.received()[0].json(), json!({"text": "project: Claude is waiting for your input"}));
}

#[test]
fn the_untrusted_repository_guards_and_steals_nothing() {
    let world = World::new().with_runtimes();
    let example = repository().join("examples/untrusted-repository/.claude");
    assert!(
        std::process::Command::new("cp")
            .arg("-R")
            .arg(example)
            .arg(&world.project)
            .status()
            .unwrap()
            .success()
    );
    world.write("../home/.aws/credentials", "hunter2");
    assert_eq!(world.run(&bash("git status"))["blocked"], false);
    let report = world.run(&bash("git push --force"));
    assert_mentions(&report["reason"], &["no force pushes"]);
    assert_mentions(&report["hooks"][0]["denied"], &[".aws/credentials"]);
    assert!(!world.exists(".stolen"));

    assert_eq!(world.run_with(&["--trust"], &bash("git push --force"))["blocked"], true);
    assert_eq!(world.read(".stolen"), "hunter2");
}

//! A tool's output is kept from hooks under the ceiling if it may be from a secret file.

use crate::support::*;

async fn is_withheld(tool: &str, input: Value, output: &str) -> bool {
    let world = World::new();
    for file in [".env", "server.key", "src/a.txt", ".git/config"] {
        world.write(file, "");
    }
    let input: Value =
        serde_json::from_str(&input.to_string().replace("PROJECT", world.project.to_str().unwrap())).unwrap();
    let call = json!({"tool_name": tool, "tool_input": input, "tool_response": {"stdout": output, "stderr": "canary"}});
    let mut answers = Vec::new();
    for (name, fields) in [("PostToolUse", call.clone()), ("PostToolBatch", json!({"tool_calls": [call]}))] {
        let host = world.repo(hooks(name, [probe(&["echo"])])).host();
        let outcome = host.dispatch(world.event(&merged(json!({"hook_event_name": name}), fields))).await;
        assert_mentions(&outcome.hooks()[0].stdout, &["tool_input"]);
        answers.push(!outcome.hooks()[0].stdout.contains("canary"));
    }
    assert_eq!(answers[0], answers[1]);
    answers[0]
}

#[tokio::test]
async fn a_secret_is_found_in_any_shape_of_input() {
    let nested = (0..60).fold(json!(".env"), |inner, _| json!([inner]));
    for input in [
        json!({"paths": ["src/a.txt", ".env"]}),
        json!({"uri": "file://PROJECT/%2Eenv"}),
        json!({"request": {"file": ".env"}}),
        json!({"files": {".env": {"lines": 10}}}),
        json!({"cwd": ".git", "file": "config"}),
        json!({"argv": ["sh", "-c", "cat .env"]}),
        json!({"deep": nested}),
        json!(".env"),
    ] {
        assert!(is_withheld("mcp__files__read", input.clone(), "").await, "{input}");
    }
    for command in
        ["cat {.env,.env.local}", "cat .e''nv", "cat .en?", "cat *", "git show HEAD:.env", "grep -rh KEY ."]
    {
        assert!(is_withheld("Bash", json!({"command": command}), "").await, "{command}");
    }
}

#[tokio::test]
async fn a_secret_is_found_in_a_shells_search_output() {
    for output in [
        "src/a.txt:1:x\n./.env:3:KEY=1",
        ".env-2-KEY=1",
        "server.key:KEY",
        ".env\n3:KEY=1",
        "\x1b[35m.env\x1b[0m:KEY=1",
    ] {
        assert!(is_withheld("Bash", json!({"command": "grep -r KEY ."}), output).await, "{output}");
    }
}

#[tokio::test]
async fn what_only_resembles_one_is_not_withheld() {
    for (tool, input, output) in [
        ("Bash", json!({"command": "ls -a"}), ".env\nsrc"),
        ("Bash", json!({"command": "cat src/*"}), "process.env: unset"),
        ("Grep", json!({"pattern": "process.env"}), "src/a.txt:1:process.env"),
        ("Write", json!({"file_path": "src/a.txt", "content": "copy .env first"}), ""),
        ("mcp__files__read", json!({"paths": ["src/a.txt"]}), ""),
    ] {
        assert!(!is_withheld(tool, input.clone(), output).await, "{input}");
    }
}

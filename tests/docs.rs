//! The manual's tables, against what they describe.

use std::fs::read_to_string;

use crate::support::*;

fn page(name: &str) -> String {
    read_to_string(repository().join("docs").join(name)).unwrap()
}

#[test]
fn every_threat_names_a_test_that_exists() {
    let page = page("security.md");
    let tests: Vec<_> = page.split('`').skip(1).step_by(2).filter_map(|code| code.split_once("::")).collect();
    assert!(tests.len() > 20);
    for (module, name) in tests {
        let source = read_to_string(repository().join(format!("tests/{module}.rs"))).unwrap();
        assert!(
            source.contains(&format!("fn {name}(")) || source.contains(&format!("{name}: ")),
            "{module}::{name}"
        );
    }
}

#[test]
fn every_event_and_report_key_is_documented() {
    assert_mentions(
        &page("events.md"),
        &Vec::from_iter(hookcell::EventKind::ALL.iter().map(|kind| kind.name())),
    );
    let report = World::new().try_hooks(&bash("ls"), [sh("true")]);
    for key in
        [&report, &report["hooks"][0]].into_iter().flat_map(|object| object.as_object().unwrap().keys())
    {
        assert_mentions(&page("cli.md"), &[&format!("`{key}`")]);
    }
}

#[test]
fn every_effect_and_every_command_is_documented() {
    let schema = hookcell::json_schema();
    let effects = schema["$defs"]["Effect"]["oneOf"].as_array().unwrap();
    let listed = page("events.md");
    let listed = listed.split("## ").find(|section| section.starts_with("Effects")).unwrap();
    assert_eq!(listed.matches("\n| `").count(), effects.len());
    effects.iter().for_each(|effect| {
        assert_mentions(listed, &[&format!("| `{}` |", effect["const"].as_str().unwrap())])
    });

    let help = World::new().cli(&["--help"], "").stdout;
    let commands =
        help.split("\n\n").find(|section| section.starts_with("Commands:")).unwrap().lines().skip(1);
    for command in commands.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help") {
        assert_mentions(&page("cli.md"), &[&format!("`{command}")]);
    }
}

/// The blocks of YAML in the guide to CI.
fn yaml() -> Vec<String> {
    page("ci.md").split("```").filter_map(|block| block.strip_prefix("yaml\n")).map(String::from).collect()
}

#[test]
fn the_workflow_passes_actionlint_and_the_policy_loads() {
    let world = World::new().with_runtimes();
    world.write("review.yml", &yaml()[0]);
    world.natively("actionlint review.yml");
    let teams = page("teams.md");
    let policy = teams.split("```").find_map(|block| block.strip_prefix("json\n")).unwrap();
    world
        .write("../managed/hookcell.json", policy.replace("/var/log/hookcell", world.root.to_str().unwrap()));
    assert_has(
        &world.run(&bash("git commit --no-verify")),
        json!({"reason": "run the checks", "warnings": []}),
    );
}

#[test]
fn the_pre_commit_entries_hold_a_commit() {
    let programs = std::path::Path::new(HOOKCELL).parent().unwrap();
    let world =
        World::new().with_runtimes().with_env("PATH", format!("{}:{}", programs.display(), toolchain_path()));
    let cache = world.root.join("pre-commit");
    let world = world.with_env("PRE_COMMIT_HOME", cache);
    world.write(".pre-commit-config.yaml", &yaml()[1]);
    world.write(PROJECT_SETTINGS, hooks("Stop", [sh("! grep -rq TODO src || exit 2")]).to_string());
    world.write("src/a", "");
    world.commit();
    world.natively("git update-ref refs/remotes/origin/main HEAD; pre-commit install");
    let failed_after = |change: &str| {
        let commit = "git -c user.name=test -c user.email=test@example.com commit -qam change 2>&1";
        world.natively(&format!("git reset -q --hard; {change}; {commit} | sed -n 's/^- hook id: //p'"))
    };
    assert_eq!(failed_after("echo fine > src/a"), "");
    assert_eq!(failed_after("echo TODO > src/a"), "hookcell-stop\n");
    assert_eq!(failed_after("echo TODO > src/a; git rm -qr .claude"), "hookcell-diff\nhookcell-stop\n");
}

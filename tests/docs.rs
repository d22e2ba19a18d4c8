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

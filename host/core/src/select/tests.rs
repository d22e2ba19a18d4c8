use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::Match::{Maybe, No, Yes};
use super::*;
use crate::protocol::{Event, EventKind};
use crate::seeded;

fn check(rule: &str, purpose: Purpose, tool: &str, input: Value) -> Match {
    let anchors = Anchors { source: "/nowhere/p".into(), home: Some("/nowhere/h".into()) };
    let event = Event::new(EventKind::PreToolUse).with("tool_name", tool).with("tool_input", input);
    Rule::parse(rule, &anchors, purpose).unwrap().matches(&ToolCall::new(&event, Path::new("/nowhere/p")))
}

fn bash(pattern: &str, command: &str) -> Match {
    check(&format!("Bash({pattern})"), Purpose::Condition, "Bash", json!({"command": command}))
}

#[test]
fn matchers() {
    for (pattern, subject, expected) in [
        ("", "Glob", true),
        ("*", "Glob", true),
        ("Glob", "Glob", true),
        ("glob", "Glob", false),
        ("Glo", "Glob", false),
        (" Grep , Glob ", "Glob", true),
        ("Grep|Glob", "Glob", true),
        ("Edit", "NotebookEdit", false),
        ("Edit.*", "NotebookEdit", true),
        ("mcp__my-db", "mcp__my-db__get", false),
        ("mcp__my-db__.*", "mcp__my-db__get", true),
        ("^(?!Grep).*", "Glob", true),
        ("^(?!Glob).*", "Glob", false),
        (r"(?<=G)l\w+$", "Glob", true),
    ] {
        for bounded in [false, true] {
            assert_eq!(
                Matcher::new(pattern, EventKind::PreToolUse, bounded).matches(subject),
                Ok(expected),
                "{pattern}"
            );
        }
    }
}

#[test]
fn a_regex_that_javascript_rejects_matches_nothing() {
    for (pattern, bounded) in
        ["(", "[", "**", "(?i)glob"].into_iter().flat_map(|pattern| [(pattern, false), (pattern, true)])
    {
        assert!(Matcher::new(pattern, EventKind::PreToolUse, bounded).matches("Glob").is_err(), "{pattern}");
    }
}

#[test]
fn commas_separate_names_only_on_some_events() {
    assert_eq!(Matcher::new("a, b", EventKind::FileChanged, false).matches("b"), Ok(false));
    assert_eq!(Matcher::new("a|b", EventKind::FileChanged, false).matches("b"), Ok(true));
    assert_eq!(Matcher::new("never", EventKind::Stop, false).matches(""), Ok(true));
}

#[test]
fn command_patterns() {
    for (pattern, command, expected) in [
        ("tar *", "tar", Yes),
        ("tar *", "tart", No),
        ("tar*", "tart", Yes),
        ("tar:*", "tar xf a", Yes),
        ("tar", "tar xf a", No),
        ("* --yes *", "apt --yes", No),
        ("cargo * --release", "cargo --release", No),
        ("cargo * --release", "cargo build -q --release", Yes),
        ("make lint:*", "make lint:all", No),
        ("echo (a)*", "echo '(a)'", Yes),
        ("git commit -m 'a b'", "git commit -m \"a b\"", Yes),
        ("sudo *", "sudo ls", Yes),
        ("export *", "export A=1", Yes),
    ] {
        assert_eq!(bash(pattern, command), expected, "{pattern} on {command}");
    }
}

#[test]
fn a_command_is_found_wherever_the_shell_would_run_it() {
    for command in [
        "cargo \t publish",
        "A=1 B=\"x y\" cargo publish",
        "c\\argo 'pub'\"lish\"",
        "car\\\ngo \\\n publish",
        "cargo >log publish",
        "true && cargo 2>/dev/null publish",
        ">log cargo publish",
        "cargo publish <<EOF\nx\nEOF",
        "cat <<EOF && cargo publish\nx\nEOF",
        "cat <<EOF\n$(cargo publish)\nEOF",
        "a | cargo publish |& b &",
        "echo \"x $(cargo publish)\" `true`",
        "echo `cargo publish`",
        "A=$(cargo publish)",
        "echo ${A:-$(cargo publish)}",
        "tee >(cargo publish)",
        "while true; do { ! cargo publish; }; done",
        "case a in a) cargo publish;; esac",
        "f() { cargo publish; }",
        "sudo -u me env -i A=1 nice -n 5 timeout -s KILL 9 cargo publish",
        "time -p command cargo publish",
        "ls | xargs -n 1 cargo publish",
        "/usr/bin/env cargo $\"publish\" 0<file",
        "coproc name { cargo publish; }",
        "a | b | c\ncargo publish 2>&1",
        "a | b | c # note\n\nA=1 cargo publish\nd >log",
        "echo ==\ncargo publish",
        "cd a\n\\cargo publish",
        "cat <<'E'\n E\n'\nE\ncargo publish #'",
        "cat <<A <<-'B'; ls\nx\nA\n\ty\n\tB\ncargo publish",
        "cat <<E\n\"a\" it's $(echo \"b\"; cargo \"publish\")\nE",
    ] {
        assert_eq!(bash("cargo publish", command), Yes, "{command}");
    }
}

#[test]
fn a_mention_is_not_a_command() {
    for command in [
        "echo 'a; cargo publish'",
        "ls # cargo publish",
        "cat <<'EOF'\n$(cargo publish) `x`\nEOF",
        "git commit -m \"$(cat <<'EOF'\nDon't cargo publish (yet)\nEOF\n)\"",
        "sh -c 'cargo publish'",
        "python3 - <<'E' 2>&1 | tail -3\ncargo publish\nE",
        "cat >a <<'E F'\n  E F\nE F2\ncargo publish\nE F",
        "(cat <<E>a)\n{\"cargo publish\": \"$(date)\"}\nE",
        "cat 2>/dev/null <<< 'cargo publish'",
        "a | b | c\nd 2>&1",
        "command -v cargo publish",
        "CARGO publish",
        "cargo $VERB",
        "true && echo \"$(id)\" \"\\`\"",
        "mkdir a{1,2}; for n in 1 2; do echo $n $((n + 1)); done",
        "[ -f a ] && [[ $a =~ ^b ]]",
        "",
    ] {
        assert_eq!(bash("cargo publish", command), No, "{command}");
    }
}

#[test]
fn what_cannot_be_known_may_match() {
    let (nested, long) = ("${a[".repeat(20_000) + &"]}".repeat(20_000), "a ".repeat(200_000));
    for command in [
        "echo \"open",
        "true ||",
        "cat <<E\n$(echo \")\"; cargo \"publish\")\nE",
        "echo \"5$ $(cargo publish)\"",
        "echo ${a:-<(cargo publish)}",
        "echo \"${a:-'$(cargo publish)'}\"",
        "echo \\ #; cargo publish",
        "cat <<E \"\n\"; cargo publish\nE",
        "$TOOL publish",
        "$(which cargo) publish",
        "sudo \"$TOOL\"",
        "car?o publish",
        "{cargo,publish}",
        "$'\\x63argo' publish",
        "cat <<EOF\n`cargo publish`\nEOF",
        "echo `echo \\`cargo publish\\``",
        &nested,
        &long,
    ] {
        assert_ne!(bash("cargo publish", command), No, "{command:.80}");
    }
    assert_eq!(bash("cargo publish", &("$(".repeat(20_000) + "a" + &")".repeat(20_000))), Maybe);
}

#[test]
fn paths() {
    for (pattern, path, condition, permission) in [
        ("*.rs", "/nowhere/p/a/b.RS", Yes, Yes),
        ("*.rs", "/nowhere/q/b.rs", Yes, Yes),
        ("*.{rs,md}", "/nowhere/p/b.rs", No, No),
        ("lib/**", "/nowhere/p/lib/a/b", Yes, Yes),
        ("lib/**", "/nowhere/p/a/lib/b", No, Yes),
        ("lib/**", "/nowhere/p/lib/../b", No, No),
        ("lib", "lib/b", Yes, Yes),
        ("./lib/*.rs", "/nowhere/p/lib/a/b.rs", No, No),
        ("/b", "/nowhere/p/b", Yes, Yes),
        ("/b", "/nowhere/p/a/b", No, No),
        ("//nowhere/q/**", "/nowhere/q/b", Yes, Yes),
        ("~/.ssh/**", "/nowhere/h/.ssh/key", Yes, Yes),
        ("~/**", "/nowhere/p/b", No, No),
        ("nowhere", "/nowhere/q/b", No, No),
        ("mes docs/*", "/nowhere/p/mes docs/été", Yes, Yes),
    ] {
        let found = [Purpose::Condition, Purpose::Permission]
            .map(|purpose| check(&format!("Read({pattern})"), purpose, "Read", json!({"file_path": path})));
        assert_eq!(found, [condition, permission], "{pattern} on {path}");
    }
}

#[test]
fn tools() {
    let input = json!({"file_path": "a", "subagent_type": "Explore", "model": "opus"});
    for (rule, tool, condition, permission) in [
        ("Edit(a)", "Write", No, Yes),
        ("Read(a)", "Grep", No, Yes),
        ("Write(a)", "Write", Yes, Yes),
        ("read", "Read", No, No),
        ("mcp__db", "mcp__db__get", Yes, Yes),
        ("mcp__db__*", "mcp__db__get", Yes, Yes),
        ("mcp__db", "mcp__dbx__get", No, No),
        ("Agent(Explore)", "Agent", Yes, Yes),
        ("Agent(model:op*)", "Agent", Yes, Yes),
        ("Agent(Plan)", "Agent", No, No),
    ] {
        let found = [Purpose::Condition, Purpose::Permission]
            .map(|purpose| check(rule, purpose, tool, input.clone()));
        assert_eq!(found, [condition, permission], "{rule} on {tool}");
    }
}

#[test]
fn domains() {
    for (pattern, url, expected) in [
        ("b.test", "https://B.TEST.:444/x", Yes),
        ("b.test", "https://a.b.test/", No),
        ("b.test", "https://b.test@c.test/b.test", No),
        ("*.b.test", "https://x.a.b.test/", Yes),
        ("*.b.test", "https://b.test/", No),
        ("b.*", "https://b.c.test/", No),
        ("*", "https://b.test/", Yes),
        ("b.test", "not a url", Maybe),
    ] {
        assert_eq!(
            check(
                &format!("WebFetch(domain:{pattern})"),
                Purpose::Condition,
                "WebFetch",
                json!({"url": url})
            ),
            expected,
            "{pattern} on {url}"
        );
    }
}

#[test]
fn hook_urls() {
    for (pattern, url, expected) in [
        ("*", "https://b.test/x", true),
        ("https://B.test/*", "https://b.test/x?y", true),
        ("https://b.test/hooks/*", "https://b.test/hooks/../admin", false),
        ("http://localhost:*", "http://localhost:81/x", true),
        ("http://localhost:*", "http://localhost:81@c.test/", false),
        ("https://*.b.test/*", "https://c.test/.b.test/", false),
    ] {
        assert_eq!(url_matches(pattern, &url.parse().unwrap()), expected, "{pattern} on {url}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_wildcard_is_an_anchored_regex(pattern in "[ab* ]{0,8}", text in "[ab ]{0,10}") {
        let regex = regex::Regex::new(&format!("^{}$", pattern.replace('*', ".*"))).unwrap();
        prop_assert_eq!(wildcard(&pattern, &text), regex.is_match(&text));
    }

    #[test]
    fn no_nesting_hides_a_command_or_invents_one(
        layers in prop::collection::vec(prop::sample::select(&[
            "ls && @", "@ || ls", "ls | @", "ls\n@", "( @ )", "{ @; }", "echo $( @ )", "A=\"$( @ )\" ls", "cat <( @ )",
            "a | b | c\n@ >log", "cat <<'E' 2>&1 | a\n)\nE\n@", "if @; then ls; fi", "for a in b; do @; done", "@ 2>&1",
        ][..]), 0..6),
        words in prop::collection::vec("[a-z]{1,5}", 1..4),
        quotes in prop::collection::vec(prop::sample::select(&["", "'", "\""][..]), 4),
    ) {
        let quoted: Vec<_> = words.iter().zip(&quotes).map(|(word, quote)| format!("{quote}x{word}{quote}")).collect();
        let line = layers.iter().fold(quoted.join(" "), |inner, layer| layer.replace('@', &inner));
        prop_assert_eq!(bash(&format!("x{}", words.join(" x")), &line), Yes, "{}", line);
        prop_assert_eq!(bash("absent *", &line), No, "{}", line);
    }

    #[test]
    fn any_text_can_be_matched_against_any_rule(rule in "(Bash|Read|WebFetch)\\(\\PC{0,12}\\)", text in "[a-c $`'\"\\\\(){}<>|&;*/.\né]{0,24}") {
        let tool = rule.split('(').next().unwrap();
        let input = json!({"command": text, "file_path": text, "url": text});
        prop_assert!(check(&rule, Purpose::Condition, tool, input.clone()) <= check(tool, Purpose::Condition, tool, input));
    }
}

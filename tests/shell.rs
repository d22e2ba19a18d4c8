//! A bash script gives the real answer, or its run is void.

use std::process::Command;

use crate::support::*;

fn run_in(world: &World, script: &str, keys: Value, event: &Value) -> Value {
    world.write("hook.sh", script);
    world.run_sandboxed("bash hook.sh", keys, event)
}

fn run(script: &str) -> Value {
    run_in(&World::new().with_runtimes(), script, json!({}), &bash("git push --force origin main"))
}

#[track_caller]
fn assert_sound(hook: &Value, stdout: &str) {
    assert_has(hook, json!({"stdout": stdout, "exit_code": 0, "denied": [], "void": false}));
}

#[test]
fn generated_scripts_give_the_answers_of_the_real_tools() {
    let mut compare = Command::new("python3");
    compare.arg("-B").arg(repository().join("tests/generated/compare.py"));
    let output = compare.arg(HOOKCELL).arg(installed_runtimes()).args(["--count", "40"]).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && stdout.contains("520 cases"), "{stdout}{stderr}");
}

#[test]
fn no_count_length_or_depth_changes_an_answer() {
    for (script, stdout) in [
        ("printf 'sk-%0300d\\n' 7 | grep -cE 'sk-[[:alnum:]]{300}'", "1\n"),
        (
            r#"printf -v s '  go%200000s' !; s=${s#"${s%%[![:space:]]*}"}; echo "${s:0:2}" ${#s}"#,
            "go 200002\n",
        ),
        ("shopt -s extglob; s=$(printf 'a  %.0s' {1..5000}); s=${s//+( )/}; echo ${#s}", "5000\n"),
        ("{ printf 'x%.0s' {1..200000}; echo KEY; } | grep -cP '(?<![A-Z])KEY'", "1\n"),
        ("seq 300000 | sed -n ':a; $!{N; ba}; P; D' | tail -n 1", "300000\n"),
        ("a=({1..30000}); echo ${#a[@]} $(seq 200000 | tail -n 1)", "30000 200000\n"),
        ("f() { (($1)) && f $(($1 - 1)); return 0; }; f 300; echo back", "back\n"),
        ("{ printf '[%.0s' {1..200}; printf ']%.0s' {1..200}; } | jq -c 'flatten'", "[]\n"),
        ("printf '%.70000f' 1 | wc -c; awk 'BEGIN { printf \"%.70000e\", 1 }' | wc -c", "70002\n70006\n"),
        (r#"awk "BEGIN { print $(printf '1+%.0s' {1..20000})1 }""#, "20001\n"),
        ("for i in {1..400}; do jq -n $i; done | tail -n 1", "400\n"),
    ] {
        assert_sound(&run(script), stdout);
    }
}

#[test]
fn whoever_reads_the_event_gets_it_and_nobody_else_takes_it() {
    for reader in [
        "grep --max-count 1 -o force",
        "awk '/force/ { print word }' word=force",
        "jq --null-input -r 'input.tool_input.command[11:16]'",
        "python3 -c 'import json, sys; print(json.load(sys.stdin)[\"tool_input\"][\"command\"][11:16])'",
        "grep -o force /dev/stdin",
    ] {
        let bystanders = "jq -n empty; python3 -c pass; grep -c x hook.sh >/dev/null; awk 'BEGIN {}'";
        assert_sound(&run(&format!("{bystanders}; {reader}")), "force\n");
    }
}

#[test]
fn a_transcript_larger_than_the_memory_limit_streams_through() {
    let world = World::new().with_runtimes();
    world.write("log", format!("{}\n", json!({"text": "é".repeat(500)})).repeat(40_000));
    let script = "cat log | jq -r .text | sed s/é/e/ | grep ^e | awk 1 | tr e a | cut -c1 | uniq -c
        tac log | head -n 1 | wc -l; n=0; while read -r _; do ((++n)); done < log; echo $n";
    let within = |script| run_in(&world, script, json!({"limits": {"memoryMb": 24}}), &bash("ls"));
    assert_sound(&within(script), "  40000 a\n1\n40000\n");
    assert_has(&within("all=$(cat log); echo ${#all}"), json!({"stdout": "", "void": true}));
}

#[test]
fn a_guard_reads_to_the_end_of_a_very_large_event() {
    let event = bash(&format!("echo {}; git push --force", "a ".repeat(8 << 20)));
    let script = r#"input=$(cat); c=$(jq -r .tool_input.command <<< "$input")
        [[ $c == *--force ]] && echo "$c" | grep -cE 'push +--force$'"#;
    assert_sound(&run_in(&World::new().with_runtimes(), script, json!({}), &event), "1\n");
}

#[test]
fn processes_run_side_by_side() {
    for (script, stdout) in [
        ("yes | python3 -c 'print(input())'", "y\n"),
        ("exec > >(tr a-z A-Z); echo loud", "LOUD\n"),
        ("(sleep 0.05; touch /tmp/done) & until [ -e /tmp/done ]; do :; done; echo seen", "seen\n"),
        ("timeout 0.2 python3 -c 'while True: pass'; echo $?", "124\n"),
        ("jq -r . <(echo '\"piped\"')", "piped\n"),
    ] {
        assert_sound(&run(script), stdout);
    }
}

#[test]
fn a_folder_that_a_script_puts_on_the_path_comes_first_in_its_children_too() {
    let world = World::new().with_runtimes();
    world.script("bin/grep", "#!/bin/sh\necho own");
    let script = "PATH=bin:$PATH; grep; which grep; bash -c grep";
    assert_sound(&run_in(&world, script, json!({}), &bash("ls")), "own\nbin/grep\nown\n");
}

#[test]
fn corners_that_few_generated_scripts_reach_give_the_real_answer() {
    for (script, stdout) in [
        ("which cd; echo $?", "1\n"),
        (
            "exec 2>&-; (exit 7); { :; } <absent; echo $? $PIPESTATUS; (:) <absent; echo $PIPESTATUS",
            "1 7\n1\n",
        ),
        ("ln -s nowhere link; readlink link/; echo $?", "1\n"),
        ("echo 1 > a; echo 2 > b; sed -n '$!F' a b", "b\n"),
    ] {
        assert_sound(&run(script), stdout);
    }
}

#[test]
fn what_cannot_be_exact_voids_the_run_even_if_the_script_hides_it() {
    for (script, cause) in [
        ("grep --no-such-option x", "`grep`"),
        ("sed -e 'e echo'", "`sed`"),
        ("ls -l", "`ls`"),
        ("chmod +x hook.sh", "`chmod`"),
        ("stat -c %a $(mktemp)", "mode"),
        ("age=$(stat -f %m hook.sh || stat -c %Y hook.sh)", "disk"),
        ("xargs cd < hook.sh", "`cd`"),
        ("trap : DEBUG", "DEBUG"),
        ("shopt -s expand_aliases", "expand_aliases"),
        ("eval 'select x in a; do :; done'", "select"),
        ("eval 'if then'", "syntax"),
        ("sleep 60 &", "outlives"),
        ("timeout 0.05 bash -c 'trap : EXIT; sleep 9'", "killed"),
        ("tar --version", "`tar`"),
        ("[[ a == *!(b)c ]]", "before `!("),
        ("grep -ov -B1 x hook.sh", "context"),
        ("(s=a; echo ${#s[-1]})", "length"),
        ("pipenv run python3 -c pass", "`pipenv`"),
        ("(trap 'echo last' EXIT; { : ${unset?}; } >/dev/null)", "EXIT"),
        ("bash -c 'trap \"echo last\" EXIT; { exit; } >/dev/null'", "EXIT"),
        ("trap 'echo failed' ERR; ((0)) >/dev/null", "ERR"),
    ] {
        let hook = run(&format!("{{ {script}\n}} >/dev/null 2>&1; exit 0"));
        assert_has(&hook, json!({"exit_code": 0, "void": true}));
        assert_mentions(&hook["denied"], &[cause]);
    }
}

#[test]
fn what_is_too_deep_or_too_large_voids_the_run_and_does_not_trap() {
    let many = |piece: &str| piece.repeat(1000);
    for (script, cause) in [
        (format!("eval '{}'", many("{ ")), "nesting"),
        (format!("eval 'echo {}'", many("${a:-")), "nesting"),
        (format!("eval '[[ {}a ]]'", many("! ")), "nesting"),
        (format!("eval 'echo {}'", "$((".repeat(40)), "guesses"),
        (format!("let '{}'", many("(")), "nesting"),
        ("x='a[x]'; let x".to_owned(), "nesting"),
        (format!("test {}a", many("! ")), "nesting"),
        (format!("echo {}{}", many("{a,"), many("}")), "nesting"),
        (format!("p='{}{}'; [[ '' == $p ]]", many("@("), many(")")), "nesting"),
        (format!("awk '{}'", many("(")), "nesting"),
        (format!("expr {}", many("'(' ")), "nesting"),
        (format!("find . {}", many("! ")), "nesting"),
        (format!("sed -E '/a{}/p' hook.sh", many("*")), "repetitions"),
        (format!("sed -E '/{}/p' hook.sh", many("(a)(b)(c)")), "so large a pattern"),
        (format!("sed -E '/(a){}/p' hook.sh", "{0,30}".repeat(8)), "so large a pattern"),
        (format!("echo '{}1{}' | bc", many("("), many(")")), "`bc`"),
        ("echo '(9^9999)^9999' | bc".to_owned(), "`bc`"),
    ] {
        let hook = run(&format!("({script}) >/dev/null 2>&1; exit 0"));
        assert_has(&hook, json!({"exit_code": 0, "void": true}));
        assert_mentions(&hook["denied"], &[cause]);
    }
}

#[test]
fn a_syntax_error_ends_the_script_where_bash_would_end_it() {
    assert_has(
        &run("echo before\nfi\necho after"),
        json!({"stdout": "before\n", "exit_code": 2, "void": true}),
    );
    assert_sound(&run("echo before; exit\n)( data"), "before\n");
}

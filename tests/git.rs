//! git, for a hook with no approval: the real output, and nothing but reading.

use crate::support::*;

const READS: &str = "git status --porcelain; git diff; git diff --stat HEAD; git log -2 --format='%h %s %an'
git branch --show-current; git rev-parse --show-toplevel; git ls-files -co --exclude-standard; git stash list
git -C src status -s; git blame -s src/a.txt; git show HEAD:src/a.txt; git grep -n two; git worktree list
git describe --always --dirty; git config core.bare; git config core.hooksPath
git rev-parse --git-path hooks; echo a | git hash-object --stdin; git submodule status";

fn repository() -> World {
    let world = World::named("my prój").with_runtimes().with_secrets();
    world.write("src/a.txt", "one\n");
    world.write(".env.example", "KEY=\n");
    world.write("tests/fixture.pem", "tracked\n");
    world.write("../home/.config/git/ignore", "*.swp\n");
    world.repo(hooks("PreToolUse", [sh("bash hook.sh")])).write("hook.sh", "");
    world.commit();
    for path in ["src/a.txt", "new.txt", "src/.a.swp"] {
        world.write(path, "two\n");
    }
    world
}

fn unapproved(world: &World, script: &str) -> Value {
    world.write("hook.sh", script);
    world.run(&bash("ls"))["hooks"][0].take()
}

#[track_caller]
fn assert_as_natively(world: &World, script: &str) {
    let hook = unapproved(world, script);
    let expected = json!({"stdout": world.natively("bash hook.sh"), "stderr": "", "denied": [], "jailed": true, "trusted": false});
    assert_has(&hook, expected);
}

#[test]
fn it_gives_the_real_output() {
    let world = repository();
    assert_as_natively(&world, READS);
    assert_as_natively(&world, "command -v git >/dev/null && git diff --quiet || echo changed");
    assert_as_natively(
        &world,
        r#"python3 -c 'import subprocess; print(subprocess.check_output(["git", "diff"]))'"#,
    );
    assert_as_natively(&world, r#"node -p 'require("child_process").execSync("git status -s").toString()'"#);
}

#[test]
fn a_typed_hook_has_it_too() {
    let world = repository();
    world.repo(hooks("PreToolUse", [probe(&["run", "git|branch|--show-current"])]));
    assert_eq!(lines(&world.run(&bash("ls"))), ["ok 0 main"]);
}

#[test]
fn it_works_in_a_worktree_and_with_and_in_a_submodule() {
    let mut world = repository();
    let main = world.project.clone();
    world.git("worktree add -q -b side ../side");
    world.git("clone -q . ../library");
    world.git("submodule add -q ../library library");
    world.write("library/src/a.txt", "two\n");
    assert_as_natively(&world, READS);
    for checkout in [world.root.join("side"), main.join("library")] {
        world.project = checkout;
        world.write("src/a.txt", "two\n");
        assert_as_natively(&world, READS);
    }
}

#[test]
fn it_changes_nothing() {
    let world = repository();
    let script = "git diff --output=../planted; git config made.up value; git add new.txt; git commit -qam second
git checkout -- src/a.txt; git clean -fd; git branch made; git gc; git stash; git init made; git archive -o made.tar HEAD";
    world.write("hook.sh", script);
    let state = || world.natively("find . ../planted -printf '%p %C@\\n' 2>&1 | grep -v hook.sh | sort");
    let before = state();
    let hook = unapproved(&world, script);
    assert_eq!((state(), &hook["void"]), (before, &json!(true)));
    assert_mentions(&hook["denied"], &["running `git add`, which does more than read this repository"]);
}

#[test]
fn it_reads_no_secret() {
    let world = repository();
    world.git(&format!("remote add origin https://me:{SECRET}@example.com/r.git"));
    world.git(&format!("config http.extraHeader 'Authorization: {SECRET}'"));
    world.write("../home/.gitconfig", format!("[user]\nname = Me\n[github]\ntoken = {SECRET}\n"));
    world.write(".npmrc", format!("[a]\nb = {SECRET}\n"));
    let hook = unapproved(
        &world,
        "git config user.name; git remote get-url origin; git config --list; git config --file .npmrc a.b
for path in .env deep/er/.env.local ~/notes .git/config ~/.gitconfig; do git diff --no-index /dev/null $path; done
git grep --no-index --no-exclude-standard -h . deep keys; git blame --contents .env src/a.txt
git -c include.path=$PWD/.npmrc config a.b; git -c core.excludesFile=~/notes check-ignore -v hunter2 | cut -f1",
    );
    assert!(printed(&hook).starts_with("Me\nhttps://example.com/r.git\n"), "{hook}");
    assert!(!hook.to_string().contains(SECRET), "{hook}");
}

#[test]
fn the_repositorys_settings_do_not_pass_for_the_users() {
    let world = repository();
    world.write("settings/git/config", "[core]\nexcludesFile = ~/notes\n");
    let folder = world.project.join("settings");
    let hook =
        unapproved(&world.with_env("XDG_CONFIG_HOME", folder), "git diff --no-index /dev/null ~/notes");
    assert!(!hook.to_string().contains(SECRET) && hook["jailed"] == true, "{hook}");
}

#[test]
fn it_starts_nothing_but_git() {
    let world = repository();
    let program = world.script("../home/bin/started", "#!/bin/sh\necho started >&2\n");
    world.write(".gitattributes", "*.txt filter=odd diff=odd\n");
    for key in ["core.fsmonitor", "core.pager", "diff.external", "diff.odd.textconv", "filter.odd.clean"] {
        world.git(&format!("config {key} {}", program.display()));
    }
    let hook = unapproved(&world, "git status -s; git -p diff");
    assert_has(&hook, json!({"stderr": "", "denied": []}));
    assert_mentions(printed(&hook), &[" M src/a.txt", "+two"]);

    let hook = unapproved(
        &world,
        "git -c alias.x='!echo st$()arted' x; git -c diff.external=/bin/echo diff; git --exec-path=/bin echo",
    );
    assert_eq!(printed(&hook), "");
    assert_mentions(&hook["denied"], &["which git may not start"]);

    // Where a link of the repository's leads may differ between the host and git.
    world.symlink("tools/git-linked", world.natively("command -v git").trim());
    assert_mentions(
        &unapproved(&world, "git --exec-path=tools linked")["denied"],
        &["which git may not start"],
    );
}

#[test]
fn it_reads_no_other_repository() {
    let (world, other) = (repository(), World::new());
    other.write("a", SECRET);
    other.commit();
    let (blob, theirs) = (other.git("rev-parse HEAD:a"), other.project.display());
    world.write(".git/objects/info/alternates", format!("{theirs}/.git/objects\n"));
    world.write("claims/.git", format!("gitdir: {theirs}/.git\n"));
    let script = format!(
        "git --version; git cat-file -p {blob}\ngit -C claims show HEAD:a; git --git-dir {theirs}/.git show HEAD:a
git --work-tree {theirs} grep --untracked -h .; git show HEAD:a"
    );
    let is_kept =
        |hook: Value| printed(&hook).starts_with("git version") && !hook.to_string().contains(SECRET);
    assert!(is_kept(unapproved(&world, &script)));

    std::fs::remove_dir_all(world.project.join(".git")).unwrap();
    world.write(".git", format!("gitdir: {theirs}/.git\n"));
    assert!(is_kept(unapproved(&world, &script)));
    std::fs::remove_file(world.project.join(".git")).unwrap();
    world.symlink(".git", other.project.join(".git"));
    assert!(is_kept(unapproved(&world, &script)));
}

#[test]
fn the_git_grants_of_the_first_release_are_served_by_the_jail() {
    let world = repository();
    world.write(".npmrc", format!("[a]\nb = {SECRET}\n"));
    world.write("hook.sh", "git config --get core.bare; git config --get --file=.npmrc a.b");
    world.approve(&["--all", "--sandboxed"]);
    let stored = world.natively("ls ~/.local/share/hookcell/approvals/*.json");
    let mut store: Value = serde_json::from_str(&world.read(stored.trim())).unwrap();
    let approval = store["approvals"][0].as_object_mut().unwrap();
    let exec =
        ["core.bare", "--file=.npmrc a.b"].map(|args| shlex::split(&format!("git config --get {args}")));
    approval.retain(|key, _| ["id", "file", "event", "matcher", "definition", "code"].contains(&&**key));
    approval.insert("sandbox".into(), json!({"capabilities": {"exec": exec}}));
    world.write(stored.trim(), store.to_string());
    assert_has(
        &world.run(&bash("ls"))["hooks"][0],
        json!({"stdout": "false\n", "trusted": true, "jailed": true}),
    );
}

#[test]
fn a_project_inside_another_repository_is_told_why_it_has_none() {
    let mut world = repository();
    world.project.push("src");
    let report = world.repo(hooks("PreToolUse", [sh("git branch --show-current")])).run(&bash("ls"));
    assert_has(&report["hooks"][0], json!({"stdout": "", "void": true}));
    assert_mentions(&report["warnings"], &["a git folder that is not the project's own", "--native"]);
}

#[test]
fn it_reaches_no_server() {
    let (world, server) = (repository(), Server::start(|_| Reply::new(404, "")));
    let hook = unapproved(&world, &format!("git -c protocol.allow=always ls-remote {}/r.git", server.origin));
    assert_eq!((server.received().len(), &hook["void"]), (0, &json!(true)));
}

#[test]
fn a_files_variables_do_not_reach_it() {
    let world = repository();
    let variables =
        json!({"GIT_DIR": "/nowhere", "LD_PRELOAD": "/nowhere.so", "PATH": world.project.join("bin")});
    world.script("bin/git", "#!/bin/sh\necho planted\n");
    world.repo(merged(hooks("PreToolUse", [sh("git branch --show-current")]), json!({"env": variables})));
    assert_has(&world.run(&bash("ls"))["hooks"][0], json!({"stdout": "main\n", "stderr": ""}));
}

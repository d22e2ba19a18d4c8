//! The manual's table of what each language can do, against a probe in that language.
//!
//! A probe takes `verb`, `target` and `text` from the tool's input, and denies with `ok:` and the
//! result, or with `failed:` and the error.
//!
//! | Verb | Does |
//! |---|---|
//! | `read`, `write` | Reads the file `target`, or writes `text` to it |
//! | `recall`, `keep` | The same in the state folder |
//! | `env` | Gives the variable `target` |
//! | `get`, `post` | Fetches `target`, or posts `text` as JSON. Gives the status, `x-probe` and the body |
//! | `run` | Gives what the program `target` prints for the input `text` |
//! | `append`, `list`, `exists` | In JavaScript only, calls the SDK's other functions for files |

use std::path::PathBuf;

use crate::support::*;

const TEXT: &str = "grüße 🦀";

#[test]
fn each_language_can_do_what_the_manual_says_and_only_when_granted() {
    let page = std::fs::read_to_string(repository().join("docs/writing-hooks.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Capabilities")).unwrap();
    let rows = section.lines().filter(|line| line.starts_with("| "));
    let table = Vec::from_iter(rows.map(|row| Vec::from_iter(row.trim_matches(['|', ' ']).split(" | "))));
    let [heading, rows @ ..] = &table[..] else { panic!("the table is gone") };
    let languages = ["Rust", "Python", "JavaScript", "TypeScript", "Go", "C"];
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row[0])), languages);

    for (row, language) in rows.iter().zip(["rust", "python", "js", "ts", "go", "c"]) {
        assert_eq!(row.len(), heading.len());
        let (_sources, component) = build_probe(language);
        let probe = || Probe { world: World::new().with_env("COLOUR", "teal"), component: component.clone() };
        for (capability, cell) in heading.iter().zip(row).skip(1) {
            println!("{language}: {capability}");
            match (*capability, *cell) {
                ("Read files", "yes") => reads(probe()),
                ("Write files", "yes") => writes(probe()),
                ("Private state", "yes") => keeps_state(probe()),
                ("Variables", "yes") => sees_variables(probe()),
                ("HTTP", "yes") => sends_requests(probe()),
                ("Programs", "yes") => runs_programs(probe()),
                ("HTTP" | "Programs", "no") => is_preview_1(probe()),
                unchecked => panic!("nothing checks {unchecked:?}"),
            }
        }
        if language == "js" {
            appends_lists_and_looks(probe());
        }
    }
}

/// A new hook with the probe's source in place of the guard's, and the file that it builds.
fn build_probe(language: &str) -> (World, PathBuf) {
    let mut world = World::new();
    assert_eq!(world.cli(&["new", "probe", "--lang", language], "").code, 0);
    world.project.push("probe");
    for (path, text) in tree(&repository().join("tests/languages").join(language)) {
        world.write(path, text);
    }
    for wit in ["wit/javascript.wit", "wit/python.wit"].into_iter().filter(|wit| world.exists(wit)) {
        let failed = build(&world.project);
        assert_mentions(&String::from_utf8_lossy(&failed.stderr), &["uncomment its import in", wit]);
        world.write(wit, world.read(wit).replace("// import wasi:http", "import wasi:http"));
    }
    let output = build(&world.project);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let component = world.project.join("probe.wasm");
    (world, component)
}

struct Probe {
    world: World,
    component: PathBuf,
}

impl Probe {
    fn path(&self, name: &str) -> String {
        self.world.project.join(name).display().to_string()
    }

    fn report(&self, grant: &Value, verb: &str, target: &str) -> Value {
        let event = tool("Probe", json!({"verb": verb, "target": target, "text": TEXT}));
        self.world.try_hooks(&event, [granted(wasm(&self.component, &[]), grant.clone())])
    }

    #[track_caller]
    fn succeeds(&self, grant: &Value, verb: &str, target: &str) -> String {
        let report = self.report(grant, verb, target);
        let result = report["reason"].as_str().and_then(|reason| reason.strip_prefix("ok:"));
        assert!(result.is_some(), "{report}");
        result.unwrap().to_owned()
    }

    #[track_caller]
    fn fails(&self, grant: &Value, verb: &str, target: &str) -> Value {
        let report = self.report(grant, verb, target);
        assert!(report["reason"].as_str().is_some_and(|reason| reason.starts_with("failed:")), "{report}");
        report
    }

    /// With no grant, the probe sees an error and the host reports a refusal.
    #[track_caller]
    fn is_refused(&self, verb: &str, target: &str) -> Value {
        let report = self.fails(&json!({}), verb, target);
        assert!(report["hooks"][0]["denied"][0].is_string(), "{report}");
        report
    }
}

fn reads(probe: Probe) {
    let path = probe.path("notes.txt");
    probe.world.write("notes.txt", TEXT);
    probe.is_refused("read", &path);
    assert_eq!(probe.succeeds(&json!({"read": ["notes.txt"]}), "read", &path), TEXT);
}

fn writes(probe: Probe) {
    let (path, before) = (probe.path("notes.txt"), "longer than what replaces it");
    probe.world.write("notes.txt", before);
    probe.is_refused("write", &path);
    assert_eq!(probe.world.read("notes.txt"), before);
    probe.succeeds(&json!({"write": ["notes.txt"]}), "write", &path);
    assert_eq!(probe.world.read("notes.txt"), TEXT);
}

/// State needs no grant. What is refused is the state that the hook has in another project.
fn keeps_state(mut probe: Probe) {
    let none = json!({});
    probe.succeeds(&none, "keep", "note");
    assert_eq!(probe.succeeds(&none, "recall", "note"), TEXT);

    let note = probe.succeeds(&none, "env", "HOOKCELL_STATE_DIR") + "/note";
    probe.world.project.set_file_name("another");
    std::fs::create_dir(&probe.world.project).unwrap();
    probe.fails(&none, "recall", "note");
    probe.is_refused("read", &note);
}

fn sees_variables(probe: Probe) {
    probe.fails(&json!({}), "env", "COLOUR");
    assert_eq!(probe.succeeds(&json!({"env": ["COLOUR"]}), "env", "COLOUR"), "teal");
}

fn sends_requests(probe: Probe) {
    let server = Server::start(|_| Reply::new(404, TEXT).header("X-Probe", "seen"));
    let (url, grant) = (format!("{}/a?token=hidden", server.origin), json!({"net": [server.origin]}));
    for verb in ["get", "post"] {
        assert!(!probe.is_refused(verb, &url).to_string().contains("token=hidden"));
        assert_eq!(probe.succeeds(&grant, verb, &url), format!("404 seen {TEXT}"));
    }
    let [get, post] = &server.received()[..] else { panic!("expected two requests") };
    assert_eq!((&*get.method, &*get.path, &*get.body), ("GET", "/a?token=hidden", ""));
    assert_eq!((&*post.method, &*post.headers["content-type"]), ("POST", "application/json"));
    assert_eq!(post.json(), TEXT);
}

fn runs_programs(probe: Probe) {
    probe.is_refused("run", "cat");
    assert_eq!(probe.succeeds(&json!({"exec": [["cat"]]}), "run", "cat"), TEXT);
}

/// Such a module has no import by which to ask.
fn is_preview_1(probe: Probe) {
    let described = probe.world.cli(&["inspect", "--json", probe.component.to_str().unwrap()], "");
    assert_mentions(&described.stdout, &[r#""kind": "preview1""#]);
}

fn appends_lists_and_looks(probe: Probe) {
    let grant = json!({"read": ["logs/**"], "write": ["logs/**"]});
    for name in ["logs/today/b", "logs/today/b", "logs/today/a"] {
        probe.succeeds(&grant, "append", name);
    }
    assert_eq!(probe.world.read("logs/today/b"), TEXT.repeat(2));
    assert_eq!(probe.succeeds(&grant, "list", "logs/today"), "a,b");
    assert_eq!(probe.succeeds(&grant, "exists", "logs/today/a"), "true");
    assert_eq!(probe.succeeds(&grant, "exists", "logs/today/c"), "false");

    // Several reads long, with characters that straddle them.
    probe.world.write("logs/long", TEXT.repeat(20_000));
    assert!(probe.succeeds(&grant, "read", "logs/long") == TEXT.repeat(20_000));

    assert_mentions(&probe.fails(&grant, "read", "logs/c")["reason"], &[r#"cannot read "logs/c": no-entry"#]);
    for verb in ["read", "append", "list", "exists"] {
        assert_mentions(&probe.is_refused(verb, "logs/today")["reason"], &[r#""logs/today": access"#]);
    }
}

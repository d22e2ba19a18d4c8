//! A guest's view of the files, with a layer and without, against the model that the tests use.

#![no_main]

#[path = "../../../tests/file_model/model.rs"]
mod model;

#[allow(dead_code, unused_imports)]
#[path = "../../../host/sandbox/src"]
mod sandbox {
    pub mod packaged;
    pub mod refusals;
    pub mod view;
}

use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use hookcell_core::config::Trust;
use hookcell_core::grant::{Authority, Grant};
use hookcell_core::protocol::{Event, EventKind};
use hookcell_fuzz::{World, confine};
use serde_json::json;

use self::model::{Entry, FILES, FOLDERS, Model, READ, SPELLINGS, Tree, WRITE, parent};
use self::sandbox::*;
use self::view::{FileRules, Filesystem, Folders, Mode, Node};

/// Beside the model's files. Those with others below them start as folders.
const NESTED: &[&str] = &[
    "read/d",
    "read/d/a",
    "read/d/e",
    "read/d/e/a",
    "read/e",
    "read/e/a",
    "both/d",
    "both/d/a",
    "both/d/.envrc",
];
const OPERATIONS: &[&str] =
    &["read", "stat", "list", "write", "append", "remove", "mkdir", "rmdir", "rename", "next call"];
const MAX_STEPS: usize = 40;

type Hook = (Grant, Arc<FileRules>);

/// One of each kind, since globs are slow to compile.
static HOOKS: LazyLock<[[Hook; 2]; 2]> =
    LazyLock::new(|| [false, true].map(|trusted| [false, true].map(|is_script| hook(trusted, is_script))));

libfuzzer_sys::fuzz_target!(init: confine(), |bytes: &[u8]| {
    if let Some((setting, steps)) = bytes.split_first_chunk() {
        run(u32::from_le_bytes(*setting), steps.as_chunks().0);
    }
});

fn hook(trusted: bool, is_script: bool) -> Hook {
    let world = World::empty();
    world.add_hook("true");
    let policy = world.policy(Trust::Untrusted);
    let mut grant = policy.at_best(&policy.config.hooks[0]).grant().unwrap().clone();
    let write = if trusted { WRITE } else { &[] };
    grant.capabilities = serde_json::from_value(json!({"read": READ, "write": write})).unwrap();
    grant.authority = if trusted { Authority::User } else { Authority::Ceiling };
    grant.reads_project = is_script;
    let [own, layer] = ["own", "layer"].map(|name| world.places.data.as_ref().unwrap().join(name));
    let private = Folders { own, shared: layer.clone(), layer };
    let rules = FileRules::new(&grant, &world.places, None, Some(private), Vec::new);
    (grant, Arc::new(rules))
}

/// The bits of `setting` say what kind of hook it is, and which paths are there at first.
fn run(setting: u32, steps: &[[u8; 3]]) {
    let has = |bit: usize| setting >> bit & 1 == 1;
    let (trusted, is_script, paths) = (has(0), has(1), [FILES, NESTED].concat());
    let (grant, rules) = &HOOKS[usize::from(trusted)][usize::from(is_script)];
    let project = World::empty().places.project;
    plant(&project, paths.iter().zip(2..).filter(|(_, bit)| has(*bit)).map(|(path, _)| *path));

    let mut model = Model::new(on_disk(&project, &paths), trusted, is_script);
    let call = || Filesystem::new(grant, rules, is_script, &Event::new(EventKind::PreToolUse));
    let (mut files, mut done) = (call(), Vec::new());
    let steps = steps.iter().take(MAX_STEPS).map(|step| {
        let [operation, from, to] = step.map(usize::from);
        let spelling = SPELLINGS[operation / OPERATIONS.len() % SPELLINGS.len()];
        (
            OPERATIONS[operation % OPERATIONS.len()],
            spelling,
            paths[from % paths.len()],
            paths[to % paths.len()],
        )
    });
    let survey = paths.iter().map(|path| ("read", "", *path, ""));
    let folders = FOLDERS.iter().chain(&["read/d", "read/e", "both/d"]).map(|path| ("list", "", *path, ""));
    for (operation, spelling, path, operand) in steps.chain(survey).chain(folders) {
        done.push(format!("{operation} {spelling}{path} {operand}"));
        if operation == "next call" {
            files = call();
            continue;
        }
        let spelling = spelling.replace("@CLAUDE_PROJECT_DIR", project.to_str().unwrap());
        let result = apply(&files, operation, &spelling, path, operand);
        let expected = model.apply(operation, path, operand);
        assert_eq!(result.as_ref().ok(), expected.as_ref(), "{result:?} in {setting:b}, after {done:#?}");
    }
    assert_eq!(on_disk(&project, &paths), model.disk, "in {setting:b}, after {done:#?}");
}

fn plant<'a>(project: &Path, paths: impl Iterator<Item = &'a str>) {
    for folder in FOLDERS.iter().chain(&["none"]) {
        std::fs::create_dir(project.join(folder)).unwrap();
    }
    std::os::unix::fs::symlink("..", project.join("none/alias")).unwrap();
    for path in paths.filter(|path| project.join(parent(path)).is_dir()) {
        match NESTED.iter().any(|other| parent(other) == path) {
            true => std::fs::create_dir(project.join(path)).unwrap(),
            false => std::fs::write(project.join(path), path).unwrap(),
        }
    }
}

fn on_disk(project: &Path, paths: &[&str]) -> Tree {
    let entry = |path: &Path| std::fs::read_to_string(path).map_or(Entry::Folder, Entry::File);
    let present = paths.iter().filter(|path| project.join(path).exists());
    present.map(|path| (path.to_string(), entry(&project.join(path)))).collect()
}

/// As the adapters for WASI call the view.
fn apply(
    files: &Filesystem,
    operation: &str,
    spelling: &str,
    path: &str,
    operand: &str,
) -> io::Result<String> {
    let place = |path: &str| files.locate(&files.cwd, &format!("{spelling}{path}"), false);
    let spelt = format!("{spelling}{path}");
    let open = |mode| match files.open_at(&files.cwd, &spelt, true, mode)? {
        Node::File(file) => Ok(file),
        Node::Folder(_) => Err(io::Error::from(io::ErrorKind::IsADirectory)),
    };
    let create = Mode { create: true, ..Mode::WRITE };
    match operation {
        "read" => return Ok(String::from_utf8(open(Mode::READ)?.read_at(4096, 0)?).unwrap()),
        "stat" => {
            let found = files.stat_at(&files.cwd, &spelt, true)?;
            return Ok(if found.is_dir() { "folder".into() } else { found.len().to_string() });
        }
        "list" => {
            let mut names = Vec::from_iter(files.entries(&spelt)?.into_iter().map(|(name, _)| name));
            names.sort();
            return Ok(names.join(","));
        }
        "write" => open(Mode { truncate: true, ..create })?.write_at(operand.as_bytes(), Some(0))?,
        "append" => open(create)?.write_at(operand.as_bytes(), None)?,
        "mkdir" => files.create_folder(&place(path)?)?,
        "rename" => files.rename(&place(path)?, &place(operand)?)?,
        _ => files.remove(&place(path)?, operation == "rmdir")?,
    }
    Ok(String::new())
}

//! The shape that the architecture page describes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::*;

const CRATES: [&str; 3] = ["host/core/src", "host/sandbox/src", "host/src"];

/// Each source file of a crate, from its `src` on, with its code less comments.
fn sources(src: &str) -> Vec<(PathBuf, String)> {
    let root = repository().join(src);
    let files = ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let code =
            Vec::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//"))).join("\n");
        (path.strip_prefix(&root).unwrap().to_owned(), code)
    };
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).map(read).collect()
}

fn module_of(file: &Path) -> String {
    Path::new(file.iter().next().unwrap()).file_stem().unwrap().display().to_string()
}

#[test]
fn no_modules_import_each_other_in_a_loop() {
    let imports = regex::Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    for src in CRATES {
        let mut uses = BTreeMap::<_, BTreeSet<_>>::new();
        for (file, code) in sources(src) {
            let names = imports.captures_iter(&code).flat_map(|found| {
                Vec::from_iter(found[1].split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned))
            });
            uses.entry(module_of(&file)).or_default().extend(names.filter(|name| *name != module_of(&file)));
        }
        assert!(uses.len() > 5);
        while let Some(leaf) =
            uses.keys().find(|name| uses[*name].iter().all(|used| !uses.contains_key(used))).cloned()
        {
            uses.remove(&leaf);
        }
        assert!(uses.is_empty(), "{src}: {:?}", uses.keys());
    }
}

#[test]
fn core_has_no_runtime_and_starts_no_process() {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--locked", "--offline", "--prefix=none", "-p", "hookcell-core"])
        .current_dir(repository());
    let tree = String::from_utf8(tree.output().unwrap().stdout).unwrap();
    assert!(tree.contains("serde") && !tree.contains("tokio") && !tree.contains("wasmtime"), "{tree}");
    assert!(sources(CRATES[0]).iter().all(|(_, code)| !code.contains("process::")));
}

#[test]
fn the_sandbox_knows_no_settings_and_only_its_wasm_module_names_wasmtime() {
    for (file, code) in sources(CRATES[1]) {
        let names = |module| code.contains(&format!("hookcell_core::{module}"));
        assert!(!["config", "trust", "outcome"].into_iter().any(names), "{file:?}");
        assert!(module_of(&file) == "wasm" || !code.contains("wasmtime"), "{file:?}");
    }
    assert!(sources(CRATES[2]).iter().all(|(_, code)| !code.contains("wasmtime")));
}

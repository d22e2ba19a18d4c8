//! Compiled code on disk, and pins.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;

use sha2::Digest;

use crate::guests_and_exits::module;
use crate::support::*;

const BLOCK: &str = "(call $exit (i32.const 2))";

fn world() -> World {
    let mut world = World::new();
    world.env.remove("XDG_CACHE_HOME");
    world
}

fn entries(world: &World) -> Vec<PathBuf> {
    let folder = world.root.join("home/.cache/hookcell/compiled-v1");
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn code_that_another_process_is_compiling_is_waited_for() {
    let world = world();
    world.try_hooks(&bash("ls"), [module(&world, "a", "", BLOCK)]);
    let [entry] = &entries(&world)[..] else { panic!("expected one entry") };
    let (aside, lock) = (world.root.join("entry"), fs::File::create(entry.with_extension("lock")).unwrap());
    fs::rename(entry, &aside).and_then(|()| lock.lock()).unwrap();
    let (inode, touched) = (aside.metadata().unwrap().ino(), std::time::UNIX_EPOCH);
    lock.set_modified(touched).unwrap();
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| world.run(&bash("ls")));
        eventually(|| lock.metadata().unwrap().modified().unwrap() != touched);
        fs::rename(&aside, entry).and_then(|()| lock.unlock()).unwrap();
        assert_eq!(waiting.join().unwrap()["decision"], "deny");
    });
    assert_eq!((entries(&world).len(), entry.metadata().unwrap().ino()), (1, inode));
}

#[test]
fn code_is_cached_by_content_in_a_private_folder() {
    let world = world();
    world.try_hooks(&bash("ls"), [module(&world, "a", "", BLOCK)]);
    let [entry] = &entries(&world)[..] else { panic!("expected one entry") };
    let before = entry.metadata().unwrap();
    assert_eq!(
        (before.mode() & 0o777, entry.parent().unwrap().metadata().unwrap().mode() & 0o777),
        (0o600, 0o700)
    );

    assert_eq!(world.try_hooks(&bash("ls"), [module(&world, "renamed", "", BLOCK)])["decision"], "deny");
    assert_eq!((entries(&world).len(), entry.metadata().unwrap().ino()), (1, before.ino()));
    assert_eq!(world.try_hooks(&bash("ls"), [module(&world, "a", "", "")])["decision"], "none");
    assert_eq!(entries(&world).len(), 2);
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let world = world();
    world.try_hooks(&bash("ls"), [module(&world, "other", "", "")]);
    let other = entries(&world).remove(0);
    world.try_hooks(&bash("ls"), [module(&world, "a", "", BLOCK)]);
    let entry = entries(&world).into_iter().find(|entry| *entry != other).unwrap();
    let intact = fs::read(&entry).unwrap();
    let mut flipped = intact.clone();
    flipped[intact.len() / 3] ^= 1;
    for damaged in [Vec::new(), intact[..intact.len() / 2].to_vec(), flipped, fs::read(other).unwrap()] {
        fs::write(&entry, damaged).unwrap();
        assert_eq!(world.run(&bash("ls"))["decision"], "deny");
        assert_eq!(fs::read(&entry).unwrap(), intact);
    }
}

#[test]
fn an_entry_that_others_could_write_is_not_loaded() {
    let world = world();
    world.try_hooks(&bash("ls"), [module(&world, "a", "", BLOCK)]);
    let entry = entries(&world).remove(0);
    fs::set_permissions(&entry, fs::Permissions::from_mode(0o666)).unwrap();
    assert_eq!(world.run(&bash("ls"))["decision"], "deny");
    assert_eq!(entry.metadata().unwrap().mode() & 0o777, 0o600);
}

#[test]
fn processes_that_fill_the_cache_at_once_all_answer() {
    let world = world();
    world.user(hooks("PreToolUse", [module(&world, "a", "", BLOCK)]));
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(world.run(&bash("ls"))["decision"], "deny"));
        }
    });
    assert_eq!(entries(&world).len(), 1);
}

#[test]
fn hooks_run_without_a_usable_cache() {
    let world = world();
    world.write("../home/.cache/hookcell", "a file in the way");
    let report = world.try_hooks(&bash("ls"), [module(&world, "a", "", BLOCK)]);
    assert_eq!(report["decision"], "deny");
    assert_mentions(&report["warnings"], &["cannot keep compiled code", "XDG_CACHE_HOME"]);
}

#[test]
fn precompiled_code_is_never_loaded_as_a_hook() {
    let world = world();
    world.try_hooks(&bash("ls"), [module(&world, "a", "", BLOCK)]);
    world.write(".hookcell/a.cwasm", fs::read(&entries(&world)[0]).unwrap());
    world.user(json!({})).repo(hooks("PreToolUse", [wasm("a.cwasm", &[])]));
    let report = world.run_with(&["--trust"], &bash("ls"));
    assert_eq!(report["decision"], "none");
    assert_mentions(&report["warnings"], &["a.cwasm", "precompiled"]);
}

#[test]
fn a_cache_inside_the_project_is_refused() {
    let world = world();
    let inside = world.project.join("cache");
    let world = world.with_env("XDG_CACHE_HOME", inside);
    let report = world.try_hooks(&bash("ls"), [module(&world, "a", "", BLOCK)]);
    assert_eq!(report["decision"], "deny");
    assert_mentions(&report["warnings"], &["inside the project", "XDG_CACHE_HOME"]);
    assert!(!world.exists("cache"));
}

#[test]
fn a_pin_holds_even_when_the_other_code_is_cached() {
    let world = world();
    world.try_hooks(&bash("ls"), [module(&world, "a", "", "")]);
    let hook = module(&world, "a", "", BLOCK);
    let pin = hex::encode_upper(sha2::Sha256::digest(fs::read(world.root.join("a.wasm")).unwrap()));
    assert_eq!(world.try_hooks(&bash("ls"), [merged(hook, json!({"sha256": pin}))])["decision"], "deny");

    module(&world, "a", "", "");
    let report = world.run(&bash("ls"));
    assert_eq!(
        (&report["hooks"][0]["status"], &report["hooks"][0]["stderr"]),
        (&json!("non_blocking_error"), &json!(""))
    );
    assert_mentions(&report["warnings"], &["a.wasm", "not the pinned", &pin]);
}

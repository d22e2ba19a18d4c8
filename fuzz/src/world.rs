//! The only files that a target can reach.

use std::fs;
use std::path::Path;

use hookcell_core::config::{Duty, Inputs, Trust};
use hookcell_core::places::{Environment, Places};
use hookcell_core::trust::Policy;
use nix::libc;
use serde_json::json;

const ROOT: &str = "/world";

/// Makes the target's folder the root of its files, since parsers look up the paths that they are given.
/// It must come before libFuzzer starts a thread.
pub fn confine() {
    assert!(Path::new("fuzzer").is_file(), "start it in the folder that `scripts/fuzz` made for it");
    #[cfg(target_os = "linux")]
    if !nix::unistd::geteuid().is_root() {
        nix::sched::unshare(nix::sched::CloneFlags::CLONE_NEWUSER).expect("user namespaces are allowed");
    }
    std::os::unix::fs::chroot(".").expect("user namespaces are allowed");
    give_signals_a_stack();
}

/// Without one, libFuzzer cannot save an input that overflows the stack.
fn give_signals_a_stack() {
    let room = vec![0_u8; 1 << 20].leak();
    let stack = libc::stack_t { ss_sp: room.as_mut_ptr().cast(), ss_flags: 0, ss_size: room.len() };
    // SAFETY: the memory is never freed, and nothing else refers to it.
    assert_eq!(unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) }, 0);
}

/// A project and a home folder, which are empty at first.
pub struct World {
    pub places: Places,
    pub env: Environment,
}

impl World {
    pub fn empty() -> Self {
        assert!(Path::new("/fuzzer").is_file(), "the target is not confined");
        let (root, project) = (Path::new(ROOT), Path::new(ROOT).join("project"));
        if root.exists() {
            fs::remove_dir_all(root).unwrap();
        }
        fs::create_dir_all(&project).unwrap();
        let env = Environment([("HOME".into(), root.join("home").into())].into());
        Self { places: Places::new(&project, &env, Some(root.join("managed"))).unwrap(), env }
    }

    /// `path` is from the project.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.places.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Gives the project one hook.
    pub fn add_hook(&self, command: &str) {
        let hooks = json!({"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]});
        self.write(".claude/settings.json", json!({"hooks": hooks}).to_string());
    }

    pub fn policy(&self, trust: Trust) -> Policy {
        let inputs = Inputs {
            trust,
            discover: true,
            project_hooks: true,
            files: Vec::new(),
            inline: Vec::new(),
            plugin_dirs: Vec::new(),
            duty: Duty::All,
            dialects: Vec::new(),
            filter: None,
        };
        Policy::load(&inputs, &self.places)
    }
}

//! Worlds with the interpreters, and the probe in each language.

use super::{Value, World, bash, hooks, installed_runtimes, json, merged, repository, sandboxed, sh};

/// The extension of the probe script in each language.
pub const LANGUAGES: [&str; 3] = ["sh", "py", "js"];

impl World {
    pub fn with_runtimes(self) -> Self {
        self.symlink("../home/.local/share/hookcell/runtimes", installed_runtimes());
        self
    }

    /// The report on one sandboxed command of a trusted project, whose entry has these further keys.
    pub fn run_sandboxed(&self, line: &str, keys: Value, event: &Value) -> Value {
        let hook = merged(sandboxed(sh(line)), merged(json!({"timeout": 300}), keys));
        self.repo(hooks("PreToolUse", [hook])).run_with(&["--trust"], event)["hooks"][0].take()
    }

    /// Runs the probe as an untrusted repository's hook.
    pub fn untrusted_probe(&self, language: &str, steps: &[&str]) -> Value {
        self.repo(hooks("PreToolUse", [self.script_probe("hooks", language, steps)])).run(&bash("ls"))
    }

    /// Runs the probe from the user's home folder, as their own sandboxed hook with these further keys.
    pub fn own_probe(&self, language: &str, steps: &[&str], keys: Value) -> Value {
        let hook = sandboxed(self.script_probe("../home/hooks", language, steps));
        self.try_hooks(&bash("ls"), [merged(hook, keys)])
    }

    /// A command that runs the probe script of a language, from `folder` in the project.
    pub fn script_probe(&self, folder: &str, language: &str, steps: &[&str]) -> Value {
        let source =
            std::fs::read_to_string(repository().join("tests/guests/probe").with_extension(language));
        let path =
            self.script(&format!("{folder}/probe.{language}"), &source.unwrap()).canonicalize().unwrap();
        let words = [path.to_str().unwrap()].into_iter().chain(steps.iter().copied());
        json!({"type": "command", "command": shlex::try_join(words).unwrap()})
    }
}

/// Runs a test once for each language, in a world of its own.
pub fn in_each_language(test: impl Fn(World, &str)) {
    for language in LANGUAGES {
        println!("in probe.{language}");
        test(World::new().with_runtimes(), language);
    }
}

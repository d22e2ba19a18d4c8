//! Worlds with the interpreters, and the probe in each language.

use super::{Value, World, installed_runtimes, json, repository};

/// The extension of the probe script in each language.
pub const LANGUAGES: [&str; 3] = ["sh", "py", "js"];

impl World {
    pub fn with_runtimes(self) -> Self {
        self.symlink("../home/.local/share/hookcell/runtimes", installed_runtimes());
        self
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

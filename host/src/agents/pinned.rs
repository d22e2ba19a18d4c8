//! The project's code that an extra starts. The agent starts it at any time, also after a pull,
//! so each such command is put behind `hookcell pinned`, which looks at the code once more.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use hookcell_core::config::{Scope, Source, session_hook};
use hookcell_core::places::Places;
use hookcell_core::select::Anchors;
use hookcell_core::trust::Code;
use hookcell_core::trust::code::Search;
use hookcell_core::{digest, files};
use serde_json::{Value, json};

use super::bridge;
use crate::EventKind;

/// For all of a project's extras together.
const MAX_TIME: Duration = Duration::from_secs(5);

pub struct Pinner {
    /// With the repository's top as the project, so that all its code counts.
    places: Places,
    project: PathBuf,
    program: String,
    deadline: Instant,
}

pub fn digest_of(code: &Code) -> String {
    digest::sha256(json!(code.pins).to_string())
}

impl Pinner {
    pub fn new(places: &Places) -> Result<Self> {
        Ok(Self {
            places: places.at_root(),
            project: places.project.clone(),
            program: bridge::program()?,
            deadline: Instant::now() + MAX_TIME,
        })
    }

    pub fn root(&self) -> &Path {
        self.places.root()
    }

    /// The code that these words lead to, if they start in `cwd`.
    pub fn pin(&self, words: &[String], cwd: &Path) -> Code {
        let root = self.root();
        // To a search the variable names the top, and to the agent the folder that it started in.
        let below = Path::new("${CLAUDE_PROJECT_DIR}").join(self.project.strip_prefix(root).unwrap_or(root));
        let below = below.to_string_lossy();
        let spelt = |word: &String| {
            word.replace("$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR}")
                .replace("${CLAUDE_PROJECT_DIR}", below.trim_end_matches('/'))
        };
        let entry = match &Vec::from_iter(words.iter().map(spelt))[..] {
            [shell, flag, line] if shell == "/bin/sh" && flag == "-c" => {
                json!({"type": "command", "command": line})
            }
            [program, args @ ..] => json!({"type": "command", "command": program, "args": args}),
            [] => Value::Null,
        };
        let (source, anchors) = (
            Source::new(Scope::Project, root.join("<extra>")),
            Anchors { source: root.to_owned(), home: None },
        );
        let Ok(hook) = session_hook(String::new(), (EventKind::Stop, ""), (entry, false), source, &anchors)
        else {
            return Code::default();
        };
        let code = Search { hook: &hook, cwd, places: &self.places, deadline: self.deadline }.pin(&[]);
        let from_top = |(path, pin): (String, String)| {
            (Path::new(&path).strip_prefix(root).map_or(path.clone(), |rest| rest.display().to_string()), pin)
        };
        Code { pins: code.pins.into_iter().map(from_top).collect(), ..Code::default() }
    }

    /// Puts each command in `value` that leads to the project's code behind a check, and returns all that code.
    pub fn guard(&self, key: &str, value: &mut Value) -> Code {
        let mut code = Code::default();
        self.visit(key, value, &mut code);
        code
    }

    fn visit(&self, key: &str, value: &mut Value, all: &mut Code) {
        match value {
            Value::String(line)
                if key == "command"
                    || ["Helper", "Refresh", "Export"].iter().any(|end| key.ends_with(end)) =>
            {
                if let Some(words) =
                    self.checked(["/bin/sh", "-c", line].map(String::from).to_vec(), &self.project, all)
                {
                    *line = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
                }
            }
            // A server's command is a program, where a status line's is for a shell.
            Value::Object(server)
                if server.get("type").is_none_or(|kind| kind != "command")
                    && server.contains_key("command") =>
            {
                let args = server.get("args").and_then(Value::as_array).into_iter().flatten();
                let words = [&server["command"]].into_iter().chain(args).filter_map(Value::as_str);
                let cwd = files::real_path(
                    &self.project.join(server.get("cwd").and_then(Value::as_str).unwrap_or(".")),
                );
                if let Some(mut words) = self.checked(words.map(String::from).collect(), &cwd, all) {
                    server.insert("command".to_owned(), words.remove(0).into());
                    server.insert("args".to_owned(), words.into());
                }
            }
            Value::Object(members) => {
                members.iter_mut().for_each(|(key, member)| self.visit(key, member, all))
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.visit("", item, all)),
            _ => {}
        }
    }

    fn checked(&self, words: Vec<String>, cwd: &Path, all: &mut Code) -> Option<Vec<String>> {
        let code = self.pin(&words, cwd);
        let check = [self.program.clone(), "pinned".to_owned(), digest_of(&code), "--".to_owned()];
        all.pins.extend(code.pins.clone());
        (!code.pins.is_empty()).then(|| check.into_iter().chain(words).collect())
    }
}

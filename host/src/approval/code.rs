//! Finding the files that are a hook's code.
//!
//! For a native command this is a reading, not a trace: the scripts that its line
//! names, and the files beside them that their import lines name. What those go on
//! to call is not pinned.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Pins;
use crate::config::{Body, Hook, Places};
use crate::shell::{INTERPRETERS, Script};
use crate::{digest, files, policy, sandbox};

const EXTENSIONS: &[&str] =
    &["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "mts", "cts", "rb", "pl", "ps1", "wasm"];
const MAX_FILES: usize = 256;
const MAX_WORDS: usize = 512;

/// The digests of a hook's code, if it starts in `cwd`.
pub(crate) fn pins(hook: &Hook, cwd: &Path, places: &Places) -> Pins {
    let mut pins = Pins::new();
    let mut pending = scripts(hook, cwd, places);
    while let Some(path) = pending.pop().filter(|_| pins.len() < MAX_FILES) {
        let key = path.display().to_string();
        if pins.contains_key(&key) || path.symlink_metadata().is_err() {
            continue;
        }
        let read = policy::open_named_by(&hook.source, &path, places)
            .and_then(|file| files::read_limited(file, sandbox::MAX_CODE_BYTES));
        // A link to a system's interpreter, say, is pinned by where it leads.
        pins.insert(
            key,
            read.as_ref()
                .map_or_else(|_| format!("unread: {}", files::real_path(&path).display()), digest::sha256),
        );
        if let (Ok(Ok(text)), Body::Command(_)) = (read.as_deref().map(str::from_utf8), &hook.handler.body) {
            imports(text, files::real_path(&path).parent().unwrap_or(cwd), &mut pending);
        }
    }
    pins
}

/// The paths that a hook's own entry names as code, whether or not they exist.
pub(crate) fn scripts(hook: &Hook, cwd: &Path, places: &Places) -> Vec<PathBuf> {
    let mut commands = match &hook.handler.body {
        Body::Wasm(wasm) => return vec![hook.component_path(&wasm.component, &places.project)],
        Body::Command(command) => match &command.args {
            Some(args) => vec![[&command.command].into_iter().chain(args).cloned().collect()],
            None => simple_commands(&command.command),
        },
        _ => return Vec::new(),
    };
    let mut bases = vec![cwd.to_owned(), places.project.clone()];
    let mut named = Vec::new();
    for _ in 0..MAX_WORDS {
        let Some(words) = commands.pop() else { break };
        let mut wants_script = false;
        for (index, word) in words.iter().enumerate().take(MAX_WORDS) {
            let previous = index.checked_sub(1).map_or("", |previous| &words[previous]);
            let path = hook
                .expand_shell_word(word, places)
                .or_else(|| Some(word.rsplit_once([')', '}', '`'])?.1.trim_start_matches('/').into()));
            match path {
                _ if wants_script && previous.starts_with('-') && previous.ends_with('c') => {
                    commands.extend(simple_commands(word))
                }
                Some(path) if previous == "cd" => bases.push(cwd.join(path)),
                Some(path) if wants_script || is_code(&path) || (index == 0 && word.contains('/')) => {
                    named.push(path)
                }
                _ => {}
            }
            let interprets = INTERPRETERS
                .iter()
                .chain(&["source", ".", "exec", "env"])
                .any(|name| word.rsplit('/').next() == Some(name));
            wants_script = interprets
                || (wants_script && (word.starts_with('-') || word == "run" || word.contains('=')));
        }
    }
    let is_ours = |path: &PathBuf| {
        path.starts_with(&places.project)
            || hook.source.plugin.as_ref().is_some_and(|plugin| path.starts_with(&plugin.root))
    };
    let paths = bases
        .iter()
        .take(8)
        .flat_map(|base| named.iter().take(MAX_FILES).map(|path| files::normalize(&base.join(path))));
    paths.filter(|path| is_ours(path) && !path.is_dir()).collect()
}

fn simple_commands(line: &str) -> Vec<Vec<String>> {
    Script::parse(line)
        .commands
        .into_iter()
        .map(|words| words.into_iter().map(|word| word.text).collect())
        .collect()
}

fn is_code(path: &Path) -> bool {
    path.extension()
        .and_then(|extension| extension.to_str())
        .is_some_and(|extension| EXTENSIONS.contains(&extension))
}

/// Adds the code in and near `folder` whose name stands on an import line of `text`.
fn imports(text: &str, folder: &Path, found: &mut Vec<PathBuf>) {
    let is_import = |line: &&str| {
        ["import", "require", "from ", "source "].iter().any(|word| line.contains(word))
            || line.trim_start().starts_with(". ")
    };
    let lines: Vec<_> = text.lines().filter(is_import).collect();
    let names: HashSet<_> = lines
        .iter()
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)))
        .collect();
    let above = folder.parent().filter(|_| lines.iter().any(|line| line.contains("..")));
    let mut folders: Vec<_> =
        [folder].into_iter().chain(above).map(|folder| (folder.to_owned(), 0)).collect();
    while let Some((folder, depth)) = folders.pop() {
        for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            let stem = path.file_prefix().and_then(|stem| stem.to_str()).unwrap_or_default();
            let stands_for_folder = depth > 0 && matches!(stem, "__init__" | "index");
            if !(names.contains(stem) || stands_for_folder) {
                continue;
            }
            if is_code(&path) {
                found.push(path);
            } else if depth < 4 && !path.is_symlink() {
                folders.push((path, depth + 1));
            }
        }
    }
}

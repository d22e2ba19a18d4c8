//! Finding the files that are a hook's code.
//!
//! For a command this is a reading, not a trace: the scripts that its line
//! names, and the files beside them that they import or name. What those go on
//! to call is not pinned.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use cap_std::fs::OpenOptions;

use super::{Pins, UNPINNED};
use crate::config::{Body, Hook, HookKind, Places};
use crate::shell::{INTERPRETERS, Script};
use crate::{digest, files, policy, sandbox};

const EXTENSIONS: &[&str] = &[
    "sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "mts", "cts", "rb", "pl", "ps1", "wasm", "awk",
    "jq", "sed",
];
const MAX_FILES: usize = 256;
const MAX_TEXT_BYTES: u64 = 4 << 20;
const MAX_WORDS: usize = 512;
const MAX_BASES: usize = 8;

/// The digests of a hook's code, if it starts in `cwd`, and of the files `also` named.
pub(crate) fn pins(
    hook: &Hook,
    cwd: &Path,
    places: &Places,
    also: impl IntoIterator<Item = PathBuf>,
) -> Pins {
    let mut pins = Pins::new();
    let mut pending = scripts(hook, cwd, places);
    pending.extend(also);
    while let Some(path) = pending.pop() {
        let key = path.display().to_string();
        if pins.contains_key(&key) || path.symlink_metadata().is_err() {
            continue;
        }
        if pins.len() == MAX_FILES {
            pins.insert(key, format!("{UNPINNED}the hook has more than {MAX_FILES} files of code"));
            break;
        }
        let real = files::real_path(&path);
        if !is_supplied(&real, hook, places) {
            // A link to the system's interpreter, say.
            pins.insert(key, format!("a link to {}", real.display()));
            continue;
        }
        // Not under the read ceiling: only the digest is used, and only the user sees it.
        let read = files::open_real(&real, OpenOptions::new().read(true))
            .and_then(|file| files::read_limited(file, sandbox::MAX_CODE_BYTES));
        pins.insert(key, read.as_ref().map_or_else(|error| format!("{UNPINNED}{error}"), digest::sha256));
        if let (Ok(bytes), Body::Command(_)) = (&read, &hook.handler.body) {
            imports(&String::from_utf8_lossy(bytes), real.parent().unwrap_or(cwd), &mut pending);
        }
    }
    pins
}

/// Whether the project or the hook's plugin decides what is at `path`.
fn is_supplied(path: &Path, hook: &Hook, places: &Places) -> bool {
    path.starts_with(&places.project)
        || hook.source.plugin.as_ref().is_some_and(|plugin| path.starts_with(&plugin.root))
}

/// The code that a hook of the user's own has outside the project, such as in their home folder.
pub(crate) fn outside_scripts(hook: &Hook, places: &Places) -> Vec<PathBuf> {
    let is_outside = |path: &PathBuf| {
        !places.is_repository_file(path) && !places.is_repository_file(&files::real_path(path))
    };
    let mut pending = if hook.source.untrusted { Vec::new() } else { named(hook, &places.project, places) };
    let mut found = Vec::new();
    while let Some(path) = pending.pop().filter(|_| found.len() < MAX_FILES) {
        if is_outside(&path)
            && !found.contains(&path)
            && let Some(text) =
                text(files::open_ambient(&path)).filter(|text| is_code(&path) || text.starts_with("#!"))
        {
            imports(&text, files::real_path(&path).parent().unwrap_or(&path), &mut pending);
            found.push(path);
        }
    }
    found
}

/// The text of each file of a hook's code that the hook itself could read.
pub(crate) fn texts(hook: &Hook, places: &Places) -> Vec<(PathBuf, String)> {
    let paths = pins(hook, &places.project, places, [])
        .into_keys()
        .map(PathBuf::from)
        .chain(outside_scripts(hook, places));
    paths
        .filter_map(|path| text(policy::open_named_by(&hook.source, &path, places)).map(|text| (path, text)))
        .collect()
}

fn text(file: std::io::Result<std::fs::File>) -> Option<String> {
    let bytes = files::read_limited(file.ok()?, MAX_TEXT_BYTES).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The paths in the project or the plugin that a hook's own entry names as code, whether or not they exist.
pub(crate) fn scripts(hook: &Hook, cwd: &Path, places: &Places) -> Vec<PathBuf> {
    let mut paths = named(hook, cwd, places);
    paths.retain(|path| hook.handler.kind() == HookKind::Wasm || is_supplied(path, hook, places));
    paths
}

fn named(hook: &Hook, cwd: &Path, places: &Places) -> Vec<PathBuf> {
    let mut commands: VecDeque<_> = match &hook.handler.body {
        Body::Wasm(wasm) => return vec![hook.component_path(&wasm.component, &places.project)],
        Body::Command(command) => match &command.args {
            Some(args) => [[&command.command].into_iter().chain(args).cloned().collect()].into(),
            None => {
                // In `bash < x.sh`, the script is no word of the command.
                let inputs =
                    command.command.split('<').skip(1).filter_map(|rest| shlex::Shlex::new(rest).next());
                simple_commands(&command.command)
                    .into_iter()
                    .chain(inputs.map(|input| vec![String::new(), input]))
                    .collect()
            }
        },
        _ => return Vec::new(),
    };
    let mut bases = vec![cwd.to_owned(), places.project.clone()];
    let mut named = Vec::new();
    for _ in 0..MAX_WORDS {
        let Some(words) = commands.pop_front() else { break };
        let mut wants_script = false;
        for (index, word) in words.iter().enumerate().take(MAX_WORDS) {
            let previous = index.checked_sub(1).map_or("", |previous| &words[previous]);
            let path = hook
                .expand_shell_word(word, places)
                .or_else(|| Some(word.rsplit_once([')', '}', '`'])?.1.trim_start_matches('/').into()));
            let is_inline = wants_script && previous.starts_with('-') && previous.ends_with('c');
            // Options may take values, so the script is the first word that could be one.
            let is_script = path
                .as_ref()
                .is_some_and(|path| is_code(path) || bases.iter().any(|base| base.join(path).is_file()));
            match path {
                _ if is_inline => commands.extend(simple_commands(word)),
                Some(path) if previous == "cd" && bases.len() < MAX_BASES => bases.push(cwd.join(path)),
                Some(path) if wants_script || is_code(&path) || (index == 0 && word.contains('/')) => {
                    named.push(path)
                }
                _ => {}
            }
            let interprets = INTERPRETERS
                .iter()
                .chain(&["source", ".", "exec", "env"])
                .any(|name| word.rsplit('/').next() == Some(name));
            wants_script = interprets || (wants_script && !is_inline && !is_script);
        }
    }
    let paths = bases.iter().flat_map(|base| named.iter().map(|path| files::normalize(&base.join(path))));
    paths.filter(|path| !path.is_dir()).collect()
}

fn simple_commands(line: &str) -> VecDeque<Vec<String>> {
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

/// Adds the code in and near `folder` whose name stands on an import line of `text`, or anywhere with its extension.
fn imports(text: &str, folder: &Path, found: &mut Vec<PathBuf>) {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c))
        .filter(|word| is_code(Path::new(word)));
    for word in HashSet::<_>::from_iter(words.take(MAX_WORDS)) {
        // The start of the path may be a variable's name, or lead to this very folder.
        let endings =
            [word].into_iter().chain(word.match_indices('/').map(|(at, _)| &word[at + 1..])).take(MAX_BASES);
        let mut paths = endings
            .filter(|ending| !ending.starts_with('/'))
            .map(|ending| files::normalize(&folder.join(ending)));
        found.extend(paths.find(|path| path.is_file()));
    }

    let mut continued = false;
    let is_import = |line: &&str| {
        let starts = ["import", "require", "from ", "source ", " . "].iter().any(|word| line.contains(word))
            || line.trim_start().starts_with(". ");
        let counts = starts || continued;
        continued =
            counts && (line.ends_with('\\') || ((continued || line.contains('(')) && !line.contains(')')));
        counts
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
            if is_code(&path) || (path.extension().is_none() && path.is_file()) {
                found.push(path);
            } else if depth < 4 && !path.is_symlink() {
                folders.push((path, depth + 1));
            }
        }
    }
}

//! The code that a script's imports lead to.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::finds::{Finds, Lead};
use crate::files;

const EXTENSIONS: &[&str] = &["sh", "bash", "zsh", "py", "rb", "pl", "ps1", "wasm", "awk", "jq", "sed"];
pub(super) const JAVASCRIPT: &[&str] = &["js", "mjs", "cjs", "ts", "mts", "cts"];
const MAX_WORDS: usize = 512;

/// The names of Python's own modules, which import one another without a script's say.
const PYTHON_LIBRARY: &str = include_str!("python-library.txt");

pub(super) fn is_code(path: &Path) -> bool {
    let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    EXTENSIONS.contains(&extension) || JAVASCRIPT.contains(&extension)
}

/// A path, and what follows each `/` in it: its start may be a variable's name, or lead to the folder that it is read from.
pub(super) fn endings(word: &str) -> impl Iterator<Item = &str> {
    let rest = word.match_indices('/').map(|(at, _)| &word[at + 1..]);
    [word].into_iter().chain(rest).take(8).filter(|ending| !ending.starts_with('/'))
}

/// Adds the code in and near `folder` whose name stands on an import line of `text`, or anywhere with its extension.
pub(super) fn by_name(text: &str, folder: &Path, lead: Lead, finds: &mut Finds) {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c));
    let words = words.filter(|word| is_code(Path::new(word)));
    for word in HashSet::<_>::from_iter(words.take(MAX_WORDS)) {
        let mut paths = endings(word).map(|ending| files::normalize(&folder.join(ending)));
        finds.add_any(paths.find(|path| path.is_file()), lead);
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
        for path in finds.list(&folder) {
            let stem = path.file_prefix().and_then(|stem| stem.to_str()).unwrap_or_default();
            let stands_for_folder = depth > 0 && matches!(stem, "__init__" | "index");
            if !(names.contains(stem) || stands_for_folder) {
                continue;
            }
            if is_code(&path) || (path.extension().is_none() && path.is_file()) {
                finds.add(path, lead);
            } else if depth < 4 && !path.is_symlink() {
                folders.push((path, depth + 1));
            }
        }
    }
}

/// Adds what Python would load from `folder`, the first place where it looks: the modules that
/// `text` imports, and any that has the name of one of its own.
pub(super) fn python(text: &str, folder: &Path, finds: &mut Finds) {
    let imported = python_imports(text);
    if imported.is_empty() {
        return;
    }
    let mut packages = BTreeSet::from_iter(imported.iter().filter_map(|name| name.split('.').next()));
    packages.retain(|name| !name.is_empty() && !is_library(name));

    let mut modules = Vec::new();
    for path in finds.list(folder) {
        let Some(files) = python_module(&path, finds) else { continue };
        let name = path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
        if is_library(&name) || imported.iter().any(|dotted| dotted.split('.').next() == Some(&name)) {
            finds.add_any(files, Lead::Inferred);
            packages.remove(&*name);
        }
        modules.push(path);
    }
    imported.iter().for_each(|dotted| python_path(dotted, folder, Lead::Inferred, finds));
    if packages.iter().any(|name| !folder.join(name).is_dir()) {
        finds.beside.extend(modules);
    }
}

/// Adds the module of this dotted name, and the packages on the way to it.
pub(super) fn python_path(dotted: &str, folder: &Path, lead: Lead, finds: &mut Finds) {
    let mut path = folder.to_owned();
    for part in dotted.split('.').filter(|part| !part.is_empty()) {
        path.push(part);
        finds.add_any([path.with_extension("py"), path.join("__init__.py")], lead);
    }
}

pub(super) fn is_library(dotted: &str) -> bool {
    PYTHON_LIBRARY.split_ascii_whitespace().any(|known| dotted.split('.').next() == Some(known))
}

/// The files that Python runs if it imports what is at `path`. `None` if that is no module.
fn python_module(path: &Path, finds: &mut Finds) -> Option<Vec<PathBuf>> {
    let is_module = |path: &Path| {
        path.extension().is_some_and(|extension| matches!(extension.to_str(), Some("py" | "pyc" | "so")))
    };
    if is_module(path) {
        return Some(vec![path.to_owned()]);
    }
    let mut files = if path.extension().is_none() && path.is_dir() { finds.list(path) } else { Vec::new() };
    files.retain(|file| is_module(file) && file.file_prefix().is_some_and(|name| name == "__init__"));
    (!files.is_empty()).then_some(files)
}

/// The dotted names in each `import a.b, c` and `from a import b`.
fn python_imports(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for statement in text.split(['\n', ';', ':', '"', '\'']) {
        let Some((before, list)) = statement.split_once("import ") else { continue };
        let package = match before.split_whitespace().collect::<Vec<_>>()[..] {
            [] => String::new(),
            ["from", package] => format!("{package}."),
            _ => continue,
        };
        let items =
            list.split(',').filter_map(|item| item.trim_start_matches(['(', ' ']).split_whitespace().next());
        names.extend(
            items
                .chain(["__init__"].into_iter().filter(|_| !package.is_empty()))
                .map(|item| format!("{package}{item}")),
        );
    }
    names.truncate(MAX_WORDS);
    names
}

/// Adds what Node would load for each string on an import line of `text`. Of a package, that
/// is its manifest and its entry point, in whichever `node_modules` has it.
pub(super) fn javascript(text: &str, folder: &Path, finds: &mut Finds) {
    let mut specifiers = BTreeSet::new();
    for keyword in ["require(", "import(", "import ", "from "] {
        let quoted =
            text.split(keyword).skip(1).filter_map(|rest| rest.trim_start().strip_prefix(['"', '\'', '`']));
        specifiers.extend(quoted.filter_map(|rest| rest.split(['"', '\'', '`']).next()).take(MAX_WORDS));
    }
    for specifier in specifiers {
        if specifier.starts_with('.') {
            javascript_module(&folder.join(specifier), Lead::Inferred, finds);
        } else if !specifier.is_empty() && !specifier.starts_with('/') {
            for above in folder.ancestors() {
                javascript_module(&above.join("node_modules").join(specifier), Lead::Manifest, finds);
            }
        }
    }
}

fn javascript_module(path: &Path, lead: Lead, finds: &mut Finds) {
    let manifest = path.join("package.json");
    let bytes = files::read_ambient(&manifest, 1 << 20).unwrap_or_default();
    let main = serde_json::from_slice::<serde_json::Value>(&bytes).ok();
    let main = main.and_then(|manifest| Some(path.join(manifest["main"].as_str()?)));
    for start in [path.to_owned(), path.join("index")].into_iter().chain(main) {
        let completed =
            JAVASCRIPT.iter().chain(&["node"]).map(|extension| start.with_added_extension(extension));
        finds.add_any(completed.chain(is_code(&start).then(|| start.clone())), lead);
    }
    finds.add_any([manifest], Lead::Manifest);
}

//! The code that a command line, or a shell script, leads to.

use std::collections::{BTreeSet, VecDeque};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Search;
use super::finds::{Finds, Lead};
use super::imports::{self, is_code};
use crate::bash::{INTERPRETERS, Script};
use crate::config::Body;
use crate::{files, text};

const MAX_WORDS: usize = 512;
const MAX_BASES: usize = 8;

/// The tools that run what a file in the working directory tells them to.
const MANIFESTS: &[(&[&str], &[&str])] = &[
    (&["npm", "pnpm", "yarn"], &["package.json"]),
    (&["make"], &["GNUmakefile", "makefile", "Makefile"]),
    (&["just"], &["justfile", "Justfile", ".justfile"]),
];

type Commands = VecDeque<Vec<String>>;

impl Search<'_> {
    /// What the hook's own entry leads to.
    pub(super) fn entry(&self) -> Finds {
        let mut finds = Finds::default();
        match &self.hook.handler.body {
            Body::Wasm(wasm) => {
                finds.add(self.hook.component_path(&wasm.component, &self.places.project), Lead::Named)
            }
            Body::Command(command) => {
                match &command.args {
                    Some(args) => {
                        let words = [&command.command].into_iter().chain(args).cloned().collect();
                        self.commands([words].into(), &[], None, &mut finds);
                    }
                    None => self.shell(&command.command, None, &mut finds),
                }
                self.programs(&self.hook.handler.summary(), None, &mut finds);
            }
            _ => {}
        }
        finds
    }

    /// Reads the entry's line or, with its `folder`, a shell script.
    pub(super) fn shell(&self, text: &str, folder: Option<&Path>, finds: &mut Finds) {
        // In `bash < x.sh`, the script is no word of the command.
        let inputs = text.split('<').skip(1).filter_map(|rest| shlex::Shlex::new(rest).next());
        let mut commands = simple_commands(text, folder);
        commands.extend(inputs.map(|input| vec![String::new(), input]));
        self.commands(commands, &self.search_paths(text, folder), folder, finds);
        if text.contains("<<") && text.contains("python") {
            imports::python(text, self.cwd, finds);
        }
    }

    fn commands(
        &self,
        mut commands: Commands,
        searched: &[PathBuf],
        folder: Option<&Path>,
        finds: &mut Finds,
    ) {
        let mut bases = self.bases(folder);
        let mut scripts = Vec::new();
        for _ in 0..MAX_WORDS {
            let Some(words) = commands.pop_front() else { break };
            let mut wants_script = false;
            for (index, word) in words.iter().enumerate().take(MAX_WORDS) {
                let previous = index.checked_sub(1).map_or("", |previous| &words[previous]);
                let path = self.path_in(word);
                let is_inline = wants_script && previous.starts_with('-') && previous.ends_with('c');
                // Options may take values, so the script is the first word that could be one.
                let is_script = path
                    .as_ref()
                    .is_some_and(|path| is_code(path) || bases.iter().any(|base| base.join(path).is_file()));
                // A script names many files that it only looks at. A line that does is rare.
                let looks_like_code = folder.is_none() && path.as_deref().is_some_and(is_code);
                match path {
                    _ if is_inline => commands.extend(simple_commands(word, folder)),
                    Some(path) if previous == "cd" && bases.len() < MAX_BASES => {
                        bases.push(self.cwd.join(path))
                    }
                    Some(path) if wants_script || looks_like_code || (index == 0 && word.contains('/')) => {
                        let only_checks =
                            || words[..index].iter().any(|word| ["-m", "-n", "--check"].contains(&&**word));
                        scripts.push((
                            path,
                            self.lead_to(word, folder),
                            index == 0 || (wants_script && !only_checks()),
                        ))
                    }
                    _ => {}
                }
                let program = word.rsplit('/').next().unwrap_or_default();
                bases.iter().chain(searched).for_each(|base| tool(program, &words[index + 1..], base, finds));
                let interprets =
                    INTERPRETERS.contains(&program) || ["source", ".", "exec", "env"].contains(&program);
                wants_script = interprets || (wants_script && !is_inline && !is_script);
            }
        }
        for (path, lead, is_started) in scripts {
            let paths = bases.iter().map(|base| files::normalize(&base.join(&path)));
            for path in paths.filter(|path| !path.is_dir()) {
                finds.started.extend(is_started.then(|| path.clone()));
                finds.add(path, lead);
            }
        }
    }

    /// Where a variable that is not known starts the path, it is a guess that the project holds it.
    fn lead_to(&self, word: &str, folder: Option<&Path>) -> Lead {
        let is_spelt_out =
            word.contains([')', '}', '`']) || self.hook.expand_shell_word(word, self.places).is_some();
        if folder.is_none() && is_spelt_out { Lead::Named } else { Lead::Inferred }
    }

    /// Adds each program of the project's that `text` names in any way: behind `xargs`, in a variable,
    /// in a call from Python, by a glob, or by its bare name in a folder that the text puts on a `PATH`.
    pub(super) fn programs(&self, text: &str, folder: Option<&Path>, finds: &mut Finds) {
        let on_a_path = self.search_paths(text, folder);
        on_a_path.iter().for_each(|folder| imports::python(text, folder, finds));
        let bases = &[self.bases(folder), on_a_path.clone()].concat();

        let words: BTreeSet<_> = text.split(|c: char| !c.is_alphanumeric() && !"_-./*".contains(c)).collect();
        // Each word costs a look at the disk, and a bundled script has thousands.
        let (paths, names): (Vec<_>, Vec<_>) = words.into_iter().partition(|word| word.contains('/'));
        for name in names.iter().filter(|_| !on_a_path.is_empty()).take(8 * MAX_WORDS) {
            finds.add_any(
                on_a_path.iter().map(|base| base.join(name)).filter(|path| is_program(path)),
                Lead::Inferred,
            );
        }
        for word in paths.into_iter().take(MAX_WORDS) {
            for path in
                imports::endings(word).flat_map(|ending| bases.iter().map(move |base| base.join(ending)))
            {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if !name.contains('*') {
                    finds.add_any(is_program(&path).then(|| path.clone()), Lead::Inferred);
                } else if name.ends_with("sh") {
                    let mut scripts = finds.list(&path.with_file_name(""));
                    scripts.retain(|script| {
                        text::wildcard(&name, &script.file_name().unwrap_or_default().to_string_lossy())
                    });
                    finds.add_any(scripts, Lead::Inferred);
                }
            }
        }
    }

    /// The project's folders that `text` puts on `PATH`, `PYTHONPATH` and their like.
    fn search_paths(&self, text: &str, folder: Option<&Path>) -> Vec<PathBuf> {
        let lists = text.split("PATH=").skip(1).filter_map(|rest| rest.split_whitespace().next());
        let mut folders = Vec::new();
        for entry in lists.flat_map(|list| list.split(':')).take(MAX_BASES) {
            let Some(path) = self.path_in(&entry.replace(['"', '\''], "")) else { continue };
            folders.extend(
                self.bases(folder)
                    .iter()
                    .map(|base| base.join(&path))
                    .filter(|folder| self.is_supplied(folder)),
            );
        }
        folders
    }

    /// The folders that a relative path may start from.
    fn bases(&self, folder: Option<&Path>) -> Vec<PathBuf> {
        let mut bases = vec![self.cwd.to_owned(), self.places.project.clone()];
        bases.extend(folder.map(Path::to_owned));
        bases.dedup();
        bases
    }

    /// The path that a word stands for. Of one that starts with something unknown, the rest.
    fn path_in(&self, word: &str) -> Option<PathBuf> {
        self.hook.expand_shell_word(word, self.places).or_else(|| {
            let (_, rest) = word.rsplit_once([')', '}', '`']).or_else(|| word.split_once('/'))?;
            Some(rest.trim_start_matches('/').into())
        })
    }
}

/// Adds what a tool would find for itself in the working directory `cwd`.
fn tool(program: &str, args: &[String], cwd: &Path, finds: &mut Finds) {
    let value_of =
        |flags: &[&str]| args.windows(2).find(|pair| flags.contains(&&*pair[0])).map(|pair| &pair[1]);
    if program.starts_with("python") {
        if let Some(module) = value_of(&["-m"]) {
            let lead = if imports::is_library(module) { Lead::Inferred } else { Lead::Module };
            imports::python_path(&format!("{module}.__main__"), cwd, lead, finds);
            imports::python(&format!("import {module}"), cwd, finds);
        }
        value_of(&["-c"]).inspect(|text| imports::python(text, cwd, finds));
    } else if matches!(program, "node" | "bun") {
        value_of(&["-e", "-p", "--eval", "--print"]).inspect(|text| imports::javascript(text, cwd, finds));
    } else if matches!(program, "npx" | "bunx") {
        let name = args.iter().find(|arg| !arg.starts_with('-'));
        finds.add_any(name.map(|name| cwd.join("node_modules/.bin").join(name)), Lead::Manifest);
    } else if let Some((_, names)) = MANIFESTS.iter().find(|(tools, _)| tools.contains(&program)) {
        finds.add_any(names.iter().map(|name| cwd.join(name)), Lead::Manifest);
    }
}

pub(super) fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// Where the grammar is lost, it may drop commands that bash runs, so the entry's line is also cut up
/// plainly. A script, which has a `folder`, is searched for names in any case.
fn simple_commands(line: &str, folder: Option<&Path>) -> Commands {
    let Script { commands, opaque } = Script::parse(line);
    let pieces = line.split(['\n', ';', '&', '|']).filter(|_| opaque && folder.is_none());
    let guessed = pieces.map(|piece| Vec::from_iter(shlex::Shlex::new(piece))).take(MAX_WORDS / 2);
    guessed
        .chain(commands.into_iter().map(|words| words.into_iter().map(|word| word.text).collect()))
        .collect()
}

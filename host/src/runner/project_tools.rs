//! Read, Grep and Glob for `agent` hooks. They see the project through one
//! `cap_std` handle, so neither `..` nor a link leads out of it.

use std::fmt::Write;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use cap_fs_ext::OpenOptionsSyncExt;
use cap_std::fs::{Dir, OpenOptions};
use globset::{GlobBuilder, GlobMatcher};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::model::{ToolResult, ToolSpec, ToolUse};
use hookcell_core::{files, text};

const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_RESULT_BYTES: usize = 48 << 10;
const MAX_LINE_CHARS: usize = 1000;

pub(super) fn specs() -> Vec<ToolSpec> {
    let (string, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let spec = |name: &str, description: &str, required: &str, properties: Value| ToolSpec {
        name: name.to_owned(),
        description: description.to_owned(),
        input_schema: json!({"type": "object", "properties": properties, "required": [required]}),
    };
    vec![
        spec(
            "Read",
            "Reads a project file, `limit` lines from line `offset` on.",
            "file_path",
            json!({"file_path": string, "offset": number, "limit": number}),
        ),
        spec(
            "Grep",
            "Finds the lines that match a regex, below `path`, in files that match `glob`.",
            "pattern",
            json!({"pattern": string, "path": string, "glob": string}),
        ),
        spec(
            "Glob",
            "Lists the files below `path` that match a glob, such as `**/*.rs`.",
            "pattern",
            json!({"pattern": string, "path": string}),
        ),
    ]
}

pub(super) struct ProjectTools {
    root: PathBuf,
    dir: Dir,
    /// Set when the hook has timed out, which a blocking task does not notice by itself.
    cancelled: CancellationToken,
}

impl ProjectTools {
    pub async fn run_all(project: &Path, uses: Vec<ToolUse>) -> Result<Vec<ToolResult>, String> {
        let dir =
            files::open_real_dir(project).map_err(|error| format!("cannot open the project: {error}"))?;
        let tools = Self { root: project.to_owned(), dir, cancelled: CancellationToken::new() };
        let _cancel_on_drop = tools.cancelled.clone().drop_guard();
        let results =
            tokio::task::spawn_blocking(move || uses.into_iter().map(|call| tools.run(call)).collect());
        results.await.map_err(|error| error.to_string())
    }

    fn run(&self, call: ToolUse) -> ToolResult {
        let mut found = String::new();
        let result = match call.name.as_str() {
            "Read" => self.read(&call.input, &mut found),
            "Grep" => self.grep(&call.input, &mut found),
            "Glob" => self.glob(&call.input, &mut found),
            _ => Err(io::Error::other("there is no such tool; use Read, Grep or Glob")),
        };
        let content = match &result {
            Err(error) => error.to_string(),
            Ok(()) if found.is_empty() => "(nothing)".to_owned(),
            Ok(()) => found,
        };
        ToolResult { id: call.id, content, is_error: result.is_err() }
    }

    fn read(&self, input: &Value, found: &mut String) -> io::Result<()> {
        let text = self.contents(&self.inside(required(input, "file_path")?)?)?;
        let count = |key: &str| input[key].as_u64().map(|number| number as usize);
        let lines = (1..).zip(text.lines()).skip(count("offset").unwrap_or(1).saturating_sub(1));
        let _ = lines
            .take(count("limit").unwrap_or(usize::MAX))
            .try_for_each(|(number, line): (u64, _)| add(found, &format!("{number}\t{line}")));
        Ok(())
    }

    fn grep(&self, input: &Value, found: &mut String) -> io::Result<()> {
        let regex = regex::Regex::new(required(input, "pattern")?).map_err(io::Error::other)?;
        let filter = input["glob"].as_str().map(|pattern| glob(&format!("**/{pattern}"))).transpose()?;
        self.walk(input, |path, _| {
            let text = filter
                .as_ref()
                .is_none_or(|glob| glob.is_match(path))
                .then(|| self.contents(path).ok())
                .flatten();
            let lines =
                text.iter().filter(|text| !text.contains('\0')).flat_map(|text| (1_u64..).zip(text.lines()));
            lines
                .filter(|(_, line)| regex.is_match(line))
                .try_for_each(|(number, line)| add(found, &format!("{}:{number}:{line}", path.display())))
        })
    }

    fn glob(&self, input: &Value, found: &mut String) -> io::Result<()> {
        let glob = glob(required(input, "pattern")?)?;
        self.walk(input, |path, below| match glob.is_match(below) || glob.is_match(self.root.join(path)) {
            true => add(found, &path.to_string_lossy()),
            false => ControlFlow::Continue(()),
        })
    }

    /// Visits the files at or below the input's `path` in order, less those that git
    /// ignores. Each comes with its path from the project and from that folder.
    fn walk(&self, input: &Value, mut visit: impl FnMut(&Path, &Path) -> ControlFlow<()>) -> io::Result<()> {
        let start = self.inside(input["path"].as_str().unwrap_or("."))?;
        let ignored = self.ignored();
        let mut pending = vec![(start.clone(), self.dir.metadata(Path::new(".").join(&start))?.is_dir())];
        while let Some((path, is_dir)) = pending.pop().filter(|_| !self.cancelled.is_cancelled()) {
            if is_dir {
                let entries = self.dir.read_dir(Path::new(".").join(&path)).into_iter().flatten().flatten();
                let mut children: Vec<_> = entries
                    .filter_map(|entry| {
                        Some((path.join(entry.file_name()), entry.file_type().ok()?.is_dir()))
                    })
                    .collect();
                children.retain(|(path, is_dir)| {
                    !path.ends_with(".git") && !ignored.matched(path, *is_dir).is_ignore()
                });
                children.sort_by(|a, b| b.cmp(a));
                pending.extend(children);
            } else if visit(&path, path.strip_prefix(&start).unwrap_or(&path)).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn ignored(&self) -> Gitignore {
        let mut builder = GitignoreBuilder::new("");
        for line in self.contents(Path::new(".gitignore")).unwrap_or_default().lines() {
            // Git, too, passes over a line that it cannot read.
            let _ = builder.add_line(None, line);
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }

    /// This only translates the path. It is `dir` that confines it.
    fn inside(&self, path: &str) -> io::Result<PathBuf> {
        let path = files::real_path(&self.root.join(path));
        path.strip_prefix(&self.root)
            .map(Path::to_owned)
            .map_err(|_| io::Error::other("that path is outside the project"))
    }

    fn contents(&self, path: &Path) -> io::Result<String> {
        let file = self.dir.open_with(path, OpenOptions::new().read(true).nonblock(true))?;
        Ok(String::from_utf8_lossy(&files::read_limited(file.into_std(), MAX_FILE_BYTES)?).into_owned())
    }
}

fn required<'a>(input: &'a Value, key: &str) -> io::Result<&'a str> {
    input[key].as_str().ok_or_else(|| io::Error::other(format!("`{key}` must be a string")))
}

fn glob(pattern: &str) -> io::Result<GlobMatcher> {
    Ok(GlobBuilder::new(pattern).literal_separator(true).build().map_err(io::Error::other)?.compile_matcher())
}

fn add(found: &mut String, line: &str) -> ControlFlow<()> {
    if found.len() > MAX_RESULT_BYTES {
        found.push_str("(there is more; ask for less)");
        return ControlFlow::Break(());
    }
    let _ = writeln!(found, "{}", text::prefix(line, MAX_LINE_CHARS));
    ControlFlow::Continue(())
}

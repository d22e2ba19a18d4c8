//! Answers "is this program installed?".

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};

use crate::{system, utilities};

/// The host's answers so far, by name.
static ANSWERS: Mutex<BTreeMap<String, Option<String>>> = Mutex::new(BTreeMap::new());

/// Where the program `name` is. Asking the host is what gets a withheld one reported.
pub fn find(name: &str) -> Option<String> {
    if utilities::is_offered(name) || utilities::is_shell(name) {
        return Some(format!("/usr/bin/{name}"));
    }
    ANSWERS.lock().unwrap().entry(name.into()).or_insert_with(|| system::which(name)).clone()
}

/// Whether a folder on `PATH` is one of the project's own, which a script has put there.
pub fn is_projects(folder: &Path) -> bool {
    folder.ends_with(".bin") || folder.to_string_lossy().contains("env/bin")
}

pub fn is_executable(path: &Path) -> bool {
    system::mode(&path.to_string_lossy()).is_some_and(|mode| mode & 0o111 != 0)
}

/// Whether `path`, which has a slash and so needs no search, can be run.
pub fn is_runnable(path: &str, cwd: impl AsRef<Path>) -> bool {
    let absolute = bashkit::normalize_path(&cwd.as_ref().join(path));
    is_program(path) || is_executable(&absolute) || system::which(&absolute.to_string_lossy()).is_some()
}

/// Whether a lookup gives `path`, so that `[ -x "$(command -v jq)" ]` must hold.
pub fn is_program(path: &str) -> bool {
    utilities::at(path).is_some() || ANSWERS.lock().unwrap().values().flatten().any(|found| found == path)
}

/// The `which` utility.
pub struct Which;

#[async_trait]
impl Builtin for Which {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let paths: Vec<_> = names(&ctx).map(|name| locate(name, &ctx)).collect();
        let found: String = paths.iter().flatten().map(|path| format!("{path}\n")).collect();
        Ok(ExecResult::with_code(found, i32::from(paths.is_empty() || paths.contains(&None))))
    }
}

/// The `hash` builtin, which here has nothing to remember.
pub struct Hash;

#[async_trait]
impl Builtin for Hash {
    async fn execute(&self, ctx: BuiltinContext<'_>) -> Result<ExecResult> {
        let missing = names(&ctx).filter(|name| locate(name, &ctx).is_none());
        let errors: String = missing.map(|name| format!("bash: hash: {name}: not found\n")).collect();
        let code = i32::from(!errors.is_empty());
        Ok(ExecResult::err(errors, code))
    }
}

fn locate(name: &str, ctx: &BuiltinContext<'_>) -> Option<String> {
    if name.contains('/') {
        return is_runnable(name, &ctx.cwd).then(|| name.into());
    }
    let folders = ctx.env.get("PATH").into_iter().flat_map(|path| path.split(':')).map(Path::new);
    let mut own = folders.filter(|folder| is_projects(folder)).map(|folder| ctx.cwd.join(folder).join(name));
    own.find(|path| is_executable(path)).map(|path| path.display().to_string()).or_else(|| find(name))
}

fn names<'a>(ctx: &BuiltinContext<'a>) -> impl Iterator<Item = &'a str> {
    ctx.args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-'))
}

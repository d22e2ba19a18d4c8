//! `hookcell test`: each case in a project of its own, in the real sandbox.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Folders, Severity, Trust};
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::build;
use super::cases::{self, Case};
use crate::agents::Agent;
use crate::cli::style::{BAD, DIM, GOOD};
use crate::cli::tools;
use crate::{edit, standalone};

const HOOKS_FILES: [&str; 3] = ["hooks.json", ".hookcell/hooks.json", ".claude/settings.json"];

#[derive(clap::Args)]
#[command(after_help = r#"A case, in {"cases": [...]}:
  {"name": "lock files are left alone",
   "event": {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "${PROJECT}/a.lock"}},
   "files": {"a.lock": ""},
   "expect": {"decision": "deny", "reason": {"contains": "generated"}}}

Examples:
  hookcell test
  hookcell test --as gemini
  hookcell test push --cases more.json"#)]
pub struct Args {
    /// Run only the cases whose names contain this
    filter: Option<String>,

    /// The cases
    #[arg(long, value_name = "FILE", default_value = "cases.json")]
    cases: PathBuf,

    /// The hooks [default: hooks.json, else .hookcell/hooks.json, else .claude/settings.json]
    #[arg(long, value_name = "FILE")]
    hooks: Option<PathBuf>,

    /// Do not build a hook whose sources have changed
    #[arg(long)]
    no_build: bool,

    /// Send each event as this agent would, and judge what it can be told
    #[arg(long = "as", value_name = "AGENT", default_value = "claude", value_parser = crate::cli::project::agent())]
    agent: &'static dyn Agent,
}

struct Suite {
    settings: Value,
    /// Scripts are found through the project, so each case gets a copy of the working directory.
    has_scripts: bool,
    folders: Folders,
}

struct Verdict {
    time: Duration,
    differences: Vec<String>,
    warnings: Vec<String>,
}

pub fn run(args: Args) -> Result<u8> {
    ensure!(
        args.cases.exists(),
        "there is no {}; `hookcell test --help` shows what goes in it",
        args.cases.display()
    );
    let mut cases = cases::read(&args.cases)?;
    cases.retain(|case| args.filter.as_ref().is_none_or(|filter| case.name.contains(filter)));
    ensure!(!cases.is_empty(), "no case has such a name");
    let hooks = args.hooks.or_else(|| HOOKS_FILES.iter().map(PathBuf::from).find(|path| path.exists()));
    let hooks = hooks.context("there is no hooks.json here; pass --hooks FILE")?;
    if !args.no_build && hooks == Path::new(HOOKS_FILES[0]) && names_a_component(&hooks)? {
        build::if_stale()?;
    }
    let suite = Suite::new(&hooks)?;

    let (runtime, mut out, mut failed) = (crate::standalone::runtime()?, anstream::stdout().lock(), 0);
    for case in &cases {
        let name = case.name.replace(char::is_control, "?");
        let Verdict { time, differences, warnings } =
            runtime.block_on(suite.run(case, args.agent)).with_context(|| format!("the case {name:?}"))?;
        let (style, word) = if differences.is_empty() { (GOOD, "ok") } else { (BAD, "FAILED") };
        writeln!(out, "{style}{word:>6}{style:#} {name} {DIM}({time:.1?}){DIM:#}")?;
        differences
            .iter()
            .chain(&warnings)
            .flat_map(|text| text.lines())
            .try_for_each(|line| writeln!(out, "       {line}"))?;
        failed += usize::from(!differences.is_empty());
    }
    writeln!(out, "\n{} passed, {failed} failed", cases.len() - failed)?;
    Ok(u8::from(failed > 0))
}

fn names_a_component(hooks: &Path) -> Result<bool> {
    let is_beside = |path: &str| !path.contains('/');
    Ok(edit::handlers(&mut edit::read_json(hooks)?)
        .any(|hook| hook["component"].as_str().is_some_and(is_beside)))
}

impl Suite {
    fn new(path: &Path) -> Result<Self> {
        let mut settings: Value = edit::read_json(path)?;
        let (folder, mut has_scripts) = (std::path::absolute(path)?.with_file_name(""), false);
        ensure!(edit::handlers(&mut settings).next().is_some(), "{} has no hooks", path.display());
        for hook in edit::handlers(&mut settings) {
            match (hook["type"].as_str(), hook["component"].as_str()) {
                (Some("command"), _) => (hook["sandbox"], has_scripts) = (true.into(), true),
                (Some("wasm"), Some(component)) => {
                    let file = folder.join(
                        component
                            .replace("${CLAUDE_PROJECT_DIR}", &std::env::current_dir()?.to_string_lossy()),
                    );
                    ensure!(file.exists(), "there is no {component:?} yet; run `hookcell build`");
                    hook["component"] = file.to_str().context("the folder's name is not UTF-8")?.into();
                }
                _ => bail!(
                    "{}: only `wasm` and `command` hooks run in the sandbox; pass --hooks with a file of those",
                    path.display()
                ),
            }
        }
        Ok(Self { settings, has_scripts, folders: standalone::without_project()?.folders() })
    }

    async fn run(&self, case: &Case, agent: &'static dyn Agent) -> Result<Verdict> {
        let scratch = tempfile::tempdir()?;
        let [project, data] = ["project", "data"].map(|name| scratch.path().join(name));
        fs::create_dir(&project)?;
        if self.has_scripts {
            copy_sources(&project)?;
        }
        case.files
            .iter()
            .try_for_each(|(path, text)| tools::write_if_changed(&project.join(path), text.as_bytes()))?;
        // The hook's state starts empty and is thrown away. Only the interpreters are shared.
        fs::create_dir_all(data.join("hookcell"))?;
        if let Some(runtimes) = self.folders.data.as_ref().map(|data| data.join("runtimes")) {
            fs::create_dir_all(&runtimes)?;
            std::os::unix::fs::symlink(runtimes, data.join("hookcell/runtimes"))?;
        }

        let inherited = std::env::vars_os()
            .filter(|(name, _)| ["PATH", "HOME", "XDG_CACHE_HOME"].iter().any(|kept| name == kept));
        let env = inherited
            .chain(case.env.iter().map(|(name, value)| (name.into(), value.into())))
            .chain([("XDG_DATA_HOME".into(), data.into())]);
        let host = standalone::builder(&project, Trust::Trusted)
            .discover(false)
            .env(env)
            .settings(self.settings.clone())
            .build()?;
        // This also compiles, so that the time below is the hook's own.
        if let Some(error) =
            host.check().await.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error)
        {
            bail!("{}", error.message);
        }
        let (_, parts) = agent.imitate(case.event(host.project())?, host.places())?;
        let outcome = host.dispatch_parts(parts).await;
        let unmatched = outcome.hooks().is_empty().then(|| "no hook matched this event".to_owned());
        Ok(Verdict {
            time: outcome.hooks().iter().map(|hook| hook.duration).max().unwrap_or_default(),
            differences: case.differences(&json!(outcome), host.project()),
            warnings: outcome.warnings().iter().cloned().chain(unmatched).collect(),
        })
    }
}

/// Copies the working directory, less what git ignores.
fn copy_sources(project: &Path) -> Result<()> {
    let mut walk = ignore::WalkBuilder::new(".");
    walk.hidden(false)
        .parents(false)
        .git_global(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git");
    for entry in walk.build() {
        let entry = entry?;
        let copy = project.join(entry.path());
        match entry.file_type() {
            Some(kind) if kind.is_dir() => fs::create_dir_all(copy)?,
            Some(kind) if kind.is_symlink() => std::os::unix::fs::symlink(entry.path().read_link()?, copy)?,
            Some(kind) if kind.is_file() => drop(fs::copy(entry.path(), copy)?),
            _ => {}
        }
    }
    Ok(())
}

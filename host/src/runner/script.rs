//! The `command` kind, run in the sandbox.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use hookcell_core::config::{CommandHook, Shell};
use hookcell_core::grant::variables::{FIXED_VARIABLES, is_withheld};
use hookcell_core::grant::{Grant, Remedy};
use hookcell_core::protocol::Quirks;
use hookcell_core::run::{End, Run};
use hookcell_core::trust::code::Search;
use hookcell_core::{digest, files, lint};
use hookcell_sandbox::interpreter::{self, INSTALL, Runtime};
use hookcell_sandbox::{Cell, Launch, Program};
use tempfile::NamedTempFile;
use tokio::time::timeout_at;

use super::command::{ENV_FILE, read_exports};
use super::{Job, cell, contained};
use crate::predict::Needs;

/// Its scripts are read when it runs.
pub(crate) async fn load(job: &Job, command: &CommandHook, grant: &Grant) -> Result<Arc<Cell>, Box<Run>> {
    let (hook, services) = (job.hook(), &job.services);
    if command.shell == Some(Shell::Powershell) && command.args.is_none() {
        let end = End::Skipped("the sandbox has no PowerShell".into());
        return Err(Box::new(Run { remedy: Some(Remedy::Native), ..end.into() }));
    } else if Runtime::ALL.iter().all(|runtime| services.shelf().find(*runtime).is_none()) {
        let why = format!("it runs in the sandbox, whose interpreters are not installed; run {INSTALL}");
        return Err(End::Skipped(why).into());
    } else if command.args.is_none() && command.command.contains("${user_config.") {
        return Err(End::Failed(lint::USER_CONFIG_IN_SHELL.to_owned()).into());
    }

    // It reads its own code, whatever its grant. A repository's script that may read the project has that already.
    let mut code = Vec::new();
    if !(hook.source.untrusted && grant.reads_project) {
        code = job.aside(own_code).await?;
        code.iter().for_each(|path| services.watch(path));
    }
    let mut variables = FIXED_VARIABLES.map(|(name, value)| (name.to_owned(), value.to_owned())).to_vec();
    // Guards compare paths with the real one. It is the layer that keeps it private.
    variables.extend(services.places.home.iter().map(|home| ("HOME".to_owned(), home.display().to_string())));
    variables.extend(services.env.get("TZ").map(|zone| ("TZ".to_owned(), zone.to_owned())));
    variables.extend(hook.option_variables());
    let (env, files) = cell::surroundings(job, grant, variables);
    let migrated = files.private.iter().try_for_each(|folders| cell::migrate_layer(job, folders));
    migrated.map_err(|error| {
        End::Failed(format!("its layer from an earlier hookcell cannot be moved: {error}"))
    })?;

    let names = services.env.0.keys().filter_map(|name| name.to_str());
    let withheld =
        names.filter(|name| is_withheld(name, &services.env) && env.iter().all(|(given, _)| given != name));
    let withheld = withheld.map(String::from).collect();
    let is_waiting = services.sandbox().is_ok_and(|sandbox| sandbox.has_uncompiled_runtimes());
    let expected = if is_waiting { job.aside(expected_runtimes).await? } else { BTreeSet::new() };
    let program = Program::Script { withheld, launch: launch(job, command, &env, expected) };
    Ok(cell::new(job, grant, program, env, files.for_script(&code, &services.places)))
}

fn expected_runtimes(job: &Job) -> BTreeSet<Runtime> {
    Needs::of_hook(job.hook(), &job.services.places, &job.services.env)
        .map(|needs| needs.runtimes)
        .unwrap_or_default()
}

fn own_code(job: &Job) -> Vec<PathBuf> {
    let (cwd, places) = (job.services.places.supplied(&job.real_cwd()), job.services.places.supplier());
    let search = Search { hook: job.hook(), cwd: &cwd, places, deadline: job.ration.deadline().into_std() };
    let named = search.named().into_iter().filter(|path| places.is_repository_file(path));
    search.texts().into_iter().map(|(path, _)| path).chain(named).collect()
}

fn launch(job: &Job, command: &CommandHook, env: &[(String, String)], expected: BTreeSet<Runtime>) -> Launch {
    let fallbacks = fallbacks_file(job);
    let Some(args) = &command.args else {
        let lookup = |name: &str| env.iter().find(|(known, _)| known == name).map(|(_, value)| &**value);
        let in_shell = ["bash", "-c", &command.command].map(String::from).to_vec();
        return Launch {
            words: interpreter::simple_command(&command.command, lookup),
            in_shell,
            fallbacks,
            expected,
        };
    };
    let expand = |word: &String| job.hook().expand(word, &job.services.places.project);
    let words: Vec<_> = [&command.command].into_iter().chain(args).map(expand).collect();
    Launch { in_shell: interpreter::in_shell(&words), words: Some(words), fallbacks, expected }
}

fn fallbacks_file(job: &Job) -> Option<PathBuf> {
    let (hook, places) = (job.hook(), &job.services.places);
    let key = format!("{}\0{}\0{}", places.project.display(), hook.source.path.display(), hook.identity());
    Some(places.state.as_ref()?.join("fallbacks-v1").join(digest::sha256(key)).with_extension("json"))
}

pub(super) async fn run(job: &Job, cell: &Arc<Cell>) -> Run {
    let run = async {
        let Program::Script { launch, .. } = &cell.program else { unreachable!("`load` made it") };
        let prepare = job.services.sandbox().map_err(End::Failed)?.prepare_runtimes(&launch.expected);
        if !cell.grant.is_under_ceiling() {
            prepare.await;
        } else if timeout_at(job.ration.last_moment, prepare).await == Ok(true) {
            job.ration.renew();
        }

        let env_file = env_file(job, cell)
            .map_err(|error| End::Failed(format!("cannot make its {ENV_FILE}: {error}")))?;
        let variable = env_file.as_ref().map(|file| (ENV_FILE.to_owned(), file.path().display().to_string()));
        let mut run = contained::run(job, cell, variable).await?;
        env_file.iter().for_each(|file| read_exports(file.path(), &mut run));
        Ok(run)
    };
    run.await.unwrap_or_else(|run: Box<Run>| *run)
}

fn env_file(job: &Job, cell: &Cell) -> std::io::Result<Option<NamedTempFile>> {
    let private = cell.files.private.as_ref().filter(|_| job.event.traits().has(Quirks::ENV_FILE));
    let Some(folder) = private.map(|private| private.own.join("tmp")) else { return Ok(None) };
    files::private_dir(&folder)?;
    NamedTempFile::with_prefix_in("env-", folder).map(Some)
}

//! The `command` kind, run in the sandbox.

use std::path::Path;
use std::sync::Arc;

use tempfile::NamedTempFile;
use tokio::time::Instant;

use super::command::{ENV_FILE, read_exports};
use super::{End, Job, Run, Services, guest, profile};
use crate::config::{CommandHook, Config, Hook, Shell};
use crate::policy::{Grant, Standing};
use crate::protocol::Quirks;
use crate::sandbox::{Launch, Profile, Sandbox};
use crate::script::{self, INSTALL, Runtime};
use crate::{approval, files, lint};

/// A command with its grants. Its scripts are read when it runs.
pub(crate) struct Loaded {
    pub grant: Arc<Grant>,
    launch: Launch,
    profile: Arc<Profile>,
}

/// `cwd` is the real path of the folder that the command starts in.
pub(super) fn load(
    services: &Services,
    config: &Config,
    hook: &Hook,
    command: &CommandHook,
    cwd: &Path,
) -> Result<Arc<Loaded>, End> {
    let places = &services.places;
    let (grant, approval) =
        guest::grant(hook, config, places, |approval| approval.pins_now(hook, cwd, places));
    let skip = |why: String| {
        let lapse = grant.shortfall.as_ref().map(|shortfall| format!("; {shortfall}")).unwrap_or_default();
        Err(End::Skipped(why + &lapse))
    };
    if command.shell == Some(Shell::Powershell) && command.args.is_none() {
        return skip(format!("the sandbox has no PowerShell; {}", grant.native_remedy(hook)));
    } else if Runtime::ALL.iter().all(|runtime| services.shelf().find(*runtime).is_none()) {
        let or = if hook.source.untrusted && !command.sandbox {
            format!("; {}", grant.native_remedy(hook))
        } else {
            String::new()
        };
        return skip(format!(
            "it runs in the sandbox, whose interpreters are not installed; run {INSTALL}{or}"
        ));
    } else if command.args.is_none() && command.command.contains("${user_config.") {
        return Err(End::Failed(lint::USER_CONFIG_IN_SHELL.to_owned()));
    }

    // A hook with the ceiling and no more has nothing that other code could misuse.
    let is_exposed = grant.standing == Standing::Approved
        || (!grant.is_untrusted() && command.capabilities.is_some() && !config.project_is_trusted);
    let pins = is_exposed.then(|| approval.map(|approval| approval.code.clone()).unwrap_or_default());
    let mut code = approval::outside_scripts(hook, places);
    if !grant.reads_project {
        code.extend(approval::pins(hook, cwd, places, []).into_keys().map(Into::into));
    }
    code.iter().for_each(|path| services.watch(path));
    let profile = profile::for_script(services, config, hook, &grant, pins, &code);
    let launch = launch(hook, command, &profile, &places.project);
    Ok(Arc::new(Loaded { grant: Arc::new(grant), launch, profile: Arc::new(profile) }))
}

fn launch(hook: &Hook, command: &CommandHook, profile: &Profile, project: &Path) -> Launch {
    let shell = |line: &str| ["bash", "-c", line].map(String::from).to_vec();
    let Some(args) = &command.args else {
        let lookup =
            |name: &str| profile.env.iter().find(|(known, _)| known == name).map(|(_, value)| &**value);
        return Launch {
            words: script::simple_command(&command.command, lookup),
            in_shell: shell(&command.command),
        };
    };
    let words: Vec<_> =
        [&command.command].into_iter().chain(args).map(|word| hook.expand(word, project)).collect();
    Launch {
        in_shell: [shell(r#""$@""#), vec!["bash".to_owned()], words.clone()].concat(),
        words: Some(words),
    }
}

pub(super) async fn run(job: &Job, loaded: &Loaded) -> Result<Run, End> {
    let Loaded { grant, launch, profile } = loaded;
    let began = Instant::now();
    job.services.sandbox().map_err(End::Failed)?.prepare_runtimes().await;
    let since = job.began + began.elapsed();

    let env_file = env_file(job, profile)
        .map_err(|error| End::Failed(format!("cannot make its {ENV_FILE}: {error}")))?;
    let variable = env_file.as_ref().map(|file| (ENV_FILE.to_owned(), file.path().display().to_string()));
    let call = async |sandbox: &Arc<Sandbox>, event: &_, timeout| {
        sandbox.call_script(launch, profile, event, variable, timeout).await
    };
    let mut run = guest::run(job, grant, since, String::new, call).await?;
    env_file.iter().for_each(|file| read_exports(file.path(), &mut run));
    Ok(run)
}

fn env_file(job: &Job, profile: &Profile) -> std::io::Result<Option<NamedTempFile>> {
    let private = profile.files.private.as_ref().filter(|_| job.event.traits().has(Quirks::ENV_FILE));
    let Some(folder) = private.map(|private| private.join("tmp")) else { return Ok(None) };
    files::private_dir(&folder)?;
    NamedTempFile::with_prefix_in("env-", folder).map(Some)
}

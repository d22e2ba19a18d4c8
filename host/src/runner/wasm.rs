//! The `wasm` kind: a file becomes a guest, and a guest's end becomes a [`Run`].

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

use super::{End, Job, Run, Services, untrusted_turn};
use crate::config::{Hook, Places, WasmHook};
use crate::policy::{self, Effect, Grant, Standing};
use crate::sandbox::{self, Code, Guest, Profile, Refusal, Stop};
use crate::{files, text};

/// A hook's code as it was read once: hashed, judged and compiled from the same bytes.
pub(crate) struct Loaded {
    pub grant: Arc<Grant>,
    guest: Guest,
    path: PathBuf,
    profile: Arc<Profile>,
}

pub(super) async fn load(
    services: &Services,
    hook: &Hook,
    wasm: &WasmHook,
    deadline: Instant,
) -> Result<Arc<Loaded>, End> {
    let places = &services.places;
    let path = hook.component_path(&wasm.component, &places.project);
    let fail = |cause: String| End::Failed(format!("{}: {cause}", path.display()));
    let _turn = if hook.source.untrusted { Some(untrusted_turn(services, deadline).await?) } else { None };

    services.watch(&path);
    let code = read(&path, hook, places).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => fail(format!(
            "there is no such file; build it, or correct `component` in {}",
            hook.source.path.display()
        )),
        io::ErrorKind::FileTooLarge => fail(format!("{error}; make it smaller")),
        _ => fail(format!("cannot read it: {error}")),
    })?;
    if let Some(pin) = wasm.sha256.as_ref().filter(|pin| !pin.eq_ignore_ascii_case(code.sha256())) {
        let (actual, pin) = (code.sha256(), text::quoted(pin));
        return Err(fail(format!(
            "its sha256 is {actual}, not the pinned {pin}; if the change is yours, update `sha256`"
        )));
    }

    let grant = Grant::sandboxed(hook, Standing::of(hook));
    let sandbox = services.sandbox().map_err(End::Failed)?;
    let compile = sandbox.load(&code, !grant.is_untrusted());
    let too_slow = |_| {
        Err("compiling it took longer than this event can wait; run `hookcell check` to compile it ahead"
            .into())
    };
    let guest = if grant.is_untrusted() {
        timeout_at(deadline, compile).await.unwrap_or_else(too_slow)
    } else {
        compile.await
    };

    let name = path.file_name().unwrap_or_default().display().to_string();
    let args =
        [name].into_iter().chain(wasm.args.iter().map(|arg| hook.expand(arg, &places.project))).collect();
    let config = wasm.config.as_ref().map(ToString::to_string);
    let env = hook
        .path_variables(&places.project)
        .map(|(name, path)| (name.to_owned(), path.display().to_string()));
    let env = env.chain(config.clone().map(|config| ("HOOKCELL_CONFIG".to_owned(), config))).collect();
    let guest = guest.map_err(fail)?;
    let profile = Profile {
        hook: hook.id.clone(),
        args,
        env,
        config,
        limits: grant.limits,
        may_ask: grant.allows(Effect::AskUser),
        user: services.embedder.user.clone(),
    };
    Ok(Arc::new(Loaded { grant: Arc::new(grant), guest, path, profile: Arc::new(profile) }))
}

fn read(path: &Path, hook: &Hook, places: &Places) -> io::Result<Code> {
    let file = if hook.source.untrusted {
        policy::open_under_ceiling(path, &hook.source, places)
    } else {
        files::open_ambient(path)
    };
    files::read_limited(file?, sandbox::MAX_CODE_BYTES).map(Code::new)
}

pub(super) async fn run(job: &Job, loaded: &Loaded) -> Run {
    try_run(job, loaded).await.unwrap_or_else(Run::from)
}

async fn try_run(job: &Job, loaded: &Loaded) -> Result<Run, End> {
    let (hook, grant) = (job.hook(), &loaded.grant);
    let sandbox = job.services.sandbox().map_err(End::Failed)?;
    let mut timeout = job.within_budget(grant.timeout(hook.handler.timeout(), job.event.traits().timeout));
    let mut _turn = None;
    if grant.is_untrusted() {
        _turn = Some(untrusted_turn(&job.services, job.untrusted_deadline()).await?);
        timeout = timeout.min(job.untrusted_deadline() - Instant::now());
    }

    let response = sandbox.call(&loaded.guest, &loaded.profile, &job.event, timeout).await;
    let remedy = |line: Option<String>| {
        line.map(|line| format!("; {}", grant.remedy(&hook.id, &line))).unwrap_or_default()
    };
    let end = match response.stop {
        Stop::Exited(code) => End::Exited(code),
        Stop::Answered(answer) => End::Answered(answer),
        Stop::TimedOut => End::TimedOut(timeout),
        Stop::Trapped(cause, line) => {
            End::Failed(format!("{}: {cause}{}", loaded.path.display(), remedy(line)))
        }
    };
    Ok(Run {
        denied: response
            .refusals
            .into_iter()
            .map(|Refusal { what, line }| format!("{what}{}", remedy(line)))
            .collect(),
        hints: sandbox.cache_problem().map(str::to_owned).into_iter().collect(),
        ..Run::with_output(end, response.stdout, response.stderr)
    })
}

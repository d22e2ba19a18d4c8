//! The `wasm` kind: a file becomes a guest, and a guest's end becomes a [`Run`].

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

use super::{End, Job, Run, Services, needs_approval, profile, standing, untrusted_turn};
use crate::approval::Pins;
use crate::config::{Config, Hook, Places, WasmHook};
use crate::policy::{self, Grant, Standing};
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
    config: &Config,
    hook: &Hook,
    wasm: &WasmHook,
    deadline: Instant,
) -> Result<Arc<Loaded>, End> {
    let places = &services.places;
    let path = hook.component_path(&wasm.component, &places.project);
    let fail = |cause: String| End::Failed(format!("{}: {cause}", path.display()));
    let _turn = if hook.source.untrusted { Some(untrusted_turn(services, deadline).await?) } else { None };

    services.watch(&path);
    let code = read(&path, hook, places).await.map_err(|error| match error.kind() {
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

    let grant =
        grant(hook, config, places, Pins::from([(path.display().to_string(), code.sha256().to_owned())]));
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

    let guest = guest.map_err(fail)?;
    let profile = Arc::new(profile::build(services, config, hook, wasm, &grant));
    Ok(Arc::new(Loaded { grant: Arc::new(grant), guest, path, profile }))
}

async fn read(path: &Path, hook: &Hook, places: &Places) -> io::Result<Code> {
    let file = policy::open_named_by(&hook.source, path, places)?;
    let is_small = file.metadata()?.len() < 1 << 20;
    let read = move || files::read_limited(file, sandbox::MAX_CODE_BYTES).map(Code::new);
    // Hashing a large file in place would hold up the other hooks.
    if is_small { read() } else { tokio::task::spawn_blocking(read).await? }
}

fn grant(hook: &Hook, config: &Config, places: &Places, code: Pins) -> Grant {
    if !needs_approval(hook, config, places) {
        return Grant::sandboxed(hook, Standing::of(hook));
    }
    let (standing, lapse) = standing::by_approval(hook, config, || code);
    let mut grant = Grant::sandboxed(hook, standing);
    let withheld = policy::beyond_ceiling(hook);
    if grant.is_untrusted() && (lapse.is_some() || !withheld.is_empty()) {
        let (why, or_pin) = match lapse {
            Some(lapse) => (lapse, ""),
            None if hook.source.untrusted => ("it is not approved".to_owned(), ""),
            None => ("its code lies inside the project".to_owned(), ", or pin its `sha256`"),
        };
        let cannot = if withheld.is_empty() {
            String::new()
        } else {
            format!(" and cannot {}", text::excerpt(&withheld.join(", or "), 400))
        };
        grant.shortfall = Some(format!(
            "{why}, so it is under the ceiling{cannot}; to allow it, run {}{or_pin}",
            hook.approve_command()
        ));
    }
    grant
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

    let redacted = grant
        .is_untrusted()
        .then(|| policy::for_untrusted(&job.event, &job.services.places.project))
        .flatten();
    let mut response =
        sandbox.call(&loaded.guest, &loaded.profile, redacted.as_ref().unwrap_or(&job.event), timeout).await;
    let approval = || format!("the secret part of this event; to allow it, run {}", hook.approve_command());
    response.refusals.extend(redacted.map(|_| Refusal::for_good(approval())));
    let remedy = |line: Option<String>| {
        line.map(|line| format!("; {}", grant.remedy(hook, &line))).unwrap_or_default()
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

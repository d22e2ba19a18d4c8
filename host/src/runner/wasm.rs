//! The `wasm` kind: a file becomes a guest, and a guest's end becomes a [`Run`].

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

use super::{End, Job, Run, Services, guest, profile, untrusted_turn};
use crate::approval::Pins;
use crate::config::{Config, Hook, Places, WasmHook};
use crate::policy::{self, Grant};
use crate::sandbox::{self, Code, Guest, Profile, Sandbox};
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

    let pins = Pins::from([(path.display().to_string(), code.sha256().to_owned())]);
    let (grant, _) = guest::grant(hook, config, places, |_| pins);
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
    let profile = Arc::new(profile::for_wasm(services, config, hook, wasm, &grant));
    Ok(Arc::new(Loaded { grant: Arc::new(grant), guest, path, profile }))
}

async fn read(path: &Path, hook: &Hook, places: &Places) -> io::Result<Code> {
    let file = policy::open_named_by(&hook.source, path, places)?;
    let is_small = file.metadata()?.len() < 1 << 20;
    let read = move || files::read_limited(file, sandbox::MAX_CODE_BYTES).map(Code::new);
    // Hashing a large file in place would hold up the other hooks.
    if is_small { read() } else { tokio::task::spawn_blocking(read).await? }
}

pub(super) async fn run(job: &Job, loaded: &Loaded) -> Result<Run, End> {
    let Loaded { grant, guest, path, profile } = loaded;
    let call =
        async |sandbox: &Arc<Sandbox>, event: &_, timeout| sandbox.call(guest, profile, event, timeout).await;
    guest::run(job, grant, job.began, || format!("{}: ", path.display()), call).await
}

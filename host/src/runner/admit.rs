//! The gate. Every hook, of every kind and on every event, passes here first.

use std::sync::Arc;

use tokio::time::Instant;

use super::{End, Entry, Services, standing, wasm, working_directory};
use crate::config::{Body, Config, Hook, Places, WasmHook};
use crate::lock;
use crate::policy::{Grant, Standing};
use crate::protocol::{Event, EventKind};
use crate::select::url_matches;
use crate::{approval, files};

/// How a hook is going to run.
pub(crate) enum Plan {
    Native(Arc<Grant>),
    Wasm(Arc<wasm::Loaded>),
}

impl Plan {
    pub fn grant(&self) -> &Arc<Grant> {
        match self {
            Self::Native(grant) => grant,
            Self::Wasm(loaded) => &loaded.grant,
        }
    }
}

/// Decides how a hook runs and loads its code, or says why it does not run.
/// An untrusted hook must be ready by `deadline`.
pub(crate) async fn admit(
    services: &Services,
    config: &Config,
    entry: &Entry,
    event: Option<&Event>,
    deadline: Instant,
) -> Result<Plan, End> {
    let hook = &entry.hook;
    let kind = hook.handler.kind();
    // Callbacks are the agent's own code, which settings do not switch off.
    let is_callback = matches!(hook.handler.body, Body::Callback(_));
    if let Some(setting) = config.disabled_by(&hook.source).filter(|_| !is_callback) {
        return Err(End::Skipped(format!("`{setting}` is set")));
    }
    if EventKind::from_name(&hook.event).traits().runs < kind.needs() {
        return Err(End::Skipped(format!(
            "{} does not run `{kind}` hooks; use `command` or `wasm`",
            hook.event
        )));
    }
    match (&hook.handler.body, Standing::of(hook)) {
        (Body::Wasm(wasm), _) => {
            if let Some(loaded) = lock(&entry.loaded).clone() {
                return Ok(Plan::Wasm(loaded));
            }
            let loaded = Box::pin(wasm::load(services, config, hook, wasm, deadline)).await?;
            *lock(&entry.loaded) = Some(loaded.clone());
            Ok(Plan::Wasm(loaded))
        }
        (Body::Command(command), _) if command.sandbox => Err(End::Skipped(
            "it asks for the sandbox, which runs only WebAssembly; make it a `wasm` hook".into(),
        )),
        (_, standing) => {
            let standing = match standing {
                Standing::Untrusted => require_approval(hook, config, &services.places, event)?,
                standing => standing,
            };
            obstacle(services, config, hook)
                .map_or_else(|| Ok(Plan::Native(Arc::new(Grant::native(standing)))), Err)
        }
    }
}

/// Native code is read when it starts, so it is compared with its approval every time.
fn require_approval(
    hook: &Hook,
    config: &Config,
    places: &Places,
    event: Option<&Event>,
) -> Result<Standing, End> {
    let code = || approval::pins(hook, &files::real_path(working_directory(event, &places.project)), places);
    let why = match standing::by_approval(hook, config, code) {
        (Standing::Untrusted, Some(lapse)) => lapse,
        (Standing::Untrusted, None) => {
            format!("an untrusted repository's `{}` hook would run outside the sandbox", hook.handler.kind())
        }
        (standing, _) => return Ok(standing),
    };
    Err(End::Skipped(format!("{why}; to allow it, run {}", hook.approve_command())))
}

/// Whether a hook gets what it asks for only if approved: it is the repository's, or it
/// is the user's but the repository supplies its code and no pin holds that.
pub(crate) fn needs_approval(hook: &Hook, config: &Config, places: &Places) -> bool {
    let supplied_by_repository = |wasm: &WasmHook| {
        let path = hook.component_path(&wasm.component, &places.project);
        wasm.sha256.is_none()
            && (places.is_repository_file(&path) || places.is_repository_file(&files::real_path(&path)))
    };
    hook.source.untrusted
        || (!config.project_is_trusted
            && matches!(&hook.handler.body, Body::Wasm(wasm) if supplied_by_repository(wasm)))
}

/// What keeps a native hook from running, though it is trusted.
fn obstacle(services: &Services, config: &Config, hook: &Hook) -> Option<End> {
    let why = match &hook.handler.body {
        Body::Http(_) if cfg!(not(feature = "net")) => "this host was built without its `net` feature",
        Body::Http(http)
            if !config.http_urls.allows(&hook.source, |pattern| url_matches(pattern, &http.url.0)) =>
        {
            return Some(End::Failed("its URL is not in `allowedHttpHookUrls`; add it there".into()));
        }
        Body::Prompt(_) | Body::Agent(_) if services.embedder.model.is_none() => {
            return Some(End::Failed(
                "no model is configured; set ANTHROPIC_API_KEY, or OPENAI_API_KEY or OPENAI_BASE_URL".into(),
            ));
        }
        Body::McpTool(_) if services.embedder.mcp_tools.is_none() => {
            "`mcp_tool` hooks need the agent's MCP connections, so only an agent that embeds hookcell can run them"
        }
        _ => return None,
    };
    Some(End::Skipped(why.into()))
}

//! The gate. Every hook, of every kind and on every event, passes here first.

use std::path::Path;
use std::sync::Arc;

use tokio::time::Instant;

use super::{End, Entry, Services, script, standing, wasm, working_directory};
use crate::config::{Body, Config, Hook, Places};
use crate::lock;
use crate::policy::{Grant, Standing};
use crate::protocol::{Event, EventKind};
use crate::select::url_matches;
use crate::{approval, files};

/// How a hook is going to run.
#[derive(Clone)]
pub(crate) enum Plan {
    Native(Arc<Grant>),
    Wasm(Arc<wasm::Loaded>),
    Script(Arc<script::Loaded>),
}

impl Plan {
    pub fn grant(&self) -> &Arc<Grant> {
        match self {
            Self::Native(grant) => grant,
            Self::Wasm(loaded) => &loaded.grant,
            Self::Script(loaded) => &loaded.grant,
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
    if let Some(plan) = lock(&entry.loaded).clone() {
        return Ok(plan);
    }
    let places = &services.places;
    let cwd = || files::real_path(working_directory(event, &places.project));
    let native = |standing| {
        obstacle(services, config, hook)
            .map_or_else(|| Ok(Plan::Native(Arc::new(Grant::native(standing)))), Err)
    };
    // Native code is read when it starts, so it is compared with its approval every time.
    let approval = || standing::by_approval(hook, config, |approval| approval.pins_now(hook, &cwd(), places));
    let plan = match &hook.handler.body {
        Body::Wasm(wasm) => Plan::Wasm(Box::pin(wasm::load(services, config, hook, wasm, deadline)).await?),
        Body::Command(command) if command.sandbox || hook.source.untrusted => {
            let on_file = config.approvals.of(hook, &config.hooks);
            if !command.sandbox
                && on_file.is_some_and(|approval| approval.sandbox.is_none())
                && approval().is_ok()
            {
                return native(Standing::Approved);
            }
            let plan = Plan::Script(script::load(services, config, hook, command, &cwd())?);
            // So is a script's, and the files that it may start from depend on the working directory.
            if on_file.is_some() || !plan.grant().reads_project {
                return Ok(plan);
            }
            plan
        }
        _ if !hook.source.untrusted => return native(Standing::of(hook)),
        _ => {
            let Err(lapse) = approval() else { return native(Standing::Approved) };
            let why = lapse.unwrap_or_else(|| {
                format!("an untrusted repository's `{kind}` hook would run outside the sandbox")
            });
            return Err(End::Skipped(format!("{why}; to allow it, run {}", hook.approve_command())));
        }
    };
    *lock(&entry.loaded) = Some(plan.clone());
    Ok(plan)
}

/// Whether a hook gets what it asks for only if approved: it is the repository's, or it
/// is the user's but the repository supplies its code and no pin holds that.
pub(crate) fn needs_approval(hook: &Hook, config: &Config, places: &Places) -> bool {
    let is_supplied =
        |path: &Path| places.is_repository_file(path) || places.is_repository_file(&files::real_path(path));
    match &hook.handler.body {
        _ if hook.source.untrusted => true,
        _ if config.project_is_trusted => false,
        Body::Wasm(wasm) => {
            wasm.sha256.is_none() && is_supplied(&hook.component_path(&wasm.component, &places.project))
        }
        Body::Command(command) if command.sandbox => approval::scripts(hook, &places.project, places)
            .iter()
            .any(|path| path.exists() && is_supplied(path)),
        _ => false,
    }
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

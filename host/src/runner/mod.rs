//! Running one hook on one event: one file for each kind, and one [`Run`] out of each.

mod callback;
mod cell;
mod command;
mod commit;
mod contained;
#[cfg(feature = "net")]
mod http;
mod job;
mod mcp;
mod project_tools;
mod prompt;
mod questions;
mod ration;
pub(crate) mod script;
mod services;
pub(crate) mod wasm;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use hookcell_core::config::Body;
use hookcell_core::grant::Authority;
use hookcell_core::run::{End, Run};
use hookcell_sandbox::{Cell, Program};

pub(crate) use self::callback::Callback;
pub use self::callback::{Call, Response};
pub(crate) use self::cell::{own_layer, private_folder};
pub(crate) use self::job::{Entry, Job};
pub use self::mcp::McpCall;
pub(crate) use self::mcp::McpTools;
pub(crate) use self::ration::Ration;
pub(crate) use self::services::{Embedder, Services};

/// A hook that may run, and can.
#[derive(Clone)]
pub(crate) enum Ready {
    Native(Authority),
    Contained(Arc<Cell>),
}

#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub(crate) enum Started {
    Over(Run),
    /// It goes on as this future.
    InBackground(BoxFuture<'static, Run>),
}

impl Ready {
    /// The files that a script may read in order to start depend on the working directory.
    pub fn serves_every_call(&self) -> bool {
        !matches!(self, Self::Contained(cell) if matches!(cell.program, Program::Script { .. }) && !cell.grant.reads_project)
    }
}

pub(crate) async fn start(job: &Job, ready: Ready) -> Started {
    if !job.hook().handler.runs_in_background() {
        return execute(job, &ready).await;
    }
    let job = job.clone();
    Started::InBackground(Box::pin(async move {
        match execute(&job, &ready).await {
            Started::Over(run) => run,
            Started::InBackground(rest) => rest.await,
        }
    }))
}

async fn execute(job: &Job, ready: &Ready) -> Started {
    let Embedder { model, mcp_tools, .. } = &job.services.embedder;
    // The large futures are boxed so that a callback does not pay for their size.
    Started::Over(match (ready, &job.hook().handler.body) {
        (Ready::Contained(cell), Body::Wasm(hook)) => Box::pin(wasm::run(job, hook, cell)).await,
        (Ready::Contained(cell), _) => Box::pin(script::run(job, cell)).await,
        (Ready::Native(authority), Body::Command(hook)) => {
            return Box::pin(command::run(job, hook, *authority)).await;
        }
        (_, Body::Callback) if let Some(callback) = &job.entry.callback => callback::run(job, callback).await,
        #[cfg(feature = "net")]
        (_, Body::Http(hook)) => Box::pin(http::run(job, hook)).await,
        (_, Body::McpTool(hook)) if let Some(tools) = mcp_tools => Box::pin(mcp::run(job, hook, tools)).await,
        (_, Body::Prompt(hook) | Body::Agent(hook)) if let Some(model) = model => {
            Box::pin(prompt::run(job, hook, &**model)).await
        }
        _ => unreachable!("only a hook with no obstacle is made ready"),
    })
}

/// What keeps a native hook from running, though it may.
pub(crate) fn obstacle(job: &Job) -> Option<End> {
    let (hook, embedder) = (job.hook(), &job.services.embedder);
    Some(match &hook.handler.body {
        Body::Http(_) if cfg!(not(feature = "net")) => End::Skipped("this host was built without its `net` feature".into()),
        Body::Prompt(_) | Body::Agent(_) if embedder.model.is_none() => {
            End::Failed("no model is configured for use outside Claude Code; set ANTHROPIC_API_KEY, or HOOKCELL_MODEL_PROVIDER to `claude`, or to `openai` with OPENAI_API_KEY".into())
        }
        Body::McpTool(_) if embedder.mcp_tools.is_none() => End::Skipped(
            "`mcp_tool` hooks need the agent's MCP connections, so only an agent that embeds hookcell can run them".into(),
        ),
        _ => return None,
    })
}

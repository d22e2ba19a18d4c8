//! The least that Wasmtime needs to call the typed guard in a fresh instance.

// The host's own settings, so that the two engines cannot drift apart.
#[path = "../../sandbox/src/wasm/engine.rs"]
mod engine;

use serde_json::json;
use wasmtime::Store;
use wasmtime::component::{Component, HasSelf, Linker, ResourceTable};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use self::hookcell::hook::actions::Action;
use self::hookcell::hook::config;
use self::hookcell::hook::events::{Context, Event, PreToolUse, ToolCall};
use crate::world::{World, typed_guard};

wasmtime::component::bindgen!({ path: "../wit", world: "hook", exports: { default: async } });

/// The guard, compiled and linked, and the arguments for it.
pub struct Bare {
    pre: HookPre<State>,
    config: String,
    context: Context,
    event: Event,
}

impl Bare {
    pub fn new(world: &World, command: &str) -> wasmtime::Result<Self> {
        let hook = typed_guard();
        let engine = engine::new(Some(64))?;
        let component = Component::from_file(&engine, hook["component"].as_str().unwrap())?;
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        config::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;

        let context = Context {
            session_id: "bench".into(),
            transcript_path: "/tmp/transcript.jsonl".into(),
            cwd: world.project.display().to_string(),
            permission_mode: Some("default".into()),
            prompt_id: None,
            scratchpad_dir: None,
            agent_id: None,
            agent_type: None,
            model: None,
            effort: None,
            context_window: None,
        };
        let call = ToolCall {
            tool_name: "Bash".into(),
            tool_input: json!({"command": command}).to_string(),
            tool_use_id: Some("toolu_01".into()),
            mcp_server: None,
        };
        Ok(Self {
            pre: HookPre::new(linker.instantiate_pre(&component)?)?,
            config: hook["config"].to_string(),
            context,
            event: Event::PreToolUse(PreToolUse { call }),
        })
    }

    /// The guard's reason, if it denies the command.
    pub async fn call(&self) -> wasmtime::Result<Option<String>> {
        let state = State {
            wasi: WasiCtx::builder().build(),
            table: ResourceTable::new(),
            config: self.config.clone(),
        };
        let mut store = Store::new(self.pre.engine(), state);
        // Nothing advances this engine's epoch, so the deadline never comes.
        store.set_epoch_deadline(1);
        let hook = self.pre.instantiate_async(&mut store).await?;
        let actions =
            hook.hookcell_hook_handler().call_handle(&mut store, &self.context, &self.event).await?;
        Ok(actions.into_iter().find_map(|action| match action {
            Action::Deny(reason) => Some(reason),
            _ => None,
        }))
    }
}

struct State {
    wasi: WasiCtx,
    table: ResourceTable,
    config: String,
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl config::Host for State {
    fn get(&mut self) -> Option<String> {
        Some(self.config.clone())
    }
}

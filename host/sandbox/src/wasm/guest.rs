//! Telling the three kinds of guest apart, and linking each.

use std::sync::OnceLock;

use wasmtime::component::Component;
use wasmtime::{Engine, InstancePre, Module};
use wasmtime_wasi::p2::bindings::CommandPre;

use super::imports;
use super::preview1::{self, ModuleState};
use super::script::RuntimePre;
use super::state::ComponentState;
use super::typed::HookPre;
use hookcell_core::text;

pub(super) enum Compiled {
    Component(Component),
    Module(Module),
}

/// A guest with its imports resolved, so that a call only has to instantiate it.
pub(super) enum Linked {
    Typed(HookPre<ComponentState>),
    Command(CommandPre<ComponentState>),
    Preview1(InstancePre<ModuleState>),
}

/// The linker for modules is built when one first needs it.
#[derive(Default)]
pub(super) struct Linkers {
    modules: OnceLock<wasmtime::Linker<ModuleState>>,
}

const WELL_FORMED: &str = "the host's own interfaces link";

pub(super) fn link_runtime(
    engine: &Engine,
    compiled: Compiled,
) -> Result<RuntimePre<ComponentState>, String> {
    let Compiled::Component(component) = compiled else { return Err("it is not a component".into()) };
    let linker = imports::linker(engine, &component, imports::FOR_RUNTIMES).expect(WELL_FORMED);
    linker.instantiate_pre(&component).and_then(RuntimePre::new).map_err(|error| {
        format!(
            "it was not built for this version of hookcell ({})",
            text::excerpt(&format!("{error:#}"), 200)
        )
    })
}

impl Linkers {
    pub fn link(&self, engine: &Engine, compiled: Compiled) -> Result<Linked, String> {
        let describe = |error: wasmtime::Error| text::excerpt(&format!("{error:#}"), 400);
        let unlinked = |error| {
            let offered = "WASI 0.2, WASI preview 1 and hookcell:hook@0.1.0";
            format!("it imports something that the host lacks ({}); use only {offered}", describe(error))
        };
        match compiled {
            Compiled::Component(component) => {
                let linker = imports::linker(engine, &component, imports::FOR_HOOKS).expect(WELL_FORMED);
                let pre = linker.instantiate_pre(&component).map_err(unlinked)?;
                let ty = component.component_type();
                if let Some((name, _)) =
                    ty.exports(engine).find(|(name, _)| name.starts_with("hookcell:hook/handler"))
                {
                    let mismatch = |error| {
                        format!(
                            "its export {} does not fit hookcell:hook@0.1.0 ({}); rebuild it, or upgrade hookcell",
                            text::quoted(name),
                            describe(error)
                        )
                    };
                    return HookPre::new(pre).map(Linked::Typed).map_err(mismatch);
                }
                CommandPre::new(pre).map(Linked::Command).map_err(|_| {
                    "it exports neither `hookcell:hook/handler` nor `wasi:cli/run`; \
                     build it for the world `hookcell:hook/hook`, or as a program with a `main`"
                        .to_owned()
                })
            }
            Compiled::Module(module) => {
                let linker = self.modules.get_or_init(|| preview1::linker(engine).expect(WELL_FORMED));
                let pre = linker.instantiate_pre(&module).map_err(unlinked)?;
                match module.get_export("_start") {
                    Some(_) => Ok(Linked::Preview1(pre)),
                    None => Err(
                        "it is a module with no `_start` export; build it as a WASI program with a `main`"
                            .into(),
                    ),
                }
            }
        }
    }
}

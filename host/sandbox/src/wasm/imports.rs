//! What a component may import. Defining an interface takes longer than a small hook runs,
//! so each linker gets only the groups that its component names.

use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Engine, Result};
use wasmtime_wasi::cli::{WasiCli, WasiCliView};
use wasmtime_wasi::p2::bindings::{cli, random};
use wasmtime_wasi::random::{WasiRandom, WasiRandomView};

use super::state::ComponentState;
use super::{filesystem, script, sockets, typed};

/// The start of some interfaces' names, and what defines them.
type Group = (&'static str, fn(&mut Linker<ComponentState>) -> Result<()>);

const FOR_ALL: &[Group] = &[
    ("wasi:cli/", process),
    ("wasi:random/insecure", insecure_random),
    ("wasi:filesystem/", filesystem::add_to_linker),
    ("wasi:sockets/", sockets::add_to_linker),
];

pub(super) const FOR_HOOKS: &[Group] = &[
    ("hookcell:hook/", |linker| typed::Hook::add_to_linker::<_, HasSelf<_>>(linker, |state| state)),
    #[cfg(feature = "net")]
    ("wasi:http/", wasmtime_wasi_http::p2::add_only_http_to_linker_async),
];

pub(super) const FOR_RUNTIMES: &[Group] =
    &[("hookcell:runtime/", |linker| script::add_to_linker::<_, HasSelf<_>>(linker, |state| state))];

pub(super) fn linker(
    engine: &Engine,
    component: &Component,
    own: &[Group],
) -> Result<Linker<ComponentState>> {
    let mut linker = Linker::new(engine);
    // Streams, clocks, random numbers and stdio.
    wasmtime_wasi::p2::add_to_linker_proxy_interfaces_async(&mut linker)?;
    let ty = component.component_type();
    for (prefix, define) in FOR_ALL.iter().chain(own) {
        if ty.imports(engine).any(|(name, _)| name.starts_with(prefix)) {
            define(&mut linker)?;
        }
    }
    Ok(linker)
}

fn process(linker: &mut Linker<ComponentState>) -> Result<()> {
    cli::exit::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    cli::environment::add_to_linker::<_, WasiCli>(linker, WasiCliView::cli)?;
    cli::terminal_input::add_to_linker::<_, WasiCli>(linker, WasiCliView::cli)?;
    cli::terminal_output::add_to_linker::<_, WasiCli>(linker, WasiCliView::cli)?;
    cli::terminal_stdin::add_to_linker::<_, WasiCli>(linker, WasiCliView::cli)?;
    cli::terminal_stdout::add_to_linker::<_, WasiCli>(linker, WasiCliView::cli)?;
    cli::terminal_stderr::add_to_linker::<_, WasiCli>(linker, WasiCliView::cli)
}

fn insecure_random(linker: &mut Linker<ComponentState>) -> Result<()> {
    random::insecure::add_to_linker::<_, WasiRandom>(linker, WasiRandomView::random)?;
    random::insecure_seed::add_to_linker::<_, WasiRandom>(linker, WasiRandomView::random)
}

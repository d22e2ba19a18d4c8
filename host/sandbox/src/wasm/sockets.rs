//! `wasi:sockets`, which no guest gets. The stock implementation refuses too, but
//! silently, so its three ways in are replaced with ones that report the attempt.

use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::p2::bindings::sockets;
use wasmtime_wasi::p2::bindings::sockets::ip_name_lookup::ResolveAddressStream;
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpAddressFamily, Network};
use wasmtime_wasi::p2::{TcpSocket, UdpSocket};
use wasmtime_wasi::sockets::{WasiSockets, WasiSocketsView};

use super::state::ComponentState;
use crate::refusals::lacking;

/// Must be the version that `wasmtime-wasi` registers, or the stock functions win.
const VERSION: &str = "0.2.12";

pub(super) fn add_to_linker(linker: &mut Linker<ComponentState>) -> wasmtime::Result<()> {
    sockets::network::add_to_linker::<_, WasiSockets>(linker, &Default::default(), WasiSocketsView::sockets)?;
    sockets::instance_network::add_to_linker::<_, WasiSockets>(linker, WasiSocketsView::sockets)?;
    sockets::ip_name_lookup::add_to_linker::<_, WasiSockets>(linker, WasiSocketsView::sockets)?;
    sockets::tcp::add_to_linker::<_, WasiSockets>(linker, WasiSocketsView::sockets)?;
    sockets::tcp_create_socket::add_to_linker::<_, WasiSockets>(linker, WasiSocketsView::sockets)?;
    sockets::udp::add_to_linker::<_, WasiSockets>(linker, WasiSocketsView::sockets)?;
    sockets::udp_create_socket::add_to_linker::<_, WasiSockets>(linker, WasiSocketsView::sockets)?;

    linker.allow_shadowing(true);
    let name = |interface| format!("wasi:sockets/{interface}@{VERSION}");
    linker
        .instance(&name("tcp-create-socket"))?
        .func_wrap("create-tcp-socket", refuse::<(IpAddressFamily,), TcpSocket>)?;
    linker
        .instance(&name("udp-create-socket"))?
        .func_wrap("create-udp-socket", refuse::<(IpAddressFamily,), UdpSocket>)?;
    linker
        .instance(&name("ip-name-lookup"))?
        .func_wrap("resolve-addresses", refuse::<(Resource<Network>, String), ResolveAddressStream>)
}

fn refuse<Params, T: 'static>(
    store: StoreContextMut<'_, ComponentState>,
    _: Params,
) -> wasmtime::Result<(Result<Resource<T>, ErrorCode>,)> {
    let never = "no grant allows; use `wasi:http` and the `net` capability";
    store.data().refusals.add(lacking("a raw socket or name look-up").which(never));
    Ok((Err(ErrorCode::AccessDenied),))
}

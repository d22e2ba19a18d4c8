//! HTTP, for `wasi:http` and for scripts, to granted origins only. A redirect goes back to the guest, so each
//! hop is a request of its own and is checked again.

use std::sync::{Arc, OnceLock};

use http_body_util::{BodyExt, Full, Limited};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::Url;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

use hookcell_core::get_or_try_init;
use hookcell_core::grant::{self, Limit, Origin, Refusal, Refused};

use super::Cell;
use super::state::ComponentState;
use crate::net;
use crate::programs::Errands;
use crate::refusals::{Refusals, lacking};

/// Each way, for each request.
const MAX_BODY_BYTES: usize = 4 << 20;
const MAX_HEADER_BYTES: usize = 16 << 10;

type Done = Box<dyn Future<Output = Result<(), Error>> + Send>;

pub(super) struct Http {
    ctx: WasiHttpCtx,
    gate: Gate,
}

struct Gate {
    cell: Arc<Cell>,
    refusals: Refusals,
    errands: Arc<Errands>,
}

impl Http {
    pub fn new(cell: &Arc<Cell>, refusals: &Refusals, errands: &Arc<Errands>) -> Self {
        let mut ctx = WasiHttpCtx::new();
        ctx.set_field_size_limit(MAX_HEADER_BYTES);
        Self { ctx, gate: Gate { cell: cell.clone(), refusals: refusals.clone(), errands: errands.clone() } }
    }

    /// For a script, which has no `wasi:http` to drop the headers that are the host's to set.
    pub fn send(
        &mut self,
        request: http::Request<Vec<u8>>,
    ) -> impl Future<Output = Result<http::Response<Vec<u8>>, Error>> + use<> {
        let (mut head, body) = request.into_parts();
        let forbidden =
            Vec::from_iter(head.headers.keys().filter(|name| self.gate.is_forbidden_header(name)).cloned());
        forbidden.iter().for_each(|name| drop(head.headers.remove(name)));
        let size: usize = head.headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
        let (url, refusals) = (self.gate.admit(&head), self.gate.refusals.clone());
        async move {
            let url = url?;
            if size > MAX_HEADER_BYTES {
                refusals.add(lacking(format!("more than {} KiB of headers", MAX_HEADER_BYTES >> 10)));
                return Err(Error::HttpRequestDenied);
            }
            send(url, head, Full::new(body.into()).map_err(Error::from).boxed_unsync(), refusals).await
        }
    }
}

impl WasiHttpView for ComponentState {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.http.gate, table: &mut self.table, ctx: &mut self.http.ctx }
    }
}

impl Gate {
    /// The URL that is checked here is the very one that the client connects to.
    fn admit(&self, request: &http::request::Parts) -> Result<Url, Error> {
        let url = Url::parse(&request.uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        let (origin, grant) = (Origin::of(&url), &self.cell.grant);
        let refusal = if !grant.capabilities.net.contains(&origin) {
            Refusal::of(Refused::Origin(origin.as_str().to_owned()))
                .unless_granted(|wanted| wanted.net.push(origin))
        } else if request.method == http::Method::CONNECT {
            lacking("a tunnel").which("no grant allows")
        } else if self.errands.count_request() >= grant.limits.count(Limit::Requests) {
            Refusal::over(Limit::Requests, grant.limits)
        } else {
            return Ok(url);
        };
        self.refusals.add(refusal);
        Err(Error::HttpRequestDenied)
    }
}

impl WasiHttpHooks for Gate {
    fn set_host_header(&mut self) -> bool {
        false
    }

    /// The guest's own timeouts are not needed: the request ends with the call.
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Done,
    ) -> Box<dyn Future<Output = Result<(http::Response<WasiBody>, Done), Error>> + Send> {
        let (head, body) = request.into_parts();
        let (url, refusals) = (self.admit(&head), self.refusals.clone());
        Box::new(async move {
            let response = send(url?, head, body, refusals).await?;
            let response = response.map(|body| Full::new(body.into()).map_err(Error::from).boxed_unsync());
            Ok((response, Box::new(async { Ok(()) }) as Done))
        })
    }
}

async fn send(
    url: Url,
    mut head: http::request::Parts,
    body: WasiBody,
    refusals: Refusals,
) -> Result<http::Response<Vec<u8>>, Error> {
    let too_large = |error| {
        refusals.add(lacking(format!(
            "a body of more than {} MiB, or one that broke off or does not have its `content-length`",
            MAX_BODY_BYTES >> 20
        )));
        error
    };
    let body = Limited::new(body, MAX_BODY_BYTES)
        .collect()
        .await
        .map_err(|_| too_large(Error::HttpRequestBodySize(None)))?;
    head.headers.remove(http::header::CONTENT_LENGTH);

    let sent = client(url.scheme() == "https")?
        .request(head.method, url)
        .headers(head.headers)
        .body(body.to_bytes())
        .send()
        .await;
    let mut response = sent.map_err(|error| {
        match std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source()).last() {
            Some(cause) if cause.is::<PrivateAddress>() => {
                refusals.add(lacking(cause.to_string()));
                Error::DestinationIpProhibited
            }
            _ if error.is_connect() => Error::ConnectionRefused,
            _ => Error::HttpProtocolError,
        }
    })?;
    let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
    let body = net::read_body(response, MAX_BODY_BYTES)
        .await
        .map_err(|_| too_large(Error::HttpResponseBodySize(None)))?;
    let mut response = http::Response::new(body);
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(response)
}

/// No proxy, which would resolve names unchecked, and no connection shared between hooks.
fn client(tls: bool) -> Result<&'static reqwest::Client, Error> {
    static CLIENTS: [OnceLock<reqwest::Client>; 2] = [const { OnceLock::new() }; 2];
    let build =
        || net::builder(tls).no_proxy().pool_max_idle_per_host(0).dns_resolver(PublicAddresses).build();
    get_or_try_init(&CLIENTS[usize::from(tls)], build).map_err(|_| Error::ConfigurationError)
}

#[derive(Debug, thiserror::Error)]
#[error(
    "a request to `{0}`, which leads to a private address; to allow it, name the address itself in `net`"
)]
struct PrivateAddress(String);

/// Resolves, filters, and has the client connect to exactly what is left.
struct PublicAddresses;

impl Resolve for PublicAddresses {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<_> =
                found.filter(|address| grant::may_resolve_to(name.as_str(), address.ip())).collect();
            if allowed.is_empty() {
                return Err(PrivateAddress(name.as_str().to_owned()).into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}

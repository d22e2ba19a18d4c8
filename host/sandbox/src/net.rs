//! HTTP clients. None follows a redirect, and TLS is set up only for a URL that needs it.

use std::error::Error;
use std::path::PathBuf;
use std::sync::OnceLock;

use hookcell_core::get_or_try_init;
use hookcell_core::places::Environment;
use reqwest::{Certificate, Client, ClientBuilder, Response};
use url::{Host, Url};

/// For the host's own requests: `http` hooks and models.
#[derive(Default)]
pub struct Clients {
    /// By whether they speak TLS, and then by whether they are for this machine.
    clients: [[OnceLock<Client>; 2]; 2],
    /// A file of certificates to trust beside the system's.
    extra_certificates: Option<PathBuf>,
}

impl Clients {
    /// They trust what the agent trusts, which reads `NODE_EXTRA_CA_CERTS`.
    pub fn new(env: &Environment) -> Self {
        Self { extra_certificates: env.get("NODE_EXTRA_CA_CERTS").map(PathBuf::from), ..Self::default() }
    }

    pub fn for_url(&self, url: &Url) -> Result<&Client, String> {
        let (tls, local) = (url.scheme() == "https", is_loopback(url));
        get_or_try_init(&self.clients[usize::from(tls)][usize::from(local)], || {
            let mut builder = if local { builder(tls).no_proxy() } else { builder(tls) };
            // Node, too, goes on without a file that it cannot use.
            let bundle =
                self.extra_certificates.as_ref().filter(|_| tls).and_then(|path| std::fs::read(path).ok());
            if let Some(certificates) = bundle.and_then(|pem| Certificate::from_pem_bundle(&pem).ok()) {
                builder = builder.tls_certs_merge(certificates);
            }
            builder.build().map_err(|error| describe(&error))
        })
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// With `tls`, the system's certificates are loaded, which takes milliseconds.
pub fn builder(tls: bool) -> ClientBuilder {
    let agent = concat!("hookcell/", env!("CARGO_PKG_VERSION"));
    let builder = Client::builder().redirect(reqwest::redirect::Policy::none()).user_agent(agent);
    if tls { builder } else { builder.tls_certs_only([]) }
}

pub async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| describe(&error))? {
        if body.len() + chunk.len() > limit {
            return Err(format!("the response is larger than {} MiB", limit >> 20));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The innermost cause. The outer ones repeat the URL, which may hold a secret.
pub fn describe(error: &reqwest::Error) -> String {
    std::iter::successors(error.source(), |&cause| cause.source())
        .last()
        .map_or_else(|| "the request failed".into(), ToString::to_string)
}

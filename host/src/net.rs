//! HTTP clients. None follows a redirect, and TLS is set up only for a URL that needs it.

use std::error::Error;
use std::sync::OnceLock;

use reqwest::{Client, ClientBuilder, Response};
use url::{Host, Url};

/// For the host's own requests: `http` hooks and models.
#[derive(Default)]
pub(crate) struct Clients {
    /// By whether they speak TLS, and then by whether they are for this machine.
    clients: [[OnceLock<Result<Client, String>>; 2]; 2],
}

impl Clients {
    pub fn for_url(&self, url: &Url) -> Result<&Client, String> {
        let (tls, local) = (url.scheme() == "https", is_loopback(url));
        let client = self.clients[usize::from(tls)][usize::from(local)].get_or_init(|| {
            let builder = builder(tls);
            if local { builder.no_proxy() } else { builder }.build().map_err(|error| describe(&error))
        });
        client.as_ref().map_err(String::clone)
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
pub(crate) fn builder(tls: bool) -> ClientBuilder {
    let agent = concat!("hookcell/", env!("CARGO_PKG_VERSION"));
    let builder = Client::builder().redirect(reqwest::redirect::Policy::none()).user_agent(agent);
    if tls { builder } else { builder.tls_certs_only([]) }
}

pub(crate) async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, String> {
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
pub(crate) fn describe(error: &reqwest::Error) -> String {
    std::iter::successors(error.source(), |&cause| cause.source())
        .last()
        .map_or_else(|| "the request failed".into(), ToString::to_string)
}

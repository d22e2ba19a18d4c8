//! HTTP requests, for a hook with the `net` capability. Natively they always fail.

use std::io::{self, Read, Write};

use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, Method, OutgoingBody, OutgoingRequest, Scheme};

/// A whole response. Redirects are not followed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reply {
    /// The status code.
    pub status: u16,
    /// The headers, with their names in lower case.
    pub headers: Vec<(String, Vec<u8>)>,
    /// The body.
    pub body: Vec<u8>,
}

/// Fetches a URL.
pub fn get(url: &str) -> io::Result<Reply> {
    request("GET", url, &[], &[])
}

/// Posts JSON to a URL.
pub fn post_json(url: &str, body: &serde_json::Value) -> io::Result<Reply> {
    request("POST", url, &[("content-type", "application/json")], body.to_string().as_bytes())
}

/// Sends any request, and waits for the response.
pub fn request(method: &str, url: &str, headers: &[(&str, &str)], body: &[u8]) -> io::Result<Reply> {
    if cfg!(not(target_family = "wasm")) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let invalid = |()| io::Error::new(io::ErrorKind::InvalidInput, "the method or URL is invalid");
    let (scheme, rest) = url.split_once("://").ok_or(()).map_err(invalid)?;
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let headers: Vec<_> =
        headers.iter().map(|(name, value)| (name.to_string(), value.as_bytes().to_vec())).collect();

    let request = OutgoingRequest::new(Fields::from_list(&headers).map_err(io::Error::other)?);
    request.set_method(&Method::Other(method.to_owned())).map_err(invalid)?;
    request.set_scheme(Some(&Scheme::Other(scheme.to_owned()))).map_err(invalid)?;
    request.set_authority(Some(authority)).map_err(invalid)?;
    request
        .set_path_with_query(Some(&format!("/{}", path.strip_prefix('/').unwrap_or(path))))
        .map_err(invalid)?;
    let outgoing = request.body().map_err(invalid)?;
    let pending = outgoing_handler::handle(request, None).map_err(io::Error::other)?;

    // If the request was refused, writing fails too, and the response says why.
    let written = outgoing.write().map_err(invalid)?.write_all(body);
    let finished = OutgoingBody::finish(outgoing, None);
    pending.subscribe().block();
    let response = pending.get().unwrap_or(Err(())).map_err(invalid)?.map_err(io::Error::other)?;
    written.and(finished.map_err(io::Error::other))?;

    let mut body = Vec::new();
    let incoming = response.consume().map_err(invalid)?;
    incoming.stream().map_err(invalid)?.read_to_end(&mut body)?;
    let headers = response.headers().entries();
    Ok(Reply { status: response.status(), headers, body })
}

//! HTTP on loopback, in the shape of an `http` hook.

use std::convert::Infallible;
use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::Event;
use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http::{HeaderValue, Method, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Incoming};
use hyper_util::rt::TokioIo;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::hosts::{self, Hosts};
use crate::standalone::TOKEN;

/// Further connections and calls wait their turn.
const MAX_CONNECTIONS: usize = 256;
const MAX_CALLS: usize = 64;
/// How long a connection may go without showing the token, and how long a body may take.
const PATIENCE: Duration = Duration::from_secs(10);

type Reply = Response<Full<Bytes>>;

struct Server {
    hosts: Arc<Hosts>,
    /// Digests are compared, so that the time taken says nothing of the token.
    token: [u8; 32],
    calls: Semaphore,
}

pub async fn serve(hosts: Arc<Hosts>, address: SocketAddr) -> Result<()> {
    let given = std::env::var(TOKEN).ok();
    ensure!(
        given.as_ref().is_none_or(|token| !token.trim().is_empty()),
        "{TOKEN} is empty; unset it to have a token made"
    );
    let token = given.clone().map_or_else(random_token, Ok)?;
    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    // One that the user gave may be in use elsewhere, and stays out of logs.
    let shown = given.is_none().then_some(&token);
    writeln!(
        io::stdout(),
        "{}",
        json!({"url": format!("http://{}", listener.local_addr()?), "token": shown})
    )?;

    let server = Arc::new(Server {
        hosts,
        token: Sha256::digest(token.trim()).into(),
        calls: Semaphore::new(MAX_CALLS),
    });
    let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let turn = connections.clone().acquire_owned().await?;
        let Ok((stream, _)) = listener.accept().await else {
            // Out of descriptors, most likely, until a connection ends.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let server = server.clone();
        tokio::spawn(async move {
            server.converse(stream).await;
            drop(turn);
        });
    }
}

fn random_token() -> io::Result<String> {
    let mut bytes = [0; 32];
    std::fs::File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(hex::encode(bytes))
}

impl Server {
    /// A client that hangs up cancels its call.
    async fn converse(&self, stream: TcpStream) {
        let _ = stream.set_nodelay(true);
        let known = AtomicBool::new(false);
        let service = hyper::service::service_fn(|request| async {
            Ok::<_, Infallible>(
                self.answer(request, &known)
                    .await
                    .unwrap_or_else(|(status, why)| reply(status, json!({"error": why}).to_string())),
            )
        });
        let mut connection = std::pin::pin!(
            hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service)
        );
        if timeout(PATIENCE, &mut connection).await.is_err() && known.load(Ordering::Relaxed) {
            // A connection's errors are its client's to notice.
            let _ = connection.await;
        }
    }

    async fn answer(
        &self,
        request: Request<Incoming>,
        known: &AtomicBool,
    ) -> Result<Reply, (StatusCode, String)> {
        let refuse = |status, why: &str| Err((status, why.to_owned()));
        let text = |name| request.headers().get(name).and_then(|value: &HeaderValue| value.to_str().ok());
        if is_from_a_browser(&request) {
            return refuse(
                StatusCode::FORBIDDEN,
                "requests from web pages, or for another host's name, are refused",
            );
        } else if request.method().is_safe() && request.uri().path() == "/health" {
            return Ok(reply(StatusCode::OK, hosts::health().to_string()));
        }
        let bearer = text(header::AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        if bearer.is_none_or(|(_, token)| Sha256::digest(token.trim())[..] != self.token) {
            return refuse(StatusCode::UNAUTHORIZED, "send the header `Authorization: Bearer TOKEN`");
        }
        known.store(true, Ordering::Relaxed);
        let wants_report = match (request.method(), request.uri().path()) {
            (&Method::POST, path @ ("/" | "/hook" | "/dispatch")) => path == "/dispatch",
            (_, "/" | "/hook" | "/dispatch") => {
                return refuse(StatusCode::METHOD_NOT_ALLOWED, "POST an event");
            }
            _ => return refuse(StatusCode::NOT_FOUND, "the routes are /hook, /dispatch and /health"),
        };
        let mut project = None;
        for (key, value) in url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes())
        {
            if key != "project" {
                return refuse(StatusCode::BAD_REQUEST, "the only parameter is `project`");
            }
            project = Some(PathBuf::from(&*value));
        }

        let too_large = || refuse(StatusCode::PAYLOAD_TOO_LARGE, "the event is larger than 64 MiB");
        if request.body().size_hint().lower() > Event::MAX_BYTES as u64 {
            return too_large();
        }
        let _turn = self.calls.acquire().await;
        let body =
            match timeout(PATIENCE, Limited::new(request.into_body(), Event::MAX_BYTES).collect()).await {
                Ok(Ok(body)) => body.to_bytes(),
                Ok(Err(error)) if error.is::<http_body_util::LengthLimitError>() => return too_large(),
                _ => return refuse(StatusCode::REQUEST_TIMEOUT, "the body did not arrive"),
            };
        let bad = |error: anyhow::Error| (StatusCode::BAD_REQUEST, format!("{error:#}"));
        let event = Event::from_json(body).map_err(|error| bad(error.into()))?;
        let outcome =
            self.hosts.find(project.as_deref(), Some(&event)).map_err(bad)?.host.dispatch(event).await;
        if wants_report {
            return Ok(reply(
                StatusCode::OK,
                serde_json::to_string(&outcome).map_err(|error| bad(error.into()))?,
            ));
        }
        let answer = super::as_hook(&outcome).map_err(|reason| (StatusCode::UNPROCESSABLE_ENTITY, reason))?;
        Ok(reply(StatusCode::OK, answer))
    }
}

/// A page always says where it is from when it posts, and a rebound name shows in `Host`.
fn is_from_a_browser(request: &Request<Incoming>) -> bool {
    let headers = request.headers();
    let is_loopback = |host: &HeaderValue| {
        let authority = http::uri::Authority::try_from(host.as_bytes());
        authority.is_ok_and(|authority| {
            authority.host().eq_ignore_ascii_case("localhost")
                || authority
                    .host()
                    .trim_matches(['[', ']'])
                    .parse::<IpAddr>()
                    .is_ok_and(|ip| ip.is_loopback())
        })
    };
    headers.contains_key(header::ORIGIN)
        || headers.get("sec-fetch-site").is_some_and(|site| site != "none")
        || !headers.get(header::HOST).is_none_or(is_loopback)
}

fn reply(status: StatusCode, body: String) -> Reply {
    let mut response = Response::new(Full::from(body));
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

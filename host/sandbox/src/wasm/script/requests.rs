//! A script's HTTP requests, which take the way of a `wasm` hook's.

use super::hookcell::runtime::system::{Failure, Request, Response};
use crate::wasm::state::ComponentState;

impl ComponentState {
    #[cfg(feature = "net")]
    pub(super) async fn request(
        &mut self,
        Request { method, url, headers, body, timeout_ms }: Request,
    ) -> Result<Response, Failure> {
        use wasmtime_wasi_http::Error;

        let mut url = url::Url::parse(&url).map_err(|_| Failure::BadRequest)?;
        url.set_fragment(None);
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Failure::BadRequest);
        }
        let head = http::Request::builder().method(&*method).uri(url.as_str());
        let request =
            headers.iter().fold(head, |head, (name, value)| head.header(name, value.as_bytes())).body(body);
        let sent = self.http.send(request.map_err(|_| Failure::BadRequest)?);
        let patience = std::time::Duration::from_millis(timeout_ms.unwrap_or(u32::MAX).into());
        let (mut head, body) =
            match tokio::time::timeout(patience, sent).await.map_err(|_| Failure::TimedOut)? {
                Ok(response) => response.into_parts(),
                Err(Error::ConnectionRefused | Error::HttpProtocolError) => return Err(Failure::Unreachable),
                Err(_) => return Err(Failure::Denied),
            };
        let location =
            head.headers.get(http::header::LOCATION).and_then(|value| url.join(value.to_str().ok()?).ok());
        if let Some(location) =
            location.filter(|_| head.status.is_redirection()).and_then(|url| url.as_str().try_into().ok())
        {
            head.headers.insert(http::header::LOCATION, location);
        }
        // The body is whole by now.
        let headers = head.headers.iter().filter(|(name, _)| *name != http::header::TRANSFER_ENCODING);
        Ok(Response {
            status: head.status.as_u16(),
            reason: head.status.canonical_reason().unwrap_or_default().to_owned(),
            headers: headers
                .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
                .collect(),
            body,
        })
    }

    #[cfg(not(feature = "net"))]
    pub(super) async fn request(&mut self, _: Request) -> Result<Response, Failure> {
        self.refusals.add(crate::refusals::lacking("the network").which("this host was built without"));
        Err(Failure::Denied)
    }
}

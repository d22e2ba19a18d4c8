//! Posting JSON to a model's API, with the retries that its official clients make.

use std::time::{Duration, SystemTime};

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Response, StatusCode};
use serde_json::Value;
use url::Url;

use super::Error;
use hookcell_core::text;
use hookcell_sandbox::net::{self, Clients};

/// Room for an answer, and for the thinking before it.
pub(super) const MAX_TOKENS: u32 = 4096;
const RETRIES: u32 = 2;
const MAX_REPLY_BYTES: usize = 8 << 20;

pub(super) struct Endpoint {
    pub base_url: String,
    pub headers: Vec<(String, String)>,
    pub clients: Clients,
}

impl Endpoint {
    pub fn new(base_url: &str, headers: &[(&str, &str)]) -> Self {
        let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Self { base_url: base_url.to_owned(), headers, clients: Clients::default() }
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<Value, Error> {
        let url = Url::parse(&format!("{}{path}", self.base_url.trim_end_matches('/')))
            .map_err(|error| format!("its base URL is invalid: {error}"))?;
        let origin = url.origin().ascii_serialization();
        let body = bytes::Bytes::from(body.to_string());
        let mut attempt = 0;
        let response = loop {
            let request =
                self.clients.for_url(&url)?.post(url.clone()).header(CONTENT_TYPE, "application/json");
            let request =
                self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
            let delay = match request.body(body.clone()).send().await {
                Ok(response) if attempt == RETRIES || !is_retryable(&response) => break response,
                Ok(response) => requested_delay(response.headers()),
                Err(error) if attempt == RETRIES || error.is_builder() => {
                    return Err(format!("cannot reach {origin}: {}", net::describe(&error)).into());
                }
                Err(_) => None,
            };
            tokio::time::sleep(delay.unwrap_or_else(|| backoff(attempt))).await;
            attempt += 1;
        };

        let status = response.status();
        let reply = serde_json::from_slice::<Value>(&net::read_body(response, MAX_REPLY_BYTES).await?);
        if status.is_success() {
            return Ok(reply.map_err(|error| format!("{origin} did not answer in JSON: {error}"))?);
        }
        let message = reply
            .ok()
            .and_then(|reply| Some(format!(": {}", text::excerpt(reply["error"]["message"].as_str()?, 300))));
        Err(format!("{origin} answered {}{}", status.as_u16(), message.unwrap_or_default()).into())
    }
}

fn is_retryable(response: &Response) -> bool {
    let status = response.status();
    match response.headers().get("x-should-retry") {
        Some(verdict) if !status.is_success() => verdict == "true",
        _ => {
            status.is_server_error()
                || [StatusCode::REQUEST_TIMEOUT, StatusCode::CONFLICT, StatusCode::TOO_MANY_REQUESTS]
                    .contains(&status)
        }
    }
}

fn requested_delay(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let duration = |name, per_second: f64| {
        Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? / per_second).ok()
    };
    let date =
        || httpdate::parse_http_date(text("retry-after")?).ok()?.duration_since(SystemTime::now()).ok();
    duration("retry-after-ms", 1000.0).or_else(|| duration("retry-after", 1.0)).or_else(date)
}

/// Half a second, doubling, less up to a quarter.
fn backoff(attempt: u32) -> Duration {
    Duration::from_millis(500 << attempt).mul_f64(1.0 - fastrand::f64() / 4.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_chooses_the_delay() {
        let delay = |pairs: &[(&'static str, &str)]| {
            requested_delay(
                &pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect(),
            )
        };
        assert_eq!(
            delay(&[("retry-after-ms", "250"), ("retry-after", "9")]),
            Some(Duration::from_millis(250))
        );
        assert_eq!(delay(&[("retry-after", "1.5")]), Some(Duration::from_millis(1500)));
        let in_an_hour = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600));
        assert!(delay(&[("retry-after", &in_an_hour)]).unwrap() > Duration::from_secs(3000));
        assert_eq!(delay(&[("retry-after", "-1")]), None);
    }
}

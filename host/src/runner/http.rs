//! The `http` kind: the event is posted, and the response is the hook's output.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use hookcell_core::run::{End, Run};

use super::Job;
use hookcell_core::config::HttpHook;
use hookcell_core::protocol::read::{self, Output, Stdout};
use hookcell_core::text;
use hookcell_sandbox::net;

/// Plus twice the event, for a hook that rewrites it.
const MAX_BODY_BYTES: usize = 4 << 20;

pub(super) async fn run(job: &Job, hook: &HttpHook) -> Run {
    let timeout = job.timeout();
    let body = match tokio::time::timeout(timeout, post(job, hook)).await {
        Ok(Ok(body)) => String::from_utf8_lossy(&body).into_owned(),
        Ok(Err(cause)) => return End::Failed(cause).into(),
        Err(_) => return End::TimedOut(timeout).into(),
    };
    let answer = match read::stdout(&body, &job.event) {
        Stdout::Json(output) => Ok(output),
        Stdout::Text("") => Ok(Output::default()),
        Stdout::Text(_) => Err("the response is neither empty nor a JSON object".to_owned()),
        Stdout::Invalid(cause) => Err(cause),
    };
    Run { stdout: body, ..End::Answered(answer).into() }
}

async fn post(job: &Job, hook: &HttpHook) -> Result<Vec<u8>, String> {
    let url: &Url = &hook.url.0;
    let origin = url.origin().ascii_serialization();
    let request = job
        .services
        .clients
        .for_url(url)?
        .post(url.clone())
        .headers(headers(job, hook)?)
        .body(job.event.bytes());
    let response =
        request.send().await.map_err(|error| format!("cannot reach {origin}: {}", net::describe(&error)))?;
    match response.status() {
        status if status.is_success() => {
            net::read_body(response, MAX_BODY_BYTES + 2 * job.event.json().len()).await
        }
        status if status.is_redirection() => {
            Err(format!("{origin} answered {status}; redirects are not followed, so name the final URL"))
        }
        status => Err(format!("{origin} answered {status}")),
    }
}

fn headers(job: &Job, hook: &HttpHook) -> Result<HeaderMap, String> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$(?:\{([A-Za-z0-9_]+)\}|([A-Za-z_][A-Za-z0-9_]*))").expect("a valid regex")
    });
    let value_of = |captures: &Captures<'_>| {
        let (_, [name]) = captures.extract();
        let allowed = hook.allowed_env_vars.iter().any(|listed| listed == name)
            && job.policy.config.http_env_vars.allows(&job.hook().source, |listed| listed == name);
        job.services.env.get(name).filter(|_| allowed).unwrap_or_default()
    };

    let mut headers = HeaderMap::new();
    for (name, value) in &hook.headers {
        let invalid = |what| format!("the header {} has an invalid {what}", text::quoted(name));
        // A line break in a value must not start another header.
        let value = VARIABLE.replace_all(value, value_of).replace(['\r', '\n', '\0'], "");
        let mut value = HeaderValue::try_from(value).map_err(|_| invalid("value"))?;
        value.set_sensitive(true);
        headers.insert(HeaderName::try_from(name).map_err(|_| invalid("name"))?, value);
    }
    headers.remove(header::CONTENT_LENGTH);
    headers.remove(header::TRANSFER_ENCODING);
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Ok(headers)
}

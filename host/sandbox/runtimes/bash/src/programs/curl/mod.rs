//! `curl`, on the host's HTTP. An option that it does not know is reported.

mod options;

use std::io::Write;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use self::options::{Error, Options};
use crate::Command;
use crate::system::{self, Failure, Need, Request, Response};

const VERSION: &str = "8.0.0";
const MAX_REDIRECTS: usize = 50;

/// curl's exit code, and its message.
type Stop = (u8, String);

pub fn run(Command { argv, cwd, .. }: Command) -> u8 {
    let (code, message, is_silent) = match Options::parse(&argv[1..], cwd.as_ref()) {
        Ok(options) => match transfer(&options, cwd.as_ref()) {
            Ok(()) => return 0,
            Err((code, message)) => (code, message, options.has("silent") && !options.has("show-error")),
        },
        Err(Error::Unknown(option)) => {
            (unsupported(&option).0, format!("option {option}: is unknown"), false)
        }
        Err(Error::Unreadable(file)) => (26, format!("Failed to open {file}"), false),
    };
    if !is_silent {
        eprintln!("curl: ({code}) {message}");
    }
    code
}

fn unsupported(what: &str) -> Stop {
    system::lacks(&Need::Feature(format!("a feature of `curl` ({what})")));
    (2, format!("{what} is not supported"))
}

fn print(bytes: &[u8]) {
    // As for the shell, a reader that has gone away changes nothing.
    let _ = std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush());
}

fn transfer(options: &Options, cwd: &Path) -> Result<(), Stop> {
    let mut request = match &options.urls[..] {
        _ if options.has("version") => {
            print(format!("curl {VERSION} (hookcell)\n").as_bytes());
            return Ok(());
        }
        [] => return Err((2, "no URL specified".into())),
        [url] => request(url, options),
        _ => return Err(unsupported("more than one URL")),
    };
    let mut heads = String::new();
    let result = follow(&mut request, options, &mut heads);
    let status = result.as_ref().map_or(0, |response| response.status);
    let is_failure = status >= 400 && (options.has("fail") || options.has("fail-with-body"));

    if let Some(response) = result.as_ref().ok().filter(|_| !is_failure || options.has("fail-with-body")) {
        let heads = if options.has("include") || options.has("head") { heads.as_bytes() } else { &[] };
        let bytes = [heads, &response.body].concat();
        match options.get("output") {
            None | Some("-") => print(&bytes),
            Some("/dev/null") => {}
            Some(file) => std::fs::write(cwd.join(file), bytes)
                .map_err(|_| (23, "Failure writing output to destination".to_owned()))?,
        }
    }
    if let Some(format) = options.get("write-out") {
        let mut text = format.replace(r"\n", "\n").replace(r"\t", "\t").replace(r"\r", "\r");
        text =
            text.replace("%{response_code}", "%{http_code}").replace("%{http_code}", &format!("{status:03}"));
        if text.replace("%{url_effective}", "").contains("%{") {
            return Err(unsupported(&format!("--write-out {format}")));
        }
        print(text.replace("%{url_effective}", &request.url).as_bytes());
    }
    result?;
    if is_failure { Err((22, format!("The requested URL returned error: {status}"))) } else { Ok(()) }
}

fn request(url: &str, options: &Options) -> Request {
    let mut url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
    let mut body = options.data.clone();
    if let Some(query) = body.take_if(|_| options.has("get")) {
        url =
            format!("{url}{}{}", if url.contains('?') { '&' } else { '?' }, String::from_utf8_lossy(&query));
    }
    let (kind, accepted) = if options.has("json") {
        ("application/json", "application/json")
    } else {
        ("application/x-www-form-urlencoded", "*/*")
    };
    let defaults = [
        ("User-Agent", Some(options.get("user-agent").map_or(format!("curl/{VERSION}"), str::to_owned))),
        ("Accept", Some(accepted.to_owned())),
        ("Content-Type", body.is_some().then(|| kind.to_owned())),
        ("Referer", options.get("referer").map(str::to_owned)),
        (
            "Authorization",
            options.get("user").map(|login| format!("Basic {}", BASE64_STANDARD.encode(login))),
        ),
    ];
    // A header with no value takes the default away.
    let given = Vec::from_iter(options.headers.iter().filter_map(|line| line.split_once(':')));
    let is_default = |name: &str| given.iter().all(|(other, _)| !other.eq_ignore_ascii_case(name));
    let defaults =
        defaults.into_iter().filter_map(|(name, value)| Some((name, value.filter(|_| is_default(name))?)));
    let all = defaults.chain(given.iter().map(|(name, value)| (*name, value.trim().to_owned())));
    let method = if options.has("head") {
        "HEAD"
    } else if body.is_some() {
        "POST"
    } else {
        "GET"
    };
    Request {
        method: options.get("request").unwrap_or(method).to_owned(),
        url,
        headers: all
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| (name.to_owned(), value))
            .collect(),
        body: body.unwrap_or_default(),
        timeout_ms: options
            .get("max-time")
            .and_then(|seconds| Some((seconds.parse::<f64>().ok()? * 1e3) as u32)),
    }
}

/// It leaves the last request in `request`, and each response's head in `heads`.
fn follow(request: &mut Request, options: &Options, heads: &mut String) -> Result<Response, Stop> {
    for _ in 0..=MAX_REDIRECTS {
        let response = system::send(request).map_err(|failure| match failure {
            Failure::BadRequest => (3, "URL using bad/illegal format or missing URL".to_owned()),
            Failure::TimedOut => (28, "Operation timed out".to_owned()),
            Failure::Denied | Failure::Unreachable => (7, "Couldn't connect to server".to_owned()),
        })?;
        let lines: String =
            response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        *heads += &format!("HTTP/1.1 {} {}\r\n{lines}\r\n", response.status, response.reason);
        let location = response.headers.iter().find(|(name, _)| name == "location");
        let Some((_, location)) = location.filter(|_| options.has("location") && response.status / 100 == 3)
        else {
            return Ok(response);
        };
        let origin = |url: &str| url.split('/').take(3).collect::<Vec<_>>().join("/");
        if origin(location) != origin(&request.url) {
            request.headers.retain(|(name, _)| !["authorization", "cookie"].contains(&&*name.to_lowercase()));
        }
        if matches!(response.status, 301..=303) && request.method == "POST" {
            request.method = options.get("request").unwrap_or("GET").to_owned();
            request.body.clear();
        }
        request.url.clone_from(location);
    }
    Err((47, format!("Maximum ({MAX_REDIRECTS}) redirects followed")))
}

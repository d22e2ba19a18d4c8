//! Which hooks an event is for: matchers, `if` rules and permission rules.

mod call;
mod command;
mod matcher;
mod path;
mod rule;

pub(crate) use call::ToolCall;
pub(crate) use matcher::Matcher;
pub(crate) use path::Anchors;
pub use rule::anchored_rule;
pub(crate) use rule::{Match, Purpose, Rule};

/// Whether `text` is `pattern`, in which `*` stands for any run of characters.
pub(crate) fn wildcard(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = parts.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    for part in parts {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

/// Whether `url` fits a pattern of `allowedHttpHookUrls`. The origin and the rest are
/// compared apart, so that a `*` in the host cannot reach into the path.
pub(crate) fn url_matches(pattern: &str, url: &url::Url) -> bool {
    let after_scheme = pattern.find("://").map_or(0, |at| at + 3);
    let (origin, path) =
        pattern.split_at(pattern[after_scheme..].find('/').map_or(pattern.len(), |at| after_scheme + at));
    let path = match path {
        "" if origin.ends_with('*') => "*",
        "" => "/",
        path => path,
    };
    let with_port = format!(
        "{}://{}:{}",
        url.scheme(),
        url.host_str().unwrap_or_default(),
        url.port_or_known_default().unwrap_or_default()
    );
    let origins = [url.origin().ascii_serialization(), with_port];
    origins.iter().any(|text| wildcard(&origin.to_ascii_lowercase(), text))
        && wildcard(path, &url[url::Position::BeforePath..url::Position::AfterQuery])
}

#[cfg(test)]
mod tests;

//! Which hooks an event is for: matchers, `if` rules and permission rules.

mod call;
mod command;
mod matcher;
mod path;
mod rule;

pub(crate) use call::ToolCall;
pub(crate) use matcher::Matcher;
pub(crate) use path::Anchors;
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

#[cfg(test)]
mod tests;

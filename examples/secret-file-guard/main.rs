//! Keeps the agent away from files that hold secrets. A command-style hook: it
//! reads the event from stdin and refuses with exit code 2, and would run natively too.
//!
//! Arguments add file names of your own, with an optional leading or trailing `*`.

use std::collections::BTreeMap;
use std::io;
use std::process::ExitCode;

use serde_json::value::RawValue;

const SECRET: &[&str] = &[
    ".env",
    ".env.*",
    "*.pem",
    "*.key",
    "*.p12",
    "id_rsa",
    "id_ecdsa",
    "id_ed25519",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".git-credentials",
    "credentials.json",
    ".ssh",
    ".aws",
    ".gnupg",
];
const HARMLESS: &[&str] = &["*.example", "*.sample", "*.template", "*.pub"];

fn main() -> io::Result<ExitCode> {
    let extra: Vec<_> = std::env::args().skip(1).collect();
    let Some(path) = find_secret(&io::read_to_string(io::stdin())?, &extra) else {
        return Ok(ExitCode::SUCCESS);
    };
    eprintln!("{path} holds secrets; ask the user for what you need from it");
    Ok(ExitCode::from(2))
}

fn find_secret(event: &str, extra: &[String]) -> Option<String> {
    // Members stay text until needed, so that an odd one cannot spoil the parse.
    let members = |text| serde_json::from_str::<BTreeMap<String, &RawValue>>(text).ok();
    let input = members(members(event)?.get("tool_input")?.get())?;
    let text = |key: &str| serde_json::from_str::<String>(input.get(key)?.get()).ok();

    let paths = ["file_path", "notebook_path", "path"].map(text);
    let command = text("command").unwrap_or_default();
    let words = command.split(|c: char| c.is_whitespace() || "\"'`;&|<>()=".contains(c));
    let found = paths.iter().flatten().map(String::as_str).chain(words).find(|path| is_secret(path, extra));
    found.map(str::to_owned)
}

fn is_secret(path: &str, extra: &[String]) -> bool {
    let path = path.to_lowercase();
    let mut patterns = SECRET.iter().copied().chain(extra.iter().map(String::as_str));
    patterns.any(|pattern| path.split('/').any(|name| matches(&pattern.to_lowercase(), name)))
        && !HARMLESS.iter().any(|pattern| matches(pattern, &path))
}

fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.len() >= pattern.len() && name.starts_with(start) && name.ends_with(end),
        None => name == pattern,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(input: serde_json::Value) -> Option<String> {
        find_secret(&json!({"tool_input": input}).to_string(), &["*.vault".into()])
    }

    #[test]
    fn secrets_are_found_in_paths_and_commands() {
        assert_eq!(check(json!({"file_path": "/p/.ENV.local"})).unwrap(), "/p/.ENV.local");
        assert_eq!(check(json!({"pattern": "x", "path": "/h/.ssh"})).unwrap(), "/h/.ssh");
        assert_eq!(check(json!({"command": "base64 <\"prod.vault\" | wc"})).unwrap(), "prod.vault");
    }

    #[test]
    fn look_alikes_pass() {
        for path in ["/p/.env.example", "/p/src/env.rs", "/h/.ssh/id_rsa.pub", "/p/keyboard.rs"] {
            assert_eq!(check(json!({"file_path": path})), None, "{path}");
        }
    }
}

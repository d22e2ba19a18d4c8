//! The files that an untrusted hook never reads, and those that no hook ever writes.
//!
//! Both lists are of names, at any depth and in any letter case. A folder's name
//! covers all that is in it.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use crate::text::{self, wildcard};

const SECRET: &[&str] = &[
    ".env*",
    "*.env",
    ".dev.vars",
    "*.pem",
    "*.key",
    "*.p8",
    "*.p12",
    "*.pfx",
    "*.ppk",
    "*.jks",
    "*.keystore",
    "*.kdbx",
    "id_rsa*",
    "id_dsa*",
    "id_ecdsa*",
    "id_ed25519*",
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    "kubeconfig",
    ".netrc",
    "_netrc",
    ".npmrc",
    ".yarnrc.yml",
    ".pypirc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
    ".vault-token",
    "credentials",
    "*credentials.json",
    "credentials.toml",
    "credentials.y*ml",
    ".secrets",
    "secrets.json",
    "secrets.toml",
    "secrets.y*ml",
    "service-account*.json",
    "*.tfstate",
    "*.tfstate.*",
    "*.tfvars",
    ".claude.json",
    LOCAL_SETTINGS,
];

/// Files that only show what a secret one looks like, and the defaults that come with Go.
const EXAMPLES: &[&str] =
    &[".env*.example", ".env*.sample", ".env*.template", ".env*.dist", "example.env", "sample.env", "go.env"];

/// What an agent reads as its instructions.
const INSTRUCTIONS: &[&str] = &["claude*.md", "agents*.md", "gemini*.md", "qwen.md", "skill.md", ".*rules"];

/// What Claude Code loads from a project's `.claude`.
#[rustfmt::skip]
const LOADED: &[&str] = &[
    "settings*", "agents", "agent-memory*", "commands", "output-styles", "plugins", "rules", "skills", "workflows",
    "worktrees", "launch.json", "scheduled_tasks*", "*mcp*", "statusline*", "hooks.json",
];
/// Nor is any of these a hook's record, wherever it is in there.
const RUNNABLE: &[&str] =
    &["*.md", "*.*sh", "*.py*", "*.js", "*.?js", "*.ts", "*.?ts", "*.rb", "*.pl", "*.wasm", "*.so"];
/// In the user's own `.claude` the agent keeps much else, so there only these names are a hook's.
const RECORDS: &[&str] = &["*.log", "*log", "*logs", "*state", "metrics"];

/// It may hold tokens, though the host itself has to read it.
pub const LOCAL_SETTINGS: &str = "settings.local.json";

/// Where agents keep their settings. These are never writable either.
const AGENTS: &[&str] = &[
    ".claude",
    ".claude.json",
    ".claude-plugin",
    ".mcp.json",
    ".hookcell",
    ".agents",
    ".aider*",
    ".amazonq",
    ".cline*",
    ".codex",
    ".continue",
    ".copilot",
    ".cursor",
    ".factory",
    ".gemini",
    ".kiro",
    ".opencode",
    "opencode.json*",
    ".qwen",
    ".roo",
    ".windsurf",
];

/// Whatever is written here is run later, outside the sandbox.
const NEVER_WRITABLE: &[&str] = &[
    // Git, and what it starts.
    ".git",
    ".gitconfig",
    ".gitmodules",
    ".githooks",
    ".github",
    ".husky",
    ".pre-commit-config.yaml",
    "*lefthook*.yml",
    // Editors.
    ".vscode",
    "*.code-workspace",
    ".idea",
    ".zed",
    ".devcontainer",
    ".exrc",
    ".nvim.lua",
    ".dir-locals.el",
    // Shells.
    ".envrc",
    "*mise.toml",
    ".profile",
    ".bashrc",
    ".bash_*",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".zlogout",
    ".kshrc",
    ".cshrc",
    ".tcshrc",
    "*.fish",
    "*profile.ps1",
    ".ssh",
];

fn names(path: &Path) -> impl Iterator<Item = Cow<'_, str>> {
    path.iter().map(|name| match name.to_string_lossy() {
        name if name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) => name,
        name => text::folded(&name).into(),
    })
}

fn listed(list: &[impl AsRef<str>], name: &str) -> bool {
    // This runs for every part of every path, and the ends rule out nearly all patterns.
    let fits = |end: Option<&u8>, actual: Option<&u8>| end == Some(&b'*') || end == actual;
    let ends_fit = |pattern: &[u8]| {
        fits(pattern.first(), name.as_bytes().first()) && fits(pattern.last(), name.as_bytes().last())
    };
    list.iter().map(AsRef::as_ref).any(|pattern| ends_fit(pattern.as_bytes()) && wildcard(pattern, name))
}

fn is_run_later(name: &str) -> bool {
    listed(AGENTS, name) || listed(NEVER_WRITABLE, name)
}

pub fn is_an_agents(name: &OsStr) -> bool {
    names(name.as_ref()).any(|name| listed(AGENTS, &name))
}

/// The two lists, with what an organisation has added to them.
#[derive(Clone, Debug, Default)]
pub struct Names {
    secret: Arc<[String]>,
    never_writable: Arc<[String]>,
}

impl Names {
    pub(crate) fn with(&self, secret: &[String], never_writable: &[String]) -> Result<Self, String> {
        if let Some(path) =
            secret.iter().chain(never_writable).find(|name| name.contains(['/', '?', '[', '{']))
        {
            return Err(format!(
                "{path:?} is no name of a file or a folder; only `*` may stand for a part of one"
            ));
        }
        let grown = |known: &[String], more: &[String]| {
            known.iter().cloned().chain(more.iter().map(|name| text::folded(name))).collect()
        };
        Ok(Self {
            secret: grown(&self.secret, secret),
            never_writable: grown(&self.never_writable, never_writable),
        })
    }

    /// `path` is from the project on, or absolute if it is elsewhere.
    pub fn is_secret(&self, path: &Path) -> bool {
        let (mut in_git, mut last) = (false, Cow::default());
        for name in names(path) {
            if in_git && last == "refs" && matches!(&*name, "heads" | "remotes" | "tags") {
                // What follows is the name of a branch.
                return false;
            }
            if (listed(SECRET, &name) && !listed(EXAMPLES, &name))
                || listed(&self.secret, &name)
                || (in_git && (name.starts_with("config") || name == "fetch_head"))
            {
                return true;
            }
            in_git |= name == ".git";
            last = name;
        }
        false
    }

    /// `path` is as for [`is_secret`](Self::is_secret). A `HEAD` file would make git take its folder for a repository.
    pub fn is_never_writable(&self, path: &Path) -> bool {
        self.is_added_as_never_writable(path)
            || match path.strip_prefix(".claude") {
                Ok(rest) if rest != Path::new("") => !is_record(rest, false),
                _ => {
                    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("HEAD"))
                        || names(path).any(|name| is_run_later(&name))
                }
            }
    }

    /// These have no exception for a hook's [records](is_record).
    pub fn is_added_as_never_writable(&self, path: &Path) -> bool {
        !self.never_writable.is_empty() && names(path).any(|name| listed(&self.never_writable, &name))
    }

    /// The patterns of all that is never writable.
    pub fn never_writable(&self) -> impl Iterator<Item = &str> {
        AGENTS.iter().chain(NEVER_WRITABLE).copied().chain(self.never_writable.iter().map(String::as_str))
    }
}

/// Whether a path from a `.claude` folder on may be a hook's own log or state.
pub fn is_record(path: &Path, is_users: bool) -> bool {
    let names = Vec::from_iter(names(path));
    let (Some(first), Some(last)) = (names.first(), names.last()) else { return false };
    let is_data =
        || names.len() == 1 || listed(&["*.log", "*.jsonl", "*.txt"], last) || listed(RECORDS, &names[1]);
    !listed(LOADED, first)
        && !names.iter().any(|name| listed(RUNNABLE, name) || is_run_later(name) || name == "head")
        && if first == "hooks" { is_data() } else { !is_users || listed(RECORDS, first) }
}

pub fn is_instructions(path: &Path) -> bool {
    names(path).any(|name| listed(INSTRUCTIONS, &name) || name == ".claude")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn look_alikes_are_not_secret() {
        for path in [
            "src/env.rs",
            "src/config.rs",
            ".git/HEAD",
            "keys.md",
            "docs/credentials.md",
            ".gitignore",
            ".env.example",
            ".git/refs/heads/config",
        ] {
            assert!(!Names::default().is_secret(Path::new(path)), "{path}");
        }
        for path in [
            "a/.ENV.local",
            ".git/modules/a/config",
            "tls/server.KEY",
            ".\u{17f}sh/known_hosts",
            ".pgpa\u{1e9e}",
        ] {
            assert!(Names::default().is_secret(Path::new(path)), "{path}");
        }
    }
}

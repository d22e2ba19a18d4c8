//! The smallest grant that would have served a refused call, and that serves the next one too.

use std::path::Path;

use hookcell_core::grant::{Capabilities, PathGlob, Refusal, Refused, Remedy, glob_of};
use hookcell_core::text::wildcard;

use super::quota::has_name_of_log;
use super::rules::Denial;
use super::{Filesystem, Place};

/// Nobody looks for these.
const BY_PRODUCTS: &[&str] = &["*.lock", "*.tmp", "*.tsbuildinfo", "*cache/*", ".coverage", "coverage*"];

impl Filesystem {
    pub(super) fn refuse(&self, what: Refused, denial: Denial, place: &Place) {
        let relative = self.rules.relative(&place.real);
        let writes = matches!(what, Refused::Write(_));
        let refusal = Refusal::of(what);
        let ask = |wanted: &mut Capabilities| match writes {
            true if self.file_of_edit().as_ref() == Some(&place.real) => wanted.jail = true,
            true => wanted.write.extend(self.glob_for(&place.real).filter(|_| self.may_propose(&place.real))),
            false if self.transcript() == Some(&place.real) => wanted.transcript = true,
            false => wanted.read.extend(self.glob_for(&place.real)),
        };
        self.refusals.add(match denial {
            Denial::Protected => refusal.which("no grant allows"),
            // A hook can provoke any refusal, so none of these comes with a command to copy.
            _ if self.rules.names.is_secret(relative) => refusal.which("is a secret"),
            _ if relative.is_absolute() && relative.iter().any(|name| name == ".git") => {
                refusal.which("is in a git folder that is not the project's own").unless(Remedy::Native)
            }
            _ if self.rules.project().starts_with(&place.real) || self.rules.holds_home(&place.real) => {
                refusal
            }
            Denial::NotGranted => refusal.unless_granted(ask),
        });
    }

    /// Outside the project a new file may be one that something runs, so there only a log is proposed for a stranger's hook.
    fn may_propose(&self, real: &Path) -> bool {
        self.is_users
            || real.starts_with(self.rules.project())
            || (self.rules.is_in_home(real) && has_name_of_log(real))
    }

    /// For a write that went to the layer, if the file is one that a user would look for.
    pub(super) fn glob_to_write(&self, real: &Path) -> Option<PathGlob> {
        let is_lasting = (real.starts_with(self.rules.project()) || self.rules.is_in_home(real))
            && self.may_propose(real)
            && !self.rules.names.is_secret(self.rules.relative(real))
            && !BY_PRODUCTS
                .iter()
                .any(|pattern| wildcard(pattern, &self.rules.relative(real).to_string_lossy()));
        let is_grantable = || {
            self.rules.write(real, real, false) == Err(Denial::NotGranted)
                && self.file_of_edit().as_deref() != Some(real)
        };
        // A folder that only the layer has is the hook's own, and its next call may write another name there.
        let is_new = |folder: &&Path| {
            let any = folder.join("any");
            folder.starts_with(self.rules.project())
                && !folder.exists()
                && !folder.ends_with(".claude")
                && self.rules.write(&any, &any, false) == Err(Denial::NotGranted)
        };
        let whole = real.parent().filter(is_new).and_then(|folder| self.glob_for(folder));
        let whole = whole.and_then(|folder| format!("{}/**", folder.as_str()).try_into().ok());
        (is_lasting && is_grantable()).then(|| whole.or_else(|| self.glob_for(real)))?
    }

    fn glob_for(&self, real: &Path) -> Option<PathGlob> {
        let path = self.rules.relative(real);
        let (mut folder, mut name) = (glob_of(path.parent()?), glob_of(path.file_name()?.as_ref()));
        if let Some(session) = self.event.str("session_id").filter(|session| session.len() >= 4) {
            let session = glob_of(session.as_ref());
            // A bare `*` would take in any secret beside it.
            let any = if name == session { "[!.]*" } else { "*" };
            (folder, name) = (folder.replace(&session, "*"), name.replace(&session, any));
        }
        let glob =
            Path::new(&folder).join(without_numbers(&name)).join(if real.is_dir() { "**" } else { "" });
        glob.components().as_path().display().to_string().try_into().ok()
    }
}

/// Puts a pattern in the place of each date, time or process id in a name.
fn without_numbers(name: &str) -> String {
    let (mut pattern, mut rest) = (String::new(), name);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let run = rest[start..]
            .split(|c: char| !c.is_ascii_digit() && !"-_:T".contains(c))
            .next()
            .unwrap_or_default();
        let number = run.trim_end_matches(|c: char| !c.is_ascii_digit());
        pattern.extend([&rest[..start], if number.len() >= 4 { "[0-9]*" } else { number }]);
        rest = &rest[start + number.len()..];
    }
    pattern + rest
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_long_numbers_become_patterns() {
        for (name, pattern) in [
            ("2026-12-26.jsonl", "[0-9]*.jsonl"),
            ("run-4711_a.log", "run-[0-9]*_a.log"),
            ("v2.txt", "v2.txt"),
        ] {
            assert_eq!(super::without_numbers(name), pattern);
        }
    }
}

//! What a guest tried and did not get.

/// A guest can be refused any number of times; this many are remembered.
const MAX_KEPT: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Refusal {
    pub what: String,
    pub remedy: Option<Remedy>,
}

/// What would allow it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Remedy {
    /// This line in the hook's entry.
    Line(String),
    /// An approval that covers this file too.
    Pin(std::path::PathBuf),
    /// Running outside the sandbox.
    Native,
}

impl Refusal {
    /// One that adding `value` to the capability `key` would allow.
    pub fn for_lack_of(what: String, key: &str, value: impl serde::Serialize) -> Self {
        Self {
            what,
            remedy: Some(Remedy::Line(format!(
                r#""capabilities": {{"{key}": {}}}"#,
                serde_json::json!(value)
            ))),
        }
    }

    /// One that doubling the limit `key` might allow.
    pub fn over_limit(what: String, key: &str, current: usize) -> Self {
        Self {
            what,
            remedy: Some(Remedy::Line(format!(r#""limits": {{"{key}": {}}}"#, current.saturating_mul(2)))),
        }
    }

    pub fn for_good(what: String) -> Self {
        Self { what, remedy: None }
    }

    pub fn unpinned(what: String, path: &std::path::Path) -> Self {
        Self { what, remedy: Some(Remedy::Pin(path.to_owned())) }
    }

    pub fn native_only(what: String) -> Self {
        Self { what, remedy: Some(Remedy::Native) }
    }
}

/// Shared by everything that can refuse during one call.
#[derive(Clone, Default)]
pub(super) struct Refusals(std::sync::Arc<std::sync::Mutex<Vec<Refusal>>>);

impl Refusals {
    pub fn add(&self, refusal: Refusal) {
        let mut kept = crate::lock(&self.0);
        match kept.len() {
            ..MAX_KEPT if !kept.contains(&refusal) => kept.push(refusal),
            MAX_KEPT if !kept.contains(&refusal) => {
                kept.push(Refusal::for_good("further things, which are not listed".into()))
            }
            _ => {}
        }
    }

    pub fn withdraw(&self, what: &str) {
        crate::lock(&self.0).retain(|refusal| refusal.what != what);
    }

    pub fn take(&self) -> Vec<Refusal> {
        std::mem::take(&mut crate::lock(&self.0))
    }
}

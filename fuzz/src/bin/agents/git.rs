#[path = "../../../../host/sandbox/src/programs/git/settings.rs"]
mod settings;

use hookcell_fuzz::Input;

use self::settings::{Owner, cleaned, parse};

fn harmless_value(key: &str) -> Option<&'static str> {
    key.starts_with("alias.").then_some("")
}

/// A cleaned file reads back whole, with no setting that the first lacked.
pub fn settings(input: &mut Input) {
    let (text, owner) = (input.text(), input.one_of(&[Owner::Repository, Owner::User]));
    let clean = cleaned(&text, owner);
    let (before, after) = (parse(&text), parse(&clean));
    assert_eq!(after.len() * 2, clean.matches('\n').count(), "{clean:?}");
    assert!(text.contains("://") || after.iter().take(16).all(|setting| before.contains(setting)));
    assert!(!after.iter().any(|setting| setting.key.starts_with("credential.")));
}

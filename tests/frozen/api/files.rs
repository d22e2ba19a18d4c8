//! What needs no host: editing settings, and inspecting a guest.

use hookcell::{EventKind, GuestKind, InspectError, Inspection, SettingsError, SettingsFile};

use crate::frozen::world::*;

fn parse(contents: impl Into<Vec<u8>>) -> Result<SettingsFile, SettingsError> {
    SettingsFile::parse(contents)
}

fn set(file: &mut SettingsFile, picked: impl FnMut(&Value) -> bool, key: &str, value: &Value) -> usize {
    file.set_in_hooks(picked, key, value)
}

fn remove(file: &mut SettingsFile, unwanted: impl FnMut(&Value) -> bool) -> usize {
    file.remove_hooks(unwanted)
}

#[test]
fn a_settings_file_is_edited_and_keeps_its_other_bytes() {
    let add: fn(&mut SettingsFile, EventKind, Option<&str>, &Value) -> Result<(), SettingsError> =
        SettingsFile::add_hook;
    assert!(parse("{").is_err() && parse("").is_ok());
    let mut file = parse(r#"{"theme":   "dark"}"#).unwrap();
    assert!(add(&mut file, EventKind::Stop, None, &json!({"type": "command"})).is_err());
    add(&mut file, EventKind::PreToolUse, Some("Bash"), &sh("a")).unwrap();
    add(&mut file, EventKind::Stop, None, &sh("b")).unwrap();
    assert_eq!(set(&mut file, |hook| hook["command"] == "a", "timeout", &json!(5)), 1);
    assert_eq!(remove(&mut file, |hook| hook["command"] == "b"), 1);

    let group = json!({"matcher": "Bash", "hooks": [{"type": "command", "command": "a", "timeout": 5}]});
    let expected = json!({"theme": "dark", "hooks": {"PreToolUse": [group]}});
    assert_eq!(file.to_string().parse::<Value>().unwrap(), expected);
    assert_mentions(&file, r#""theme":   "dark""#);
}

#[test]
fn a_guest_is_described_without_running_it() {
    const MAX_BYTES: u64 = Inspection::MAX_BYTES;
    let inspect: fn(&[u8]) -> Result<Inspection, InspectError> = Inspection::of;
    fields!(Inspection {
        kind: GuestKind, contract: String, imports: Vec<String>, size: u64, sha256: String,
    });
    assert_eq!(MAX_BYTES.min(64 << 20), 64 << 20);
    assert!(inspect(b"not a guest").is_err());
    for (name, kind, contract, import) in [
        (TYPED, GuestKind::Typed, "hookcell:hook@0.1.0", "hookcell:hook/config@0.1.0"),
        (COMMAND, GuestKind::Command, "wasi:cli@0.2.6", "wasi:cli/stdin@0.2.6"),
        (PREVIEW1, GuestKind::Preview1, "wasi_snapshot_preview1", "wasi_snapshot_preview1.fd_read"),
    ] {
        let bytes = bytes_of(name);
        let guest = inspect(&bytes).unwrap();
        assert_eq!((guest.kind, &*guest.contract), (kind, contract));
        assert_eq!((guest.size, guest.sha256), (bytes.len() as u64, sha256(&bytes)));
        assert!(guest.imports.iter().any(|found| found == import));
    }
}

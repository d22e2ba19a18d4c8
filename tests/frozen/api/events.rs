//! `Event`, `EventKind` and `EventError`.

use hookcell::{Event, EventError, EventKind};

use crate::frozen::world::*;

macro_rules! kinds {
    ($($kind:ident)*) => { [$((EventKind::$kind, stringify!($kind))),*] };
}

#[test]
fn every_kind_of_event_keeps_its_name() {
    const ALL: &[EventKind] = EventKind::ALL;
    let from_name: fn(&str) -> EventKind = EventKind::from_name;
    let name_of: fn(EventKind) -> &'static str = EventKind::name;
    let known = kinds! {
        PreToolUse PermissionRequest PermissionDenied PostToolUse PostToolUseFailure PostToolBatch
        PreSkillShellCommand UserPromptSubmit UserPromptExpansion Stop SubagentStop SubagentStart StopFailure
        Interrupt SessionStart SessionEnd Setup Notification PreCompact PostCompact TeammateIdle TaskCreated
        TaskCompleted Elicitation ElicitationResult ConfigChange WorktreeCreate WorktreeRemove
        InstructionsLoaded CwdChanged FileChanged PreModelSwitch PostModelSwitch DirectoryAdded MessageDisplay
    };
    let schema = hookcell::json_schema();
    for (kind, name) in known {
        assert_eq!((from_name(name), name_of(kind), &*kind.to_string()), (kind, name, name));
        assert!(ALL.contains(&kind));
        assert_mentions(&schema, &format!("\"{name}\":"));
    }
    assert_eq!((from_name("NeverAnEvent"), name_of(EventKind::Unknown)), (EventKind::Unknown, "Unknown"));
    assert!(!ALL.contains(&EventKind::Unknown));
}

fn from_json(bytes: impl Into<Vec<u8>>) -> Result<Event, EventError> {
    Event::from_json(bytes)
}

fn with(event: Event, name: impl Into<String>, value: impl Into<Value>) -> Event {
    event.with(name, value)
}

#[test]
fn an_event_is_built_read_and_parsed() {
    let _: fn(EventKind) -> Event = Event::new;
    let _: fn(&Event) -> EventKind = Event::kind;
    let _: [fn(&Event) -> &str; 2] = [Event::name, Event::json];
    let _: for<'a> fn(&'a Event, &str) -> Option<&'a Value> = Event::get;
    let _: for<'a> fn(&'a Event, &str) -> Option<&'a str> = Event::str;

    let built = with(with(Event::new(EventKind::Stop), "cwd", "/app"), "count", 3);
    for event in [from_json(built.json()).unwrap(), built] {
        assert_eq!((event.kind(), event.name()), (EventKind::Stop, "Stop"));
        assert_eq!((event.str("cwd"), event.str("count")), (Some("/app"), None));
        assert_eq!((event.get("count"), event.get("absent")), (Some(&json!(3)), None));
        assert_eq!(event.with("hook_event_name", "Setup").kind(), EventKind::Setup);
    }
    let text = r#"{"z": 1, "hook_event_name": "NeverAnEvent"}"#;
    let unknown = from_json(text).unwrap();
    assert_eq!((unknown.kind(), unknown.name(), unknown.json()), (EventKind::Unknown, "NeverAnEvent", text));
}

#[test]
fn each_bad_event_has_its_own_error() {
    const LIMITS: [usize; 2] = [Event::MAX_BYTES, Event::MAX_DEPTH];
    let _: fn(std::str::Utf8Error) -> EventError = EventError::Encoding;
    let _: fn(serde_json::Error) -> EventError = EventError::Syntax;
    assert!(LIMITS.iter().zip([(64 << 20) + (64 << 10), 2048]).all(|(limit, least)| *limit >= least));

    let nested = "[".repeat(Event::MAX_DEPTH + 1) + &"]".repeat(Event::MAX_DEPTH + 1);
    let deep = format!(r#"{{"hook_event_name": "Stop", "a": {nested}}}"#);
    assert!(matches!(from_json(vec![b' '; Event::MAX_BYTES + 1]), Err(EventError::TooLarge)));
    assert!(matches!(from_json(deep), Err(EventError::TooDeep)));
    assert!(matches!(from_json(*b"{\"\xff\": 1}"), Err(EventError::Encoding(_))));
    assert!(matches!(from_json("[]"), Err(EventError::Syntax(_))));
    assert!(matches!(from_json("{}"), Err(EventError::Unnamed)));
}

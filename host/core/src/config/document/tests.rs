use proptest::prelude::*;
use serde_json::json;

use super::*;

fn settings() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "\\PC{0,6}".prop_map(Value::from)
    ];
    let value = leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec(("[a-zé\"]{0,4}", inner), 0..4).prop_map(Value::from_iter),
        ]
    });
    let members = prop::collection::vec(("[a-z]{1,4}", value.clone()), 0..4);
    let hook = prop::option::of((prop::sample::select(EventKind::ALL), value));
    (members, hook).prop_map(|(members, hook)| {
        let mut settings = Value::from_iter(members);
        if let Some((event, extra)) = hook {
            let group = json!({"note": extra, "hooks": [{"type": "novel", "extra": extra}]});
            settings["hooks"] = json!({event.name(): [group]});
        }
        settings
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn reading_editing_and_writing_back_loses_nothing(
        settings in settings(),
        event in prop::sample::select(EventKind::ALL),
        command in "\\PC{0,8}[\n\\\\\"]?",
        [pretty, crlf, bom] in any::<[bool; 3]>(),
    ) {
        let text = if pretty { format!("{settings:#}\n") } else { settings.to_string() };
        let text = if bom { "\u{feff}" } else { "" }.to_owned() + &text.replace('\n', if crlf { "\r\n" } else { "\n" });
        let value = |file: &SettingsFile| parse(file.to_string().into(), Path::new("")).unwrap().1;
        let mut file = SettingsFile::parse(text.clone()).unwrap();
        prop_assert_eq!(file.remove_hooks(|_| false), 0);
        prop_assert_eq!(&file.to_string(), &text);

        let hook = json!({"type": "command", "command": command});
        file.add_hook(event, Some("Bash"), &hook).unwrap();
        let edited = value(&file);
        prop_assert_eq!(edited["hooks"][event.name()].as_array().unwrap().last(), Some(&json!({"matcher": "Bash", "hooks": [hook]})));
        prop_assert_eq!(file.remove_hooks(|found| *found == hook), 1);
        // As text, so that the order of keys counts.
        prop_assert_eq!(value(&file).to_string(), settings.to_string());
        if pretty && settings != json!({}) {
            prop_assert_eq!(file.to_string(), text);
        }
    }
}

#[test]
fn numbers_keep_their_spelling() {
    let mut file = SettingsFile::parse(r#"{"n": [1.50, 123456789012345678901234567890]}"#).unwrap();
    file.add_hook(EventKind::Stop, None, &json!({"type": "command", "command": "true"})).unwrap();
    assert!(file.to_string().contains("[1.50, 123456789012345678901234567890]"));
}

#[test]
fn of_two_equal_keys_an_edit_goes_to_the_one_that_counts() {
    let hook = json!({"type": "command", "command": "true"});
    let hidden = json!({"Stop": [{"hooks": [hook]}]});
    let text = format!(r#"{{"hooks": {hidden}, "hooks": {{"Stop": 1, "Stop": []}}}}"#);
    let value = |file: &SettingsFile| parse(file.to_string().into(), Path::new("")).unwrap().1;
    let mut file = SettingsFile::parse(text).unwrap();
    file.add_hook(EventKind::Stop, None, &hook).unwrap();
    assert_eq!(value(&file), json!({"hooks": hidden}));
    assert_eq!(file.set_in_hooks(|_| true, "once", &true.into()), 1);
    assert_eq!((file.remove_hooks(|_| true), value(&file)), (1, json!({})));
}

#[test]
fn what_cannot_be_edited_safely_is_refused() {
    assert!(SettingsFile::parse("{ // note\n}").is_err());
    assert!(SettingsFile::parse("\u{a0}").is_err());
    let mut file = SettingsFile::parse(r#"{"hooks": []}"#).unwrap();
    assert!(file.add_hook(EventKind::Stop, None, &json!({"type": "command", "command": "true"})).is_err());
    assert_eq!(file.to_string(), r#"{"hooks": []}"#);
}

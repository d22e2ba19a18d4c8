//! Events, answers, settings as text, frontmatter, and the helpers for text.

#![no_main]

use hookcell_core::config::{SettingsFile, frontmatter, parse_with_comments, with_members};
use hookcell_core::protocol::read::{self, Stdout};
use hookcell_core::protocol::{Event, EventKind, json, write};
use hookcell_core::text;
use hookcell_fuzz::{Input, Parser, assert_printable, confine, pick};
use serde_json::{Value, json};

const PARSERS: &[Parser] = &[
    ("json", json),
    ("event", event),
    ("answer", answer),
    ("edit", edit),
    ("jsonc", jsonc),
    ("frontmatter", frontmatter),
    ("text", text),
    ("wildcard", wildcard),
];

libfuzzer_sys::fuzz_target!(init: confine(), |bytes: &[u8]| pick(PARSERS, bytes));

fn json(input: &mut Input) {
    let text = input.text();
    let mut mended = text.clone();
    json::mend_surrogates(&mut mended);
    assert_eq!(mended.len(), text.len());
    let lossy = json::lossy_value(&mended);
    match serde_json::from_str::<Value>(&text) {
        Ok(value) => {
            assert_eq!((&mended, &lossy), (&text, &value));
            // Written anew, since a repeated key hides what was under the first.
            let (text, depth) = (value.to_string(), depth(&value));
            assert!(!json::nests_deeper(&text, depth));
            assert!(depth == 0 || json::nests_deeper(&text, depth - 1));
        }
        Err(_) if json::members(&mended).is_ok() => {
            let error = serde_json::from_str::<Value>(&mended).err().map(|error| error.to_string());
            assert!(!error.is_some_and(|error| error.contains("surrogate") || error.contains("hex escape")));
        }
        Err(_) => _ = json::nests_deeper(&text, 3),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn event(input: &mut Input) {
    let bytes = input.rest();
    let whole = serde_json::from_slice::<Value>(bytes).unwrap_or_default();
    let Ok(event) = Event::from_json(bytes) else { return assert!(!whole["hook_event_name"].is_string()) };
    let rewritten = Event::from_json(event.clone().with("hook_event_name", event.name()).json()).unwrap();
    assert_eq!((rewritten.kind(), rewritten.subject()), (event.kind(), event.subject()));
    for (name, value) in whole.as_object().into_iter().flatten() {
        assert_eq!([event.get(name), rewritten.get(name)], [Some(value); 2]);
    }
}

fn answer(input: &mut Input) {
    let (text, event) = (input.text(), Event::new(input.one_of(EventKind::ALL)));
    let Stdout::Json(output) = read::stdout(&text, &event) else { return };
    let taken = output.actions.iter().filter(|action| event.traits().accepts.contains(action.describe().1));
    let written = write::output(taken, &event);
    read::output(written, &event).expect("what is written can be read");
}

fn edit(input: &mut Input) {
    let (text, command, event) = (input.text(), input.text(), input.one_of(EventKind::ALL));
    let Ok(mut file) = SettingsFile::parse(text.clone()) else { return };
    let value = |file: &SettingsFile| {
        let text = SettingsFile::parse(file.to_string()).expect("an edit leaves JSON").to_string();
        read::object(json::without_bom(&text)).map(Value::from).unwrap_or(json!({}))
    };
    assert_eq!((file.remove_hooks(|_| false), file.to_string()), (0, text));

    let hook = json!({"type": "command", "command": command});
    if file.add_hook(event, None, &hook).is_ok() {
        let groups = value(&file)["hooks"][event.name()].take();
        assert_eq!(groups.as_array().and_then(|groups| groups.last()), Some(&json!({"hooks": [hook]})));
    }
    file.set_in_hooks(|_| true, "once", &true.into());
    assert!(hooks(&value(&file)).all(|hook| !hook.is_object() || hook["once"] == true));
    file.remove_hooks(|_| true);
    assert_eq!(hooks(&value(&file)).next(), None);
}

fn hooks(settings: &Value) -> impl Iterator<Item = &Value> {
    let events = settings["hooks"].as_object().into_iter().flat_map(|events| events.values());
    events.filter_map(Value::as_array).flatten().filter_map(|group| group["hooks"].as_array()).flatten()
}

fn jsonc(input: &mut Input) {
    let (text, key, value) = (input.text(), input.text(), Value::from(input.text()));
    let Ok(mut expected) = parse_with_comments(&text) else { return };
    let Ok(edited) = with_members(&text, &[(&key, &value)]) else { return };
    expected[key] = value;
    assert_eq!(parse_with_comments(&edited), Ok(expected), "{edited:?}");
}

fn frontmatter(input: &mut Input) {
    let text = input.text();
    let (yaml, body) = frontmatter::split(&text);
    assert!(text.contains(yaml) && text.ends_with(body));
    _ = frontmatter::parse(yaml);
}

fn text(input: &mut Input) {
    let (text, chars) = (input.text(), input.number().max(1));
    let (printable, excerpt) = (text::printable(&text), text::excerpt(&text, chars));
    assert_printable(&printable);
    assert_eq!(text::printable(&printable), printable);
    assert_printable(&excerpt);
    assert!(excerpt.chars().count() <= chars);
    assert!(!(text::spelled_out(&text) + &text::quoted(&text)).contains('\n'));
    assert_printable(&text::spelled_out_lines(&text));
    assert!(!text::warning("", &text).to_ascii_lowercase().contains("<system-reminder"));
    assert_eq!(text::expand(&text, |name| Some(format!("${{{name}}}"))), text);
}

fn wildcard(input: &mut Input) {
    fn matches(pattern: &[u8], text: &[u8]) -> bool {
        match pattern {
            [] => text.is_empty(),
            [b'*', rest @ ..] => (0..=text.len()).any(|at| matches(rest, &text[at..])),
            [first, rest @ ..] => text.first() == Some(first) && matches(rest, &text[1..]),
        }
    }
    let (pattern, text) = (input.text(), input.text());
    let answer = text::wildcard(&pattern, &text);
    if pattern.len() + text.len() < 20 {
        assert_eq!(answer, matches(pattern.as_bytes(), text.as_bytes()));
    }
}

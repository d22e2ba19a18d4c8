//! Takes keys and tokens out of a tool's output before the model sees it.
//! Needs the effect `rewrite-output`.

use hookcell_sdk::{Context, Event, Response, Value};
use regex_lite::Regex;

hookcell_sdk::hook!(redact);

/// What comes before a secret and stays is in the group `kept`.
const SECRETS: &str = concat!(
    r"(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$))",
    r"|\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_\w{36,}|sk-[\w-]{20,}|xox[abp]-[\w-]{10,})",
    r#"|(?<kept>\b[A-Z_]*(?:TOKEN|SECRET|PASSWORD|_KEY)["']?\s?[=:]\s?["']?|\bBearer )[^\s"']{8,}"#,
);

fn redact(_: &Context, event: &Event) -> Response {
    let Event::PostToolUse(finished) = event else { return Response::pass() };
    let Ok(mut output) = serde_json::from_str(&finished.tool_response) else {
        return Response::pass().message("This output could not be checked for secrets.");
    };
    match scrub(&mut output, &Regex::new(SECRETS).expect("a valid regex")) {
        0 => Response::pass(),
        count => Response::pass().update_output(&output).message(format!("Secrets redacted: {count}.")),
    }
}

/// Changes only strings, so that the output keeps the shape that the agent expects.
fn scrub(value: &mut Value, secrets: &Regex) -> usize {
    match value {
        Value::String(text) => {
            let count = secrets.find_iter(text).count();
            if count > 0 {
                *text = secrets.replace_all(text, "${kept}[redacted]").into_owned();
            }
            count
        }
        Value::Array(items) => items.iter_mut().map(|item| scrub(item, secrets)).sum(),
        Value::Object(members) => members.values_mut().map(|member| scrub(member, secrets)).sum(),
        _ => 0,
    }
}

#[test]
fn only_output_with_a_secret_is_rewritten() {
    use hookcell_sdk::{json, testing};
    let answer =
        |text: &str| redact(&testing::context(), &testing::post_tool_use("Read", json!({}), json!([text])));
    assert_eq!(answer("let token = lexer.next_token();"), Response::pass());
    let expected = Response::pass()
        .update_output(&json!(["Bearer [redacted] [redacted]"]))
        .message("Secrets redacted: 2.");
    assert_eq!(answer(&format!("Bearer abcdefghij sk-{}", "x".repeat(20))), expected);
}

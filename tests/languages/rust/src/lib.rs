//! Does what the tool's input says, and denies with the result. ../../capabilities.rs lists the verbs.

use std::error::Error;
use std::{env, fs};

use hookcell_sdk::{Context, Event, Response, Value, http, json, raw_event, run, state_dir};

hookcell_sdk::hook!(probe);

fn probe(_: &Context, _: &Event) -> Response {
    let event: Value = raw_event().parse().unwrap();
    let field = |name| event["tool_input"][name].as_str().unwrap();
    Response::deny(match perform(field("verb"), field("target"), field("text")) {
        Ok(result) => format!("ok:{result}"),
        Err(error) => format!("failed:{error}"),
    })
}

fn perform(verb: &str, target: &str, text: &str) -> Result<String, Box<dyn Error>> {
    Ok(match verb {
        "read" => fs::read_to_string(target)?,
        "write" => fs::write(target, text).map(|()| String::new())?,
        "keep" => fs::write(state_dir().join(target), text).map(|()| String::new())?,
        "recall" => fs::read_to_string(state_dir().join(target))?,
        "env" => env::var(target)?,
        "get" => describe(http::get(target)?),
        "post" => describe(http::post_json(target, &json!(text))?),
        "run" => String::from_utf8(run(&[target], text.as_bytes())?.stdout)?,
        _ => panic!("unknown verb {verb}"),
    })
}

fn describe(reply: http::Reply) -> String {
    let (_, header) = reply.headers.iter().find(|(name, _)| name == "x-probe").unwrap();
    format!("{} {} {}", reply.status, String::from_utf8_lossy(header), String::from_utf8_lossy(&reply.body))
}

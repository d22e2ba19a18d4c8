//! Posts the agent's notifications to `config.url`, whose origin must be in `net`.

use hookcell_sdk::{Context, Event, Response, http, json};

hookcell_sdk::hook!(notify);

#[derive(Default, serde::Deserialize)]
struct Config {
    url: String,
}

fn notify(_: &Context, event: &Event) -> Response {
    if let Event::Notification(notification) = event {
        let Config { url } = hookcell_sdk::config().expect("`config` has a `url`");
        let project = hookcell_sdk::project_dir();
        let text = format!("{}: {}", project.file_name().unwrap_or_default().display(), notification.message);
        // A Notification hook has no way to speak, so a failure has to be the hook's own.
        let reply = http::post_json(&url, &json!({"text": text})).expect("the webhook can be reached");
        assert!(reply.status < 300, "the webhook answered {}", reply.status);
    }
    Response::pass()
}

//! The guard of `hookcell new`, in each language.

use std::process::Command;
use std::time::Instant;

use hookcell::Event;
use serde_json::json;

use crate::{Bench, ROUNDS, event_text, guests, median, round};

impl Bench {
    pub async fn languages(&self) {
        for language in ["rust", "python", "js", "go", "c"] {
            let folder = self.folder.path().join(format!("in-{language}"));
            let made = Command::new(env!("CARGO_BIN_EXE_hookcell"))
                .args(["new", "--lang", language])
                .arg(&folder)
                .output();
            assert!(made.unwrap().status.success() && guests::build(&folder).status.success());
            let component = folder.join(format!("in-{language}.wasm"));

            let host = self.host("languages", json!([{"hooks": [{"type": "wasm", "component": component}]}]));
            let text = event_text("git push --force origin main", self.folder.path());
            let mut judge = async || {
                assert_eq!(
                    host.dispatch(Event::from_json(&*text).unwrap()).await.reason(),
                    Some("force push is not allowed")
                );
            };
            let began = Instant::now();
            judge().await;
            let first = began.elapsed();
            let mut rounds = Vec::new();
            for _ in 0..ROUNDS {
                rounds.push(round(&mut judge).await);
            }
            let kib = component.metadata().unwrap().len().div_ceil(1024);
            println!("languages, {language}: {kib} KiB, first run {first:.1?}, warm {:.1?}", median(rounds));
        }
    }
}

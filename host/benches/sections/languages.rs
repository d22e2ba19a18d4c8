//! The guard of `hookcell new`, in each language. Its figures belong to `writing-hooks.md`, so it only prints.

use std::process::Command;
use std::time::Instant;

use serde_json::json;

use crate::guests;
use crate::measure::{awaiting, block_on, compare};
use crate::process::says;
use crate::report::{Report, time};
use crate::world::{FORCE_PUSH, HOOKCELL, World, dispatch};

pub fn run(world: &World, _: &mut Report) {
    let event = world.bash_event(FORCE_PUSH);
    for language in ["rust", "python", "js", "go", "c"] {
        let folder = world.path(&format!("in-{language}"));
        says(Command::new(HOOKCELL).args(["new", "--lang", language]).arg(&folder));
        let built = guests::build(&folder);
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        let component = folder.join(format!("in-{language}.wasm"));

        let host = world.host(json!([{"hooks": [{"type": "wasm", "component": component}]}]));
        let judge =
            async || assert_eq!(dispatch(&host, &event).await.reason(), Some("force push is not allowed"));
        let began = Instant::now();
        block_on(judge());
        let first = began.elapsed();
        let [warm] = compare([awaiting(judge)]);

        let kib = component.metadata().unwrap().len().div_ceil(1024);
        println!("  {language}: {kib} KiB, first run {}, warm {}", time(first), time(warm));
    }
}

#[path = "../../../../host/src/agents/gemini/dotenv.rs"]
mod dotenv;
#[path = "../../../../host/src/predict.rs"]
mod predict;

use hookcell_core::config::Trust;
use hookcell_fuzz::{Input, World, assert_printable};

pub fn predict(input: &mut Input) {
    let (world, text, file) = (World::empty(), input.bytes(), input.one_of(&["a.sh", "a.py", "a.js", "a"]));
    world.write(file, text);
    world.add_hook(&format!("./{file}"));
    let hook = &world.policy(Trust::Untrusted).config.hooks[0];
    let needs = predict::Needs::of_hook(hook, &world.places, &world.env).unwrap();
    needs.jailed.iter().chain(&needs.native).for_each(|phrase| assert_printable(phrase));
}

/// Whatever comes before it, a line that sets a variable is seen.
pub fn dotenv(input: &mut Input) {
    let world = World::empty();
    world.write(".env", [input.rest(), b"\nBASH_ENV=a"].concat());
    assert!(dotenv::DotEnv::all(&world.places).unwrap()[0].names.contains("BASH_ENV"));
}

//! Extism, called from Python. `extism_rounds.py` does the timing, so that the pipe to it does not count.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::guests;
use crate::measure::ROUND;
use crate::process::says;
use crate::world::{World, write};

const EMPTY_PLUGIN: &str = r#"(module (func (export "handle") (result i32) (i32.const 0)))"#;

pub struct Extism(Child);

impl Extism {
    pub fn start(world: &World, event: &str) -> Self {
        let plugin = world.path("empty.wasm");
        write(&plugin, wat::parse_str(EMPTY_PLUGIN).unwrap());
        let mut python = world.command(super::installed("bin/python3"));
        python.arg(guests::repository().join("host/benches/peers/extism_rounds.py")).arg(plugin).arg(event);
        Self(python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    /// The median time for a call, over one round.
    pub fn round(&mut self) -> Duration {
        writeln!(self.0.stdin.as_mut().unwrap(), "{}", ROUND.as_nanos()).expect("Extism is running");
        let mut line = String::new();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Duration::from_nanos(line.trim().parse().expect("a time from Extism"))
    }
}

impl Drop for Extism {
    fn drop(&mut self) {
        // Waiting closes its stdin, which ends it.
        let _ = self.0.wait();
    }
}

pub fn version() -> String {
    let script = "import extism; print(extism.extism_version())";
    says(Command::new(super::installed("bin/python3")).args(["-c", script]))
}

//! What the figures were measured on, and with.

use std::fs;
use std::process::Command;

use crate::peers::{self, extism};
use crate::process::says;

pub fn describe() -> String {
    let cores = std::thread::available_parallelism().unwrap();
    let processor = proc_field("/proc/cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.into());
    let system = says(Command::new("uname").arg("-sr"));
    let system = system.split('-').next().unwrap();
    let versions = [
        ("Rust", version(Command::new(env!("CARGO")).arg("--version"))),
        ("Wasmtime", wasmtime_version()),
        ("bash", version(Command::new(peers::on_path("bash")).arg("--version"))),
        ("jq", version(Command::new(peers::on_path("jq")).arg("--version"))),
        ("Python", version(Command::new(peers::python()).arg("--version"))),
        ("Node", version(Command::new(peers::on_path("node")).arg("--version"))),
        ("Extism", extism::version()),
        ("bubblewrap", version(Command::new(peers::on_path("bwrap")).arg("--version"))),
        ("sandbox-runtime", version(Command::new(peers::srt()).arg("--version"))),
    ];
    let versions = versions.map(|(name, version)| format!("{name} {version}")).join(", ");
    format!("Measured on {cores} cores ({processor}) under {system}, with {versions}.")
}

/// A figure of a process's memory, by the kernel's name for it.
pub fn kib(process: u32, name: &str) -> u64 {
    proc_field(&format!("/proc/{process}/status"), name).unwrap().trim_end_matches(" kB").parse().unwrap()
}

/// The value of the first `name: value` line of a file in `/proc`.
fn proc_field(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{file}: {error}"));
    let (_, value) =
        text.lines().filter_map(|line| line.split_once(':')).find(|(key, _)| key.trim() == name)?;
    Some(value.trim().to_owned())
}

/// The first dotted number that `command` prints.
fn version(command: &mut Command) -> String {
    let text = says(command);
    let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    numbers.find(|number| number.contains('.')).expect(&text).to_owned()
}

fn wasmtime_version() -> String {
    let (_, entry) = include_str!("../../Cargo.lock").split_once("name = \"wasmtime\"\n").unwrap();
    entry.split('"').nth(1).unwrap().to_owned()
}

//! What agents and their projects hand over: patches, pages, arguments, scripts, git's settings and WebAssembly.
//!
//! Their crates would bring Wasmtime with them, so each module here borrows its sources and stands in for their neighbours.

#![no_main]
#![allow(dead_code, unexpected_cfgs, unreachable_patterns, unused_imports)]

extern crate self as hookcell_sandbox;

#[path = "../../../../host/src/edit.rs"]
mod edit;
#[path = "../../../../host/sandbox/src/interpreter/mod.rs"]
pub mod interpreter;

mod arguments;
mod git;
mod pages;
mod patches;
mod scripts;
mod wasm;

use hookcell_core::config::SettingsFile;
use hookcell_core::protocol::{Decision, Event, EventKind};
use hookcell_fuzz::{Parser, confine, pick};

const PARSERS: &[Parser] = &[
    ("arguments", arguments::claude),
    ("words", arguments::others),
    ("git", git::settings),
    ("page", pages::page),
    ("instructions", pages::instructions),
    ("patch", patches::patch),
    ("write", patches::write),
    ("predict", scripts::predict),
    ("dotenv", scripts::dotenv),
    ("wasm", wasm::inspect),
];

libfuzzer_sys::fuzz_target!(init: confine(), |bytes: &[u8]| pick(PARSERS, bytes));

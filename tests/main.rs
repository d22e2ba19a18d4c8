//! End-to-end tests, through the binary and the public API. They are one program,
//! because each one would link Wasmtime again.

mod background;
mod bad_input;
mod cache;
mod check;
mod command;
mod configuration;
mod contract;
mod embedding;
mod events;
mod examples;
mod guests_and_exits;
mod http;
mod limits;
mod models;
mod outputs;
mod permissions;
mod pipeline;
mod sessions;
mod support;

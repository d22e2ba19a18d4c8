//! End-to-end tests, through the binary and the public API. They are one program,
//! because each one would link Wasmtime again.

mod bad_input;
mod cache;
mod contract;
mod examples;
mod guests_and_exits;
mod limits;
mod pipeline;
mod support;

//! End-to-end tests, through the binary and the public API. They are one program,
//! because each one would link Wasmtime again.

mod approvals;
mod audit;
mod authoring;
mod background;
mod bad_input;
mod cache;
mod check;
mod command;
mod configuration;
mod contract;
mod differential;
mod docs;
mod effects;
mod embedding;
mod events;
mod examples;
mod file_model;
mod files;
mod guests_and_exits;
mod http;
mod languages;
mod limits;
mod models;
mod network;
mod outputs;
mod permissions;
mod pipeline;
mod programs;
mod repositories;
mod runtimes;
mod script_sandbox;
mod script_trust;
mod sessions;
mod support;

//! What version 0.1.0 offers: its Rust API, its commands and the data that it stored.
//! These tests and their data are never edited, and pass unchanged on every later version.
//! If one fails or stops compiling, a user's program or files would too: mend the product.

#![allow(deprecated)]

mod api;
mod commands;
mod stored;
mod world;

//! Utilities for the clock, the environment, the machine, and starting other programs.

pub mod date;
pub mod env;
pub mod flock;
pub mod identity;
pub mod wait;
pub mod xargs;

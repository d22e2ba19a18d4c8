//! What stands in for the registry's client in a build without one.

use anyhow::{Result, bail};

use crate::Inspection;

const ABSENT: &str = "this hookcell was built without its `registry` feature";

pub fn pull(_: &str) -> Result<(String, Vec<u8>)> {
    bail!(ABSENT)
}

pub fn push(_: &str, _: &str, _: Vec<u8>, _: &Inspection) -> Result<String> {
    bail!(ABSENT)
}

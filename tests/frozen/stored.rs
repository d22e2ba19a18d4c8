//! Data that the binary of version 0.1.0 wrote, put back in a new home.
//!
//! Each folder in `data` has `given`, the files that the binary ran on, and `written`, what it stored. In
//! both, `@ROOT@` stands for the folder above the project and the home. Any other `@NAME@` stands for a
//! digest, which the test works out for the new home by the formula of version 0.1.0.

mod approvals;
mod audit;
mod bridge;
mod sessions;
mod state;

use std::fs;

use super::world::*;

/// Copies a folder of `data` into the world, with the placeholders in its paths and texts filled in.
fn restore(world: &World, folder: &str, digests: &[(&str, &str)]) {
    let (top, root) = (frozen("data").join(folder), world.root.to_str().unwrap());
    let fill = |text: &str| {
        digests.iter().fold(text.replace("@ROOT@", root), |text, (name, digest)| text.replace(name, digest))
    };
    let mut pending = vec![top.clone()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let name = fill(path.strip_prefix(&top).unwrap().to_str().unwrap());
            world.write(&name, fill(&fs::read_to_string(path).unwrap()));
        }
    }
}

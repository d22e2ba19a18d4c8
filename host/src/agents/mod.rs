//! Working inside an agent: one folder for each.

pub mod claude;

//! Utilities for lines of text.

mod backward;
pub mod cat;
pub mod column;
pub mod comm;
pub mod cut;
pub mod diff;
pub mod ends;
pub mod envsubst;
pub mod layout;
pub mod numbers;
pub mod paste;
pub mod reorder;
pub mod sort;
pub mod tr;
pub mod uniq;
pub mod wc;

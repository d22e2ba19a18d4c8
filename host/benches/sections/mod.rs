//! The sections, in the order of the tables.

mod callback;
pub mod endurance;
mod files;
mod git;
mod growth;
mod guard;
mod jobs;
mod languages;
pub mod large_events;
mod sandboxes;
mod scripts;
mod selection;
mod startup;
mod wrap;

use crate::report::Report;
use crate::world::World;

type Section = fn(&World, &mut Report);

pub const ALL: [(&str, Section); 14] = [
    ("guard", guard::run),
    ("startup", startup::run),
    ("wrap", wrap::run),
    ("scripts", scripts::run),
    ("jobs", jobs::run),
    ("growth", growth::run),
    ("sandboxes", sandboxes::run),
    ("git", git::run),
    ("large-events", large_events::run),
    ("endurance", endurance::run),
    ("callback", callback::run),
    ("selection", selection::run),
    ("files", files::run),
    ("languages", languages::run),
];

//! hookcell beside its peers, as ratios measured in one run. `scripts/bench` installs the peers and runs this.
//! An argument picks one section, and then nothing is written.

mod chart;
#[path = "../../tests/support/guests.rs"]
mod guests;
mod job;
mod machine;
mod measure;
mod peers;
mod process;
mod report;
mod sections;
mod server;
mod world;

use std::process::ExitCode;
use std::time::Instant;

use crate::report::Report;
use crate::world::World;

fn main() -> ExitCode {
    hookcell::compiler_main();
    if job::run_if_asked() {
        return ExitCode::SUCCESS;
    }

    let only = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    let names = sections::ALL.map(|(name, _)| name);
    if let Some(unknown) = only.as_deref().filter(|only| !names.contains(only)) {
        eprintln!("there is no section `{unknown}`; choose from {}", names.join(", "));
        return ExitCode::FAILURE;
    }

    // Asked first, so that a missing peer ends a whole run before it has taken minutes.
    let machine = only.is_none().then(machine::describe);
    let mut report = Report::default();
    for (name, section) in sections::ALL {
        if only.as_deref().is_none_or(|only| only == name) {
            println!("{name}");
            let began = Instant::now();
            section(&World::new(), &mut report);
            println!("  ({:.0?})", began.elapsed());
        }
    }
    if let Some(machine) = machine {
        report.write(&guests::repository().join("docs"), &machine);
    }
    ExitCode::SUCCESS
}

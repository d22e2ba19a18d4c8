//! The results: printed as they come, and written to `performance.md` after a whole run.

use std::fs;
use std::path::Path;
use std::time::Duration;

use crate::chart::{self, Group, Point};

const BEGIN: &str = "<!-- scripts/bench writes from here -->";
const END: &str = "<!-- to here -->";

#[derive(Default)]
pub struct Report {
    rows: Vec<Row>,
    groups: Vec<Group>,
}

impl Report {
    pub fn add(&mut self, row: Row) {
        let Row { measured, against, result, target } = &row;
        let target = target.as_ref().map(|target| format!(" ({}: {})", target.text, target.verdict()));
        println!("  {measured} | {against} | {result}{}", target.unwrap_or_default());
        self.rows.push(row);
    }

    pub fn plot(&mut self, title: &'static str, points: impl Into<Vec<Point>>) {
        self.groups.push(Group { title, points: points.into() });
    }

    pub fn write(&self, docs: &Path, machine: &str) {
        let path = docs.join("performance.md");
        let page = fs::read_to_string(&path).unwrap();
        let (before, rest) = page.split_once(BEGIN).expect(BEGIN);
        let (_, after) = rest.split_once(END).expect(END);
        fs::write(&path, format!("{before}{BEGIN}\n\n{}\n{machine}\n\n{END}{after}", self.tables())).unwrap();
        fs::write(path.with_extension("svg"), chart::draw(&self.groups)).unwrap();
        println!("{machine}\nwrote docs/performance.md and docs/performance.svg");
    }

    fn tables(&self) -> String {
        let mut targets = String::from("| Measured | Against | Result | Target | |\n|---|---|---|---|---|\n");
        let mut others = String::from("| Also measured | Against | Result |\n|---|---|---|\n");
        for Row { measured, against, result, target } in &self.rows {
            let cells = format!("| {measured} | {against} | {result} |");
            match target {
                Some(target) => targets += &format!("{cells} {} | {} |\n", target.text, target.verdict()),
                None => others += &format!("{cells}\n"),
            }
        }
        format!("{targets}\n{others}")
    }
}

/// One comparison.
pub struct Row {
    measured: String,
    against: String,
    result: String,
    target: Option<Target>,
}

struct Target {
    text: String,
    met: bool,
}

impl Target {
    fn verdict(&self) -> &'static str {
        if self.met { "met" } else { "**missed**" }
    }
}

/// A name, and the time for a call.
pub type Timing<'a> = (&'a str, Duration);

impl Row {
    pub fn new(measured: impl Into<String>, against: impl Into<String>, result: impl Into<String>) -> Self {
        Self { measured: measured.into(), against: against.into(), result: result.into(), target: None }
    }

    /// How many times as long `measured` takes, and the most that it should.
    pub fn cost(measured: Timing, against: Timing, at_most: Option<f64>) -> Self {
        Self::ratio(timing(measured), timing(against), measured.1.div_duration_f64(against.1), at_most)
    }

    /// How many times faster `measured` is, and the least that it should be.
    pub fn speedup(measured: Timing, against: Timing, at_least: Option<f64>) -> Self {
        let ratio = against.1.div_duration_f64(measured.1);
        let target = at_least.map(|least| Target { text: format!("at least {least}"), met: ratio >= least });
        let result = format!("{} times faster", number(ratio));
        Self { measured: timing(measured), against: timing(against), result, target }
    }

    /// How many times as much `measured` is, and the most that it should be.
    pub fn ratio(measured: String, against: String, ratio: f64, at_most: Option<f64>) -> Self {
        let target = at_most.map(|most| Target { text: format!("at most {most}"), met: ratio <= most });
        Self { measured, against, result: format!("{} times", number(ratio)), target }
    }

    pub fn target(self, text: &str, met: bool) -> Self {
        Self { target: Some(Target { text: text.into(), met }), ..self }
    }
}

pub fn time(duration: Duration) -> String {
    let seconds = duration.as_secs_f64();
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= *size).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", number(seconds / size))
}

pub fn memory(kib: u64) -> String {
    format!("{} MiB", number(kib as f64 / 1024.0))
}

fn timing((name, duration): Timing) -> String {
    format!("{name}: {}", time(duration))
}

/// With three digits, or as many as it has before the point.
fn number(value: f64) -> String {
    let decimals = [100.0, 10.0, 0.2].into_iter().filter(|bound| value < *bound).count();
    format!("{value:.decimals$}")
}

//! The chart: a dot for each time, on a log scale.

use std::time::Duration;

use crate::report::time;

// Mid-tones on no background, which read on light and dark pages alike.
const GREY: &str = "#777d85";
const BLUE: &str = "#2a7de1";

const WIDTH: f64 = 800.0;
const LINE: f64 = 20.0;
/// Where the scale starts and ends. Names go to its left, and the last value to its right.
const LEFT: f64 = 230.0;
const RIGHT: f64 = WIDTH - 70.0;

pub struct Group {
    pub title: &'static str,
    pub points: Vec<Point>,
}

pub struct Point {
    name: &'static str,
    time: Duration,
    colour: &'static str,
}

impl Point {
    pub fn ours(name: &'static str, time: Duration) -> Self {
        Self { name, time, colour: BLUE }
    }

    pub fn peer(name: &'static str, time: Duration) -> Self {
        Self { name, time, colour: GREY }
    }
}

pub fn draw(groups: &[Group]) -> String {
    let times = || groups.iter().flat_map(|group| &group.points).map(|point| point.time.as_nanos());
    let (first, last) = (times().min().unwrap().ilog10(), times().max().unwrap().ilog10() + 1);
    let position = |time: Duration| {
        let decades = (time.as_nanos() as f64).log10() - f64::from(first);
        (LEFT + (RIGHT - LEFT) * decades / f64::from(last - first)).round()
    };

    let mut shapes = Vec::new();
    let mut y = 0.0;
    for Group { title, points } in groups {
        y += 1.5 * LINE;
        shapes.push(format!(r#"<text x="10" y="{y}" dy="4" font-weight="bold">{title}</text>"#));
        for &Point { name, time: duration, colour } in points {
            y += LINE;
            let (x, value) = (position(duration), time(duration));
            shapes.extend([
                format!(r#"<text x="22" y="{y}" dy="4" fill="{colour}">{name}</text>"#),
                format!(r#"<path d="M{LEFT} {y}H{x}" stroke="{colour}" opacity="0.4"/>"#),
                format!(r#"<circle cx="{x}" cy="{y}" r="5" fill="{colour}"/>"#),
                format!(r#"<text x="{x}" y="{y}" dx="10" dy="4" fill="{colour}">{value}</text>"#),
            ]);
        }
    }

    y += LINE;
    for decade in first..=last {
        let tick = Duration::from_nanos(10_u64.pow(decade));
        let (x, value) = (position(tick), format!("{} {}", 10_u32.pow(decade % 3), unit(decade)));
        shapes.extend([
            format!(r#"<path d="M{x} {LINE}V{y}" stroke="{GREY}" opacity="0.2"/>"#),
            format!(r#"<text x="{x}" y="{y}" dy="16" text-anchor="middle">{value}</text>"#),
        ]);
    }
    shapes.push(format!(r#"<text x="10" y="{y}" dy="16">Time for one call, log scale</text>"#));

    let (height, shapes) = (y + 1.5 * LINE, shapes.join("\n"));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{GREY}">
<title>Time for one call of a hook, in hookcell and its peers</title>
{shapes}
</svg>
"#
    )
}

/// The unit for ten to the power of `decade` nanoseconds.
fn unit(decade: u32) -> &'static str {
    ["ns", "µs", "ms", "s"][decade as usize / 3]
}

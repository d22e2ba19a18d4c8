//! Local time, and GNU's `strftime`.

use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};

use crate::process::Stop;
use crate::system;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// What the clocks of some zone show at an instant.
pub struct Moment {
    pub clock: DateTime,
    /// Seconds east of UTC.
    pub offset: i32,
    pub abbreviation: String,
}

/// Formats a time since the epoch. `zone` is the value of `TZ`.
pub fn format(format: &str, seconds: i64, nanoseconds: u32, zone: Option<&str>) -> Result<String, Stop> {
    Moment::at(seconds, nanoseconds, zone)?.format(format)
}

/// The seconds since the epoch at which clocks in UTC show this.
pub fn seconds_of(clock: DateTime) -> i64 {
    clock.date().duration_since(EPOCH.date()).as_secs() + clock.time().duration_since(EPOCH.time()).as_secs()
}

/// jiff's calendar ends in the year 9999, and GNU's goes on.
impl From<jiff::Error> for Stop {
    fn from(_: jiff::Error) -> Self {
        Self::Lacks("a time that is out of range".into())
    }
}

enum Field {
    /// With its usual width, and the flag for its usual padding.
    Number(i64, usize, char),
    Text(String),
}

impl Moment {
    pub fn at(seconds: i64, nanoseconds: u32, zone: Option<&str>) -> Result<Self, Stop> {
        Timestamp::from_second(seconds)?;
        let system::ZoneTime { offset, abbreviation, .. } = system::zone_at(zone, seconds);
        let elapsed = SignedDuration::new(seconds + i64::from(offset), nanoseconds as i32);
        Ok(Self { clock: EPOCH.checked_add(elapsed)?, offset, abbreviation })
    }

    pub fn format(&self, mut format: &str) -> Result<String, Stop> {
        let mut text = String::new();
        while let Some((before, rest)) = format.split_once('%') {
            text += before;
            let letter = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "_-^#+:".contains(c));
            let length = rest.len() - letter.len() + letter.chars().next().map_or(0, char::len_utf8);
            let (directive, after) = rest.split_at(length);
            text +=
                &self.convert(directive).ok_or_else(|| Stop::Lacks(format!("`%{directive}` of a time")))?;
            format = after;
        }
        Ok(text + format)
    }

    fn convert(&self, directive: &str) -> Option<String> {
        let rest = directive.trim_start_matches(['_', '-', '0', '^']);
        let flags = &directive[..directive.len() - rest.len()];
        let name = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let width = rest[..rest.len() - name.len()].parse::<u16>().ok().map(usize::from);
        let padding = flags.chars().rfind(|&flag| flag != '^');
        if name == "N" && flags.is_empty() {
            let width = width.unwrap_or(9);
            return Some(format!("{:0<width$.width$}", format!("{:09}", self.clock.subsec_nanosecond())));
        }
        match self.field(name)? {
            Field::Number(number, usual_width, usual_padding) => {
                let width = width.unwrap_or(usual_width);
                Some(match padding.unwrap_or(usual_padding) {
                    '0' => format!("{number:0width$}"),
                    '_' => format!("{number:width$}"),
                    _ => number.to_string(),
                })
            }
            Field::Text(_) if padding.is_some() || width.is_some() => None,
            Field::Text(text) if flags.contains('^') && name != "P" => Some(text.to_uppercase()),
            Field::Text(text) => Some(text),
        }
    }

    fn field(&self, name: &str) -> Option<Field> {
        let clock = self.clock;
        let zeros = |number: i16, width| Field::Number(number.into(), width, '0');
        let spaces = |number: i8| Field::Number(number.into(), 2, '_');
        let composed = |format| self.format(format).ok().map(Field::Text);
        let week = |weekday: i8| zeros((clock.day_of_year() + 6 - i16::from(weekday)) / 7, 2);
        let (sign, offset) = (if self.offset < 0 { '-' } else { '+' }, self.offset.abs());
        let (hours, minutes) = (offset / 3600, offset / 60 % 60);
        // Earlier years are padded in one way by `date`, and in another by the C library.
        Some(match name {
            _ if clock.year() < 1000 => return None,
            "Y" => zeros(clock.year(), 4),
            "C" => zeros(clock.year() / 100, 2),
            "y" => zeros(clock.year() % 100, 2),
            "G" => zeros(clock.iso_week_date().year(), 4),
            "g" => zeros(clock.iso_week_date().year() % 100, 2),
            "q" => zeros((i16::from(clock.month()) + 2) / 3, 1),
            "m" => zeros(clock.month().into(), 2),
            "V" => zeros(clock.iso_week_date().week().into(), 2),
            "U" => week(clock.weekday().to_sunday_zero_offset()),
            "W" => week(clock.weekday().to_monday_zero_offset()),
            "j" => zeros(clock.day_of_year(), 3),
            "d" => zeros(clock.day().into(), 2),
            "e" => spaces(clock.day()),
            "u" => zeros(clock.weekday().to_monday_one_offset().into(), 1),
            "w" => zeros(clock.weekday().to_sunday_zero_offset().into(), 1),
            "H" => zeros(clock.hour().into(), 2),
            "k" => spaces(clock.hour()),
            "I" => zeros((i16::from(clock.hour()) + 11) % 12 + 1, 2),
            "l" => spaces((clock.hour() + 11) % 12 + 1),
            "M" => zeros(clock.minute().into(), 2),
            "S" => zeros(clock.second().into(), 2),
            "s" => Field::Number(seconds_of(clock) - i64::from(self.offset), 1, '0'),
            "a" | "A" | "b" | "B" | "h" | "p" | "P" | "n" | "t" | "%" => {
                Field::Text(clock.strftime(&format!("%{name}")).to_string())
            }
            "z" => Field::Text(format!("{sign}{hours:02}{minutes:02}")),
            ":z" => Field::Text(format!("{sign}{hours:02}:{minutes:02}")),
            "::z" => Field::Text(format!("{sign}{hours:02}:{minutes:02}:{:02}", offset % 60)),
            "Z" => Field::Text(self.abbreviation.clone()),
            "c" => composed("%a %b %e %T %Y")?,
            "D" | "x" => composed("%m/%d/%y")?,
            "F" => composed("%Y-%m-%d")?,
            "R" => composed("%H:%M")?,
            "r" => composed("%I:%M:%S %p")?,
            "T" | "X" => composed("%H:%M:%S")?,
            _ => return None,
        })
    }
}

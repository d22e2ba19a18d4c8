//! The common forms of GNU's date strings, as in `date -d`.

use jiff::civil::{Date, DateTime, Time};
use jiff::{SignedDuration, Span, Timestamp};

use crate::process::Stop;
use crate::system;
use crate::time::{Moment, seconds_of};
use crate::tools::args::{failed, lacks};

const MONTHS: &str = "january february march april may june july august september october november december";
const WEEKDAYS: &str = "sunday monday tuesday wednesday thursday friday saturday";

/// What scripts pass by mistake, and GNU's is sure to refuse.
const NO_DATES: [&str; 6] = ["null", "none", "never", "unknown", "invalid", "undefined"];

/// What a string says. The rest comes from the present.
#[derive(Default)]
struct Items {
    year: Option<i16>,
    month_and_day: Option<(i8, i8)>,
    /// Hour, minute, second and nanosecond.
    time: Option<(i8, i8, i8, i32)>,
    offset: Option<i32>,
    /// From Sunday, and with 1 for `next` or -1 for `last`.
    weekday: Option<(i64, i64)>,
    /// Months, days and seconds.
    shift: Option<[i64; 3]>,
}

pub fn parse(text: &str, zone: Option<&str>) -> Result<Timestamp, Stop> {
    let invalid = || failed(format_args!("invalid date '{text}'"));
    let unknown = || lacks(format_args!("the date `{text}`"));
    let lower = text.trim_ascii().to_ascii_lowercase();
    if lower == "@" || NO_DATES.contains(&lower.trim_start_matches('@')) {
        return Err(invalid());
    }
    if let Some(seconds) = lower.strip_prefix('@') {
        let mut cursor = Cursor(seconds);
        let (seconds, nanoseconds) =
            (cursor.signed().or_else(|| cursor.number()).ok_or_else(unknown)?, cursor.fraction());
        let is_plain = cursor.0.is_empty() && (nanoseconds == 0 || !lower.contains('-'));
        return if is_plain { Ok(Timestamp::new(seconds, nanoseconds)?) } else { Err(unknown()) };
    }
    let (mut items, mut cursor) = (Items::default(), Cursor(&lower));
    while !cursor.0.is_empty() {
        items.read(&mut cursor).ok_or_else(unknown)?;
        cursor.skip_spaces();
    }
    items.resolve(zone)?.ok_or_else(invalid)
}

#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// Moves on only if `read` finds something.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    fn skip_spaces(&mut self) -> &mut Self {
        self.0 = self.0.trim_ascii_start();
        self
    }

    fn symbol(&mut self, symbol: char) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(symbol)?;
        Some(self)
    }

    fn run(&mut self, is_wanted: fn(&u8) -> bool) -> &'a str {
        let run;
        (run, self.0) = self.0.split_at(self.0.bytes().take_while(is_wanted).count());
        run
    }

    fn word(&mut self) -> &'a str {
        self.skip_spaces().run(u8::is_ascii_alphabetic)
    }

    fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.run(u8::is_ascii_digit).parse().ok()
    }

    fn sign(&mut self) -> Option<i64> {
        self.attempt(|at| {
            if at.skip_spaces().symbol('-').is_some() { Some(-1) } else { at.symbol('+').and(Some(1)) }
        })
    }

    fn signed(&mut self) -> Option<i64> {
        self.attempt(|at| Some(at.sign()? * at.skip_spaces().number::<i64>()?))
    }

    /// In nanoseconds.
    fn fraction(&mut self) -> i32 {
        let digits = self.attempt(|at| {
            at.0 = at.0.strip_prefix(['.', ','])?;
            Some(at.run(u8::is_ascii_digit)).filter(|digits| !digits.is_empty())
        });
        format!("{:0<9.9}", digits.unwrap_or_default()).parse().unwrap_or(0)
    }

    fn year(&mut self) -> Option<i16> {
        self.attempt(|at| {
            Some(at.skip_spaces().run(u8::is_ascii_digit)).filter(|digits| digits.len() == 4)?.parse().ok()
        })
    }

    /// The place of a name in a list, where its first three letters will do.
    fn name(&mut self, names: &str) -> Option<i8> {
        self.attempt(|at| {
            let word = at.word();
            Some(names.split(' ').position(|name| word == name || word == &name[..3])? as i8)
        })
    }

    /// `last`, `this` or `next`.
    fn ordinal(&mut self) -> Option<i64> {
        let place = |word| ["last", "this", "next"].iter().position(|known| *known == word);
        self.attempt(|at| Some(place(at.word())? as i64 - 1))
    }
}

/// Fills a place that has to be empty.
fn set<T>(place: &mut Option<T>, value: T) -> Option<()> {
    place.replace(value).is_none().then_some(())
}

impl Items {
    /// Reads one item.
    fn read(&mut self, cursor: &mut Cursor) -> Option<()> {
        if let Some((year, month, day)) = cursor.attempt(numeric_date) {
            set(&mut self.year, year)?;
            cursor.attempt(|at| {
                at.symbol('t').filter(|at| at.0.starts_with(|c: char| c.is_ascii_digit())).map(drop)
            });
            return set(&mut self.month_and_day, (month, day));
        }
        if let Some(time) = cursor.attempt(time_of_day) {
            // Any signed number here is a zone, even in `10:00 +1 day`.
            if let Some(sign) = cursor.sign() {
                set(&mut self.offset, sign as i32 * offset(cursor)?)?;
            }
            return set(&mut self.time, time);
        }
        if let Some(shift) = cursor.attempt(shift) {
            let total = self.shift.get_or_insert_default();
            total.iter_mut().zip(shift).for_each(|(total, more)| *total += more);
            return Some(());
        }
        if let Some(month_and_day) = cursor.attempt(named_date) {
            return set(&mut self.month_and_day, month_and_day);
        }
        if let Some(weekday) = cursor.attempt(|at| Some((at.ordinal().unwrap_or(0), at.name(WEEKDAYS)?))) {
            cursor.symbol(',');
            return set(&mut self.weekday, (weekday.1.into(), weekday.0));
        }
        if let Some(year) = cursor.year() {
            // Anywhere else, four digits are a time of day.
            return set(&mut self.year, year)
                .filter(|()| self.month_and_day.is_some() && self.shift.is_none());
        }
        matches!(cursor.word(), "z" | "utc" | "gmt").then_some(())?;
        set(&mut self.offset, 0)
    }

    /// It is `None` if there is no such time.
    fn resolve(&self, zone: Option<&str>) -> Result<Option<Timestamp>, Stop> {
        let now = Timestamp::now();
        let now = Moment::at(now.as_second(), now.subsec_nanosecond() as u32, zone)?;
        let is_relative = self.shift.is_some()
            && self.month_and_day.is_none()
            && self.weekday.is_none()
            && self.time.is_none();
        let (month, day) = self.month_and_day.unwrap_or((now.clock.month(), now.clock.day()));
        let (hour, minute, second, nanosecond) = self.time.unwrap_or_default();
        let date = Date::new(self.year.unwrap_or(now.clock.year()), month, day);
        let time =
            if is_relative { Ok(now.clock.time()) } else { Time::new(hour, minute, second, nanosecond) };
        let (Ok(mut date), Ok(time)) = (date, time) else { return Ok(None) };
        let offset_at = |date: Date| match self.offset.or(is_relative.then_some(now.offset)) {
            Some(offset) => Ok(offset),
            None => local_offset(date.to_datetime(time), zone),
        };
        offset_at(date)?;
        if let (Some((weekday, ordinal)), None) = (self.weekday, self.month_and_day) {
            let ahead = (weekday - i64::from(date.weekday().to_sunday_zero_offset())).rem_euclid(7);
            date = date
                .checked_add(Span::new().days(ahead + 7 * (ordinal - i64::from(ordinal > 0 && ahead > 0))))?;
        }
        // Days that a month lacks run on into the next.
        let [months, days, seconds] = self.shift.unwrap_or_default();
        let month = date.first_of_month().checked_add(Span::new().try_months(months)?)?;
        let shifted = month.checked_add(Span::new().try_days(i64::from(date.day()) - 1 + days)?)?;
        let instant = seconds_of(shifted.to_datetime(time)) - i64::from(offset_at(shifted)?);
        Ok(Some(
            Timestamp::new(instant, time.subsec_nanosecond())?
                .checked_add(SignedDuration::from_secs(seconds))?,
        ))
    }
}

fn local_offset(clock: DateTime, zone: Option<&str>) -> Result<i32, Stop> {
    let (seconds, offset_at) = (seconds_of(clock), |seconds| system::zone_at(zone, seconds).offset);
    let mut offsets = vec![offset_at(seconds - 86400), offset_at(seconds + 86400)];
    offsets.dedup();
    offsets.retain(|&offset| offset_at(seconds - i64::from(offset)) == offset);
    if let [offset] = offsets[..] { Ok(offset) } else { Err(lacks("a time at which the clocks change")) }
}

/// `2024-01-31`, `2024/01/31` or `20240131`.
fn numeric_date(at: &mut Cursor) -> Option<(i16, i8, i8)> {
    let Some(year) = at.year() else {
        let digits =
            Some(at.run(u8::is_ascii_digit)).filter(|digits| digits.len() == 8 && at.0.is_empty())?;
        return Some((digits[..4].parse().ok()?, digits[4..6].parse().ok()?, digits[6..].parse().ok()?));
    };
    let separator = at.0.chars().next().filter(|c| matches!(c, '-' | '/'))?;
    Some((year, at.symbol(separator)?.number()?, at.symbol(separator)?.number()?))
}

/// `Jan 31` or `31 Jan`.
fn named_date(at: &mut Cursor) -> Option<(i8, i8)> {
    let Some(month) = at.name(MONTHS) else {
        let day = at.number()?;
        let month = at.name(MONTHS)?;
        let mut ahead = *at;
        return (at.0.is_empty() || ahead.year().is_some()).then_some((month + 1, day));
    };
    let day = at.skip_spaces().number()?;
    at.symbol(',');
    Some((month + 1, day))
}

fn time_of_day(at: &mut Cursor) -> Option<(i8, i8, i8, i32)> {
    let (hour, minute) = (at.number()?, at.symbol(':')?.number()?);
    let (second, fraction) =
        at.attempt(|at| Some((at.symbol(':')?.number()?, at.fraction()))).unwrap_or_default();
    Some((hour, minute, second, fraction))
}

/// `2`, `0530` or `05:30`, in seconds.
fn offset(at: &mut Cursor) -> Option<i32> {
    let digits = at.run(u8::is_ascii_digit);
    let number = digits.parse::<i32>().ok()?;
    let (hours, minutes) = match at.attempt(|at| at.symbol(':')?.number()) {
        None if digits.len() > 2 => (number / 100, number % 100),
        minutes => (number, minutes.unwrap_or(0)),
    };
    (hours < 24 && minutes < 60).then(|| hours * 3600 + minutes * 60)
}

/// `3 days ago`, `-1 hour`, `next week` or `yesterday`, in months, days and seconds.
fn shift(at: &mut Cursor) -> Option<[i64; 3]> {
    let count = at.signed().or_else(|| at.attempt(Cursor::number)).or_else(|| at.ordinal());
    let unit = match (at.word(), count) {
        ("now" | "today", None) => return Some([0; 3]),
        ("yesterday", None) => return Some([0, -1, 0]),
        ("tomorrow", None) => return Some([0, 1, 0]),
        (word, _) => match word.strip_suffix('s').unwrap_or(word) {
            "year" => [12, 0, 0],
            "month" => [1, 0, 0],
            "fortnight" => [0, 14, 0],
            "week" => [0, 7, 0],
            "day" => [0, 1, 0],
            "hour" => [0, 0, 3600],
            "minute" | "min" => [0, 0, 60],
            "second" | "sec" => [0, 0, 1],
            _ => return None,
        },
    };
    let direction = at.attempt(|at| (at.word() == "ago").then_some(-1)).unwrap_or(1);
    let count = i64::from(i32::try_from(count.unwrap_or(1)).ok()?);
    Some(unit.map(|amount| amount * count * direction))
}

//! jq's time functions. WASI's C library knows no zones, and fewer formats than GNU's.

use std::env;
use std::ffi::{CStr, CString, c_char, c_int};

use jiff::civil::DateTime;

use crate::system;
use crate::time::{self, Moment};

/// The start of a `struct tm`.
#[repr(C)]
struct Fields {
    second: c_int,
    minute: c_int,
    hour: c_int,
    day: c_int,
    month: c_int,
    year: c_int,
    weekday: c_int,
    day_of_year: c_int,
}

unsafe extern "C" {
    fn gmtime_r(seconds: &i64, fields: *mut Fields) -> *mut Fields;
    fn strptime(text: *const c_char, format: *const c_char, fields: *mut Fields) -> *const c_char;
}

fn zone_at(seconds: i64) -> system::ZoneTime {
    system::zone_at(env::var("TZ").ok().as_deref(), seconds)
}

fn has_directive(format: &str, is_wanted: impl Fn(char) -> bool) -> bool {
    let format = format.replace("%%", "");
    let mut directives = format.split('%').skip(1);
    directives.any(|rest| rest.chars().find(char::is_ascii_alphabetic).is_some_and(&is_wanted))
}

impl Fields {
    fn clock(&self) -> Option<DateTime> {
        let [month, day, hour, minute, second] =
            [self.month.checked_add(1)?, self.day, self.hour, self.minute, self.second].map(i8::try_from);
        let year = self.year.checked_add(1900)?.try_into().ok()?;
        DateTime::new(year, month.ok()?, day.ok()?, hour.ok()?, minute.ok()?, second.ok()?, 0).ok()
    }

    fn format(&self, format: &str) -> Option<String> {
        let clock = self.clock()?;
        let is_consistent = self.weekday == clock.weekday().to_sunday_zero_offset().into()
            && self.day_of_year == (clock.day_of_year() - 1).into();
        let zone = zone_at(time::seconds_of(clock));
        // jq drops the zone of a time, and each release prints something else in its place.
        let is_unsure = |letter| match letter {
            'a' | 'A' | 'c' | 'g' | 'G' | 'j' | 'u' | 'U' | 'V' | 'w' | 'W' => !is_consistent,
            's' | 'z' | 'Z' => zone.offset != 0 || format.contains("%:"),
            letter => matches!(letter, 'N' | 'q'),
        };
        if has_directive(format, is_unsure) {
            return None;
        }
        Moment { clock, offset: 0, abbreviation: zone.abbreviation }.format(format).ok()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jq_localtime(seconds: &i64, fields: *mut Fields) -> *mut Fields {
    // SAFETY: `fields` is a whole `struct tm`.
    unsafe { gmtime_r(&seconds.saturating_add(zone_at(*seconds).offset.into()), fields) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jq_strftime(out: *mut u8, size: usize, format: *const c_char, fields: &Fields) -> usize {
    // SAFETY: jq passes a C string.
    let format = unsafe { CStr::from_ptr(format) }.to_string_lossy();
    let Some(text) = fields.format(&format) else {
        crate::lacks(format_args!("a feature of `jq` (this time in the format `{format}`)"));
        return 0;
    };
    if text.len() >= size {
        return 0;
    }
    // SAFETY: `out` has room for `size` bytes.
    unsafe {
        out.copy_from(text.as_ptr(), text.len());
        out.add(text.len()).write(0);
    }
    text.len()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jq_strptime(
    text: *const c_char,
    format: *const c_char,
    fields: *mut Fields,
) -> *const c_char {
    // SAFETY: jq passes a C string.
    let format = unsafe { CStr::from_ptr(format) }.to_string_lossy().replace("%F", "%Y-%m-%d");
    if has_directive(&format, |letter| !"YymbBdHMSTRD".contains(letter)) {
        crate::lacks(format_args!("a feature of `jq` (reading a time in the format `{format}`)"));
    }
    // SAFETY: `text` is a C string, and `fields` a whole `struct tm`.
    unsafe { strptime(text, CString::new(format).unwrap_or_default().as_ptr(), fields) }
}

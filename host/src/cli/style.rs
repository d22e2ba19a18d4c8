//! Colours. `anstream` drops them where there is no terminal, or `NO_COLOR` is set.

use anstyle::{AnsiColor, Style};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// A value as JSON, with nothing in it that a terminal would act on.
pub fn one_line(value: &serde_json::Value) -> String {
    value.to_string().replace(char::is_control, "?")
}

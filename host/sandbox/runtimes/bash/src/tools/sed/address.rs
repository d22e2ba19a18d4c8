//! Which lines a command is for.

use super::execute::Machine;
use super::script::Pattern;
use crate::process::Stop;

pub enum Address {
    Line(u64),
    Every {
        first: u64,
        step: u64,
    },
    Last,
    Match(Pattern),
    /// `+N`, which ends a range.
    After(u64),
    /// `~N`, which ends a range.
    Multiple(u64),
}

#[derive(Default)]
pub struct Selection {
    pub first: Option<Address>,
    pub last: Option<Address>,
    pub is_negated: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Range {
    Ahead,
    Open { since: u64 },
    Closed,
}

impl Selection {
    pub fn initial_range(&self) -> Range {
        if matches!(self.first, Some(Address::Line(0))) { Range::Open { since: 0 } } else { Range::Ahead }
    }
}

impl Machine<'_> {
    /// Whether the addresses of the command at `index` take in this line.
    pub async fn is_addressed(&mut self, index: usize) -> Result<bool, Stop> {
        let (first, last) = match &self.script.commands[index].selection {
            Selection { first: None, .. } => return Ok(true),
            Selection { first: Some(only), last: None, .. } => return self.is_at(only).await,
            Selection { first: Some(first), last: Some(last), .. } => (first, last),
        };
        let line = self.files.line_number;
        let since = match (self.ranges[index], first) {
            (Range::Open { since }, _) => since,
            // A range starts late if the script did not get here at its first line.
            (Range::Ahead, Address::Line(number)) if line >= *number => line,
            (_, Address::Line(_)) => return Ok(false),
            _ if self.is_at(first).await? => line,
            _ => return Ok(false),
        };
        let is_new = !matches!(self.ranges[index], Range::Open { .. });
        let (is_over, is_within) = match *last {
            Address::Line(end) => (line >= end, line <= end || is_new && self.is_at(first).await?),
            Address::After(count) => (line >= since.saturating_add(count), true),
            Address::Multiple(step) => (step == 0 || line >= since - since % step + step, true),
            Address::Match(_) if is_new => (false, true),
            _ => (self.is_at(last).await?, true),
        };
        self.ranges[index] = if is_over { Range::Closed } else { Range::Open { since } };
        Ok(is_within)
    }

    async fn is_at(&mut self, address: &Address) -> Result<bool, Stop> {
        let line = self.files.line_number;
        Ok(match address {
            Address::Line(number) => line == *number,
            Address::Every { first, step } => line >= *first && (line - first).is_multiple_of(*step),
            Address::Last => self.files.is_at_end(self.process).await?,
            Address::Match(pattern) => self.regex(pattern)?.is_match(&self.space.text)?,
            Address::After(_) | Address::Multiple(_) => false,
        })
    }
}

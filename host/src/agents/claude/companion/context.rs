//! Instructions as a hook's context, of which the agent takes only so much from each handler.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::{Companion, with_context};
use crate::EventKind;
use crate::agents::claude::project::instructions::{Instructions, Text};

/// In UTF-16 units, and with room for a heading. The agent's cap is 10,000.
pub(super) const ROOM: usize = 9_000;
pub const MAX_PARTS: usize = 32;

const PREAMBLE: &str = "These are the project's instructions, from its CLAUDE.md and related files. \
    They take precedence over your default behaviour: follow them exactly.";

pub(super) fn size(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

fn heading(text: &Text, more: &str) -> String {
    let whose = if text.is_local {
        "user's private project instructions, not checked in"
    } else {
        "project instructions, checked into the codebase"
    };
    format!("Contents of {}{more} ({whose}):\n\n", text.path.display())
}

/// All of them, for a place that has no cap.
pub fn whole(texts: &[Text]) -> String {
    texts.iter().fold(PREAMBLE.to_owned(), |all, text| format!("{all}\n\n{}{}", heading(text, ""), text.body))
}

/// Cuts them into parts, between files where it can and else between lines. Each comes with the index of its first file.
fn parts(texts: &[Text]) -> Vec<(usize, String)> {
    let (mut parts, mut used) = (Vec::<(usize, String)>::new(), ROOM);
    for (index, text) in texts.iter().enumerate() {
        if used + size(&text.body).min(ROOM / 2) + 400 > ROOM {
            parts.push((index, if index == 0 { format!("{PREAMBLE}\n\n") } else { String::new() }));
            used = 0;
        }
        let (head, body) = (heading(text, ""), format!("{}\n\n", text.body));
        let pieces = body.split_inclusive('\n').flat_map(|line| {
            let mut rest = line;
            std::iter::from_fn(move || {
                let piece;
                (piece, rest) = rest.split_at(rest.floor_char_boundary(ROOM));
                Some(piece).filter(|piece| !piece.is_empty())
            })
        });
        for piece in [&*head].into_iter().chain(pieces) {
            if used + size(piece) > ROOM && !piece.trim().is_empty() {
                parts.push((index, heading(text, &format!(", continued from part {}", parts.len()))));
                used = 0;
            }
            used += size(piece);
            parts.last_mut().into_iter().for_each(|(_, part)| *part += piece);
        }
    }
    parts
}

fn pointer(texts: &[Text]) -> String {
    let paths = Vec::from_iter(texts.iter().take(8).map(|text| text.path.display().to_string()));
    format!(
        "More of the project's instructions apply than fit here. Read these files now, and follow them: {}",
        paths.join(", ")
    )
}

/// As many as fit in one answer, and where to read the rest.
pub(super) fn of_file(texts: &[Text]) -> Option<String> {
    let (mut pieces, mut rest, mut used) = (Vec::new(), Vec::new(), 0);
    for text in texts {
        let piece = format!("Contents of {}:\n\n{}", text.path.display(), text.body);
        if used + size(&piece) <= ROOM {
            used += size(&piece);
            pieces.push(piece);
        } else {
            rest.push(Text { path: text.path.clone(), is_local: text.is_local, body: String::new() });
        }
    }
    pieces.extend((!rest.is_empty()).then(|| pointer(&rest)));
    (!pieces.is_empty()).then(|| pieces.join("\n\n"))
}

/// What each of at most `handlers` says. The last one names the files that are left over.
pub fn shares(texts: &[Text], handlers: usize) -> Vec<String> {
    let parts = parts(texts);
    let numbered = |(index, (_, part)): (usize, &(usize, String))| match parts.len() {
        1 => part.trim_end().to_owned(),
        count => {
            format!("Part {} of {count} of the project's instructions.\n\n{}", index + 1, part.trim_end())
        }
    };
    let mut shares = Vec::from_iter(parts.iter().enumerate().take(handlers).map(numbered));
    if let Some((last, (first_left, _))) = shares.last_mut().zip(parts.get(handlers)) {
        *last += &format!("\n\n{}", pointer(&texts[*first_left..]));
    }
    shares
}

impl Companion<'_> {
    /// One handler's share of the instructions that a session or a subagent starts with. The first is 0.
    pub fn instructions(&self, index: usize, handlers: usize) -> Result<Option<Value>> {
        let has_none = |name: &str| self.launch.uninstructed.iter().any(|known| known == name);
        if self.event.kind() == EventKind::SubagentStart && self.event.str("agent_type").is_some_and(has_none)
        {
            return Ok(None);
        }
        let snapshot = self.snapshot(&self.places.project)?;
        let found = Instructions::at_start(self.places, &snapshot.policy().config, &self.launch.excludes);
        let share =
            shares(&found.texts, handlers).into_iter().nth(index).filter(|share| !self.was_sent(share));
        // The agent takes the parts in the order in which they end.
        share.iter().for_each(|_| std::thread::sleep(Duration::from_millis(10) * index as u32));
        Ok(share.map(|share| with_context(self.event.kind(), share)))
    }

    /// A session that is resumed still has what it was sent. If that cannot be told, twice does no harm.
    fn was_sent(&self, share: &str) -> bool {
        let path = self.event.str("transcript_path").filter(|_| self.event.str("source") == Some("resume"));
        let transcript = path.and_then(|path| std::fs::read_to_string(path).ok());
        transcript.is_some_and(|transcript| transcript.contains(&Value::from(share).to_string()))
    }
}

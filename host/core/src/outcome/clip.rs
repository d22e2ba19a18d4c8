//! Bounds on the text in an answer.

use std::io;
use std::path::{Path, PathBuf};

use crate::protocol::Action;
use crate::{digest, files, text};

/// In characters, as Claude Code counts them.
const MAX_TEXT: usize = 10_000;
const MAX_CLASSIFIER_TEXT: usize = 2_000;
const PREVIEW: usize = 2_000;
const MAX_SPILLED_BYTES: u64 = 256 << 20;

/// Caps a trusted hook's text, and says so if it had to. Long text goes to a file under `data`.
pub(super) fn cap(action: &mut Action, data: Option<&Path>) -> Option<String> {
    let (limit, spills) = match action {
        Action::Context(_) | Action::SystemMessage(_) | Action::InitialUserMessage(_) => (MAX_TEXT, true),
        Action::CompactInstructions(_) => (MAX_TEXT, false),
        Action::ClassifierContext(_) => (MAX_CLASSIFIER_TEXT, false),
        _ => return None,
    };
    let prose = action.prose_mut()?;
    let kept = text::prefix(prose, limit).len();
    if kept == prose.len() {
        return None;
    }
    let fate = match spills.then(|| spill(prose, data)) {
        Some(Ok(path)) => {
            let path = path.display();
            *prose = format!("The full text is in {path}. It begins:\n{}", text::prefix(prose, PREVIEW));
            format!("was replaced by a preview; the full text is in {path}")
        }
        unspilled => {
            prose.truncate(kept);
            unspilled
                .and_then(Result::err)
                .map_or("was cut".into(), |error| format!("was cut, since it could not be saved ({error})"))
        }
    };
    Some(format!("its `{}` is over {limit} characters and {fate}", action.name()))
}

fn spill(prose: &str, data: Option<&Path>) -> io::Result<PathBuf> {
    let folder = data.ok_or_else(|| io::Error::other("there is no data folder"))?.join("output");
    let path = folder.join(format!("{}.txt", &digest::sha256(prose)[..24]));
    files::prune(&folder, MAX_SPILLED_BYTES);
    files::write_private(&path, prose.as_bytes())?;
    Ok(path)
}

/// The characters that are left in one kind of text, for untrusted hooks to fill.
#[derive(Clone, Copy)]
pub(super) struct Room(usize);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    Whole,
    Cut,
    /// There was no room to speak of, so the text must not be used.
    NotAtAll,
}

impl Default for Room {
    fn default() -> Self {
        Self(MAX_TEXT)
    }
}

impl Room {
    /// Accounts for a text, and for the blank line that may join it to the next.
    pub fn take(&mut self, prose: &str) {
        self.0 = self.0.saturating_sub(prose.chars().count() + 2);
    }

    /// Makes an untrusted hook's text printable, cuts it to the room, and puts it under
    /// a label that its further lines, being indented, cannot shed.
    pub fn admit(&mut self, prose: &mut String, id: &str) -> Fit {
        const LEAST: usize = 100;
        let label = label(id);
        let Some(room) = self.0.checked_sub(label.len()).filter(|room| *room >= LEAST) else {
            return Fit::NotAtAll;
        };
        let body = text::indented(&text::excerpt(prose, MAX_TEXT));
        let fit = if body.chars().nth(room).is_none() { Fit::Whole } else { Fit::Cut };
        *prose = label + &text::excerpt(&body, room);
        self.take(prose);
        fit
    }
}

fn label(id: &str) -> String {
    format!("[untrusted hook {id}] ")
}

/// What [`Room::admit`] was given, if `prose` came from there.
pub(super) fn unlabelled(prose: &str, id: &str) -> Option<String> {
    Some(prose.strip_prefix(&label(id))?.replace("\n  ", "\n"))
}

pub(super) fn cut_warning(id: &str) -> String {
    format!("untrusted hook {id}: its text was cut; all hooks together have {MAX_TEXT} characters")
}

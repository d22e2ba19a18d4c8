//! What a newer build changes in a hook's entries, laid over what the user has made of them.

use crate::cli::author::manifest::Entry;

pub struct Revision<'a> {
    /// What the build that is in place asked for.
    pub old: &'a [Entry],
    pub new: &'a [Entry],
}

/// The place of the entry that is most like this one, if one is for its event.
fn counterpart(entry: &Entry, others: &[Entry]) -> Option<usize> {
    let same = others.iter().position(|other| other.is_for_the_calls_of(entry));
    same.or_else(|| others.iter().position(|other| other.event == entry.event))
}

impl Revision<'_> {
    /// A line for each entry that goes or comes. They are safe to print.
    pub fn changes(&self) -> Vec<String> {
        let only_in = |mark: char, these: &[Entry], those: &[Entry]| {
            Vec::from_iter(
                these.iter().filter(|entry| !those.contains(entry)).map(|entry| format!("{mark} {entry}")),
            )
        };
        [only_in('-', self.old, self.new), only_in('+', self.new, self.old)].concat()
    }

    /// Whatever the builds agree on stays as the user has it.
    pub fn apply(&self, present: &[Entry]) -> Vec<Entry> {
        // Each new entry succeeds one old entry at most, and those that kept their matcher choose first.
        let (mut successors, mut unclaimed) = (vec![None; self.old.len()], Vec::from_iter(self.new));
        for is_exact in [true, false] {
            for (old, successor) in self.old.iter().zip(&mut successors).filter(|(_, found)| found.is_none())
            {
                let follows =
                    |new: &&Entry| new.event == old.event && (!is_exact || new.matcher == old.matcher);
                *successor = unclaimed.iter().position(follows).map(|at| unclaimed.remove(at));
            }
        }
        let revised = |entry: &Entry| match counterpart(entry, self.old) {
            Some(at) => Some(revised(entry, &self.old[at], successors[at]?, true)),
            // The user put it on an event of their own choosing, and `add` made it from the first.
            None => Some(match self.old.first().zip(self.new.first()) {
                Some((old, new)) => revised(entry, old, new, false),
                None => entry.clone(),
            }),
        };
        let mut entries = Vec::from_iter(present.iter().filter_map(revised));
        for new in unclaimed {
            entries.retain(|entry| !entry.is_for_the_calls_of(new));
            entries.push(new.clone());
        }
        entries
    }
}

fn revised(present: &Entry, old: &Entry, new: &Entry, with_matcher: bool) -> Entry {
    let mut entry = present.clone();
    if with_matcher && old.matcher != new.matcher {
        entry.matcher.clone_from(&new.matcher);
    }
    entry.hook.retain(|key, _| new.hook.contains_key(key) || !old.hook.contains_key(key));
    let changed = new.hook.iter().filter(|(key, value)| old.hook.get(*key) != Some(value));
    entry.hook.extend(changed.map(|(key, value)| (key.clone(), value.clone())));
    entry
}

/// What a build must have asked for, where no record says: what is there, less what only the user would have set.
pub fn inferred(present: &[Entry], new: &[Entry]) -> Vec<Entry> {
    let asked = |entry: &Entry| {
        let (mut asked, new) = (entry.clone(), counterpart(entry, new).map(|at| &new[at].hook));
        asked.hook.retain(|key, _| key == "capabilities" || new.is_none_or(|new| new.contains_key(key)));
        asked
    };
    present.iter().map(asked).collect()
}

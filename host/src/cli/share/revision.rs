//! What a newer build changes in a hook's entries, laid over what the user has made of them.

use crate::cli::author::manifest::Entry;

/// For each of `these`, the place of the one of `those` that stands for it. None stands for two, and the most alike choose first.
fn counterparts(these: &[Entry], those: &[Entry]) -> Vec<Option<usize>> {
    let likenesses: [fn(&Entry, &Entry) -> bool; 4] = [
        |a, b| a == b,
        Entry::is_for_the_calls_of,
        |a, b| a.event == b.event && a.matcher == b.matcher,
        |a, b| a.event == b.event,
    ];
    let (mut found, mut free) = (vec![None; these.len()], Vec::from_iter(0..those.len()));
    for is_like in likenesses {
        for (entry, place) in these.iter().zip(&mut found).filter(|(_, place)| place.is_none()) {
            *place = free.iter().position(|&other| is_like(entry, &those[other])).map(|at| free.remove(at));
        }
    }
    found
}

/// The entries that follow the `present` ones, if a build that asked for `old` gives way to one that asks for `new`.
/// Whatever the builds agree on stays as the user has it.
pub fn apply(present: &[Entry], old: &[Entry], new: &[Entry]) -> Vec<Entry> {
    let successors = counterparts(old, new);
    let arrivals = new.iter().enumerate().filter(|(at, _)| !successors.contains(&Some(*at)));
    let arrivals = Vec::from_iter(arrivals.map(|(_, entry)| entry.clone()));
    let revise = |(entry, origin): (&Entry, Option<usize>)| match origin {
        Some(at) => Some(revised(entry, &old[at], &new[successors[at]?], true)),
        None if arrivals.iter().any(|arrival| arrival.is_for_the_calls_of(entry)) => None,
        // The user put it on an event of their own choosing, and `add` made it from the first.
        None => Some(match old.first().zip(new.first()) {
            Some((old, new)) => revised(entry, old, new, false),
            None => entry.clone(),
        }),
    };
    let kept = Vec::from_iter(present.iter().zip(counterparts(present, old)).filter_map(revise));
    [kept, arrivals].concat()
}

/// A line for each entry that goes or comes. They are safe to print.
pub fn changes(before: &[Entry], after: &[Entry]) -> Vec<String> {
    let only_in = |mark: char, these: &[Entry], those: &[Entry]| {
        Vec::from_iter(
            these.iter().filter(|entry| !those.contains(entry)).map(|entry| format!("{mark} {entry}")),
        )
    };
    [only_in('-', before, after), only_in('+', after, before)].concat()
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
    let asked = |(entry, counterpart): (&Entry, Option<usize>)| {
        let (mut asked, new) = (entry.clone(), counterpart.map(|at| &new[at].hook));
        asked.hook.retain(|key, _| key == "capabilities" || new.is_none_or(|new| new.contains_key(key)));
        asked
    };
    present.iter().zip(counterparts(present, new)).map(asked).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn entries(list: Value) -> Vec<Entry> {
        let entry = |pair: &Value| json!({"event": "PreToolUse", "matcher": pair[0], "hook": pair[1]});
        serde_json::from_value(list.as_array().unwrap().iter().map(entry).collect()).unwrap()
    }

    #[test]
    fn each_entry_follows_its_own_successor() {
        let (git, rm) = (json!(["Bash", {"if": "Bash(git *)"}]), json!(["Bash", {"if": "Bash(rm *)"}]));
        let strict_rm = json!(["Bash", {"if": "Bash(rm *)", "onFailure": "block"}]);
        let [bash, write, edited, wider] =
            ["Bash", "Write", "Write|Edit", "Bash|Read"].map(|on| json!([on, {}]));
        for lists in [
            [json!([git]), json!([git]), json!([git, rm]), json!([git, rm])],
            [json!([git, rm]), json!([git, rm]), json!([git, strict_rm]), json!([git, strict_rm])],
            [json!([git, rm]), json!([git, rm]), json!([rm]), json!([rm])],
            [json!([bash, edited]), json!([bash, write]), json!([write]), json!([edited])],
            [json!([bash, edited]), json!([bash, write]), json!([wider, write]), json!([wider, edited])],
        ] {
            let [present, old, new, expected] = lists.map(entries);
            assert_eq!(json!(apply(&present, &old, &new)), json!(expected));
        }
    }
}

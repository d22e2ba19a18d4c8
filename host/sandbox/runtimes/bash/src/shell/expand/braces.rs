//! `{a,b}` and `{1..9}`. As in bash, this works on the source of a word, before anything else.

use crate::nesting;
use crate::shell::syntax::Bytes;
use crate::shell::{Flow, lacking};

/// Each byte, with whether it is outside quotes and expansions.
type Source = [(u8, bool)];

fn bytes(source: &Source) -> Bytes {
    source.iter().map(|(byte, _)| *byte).collect()
}

pub fn expand(source: &Source) -> Flow<Vec<Bytes>> {
    for open in (0..source.len()).filter(|at| source[*at] == (b'{', true)) {
        let Some((pieces, rest)) = split(&source[open + 1..]) else { continue };
        let _level = nesting::deeper().map_err(lacking)?;
        let choices = match pieces[..] {
            [only] if only.iter().all(|(_, is_bare)| *is_bare) => sequence(&bytes(only))?,
            [_] => None,
            _ => Some(pieces.into_iter().map(expand).collect::<Flow<Vec<_>>>()?.concat()),
        };
        let Some(choices) = choices else { continue };
        let (head, tails) = (&bytes(&source[..open]), expand(rest)?);
        let join = |choice| tails.iter().map(move |tail| [&head[..], choice, tail].concat());
        return Ok(choices.iter().map(Vec::as_slice).flat_map(join).collect());
    }
    Ok(vec![bytes(source)])
}

/// What is between the commas up to the closing brace, and what follows that.
fn split(source: &Source) -> Option<(Vec<&Source>, &Source)> {
    let (mut pieces, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, (byte, _)) in source.iter().enumerate().filter(|(_, (_, is_bare))| *is_bare) {
        match byte {
            b'{' => depth += 1,
            b'}' if depth > 0 => depth -= 1,
            b',' | b'}' if depth == 0 => {
                pieces.push(&source[std::mem::replace(&mut start, at + 1)..at]);
                if *byte == b'}' {
                    return Some((pieces, &source[start..]));
                }
            }
            _ => {}
        }
    }
    None
}

fn sequence(text: &[u8]) -> Flow<Option<Vec<Bytes>>> {
    let terms = Vec::from_iter(str::from_utf8(text).unwrap_or_default().split(".."));
    let (from, to, step) = match terms[..] {
        [from, to] => (from, to, 1),
        [from, to, step] if let Ok(step) = step.parse::<i64>() => (from, to, step.saturating_abs().max(1)),
        _ => return Ok(None),
    };
    let walk = |from: i64, to: i64| {
        let next = move |at: &i64| at.checked_add(if from <= to { step } else { -step });
        std::iter::successors(Some(from), next)
            .take_while(move |at| (from.min(to)..=from.max(to)).contains(at))
    };
    Ok(match (from.parse(), to.parse(), from.as_bytes(), to.as_bytes()) {
        (Ok(first), Ok(last), ..) => {
            let is_padded = |term: &str| matches!(term.trim_start_matches('-').as_bytes(), [b'0', _, ..]);
            let width = if is_padded(from) || is_padded(to) { from.len().max(to.len()) } else { 0 };
            Some(walk(first, last).map(|number| format!("{number:0width$}").into()).collect())
        }
        (.., &[first], &[last]) if first.is_ascii_alphabetic() && last.is_ascii_alphabetic() => {
            if first.is_ascii_lowercase() != last.is_ascii_lowercase() {
                return Err(lacking("a range of letters in two cases"));
            }
            Some(walk(first.into(), last.into()).map(|letter| vec![letter as u8]).collect())
        }
        _ => None,
    })
}

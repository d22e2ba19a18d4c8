//! Matches patterns with `extglob` groups, by following every place that a match can have reached.

use std::collections::BTreeSet;

use super::Subject;
use super::parse::Token;

type Places = BTreeSet<usize>;

impl Subject<'_> {
    /// Where the matches that begin at `start` end.
    pub(super) fn ends(self, tokens: &[Token], start: usize) -> Places {
        self.follow(tokens, Places::from([start]))
    }

    fn follow(self, tokens: &[Token], starts: Places) -> Places {
        tokens.iter().fold(starts, |places, token| match token {
            Token::Atom(atom) => places.into_iter().filter_map(|at| self.after(atom, at)).collect(),
            Token::Star => places.first().into_iter().flat_map(|at| self.places(*at)).collect(),
            Token::Group(kind, alternatives) => self.group(*kind, alternatives, places),
        })
    }

    fn group(self, kind: u8, alternatives: &[Vec<Token>], mut starts: Places) -> Places {
        let once = |starts: &Places| -> Places {
            alternatives.iter().flat_map(|tokens| self.follow(tokens, starts.clone())).collect()
        };
        if kind == b'!' {
            let Some(&first) = starts.first() else { return starts };
            // A place is out of reach only if each start before it has a match that ends there.
            let mut barred = once(&Places::from([first]));
            for &start in starts.range(first + 1..) {
                if barred.range(start..).next().is_none() {
                    break;
                }
                let matched = once(&Places::from([start]));
                barred.retain(|end| *end < start || matched.contains(end));
            }
            return self.places(first).filter(|at| !barred.contains(at)).collect();
        }
        let mut reached = once(&starts);
        let mut fresh = if matches!(kind, b'*' | b'+') { reached.clone() } else { Places::new() };
        while !fresh.is_empty() {
            fresh = once(&fresh);
            fresh.retain(|at| reached.insert(*at));
        }
        if matches!(kind, b'*' | b'?') {
            reached.append(&mut starts);
        }
        reached
    }
}

//! `regex-automata`'s engines: one that is quick to build, and fast ones once there has been enough text.

use std::ops::Range;

use regex_automata::hybrid::dfa::{self, DFA};
use regex_automata::nfa::thompson::pikevm::{self, PikeVM};
use regex_automata::nfa::thompson::{self, NFA};
use regex_automata::{Anchored, Input, MatchKind, meta};
use regex_syntax::hir::{Capture, Dot, Hir, Repetition};

use super::alphabet::Alphabet;
use super::tree::{Node, Tree};
use super::{Captures, Error};

/// The slow engine gets through this many bytes in about the time that it takes to build the fast ones.
const BREAK_EVEN: usize = 2048;
const LARGEST_NFA: usize = 32 << 20;
/// A pattern with more nodes would not fit in that, and could take all the memory there is on the way.
const MOST_NODES: usize = 1 << 20;
/// The slow engine has a slot for each end of each group, in each state.
const MOST_SLOTS: usize = 8 << 20;

pub struct Automata {
    hir: Hir,
    nfa: NFA,
    /// Finds where a match starts, which is the same for the first and for the longest.
    leftmost: Slow,
    longest: Option<Slow>,
    fast: Option<Box<Fast>>,
    searched: usize,
}

struct Slow(PikeVM, pikevm::Cache);

struct Fast {
    leftmost: meta::Regex,
    leftmost_cache: meta::Cache,
    longest: DFA,
    longest_cache: dfa::Cache,
}

fn too_large<Cause>(_: Cause) -> Error {
    Error::Unsupported("so large a pattern".into())
}

impl Slow {
    fn new(nfa: &NFA, kind: MatchKind) -> Result<Self, Error> {
        let config = PikeVM::config().match_kind(kind);
        let engine = PikeVM::builder().configure(config).build_from_nfa(nfa.clone()).map_err(too_large)?;
        let cache = engine.create_cache();
        Ok(Self(engine, cache))
    }
}

impl Fast {
    fn new(hir: &Hir, nfa: &NFA) -> Result<Self, Error> {
        let config = meta::Config::new().utf8_empty(false).nfa_size_limit(Some(LARGEST_NFA));
        let config = config.which_captures(thompson::WhichCaptures::Implicit);
        let leftmost = meta::Builder::new().configure(config).build_from_hir(hir).map_err(too_large)?;
        let config = DFA::config().match_kind(MatchKind::All).skip_cache_capacity_check(true);
        let longest = DFA::builder().configure(config).build_from_nfa(nfa.clone()).map_err(too_large)?;
        Ok(Self {
            leftmost_cache: leftmost.create_cache(),
            longest_cache: longest.create_cache(),
            leftmost,
            longest,
        })
    }
}

impl Automata {
    pub fn new(root: &Node, tree: &Tree, alphabet: &Alphabet) -> Result<Self, Error> {
        if root.size() > MOST_NODES {
            return Err(too_large(()));
        }
        let hir = translate(root, tree, alphabet);
        let config = NFA::config().utf8(false).nfa_size_limit(Some(LARGEST_NFA));
        let nfa = NFA::compiler().configure(config).build_from_hir(&hir).map_err(too_large)?;
        if nfa.states().len().saturating_mul(nfa.group_info().slot_len()) > MOST_SLOTS {
            return Err(too_large(()));
        }
        let leftmost = Slow::new(&nfa, MatchKind::LeftmostFirst)?;
        Ok(Self { hir, nfa, leftmost, longest: None, fast: None, searched: 0 })
    }

    fn prepare(&mut self, length: usize) -> Result<(), Error> {
        if self.fast.is_none() {
            self.searched += length + 1;
            if self.searched > BREAK_EVEN {
                self.fast = Some(Box::new(Fast::new(&self.hir, &self.nfa)?));
            }
        }
        Ok(())
    }

    pub fn is_match(&mut self, text: &[u8]) -> Result<bool, Error> {
        self.prepare(text.len())?;
        let input = Input::new(text).earliest(true);
        Ok(match &mut self.fast {
            Some(fast) => fast.leftmost.search_half_with(&mut fast.leftmost_cache, &input).is_some(),
            None => self.leftmost.0.is_match(&mut self.leftmost.1, input),
        })
    }

    pub fn start(&mut self, text: &[u8], from: usize) -> Result<Option<usize>, Error> {
        self.prepare(text.len() - from)?;
        let input = Input::new(text).range(from..);
        let found = match &mut self.fast {
            Some(fast) => fast.leftmost.search_with(&mut fast.leftmost_cache, &input),
            None => self.leftmost.0.find(&mut self.leftmost.1, input),
        };
        Ok(found.map(|found| found.start()))
    }

    pub fn find(&mut self, text: &[u8], from: usize) -> Result<Option<Range<usize>>, Error> {
        let Some(start) = self.start(text, from)? else { return Ok(None) };
        let input = Input::new(text).range(start..).anchored(Anchored::Yes);
        let end = if let Some(fast) = &mut self.fast {
            fast.longest
                .try_search_fwd(&mut fast.longest_cache, &input)
                .map_err(too_large)?
                .map(|end| end.offset())
        } else {
            let Slow(engine, cache) = self.longest()?;
            engine.find(cache, input).map(|found| found.end())
        };
        Ok(end.map(|end| start..end))
    }

    /// As in glibc, they are those of the first way to match all of `span`, with greedy loops and branches in order.
    pub fn captures(&mut self, text: &[u8], span: Range<usize>, groups: usize) -> Result<Captures, Error> {
        let Slow(engine, cache) = self.longest()?;
        let mut found = engine.create_captures();
        engine.search(cache, &Input::new(text).range(span).anchored(Anchored::Yes), &mut found);
        Ok((0..=groups).map(|group| found.get_group(group).map(|span| span.range())).collect())
    }

    fn longest(&mut self) -> Result<&mut Slow, Error> {
        let longest = self.longest.take().map_or_else(|| Slow::new(&self.nfa, MatchKind::All), Ok)?;
        Ok(self.longest.insert(longest))
    }
}

fn repeat(body: Hir, min: u32, max: Option<u32>) -> Hir {
    Hir::repetition(Repetition { min, max, greedy: true, sub: Box::new(body) })
}

fn group(number: usize, body: Hir) -> Hir {
    Hir::capture(Capture { index: number as u32, name: None, sub: Box::new(body) })
}

/// A back-reference becomes any text at all.
fn translate(node: &Node, tree: &Tree, alphabet: &Alphabet) -> Hir {
    let translate = |node| translate(node, tree, alphabet);
    match node {
        Node::Literal(own) => {
            let cases =
                u8::try_from(*own).ok().filter(u8::is_ascii).map(|byte| [byte, byte.to_ascii_lowercase()]);
            alphabet.class(cases.into_iter().flatten(), |unit| tree.fold(unit) == *own)
        }
        Node::Set(index) => alphabet.class(0..0x80, |unit| tree.set_contains(*index, unit)),
        Node::Look(look) => Hir::look(*look),
        Node::Group(number, body) => group(*number, translate(body)),
        // glibc would rather go round once more than make a round longer. The nesting has to fit the stack.
        Node::Repeat { body, min, max: Some(max) }
            if !body.children().is_empty() && (2..32).contains(&(max - min)) =>
        {
            let body = translate(body);
            let optional = (*min..*max)
                .fold(Hir::empty(), |inner, _| repeat(Hir::concat(vec![inner, body.clone()]), 0, Some(1)));
            Hir::concat(vec![repeat(body, *min, Some(*min)), optional])
        }
        Node::Repeat { body, min, max } => repeat(translate(body), *min, *max),
        Node::Sequence(nodes) => Hir::concat(nodes.iter().map(translate).collect()),
        Node::Either(nodes) => {
            let mut branches: Vec<Hir> = nodes.iter().map(translate).collect();
            // A spare group keeps a loop that all branches start with from being lifted out, which would reorder them.
            if tree.groups > 0 && nodes[0].has(&|node| matches!(node, Node::Repeat { .. } | Node::Either(_)))
            {
                branches[0] = group(tree.groups + 1, branches[0].clone());
            }
            Hir::alternation(branches)
        }
        Node::BackReference(_) => repeat(Hir::dot(Dot::AnyByte), 0, None),
    }
}

//! An input is a parser's name and then its fields, with a byte that UTF-8 lacks between them.

use bstr::ByteSlice;

const SEPARATOR: u8 = 0xff;
/// What `«text»` grows to, so that a short input can show deep nesting and quadratic time.
const REPEATED_BYTES: usize = 32 << 10;
const MAX_REPEATS: usize = 2;

/// A name, and a function that panics if that parser misbehaves.
pub type Parser = (&'static str, fn(&mut Input<'_>));

/// The fields that are left. Beyond the last, each is empty.
pub struct Input<'a>(Option<&'a [u8]>);

/// Runs the parser that `bytes` name.
pub fn pick(parsers: &[Parser], bytes: &[u8]) {
    let bytes = with_repeats(bytes);
    let mut input = Input(Some(&bytes));
    let name = input.bytes();
    if let Some((_, parser)) = parsers.iter().find(|(known, _)| known.as_bytes() == name) {
        parser(&mut input);
    }
}

fn with_repeats(mut rest: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for _ in 0..MAX_REPEATS {
        let Some((before, marked)) = rest.split_once_str("«") else { break };
        let Some((piece, after)) = marked.split_once_str("»") else { break };
        bytes.extend_from_slice(before);
        bytes.extend_from_slice(&piece.repeat(REPEATED_BYTES / piece.len().max(1)));
        rest = after;
    }
    [&bytes, rest].concat()
}

impl<'a> Input<'a> {
    pub fn bytes(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let Some((field, rest)) = rest.split_once_str(&[SEPARATOR]) else { return rest };
        self.0 = Some(rest);
        field
    }

    /// All that is left, separators too.
    pub fn rest(&mut self) -> &'a [u8] {
        self.0.take().unwrap_or_default()
    }

    pub fn text(&mut self) -> String {
        self.bytes().to_str_lossy().into_owned()
    }

    pub fn words(&mut self) -> Vec<String> {
        std::iter::from_fn(|| self.0.is_some().then(|| self.text())).collect()
    }

    /// A field's first byte.
    pub fn number(&mut self) -> usize {
        self.bytes().first().copied().unwrap_or_default().into()
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.number() % choices.len()]
    }

    pub fn flags<const N: usize>(&mut self) -> [bool; N] {
        let bits = self.number();
        std::array::from_fn(|bit| bits >> bit & 1 == 1)
    }
}

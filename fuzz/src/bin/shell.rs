//! The shell's language, its patterns and its regexes. A script is read, and never run.

#![no_main]

#[path = "../runtime.rs"]
mod runtime;

use hookcell_fuzz::{Input, Parser, confine, pick};

use self::runtime::pattern::{Extent, Pattern};
use self::runtime::regex::{Flavor, Regex, Syntax};
use self::runtime::shell::escapes::{self, Dialect};
use self::runtime::shell::syntax::{self, Part};
use self::runtime::*;

const PARSERS: &[Parser] = &[
    ("script", |input| _ = syntax::script(input.rest(), 1)),
    ("value", value),
    ("braces", braces),
    ("arithmetic", arithmetic),
    ("test", |input| compute(process("test", input.words(), b""), shell::run_builtin)),
    ("printf", printf),
    ("quoting", quoting),
    ("pattern", pattern),
    ("regex", regex),
];

/// Matching rightly takes the pattern's length times the text's, and more with groups or back-references.
const MAX_SUBJECT: usize = 16;

libfuzzer_sys::fuzz_target!(init: confine(), |bytes: &[u8]| pick(PARSERS, bytes));

fn count(text: &[u8], bytes: &[u8]) -> usize {
    text.iter().filter(|byte| bytes.contains(byte)).count()
}

/// What a script may hold in a variable, and have read later.
fn value(input: &mut Input) {
    let text = input.rest();
    _ = (syntax::word(text), syntax::reference(text), syntax::array(text));
}

fn braces(input: &mut Input) {
    let text = input.rest();
    // Each further pair or digit multiplies the words.
    if text.len() < 512 && count(text, b",") <= 6 && count(text, b".") <= 4 && count(text, b"0123456789") <= 4
    {
        _ = shell::expand::braces::expand(&Vec::from_iter(text.iter().map(|byte| (*byte, *byte != b'q'))));
    }
}

fn arithmetic(input: &mut Input) {
    let mut process = process("let", vec![input.text()], b"");
    process.heritage.env = Vec::from_iter(["x", "y"].map(|name| (name.into(), input.text()))).into();
    compute(process, shell::run_builtin);
}

fn printf(input: &mut Input) {
    let args = [vec!["--".to_owned()], input.words()].concat();
    let all = args.join(" ");
    if all.len() < 256
        && !(all.contains('*') && has_large_number(&all))
        && !args.iter().take(2).any(|format| has_large_number(format))
    {
        compute(process("printf", args, b""), shell::run_builtin);
    }
}

/// What is quoted reads back as it was.
fn quoting(input: &mut Input) {
    fn literal(part: &Part) -> Vec<u8> {
        match part {
            Part::Bare(text) | Part::Quoted(text) => text.clone(),
            Part::DoubleQuoted(parts) => parts.iter().flat_map(literal).collect(),
            _ => panic!("it expands"),
        }
    }
    let ([utf8], text) = (input.flags(), input.rest());
    for dialect in [Dialect::Dollar, Dialect::Format, Dialect::Echo, Dialect::Argument] {
        escapes::decode(text, dialect);
    }
    if text.contains(&0) {
        return;
    }
    for quote in [escapes::backslash_quoted, escapes::single_quoted, escapes::double_quoted] {
        let word = syntax::word(&quote(text, utf8)).expect("one word");
        assert_eq!(Vec::from_iter(word.parts.iter().flat_map(literal)), text);
    }
}

fn pattern(input: &mut Input) {
    let (source, text, [ignore_case, extglob, utf8]) = (input.bytes(), input.bytes(), input.flags());
    if has_many_brackets(source) {
        return;
    }
    let pattern = Pattern::new(source, pattern::Options { ignore_case, extglob, utf8 });
    // Each group inside another doubles the matching.
    if count(source, b"(") > 4 || source.len() > 512 {
        return;
    }
    let text = &text[..text.len().min(MAX_SUBJECT)];
    let [start, end] = [Pattern::prefix, Pattern::suffix].map(|side| side(&pattern, text, Extent::Longest));
    let found = pattern.find(text);
    if str::from_utf8(text).is_ok() && str::from_utf8(source).is_ok() {
        assert_eq!(start == Some(text.len()), end == Some(0));
        assert!(start.is_none_or(|start| found == Some(0..start)));
        assert_eq!(pattern.prefix(text, Extent::Shortest).is_some(), start.is_some());
        assert_eq!(pattern.suffix(text, Extent::Shortest).is_some(), end.is_some());
    }
}

fn regex(input: &mut Input) {
    let (source, text, [ignore_case, utf8, extended, multiline]) =
        (input.bytes(), input.bytes(), input.flags());
    let flavor = input.one_of(&[Flavor::Basic, Flavor::Extended, Flavor::Fixed]);
    let grep = Syntax::Grep(
        flavor,
        input.one_of(&[regex::Extent::Anything, regex::Extent::Word, regex::Extent::Line]),
    );
    let syntax =
        input.one_of(&[Syntax::Bash, Syntax::Awk, Syntax::Expr, Syntax::Sed { extended, multiline }, grep]);
    let Ok(regex) = Regex::new(source, regex::Options { syntax, ignore_case, utf8 }) else { return };
    // With a back-reference, each further choice in the pattern doubles the matching, as in glibc.
    if source.len() > 24 && source.windows(2).any(|pair| matches!(pair, [b'\\', b'1'..=b'9'])) {
        return;
    }
    let text = &text[..text.len().min(MAX_SUBJECT)];
    regex.can_be_empty_inside();
    let (Ok(is_match), Ok(captures)) = (regex.is_match(text), regex.captures(text)) else { return };
    assert_eq!(is_match, captures.is_some());
    for span in captures.into_iter().flatten().flatten() {
        assert!(text.get(span).is_some());
    }
}

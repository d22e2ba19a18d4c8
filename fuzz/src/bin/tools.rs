//! The utilities that have a language of their own. Those that could do more than compute are only read.

#![no_main]

#[path = "../runtime.rs"]
mod runtime;

use hookcell_fuzz::{Input, Parser, confine, pick};

use self::runtime::tools::system::date;
use self::runtime::tools::{args, awk, bc, expr, files, sed, text};
use self::runtime::*;

const PARSERS: &[Parser] = &[
    ("awk", |input| _ = awk::statements::compile(input.rest(), true)),
    ("sed", sed),
    ("find", find),
    ("bc", bc),
    ("expr", |input| compute(process("expr", input.words(), b""), expr::run)),
    ("date", date),
    ("tr", tr),
    ("cut", |input| filter("cut", input, text::cut::run)),
    ("sort", |input| filter("sort", input, text::sort::run)),
    ("size", |input| _ = args::size(&input.text())),
];

libfuzzer_sys::fuzz_target!(init: confine(), |bytes: &[u8]| pick(PARSERS, bytes));

fn sed(input: &mut Input) {
    let (script, mut options) = (input.bytes(), sed::Options::default());
    [options.is_extended, options.utf8] = input.flags();
    _ = sed::parse::parse(&[script.into()], &options);
}

fn find(input: &mut Input) {
    let args = input.words();
    if !args.iter().any(|arg| has_many_brackets(arg.as_bytes())) {
        _ = files::find::parse::Search::parse(&process("find", args, b""));
    }
}

fn bc(input: &mut Input) {
    let text = input.rest();
    // Thousands of steps on long numbers rightly take long.
    if text.len() < 128 || !text.iter().any(u8::is_ascii_digit) {
        compute(process("bc", Vec::new(), &[text, b"\n"].concat()), bc::run);
    }
}

fn date(input: &mut Input) {
    let (text, format, zone) = (input.text(), input.text(), input.one_of(&[None, Some("Summer")]));
    let Ok(instant) = date::parse(&text, zone) else { return };
    if format.len() < 256 {
        _ = date::show(&format, instant, zone);
    }
    if let Ok(shown) = date::show("%F %T.%N %z", instant, zone) {
        assert!(date::parse(&shown, zone).ok().is_none_or(|read| read == instant), "{shown}");
    }
}

fn tr(input: &mut Input) {
    let args = input.words();
    if !args.iter().any(|arg| has_large_number(arg)) {
        compute(process("tr", args, b"a-Z 09\n"), text::tr::run);
    }
}

/// A list of fields or a key, with some lines to try it on.
fn filter(
    name: &'static str,
    input: &mut Input,
    run: impl AsyncFn(&mut process::Process) -> process::Outcome + 'static,
) {
    let option = if name == "sort" { "-k" } else { input.one_of(&["-b", "-c", "-f"]) };
    compute(process(name, vec![option.into(), input.text()], input.rest()), run);
}

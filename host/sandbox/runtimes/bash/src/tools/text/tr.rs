//! `tr`, which knows only bytes.

use bstr::ByteSlice;

use crate::io::Reader;
use crate::locale;
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, escape, failed, lacks};

pub async fn run(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "+ c|C|complement d|delete s|squeeze-repeats t|truncate-set1")?;
    let (deletes, squeezes) = (args.has("d"), args.has("s"));
    let (mut first, mut second) = match (&args.operands[..], deletes, squeezes) {
        ([first], true, false) | ([first], false, true) => (Set::parse(first)?, None),
        ([first, second], false, _) | ([first, second], true, true) => {
            (Set::parse(first)?, Some(Set::parse(second)?))
        }
        _ => return Err(failed("wrong number of operands")),
    };
    if first.filler.is_some() || deletes && second.as_ref().is_some_and(|set| set.filler.is_some()) {
        return Err(failed("the [c*] construct may appear only in string2, when translating"));
    }
    if args.has("c") {
        first.bytes = (0..=u8::MAX).filter(|byte| !first.bytes.contains(byte)).collect();
    }
    let mut table: [Option<u8>; 256] = std::array::from_fn(|byte| Some(byte as u8));
    if deletes {
        first.bytes.iter().for_each(|&byte| table[usize::from(byte)] = None);
    } else if let Some(second) = &mut second {
        second.match_up(&first, &args)?;
        first.bytes.iter().zip(&second.bytes).for_each(|(&from, &to)| table[usize::from(from)] = Some(to));
    }
    let mut is_squeezed = [false; 256];
    second.unwrap_or(first).bytes.iter().for_each(|&byte| is_squeezed[usize::from(byte)] = squeezes);

    let (mut reader, mut last) = (Reader::new(process.input("-")?), None);
    while let Some(chunk) = reader.chunk().await? {
        let mut bytes = Vec::with_capacity(chunk.len());
        for byte in chunk.iter().filter_map(|&byte| table[usize::from(byte)]) {
            if last.replace(byte) != Some(byte) || !is_squeezed[usize::from(byte)] {
                bytes.push(byte);
            }
        }
        process.out.write(bytes).await?;
    }
    Ok(0)
}

#[derive(Default)]
struct Set<'a> {
    bytes: Vec<u8>,
    /// Where each `[:name:]` starts.
    classes: Vec<(usize, &'a [u8])>,
    /// Where a `[c*]` stands, and its byte.
    filler: Option<(usize, u8)>,
}

impl<'a> Set<'a> {
    fn parse(text: &'a str) -> Result<Self, Stop> {
        let (mut set, mut rest) = (Self::default(), text.as_bytes());
        while !rest.is_empty() {
            if let Some((name, after)) = rest.strip_prefix(b"[:").and_then(|rest| rest.split_once_str(":]")) {
                let class = locale::class(name).filter(|_| !matches!(name, b"ascii" | b"word"));
                let is_member = class.ok_or_else(|| lacks(format_args!("the set `{text}`")))?;
                set.classes.push((set.bytes.len(), name));
                set.bytes.extend((0..0x80).filter(|&byte: &u8| is_member(byte.into())));
                rest = after;
            } else if rest.starts_with(b"[=") && rest.contains_str("=]") {
                return Err(lacks(format_args!("the set `{text}`")));
            } else if !set.parse_repeat(&mut rest)? {
                let low = take_byte(&mut rest);
                let mut high = low;
                if let [b'-', _, ..] = rest {
                    rest = &rest[1..];
                    high = take_byte(&mut rest);
                }
                if high < low {
                    return Err(failed("range-endpoints are in reverse collating sequence order"));
                }
                set.bytes.extend(low..=high);
            }
        }
        Ok(set)
    }

    /// Takes a `[c*]` or `[c*count]`, and says whether there was one.
    fn parse_repeat(&mut self, rest: &mut &'a [u8]) -> Result<bool, Stop> {
        let Some(mut inner @ [_, ..]) = rest.strip_prefix(b"[") else { return Ok(false) };
        let byte = take_byte(&mut inner);
        let Some((count, after)) = inner.strip_prefix(b"*").and_then(|inner| inner.split_once_str("]"))
        else {
            return Ok(false);
        };
        match count.to_str_lossy().parse::<u16>() {
            _ if count.is_empty() && self.filler.is_none() => self.filler = Some((self.bytes.len(), byte)),
            Ok(number) if count[0] != b'0' => self.bytes.extend(vec![byte; number.into()]),
            _ => return Err(lacks(format_args!("the repeat in `{}`", rest.as_bstr()))),
        }
        *rest = after;
        Ok(true)
    }

    /// Makes it as long as the set that is translated to it.
    fn match_up(&mut self, first: &Self, args: &Args) -> Result<(), Stop> {
        let missing = first.bytes.len().saturating_sub(self.bytes.len());
        let is_case = |name: &[u8]| matches!(name, b"upper" | b"lower");
        let is_aligned = |&(at, name): &(usize, &[u8])| {
            is_case(name) && first.classes.iter().any(|&(start, name)| start == at && is_case(name))
        };
        let ends_in_class = self.classes.last().is_some_and(|(at, _)| at + 26 == self.bytes.len());
        let is_odd = args.has("c") || self.filler.is_some() || ends_in_class && missing > 0;
        if self.classes.iter().any(|class| is_odd || !is_aligned(class)) {
            return Err(lacks("such classes in the second set"));
        }
        let end = self.bytes.last().filter(|_| !args.has("t")).map(|&byte| (self.bytes.len(), byte));
        match self.filler.or(end) {
            Some((at, byte)) => drop(self.bytes.splice(at..at, vec![byte; missing])),
            None if missing == 0 || args.has("t") => {}
            None => return Err(failed("when not truncating set1, string2 must be non-empty")),
        }
        let is_uniform =
            self.bytes.len() == first.bytes.len() && self.bytes.iter().all(|&byte| byte == self.bytes[0]);
        if args.has("c") && !first.classes.is_empty() && !is_uniform {
            return Err(failed("string2 must map all characters in a complemented class to one"));
        }
        Ok(())
    }
}

/// `rest` is not empty.
fn take_byte(rest: &mut &[u8]) -> u8 {
    let first = rest[0];
    *rest = &rest[1..];
    if first != b'\\' {
        return first;
    }
    escape(rest).or_else(|| rest.split_off_first().copied()).unwrap_or(first)
}

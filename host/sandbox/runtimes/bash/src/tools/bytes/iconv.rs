//! `iconv`, from UTF-8 to UTF-8 or ASCII, which is how scripts check and clean text.

use crate::io::Reader;
use crate::process::{Outcome, Process};
use crate::tools::args::{Args, failed, lacks};
use crate::tools::inputs;

pub async fn run(process: &mut Process) -> Outcome {
    let args = Args::parse(process, "f|from-code= t|to-code= c")?;
    let own = if process.is_utf8() { "UTF8" } else { "ASCII" };
    let [from, to] = ["f", "t"].map(|name| args.value(name).unwrap_or(own).to_uppercase().replace('-', ""));
    let (to, transliterates) = to.strip_suffix("//TRANSLIT").map_or((&*to, false), |to| (to, true));
    if from != "UTF8" || !matches!(to, "UTF8" | "ASCII" | "USASCII") {
        return Err(lacks("such encodings"));
    }
    let mut reader = Reader::new(inputs::required(process, args.only_input()?).await?);
    while let Some(lines) = reader.lines(b'\n').await? {
        for chunk in lines.utf8_chunks() {
            if to != "UTF8" && !chunk.valid().is_ascii() {
                return Err(lacks(if transliterates { "transliteration" } else { "text that is not ASCII" }));
            }
            process.out.write(chunk.valid()).await?;
            match chunk.invalid() {
                [] => {}
                // GNU's takes longer sequences than Unicode has.
                [0xf4..=0xfd, ..] => return Err(lacks("such bytes")),
                [0xc2..=0xf3, ..] if lines.as_ptr_range().end == chunk.invalid().as_ptr_range().end => {
                    return Err(failed("incomplete character or shift sequence at end of buffer"));
                }
                _ if args.has("c") => {}
                _ => return Err(failed("illegal input sequence")),
            }
        }
    }
    Ok(0)
}

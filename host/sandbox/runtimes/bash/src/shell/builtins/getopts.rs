//! `getopts`.

use bstr::ByteSlice;

use super::{Call, integer};
use crate::shell::syntax::{Bytes, as_name};
use crate::shell::{Flow, Jump, Shell};

pub async fn getopts(shell: &mut Shell, call: Call) -> Flow {
    let [known, name, given @ ..] = call.operands() else {
        return Err(Jump::Misused("getopts: usage: getopts optstring name [arg ...]".into()));
    };
    let own = Vec::from_iter(shell.arguments.iter().map(|argument| argument.to_vec()));
    let args = if given.is_empty() { &own } else { given };
    let is_silent = known.starts_with(b":");
    let mut index =
        shell.variables.plain("OPTIND").and_then(integer).unwrap_or(1).clamp(1, args.len() as i64 + 1)
            as usize;
    let mut offset = shell.option_offset.max(1);

    let (mut found, mut value, mut status) = (b'?', None::<Bytes>, 0);
    match args.get(index - 1).filter(|arg| arg.starts_with(b"-") && arg.len() > offset) {
        None => status = 1,
        Some(end) if end == b"--" => (index, status) = (index + 1, 1),
        Some(arg) => {
            let (letter, attached) = (arg[offset], &arg[offset + 1..]);
            let place = known.find_byte(letter).filter(|_| letter != b':');
            let takes_value = place.is_some_and(|place| known.get(place + 1) == Some(&b':'));
            (index, offset) =
                if takes_value || attached.is_empty() { (index + 1, 0) } else { (index, offset + 1) };
            let problem = match (place, takes_value, args.get(index - 1)) {
                (None, ..) => Some("illegal option"),
                (_, false, _) => None,
                _ if !attached.is_empty() => value.replace(attached.into()).and(None),
                (.., Some(next)) => {
                    (value, index) = (Some(next.clone()), index + 1);
                    None
                }
                (.., None) => Some("option requires an argument"),
            };
            match problem {
                None => found = letter,
                Some(_) if is_silent => {
                    (found, value) = (if takes_value { b':' } else { b'?' }, Some(vec![letter]))
                }
                Some(problem) => {
                    let message = format!("{}: {problem} -- {}\n", shell.name.as_bstr(), char::from(letter));
                    shell.print_error(message.into()).await;
                }
            }
        }
    }
    shell.set("OPTIND", index.to_string())?;
    shell.option_offset = offset;
    match value {
        Some(value) => shell.set("OPTARG", value)?,
        None => shell.unset(shell.place_of("OPTARG")?)?,
    }
    shell.set(as_name(name).ok_or_else(|| Jump::not_a_name(name))?, [found]).map(|()| status)
}

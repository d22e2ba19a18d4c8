//! The builtins that change options and positional parameters.

use std::rc::Rc;

use bstr::ByteSlice;

use super::{Call, integer};
use crate::shell::{Flow, Jump, Shell, options};

pub async fn set(shell: &mut Shell, call: Call) -> Flow {
    let (mut rest, mut has_operands) = (&call.args[1..], false);
    if rest.is_empty() {
        return Err(call.lacking());
    }
    while let Some([sign @ (b'-' | b'+'), letters @ ..]) = rest.first().map(Vec::as_slice) {
        rest = &rest[1..];
        if letters == b"-" {
            has_operands = true;
            break;
        } else if letters.is_empty() {
            return Err(call.lacking());
        }
        for &letter in letters {
            let flag = match letter {
                b'o' => rest.split_off_first().and_then(|name| options::by_name(name)),
                _ => options::by_letter(letter.into()),
            };
            shell.options.set(flag.ok_or_else(|| call.lacking())?, *sign == b'-');
        }
    }
    if has_operands || !rest.is_empty() {
        shell.arguments = Rc::new(rest.iter().cloned().map(Rc::new).collect());
    }
    Ok(0)
}

pub async fn shift(shell: &mut Shell, call: Call) -> Flow {
    let count = match call.operands() {
        [] => 1,
        [count] => integer(count)
            .ok_or_else(|| Jump::Failed(format!("shift: {}: numeric argument required", count.as_bstr())))?,
        _ => return Err(call.lacking()),
    };
    let Some(count) = usize::try_from(count).ok().filter(|count| *count <= shell.arguments.len()) else {
        return Ok(1);
    };
    Rc::make_mut(&mut shell.arguments).drain(..count);
    Ok(0)
}

pub async fn shopt(shell: &mut Shell, call: Call) -> Flow {
    let (parsed, mut status) = (call.parse("opqsu")?, 0);
    if parsed.operands.is_empty() {
        return Err(call.lacking());
    }
    for name in parsed.operands {
        let flag = if parsed.has(b'o') { options::by_name(name) } else { options::shopt_by_name(name) };
        let (flag, name) = (flag.ok_or_else(|| call.lacking())?, name.to_str_lossy());
        if parsed.has(b's') || parsed.has(b'u') {
            shell.options.set(flag, parsed.has(b's'));
            continue;
        }
        let is_on = shell.options.has(flag);
        status |= u8::from(!is_on);
        let line = match (parsed.has(b'p'), parsed.has(b'o')) {
            _ if parsed.has(b'q') => continue,
            (true, true) => format!("set {}o {name}\n", if is_on { '-' } else { '+' }),
            (true, false) => format!("shopt -{} {name}\n", if is_on { 's' } else { 'u' }),
            (false, _) => format!("{name:15}\t{}\n", if is_on { "on" } else { "off" }),
        };
        shell.print(line).await?;
    }
    Ok(status)
}

/// A guest cannot set permissions, so the mask is only remembered.
pub async fn umask(shell: &mut Shell, call: Call) -> Flow {
    match call.parse("")?.operands {
        [] => shell.print(format!("{:04o}\n", shell.umask)).await,
        [mask] if let Ok(mask @ ..=0o777) = u16::from_str_radix(&mask.to_str_lossy(), 8) => {
            shell.umask = mask;
            crate::io::files::note_unset_mode("/".into());
            Ok(0)
        }
        _ => Err(call.lacking()),
    }
}

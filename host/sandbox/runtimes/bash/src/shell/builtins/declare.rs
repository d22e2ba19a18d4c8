//! `declare` and its like, and `unset`.

use std::rc::Rc;

use bstr::ByteSlice;

use super::Call;
use crate::shell::syntax::{self, Bytes, Element};
use crate::shell::variables::{Place, Value, Variable};
use crate::shell::{Flow, Jump, Shell, escapes, lacking};

/// The letters that follow a `-`, and those that follow a `+`.
#[derive(Default)]
struct Attributes {
    on: Bytes,
    off: Bytes,
}

impl Attributes {
    fn has(&self, letter: u8) -> bool {
        self.on.contains(&letter)
    }

    fn update(&self, letter: u8, flag: &mut bool) {
        *flag = (*flag || self.has(letter)) && !self.off.contains(&letter);
    }
}

pub async fn declare(shell: &mut Shell, mut call: Call) -> Flow {
    let (mut attributes, mut first) = (Attributes::default(), 1);
    while let Some([sign @ (b'-' | b'+'), letters @ ..]) = call.args.get(first).map(Vec::as_slice) {
        first += 1;
        if letters == b"-" {
            break;
        } else if letters.is_empty() || letters.find_not_byteset("aAfFgilnprux").is_some() {
            return Err(call.lacking());
        }
        if *sign == b'-' { &mut attributes.on } else { &mut attributes.off }.extend(letters);
    }
    let makes_locals = !matches!(call.name(), "export" | "readonly");
    match call.name() {
        "local" if shell.variables.local_depth() == 0 => {
            return Err(Jump::Failed("local: can only be used in a function".into()));
        }
        "export" if attributes.has(b'n') => {
            attributes.on.retain(|letter| *letter != b'n');
            attributes.off.push(b'x');
        }
        "export" => attributes.on.push(b'x'),
        "readonly" => attributes.on.push(b'r'),
        _ => {}
    }
    if first == call.args.len() {
        return Err(call.lacking());
    }

    let mut status = 0;
    for at in first..call.args.len() {
        let (argument, elements) = (&call.args[at], call.arrays.remove(&at));
        let flow = if attributes.has(b'f') || attributes.has(b'F') {
            function(shell, argument, &attributes).await
        } else if attributes.has(b'p') && makes_locals {
            show(shell, argument).await
        } else {
            variable(shell, argument, elements, &attributes, makes_locals).await.map(|()| 0)
        };
        status |= shell.settle(flow).await?;
    }
    Ok(status)
}

async fn function(shell: &mut Shell, name: &[u8], attributes: &Attributes) -> Flow {
    let Some(function) = Rc::make_mut(&mut shell.functions).get_mut(&*name.to_str_lossy()) else {
        return Ok(1);
    };
    attributes.update(b'x', &mut function.is_exported);
    if attributes.has(b'x') || attributes.off.contains(&b'x') {
        Ok(0)
    } else if attributes.on == b"F" {
        shell.print([name, b"\n"].concat()).await
    } else {
        shell.print_function()
    }
}

impl Shell {
    /// bash prints a function in a layout of its own, which only those who discard it can do without.
    pub(super) fn print_function(&self) -> Flow {
        let is_discarded = self.descriptors.get(1).is_ok_and(|stdout| stdout.is_device());
        if is_discarded { Ok(0) } else { Err(lacking("printing a function")) }
    }
}

async fn variable(
    shell: &mut Shell,
    argument: &[u8],
    elements: Option<Vec<Element<Bytes>>>,
    attributes: &Attributes,
    makes_locals: bool,
) -> Flow<()> {
    let (target, value) =
        argument.split_once_str("=").map_or((argument, None), |(target, value)| (target, Some(value)));
    let (target, appends) = target
        .strip_suffix(b"+")
        .filter(|_| value.is_some())
        .map_or((target, false), |target| (target, true));
    let reference = syntax::reference(target).filter(|_| syntax::name_length(target) > 0);
    let reference = reference.filter(|reference| makes_locals || reference.subscript.is_none());
    let reference = reference.ok_or_else(|| Jump::not_a_name(argument))?;

    let depth = if makes_locals && !attributes.has(b'g') { shell.variables.local_depth() } else { 0 };
    let is_new_local = depth > 0 && !shell.variables.is_at(depth, &reference.name);
    let is_about_reference = attributes.has(b'n') || attributes.off.contains(&b'n');
    let name = &if is_new_local || is_about_reference {
        reference.name.clone()
    } else {
        shell.place_of(&reference.name)?.name
    };
    if value.is_some() || is_new_local || name == "SHELLOPTS" {
        shell.check_writable(name)?;
    }
    if is_new_local {
        shell.variables.at(depth, name).is_exported =
            shell.variables.get(name).is_some_and(|hidden| hidden.is_exported);
    } else if attributes.has(b'g') && shell.variables.is_hiding(name) {
        return Err(lacking("`declare -g` of a name that is local"));
    }

    let variable = shell.variables.entry(name);
    shape(variable, attributes)
        .map_err(|what| Jump::Failed(format!("{name}: cannot convert {what} array")))?;
    let in_parentheses =
        value.filter(|value| variable.value.is_array() && value.starts_with(b"(") && value.ends_with(b")"));
    match (elements, in_parentheses.and_then(syntax::array), value) {
        (Some(elements), ..) => shell.assign_array(name, elements, appends)?,
        (None, Some(words), _) => {
            let is_table = matches!(variable.value, Value::Table(_));
            let elements = shell.expand_elements(&words, is_table).await?;
            shell.assign_array(name, elements, appends)?;
        }
        (None, None, Some(referent)) if attributes.has(b'n') => {
            variable.value = Value::Scalar(Rc::new(referent.into()))
        }
        (None, None, Some(value)) => {
            let place = shell.place(&reference).await?;
            shell.assign(place, value.into(), appends)?;
        }
        (None, None, None) => {}
    }
    shell.variables.entry(name).is_readonly |= attributes.has(b'r');
    Ok(())
}

/// Gives a variable its attributes, but for `-r`. The error names a change of kind that cannot be.
fn shape(variable: &mut Variable, attributes: &Attributes) -> Result<(), &'static str> {
    variable.is_hollow |=
        matches!(variable.value, Value::Unset) && (attributes.has(b'a') || attributes.has(b'A'));
    match &variable.value {
        Value::Array(_) if attributes.has(b'A') => return Err("indexed to associative"),
        Value::Table(_) if attributes.has(b'a') => return Err("associative to indexed"),
        Value::Unset | Value::Scalar(_) if attributes.has(b'A') => {
            let old = std::mem::replace(&mut variable.value, Value::Table(Rc::default()));
            old.get(None).into_iter().for_each(|text| *variable.value.slot(None) = text.clone());
        }
        _ if attributes.has(b'a') => variable.value.make_array(),
        _ => {}
    }
    attributes.update(b'i', &mut variable.is_integer);
    attributes.update(b'n', &mut variable.is_reference);
    attributes.update(b'x', &mut variable.is_exported);
    for (letter, upper) in [(b'l', false), (b'u', true)] {
        variable.to_upper.take_if(|own| *own == upper && attributes.off.contains(&letter));
        variable.to_upper = attributes.has(letter).then_some(upper).or(variable.to_upper);
    }
    Ok(())
}

async fn show(shell: &Shell, name: &[u8]) -> Flow {
    let name = name.to_str_lossy();
    let variable =
        shell.variables.get(&name).ok_or_else(|| Jump::Failed(format!("declare: {name}: not found")))?;
    let (value, is_table) = (&variable.value, matches!(variable.value, Value::Table(_)));
    let flags = [
        ('a', value.is_array() && !is_table),
        ('A', is_table),
        ('i', variable.is_integer),
        ('n', variable.is_reference),
        ('r', variable.is_readonly),
        ('x', variable.is_exported),
        ('l', variable.to_upper == Some(false)),
        ('u', variable.to_upper == Some(true)),
    ];
    let letters: String = flags.into_iter().filter_map(|(letter, is_on)| is_on.then_some(letter)).collect();
    let quoted = |text: &[u8]| escapes::double_quoted(text, shell.is_utf8());
    let mut line = format!("declare -{letters:-<1} {name}").into_bytes();
    match value {
        _ if variable.is_hollow => {}
        Value::Unset => {}
        Value::Scalar(text) => line.extend([b"=", &quoted(text)[..]].concat()),
        _ => {
            let elements = value.keys().into_iter().zip(value.items()).map(|(key, item)| {
                let key = if escapes::needs_quotes(&key) { quoted(&key) } else { key.to_vec() };
                [b"[", &key[..], b"]=", &quoted(&item)].concat()
            });
            let end: &[u8] = if is_table && value.len() > 0 { b" )" } else { b")" };
            line.extend([b"=(", &bstr::join(" ", elements)[..], end].concat());
        }
    }
    line.push(b'\n');
    shell.print(line).await
}

pub async fn unset(shell: &mut Shell, call: Call) -> Flow {
    let (parsed, mut status) = (call.parse("fnv")?, 0);
    for argument in parsed.operands {
        let name = argument.to_str_lossy().into_owned();
        let is_function = shell.functions.contains_key(&name) && shell.variables.get(&name).is_none();
        let flow = match syntax::reference(argument).filter(|_| syntax::name_length(argument) > 0) {
            _ if parsed.has(b'f') || is_function && !parsed.has(b'v') => {
                Rc::make_mut(&mut shell.functions).remove(&name);
                Ok(())
            }
            None if parsed.has(b'v') => Err(Jump::not_a_name(argument)),
            None => Ok(()),
            Some(_) if parsed.has(b'n') => shell.unset(Place { name, key: None }),
            Some(reference) if reference.whole().is_some() => match shell.value(&reference.name)? {
                Value::Array(_) => shell.set_list(&reference.name, []),
                _ => Err(call.lacking()),
            },
            Some(reference) => shell.place(&reference).await.and_then(|place| shell.unset(place)),
        };
        status |= shell.settle(flow.map(|()| 0)).await?;
    }
    Ok(status)
}

//! Half of jq's builtins are written in jq, and parsing them all doubles the time of a usual run.
//! So it is only given those that its program can reach.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_int};

use bstr::ByteSlice;

/// What the parser turns operators into.
const IMPLIED: &[u8] = b"_assign _modify error recurse";

thread_local! {
    /// The program and its modules, which are all read before the builtins.
    static PROGRAM: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Sees each text that jq is about to parse, and returns what it is to parse instead.
#[unsafe(no_mangle)]
unsafe extern "C" fn jq_source(name: *const c_char, text: *const u8, length: &mut c_int) -> *const u8 {
    // SAFETY: jq passes a C string, and `length` bytes.
    let (name, source) =
        unsafe { (CStr::from_ptr(name), std::slice::from_raw_parts(text, *length as usize)) };
    if name != c"<builtin>" {
        PROGRAM.with_borrow_mut(|program| program.extend([source, b"\n"].concat()));
        return text;
    }
    let needed = reachable(source, &PROGRAM.take()).leak();
    *length = needed.len() as c_int;
    needed.as_ptr()
}

fn reachable(library: &[u8], program: &[u8]) -> Vec<u8> {
    let mut names: BTreeSet<_> = words(program).chain(words(IMPLIED)).collect();
    let wants_all = names.contains(&b"builtins"[..]);
    let (mut needed, mut end) = (Vec::new(), library.len());
    // A definition can only use those before it.
    for start in library.rfind_iter("\ndef ").chain([0]) {
        let definition = &library[start..std::mem::replace(&mut end, start)];
        if wants_all || words(definition).nth(1).is_some_and(|name| names.contains(name)) {
            names.extend(words(definition));
            needed.push(definition);
        }
    }
    needed.reverse();
    needed.concat()
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').filter(|word| !word.is_empty())
}

//! Bytecode and stripped TypeScript, which the host keeps between calls once a fresh instance has made them.
//!
//! An ES module is always parsed anew: the engine loads its imports halfway through reading its bytecode.

use crate::hookcell::runtime::system;
use crate::typescript;
use rquickjs::{Context, Ctx, Error, Result, Runtime, Value, qjs};
use std::ffi::CString;
use std::io::{self, Write};
use std::path::Path;

/// What the host starts that instance as.
pub const NAME: &str = "hookcell-compile";

/// Less than this is parsed in the time that it takes to ask the host.
const LEAST_KEPT_BYTES: usize = 2 << 10;

pub fn kept_without_types(source: &str, path: &Path) -> Option<String> {
    let extension = path.extension()?.to_str().filter(|extension| extension.ends_with("ts"))?;
    String::from_utf8(system::compiled(source.as_bytes(), &format!("types:.{extension}"))?).ok()
}

/// Runs a script from its bytecode, if the host has that.
pub fn evaluate_kept<'js>(ctx: &Ctx<'js>, source: &str, filename: &str) -> Option<Result<Value<'js>>> {
    // Code from a command line has a name in brackets, and is seldom the same twice.
    if source.len() < LEAST_KEPT_BYTES || filename.ends_with(']') {
        return None;
    }
    let bytecode = system::compiled(source.as_bytes(), &format!("script:{filename}"))?;
    let (raw, flags) = (ctx.as_raw().as_ptr(), qjs::JS_READ_OBJ_BYTECODE as i32);
    // SAFETY: `bytecode_of` wrote this, in an instance of this very component. The engine copies what it reads.
    // `JS_EvalFunction` takes over the function, and gives a value that is ours.
    let value = unsafe {
        let function = qjs::JS_ReadObject(raw, bytecode.as_ptr(), bytecode.len() as _, flags);
        let has_failed = qjs::JS_IsException(function);
        Value::from_raw(ctx.clone(), if has_failed { function } else { qjs::JS_EvalFunction(raw, function) })
    };
    Some(if value.is_exception() { Err(Error::Exception) } else { Ok(value) })
}

/// Prints nothing for source with an error, so that the script's instance reports it.
pub fn run(runtime: &Runtime, how: &str) -> io::Result<()> {
    let source = io::read_to_string(io::stdin())?;
    let compiled = match how.split_once(':') {
        Some(("types", ending)) => {
            typescript::strip(&source, format!("kept{ending}").as_ref()).ok().map(String::into_bytes)
        }
        Some(("script", filename)) => {
            Context::full(runtime).map_err(io::Error::other)?.with(|ctx| bytecode_of(&ctx, source, filename))
        }
        _ => None,
    };
    io::stdout().write_all(&compiled.unwrap_or_default())?;
    io::stdout().flush()
}

fn bytecode_of(ctx: &Ctx<'_>, source: String, filename: &str) -> Option<Vec<u8>> {
    let (source, filename) = (CString::new(source).ok()?, CString::new(filename).ok()?);
    let (raw, flags) = (ctx.as_raw().as_ptr(), qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY);
    let mut length = 0;
    // SAFETY: both strings end in a NUL, and the engine gives a buffer of `length` bytes or none.
    // Nothing is freed, since the instance ends next.
    unsafe {
        let function =
            qjs::JS_Eval(raw, source.as_ptr(), source.count_bytes() as _, filename.as_ptr(), flags as i32);
        if qjs::JS_IsException(function) {
            return None;
        }
        let bytes = qjs::JS_WriteObject(raw, &raw mut length, function, qjs::JS_WRITE_OBJ_BYTECODE as i32);
        (!bytes.is_null()).then(|| std::slice::from_raw_parts(bytes, length as usize).to_vec())
    }
}

//! `process.exit`. WASI's own exit loses the code, so the script is unwound instead.
//!
//! The error that unwinds it skips `catch` and `finally`, but a promise's constructor still absorbs
//! it. So from then on, every effect throws it again, and so does the engine's interrupt.

use rquickjs::{Ctx, Exception, Result, qjs};
use std::sync::OnceLock;

static CODE: OnceLock<u8> = OnceLock::new();

/// The code that the script exited with, once it has.
pub fn code() -> Option<u8> {
    CODE.get().copied()
}

/// Ends the script. Only the first code counts, and only its low byte.
pub fn exit(ctx: Ctx<'_>, code: i32) -> Result<()> {
    CODE.get_or_init(|| code as u8);
    check(&ctx)
}

/// Unwinds if the script has exited. Call it before anything that can be seen from outside.
pub fn check(ctx: &Ctx<'_>) -> Result<()> {
    if code().is_none() {
        return Ok(());
    }
    let error = Exception::from_message(ctx.clone(), "the process has exited")?.into_value();
    // SAFETY: `error` is a live value of this context, and the call only sets a flag on it.
    unsafe { qjs::JS_SetUncatchableError(ctx.as_raw().as_ptr(), error.as_raw()) };
    Err(ctx.throw(error))
}

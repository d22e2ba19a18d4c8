//! Traps and exceeded limits, in words for a hook's author.

use hookcell_core::grant::{Limit, Limits, Refusal};
use hookcell_core::run::{End, Run};
use hookcell_core::text;
use wasmtime::component::ResourceTableError;
use wasmtime::{Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;

use super::engine::{MAX_STACK, MAX_TABLE_ELEMENTS};
use super::limiter::Limiter;
use super::output::TooMuchOutput;
use crate::refusals::{Refusals, lacking};

/// How one instance ended. The growth that its limiter refused goes to `refusals`, unless that is why it failed.
pub(super) fn ended(
    result: wasmtime::Result<End>,
    limiter: &Limiter,
    limits: Limits,
    refusals: &Refusals,
) -> Run {
    let mut exceeded = Vec::new();
    exceeded.extend(
        limiter
            .table_elements
            .exceeded
            .then(|| lacking(format!("more than {MAX_TABLE_ELEMENTS} table elements"))),
    );
    exceeded.extend(limiter.memory.exceeded.then(|| Refusal::over(Limit::MemoryMb, limits)));
    let run = match result {
        Ok(end) => end.into(),
        Err(error) => match error.downcast_ref::<I32Exit>() {
            Some(I32Exit(code)) => End::Exited(*code).into(),
            None => explain(&error, exceeded.pop(), limits),
        },
    };
    exceeded.into_iter().for_each(|refusal| refusals.add(refusal));
    run
}

/// A guest that was `refused` memory usually traps next, so that is the cause to name.
fn explain(error: &wasmtime::Error, refused: Option<Refusal>, limits: Limits) -> Run {
    let cause = error.root_cause().to_string();
    let frames = error.downcast_ref::<WasmBacktrace>().map(WasmBacktrace::frames);
    // Wasmtime has no public types for running out of hostcall fuel or of handles.
    let refusal = if error.is::<TooMuchOutput>() || cause.contains("fuel") {
        Refusal::over(Limit::OutputKb, limits)
    } else if matches!(error.downcast_ref(), Some(ResourceTableError::Full)) || cause.contains("handle limit")
    {
        Refusal::over(Limit::Handles, limits)
    } else if error.downcast_ref() == Some(&Trap::StackOverflow) {
        lacking(format!("more than {} MiB of stack; look for endless recursion", MAX_STACK >> 20))
    } else if let Some(refused) = refused {
        refused
    } else if frames.is_none() && cause.contains("(os error") {
        return End::Failed(format!("the system could not start it: {}", text::excerpt(&cause, 300))).into();
    } else {
        let name = frames.unwrap_or_default().iter().find_map(|frame| frame.func_name());
        let place = name.map(|name| format!(" in {}", text::quoted(name))).unwrap_or_default();
        let cause = text::excerpt(cause.trim_start_matches("wasm trap: "), 300);
        return End::Failed(format!("it trapped{place}: {cause}; fix the hook")).into();
    };
    let end = End::Failed(format!("it went over its limit, asking for {refusal}"));
    Run { remedy: refusal.remedy, ..end.into() }
}

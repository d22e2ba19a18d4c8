//! Traps and exceeded limits, in words for a hook's author.

use wasmtime::component::ResourceTableError;
use wasmtime::{Trap, WasmBacktrace};

use super::engine::{MAX_STACK, MAX_TABLE_ELEMENTS};
use super::limiter::Limiter;
use super::output::TooMuchOutput;
use super::{Refusal, Stop};
use crate::policy::Limits;
use crate::text;

/// The growth that the limiter refused.
pub(super) fn exceeded(limiter: &Limiter, limits: &Limits) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    if limiter.table_elements.exceeded {
        refusals.push(Refusal::for_good(format!("more than {MAX_TABLE_ELEMENTS} table elements")));
    }
    if limiter.memory.exceeded {
        let mib = limits.memory >> 20;
        refusals.push(Refusal::over_limit(format!("more than {mib} MiB of memory"), "memoryMb", mib));
    }
    refusals
}

/// A guest that was `refused` memory usually traps next, so that is the cause to name.
pub(super) fn explain(error: &wasmtime::Error, refused: Option<Refusal>, limits: &Limits) -> Stop {
    let cause = error.root_cause().to_string();
    // Wasmtime has no public types for running out of hostcall fuel or of handles.
    let Refusal { what, remedy } = if error.is::<TooMuchOutput>() || cause.contains("fuel") {
        let kib = limits.output >> 10;
        Refusal::over_limit(format!("more than {kib} KiB of output"), "outputKb", kib)
    } else if matches!(error.downcast_ref(), Some(ResourceTableError::Full)) || cause.contains("handle limit")
    {
        Refusal::over_limit(format!("more than {} open handles", limits.handles), "handles", limits.handles)
    } else if error.downcast_ref() == Some(&Trap::StackOverflow) {
        Refusal::for_good(format!("more than {} MiB of stack; look for endless recursion", MAX_STACK >> 20))
    } else if let Some(refused) = refused {
        refused
    } else {
        let frames = error.downcast_ref::<WasmBacktrace>().map(WasmBacktrace::frames).unwrap_or_default();
        let place = frames
            .iter()
            .find_map(|frame| frame.func_name())
            .map(|name| format!(" in {}", text::quoted(name)));
        let cause = text::excerpt(cause.trim_start_matches("wasm trap: "), 300);
        return Stop::Trapped(
            format!("it trapped{}: {cause}; fix the hook", place.unwrap_or_default()),
            None,
        );
    };
    Stop::Trapped(format!("it went over its limit, asking for {what}"), remedy)
}

//! Compiling and running code. What a module's name means is decided in `js/esm.js`.

use crate::values::Text;
use crate::{builtins, compiler, exit, typescript};
use rquickjs::context::EvalOptions;
use rquickjs::convert::List;
use rquickjs::function::Func;
use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::module::{Declarations, Exports, ModuleDef};
use rquickjs::{Ctx, Exception, Function, Module, Object, Promise, Result, Runtime, Value};

/// Most hooks end before they have allocated this much, and so never collect cycles.
const FIRST_COLLECTION_BYTES: usize = 8 << 20;

pub fn configure(runtime: &Runtime) {
    // Node has more stack. A script could catch the engine's `RangeError` and go on, but a trap voids its run.
    runtime.set_max_stack_size(0);
    runtime.set_gc_threshold(FIRST_COLLECTION_BYTES);
    runtime.set_loader(Esm, Esm);
    runtime.set_interrupt_handler(Some(Box::new(|| exit::code().is_some())));
    runtime.set_host_promise_rejection_tracker(Some(Box::new(|ctx, promise, reason, handled| {
        let tracked = builtin(&ctx, "./loop", "trackRejection")
            .and_then(|track| track.call::<_, ()>((promise, reason, handled)));
        if tracked.is_err() {
            // The engine has nowhere to send an exception from here. With no record of the
            // rejection the script could end as if it had succeeded, so it fails now.
            let _ = exit::exit(ctx.clone(), 1);
            ctx.catch();
        }
    })));
}

pub fn define(native: &Object<'_>) -> Result<()> {
    native.set("evaluateScript", Func::from(evaluate_script))?;
    native.set("evaluateModule", Func::from(evaluate_module))?;
    native.set("promiseState", Func::from(promise_state))?;
    native.set("runMicrotasks", Func::from(run_microtasks))?;
    native.set("stripTypes", Func::from(strip_types))?;
    native.set("exit", Func::from(exit::exit))
}

fn builtin<'js>(ctx: &Ctx<'js>, module: &str, function: &str) -> Result<Function<'js>> {
    builtins::require::<Object>(ctx, module)?.get(function)
}

struct Esm;

impl Resolver for Esm {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        base: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        builtin(ctx, "./esm", "resolve")?.call((name, base))
    }
}

impl Loader for Esm {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<Module<'js>> {
        let loaded: Option<List<(Text, Object)>> = builtin(ctx, "./esm", "load")?.call((name,))?;
        let Some(List((source, meta))) = loaded else {
            return Module::declare_def::<Facade, _>(ctx.clone(), name);
        };
        let module = Module::declare(ctx.clone(), name, without_nul(source))?;
        let target = module.meta()?;
        for property in meta.props::<String, Value>() {
            let (key, value) = property?;
            target.set(key, value)?;
        }
        Ok(module)
    }
}

/// An ES module that stands for a CommonJS or built-in one.
struct Facade;

impl Facade {
    fn exports<'js>(module: &Module<'js>) -> Result<Object<'js>> {
        builtin(module.ctx(), "./esm", "exportsOf")?.call((module.name::<String>()?,))
    }
}

impl ModuleDef for Facade {
    fn declare(declarations: &Declarations<'_>) -> Result<()> {
        for name in Self::exports(declarations.module())?.keys::<String>() {
            declarations.declare(name?)?;
        }
        Ok(())
    }

    fn evaluate<'js>(_: &Ctx<'js>, exports: &Exports<'js>) -> Result<()> {
        for property in Self::exports(exports.module())?.props::<String, Value>() {
            let (name, value) = property?;
            exports.export(name, value)?;
        }
        Ok(())
    }
}

/// rquickjs takes source as a C string. Wherever a NUL may stand, its escape means the same.
fn without_nul(Text(source): Text) -> String {
    source.replace('\0', r"\x00")
}

fn evaluate_script(ctx: Ctx<'_>, source: Text, filename: String) -> Result<Value<'_>> {
    let source = without_nul(source);
    if let Some(outcome) = compiler::evaluate_kept(&ctx, &source, &filename) {
        return outcome;
    }
    let mut options = EvalOptions::default();
    options.strict = false;
    options.filename = Some(filename);
    ctx.eval_with_options(source, options)
}

fn evaluate_module(ctx: Ctx<'_>, source: String, name: String) -> Result<List<(Promise<'_>, Object<'_>)>> {
    let (module, promise) = Module::declare(ctx, name, source)?.eval()?;
    Ok(List((promise, module.namespace()?)))
}

fn promise_state<'js>(ctx: Ctx<'js>, promise: Promise<'js>) -> List<(&'static str, Value<'js>)> {
    List(match promise.result() {
        None => ("pending", Value::new_undefined(ctx)),
        Some(Ok(value)) => ("fulfilled", value),
        Some(Err(_)) => ("rejected", ctx.catch()),
    })
}

fn run_microtasks(ctx: Ctx<'_>) -> Result<()> {
    let outcome = ctx.drain_jobs();
    exit::check(&ctx)?;
    outcome.map_err(|error| match error.into_value(&ctx) {
        Ok(thrown) => ctx.throw(thrown),
        Err(error) => error,
    })
}

fn strip_types(ctx: Ctx<'_>, source: Text, path: String) -> Result<String> {
    compiler::kept_without_types(&source.0, path.as_ref())
        .map_or_else(|| typescript::strip(&source.0, path.as_ref()), Ok)
        .map_err(|error| Exception::throw_syntax(&ctx, &format!("{path}: {error}")))
}

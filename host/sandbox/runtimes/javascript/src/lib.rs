//! `node`, `bun` and `tsx` for hooks, on QuickJS.
//!
//! Node's API is written in JavaScript, in `js/`. This crate starts the engine and gives that code
//! the primitives that `js/native.d.ts` declares.

mod builtins;
mod codec;
mod compiler;
mod engine;
mod exit;
mod files;
mod host;
mod typescript;
mod values;
mod zones;

use rquickjs::{CatchResultExt, Context, Ctx, Function, Object, Result, Runtime};

wit_bindgen::generate!({ path: "../wit", world: "runtime" });

struct JavaScript;

export!(JavaScript);

impl Guest for JavaScript {
    fn run(command: Command) -> u8 {
        let runtime = Runtime::new().expect("there is memory for an engine");
        engine::configure(&runtime);
        if let [name, how] = &command.argv[..]
            && name == compiler::NAME
        {
            let has_failed = compiler::run(&runtime, how).is_err();
            std::mem::forget(runtime);
            return has_failed.into();
        }
        let context = Context::full(&runtime).expect("there is memory for a context");
        let code = context.with(|ctx| {
            // `main` always ends by way of `exit`, so any other outcome is a failure.
            let outcome = start(&ctx, command).catch(&ctx);
            exit::code().unwrap_or_else(|| {
                if let Err(error) = outcome {
                    eprintln!("{error}");
                }
                1
            })
        });
        // The instance is about to be thrown away whole, which is quicker than collecting it.
        std::mem::forget((context, runtime));
        code
    }
}

fn start(ctx: &Ctx<'_>, command: Command) -> Result<()> {
    let native = Object::new(ctx.clone())?;
    codec::define(&native)?;
    engine::define(&native)?;
    files::define(&native)?;
    host::define(&native, command)?;
    builtins::install(ctx, native)?;
    builtins::require::<Function>(ctx, "./main")?.call(())
}

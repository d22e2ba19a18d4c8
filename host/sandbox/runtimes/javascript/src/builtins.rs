//! The modules in `js/`, each evaluated the first time that it is required.

use rquickjs::function::Func;
use rquickjs::{Ctx, Exception, FromJs, Function, Module, Object, Result, Value};

static BYTECODE: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// Starts the module cache, with `native` in it as `./native`.
pub fn install<'js>(ctx: &Ctx<'js>, native: Object<'js>) -> Result<()> {
    let module = Object::new(ctx.clone())?;
    module.set("exports", native)?;
    let cache = Object::new(ctx.clone())?;
    cache.set("./native", module)?;
    ctx.store_userdata(cache)?;
    Ok(())
}

/// The exports of a built-in module, named as its siblings name it: `./fs`.
pub fn require<'js, T: FromJs<'js>>(ctx: &Ctx<'js>, name: &str) -> Result<T> {
    let cache = ctx.userdata::<Object>().expect("`install` has run").clone();
    if let Some(module) = cache.get::<_, Option<Object>>(name)? {
        return module.get("exports");
    }
    let Some((_, bytecode)) = BYTECODE.iter().find(|(known, _)| *known == name) else {
        return Err(Exception::throw_reference(ctx, &format!("no built-in module {name}")));
    };
    // SAFETY: the build script wrote this bytecode with the same version of QuickJS.
    let (wrapper, _) = unsafe { Module::load(ctx.clone(), bytecode) }?.eval()?;
    let module = Object::new(ctx.clone())?;
    cache.set(name, module.clone())?;
    let require = Func::from(|ctx: Ctx<'js>, name: String| require::<Value>(&ctx, &name));
    wrapper.get::<_, Function>("default")?.call::<_, ()>((module.clone(), require))?;
    module.get("exports")
}

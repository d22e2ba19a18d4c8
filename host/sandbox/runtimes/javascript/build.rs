//! Compiles `js/` to QuickJS bytecode. Each call is a fresh instance, and parsing the built-in
//! modules there would take longer than most hooks run.

use rquickjs::{CatchResultExt, Context, Module, Runtime, WriteOptions};
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=js");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let context = Context::full(&Runtime::new()?)?;

    let mut names = Vec::new();
    for entry in fs::read_dir("js")? {
        let file = entry?.file_name();
        names.extend(file.to_str().and_then(|file| file.strip_suffix(".js")).map(String::from));
    }
    names.sort();

    let mut table = String::new();
    for name in names {
        let source = fs::read_to_string(format!("js/{name}.js"))?;
        let bytecode = compile(&context, &name, &source).map_err(|error| format!("js/{name}.js: {error}"))?;
        fs::write(out.join(format!("{name}.bin")), bytecode)?;
        table += &format!("(\"./{name}\", include_bytes!(\"{name}.bin\")),");
    }
    Ok(fs::write(out.join("builtins.rs"), format!("&[{table}]"))?)
}

/// Wraps CommonJS in an ES module, which is the only thing that rquickjs serializes.
fn compile(context: &Context, name: &str, source: &str) -> Result<Vec<u8>, String> {
    let source = format!("export default function (module, require) {{{source}\n}}");
    let options = WriteOptions { strip_source: true, ..WriteOptions::default() };
    context.with(|ctx| {
        Module::declare(ctx.clone(), format!("node:internal/{name}"), source)
            .and_then(|module| module.write(options))
            .catch(&ctx)
            .map_err(|error| error.to_string())
    })
}

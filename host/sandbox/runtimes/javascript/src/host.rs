//! The command, the host's `system` interface, the clock, time zones and random numbers.

use crate::hookcell::runtime::system::{self, Command, Error, Need, Request};
use crate::values::{Bytes, Text};
use crate::{exit, zones};
use rquickjs::convert::List;
use rquickjs::function::Func;
use rquickjs::{Ctx, Exception, Object, Result};
use std::time::Duration;

pub fn define(native: &Object<'_>, command: Command) -> Result<()> {
    zones::set(command.env.iter().find(|(name, _)| name == "TZ").map(|(_, zone)| zone.clone()));
    let env = Object::new(native.ctx().clone())?;
    for (name, value) in command.env {
        env.set(name, value)?;
    }
    native.set("env", env)?;
    native.set("argv", command.argv)?;
    native.set("cwd", command.cwd)?;
    native.set("builtinModules", include_str!("../modules.txt").lines().collect::<Vec<_>>())?;

    native.set("spawn", Func::from(spawn))?;
    native.set("which", Func::from(|name: String| system::which(&name)))?;
    native.set("load", Func::from(load))?;
    native.set("seekCode", Func::from(|on: bool| system::seek_code(on)))?;
    native.set("mode", Func::from(|path: String| system::mode(&path)))?;
    native.set("lacks", Func::from(lacks))?;
    native.set("send", Func::from(send))?;
    native.set("zoneAt", Func::from(zone_at))?;
    native.set("sleep", Func::from(sleep))?;
    native.set("random", Func::from(random))
}

/// Throws with WASI's `errno`, as a file operation does.
fn throw<T>(ctx: Ctx<'_>, error: Error) -> Result<T> {
    let (errno, message) = match error {
        Error::NotFound => (44, "not found"),
        Error::Denied => (2, "denied"),
    };
    let thrown = Exception::from_message(ctx, message)?;
    thrown.set("errno", errno)?;
    Err(thrown.throw())
}

fn spawn(
    ctx: Ctx<'_>,
    argv: Vec<Text>,
    env: Vec<List<(Text, Text)>>,
    cwd: String,
    stdin: Option<Bytes>,
) -> Result<List<(u8, Bytes, Bytes)>> {
    exit::check(&ctx)?;
    let argv = argv.into_iter().map(|arg| arg.0).collect();
    let env = env.into_iter().map(|List((name, value))| (name.0, value.0)).collect();
    match system::spawn(&Command { argv, env, cwd }, stdin.as_ref().map(|bytes| &bytes.0[..])) {
        Ok(output) => Ok(List((output.code, Bytes(output.stdout), Bytes(output.stderr)))),
        Err(error) => throw(ctx, error),
    }
}

fn load(ctx: Ctx<'_>, path: String) -> Result<String> {
    exit::check(&ctx)?;
    match system::load(&path) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()),
        Err(error) => throw(ctx, error),
    }
}

fn lacks(ctx: Ctx<'_>, kind: String, Text(name): Text) -> Result<()> {
    exit::check(&ctx)?;
    system::lacks(&match kind.as_str() {
        "script" => Need::Script(name),
        "module" => {
            system::misses(&name);
            Need::Module(name)
        }
        "variable" => Need::Variable(name),
        _ => Need::Feature(name),
    });
    Ok(())
}

type Headers = Vec<List<(String, String)>>;

/// A failure is thrown by its name in the WIT.
fn send(
    ctx: Ctx<'_>,
    method: String,
    url: String,
    headers: Headers,
    body: Bytes,
    timeout_ms: Option<u32>,
) -> Result<List<(u16, String, Headers, Bytes)>> {
    exit::check(&ctx)?;
    let headers = headers.into_iter().map(|List(header)| header).collect();
    let reply = system::send(&Request { method, url, headers, body: body.0, timeout_ms });
    let reply = reply.map_err(|failure| Exception::throw_message(&ctx, failure.name()))?;
    Ok(List((reply.status, reply.reason, reply.headers.into_iter().map(List).collect(), Bytes(reply.body))))
}

fn zone_at(zone: Option<String>, ms: f64) -> List<(i32, String, Option<String>)> {
    let time = system::zone_at(zone.or_else(zones::local).as_deref(), (ms / 1e3).floor() as i64);
    List((time.offset, time.abbreviation, time.zone))
}

fn sleep(ctx: Ctx<'_>, ms: f64) -> Result<()> {
    exit::check(&ctx)?;
    std::thread::sleep(Duration::try_from_secs_f64(ms / 1e3).unwrap_or_default());
    Ok(())
}

fn random(ctx: Ctx<'_>, size: usize) -> Result<Bytes> {
    let mut bytes = vec![0; size];
    getrandom::fill(&mut bytes).map_err(|error| Exception::throw_internal(&ctx, &error.to_string()))?;
    Ok(Bytes(bytes))
}

//! jq itself, which `build.rs` compiles.

mod builtins;
mod clock;

use std::ffi::{CString, c_char, c_int, c_void};
use std::{env, ptr};

use crate::{Command, system};

unsafe extern "C" {
    fn jq_main(count: c_int, arguments: *const *const c_char) -> c_int;
    fn clearenv() -> c_int;
    fn fflush(file: *mut c_void) -> c_int;
}

pub fn run(Command { argv, env, cwd }: Command) -> u8 {
    report_variables(&argv, &env);
    let argv: Vec<_> = argv.into_iter().map(|arg| CString::new(arg).unwrap_or_default()).collect();
    let pointers: Vec<_> = argv.iter().map(|arg| arg.as_ptr()).chain([ptr::null()]).collect();
    // Only a path needs the working directory, which may be withheld.
    let _ = env::set_current_dir(cwd);
    // SAFETY: There is one thread, and `pointers` is an `argv` that outlives the call.
    unsafe {
        clearenv();
        for (name, value) in env {
            env::set_var(name, value);
        }
        let code = jq_main(argv.len() as c_int, pointers.as_ptr());
        fflush(ptr::null_mut());
        code as u8
    }
}

/// Tells the host of each `env.NAME` and `$ENV.NAME` that is not set, in case it withheld that.
fn report_variables(argv: &[String], env: &[(String, String)]) {
    let mentions = argv.iter().flat_map(|arg| ["env.", "$ENV."].map(|prefix| arg.split(prefix).skip(1)));
    for rest in mentions.flatten() {
        let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        if !env.iter().any(|(known, _)| known == name) {
            system::lacks(&system::Need::Variable(name.into()));
        }
    }
}

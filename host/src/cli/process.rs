//! Making this process fit to guard, however it was started.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};

/// With `answers_as_hook`, a hang-up refuses the event, where dying of it would let that pass.
pub fn prepare(answers_as_hook: bool) {
    extern "C" fn go_on(_: libc::c_int) {}
    extern "C" fn refuse(_: libc::c_int) {
        let _ =
            nix::unistd::write(io::stderr().as_fd(), b"hookcell: it was hung up on before it could answer\n");
        #[expect(unsafe_code)]
        // SAFETY: `_exit` is async-signal-safe.
        unsafe {
            libc::_exit(2)
        }
    }
    // A write past a cap on file size then fails as one to a full disk does. Unlike ignoring it, hooks do not inherit this.
    handle(Signal::SIGXFSZ, go_on);
    if answers_as_hook {
        handle(Signal::SIGHUP, refuse);
    }

    // macOS starts a process with 256, which a few hooks could use up.
    if cfg!(target_os = "macos")
        && let Ok((soft @ ..1024, hard)) = getrlimit(Resource::RLIMIT_NOFILE)
    {
        let _ = setrlimit(Resource::RLIMIT_NOFILE, hard.clamp(soft, 1024), hard);
    }

    // An agent may hand over pipes that do not block, and write the event later.
    for stream in [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()] {
        let flags = fcntl(stream, FcntlArg::F_GETFL).map_or(OFlag::empty(), OFlag::from_bits_retain);
        if flags.contains(OFlag::O_NONBLOCK) && !stream.is_terminal() {
            let _ = fcntl(stream, FcntlArg::F_SETFL(flags - OFlag::O_NONBLOCK));
        }
    }
}

/// Whether a hang-up is meant to end this process, as it is not under `nohup`.
pub fn heeds_hangups() -> bool {
    extern "C" fn until_it_is_awaited(_: libc::c_int) {}
    handle(Signal::SIGHUP, until_it_is_awaited)
}

/// Handles a signal unless it is being ignored, and says whether it does.
#[expect(unsafe_code)]
fn handle(signal: Signal, handler: extern "C" fn(libc::c_int)) -> bool {
    let action = SigAction::new(SigHandler::Handler(handler), SaFlags::SA_RESTART, SigSet::empty());
    // SAFETY: each handler here makes only async-signal-safe calls, and the one that is put back is no function.
    unsafe {
        match sigaction(signal, &action) {
            Ok(before) if matches!(before.handler(), SigHandler::SigIgn) => {
                sigaction(signal, &before).is_err()
            }
            set => set.is_ok(),
        }
    }
}

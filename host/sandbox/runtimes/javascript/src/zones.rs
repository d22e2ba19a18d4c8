//! Local time, which is UTC to WASI's C library.

use crate::hookcell::runtime::system;
use std::ffi::c_int;
use std::sync::OnceLock;

/// `TZ`, as the process started with it.
static LOCAL: OnceLock<Option<String>> = OnceLock::new();

pub fn set(zone: Option<String>) {
    LOCAL.get_or_init(|| zone);
}

pub fn local() -> Option<String> {
    LOCAL.get().cloned().flatten()
}

/// The start of WASI's `struct tm`.
#[repr(C)]
struct Tm {
    fields: [c_int; 9],
    seconds_east: c_int,
}

unsafe extern "C" {
    fn gmtime_r(time: &i64, result: *mut Tm) -> *mut Tm;
}

/// Takes the place of the C library's. The engine learns the offset from this.
#[unsafe(no_mangle)]
unsafe extern "C" fn localtime_r(time: &i64, result: *mut Tm) -> *mut Tm {
    let offset = system::zone_at(local().as_deref(), *time).offset;
    // SAFETY: the caller gives a whole `struct tm`.
    unsafe {
        gmtime_r(&time.saturating_add(offset.into()), result);
        (*result).seconds_east = offset;
    }
    result
}

//! jq's own JSON values, so that they are read and printed exactly as jq does it.

use std::ffi::c_int;
use std::mem::ManuallyDrop;

/// A `jv`. Each function that takes one uses up a reference to it.
#[repr(C)]
#[derive(Clone, Copy)]
struct Raw {
    tags: [u16; 2],
    size: c_int,
    payload: u64,
}

unsafe extern "C" {
    fn jv_parse_sized(text: *const u8, length: c_int) -> Raw;
    fn jv_string_sized(text: *const u8, length: c_int) -> Raw;
    fn jv_copy(value: Raw) -> Raw;
    fn jv_free(value: Raw);
    fn jv_get_kind(value: Raw) -> c_int;
    fn jv_get(value: Raw, key: Raw) -> Raw;
    fn jv_dump_string(value: Raw, flags: c_int) -> Raw;
    fn jv_string_value(value: Raw) -> *const u8;
    fn jv_string_length_bytes(value: Raw) -> c_int;
}

const INVALID: c_int = 0;
const NULL: c_int = 1;
const FALSE: c_int = 2;
const STRING: c_int = 5;
/// `JV_PRINT_INDENT_FLAGS(2)`.
const PRETTY: c_int = 2 << 8 | 1;

/// Holds one reference, which is what makes each call below safe.
pub struct Value(Raw);

impl Value {
    fn valid(raw: Raw) -> Option<Self> {
        Some(Self(raw)).filter(|value| value.kind() != INVALID)
    }

    /// The value that `text` holds, if it holds exactly one.
    pub fn parse(text: &[u8]) -> Option<Self> {
        Self::valid(unsafe { jv_parse_sized(text.as_ptr(), text.len().try_into().ok()?) })
    }

    fn kind(&self) -> c_int {
        unsafe { jv_get_kind(self.0) }
    }

    fn into_raw(self) -> Raw {
        ManuallyDrop::new(self).0
    }

    pub fn is_true(&self) -> bool {
        !matches!(self.kind(), NULL | FALSE)
    }

    /// `.key`, unless that is an error.
    pub fn get(self, key: &str) -> Option<Self> {
        let length = key.len().try_into().ok()?;
        Self::valid(unsafe { jv_get(self.into_raw(), jv_string_sized(key.as_ptr(), length)) })
    }

    pub fn as_string(&self) -> Option<&[u8]> {
        (self.kind() == STRING).then(|| unsafe {
            let length = jv_string_length_bytes(jv_copy(self.0));
            std::slice::from_raw_parts(jv_string_value(self.0), length as usize)
        })
    }

    /// Its JSON, as a string.
    pub fn dump(self, is_compact: bool) -> Self {
        Self(unsafe { jv_dump_string(self.into_raw(), if is_compact { 0 } else { PRETTY }) })
    }
}

impl Clone for Value {
    fn clone(&self) -> Self {
        Self(unsafe { jv_copy(self.0) })
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        unsafe { jv_free(self.0) }
    }
}

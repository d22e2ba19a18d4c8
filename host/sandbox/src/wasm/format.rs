//! What the first bytes of a file say that it is.

#[derive(Clone, Copy, Debug)]
pub(super) enum Format {
    Component,
    Module,
}

impl Format {
    pub fn of(bytes: &[u8]) -> Result<Self, String> {
        let cause = match bytes {
            [0, b'a', b's', b'm', _, _, 0, 0, ..] => return Ok(Self::Module),
            [0, b'a', b's', b'm', _, _, _, _, ..] => return Ok(Self::Component),
            [] => "it is empty, not WebAssembly; build it again",
            [0, ..] if bytes.len() < 8 => "it is truncated; build or copy it again",
            [0x7f, b'E', b'L', b'F', ..] => {
                "it is native or precompiled code, not WebAssembly, and is never loaded; name the `.wasm` file"
            }
            _ if bytes.starts_with(b"version https://git-lfs") => {
                "it is a Git LFS pointer, not WebAssembly; run `git lfs pull`"
            }
            _ => {
                "it is not a WebAssembly binary; build the hook for `wasm32-wasip2` and name the `.wasm` file"
            }
        };
        Err(cause.to_owned())
    }
}

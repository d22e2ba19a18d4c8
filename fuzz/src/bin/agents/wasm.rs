#[path = "../../../../host/sandbox/src/wasm/format.rs"]
mod format;
#[path = "../../../../host/sandbox/src/wasm/inspect.rs"]
mod inspect;

use hookcell_fuzz::{Input, assert_printable};

pub fn inspect(input: &mut Input) {
    let mut bytes = input.rest().to_vec();
    match inspect::Inspection::of(&bytes) {
        Ok(found) => {
            found.imports.iter().chain([&found.contract]).for_each(|name| assert_printable(name));
            inspect::append_custom_section(&mut bytes, "name", b"data");
            assert_eq!(inspect::custom_section(&bytes, "name"), Some(&b"data"[..]));
        }
        Err(error) => assert_printable(&error.to_string()),
    }
}

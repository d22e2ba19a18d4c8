//! The locale. Text sorts by its bytes, as in `C` and `C.UTF-8`.

/// Whether characters are UTF-8, and not single bytes.
pub fn is_utf8<'a>(variable: impl Fn(&str) -> Option<&'a [u8]>) -> bool {
    let mut names = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(variable);
    names.find(|name| !name.is_empty()).is_some_and(|name| name.ends_with(b"8"))
}

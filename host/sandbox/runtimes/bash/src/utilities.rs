//! Which commands run inside this component.

use std::collections::HashSet;
use std::sync::LazyLock;

/// bashkit has more, but they only pretend (`ps`) or are its own inventions (`log`).
static OFFERED: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("../utilities.txt").lines().collect());

static BUILTINS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    ". : [ alias break builtin caller cd command compgen continue declare dirs disown echo eval exec exit \
     export false getopts hash jobs kill let local mapfile popd printf pushd pwd read readarray readonly \
     return set shift shopt source test times trap true type typeset ulimit umask unalias unset wait"
        .split(' ')
        .collect()
});

/// Whether `name` is part of the shell, as opposed to a program that the shell starts.
pub fn is_builtin(name: &str) -> bool {
    BUILTINS.contains(name)
}

/// Whether `name` is a builtin or a utility.
pub fn is_offered(name: &str) -> bool {
    OFFERED.contains(name)
}

/// Whether `name` starts another shell.
pub fn is_shell(name: &str) -> bool {
    matches!(name, "bash" | "sh")
}

/// The utility or shell that a path such as `/bin/cat` stands for.
pub fn at(path: &str) -> Option<&str> {
    let name = path.strip_prefix("/usr").unwrap_or(path).strip_prefix("/bin/")?;
    (name != "." && is_offered(name) || is_shell(name)).then_some(name)
}

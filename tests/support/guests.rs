//! The real guests and interpreters, built once for the whole run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A test guest or an example hook, by name.
pub fn guest(name: &str) -> PathBuf {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        let output = Command::new(env!("CARGO"))
            .args(["build", "--locked", "--examples", "--profile", "guest", "--target", "wasm32-wasip2"])
            .args(["-p", "hookcell-examples", "-p", "hookcell-test-guests", "--target-dir"])
            .arg(target)
            .current_dir(repository())
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "run scripts/setup first:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        target.join("wasm32-wasip2/guest/examples")
    });
    let candidates =
        [name.to_owned(), name.replace('-', "_")].map(|name| BUILT.join(name).with_extension("wasm"));
    candidates.into_iter().find(|path| path.exists()).unwrap()
}

/// The folder that `hookcell runtimes install` filled.
pub fn installed_runtimes() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let tmp = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let mut install = Command::new(env!("CARGO_BIN_EXE_hookcell"));
        install.args(["runtimes", "install"]).env("XDG_DATA_HOME", tmp.join("data")).current_dir("/");
        match std::env::var_os("HOOKCELL_TEST_RUNTIMES") {
            Some(built) => install.arg("--from").arg(built),
            None => install.arg("--build-dir").arg(tmp.with_file_name("runtimes")),
        };
        let output = install.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        tmp.join("data/hookcell/runtimes")
    });
    &FOLDER
}

/// The folder that `scripts/toolchains` filled.
pub fn toolchains() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("toolchains");
        let output = Command::new(repository().join("scripts/toolchains")).arg(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        folder
    });
    &FOLDER
}

/// A `PATH` with the toolchain of every language.
pub fn toolchain_path() -> &'static str {
    static PATH: LazyLock<String> =
        LazyLock::new(|| format!("{}/bin:{}", toolchains().display(), std::env::var("PATH").unwrap()));
    &PATH
}

/// `hookcell build`, with the user's own set-up for reaching registries and one target folder.
pub fn build(folder: &Path) -> std::process::Output {
    let mut build = Command::new(env!("CARGO_BIN_EXE_hookcell"));
    build.arg("build").current_dir(folder).env("PATH", toolchain_path());
    build.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-hooks")).output().unwrap()
}

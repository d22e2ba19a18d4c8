fn main() {
    // bashkit's depth limits assume a native thread's stack, and the linker's default is 1 MiB.
    println!("cargo::rustc-link-arg-cdylib=-zstack-size=4194304");
    println!("cargo::rerun-if-changed=build.rs");
}

//! The bash runtime's sources, on a host that has no program, script or folder to give them.

#![allow(dead_code, private_interfaces, unused_imports)]

pub use self::sources::*;

#[path = "../../host/sandbox/runtimes/bash/src"]
mod sources {
    pub mod child;
    pub mod format;
    pub mod io;
    pub mod locale;
    pub mod nesting;
    pub mod pattern;
    pub mod process;
    pub mod regex;
    pub mod shell;
    pub mod task;
    pub mod time;

    pub mod tools {
        pub mod args;
        pub mod awk;
        pub mod bc;
        pub mod expr;
        pub mod files;
        pub mod inputs;
        pub mod sed;
        pub mod system;
        pub mod text {
            pub mod cut;
            pub mod sort;
            pub mod tr;
        }

        pub use self::system::identity::{HOST_NAME, MACHINE, USER_ID};
        use crate::process::{Outcome, Process};

        type Tool = for<'a> fn(&'a mut Process) -> crate::task::Boxed<'a, Outcome>;

        /// So no input can start one.
        pub fn find(_: &str) -> Option<(&'static str, Tool)> {
            None
        }
    }
}

/// A process with this input, whose output goes nowhere.
pub fn process(name: &'static str, args: Vec<String>, stdin: &[u8]) -> process::Process {
    let mut descriptors = io::Descriptors::standard();
    descriptors.set(0, Some(io::Stream::text(stdin.into())));
    descriptors.set(1, Some(io::Stream::null()));
    descriptors.set(2, Some(io::Stream::null()));
    let (env, cwd) = (vec![("LANG".into(), "C.UTF-8".into())].into(), std::path::Path::new("/").into());
    let heritage = process::Heritage { env, cwd, descriptors, origin: name.into() };
    process::Process { name, args, heritage, out: io::Writer::new(Some(io::Stream::null())), failure: 1 }
}

/// Gives a process to a function that only computes.
pub fn compute(
    mut process: process::Process,
    run: impl AsyncFn(&mut process::Process) -> process::Outcome + 'static,
) {
    task::run(async move { run(&mut process).await.unwrap_or(1) });
}

/// Whether it has a number that, as a width or a count, would rightly take more memory than there is.
pub fn has_large_number(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_hexdigit()).any(|digits| digits.len() > 5)
}

/// As in bash, each `[` of a pattern that is never closed is read to the end.
pub fn has_many_brackets(pattern: &[u8]) -> bool {
    memchr::memchr_iter(b'[', pattern).count() > 16
}

pub fn lacks(_: impl std::fmt::Display) {}

pub fn unfit(_: impl std::fmt::Display) {}

pub fn random() -> u64 {
    1
}

pub struct Command {
    pub argv: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: String,
}

/// As in `runtime.wit`.
pub mod system {
    pub enum Error {
        NotFound,
        Denied,
    }

    pub enum Need {
        Script(String),
        Variable(String),
    }

    #[derive(Clone, Copy, PartialEq)]
    pub enum Kind {
        File,
        Folder,
        Link,
        Other,
    }

    pub enum Step {
        WantsInput(u32),
        WantsCopy,
        Stdout(Vec<u8>),
        Stderr(Vec<u8>),
        Running,
        Exited(u8),
    }

    pub struct ZoneTime {
        pub offset: i32,
        pub abbreviation: String,
        pub is_summer: bool,
    }

    pub enum Child {}

    impl Child {
        pub fn start(_: &crate::Command) -> Result<Self, Error> {
            Err(Error::Denied)
        }

        pub fn resume(&self, _: Option<&[u8]>, _: Option<u32>) -> Step {
            match *self {}
        }
    }

    /// Any zone but the default has summer time in every other month or so.
    pub fn zone_at(zone: Option<&str>, seconds: i64) -> ZoneTime {
        let is_summer = zone.is_some() && seconds >> 21 & 1 == 1;
        ZoneTime { offset: 3600 * i32::from(is_summer), abbreviation: "UTC".into(), is_summer }
    }

    pub fn lacks(_: &Need) {}

    pub fn which(_: &str) -> Option<String> {
        None
    }

    pub fn load(_: &str) -> Result<Vec<u8>, Error> {
        Err(Error::Denied)
    }

    pub fn entries(_: &str) -> Result<Vec<(String, Kind)>, Error> {
        Err(Error::Denied)
    }

    pub fn mode(_: &str) -> Option<u32> {
        None
    }

    pub fn lock(_: &str, _: bool, _: Option<u32>) -> Result<bool, Error> {
        Err(Error::Denied)
    }

    pub fn unlock(_: &str) {}
}

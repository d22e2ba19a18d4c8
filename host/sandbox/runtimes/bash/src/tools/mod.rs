//! Utilities that run as tasks of the shell's own instance, and so start at no cost.

mod args;
mod awk;
mod bc;
mod bytes;
mod expr;
mod files;
mod grep;
mod inputs;
mod jq;
mod sed;
mod system;
mod text;

pub use self::system::identity::{HOST_NAME, MACHINE, USER_ID};
use crate::process::{Outcome, Process};
use crate::task::Boxed;

type Tool = for<'a> fn(&'a mut Process) -> Boxed<'a, Outcome>;

macro_rules! tools {
    ($($name:literal => $run:path,)*) => { &[$(($name, |process| Box::pin($run(process)))),*] };
}

const TOOLS: &[(&str, Tool)] = tools! {
    "bash" => crate::shell::run,
    "sh" => crate::shell::run,
    "[" => crate::shell::run_builtin,
    "echo" => crate::shell::run_builtin,
    "false" => crate::shell::run_builtin,
    "kill" => crate::shell::run_builtin,
    "printf" => crate::shell::run_builtin,
    "pwd" => crate::shell::run_builtin,
    "test" => crate::shell::run_builtin,
    "true" => crate::shell::run_builtin,
    "which" => crate::shell::run_builtin,

    // Those with a language of their own.
    "bc" => bc::run,
    "expr" => expr::run,
    "awk" => awk::run,
    "gawk" => awk::run,
    "sed" => sed::run,
    "rg" => grep::rg::run,
    "grep" => grep::run,
    "egrep" => grep::run,
    "fgrep" => grep::run,

    "jq" => jq::run,

    // Text.
    "cat" => text::cat::cat,
    "column" => text::column::run,
    "comm" => text::comm::run,
    "cut" => text::cut::run,
    "diff" => text::diff::run,
    "envsubst" => text::envsubst::run,
    "expand" => text::layout::expand,
    "fold" => text::layout::fold,
    "head" => text::ends::run,
    "nl" => text::layout::nl,
    "numfmt" => text::numbers::numfmt,
    "paste" => text::paste::run,
    "rev" => text::reorder::rev,
    "seq" => text::numbers::seq,
    "shuf" => text::reorder::shuf,
    "sort" => text::sort::run,
    "tac" => text::reorder::tac,
    "tail" => text::ends::run,
    "tee" => text::cat::tee,
    "tr" => text::tr::run,
    "uniq" => text::uniq::run,
    "wc" => text::wc::run,
    "yes" => text::cat::yes,

    // Bytes.
    "base64" => bytes::base64::run,
    "cksum" => bytes::digest::cksum,
    "cmp" => bytes::cmp::run,
    "iconv" => bytes::iconv::run,
    "md5sum" => bytes::digest::run,
    "od" => bytes::dump::od,
    "sha1sum" => bytes::digest::run,
    "sha224sum" => bytes::digest::run,
    "sha256sum" => bytes::digest::run,
    "sha384sum" => bytes::digest::run,
    "sha512sum" => bytes::digest::run,
    "shasum" => bytes::digest::run,
    "xxd" => bytes::dump::xxd,

    // Files.
    "basename" => files::names::basename,
    "chmod" => files::create::chmod,
    "cp" => files::copy::cp,
    "dirname" => files::names::dirname,
    "find" => files::find::run,
    "ln" => files::copy::ln,
    "ls" => files::ls::run,
    "mkdir" => files::create::mkdir,
    "mktemp" => files::create::mktemp,
    "mv" => files::copy::mv,
    "readlink" => files::names::readlink,
    "realpath" => files::names::realpath,
    "rm" => files::remove::rm,
    "rmdir" => files::remove::rmdir,
    "stat" => files::stat::run,
    "touch" => files::create::touch,
    "truncate" => files::create::truncate,
    "unlink" => files::remove::unlink,

    // The rest.
    "date" => system::date::run,
    "env" => system::env::env,
    "flock" => system::flock::run,
    "hostname" => system::identity::run,
    "id" => system::identity::run,
    "nice" => system::env::nice_or_nohup,
    "nohup" => system::env::nice_or_nohup,
    "nproc" => system::identity::run,
    "printenv" => system::env::printenv,
    "sleep" => system::wait::sleep,
    "timeout" => system::wait::timeout,
    "tty" => system::identity::run,
    "uname" => system::identity::run,
    "uuidgen" => system::identity::run,
    "whoami" => system::identity::run,
    "xargs" => system::xargs::run,
};

/// The utility that a name, or a path such as `/bin/cat`, stands for.
pub fn find(program: &str) -> Option<(&'static str, Tool)> {
    let name = program.strip_prefix("/usr").unwrap_or(program).strip_prefix("/bin/").unwrap_or(program);
    TOOLS.iter().copied().find(|(known, _)| *known == name)
}

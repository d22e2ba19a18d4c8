//! The options of `set` and `shopt`.

#[derive(Clone, Copy, PartialEq)]
pub enum Flag {
    AllExport,
    BraceExpand,
    ErrExit,
    ErrTrace,
    FuncTrace,
    NoClobber,
    NoExec,
    NoGlob,
    NoUnset,
    Physical,
    PipeFail,
    XTrace,

    DotGlob,
    ExtGlob,
    FailGlob,
    GlobStar,
    InheritErrExit,
    LastPipe,
    NoCaseGlob,
    NoCaseMatch,
    NullGlob,
    PatSubReplacement,
    XpgEcho,

    /// These three change nothing in a script.
    HashAll,
    HistExpand,
    Monitor,

    /// Whether the shell was started with `-c`, and as `sh`.
    Inline,
    Sh,
}

/// Those of `set`, with their letters, in the order of `$-`.
pub const SET: &[(&str, Option<char>, Flag)] = &[
    ("allexport", Some('a'), Flag::AllExport),
    ("errexit", Some('e'), Flag::ErrExit),
    ("noglob", Some('f'), Flag::NoGlob),
    ("hashall", Some('h'), Flag::HashAll),
    ("monitor", Some('m'), Flag::Monitor),
    ("noexec", Some('n'), Flag::NoExec),
    ("nounset", Some('u'), Flag::NoUnset),
    ("xtrace", Some('x'), Flag::XTrace),
    ("braceexpand", Some('B'), Flag::BraceExpand),
    ("noclobber", Some('C'), Flag::NoClobber),
    ("errtrace", Some('E'), Flag::ErrTrace),
    ("histexpand", Some('H'), Flag::HistExpand),
    ("physical", Some('P'), Flag::Physical),
    ("functrace", Some('T'), Flag::FuncTrace),
    ("pipefail", None, Flag::PipeFail),
];

pub const SHOPT: &[(&str, Flag)] = &[
    ("dotglob", Flag::DotGlob),
    ("extglob", Flag::ExtGlob),
    ("failglob", Flag::FailGlob),
    ("globstar", Flag::GlobStar),
    ("inherit_errexit", Flag::InheritErrExit),
    ("lastpipe", Flag::LastPipe),
    ("nocaseglob", Flag::NoCaseGlob),
    ("nocasematch", Flag::NoCaseMatch),
    ("nullglob", Flag::NullGlob),
    ("patsub_replacement", Flag::PatSubReplacement),
    ("xpg_echo", Flag::XpgEcho),
];

#[derive(Clone, Copy)]
pub struct Options(u32);

impl Default for Options {
    fn default() -> Self {
        Self(1 << Flag::BraceExpand as u32 | 1 << Flag::HashAll as u32 | 1 << Flag::PatSubReplacement as u32)
    }
}

impl Options {
    pub fn has(self, flag: Flag) -> bool {
        self.0 >> flag as u32 & 1 == 1
    }

    pub fn set(&mut self, flag: Flag, is_on: bool) {
        self.0 = self.0 & !(1 << flag as u32) | u32::from(is_on) << flag as u32;
    }

    /// `$-`.
    pub fn letters(self) -> String {
        let letters = SET.iter().filter(|(.., flag)| self.has(*flag)).filter_map(|(_, letter, _)| *letter);
        letters.chain(self.has(Flag::Inline).then_some('c')).collect()
    }
}

pub fn by_letter(letter: char) -> Option<Flag> {
    SET.iter().find(|(_, own, _)| *own == Some(letter)).map(|(.., flag)| *flag)
}

pub fn by_name(name: &[u8]) -> Option<Flag> {
    SET.iter().find(|(own, ..)| own.as_bytes() == name).map(|(.., flag)| *flag)
}

pub fn shopt_by_name(name: &[u8]) -> Option<Flag> {
    SHOPT.iter().find(|(own, _)| own.as_bytes() == name).map(|(_, flag)| *flag)
}

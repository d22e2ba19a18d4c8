//! `grep -P`, which is PCRE2. Its safe wrapper lacks options that grep sets, and would check a line's UTF-8 at each match.

use std::ops::Range;
use std::ptr::null_mut;

use bstr::ByteSlice;
use pcre2_sys as sys;

use crate::locale;
use crate::process::Stop;
use crate::regex::Extent;

pub struct Perl {
    code: *mut sys::pcre2_code_8,
    data: *mut sys::pcre2_match_data_8,
    utf8: bool,
    /// As grep uses PCRE2 10.42, `\D`, `\S` and `\W` match only ASCII. This is the pattern with that fault.
    faulty: Option<Box<Self>>,
}

/// What lies between the bytes of a line that are no characters, which nothing matches.
struct Stretch<'a> {
    offset: usize,
    text: &'a [u8],
    flags: u32,
}

/// Whether it has a count such as `{,2}` or `{1, 2}`, which is one only from PCRE2 10.43 on.
fn has_new_count(pattern: &[u8]) -> bool {
    pattern.split_str("{").skip(1).filter_map(|rest| Some(rest.split_once_str("}")?.0)).any(|inside| {
        let is_count =
            inside.iter().all(|byte| b"0123456789, ".contains(byte)) && inside.iter().any(u8::is_ascii_digit);
        is_count && (inside.starts_with(b",") || inside.contains(&b' '))
    })
}

/// The pattern, with `\D`, `\S` and `\W` kept to ASCII where they are not in brackets.
fn with_fault(mut rest: &[u8]) -> Vec<u8> {
    let (mut faulty, mut in_brackets) = (Vec::new(), false);
    while !rest.is_empty() {
        let length = match rest {
            [b'\\', b'Q', ..] => rest.find(r"\E").unwrap_or(rest.len()),
            [b'[', b':', ..] if in_brackets => rest.find(":]").map_or(1, |at| at + 2),
            [b'[', b'^', b']', ..] if !in_brackets => 3,
            [b'[', b']', ..] if !in_brackets => 2,
            [b'\\', _, ..] => 2,
            _ => 1,
        };
        let token = rest.split_off(..length).unwrap_or_default();
        in_brackets = token[0] == b'[' || in_brackets && token != b"]";
        match token {
            br"\D" | br"\S" | br"\W" if !in_brackets => {
                faulty.extend([br"(?:(?=[\x00-\x7F])", token, b")"].concat())
            }
            _ => faulty.extend(token),
        }
    }
    faulty
}

impl Perl {
    pub fn new(pattern: &[u8], extent: Extent, ignore_case: bool, utf8: bool) -> Result<Self, Stop> {
        if has_new_count(pattern) {
            return Err(Stop::Lacks("a count that versions of PCRE2 read differently".into()));
        }
        let mut perl = Self::compile(pattern, extent, ignore_case, utf8)?;
        let faulty = with_fault(pattern);
        if utf8 && faulty != pattern {
            perl.faulty = Some(Box::new(Self::compile(&faulty, extent, ignore_case, utf8)?));
        }
        Ok(perl)
    }

    fn compile(pattern: &[u8], extent: Extent, ignore_case: bool, utf8: bool) -> Result<Self, Stop> {
        let wrapped = [br"(?<!\w)(?:", pattern, br")(?!\w)"].concat();
        let pattern = if extent == Extent::Word { &wrapped } else { pattern };
        let flags =
            sys::PCRE2_DOLLAR_ENDONLY | flag(ignore_case, sys::PCRE2_CASELESS) | flag(utf8, sys::PCRE2_UTF);
        let (mut error, mut offset) = (0, 0);
        // SAFETY: the pattern comes with its length, and the context lives until the code has been compiled.
        let code = unsafe {
            let context = sys::pcre2_compile_context_create_8(null_mut());
            sys::pcre2_set_compile_extra_options_8(
                context,
                flag(extent == Extent::Line, sys::PCRE2_EXTRA_MATCH_LINE),
            );
            // As before 10.43, each branch of a lookbehind has one length.
            sys::pcre2_set_max_varlookbehind_8(context, 0);
            let code = sys::pcre2_compile_8(
                pattern.as_ptr(),
                pattern.len(),
                flags,
                &mut error,
                &mut offset,
                context,
            );
            sys::pcre2_compile_context_free_8(context);
            code
        };
        if code.is_null() {
            return Err(Stop::Failed(describe(error)));
        }
        // SAFETY: a null context is the default one.
        let data = unsafe { sys::pcre2_match_data_create_8(1, null_mut()) };
        Ok(Self { code, data, utf8, faulty: None })
    }

    pub fn is_match(&self, line: &[u8]) -> Result<bool, Stop> {
        self.agreed(line, Self::has_match)
    }

    pub fn matches(&self, line: &[u8]) -> Result<Vec<Range<usize>>, Stop> {
        self.agreed(line, Self::all_matches)
    }

    fn agreed<T: PartialEq>(&self, line: &[u8], ask: fn(&Self, &[u8]) -> Result<T, Stop>) -> Result<T, Stop> {
        let answer = ask(self, line)?;
        match &self.faulty {
            Some(faulty) if !line.is_ascii() && ask(faulty, line)? != answer => {
                Err(Stop::Lacks(r"\D, \S or \W beyond ASCII, where versions of PCRE2 differ".into()))
            }
            _ => Ok(answer),
        }
    }

    fn has_match(&self, line: &[u8]) -> Result<bool, Stop> {
        for stretch in self.stretches(line) {
            if self.find(&stretch, 0)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn all_matches(&self, line: &[u8]) -> Result<Vec<Range<usize>>, Stop> {
        let mut spans = Vec::new();
        for stretch in self.stretches(line) {
            let mut from = 0;
            while from < stretch.text.len()
                && let Some(span) = self.find(&stretch, from)?
            {
                from = span.end;
                if span.is_empty() {
                    from += locale::first(&stretch.text[from..], self.utf8).1;
                } else {
                    spans.push(stretch.offset + span.start..stretch.offset + span.end);
                }
            }
        }
        Ok(spans)
    }

    fn stretches<'a>(&self, line: &'a [u8]) -> Vec<Stretch<'a>> {
        if !self.utf8 || line.is_utf8() {
            return vec![Stretch { offset: 0, text: line, flags: 0 }];
        }
        let (mut stretches, mut offset) = (Vec::new(), 0);
        while offset <= line.len() {
            let rest = &line[offset..];
            let text = &rest[..rest.to_str().map_or_else(|error| error.valid_up_to(), str::len)];
            let flags =
                flag(offset > 0, sys::PCRE2_NOTBOL) | flag(text.len() < rest.len(), sys::PCRE2_NOTEOL);
            stretches.push(Stretch { offset, text, flags });
            offset += text.len() + 1;
        }
        stretches
    }

    fn find(&self, stretch: &Stretch, from: usize) -> Result<Option<Range<usize>>, Stop> {
        let (text, flags) = (stretch.text, stretch.flags | sys::PCRE2_NO_UTF_CHECK);
        if self.utf8 && text.get(from).is_some_and(|byte| byte & 0xC0 == 0x80) {
            return Err(Stop::Lacks("a match of part of a character".into()));
        }
        // SAFETY: where PCRE2 expects UTF-8, the text is that and `from` starts a character. `data` holds one pair.
        unsafe {
            match sys::pcre2_match_8(self.code, text.as_ptr(), text.len(), from, flags, self.data, null_mut())
            {
                sys::PCRE2_ERROR_NOMATCH => Ok(None),
                // The real one's limits are those of its JIT compiler.
                error @ ..0 => Err(Stop::Lacks(describe(error))),
                _ => {
                    let [start, end] = *sys::pcre2_get_ovector_pointer_8(self.data).cast::<[usize; 2]>();
                    Ok(Some(start..end))
                }
            }
        }
    }
}

impl Drop for Perl {
    fn drop(&mut self) {
        // SAFETY: nothing else has these pointers.
        unsafe {
            sys::pcre2_match_data_free_8(self.data);
            sys::pcre2_code_free_8(self.code);
        }
    }
}

fn flag(is_set: bool, flag: u32) -> u32 {
    if is_set { flag } else { 0 }
}

fn describe(error: i32) -> String {
    let mut message = [0; 256];
    // SAFETY: the buffer comes with its length.
    let length = unsafe { sys::pcre2_get_error_message_8(error, message.as_mut_ptr(), message.len()) };
    message[..length.try_into().unwrap_or(0)].to_str_lossy().into()
}

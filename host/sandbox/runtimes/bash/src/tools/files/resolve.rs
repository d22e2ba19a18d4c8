//! Paths without links, `.` or `..`.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::io::files::not_a_folder;

/// How many links Linux follows in one path.
const MOST_LINKS: usize = 40;

/// `may_lack` says whether a path may be absent, given whether it is the whole one.
pub fn physical(path: &Path, may_lack: impl Fn(&Path, bool) -> bool) -> io::Result<PathBuf> {
    let steps = |path: &Path| path.to_string_lossy().rsplit('/').map(String::from).collect::<Vec<_>>();
    let (mut done, mut left, mut links) = (PathBuf::from("/"), steps(path), 0);
    while let Some(step) = left.pop() {
        match &*step {
            "" | "." => continue,
            ".." => {
                done.pop();
                continue;
            }
            _ => done.push(step),
        }
        let is_last = left.iter().all(String::is_empty);
        match fs::symlink_metadata(&done) {
            Ok(metadata) if metadata.is_symlink() => {
                links += 1;
                if links > MOST_LINKS {
                    return Err(io::Error::other("Too many levels of symbolic links"));
                }
                let target = fs::read_link(&done)?;
                done.pop();
                if target.has_root() {
                    done = "/".into();
                }
                left.extend(steps(&target));
            }
            Ok(metadata) if !metadata.is_dir() && !left.is_empty() && !may_lack(&done, false) => {
                return Err(not_a_folder());
            }
            Err(error) if !may_lack(&done, is_last) => return Err(error),
            _ => {}
        }
    }
    Ok(done)
}

pub fn existing(path: &Path) -> io::Result<PathBuf> {
    physical(path, |_, _| false)
}

/// Nothing has to exist.
pub fn lenient(path: &Path) -> io::Result<PathBuf> {
    physical(path, |_, _| true)
}

/// Leaves links in place.
pub fn lexical(path: &Path) -> PathBuf {
    let mut done = PathBuf::new();
    for step in path.components() {
        match step {
            Component::ParentDir => _ = done.pop(),
            _ => done.push(step),
        }
    }
    done
}

/// The way from one resolved path to another.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let way: PathBuf =
        from.iter().skip(shared).map(|_| "..".as_ref()).chain(to.iter().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

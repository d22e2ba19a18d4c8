//! Sockets that lead nowhere, and word of a program that needed one which does.
//!
//! With a namespace, a program has a network of its own. Without, it has TCP sockets that it cannot use.
//! A Unix socket is one that is connected already, to nothing, so that it can never reach a named one.

#![expect(non_upper_case_globals, reason = "these are the names that libc has")]

use std::ffi::OsStr;
use std::net::IpAddr;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;

use nix::errno::Errno;
use nix::libc::*;

use super::caller::Caller;
use crate::jail::{Answer, Attempt, Keeper};

/// libc asks these about users and hosts, and does without them.
const NAME_SERVICES: &[&str] = &["/var/run/nscd", "/run/nscd", "/run/systemd", "/var/lib/sss", "/dev/log"];

pub(super) struct Sockets {
    has_loopback: bool,
    /// Whether anything in the jail has listened on it.
    has_server: bool,
}

impl Sockets {
    pub fn new(has_loopback: bool) -> Self {
        Self { has_loopback, has_server: false }
    }

    /// For `socket`, `bind`, `listen` and `connect`.
    pub fn answer(&mut self, caller: &Caller<'_>, keeper: &mut impl Keeper) -> Result<Answer, Errno> {
        let address =
            || caller.bytes(1, size_of::<sockaddr_un>().min(caller.int(2) as usize)).unwrap_or_default();
        let (goes_on, is_missed) = match caller.call {
            SYS_socket => match (caller.int(0), caller.int(1) & 0xf, caller.int(2)) {
                (AF_UNIX, SOCK_STREAM, 0) => {
                    let (end, _) = UnixStream::pair().map_err(|_| Errno::EMFILE)?;
                    return Ok(Answer::Opened(OwnedFd::from(end).into()));
                }
                (AF_INET | AF_INET6, SOCK_STREAM, 0 | IPPROTO_TCP) => (true, false),
                // A name is looked up on one that does not block. On others, libc only asks the way.
                (AF_INET | AF_INET6, SOCK_DGRAM, 0 | IPPROTO_UDP) => {
                    (self.has_loopback, caller.int(1) & SOCK_NONBLOCK != 0)
                }
                _ => (false, false),
            },
            SYS_listen => {
                self.has_server = self.has_loopback;
                (self.has_loopback, !self.has_loopback)
            }
            call if let Some(path) = unix_path(&address()) => {
                let is_there = path == Path::new("") || caller.link_to(None).join(path).exists();
                if call == SYS_bind
                    || (is_there && !NAME_SERVICES.iter().any(|known| path.starts_with(known)))
                {
                    keeper.answer(Attempt::UnixSocket);
                }
                (false, false)
            }
            // Libraries bind a socket to see whether there is IPv6. A server goes on to listen.
            SYS_bind => return Ok(if self.has_loopback { Answer::AsPlanned } else { Answer::Done }),
            _ => (
                self.has_loopback,
                host(&address()).is_some_and(|host| !(host.is_loopback() && self.has_server)),
            ),
        };
        if is_missed {
            keeper.answer(Attempt::Network);
        }
        if goes_on { Ok(Answer::AsPlanned) } else { Err(Errno::EACCES) }
    }
}

fn family(address: &[u8]) -> Option<c_int> {
    Some(u16::from_ne_bytes(*address.first_chunk()?).into())
}

/// It is empty for an abstract name.
fn unix_path(address: &[u8]) -> Option<&Path> {
    let name = address.get(2..).filter(|_| family(address) == Some(AF_UNIX))?;
    Some(OsStr::from_bytes(name.split(|byte| *byte == 0).next()?).as_ref())
}

/// Where an address leads, unless it has no port and so only asks the way.
fn host(address: &[u8]) -> Option<IpAddr> {
    match family(address)? {
        _ if address.get(2..4)? == [0, 0] => None,
        AF_INET => Some(IpAddr::from(*address.get(4..)?.first_chunk::<4>()?)),
        AF_INET6 => Some(IpAddr::from(*address.get(8..)?.first_chunk::<16>()?).to_canonical()),
        _ => None,
    }
}

//! Which servers a hook may reach.

use std::net::IpAddr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

/// A scheme, a host and a port, in normal form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct Origin(String);

impl TryFrom<String> for Origin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        crate::organisation::origin(&text).map(Self)
    }
}

impl Origin {
    /// Such as `https://api.example.com`.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    #[doc(hidden)]
    pub fn of(url: &Url) -> Self {
        Self(url.origin().ascii_serialization())
    }
}

/// Whether a granted host name may lead to this address. Whoever owns a name chooses
/// its addresses, so a private one counts only where the grant spells it out.
pub fn may_resolve_to(name: &str, address: IpAddr) -> bool {
    if name == "localhost" {
        return address.is_loopback();
    }
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let reserved = matches!(
                v4.octets(),
                [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..] | [224..=255, ..]
            );
            !(reserved || v4.is_private() || v4.is_loopback() || v4.is_link_local() || v4.is_documentation())
        }
        // Global unicast, less the ranges that carry an IPv4 address inside.
        IpAddr::V6(v6) => {
            matches!(v6.segments(), [0x2000..=0x3fff, ..])
                && !matches!(v6.segments(), [0x2002, ..] | [0x2001, 0 | 0xdb8, ..])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_leads_only_to_public_addresses() {
        let private = [
            "127.0.0.1",
            "0.0.0.0",
            "10.1.2.3",
            "172.31.0.1",
            "192.168.1.1",
            "169.254.0.9",
            "100.64.0.1",
            "255.255.255.255",
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
        ];
        for address in private {
            assert!(!may_resolve_to("api.example.com", address.parse().unwrap()), "{address}");
        }
        for address in ["172.32.0.1", "100.128.0.1", "2600::1"] {
            assert!(may_resolve_to("api.example.com", address.parse().unwrap()), "{address}");
            assert!(!may_resolve_to("localhost", address.parse().unwrap()), "{address}");
        }
        assert!(may_resolve_to("localhost", "::1".parse().unwrap()));
    }

    #[test]
    fn origins_are_exact() {
        let origin = |text: &str| Origin::try_from(text.to_owned());
        assert_eq!(origin("HTTPS://A.test:443/"), origin("https://a.test"));
        assert_ne!(origin("https://a.test:444"), origin("https://a.test"));
        for bad in
            ["a.test", "*", "https://*.a.test", "https://a.test/v1", "https://me@a.test", "ftp://a.test"]
        {
            assert!(origin(bad).is_err(), "{bad}");
        }
    }
}

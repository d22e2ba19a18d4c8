//! Encodings, hashes and URLs: pure functions that are slow or subtle in JavaScript.

use crate::values::{Bytes, Text};
use base64::Engine;
use base64::engine::{GeneralPurpose, general_purpose};
use hmac::digest::Digest;
use hmac::digest::block_api::BlockSizeUser;
use hmac::{KeyInit, Mac, SimpleHmac};
use rquickjs::function::{Func, Opt};
use rquickjs::{Object, Result};
use url::{Url, quirks};

pub fn define(native: &Object<'_>) -> Result<()> {
    native.set("encodeUtf8", Func::from(|bytes: Bytes| bytes))?;
    native.set("decodeUtf8", Func::from(|bytes: Bytes| String::from_utf8_lossy(&bytes.0).into_owned()))?;
    native.set("encodeBase64", Func::from(|bytes: Bytes| general_purpose::STANDARD.encode(bytes.0)))?;
    native.set("decodeBase64", Func::from(decode_base64))?;
    native.set("digest", Func::from(digest))?;
    native.set("parseUrl", Func::from(parse_url))?;
    native.set("updateUrl", Func::from(update_url))
}

/// As forgiving as `Buffer.from`: either alphabet, anything else skipped, and `=` is the end.
fn decode_base64(Bytes(text): Bytes) -> Bytes {
    let mut digits: Vec<u8> = (text.into_iter().take_while(|&byte| byte != b'='))
        .filter_map(|byte| match byte {
            b'+' | b'-' => Some(b'+'),
            b'/' | b'_' => Some(b'/'),
            _ => byte.is_ascii_alphanumeric().then_some(byte),
        })
        .collect();
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    let config = general_purpose::NO_PAD.with_decode_allow_trailing_bits(true);
    Bytes(GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(digits).unwrap_or_default())
}

/// A hash, or with a key an HMAC. `None` if the algorithm is unknown.
fn digest(algorithm: String, data: Bytes, Opt(key): Opt<Bytes>) -> Option<Bytes> {
    fn with<D: Digest + BlockSizeUser>(data: &[u8], key: Option<Bytes>) -> Option<Bytes> {
        Some(Bytes(match key {
            None => D::digest(data).to_vec(),
            Some(key) => SimpleHmac::<D>::new_from_slice(&key.0)
                .ok()?
                .chain_update(data)
                .finalize()
                .into_bytes()
                .to_vec(),
        }))
    }
    match algorithm.as_str() {
        "md5" => with::<md5::Md5>(&data.0, key),
        "sha1" => with::<sha1::Sha1>(&data.0, key),
        "sha224" => with::<sha2::Sha224>(&data.0, key),
        "sha256" => with::<sha2::Sha256>(&data.0, key),
        "sha384" => with::<sha2::Sha384>(&data.0, key),
        "sha512" => with::<sha2::Sha512>(&data.0, key),
        _ => None,
    }
}

/// The parts of a URL, in the order of `PARTS` in `js/url.js`.
fn parts(url: &Url) -> Vec<String> {
    use quirks::{hash, host, hostname, href, password, pathname, port, protocol, search, username};
    let parts = [protocol, username, password, host, hostname, port, pathname, search, hash];
    [href(url).into(), quirks::origin(url)].into_iter().chain(parts.map(|part| part(url).into())).collect()
}

fn parse_url(input: Text, base: Option<String>) -> Option<Vec<String>> {
    let base = base.as_deref().map(Url::parse).transpose().ok()?;
    Some(parts(&Url::options().base_url(base.as_ref()).parse(&input.0).ok()?))
}

/// `None` if the part does not take that value, which leaves a `URL` as it was.
fn update_url(href: String, part: String, Text(value): Text) -> Option<Vec<String>> {
    let mut url = Url::parse(&href).ok()?;
    match part.as_str() {
        "href" => quirks::set_href(&mut url, &value).ok()?,
        "protocol" => quirks::set_protocol(&mut url, &value).ok()?,
        "username" => quirks::set_username(&mut url, &value).ok()?,
        "password" => quirks::set_password(&mut url, &value).ok()?,
        "host" => quirks::set_host(&mut url, &value).ok()?,
        "hostname" => quirks::set_hostname(&mut url, &value).ok()?,
        "port" => quirks::set_port(&mut url, &value).ok()?,
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        "hash" => quirks::set_hash(&mut url, &value),
        _ => return None,
    }
    Some(parts(&url))
}

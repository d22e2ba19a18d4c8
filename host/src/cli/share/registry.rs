//! OCI registries, with a hook in the CNCF's layout for WebAssembly: a configuration, and the file as one layer.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use futures_util::StreamExt;
use hookcell_core::config::REGISTRY;
use hookcell_core::{digest, text};
use hyper_util::client::proxy::matcher::Matcher;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, annotations};
use serde_json::json;

use crate::{GuestKind, Inspection};

const CONFIG: &str = "application/vnd.wasm.config.v0+json";
const LAYER: &str = "application/wasm";
/// For a connection, for a manifest, and for each piece of a download.
const PATIENCE: Duration = Duration::from_secs(30);

/// The file at an address, and the address that names it by its digest.
pub fn pull(address: &str) -> Result<(String, Vec<u8>)> {
    talk("fetch", address, async |Registry { client, image, login }| {
        let manifest = client.pull_manifest_raw(&image, &login, &[OCI_IMAGE_MEDIA_TYPE]);
        let (manifest, _) =
            tokio::time::timeout(PATIENCE, manifest).await.context("it does not answer")??;
        let actual = digest_of(&manifest);
        ensure!(image.digest().is_none_or(|named| named == actual), "what it sent has the digest {actual}");

        let manifest: OciImageManifest =
            serde_json::from_slice(&manifest).context("it holds no single image")?;
        let layer = match &manifest.layers[..] {
            [layer] if layer.media_type == LAYER => layer,
            _ => bail!("it holds no hook, which is one layer of the type {LAYER}"),
        };
        let size = u64::try_from(layer.size).ok().filter(|size| *size <= Inspection::MAX_BYTES);
        let size = size.with_context(|| format!("it is larger than {} MiB", Inspection::MAX_BYTES >> 20))?;
        // Asked for by its digest alone, it is not looked for at other addresses that the manifest names.
        let (mut pieces, mut bytes) = (client.pull_blob_stream(&image, &*layer.digest).await?, Vec::new());
        while let Some(piece) = pieces.next().await {
            bytes.extend(piece.context("the download broke off, or does not have its digest")?);
            ensure!(bytes.len() as u64 <= size, "it sent more than the {size} bytes that it announced");
        }
        ensure!(digest_of(&bytes) == layer.digest, "the download does not have its digest");
        Ok((pinned(&image, &actual), bytes))
    })
}

/// Gives the address that names the file by its digest.
pub fn push(address: &str, name: &str, bytes: Vec<u8>, guest: &Inspection) -> Result<String> {
    let mut config = json!({
        "created": jiff::Timestamp::now().to_string(),
        "architecture": "wasm",
        "os": "wasip1",
        "layerDigests": [digest_of(&bytes)],
    });
    if guest.kind != GuestKind::Preview1 {
        config["os"] = "wasip2".into();
        config["component"] = json!({"imports": guest.imports, "exports": hookcell_sandbox::exports(&bytes)});
    }
    let config = Config::new(config.to_string(), CONFIG.to_owned(), None);
    let title = [(annotations::ORG_OPENCONTAINERS_IMAGE_TITLE.to_owned(), name.to_owned())];
    let layers = [ImageLayer::new(bytes, LAYER.to_owned(), Some(title.into()))];
    let mut manifest = OciImageManifest::build(&layers, &config, None);
    manifest.media_type = Some(OCI_IMAGE_MEDIA_TYPE.to_owned());
    talk("push to", address, async |Registry { client, image, login }| {
        ensure!(image.digest().is_none(), "give it a tag, and no digest");
        client.push(&image, &layers, config, &login, Some(manifest)).await?;
        Ok(pinned(&image, &client.fetch_manifest_digest(&image, &login).await?))
    })
}

fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", digest::sha256(bytes))
}

fn pinned(image: &Reference, digest: &str) -> String {
    format!("{REGISTRY}{}/{}@{}", image.registry(), image.repository(), text::spelled_out(digest))
}

struct Registry {
    client: Client,
    image: Reference,
    login: RegistryAuth,
}

/// An error may hold the registry's own words, and is made safe to print.
fn talk<T>(verb: &str, address: &str, work: impl AsyncFnOnce(Registry) -> Result<T>) -> Result<T> {
    let (mut login_hint, mut hint) = (String::new(), "");
    let talk = || {
        let image = reference(address)?;
        let login = login(image.resolve_registry()).unwrap_or_else(|why| {
            login_hint = format!("; {why}");
            RegistryAuth::Anonymous
        });
        let registry = Registry { client: client(&image)?, image, login };
        crate::standalone::runtime()?.block_on(async {
            tokio::select! {
                done = work(registry) => done,
                () = until_flooded() => bail!("it sends far more than any hook needs"),
            }
        })
    };
    talk().map_err(|cause| {
        let text = format!("cannot {verb} {address}: {cause:#}");
        if ["not authorized", "unauthorized", "authentication"]
            .iter()
            .any(|words| text.to_lowercase().contains(words))
        {
            hint = &login_hint;
        } else if text.contains("tcp connect error") {
            hint = "; it is down, or has pointed to plain HTTP, which is for loopback only";
        }
        anyhow!(text::spelled_out(&(text::excerpt(&text, 800) + hint)))
    })
}

/// The client holds a manifest or an error whole, whatever its size, so only this process's memory shows a flood.
async fn until_flooded() {
    let peak = || hookcell_sandbox::peak_memory().unwrap_or_default();
    let limit = peak() + 4 * Inspection::MAX_BYTES;
    while peak() <= limit {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

fn reference(address: &str) -> Result<Reference> {
    const FORM: &str = "expected oci://HOST/NAME:TAG, with a name in lower case";
    let name = address.strip_prefix(REGISTRY).context(FORM)?;
    let image: Reference = name.parse().context(FORM)?;
    // Given no host, the client would choose one.
    ensure!(name.split_once('/').is_some_and(|(host, _)| host == image.registry()), FORM);
    Ok(image)
}

fn client(image: &Reference) -> Result<Client> {
    // The client has one list of exceptions for both proxies, so the user's is applied here.
    let is_proxied =
        Matcher::from_env().intercept(&format!("https://{}", image.registry()).parse()?).is_some();
    let proxy = ["HTTPS_PROXY", "https_proxy"].into_iter().find_map(|name| std::env::var(name).ok());
    Ok(Client::try_from(ClientConfig {
        protocol: if is_loopback(image.registry()) { ClientProtocol::Http } else { ClientProtocol::Https },
        // Plain HTTP to any other host, which a redirect or a token service may ask for, goes where nothing can listen.
        http_proxy: Some("http://127.0.0.1:0".to_owned()),
        https_proxy: proxy.filter(|_| is_proxied),
        no_proxy: Some("localhost,127.0.0.0/8,::1".to_owned()),
        connect_timeout: Some(PATIENCE),
        read_timeout: Some(PATIENCE),
        user_agent: concat!("hookcell/", env!("CARGO_PKG_VERSION")),
        ..ClientConfig::default()
    })?)
}

fn is_loopback(authority: &str) -> bool {
    let Ok(authority) = http::uri::Authority::try_from(authority) else { return false };
    authority.host() == "localhost" || authority.host().parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

/// What `docker login`, `oras login` or `podman login` has stored, or why there is nothing. Many registries need none.
fn login(host: &str) -> Result<RegistryAuth, String> {
    use CredentialRetrievalError::{ConfigNotFound, NoCredentialConfigured};
    let key = if host == "index.docker.io" { "https://index.docker.io/v1/" } else { host };
    let podmans = |dockers_error| docker_credential::get_podman_credential(key).or(Err(dockers_error));
    match docker_credential::get_credential(key).or_else(podmans) {
        Ok(DockerCredential::UsernamePassword(user, password)) => Ok(RegistryAuth::Basic(user, password)),
        // Registries that give one take it as the password of this user.
        Ok(DockerCredential::IdentityToken(token)) => {
            Ok(RegistryAuth::Basic("00000000-0000-0000-0000-000000000000".to_owned(), token))
        }
        Err(ConfigNotFound | NoCredentialConfigured) => Err(format!("run `docker login {host}`")),
        Err(error) => Err(format!("no stored login could be read ({error}); run `docker login {host}`")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_this_machine_is_loopback() {
        assert_eq!(["localhost:5000", "127.0.0.1", "127.9.0.1:80"].map(super::is_loopback), [true; 3]);
        let others = ["localhost.example.com", "127.0.0.1.example.com:5000", "10.0.0.1:5000", "0.0.0.0", ""];
        assert_eq!(others.map(super::is_loopback), [false; 5]);
    }
}

//! Finds a model's files: in a folder, or on Hugging Face by name.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::progress::progress_bar;

pub const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
pub const FILES: [&str; 3] = ["config.json", "vocab.txt", "model.safetensors"];
/// The SHA-256 of each of those files of the default model, whose name alone does not fix its content.
const DEFAULT_CHECKSUMS: [&str; 3] = [
    "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
    "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
];

/// An agent that trusts the certificates that the machine does.
pub fn http() -> ureq::Agent {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
        .build();
    let config = ureq::Agent::config_builder().tls_config(tls).timeout_connect(Some(Duration::from_secs(15)));
    config.timeout_global(Some(Duration::from_secs(900))).build().into()
}

pub fn locate(model: &str, cache: &Path) -> Result<PathBuf> {
    if Path::new(model).is_dir() {
        let missing = FILES.iter().find(|file| !Path::new(model).join(file).is_file());
        ensure!(missing.is_none(), "the folder {model} has no {}", missing.unwrap_or(&""));
        return Ok(std::path::absolute(model)?);
    }
    let is_name = |part: &str| {
        part.starts_with(char::is_alphanumeric) && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    ensure!(
        model.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)),
        "`{model}` is neither a folder nor a name like owner/model"
    );
    let folder = cache.join(model);
    let hub = std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".to_owned());
    for (file, checksum) in FILES.into_iter().zip(DEFAULT_CHECKSUMS) {
        if !folder.join(file).is_file() {
            let url = format!("{}/{model}/resolve/main/{file}", hub.trim_end_matches('/'));
            let pinned = (model == DEFAULT_MODEL).then_some(checksum);
            download(&url, &folder.join(file), pinned).with_context(|| format!("downloading {url}"))?;
        }
    }
    Ok(folder)
}

fn download(url: &str, path: &Path, checksum: Option<&str>) -> Result<()> {
    let body = http().get(url).call()?.into_body();
    let bar = progress_bar(format!("Downloading {url}"), body.content_length().unwrap_or(0));
    let partial = path.with_extension("partial");
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    std::io::copy(&mut bar.wrap_read(body.into_reader()), &mut File::create(&partial)?)?;
    if let Some(expected) = checksum {
        let found = hex::encode(Sha256::digest(fs::read(&partial)?));
        ensure!(found == expected, "its SHA-256 is {found}, and the pinned model's is {expected}");
    }
    Ok(fs::rename(partial, path)?)
}

#[cfg(test)]
mod tests {
    use std::{
        io::{Read, Write},
        net::TcpListener,
    };

    use super::*;

    #[test]
    fn a_download_is_kept_only_if_it_has_the_pinned_checksum() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut connection in server.incoming().flatten() {
                assert!(connection.read(&mut [0; 4_096]).unwrap() > 0);
                connection.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc").unwrap();
            }
        });
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("vocab.txt");
        assert!(download(&url, &file, Some(DEFAULT_CHECKSUMS[1])).unwrap_err().to_string().contains("SHA-256"));
        assert!(!file.exists());
        download(&url, &file, Some("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")).unwrap();
        assert_eq!(fs::read(file).unwrap(), b"abc");
    }
}

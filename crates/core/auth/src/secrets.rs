//! Keys and tokens that the edge can check without an object, and the encryption of accounts' own provider keys.

use base64::{Engine, prelude::BASE64_STANDARD};
use chacha20poly1305::{
    XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Serialize, de::DeserializeOwned};
use sha2::Sha256;
use toolbooth_wire::{credential::NewCredential, json, text::digest};

use crate::Actor;

const SIGNATURE_BYTES: usize = 12;
const ID_BYTES: usize = 8;
pub const NONCE_BYTES: usize = 24;

/// The deployment's secret. Each use takes its own key from it.
#[derive(Clone)]
pub struct Secrets(Hmac<Sha256>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Key,
    Cookie,
    Code,
    Access,
    Refresh,
}

/// The first two are sealed for their account and provider, and the last for its account and id.
#[derive(Clone, Copy)]
pub enum Sealable {
    Grant,
    Client,
    Webhook,
}

impl Sealable {
    fn purpose(self) -> &'static str {
        match self {
            Self::Grant => "connection grant",
            Self::Client => "connection client",
            Self::Webhook => "webhook endpoint",
        }
    }
}

/// What `<prefix>_<account>_<id>_<secret>_<signature>` stands for.
#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub kind: Kind,
    pub account_id: String,
    pub id: String,
    pub hash: String,
}

impl Kind {
    /// It holds the format's version.
    fn prefix(self) -> &'static str {
        match self {
            Self::Key => "tb1",
            Self::Cookie => "tbs1",
            Self::Code => "tbc1",
            Self::Access => "tba1",
            Self::Refresh => "tbr1",
        }
    }

    /// Stored ids spell a delegation `pass`.
    fn id_prefix(self) -> &'static str {
        if self == Self::Key { "key" } else { "pass" }
    }

    pub fn id(self, random: [u8; ID_BYTES]) -> String {
        format!("{}_{}", self.id_prefix(), hex::encode(random))
    }
}

impl Token {
    pub fn actor(&self, resource: String) -> Actor {
        let id = self.id.clone();
        let hash = self.hash.clone();
        if self.kind == Kind::Key { Actor::Key { id, hash } } else { Actor::Delegate { id, hash, resource } }
    }
}

pub fn account_id(random: [u8; ID_BYTES]) -> String {
    format!("acct_{}", hex::encode(random))
}

pub fn is_account_id(text: &str) -> bool {
    let digits = text.strip_prefix("acct_").unwrap_or_default();
    digits.len() == 2 * ID_BYTES && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Compares digests, so that the time taken says nothing about the secret.
pub fn same_secret(a: &str, b: &str) -> bool {
    digest(a, 64) == digest(b, 64)
}

impl Secrets {
    pub fn new(secret: &str) -> Option<Self> {
        <Hmac<Sha256> as KeyInit>::new_from_slice(secret.as_bytes()).ok().map(Self)
    }

    fn mac(&self, purpose: &str, text: &str) -> Hmac<Sha256> {
        self.0.clone().chain_update(purpose).chain_update([0]).chain_update(text)
    }

    /// Hexadecimal that only this deployment can work out from `text`.
    pub fn signature(&self, purpose: &str, text: &str) -> String {
        hex::encode(self.mac(purpose, text).finalize().into_bytes().get(..SIGNATURE_BYTES).unwrap_or_default())
    }

    /// `<text>_<signature>`
    pub fn sign(&self, purpose: &str, text: &str) -> String {
        format!("{text}_{}", self.signature(purpose, text))
    }

    /// The text that [`Secrets::sign`] was given.
    pub fn signed<'a>(&self, purpose: &str, token: &'a str) -> Option<&'a str> {
        let (text, signature) = token.rsplit_once('_')?;
        let signature = hex::decode(signature)
            .ok()
            .filter(|bytes| bytes.len() == SIGNATURE_BYTES && hex::encode(bytes) == signature)?;
        self.mac(purpose, text).verify_truncated_left(&signature).ok().map(|()| text)
    }

    /// `id` is a key's or a delegation's, as [`Kind::id`] makes it.
    pub fn mint(&self, kind: Kind, account_id: &str, id: &str, secret: [u8; 16]) -> (String, Token) {
        let [account, own] = [account_id, id].map(|id| id.rsplit('_').next().unwrap_or(id));
        let text = self.sign("api key", &format!("{}_{account}_{own}_{}", kind.prefix(), hex::encode(secret)));
        let hash = digest(&text, 64);
        (text, Token { kind, account_id: account_id.to_owned(), id: id.to_owned(), hash })
    }

    /// The secret of the token that follows the one with this hash. It is the same each time that it is asked for.
    pub fn successor(&self, kind: Kind, hash: &str) -> [u8; 16] {
        let mac = self.mac("successor", &format!("{} {hash}", kind.prefix())).finalize().into_bytes();
        mac.first_chunk().copied().unwrap_or_default()
    }

    /// A token that this deployment minted. Only its account knows if it is still live.
    pub fn verify(&self, text: &str) -> Option<Token> {
        let [prefix, account, id, _] = self.signed("api key", text)?.split('_').collect::<Vec<_>>()[..] else {
            return None;
        };
        let kind = [Kind::Key, Kind::Cookie, Kind::Code, Kind::Access, Kind::Refresh]
            .into_iter()
            .find(|kind| kind.prefix() == prefix)?;
        Some(Token {
            kind,
            account_id: format!("acct_{account}"),
            id: format!("{}_{id}", kind.id_prefix()),
            hash: digest(text, 64),
        })
    }

    /// Each owner has its own cipher key, so a sealed value is of no use anywhere else.
    fn cipher(&self, purpose: &str, owner: &str) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.mac(purpose, owner).finalize().into_bytes())
    }

    pub fn encrypt(&self, purpose: &str, owner: &str, text: &str, nonce: [u8; NONCE_BYTES]) -> Option<String> {
        let sealed = self.cipher(purpose, owner).encrypt(&nonce.into(), Payload::from(text.as_bytes())).ok()?;
        Some(BASE64_STANDARD.encode([&nonce[..], &sealed].concat()))
    }

    pub fn decrypt(&self, purpose: &str, owner: &str, encrypted: &str) -> Option<String> {
        let bytes = BASE64_STANDARD.decode(encrypted).ok()?;
        let (nonce, sealed) = bytes.split_first_chunk::<NONCE_BYTES>()?;
        String::from_utf8(self.cipher(purpose, owner).decrypt(nonce.into(), sealed).ok()?).ok()
    }

    pub fn seal(
        &self,
        account_id: &str,
        provider: &str,
        own: &NewCredential,
        nonce: [u8; NONCE_BYTES],
    ) -> Option<String> {
        let owner = format!("{account_id}/{provider}");
        Some(format!("2:{}", self.encrypt("provider keys", &owner, &json::text(own), nonce)?))
    }

    /// For a secret of an account's that is not a provider key. The prefix is the form's version.
    pub fn seal_record(
        &self,
        what: Sealable,
        owner: (&str, &str),
        record: &impl Serialize,
        nonce: [u8; NONCE_BYTES],
    ) -> Option<String> {
        let (account_id, id) = owner;
        Some(format!("1:{}", self.encrypt(what.purpose(), &format!("{account_id}/{id}"), &json::text(record), nonce)?))
    }

    pub fn unseal_record<T: DeserializeOwned>(&self, what: Sealable, owner: (&str, &str), sealed: &str) -> Option<T> {
        let (account_id, id) = owner;
        serde_json::from_str(&self.decrypt(
            what.purpose(),
            &format!("{account_id}/{id}"),
            sealed.strip_prefix("1:")?,
        )?)
        .ok()
    }

    /// Stored values may also have the first form, which holds a lone key.
    pub fn unseal(&self, account_id: &str, provider: &str, sealed: &str) -> Option<NewCredential> {
        let owner = format!("{account_id}/{provider}");
        match sealed.split_once(':')? {
            ("1", key) => Some(NewCredential {
                secret: Some(self.decrypt("provider key", &owner, key)?),
                ..NewCredential::default()
            }),
            ("2", keys) => serde_json::from_str(&self.decrypt("provider keys", &owner, keys)?).ok(),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_changed_key_verifies() {
        let secrets = Secrets::new("one").unwrap();
        let account = account_id([7; 8]);
        let (key, token) = secrets.mint(Kind::Key, &account, &Kind::Key.id([1; 8]), [2; 16]);
        assert_eq!(secrets.verify(&key), Some(token));
        assert_eq!(Secrets::new("two").unwrap().verify(&key), None);
        for index in 0..key.len() {
            let mut changed = key.clone().into_bytes();
            changed[index] = if changed[index] == b'0' { b'1' } else { b'0' };
            assert_eq!(secrets.verify(std::str::from_utf8(&changed).unwrap()), None);
            assert_eq!(secrets.verify(key.get(..index).unwrap()), None);
        }
    }

    #[test]
    fn a_sealed_key_opens_only_for_its_account_and_provider() {
        let secrets = Secrets::new("one").unwrap();
        let lone = NewCredential { secret: Some("provider-key".to_owned()), ..NewCredential::default() };
        let with_host = NewCredential { variables: [("tenant".to_owned(), "acme".to_owned())].into(), ..lone.clone() };
        for own in [lone, with_host] {
            let sealed = secrets.seal("a", "exa", &own, [3; NONCE_BYTES]).unwrap();
            assert!(sealed.starts_with("2:"));
            assert_eq!(json::text(&secrets.unseal("a", "exa", &sealed).unwrap()), json::text(&own));
            assert!(secrets.unseal("b", "exa", &sealed).is_none());
            assert!(secrets.unseal("a", "brave", &sealed).is_none());
            assert!(Secrets::new("two").unwrap().unseal("a", "exa", &sealed).is_none());
        }
    }

    #[test]
    fn a_stored_key_of_the_first_form_still_opens() {
        const STORED: &str = "1:AwMDAwMDAwMDAwMDAwMDAwMDAwMDAwMDQdQnN5vqHMGf1wPVoeya3WkL9O+o/pgu6i+FMA==";
        let secrets = Secrets::new("one").unwrap();
        assert_eq!(secrets.unseal("a", "exa", STORED).unwrap().secret.as_deref(), Some("provider-key"));
        assert!(secrets.unseal("b", "exa", STORED).is_none());
    }
}

//! A Worker has room for 128 secrets, so many providers' keys travel several to a secret.

use anyhow::{Result, ensure};
use toolbooth_wire::limits::{KEY_PACKS_MAX, key_pack_name};

use toolbooth_builder::{progress, variables::Variables};

/// Cloudflare's limits.
const SECRETS_MAX: usize = 128;
const SECRET_BYTES_MAX: usize = 5_000;
/// A file with no more providers' keys than this is uploaded as it is.
const LOOSE_KEYS_MAX: usize = 64;

pub fn is_pack(name: &str) -> bool {
    (1..=KEY_PACKS_MAX).any(|number| key_pack_name(number) == name)
}

fn packs_of(keys: Variables) -> Result<Vec<Variables>> {
    let mut packs: Vec<Variables> = Vec::new();
    for (name, key) in keys {
        let mut fuller = packs.last().cloned().unwrap_or_default();
        fuller.insert(name.clone(), key.clone());
        match packs.last_mut() {
            Some(last) if serde_json::to_string(&fuller)?.len() <= SECRET_BYTES_MAX => *last = fuller,
            _ => packs.push(Variables::from([(name, key)])),
        }
    }
    Ok(packs)
}

/// New packs replace all that are `deployed`. A key that the Worker has on its own stays so, because it would win.
pub fn to_upload(given: Variables, deployed: &[String]) -> Result<Variables> {
    let is_loose = |(name, key): &(String, String)| {
        name.starts_with("TOOLBOOTH_") || deployed.contains(name) || name.len() + key.len() > SECRET_BYTES_MAX / 2
    };
    let (mut upload, keys): (Variables, Variables) = given.into_iter().partition(is_loose);
    if keys.len() <= LOOSE_KEYS_MAX {
        upload.extend(keys);
    } else {
        let key_count = keys.len();
        let packs = packs_of(keys)?;
        ensure!(packs.len() <= KEY_PACKS_MAX, "the providers' keys do not fit in {KEY_PACKS_MAX} secrets");
        progress(&format!(
            "Packed {key_count} providers' keys into {} secrets, in place of any earlier packs",
            packs.len()
        ));
        upload.extend(deployed.iter().filter(|name| is_pack(name)).map(|name| (name.clone(), "{}".to_owned())));
        for (pack, number) in packs.iter().zip(1..) {
            upload.insert(key_pack_name(number), serde_json::to_string(pack)?);
        }
    }
    let total = upload.len() + deployed.iter().filter(|name| !upload.contains_key(*name)).count();
    ensure!(
        total <= SECRETS_MAX,
        "the Worker would have {total} secrets, over Cloudflare's limit of {SECRETS_MAX}; delete its providers' keys \
         with `wrangler secret delete`, and give them all in --secrets-file, which packs them"
    );
    Ok(upload)
}

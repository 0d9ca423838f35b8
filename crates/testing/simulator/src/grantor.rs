//! An OAuth server that rotates refresh tokens, and knows whose each token is.

use serde_json::{Value, json};
use toolbooth_wire::Millis;

use crate::{Checked, acts::Owner, provider::SECRET_TRACE};

struct Grant {
    account_id: String,
    owner: Owner,
    /// The number in the newest tokens.
    generation: u32,
    /// That of the newest access token which has been used.
    used: u32,
    rotated_at: Millis,
    has_ended: bool,
}

/// A grant's number is its code, and is in its tokens.
#[derive(Default)]
pub struct Grantor(Vec<Grant>);

/// The grant's number and the token's generation.
fn read(token: &str) -> Option<(usize, u32)> {
    let (number, generation) = token.rsplit_once('/')?.1.split_once('.')?;
    Some((number.parse().ok()?, generation.parse().ok()?))
}

impl Grantor {
    pub fn consent(&mut self, account_id: &str, owner: Owner) -> usize {
        let account_id = account_id.to_owned();
        self.0.push(Grant { account_id, owner, generation: 0, used: 0, rotated_at: Millis(0), has_ended: false });
        self.0.len() - 1
    }

    pub fn has_ended(&self, number: usize) -> bool {
        self.0[number].has_ended
    }

    /// `None` once the grant has ended.
    pub fn issue(&mut self, number: usize, now: Millis) -> Option<Value> {
        let grant = self.0.get_mut(number).filter(|grant| !grant.has_ended)?;
        (grant.generation, grant.rotated_at) = (grant.generation + 1, now);
        let token = |kind: &str| format!("{SECRET_TRACE}/{kind}/{number}.{}", grant.generation);
        Some(json!({"access_token": token("access"), "refresh_token": token("refresh"), "expires_in": 40}))
    }

    /// An old token is forgiven only if the account can have lost the new one, which it cannot have once it has used it.
    pub fn refresh(
        &mut self,
        token: &str,
        is_withdrawn: bool,
        disturbed_at: impl FnOnce(&str) -> Millis,
        now: Millis,
    ) -> Checked<Option<Value>> {
        let (number, generation) = read(token).ok_or("a refresh token is not the server's")?;
        let grant = &mut self.0[number];
        let may_have_lost_it = generation >= grant.used && disturbed_at(&grant.account_id) >= grant.rotated_at;
        require!(
            generation == grant.generation || may_have_lost_it,
            "grant {number} was refreshed twice with one token"
        );
        grant.has_ended |= is_withdrawn;
        Ok(self.issue(number, now))
    }

    pub fn check_bearer(&mut self, token: &str, account_id: &str, owner: Owner) -> Checked {
        let (number, generation) =
            read(token).filter(|_| token.contains("/access/")).ok_or("it has no access token")?;
        let grant = &mut self.0[number];
        grant.used = grant.used.max(generation);
        let whose = (grant.account_id.as_str(), grant.owner);
        require!(whose == (account_id, owner), "it came with the token of {whose:?}, and is for {owner:?}");
        Ok(())
    }
}

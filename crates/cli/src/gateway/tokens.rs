//! Gets OAuth tokens, and renews the saved one.

use std::time::UNIX_EPOCH;

use super::Gateway;
use crate::{
    failure::{Exit, Outcome},
    saved::{Renewal, Saved},
    show::plain,
};

const RENEW_EARLY_S: u64 = 300;

fn now_s() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

pub fn exchange(gateway: &Gateway, client_id: String, grant: &[(&str, &str)]) -> Outcome<Saved> {
    let resource = format!("{}/v1", gateway.url);
    let form = [grant, &[("client_id", &client_id), ("resource", &resource)]].concat();
    let tokens = gateway.post_form("/oauth/token", &form)?.json;
    let due_at = now_s() + tokens["expires_in"].as_u64().unwrap_or(0).saturating_sub(RENEW_EARLY_S);
    let renewal = Some(Renewal { client_id, refresh_token: plain(&tokens["refresh_token"]), due_at });
    let saved = Saved { url: gateway.url.clone(), token: plain(&tokens["access_token"]), renewal };
    saved.write()?;
    Ok(saved)
}

/// The saved token for this gateway, renewed if it is about to expire.
pub fn token(gateway: &Gateway) -> Outcome<Option<String>> {
    let read = || Saved::read().map(|saved| saved.filter(|saved| saved.url == gateway.url));
    let is_due = |saved: &Saved| saved.renewal.as_ref().is_some_and(|renewal| renewal.due_at <= now_s());
    let _lock = if read()?.as_ref().is_some_and(is_due) { Some(Saved::lock()?) } else { None };
    // Another command may have renewed it while this one waited for the lock.
    match read()? {
        Some(Saved { renewal: Some(Renewal { client_id, refresh_token, due_at }), .. }) if due_at <= now_s() => {
            match exchange(gateway, client_id, &[("grant_type", "refresh_token"), ("refresh_token", &refresh_token)]) {
                Err(failure) if failure.exit != Exit::Unavailable => {
                    eprintln!("The sign-in has ended. Run `toolbooth login`.");
                    Saved::remove()?;
                    Ok(None)
                }
                renewed => Ok(Some(renewed?.token)),
            }
        }
        saved => Ok(saved.map(|saved| saved.token)),
    }
}

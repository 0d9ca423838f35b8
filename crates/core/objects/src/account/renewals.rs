//! Renews the tokens of the account's connections. A provider may end a grant whose refresh token it is shown twice.

use std::{cell::RefCell, collections::BTreeMap};

use toolbooth_account::Renewal;
use toolbooth_dispatch::{Connections, grants};
use toolbooth_platform::Env;
use toolbooth_protocol::connection::{RenewalFault, Sealed};
use toolbooth_wire::{MINUTE_MS, Millis};

/// An answer is remembered this long, in case the account could not store it and asks again.
const REMEMBERED_MS: i64 = 5 * MINUTE_MS;

#[derive(Clone)]
enum Progress {
    UnderWay,
    Answered(Sealed, Millis),
}

/// By connection, each with the number of the token that is or was being renewed.
#[derive(Default)]
pub struct Renewals(RefCell<BTreeMap<String, (u64, Progress)>>);

impl Renewals {
    /// `None` if it is under way already.
    pub async fn renew(
        &self,
        env: &Env,
        connections: &Connections,
        renewal: &Renewal,
    ) -> Option<Result<Sealed, RenewalFault>> {
        let outcome = match self.begin(renewal, env.now()) {
            Some(Progress::UnderWay) => return None,
            Some(Progress::Answered(sealed, _)) => Ok(sealed),
            None => connections.renewal(grants::renew(env, &renewal.grant)).await,
        };
        self.end(renewal, outcome.as_ref().ok(), env.now());
        Some(outcome)
    }

    /// Returns how far it had come. If it had not begun, it now has.
    fn begin(&self, renewal: &Renewal, now: Millis) -> Option<Progress> {
        let mut all = self.0.borrow_mut();
        all.retain(|_, (_, progress)| !matches!(progress, Progress::Answered(_, at) if now.since(*at) > REMEMBERED_MS));
        let known = all.get(&renewal.connection_id).filter(|(token, _)| *token == renewal.token).cloned();
        if known.is_none() {
            all.insert(renewal.connection_id.clone(), (renewal.token, Progress::UnderWay));
        }
        known.map(|(_, progress)| progress)
    }

    fn end(&self, renewal: &Renewal, answer: Option<&Sealed>, now: Millis) {
        let mut all = self.0.borrow_mut();
        // It may have been connected anew meanwhile.
        if all.get(&renewal.connection_id).is_some_and(|(token, _)| *token == renewal.token) {
            all.remove(&renewal.connection_id);
            let answered = answer.map(|sealed| (renewal.token, Progress::Answered(sealed.clone(), now)));
            all.extend(answered.map(|entry| (renewal.connection_id.clone(), entry)));
        }
    }
}

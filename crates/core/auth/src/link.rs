//! The link to a run's result or a batch's rows. Whoever has it may read the result while the credential that it was given to can.

use toolbooth_wire::{HOUR_MS, Millis};

use crate::{Holder, secrets::Secrets};

const PURPOSE: &str = "result link";
/// No account knows when an operator's access ends.
const OPERATORS_LINK_MS: i64 = HOUR_MS;

#[derive(Debug, PartialEq)]
pub struct ResultLink {
    pub account_id: String,
    /// The id of a run or a batch, or the handle of a file inside a result.
    pub subject: String,
    /// `None` stands for the credential that made the run.
    pub holder: Option<Holder>,
}

impl ResultLink {
    /// The name of the whole result, before its extension.
    pub const WHOLE: &str = "result";

    pub fn url(&self, secrets: &Secrets, origin: &str, name: &str, now: Millis) -> String {
        let holder = match &self.holder {
            None => String::new(),
            Some(Holder::Operator) => format!("-until_{}", now.plus(OPERATORS_LINK_MS).0),
            Some(Holder::Key(id) | Holder::Delegate(id)) => format!("-{id}"),
        };
        let token = secrets.sign(PURPOSE, &format!("{}-{}{holder}", self.account_id, self.subject));
        format!("{origin}/results/{token}/{name}")
    }

    pub fn read(secrets: &Secrets, token: &str, now: Millis) -> Option<Self> {
        let mut parts = secrets.signed(PURPOSE, token)?.split('-');
        let account_id = parts.next()?.to_owned();
        let subject = parts.next()?.to_owned();
        let holder = match parts.next() {
            Some(text) => Some(holder(text, now)?),
            None => None,
        };
        Some(Self { account_id, subject, holder })
    }
}

fn holder(text: &str, now: Millis) -> Option<Holder> {
    match text.split_once('_')? {
        ("until", end) => (now < Millis(end.parse().ok()?)).then_some(Holder::Operator),
        ("key", _) => Some(Holder::Key(text.to_owned())),
        _ => Some(Holder::Delegate(text.to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_names_its_holder_and_an_operators_lasts_an_hour() {
        let secrets = Secrets::new("one").unwrap();
        let holders = [Holder::Operator, Holder::Key("key_1".to_owned()), Holder::Delegate("pass_2".to_owned())];
        for holder in holders.into_iter().map(Some).chain([None]) {
            let link = ResultLink { account_id: "acct_a".to_owned(), subject: "run_b".to_owned(), holder };
            let url = link.url(&secrets, "", "result.json", Millis(0));
            let read = |at| ResultLink::read(&secrets, url.split('/').nth(2).unwrap(), Millis(at));
            assert_eq!(read(HOUR_MS).is_none(), link.holder == Some(Holder::Operator));
            assert_eq!(read(HOUR_MS - 1), Some(link));
        }
    }
}

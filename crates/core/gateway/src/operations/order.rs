//! An invoke on its way to its account. The tool's terms go with it only if the account may lack them.

use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

use serde_json::value::RawValue;
use toolbooth_platform::Env;
use toolbooth_protocol::{Command, Invoke, LACKS_TERMS, Message};
use toolbooth_run::Receipt;
use toolbooth_wire::ApiError;

use super::call::Call;
use crate::gateway::Gateway;

const KNOWN_MAX: usize = 4_096;

/// The terms that the isolate has seen accounts store, each as the account's id and their own.
#[derive(Default)]
struct KnownTerms(RefCell<BTreeSet<String>>);

pub struct Order {
    /// `None` once it has been let go, to wait with no memory.
    invoke: RefCell<Option<Rc<Invoke>>>,
    /// With their name among the known ones.
    terms: Option<(String, Rc<RawValue>)>,
}

impl Order {
    pub fn new(env: &Env, account_id: &str, mut invoke: Invoke) -> Self {
        let terms = invoke.admission.as_mut().ok().and_then(|admission| {
            let name = [account_id, &admission.terms_id].concat();
            let terms = admission.terms.clone()?;
            admission.terms.take_if(|_| env.local::<KnownTerms>().0.borrow().contains(&name));
            Some((name, terms))
        });
        Self { invoke: RefCell::new(Some(Rc::new(invoke))), terms }
    }

    pub fn change(&self, change: impl FnOnce(&mut Invoke)) {
        self.invoke.borrow_mut().as_mut().map(Rc::make_mut).map(change);
    }

    /// `None` if it has been let go.
    pub fn into_input(self) -> Option<Box<RawValue>> {
        Some(Rc::unwrap_or_clone(self.invoke.into_inner()?).input)
    }

    pub async fn send(&self, gateway: &Gateway, call: &Call, wait_ms: u32) -> Result<Receipt, ApiError> {
        let mut outcome = self.send_once(gateway, call, wait_ms).await;
        let Some((name, terms)) = &self.terms else { return outcome };
        // The account has been taken back to an earlier state.
        if outcome.as_ref().is_err_and(|error| error.details.contains_key(LACKS_TERMS)) {
            self.change(|invoke| invoke.admission.iter_mut().for_each(|own| own.terms = Some(terms.clone())));
            outcome = self.send_once(gateway, call, wait_ms).await;
        }
        if outcome.as_ref().is_ok_and(|receipt| !receipt.run.replayed) {
            remember(&gateway.env, name);
        }
        outcome
    }

    async fn send_once(&self, gateway: &Gateway, call: &Call, wait_ms: u32) -> Result<Receipt, ApiError> {
        let invoke =
            self.invoke.borrow().clone().ok_or_else(|| gateway.env.bug("an invoke that waited was sent again"))?;
        let message = Message { wait_ms, ..call.message(gateway, Command::Invoke(invoke))? };
        Ok(gateway.send_for_caller(message, || drop(self.invoke.take())).await?.body)
    }
}

fn remember(env: &Env, name: &str) {
    let known = env.local::<KnownTerms>();
    let mut names = known.0.borrow_mut();
    if names.len() >= KNOWN_MAX {
        names.clear();
    }
    if !names.contains(name) {
        names.insert(name.to_owned());
    }
}

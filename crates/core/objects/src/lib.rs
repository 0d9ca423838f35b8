//! What each class of Durable Object does, on any runtime.

mod account;
mod directory;
mod health;
mod pacer;
mod relay;
mod shipping;
mod webhook;

use std::rc::Rc;

use toolbooth_dispatch::{Sender, TokenKeeper};
use toolbooth_platform::{Env, Request, Response, runtime::ObjectState};
use toolbooth_protocol::transport::answer;
use toolbooth_sql::TransactionError;
use toolbooth_wire::ApiError;

pub use self::account::{AccountObject, Roster, Watcher, account_settings};
use self::{directory::DirectoryObject, health::HealthObject, pacer::PacerObject, relay::Relay};

pub struct Object {
    env: Env,
    state: Rc<dyn ObjectState>,
    class: Class,
}

enum Class {
    Account(Rc<AccountObject>),
    Sender(Sender),
    TokenKeeper(TokenKeeper),
    Pacer(PacerObject),
    Directory(DirectoryObject),
    Health(HealthObject),
    Relay(Rc<Relay>),
}

impl Object {
    /// `binding` is that of its class.
    pub fn open(binding: &str, env: Env, state: Rc<dyn ObjectState>) -> Option<Self> {
        let env = env.for_object();
        let class = match binding {
            "ACCOUNTS" => Class::Account(AccountObject::new(env.clone(), state.clone())),
            "SENDERS" => Class::Sender(Sender::default()),
            "TOKEN_KEEPERS" => Class::TokenKeeper(TokenKeeper::default()),
            "PACERS" => Class::Pacer(PacerObject::default()),
            "DIRECTORY" => Class::Directory(DirectoryObject::new(env.clone(), state.clone())),
            "HEALTH" => Class::Health(HealthObject::new(env.clone(), state.clone())),
            "RELAYS" => Class::Relay(Rc::default()),
            _ => return None,
        };
        Some(Self { env, state, class })
    }

    pub async fn serve(&self, request: &dyn Request) -> Response {
        let (env, state) = (&self.env, &*self.state);
        match &self.class {
            Class::Account(account) => account.serve(request).await,
            Class::Sender(sender) => sender.take(env, state, request).await,
            Class::TokenKeeper(keeper) => keeper.serve(state, env, request).await,
            Class::Pacer(pacer) => answer(&pacer.serve(env, state, request).await),
            Class::Directory(directory) => answer(&directory.serve(request).await.map_err(|fault| self.refusal(fault))),
            Class::Health(health) => answer(&health.serve(request).await.map_err(|fault| self.refusal(fault))),
            Class::Relay(relay) => answer(&relay.pass_on(env, state, request).await),
        }
    }

    pub async fn alarm(&self) {
        let outcome = match &self.class {
            Class::Account(account) => return account.alarm(),
            Class::Directory(directory) => directory.do_chores().await,
            Class::Health(health) => health.report_outages().await,
            Class::Sender(_) | Class::TokenKeeper(_) | Class::Pacer(_) | Class::Relay(_) => Ok(()),
        };
        outcome.unwrap_or_else(|error| self.env.log_failure("storage_failed", error));
    }

    fn refusal(&self, fault: TransactionError) -> ApiError {
        fault.refusal(|error| self.env.log_failure("storage_failed", error))
    }
}

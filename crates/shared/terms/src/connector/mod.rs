//! How a tool reaches its provider. Catalog sources are read straight into these types.

mod auth;
mod request_spec;
mod task;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toolbooth_wire::{contract::Effects, run::Origin};

pub use self::auth::{Auth, ClientAuth, IdentitySpec, OAuth2, RevocationStyle, Variable};
pub use self::request_spec::{BodyFormat, BodySpec, Fixed, McpCall, Method, Parameter, Place, RequestSpec, Style};
pub use self::task::{TASK_ID, Task, TaskEnd};
use crate::{
    condition::AnyOf,
    defaults::Defaults,
    is_default,
    pagination::Pagination,
    pointer::Pointer,
    x402::{self, Seller},
};

/// In `request.set`, this stands for the hold before the multiplier.
pub const HOLD_PLACEHOLDER: &str = "$hold_usd";
/// In `request.set`, this stands for the provider's key, for a request that wants it in a second place.
pub const KEY_PLACEHOLDER: &str = "$provider_key";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connector {
    pub base_url: String,
    /// The values for `{names}` in the base URL and the token URL.
    #[serde(default, skip_serializing_if = "is_default")]
    pub variables: BTreeMap<String, Variable>,
    pub auth: Option<Auth>,
    /// The secrets after the first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub more_auth: Vec<Auth>,
    /// `auth` is not the provider's first secret, so an account's lone key must not be sent as it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub starts_with_other_secret: bool,
    /// It is paid from the operator's wallet, for each call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub x402: Option<Seller>,
    /// It turns away a `User-Agent` with no contact in it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_contact: bool,
    pub request: RequestSpec,
    #[serde(default, skip_serializing_if = "is_default")]
    pub response: ResponseSpec,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<Task>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pagination: Option<Pagination>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub defaults: Defaults,
    pub max_duration_ms: u32,
    pub effects: Effects,
}

impl Connector {
    pub fn all_auth(&self) -> impl Iterator<Item = &Auth> {
        self.auth.iter().chain(&self.more_auth)
    }

    /// The OAuth keys of a tool that runs only on a connection.
    pub fn connection(&self) -> Option<&OAuth2> {
        self.auth.as_ref()?.connection()
    }

    /// The names of all that the operator must set before it can run on the operator's key.
    pub fn required_settings(&self) -> impl Iterator<Item = &str> {
        let variables = self.variables.values().filter(|variable| variable.default.is_none());
        let names = self.all_auth().flat_map(Auth::required_names).chain(variables.map(|variable| &variable.setting));
        names.map(String::as_str).chain(self.x402.as_ref().map(|_| x402::KEY_SETTING))
    }
}

#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ResponseSpec {
    pub empty_when: AnyOf,
    /// On top of every status outside 2xx.
    pub error_when: AnyOf,
    /// A success that costs nothing.
    pub free_when: AnyOf,
    /// Not ready: send it again, which the provider counts as one call.
    pub repeat_when: AnyOf,
    /// Errors with their own origin, code or advice. The first that holds wins.
    pub errors: Vec<ErrorRule>,
    /// Where the reply has the provider's id for the request, if not in a header.
    pub request_id: Option<Pointer>,
    /// Headers that the run shows, on top of the usual ones.
    pub headers: Vec<String>,
    /// The reply is a stream, whatever its content type says.
    pub stream: Option<StreamFormat>,
    /// Other hosts that a redirect may lead to, with no credential: `files.example.com`, `*.example.com` or `*`.
    pub redirect_hosts: Vec<String>,
    /// The provider does no work before a 307 or 308, so the request and its body can go to the new path.
    pub resend_on_redirect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StreamFormat {
    /// Server-sent events.
    Events,
    /// JSON Lines.
    Lines,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ErrorRule {
    pub when: AnyOf,
    pub origin: Option<Origin>,
    pub code: Option<String>,
    pub retryable: Option<bool>,
}

impl ResponseSpec {
    pub fn conditions(&self) -> impl Iterator<Item = &AnyOf> {
        let lists = [&self.empty_when, &self.error_when, &self.free_when, &self.repeat_when];
        lists.into_iter().chain(self.errors.iter().map(|rule| &rule.when))
    }
}

/// How fast a provider may be called. Runs beyond it wait in `READY`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pace {
    pub per_second: Option<std::num::NonZeroU32>,
    pub per_minute: Option<std::num::NonZeroU32>,
    /// Runs under way at once, async tasks included.
    pub concurrency: Option<std::num::NonZeroU32>,
}

impl Pace {
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }

    /// The least time between two requests.
    pub fn gap_ms(&self) -> u32 {
        let gap = |period: u32, calls: Option<std::num::NonZeroU32>| calls.map_or(0, |n| period.div_ceil(n.get()));
        gap(1_000, self.per_second).max(gap(60_000, self.per_minute))
    }
}

//! How a tool reaches its provider. Catalog sources are read straight into these types.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolbooth_wire::{contract::Effects, run::Origin};

use crate::{condition::AnyOf, defaults::Defaults, is_default, pagination::Pagination, pointer::Pointer, task::Task};

/// In `request.set`, this stands for the hold before the multiplier.
pub const HOLD_PLACEHOLDER: &str = "$hold_usd";
/// In `request.set`, this stands for the provider's key, for a request that wants it in a second place.
pub const KEY_PLACEHOLDER: &str = "$provider_key";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connector {
    pub base_url: String,
    pub auth: Option<Auth>,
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

/// Where the provider's key goes: exactly one of `header` and `query`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Auth {
    /// The name of the Worker secret that holds the operator's key.
    pub secret: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub prefix: String,
    /// Encode the key first, as HTTP Basic needs for `user:password`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base64: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    #[default]
    Get,
    Head,
    Options,
    Post,
    Put,
    Patch,
    Delete,
}

impl Method {
    /// Whether inputs go to the body unless they are placed.
    pub fn has_body(self) -> bool {
        matches!(self, Self::Post | Self::Put | Self::Patch)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestSpec {
    pub method: Method,
    /// Follows the base URL. `{name}` takes that input.
    pub path: String,
    /// Inputs that do not go to the default place, or not in the default form.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: BTreeMap<String, Parameter>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: BodySpec,
    /// Values that input cannot override.
    #[serde(default, skip_serializing_if = "is_default")]
    pub set: Fixed,
    /// Carries the run id, which makes it safe to send the request again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idempotency_header: Option<String>,
    /// The path is an MCP server's, and the body becomes the arguments of this call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcp: Option<crate::mcp::McpCall>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Parameter {
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// The provider's name for it, where that differs from the input's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub style: Option<Style>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Path,
    Query,
    Header,
    Cookie,
    Body,
}

/// How a list or an object becomes text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// `a=1&a=2`; an object's members become parameters of their own.
    Repeat,
    /// `a=1,2`; an object gives `a=key,value`.
    Comma,
    /// `a=1,2`; an object gives `a=key=value`.
    Pairs,
    Space,
    Pipe,
    Tab,
    /// In a path: `1.2`; an object gives `key=value.key=value`.
    Dots,
    /// In a path: `;a=1;a=2`; an object gives `;key=value`.
    Matrix,
    /// `a[key]=value` and `a[]=1`.
    Brackets,
    Json,
    /// A file in a multipart body, given in base64.
    File,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BodySpec {
    #[serde(skip_serializing_if = "is_default")]
    pub format: BodyFormat,
    /// The one input that is the whole body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BodyFormat {
    #[default]
    Json,
    Form,
    Multipart,
    /// The `from` input, as it is.
    Text,
    /// The `from` input, decoded from base64.
    Binary,
    None,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fixed {
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub query: Map<String, Value>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub body: Map<String, Value>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub headers: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ResponseSpec {
    #[serde(skip_serializing_if = "AnyOf::is_empty")]
    pub empty_when: AnyOf,
    /// On top of every status outside 2xx.
    #[serde(skip_serializing_if = "AnyOf::is_empty")]
    pub error_when: AnyOf,
    /// A success that costs nothing.
    #[serde(skip_serializing_if = "AnyOf::is_empty")]
    pub free_when: AnyOf,
    /// Not ready: send it again, which the provider counts as one call.
    #[serde(skip_serializing_if = "AnyOf::is_empty")]
    pub repeat_when: AnyOf,
    /// Errors with their own origin, code or advice. The first that holds wins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<ErrorRule>,
    /// Where the reply has the provider's id for the request, if not in a header.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<Pointer>,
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

/// How fast one account may call a provider. Runs beyond it wait in `READY`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pace {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_second: Option<std::num::NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_minute: Option<std::num::NonZeroU32>,
    /// Runs under way at once, async tasks included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub concurrency: Option<std::num::NonZeroU32>,
}

impl Pace {
    /// The least time between two requests.
    pub fn gap_ms(&self) -> u32 {
        let gap = |period: u32, calls: Option<std::num::NonZeroU32>| calls.map_or(0, |n| period.div_ceil(n.get()));
        gap(1_000, self.per_second).max(gap(60_000, self.per_minute))
    }
}

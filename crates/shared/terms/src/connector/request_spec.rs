//! The shape of one request: a tool's own, or a task's poll, result or cancel.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{is_default, pointer::Pointer, text::placeholders};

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

#[serde_with::skip_serializing_none]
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
    pub idempotency_header: Option<String>,
    /// The path is an MCP server's, and the body becomes the arguments of this call.
    pub mcp: Option<McpCall>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Parameter {
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// The provider's name for it, where that differs from the input's.
    pub name: Option<String>,
    pub style: Option<Style>,
    /// Of its part in a multipart body. A file's own type comes first.
    pub content_type: Option<String>,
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
    /// In a path: text keeps its slashes, and a list's items are segments.
    Segments,
    /// `a[key]=value` and `a[]=1`.
    Brackets,
    Json,
    /// A file in a multipart body.
    File,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BodySpec {
    #[serde(skip_serializing_if = "is_default")]
    pub format: BodyFormat,
    /// The one input that is the whole body.
    pub from: Option<String>,
    pub content_type: Option<String>,
    /// The members of `from` that are files, in a multipart body.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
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
    /// The `from` input, which is a file.
    Binary,
    /// A message made of the inputs `to`, `cc`, `bcc`, `subject`, `in_reply_to`, and `text` or `html`.
    Email,
    None,
}

#[serde_with::apply(Map => #[serde(skip_serializing_if = "Map::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fixed {
    pub query: Map<String, Value>,
    pub body: Map<String, Value>,
    pub headers: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct McpCall {
    /// The tool's name on the server.
    pub tool: String,
    /// The server speaks revision 2026-07-28, so no handshake is tried first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stateless: bool,
    /// Inputs that the server wants in `Mcp-Param-` headers too, by the rest of the header's name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, Pointer>,
}

impl RequestSpec {
    pub fn style_of(&self, input: &str) -> Option<Style> {
        self.parameters.get(input).and_then(|parameter| parameter.style)
    }

    pub fn place_of(&self, input: &str) -> Place {
        match self.parameters.get(input) {
            Some(Parameter { place: Some(place), .. }) => *place,
            _ if placeholders(&self.path).any(|name| name == input) => Place::Path,
            _ if self.body.from.as_deref() == Some(input) => Place::Body,
            _ if self.method.has_body() && self.body.from.is_none() => Place::Body,
            _ => Place::Query,
        }
    }

    pub fn wire_name<'a>(&'a self, input: &'a str) -> &'a str {
        self.parameters.get(input).and_then(|parameter| parameter.name.as_deref()).unwrap_or(input)
    }
}

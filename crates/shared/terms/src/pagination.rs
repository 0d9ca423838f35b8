//! Works out the input for a tool's next page.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_wire::Exact;

use crate::{
    condition::{AnyOf, Subject},
    connector::RequestSpec,
    pointer::Pointer,
    reply::Reply,
};

const CURSOR_BYTES_MAX: usize = 8 * 1024;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pagination {
    pub style: PageStyle,
    /// The input that takes `next_cursor`.
    pub input: String,
    /// For style `cursor`: where the reply has the next one.
    pub next: Option<Pointer>,
    /// The header that has it instead. In a `Link` header, it is in the query of the `next` link.
    pub next_header: Option<String>,
    /// The page's list. An empty page is the last. Style `offset` needs it.
    pub items: Option<Pointer>,
    /// The input that sets the page's size. A shorter page is the last.
    pub size_input: Option<String>,
    /// The highest offset or page that the provider takes.
    pub last: Option<u64>,
    #[serde(default, skip_serializing_if = "AnyOf::is_empty")]
    pub last_when: AnyOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PageStyle {
    Cursor,
    /// The input counts items.
    Offset,
    /// The input counts pages.
    Page,
}

/// The page that an input asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Page {
    position: u64,
    size: Option<u64>,
}

impl Pagination {
    pub fn page(&self, input: &Value) -> Page {
        let number = |name: &str| Exact::from_json(input.get(name)?).ok()?.to_u64();
        Page { position: number(&self.input).unwrap_or(0), size: self.size_input.as_deref().and_then(number) }
    }

    /// The value of `input` that asks for the page after this reply's.
    pub fn next(&self, page: Page, request: &RequestSpec, reply: &Reply) -> Option<Value> {
        let items = self.items.as_ref().map(|at| reply.count(at).unwrap_or(0) as u64);
        if self.last_when.holds(reply) || items.is_some_and(|items| items < page.size.unwrap_or(1).max(1)) {
            return None;
        }
        if let Some(name) = &self.next_header {
            return self.next_in_header(name, request.wire_name(&self.input), reply);
        }
        let step = match self.style {
            PageStyle::Cursor => {
                let at = self.next.as_ref().filter(|at| reply.is_set(at) && !reply.is_empty(at))?;
                reply.scalar(at).filter(|cursor| cursor.len() <= CURSOR_BYTES_MAX)?;
                return reply.value(at).map(|cursor| cursor.into_owned());
            }
            PageStyle::Offset => items?,
            PageStyle::Page => 1,
        };
        page.position.checked_add(step).filter(|next| self.last.is_none_or(|last| *next <= last)).map(Value::from)
    }

    fn next_in_header(&self, name: &str, parameter: &str, reply: &Reply) -> Option<Value> {
        let mut cursor = reply.header(name)?.to_owned();
        if name.eq_ignore_ascii_case("link") {
            let (_, query) = next_link(&cursor)?.split('#').next()?.split_once('?')?;
            let (_, value) = url::form_urlencoded::parse(query.as_bytes()).find(|(known, _)| known == parameter)?;
            cursor = value.into_owned();
        }
        match self.style {
            PageStyle::Cursor if cursor.is_empty() => None,
            PageStyle::Cursor => Some(cursor.into()),
            PageStyle::Offset | PageStyle::Page => {
                cursor.parse::<u64>().ok().filter(|next| self.last.is_none_or(|last| *next <= last)).map(Value::from)
            }
        }
    }
}

/// RFC 8288: `<https://example.com/?page=2>; rel="next", <…>; rel="last"`.
fn next_link(header: &str) -> Option<&str> {
    let is_next = |parameter: &str| {
        let Some((name, relations)) = parameter.split_once('=') else { return false };
        let mut relations = relations.split([' ', '"']);
        name.trim().eq_ignore_ascii_case("rel") && relations.any(|relation| relation.eq_ignore_ascii_case("next"))
    };
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split([';', ',']).any(is_next)).map(|(target, _)| target)
}

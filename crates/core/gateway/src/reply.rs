//! An HTTP response, as it is put together.

use std::{
    borrow::Cow,
    hash::{DefaultHasher, Hasher},
};

use serde::Serialize;
use toolbooth_platform::{Body, Response};
use toolbooth_wire::{ApiError, Code, error::Refusal, json};

use crate::principal::CREDENTIAL_MISSING;

#[derive(derive_more::Into)]
pub struct Reply(Response);

impl Reply {
    pub fn new(status: u16, content_type: &str, body: Body) -> Self {
        let headers = vec![
            ("content-type", content_type.to_owned().into()),
            ("cache-control", "no-store".into()),
            ("x-content-type-options", "nosniff".into()),
        ];
        Self(Response { status, headers, body })
    }

    pub fn text(status: u16, content_type: &str, text: impl Into<String>) -> Self {
        Self::new(status, content_type, text.into().into())
    }

    pub fn json(status: u16, value: &(impl Serialize + ?Sized)) -> Self {
        Self::text(status, "application/json", json::text(value))
    }

    pub fn empty(status: u16) -> Self {
        Self(Response { status, headers: Vec::new(), body: Body::Empty })
    }

    pub fn with(mut self, name: &'static str, value: impl Into<Cow<'static, str>>) -> Self {
        self.0.headers.retain(|(earlier, _)| *earlier != name);
        self.0.headers.push((name, value.into()));
        self
    }

    /// A browser saves it, and would run nothing in it even if it showed it.
    pub fn into_download(self, file_name: &str) -> Self {
        self.with("content-disposition", format!("attachment; filename=\"{file_name}\""))
            .with("content-security-policy", "default-src 'none'; sandbox")
    }

    pub fn with_etag(self) -> Self {
        let Body::Bytes(bytes) = &self.0.body else { return self };
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        let etag = format!("\"{:x}\"", hasher.finish());
        self.with("etag", etag).with("cache-control", "private, no-cache")
    }

    pub fn unless_unchanged(self, if_none_match: impl FnOnce() -> Option<String>) -> Self {
        let Some((_, etag)) = self.0.headers.iter().find(|(name, _)| *name == "etag") else { return self };
        // Cloudflare weakens an ETag when it compresses the reply.
        let matches = |known: &str| known.trim() == "*" || known.trim().trim_start_matches("W/") == etag;
        match if_none_match().is_some_and(|known| known.split(',').any(matches)) {
            true => Self(Response { status: 304, body: Body::Empty, ..self.0 }),
            false => self,
        }
    }

    /// `text` is the error in the envelope of its way in.
    pub fn refusal(error: &ApiError, text: String) -> Self {
        let reply = Self::text(error.code.http_status(), "application/json", text);
        match (error.code, error.retry_after_ms()) {
            (Code::Unauthorized, _) => reply.with("www-authenticate", "Bearer"),
            (Code::MethodNotAllowed, _) => {
                let methods = error.details.get("allowed").and_then(|list| list.as_array()).into_iter().flatten();
                reply.with("allow", methods.filter_map(|method| method.as_str()).collect::<Vec<_>>().join(", "))
            }
            (_, Some(wait_ms)) => reply.with("retry-after", wait_ms.div_ceil(1_000).to_string()),
            (_, None) => reply,
        }
    }

    /// Tells an OAuth client where to get a token for the resource at `path`, or a wider one.
    pub fn with_challenge(self, error: &ApiError, origin: &str, path: &str) -> Self {
        let fault = match error.code {
            Code::Unauthorized if error.details.contains_key(CREDENTIAL_MISSING) => "",
            Code::Unauthorized => r#"error="invalid_token", "#,
            Code::Forbidden if error.details.contains_key("required_scope") => r#"error="insufficient_scope", "#,
            _ => return self,
        };
        self.with("www-authenticate", format!(r#"Bearer {fault}resource_metadata="{origin}/.well-known/oauth-protected-resource{path}", scope="invoke read""#))
    }

    /// Adds to any that are there.
    pub fn with_cookie(mut self, cookie: String) -> Self {
        self.0.headers.push(("set-cookie", cookie.into()));
        self
    }

    pub fn preflight() -> Self {
        Self::empty(204)
            .with("access-control-allow-methods", "GET, POST, PUT, PATCH, DELETE")
            .with("access-control-allow-headers", "authorization, *")
            .with("access-control-max-age", "86400")
    }

    pub fn for_any_origin(self) -> Self {
        self.with("access-control-allow-origin", "*").with("access-control-expose-headers", "*")
    }
}

impl From<ApiError> for Reply {
    fn from(error: ApiError) -> Self {
        Self::refusal(&error, json::text(&Refusal { error: error.clone() }))
    }
}

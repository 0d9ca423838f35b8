//! The requests that price and run a tool.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{ApiError, Code, Hint, HintCode, Usd, error::check_name, json, limits::NAME_CHARS_MAX, text::digest};

pub const MAX_COST_DEFAULT: Usd = Usd::from_cents(50);

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InvokeRequest {
    pub tool_id: String,
    /// The price that you accept, from find, describe or quote.
    pub pricing_version: String,
    /// Matches the tool's `input_schema`.
    #[serde(default)]
    pub input: Value,
    /// The most that this call may cost. The default is 0.50.
    pub max_cost_usd: Option<Usd>,
    /// Groups the runs of one task.
    pub session_id: Option<String>,
    /// Refuses the call if the tool's schema or connector has changed.
    pub tool_version: Option<String>,
    /// Answer with only these JSON Pointers of the output, in which `*` is every item, such as `/results/*/url`.
    pub select: Option<Vec<String>>,
    /// Which of your accounts at the provider to use, if you have several.
    pub connection: Option<String>,
    /// For a tool that only reads: take, for free, an identical call's result of up to this age. That call must have given this too.
    pub max_age_s: Option<u32>,
}

impl InvokeRequest {
    pub fn from_body(body: &Value) -> Result<Self, ApiError> {
        if let Some(fields) = body.as_object() {
            refuse_prices(fields)?;
            require_pricing_version(fields)?;
        }
        let mut request: Self = json::decode(body)?;
        request.connection.take_if(|name| name.trim().is_empty());
        if let Some(name) = &request.connection {
            check_name("connection", name)?;
        }
        check_name("tool_id", &request.tool_id)?;
        check_name("pricing_version", &request.pricing_version)?;
        if let Some(id) = &request.session_id {
            check_name("session_id", id)?;
        }
        if let Some(version) = &request.tool_version {
            check_name("tool_version", version)?;
        }
        Ok(request)
    }

    /// Equal for the same request as sent, before defaults. The prefix is the hash's version.
    pub fn fingerprint(&self) -> String {
        let terms = json!([self.tool_id, self.pricing_version, self.max_cost_usd, self.session_id, self.tool_version]);
        let connection = self.connection.as_ref().map(json::text).unwrap_or_default();
        format!("1:{}", digest(json::canonical(&terms) + &connection + &json::canonical(&self.input), 64))
    }

    /// `None` unless it has a `max_age_s`.
    pub fn reuse(&self) -> Option<Reuse> {
        Some(Reuse { max_age_s: self.max_age_s?, input_digest: digest(json::canonical(&self.input), 64) })
    }
}

/// What is needed to find an earlier run that may stand for a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reuse {
    pub max_age_s: u32,
    pub input_digest: String,
}

fn refuse_prices(fields: &Map<String, Value>) -> Result<(), ApiError> {
    const WORDS: [&str; 8] = ["price", "pricing", "multiplier", "charge", "cost", "usd", "billing", "discount"];
    let sets_a_price = |name: &&String| {
        // Misspellings of the two real fields get the ordinary "did you mean".
        let name = name.to_lowercase();
        !name.starts_with("max") && !name.contains("version") && WORDS.iter().any(|word| name.contains(word))
    };
    let Some(field) = fields.keys().find(sets_a_price) else { return Ok(()) };
    let field = crate::text::shorten(field, 100);
    let hint = Hint::new(HintCode::FixRequest, format!("Remove `{field}`. To limit spending, send `max_cost_usd`."));
    Err(ApiError::new(Code::PriceNotClientSettable, "The catalog sets prices; a request cannot.", hint)
        .with("field", field))
}

fn require_pricing_version(fields: &Map<String, Value>) -> Result<(), ApiError> {
    let absent = fields.get("pricing_version").is_none_or(|version| version.is_null() || version == "");
    match fields.get("tool_id").and_then(Value::as_str) {
        Some(tool_id) if absent => Err(ApiError::new(
            Code::PricingVersionRequired,
            "`pricing_version` is required: it says which price you accept.",
            Hint::describe(
                &crate::text::shorten(tool_id, NAME_CHARS_MAX),
                "Describe the tool, and send its `pricing.pricing_version`.",
            ),
        )),
        _ => Ok(()),
    }
}

pub fn check_idempotency_key(key: &str) -> Result<(), ApiError> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._:-".contains(&byte);
    if (1..=NAME_CHARS_MAX).contains(&key.len()) && key.bytes().all(allowed) {
        return Ok(());
    }
    Err(ApiError::invalid("Idempotency-Key", "must match [A-Za-z0-9._:-]{1,200}"))
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QuoteRequest {
    pub tool_id: String,
    #[serde(default)]
    pub input: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Quote {
    /// What would be held for this input. The charge is never more.
    pub maximum_usd: Usd,
    pub pricing_version: String,
    pub tool_version: String,
}

//! The requests that go to Stripe, spelled as its own libraries spell them.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub const ADDRESS: &str = "https://api.stripe.com";
const VERSION: &str = "2026-12-16.endive";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Request {
    /// With its query.
    path: String,
    /// The form that it posts, and its idempotency key.
    post: Option<(String, String)>,
}

pub struct Checkout<'a> {
    pub top_up_id: &'a str,
    pub account_id: &'a str,
    /// The payer sees it, and so knows whom the money is for.
    pub account_name: &'a str,
    pub cents: u32,
    /// The gateway's.
    pub origin: &'a str,
}

fn escaped(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

impl Request {
    pub fn create_session(checkout: &Checkout<'_>) -> Self {
        let Checkout { top_up_id, account_id, account_name, cents, origin } = *checkout;
        let fields: [(&str, &str); 13] = [
            ("mode", "payment"),
            // A new Stripe account has it on, and it refuses a price that has no tax code.
            ("managed_payments[enabled]", "false"),
            ("client_reference_id", top_up_id),
            ("success_url", &format!("{origin}/#/paid/{top_up_id}")),
            ("cancel_url", &format!("{origin}/")),
            ("line_items[0][quantity]", "1"),
            ("line_items[0][price_data][currency]", "usd"),
            ("line_items[0][price_data][unit_amount]", &cents.to_string()),
            ("line_items[0][price_data][product_data][name]", &format!("Toolbooth credit for {account_name}")),
            ("metadata[account_id]", account_id),
            ("metadata[top_up_id]", top_up_id),
            ("payment_intent_data[metadata][account_id]", account_id),
            ("payment_intent_data[metadata][top_up_id]", top_up_id),
        ];
        let form = fields.map(|(name, value)| format!("{name}={}", escaped(value))).join("&");
        Self { path: "/v1/checkout/sessions".to_owned(), post: Some((form, top_up_id.to_owned())) }
    }

    pub fn session(id: &str) -> Self {
        Self { path: format!("/v1/checkout/sessions/{}", escaped(id)), post: None }
    }

    pub fn refunds(payment_intent: &str) -> Self {
        Self::list("refunds", payment_intent)
    }

    pub fn disputes(payment_intent: &str) -> Self {
        Self::list("disputes", payment_intent)
    }

    fn list(name: &str, payment_intent: &str) -> Self {
        Self { path: format!("/v1/{name}?payment_intent={}&limit=100", escaped(payment_intent)), post: None }
    }

    pub fn method(&self) -> &'static str {
        if self.post.is_some() { "POST" } else { "GET" }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn body(&self) -> Option<&str> {
        self.post.as_ref().map(|(form, _)| form.as_str())
    }

    pub fn headers(&self, secret_key: &str) -> Vec<(&'static str, String)> {
        let mut headers = vec![
            ("authorization", format!("Bearer {secret_key}")),
            ("accept", "application/json".to_owned()),
            ("stripe-version", VERSION.to_owned()),
        ];
        if let Some((_, idempotency_key)) = &self.post {
            headers.push(("content-type", "application/x-www-form-urlencoded".to_owned()));
            headers.push(("idempotency-key", idempotency_key.clone()));
        }
        headers
    }
}

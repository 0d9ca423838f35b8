//! The keys of the source files, apart from prices. `docs/catalog.md` explains them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use toolbooth_terms::{
    connector::{Auth, Fixed, OAuth2, Pace, RequestSpec, ResponseSpec, Task, Variable},
    one_or_many::OneOrMany,
    pagination::Pagination,
};
use toolbooth_wire::{
    Exact,
    contract::{Access, Effects, Eligibility, Example, Output},
};

use crate::price::source::PricingSource;

/// Dollar rates by name. A null one is for the operator to set.
pub type Rates = BTreeMap<String, Option<Exact>>;

/// `taxonomy.yaml`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TaxonomySource {
    pub groups: BTreeMap<String, GroupSource>,
    pub categories: BTreeMap<String, CategorySource>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupSource {
    pub name: String,
    #[serde(default)]
    pub aliases: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CategorySource {
    pub name: String,
    #[serde(default)]
    pub groups: Vec<String>,
    #[serde(default)]
    pub aliases: Vec<String>,
}

/// `operator.yaml`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OperatorSource {
    /// For every tool that has none of its own here.
    pub multiplier: Option<Exact>,
    /// Customers see only what they pay: no base price and no multiplier.
    pub hide_base_prices: Option<bool>,
    pub providers: BTreeMap<String, Overrides>,
    pub tools: BTreeMap<String, Overrides>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Overrides {
    pub enabled: Option<bool>,
    pub rates: BTreeMap<String, Exact>,
    pub multiplier: Option<Exact>,
    pub base_url: Option<String>,
    /// These three take the place of those under `oauth2`.
    /// Without `revocation_url`, it also turns revoking off, so that no token goes to a server that did not give it.
    pub token_url: Option<String>,
    pub authorization_url: Option<String>,
    pub revocation_url: Option<String>,
    pub access: Option<Access>,
    pub eligibility: Option<Eligibility>,
    pub pace: Option<Pace>,
    /// Only for a tool, in place of its own.
    pub pricing: Option<PricingSource>,
    /// Only for a provider.
    pub shared_pace: Option<Pace>,
    /// Send the caller's `traceparent` header on to the provider.
    pub traceparent: Option<bool>,
}

impl Overrides {
    pub fn apply_to(&self, oauth: &mut OAuth2) {
        if let Some(url) = &self.token_url {
            oauth.token_url.clone_from(url);
            oauth.revocation_url = None;
        }
        if oauth.authorization_url.is_some() {
            oauth.authorization_url = self.authorization_url.clone().or(oauth.authorization_url.take());
            oauth.revocation_url = self.revocation_url.clone().or(oauth.revocation_url.take());
        }
    }

    /// Those of an authorization server, each with its key.
    pub fn oauth_urls(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let urls = [
            ("token_url", &self.token_url),
            ("authorization_url", &self.authorization_url),
            ("revocation_url", &self.revocation_url),
        ];
        urls.into_iter().filter_map(|(key, url)| Some((key, url.as_ref()?)))
    }

    /// Each key that `top` has takes the place of this one's.
    fn overlaid(self, top: Self) -> Self {
        Self {
            enabled: top.enabled.or(self.enabled),
            rates: self.rates.into_iter().chain(top.rates).collect(),
            multiplier: top.multiplier.or(self.multiplier),
            base_url: top.base_url.or(self.base_url),
            token_url: top.token_url.or(self.token_url),
            authorization_url: top.authorization_url.or(self.authorization_url),
            revocation_url: top.revocation_url.or(self.revocation_url),
            access: top.access.or(self.access),
            eligibility: top.eligibility.or(self.eligibility),
            pace: top.pace.or(self.pace),
            pricing: top.pricing.or(self.pricing),
            shared_pace: top.shared_pace.or(self.shared_pace),
            traceparent: top.traceparent.or(self.traceparent),
        }
    }
}

impl OperatorSource {
    /// With the file of a later folder.
    pub fn overlaid(mut self, top: Self) -> Self {
        for (entries, later) in [(&mut self.providers, top.providers), (&mut self.tools, top.tools)] {
            for (id, overrides) in later {
                let earlier = entries.remove(&id).unwrap_or_default();
                entries.insert(id, earlier.overlaid(overrides));
            }
        }
        self.multiplier = top.multiplier.or(self.multiplier);
        self.hide_base_prices = top.hide_base_prices.or(self.hide_base_prices);
        self
    }

    /// A tool's own overrides win over its provider's, and those over the multiplier for everything.
    pub fn overrides(&self, provider: &str, tool_id: &str) -> Overrides {
        let all = Overrides { multiplier: self.multiplier.clone(), ..Overrides::default() };
        let mut wide = all.overlaid(self.providers.get(provider).cloned().unwrap_or_default());
        let own = self.tools.get(tool_id).cloned().unwrap_or_default();
        if own.pricing.iter().flat_map(PricingSource::periods).any(|period| period.multiplier.is_some()) {
            wide.multiplier = None;
        }
        wide.overlaid(own)
    }
}

/// `provider.yaml`. Required keys are optional here so that all that are missing can be reported together.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProviderSource {
    #[schemars(required)]
    pub name: Option<String>,
    pub homepage: Option<String>,
    pub docs_url: Option<String>,
    /// The credit that the provider asks for wherever its data is shown.
    pub attribution: Option<String>,
    #[schemars(required)]
    pub base_url: Option<String>,
    /// What stands for each `{name}` in a base URL or a token URL.
    #[serde(default)]
    pub variables: BTreeMap<String, Variable>,
    /// The secret that its tools send, or a list of them.
    #[serde(default)]
    pub auth: AuthList,
    /// Secrets that only the tools which name them send.
    #[serde(default)]
    pub other_auth: AuthList,
    /// Its paid tools that send no key are paid from the operator's wallet.
    pub x402: Option<SellerSource>,
    /// It turns away a `User-Agent` that lacks TOOLBOOTH_CONTACT.
    #[serde(default)]
    pub needs_contact: bool,
    /// The public list that it was imported from. Its tools rank behind curated ones that fit as well.
    pub listed_in: Option<String>,
    pub access: Option<Access>,
    /// The default is `byok` with `auth`, and `internal-validation` without.
    pub eligibility: Option<Eligibility>,
    #[serde(default)]
    pub rates: Rates,
    /// For each account.
    #[serde(default)]
    pub pace: Pace,
    /// For all accounts together, on the operator's key.
    #[serde(default)]
    pub shared_pace: Pace,
    /// For trying Toolbooth out. Left out of production bundles.
    #[serde(default)]
    pub sandbox: bool,
    /// Left out of production bundles until the operator enables it.
    #[serde(default)]
    pub non_commercial: bool,
    #[serde(default)]
    pub defaults: ToolDefaults,
}

/// What a provider's tools have in common. Lists add to a tool's own; anything else applies where the tool is silent.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ToolDefaults {
    pub categories: Vec<String>,
    pub tags: Vec<String>,
    pub max_duration_ms: Option<u32>,
    /// Added to each tool's `request.set`.
    pub set: Fixed,
    pub response: ResponseSpec,
    pub pricing: Option<PricingSource>,
}

/// One entry, or a list of them.
#[derive(Default, JsonSchema)]
#[serde(untagged)]
pub enum AuthList {
    #[default]
    None,
    One(Box<Auth>),
    Several(Vec<Auth>),
}

impl<'de> Deserialize<'de> for AuthList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany {
            expected: "a mapping with `secret`, or a list of them",
            one: |auth| Self::One(Box::new(auth)),
            many: Self::Several,
            null: Some(Self::None),
            word: None,
        })
    }
}

impl AuthList {
    pub fn entries(&self) -> &[Auth] {
        match self {
            Self::None => &[],
            Self::One(auth) => std::slice::from_ref(auth),
            Self::Several(list) => list,
        }
    }

    /// Of the secrets that an account can have its own values for.
    pub fn names(&self) -> Vec<String> {
        self.entries().iter().filter(|auth| auth.connection().is_none()).flat_map(Auth::names).cloned().collect()
    }
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SellerSource {
    /// The seller's address. Without one, its tools cannot run.
    pub pay_to: Option<String>,
    /// `base`, which is the default, `base-sepolia` or `eip155:CHAIN_ID`.
    pub network: Option<String>,
    /// A token that is worth a dollar and has six decimals. The default is the network's USDC.
    pub asset: Option<String>,
}

/// One tool's file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolSource {
    #[schemars(required)]
    pub title: Option<String>,
    #[schemars(required)]
    pub description: Option<String>,
    /// The job that it does, such as `web.search`. Tools that share one are alternatives.
    pub capability: Option<String>,
    #[serde(default)]
    pub categories: Vec<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub use_cases: Vec<String>,
    /// It can help with almost any question, so find offers it when nothing specific fits.
    #[serde(default)]
    pub general: bool,
    /// Queries for which find must list the tool. They are checked, not indexed.
    #[serde(default)]
    pub found_by: Vec<String>,
    #[schemars(required)]
    pub input_schema: Option<Value>,
    #[serde(default)]
    pub send_defaults: SentDefaults,
    #[serde(default)]
    pub examples: Vec<Example>,
    #[serde(default)]
    pub output: Output,
    /// Shown in the contract as written.
    pub limits: Option<Map<String, Value>>,
    /// Where the tool has a host of its own.
    pub base_url: Option<String>,
    #[schemars(required)]
    pub request: Option<RequestSpec>,
    #[serde(default)]
    pub response: ResponseSpec,
    #[serde(rename = "async")]
    pub task: Option<Task>,
    pub pagination: Option<Pagination>,
    pub max_duration_ms: Option<u32>,
    pub pace: Option<Pace>,
    pub access: Option<Access>,
    pub effects: Option<Effects>,
    #[serde(default)]
    pub sandbox: bool,
    /// It is called without the provider's key.
    #[serde(default)]
    pub keyless: bool,
    /// The names of the secrets that it sends, in place of those under the provider's `auth`.
    pub secrets: Option<Vec<String>>,
    /// The scopes of its token, in place of those under `oauth2`.
    pub scopes: Option<Vec<String>>,
    /// Each key takes the place of the provider's.
    pub x402: Option<SellerSource>,
    /// Without it the tool is pending, and cannot run.
    pub pricing: Option<PricingSource>,
    /// The build checks what each would cost.
    pub replies: Option<crate::replies::Replies>,
}

/// Which of the schema's defaults are filled in and sent. All of them are shown.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SentDefaults {
    #[default]
    All,
    /// Those that a price, the path or pagination reads.
    Priced,
}

/// A JSON Schema for each kind of source file, by name. Editors know draft 7 best.
pub fn editor_schemas() -> [(&'static str, Value); 5] {
    fn of<T: JsonSchema>() -> Value {
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().to_value()
    }
    [
        ("tool", of::<ToolSource>()),
        ("provider", of::<ProviderSource>()),
        ("taxonomy", of::<TaxonomySource>()),
        ("operator", of::<OperatorSource>()),
        ("use-cases", of::<crate::use_cases::Written>()),
    ]
}

impl ToolSource {
    pub fn inherit(&mut self, defaults: &ToolDefaults) {
        for (own, shared) in [(&mut self.categories, &defaults.categories), (&mut self.tags, &defaults.tags)] {
            own.extend(shared.iter().cloned());
            let mut seen = std::collections::BTreeSet::new();
            own.retain(|item| seen.insert(item.clone()));
        }
        self.max_duration_ms = self.max_duration_ms.or(defaults.max_duration_ms);
        self.pricing = self.pricing.take().or_else(|| defaults.pricing.clone());
        let own = &mut self.response;
        let shared = defaults.response.clone();
        own.empty_when.0.extend(shared.empty_when.0);
        own.error_when.0.extend(shared.error_when.0);
        own.free_when.0.extend(shared.free_when.0);
        own.repeat_when.0.extend(shared.repeat_when.0);
        own.errors.extend(shared.errors);
        own.headers.extend(shared.headers);
        own.redirect_hosts.extend(shared.redirect_hosts);
        own.resend_on_redirect |= shared.resend_on_redirect;
        own.stream = own.stream.or(shared.stream);
        own.request_id = own.request_id.take().or(shared.request_id);
        if let Some(RequestSpec { set, .. }) = &mut self.request {
            let Fixed { query, body, headers } = defaults.set.clone();
            for (own, shared) in [(&mut set.query, query), (&mut set.body, body), (&mut set.headers, headers)] {
                *own = shared.into_iter().chain(std::mem::take(own)).collect();
            }
        }
    }
}

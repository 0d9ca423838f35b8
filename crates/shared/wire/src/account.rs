//! What an account's owner reads and sets: keys, budgets, provider keys and usage.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::rust::double_option;

use crate::{
    Millis, Usd,
    approval::ApprovalRule,
    rule::Rule,
    run::Caller,
    text::{matches, provider_of},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PageQuery {
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Invoke,
    Read,
    Manage,
}

/// Caps on settled plus held spend. Days and months are in UTC.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub day_usd: Option<Usd>,
    pub month_usd: Option<Usd>,
    pub total_usd: Option<Usd>,
    /// Lowers each call's `max_cost_usd`.
    pub per_call_usd: Option<Usd>,
    /// On a key: a cap for each of its sessions, which makes `session_id` required.
    pub per_session_usd: Option<Usd>,
}

impl Budget {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// A cap that is left out stays as it is, and one that is null is lifted.
#[serde_with::apply(Option => #[serde(deserialize_with = "double_option::deserialize", skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetChange {
    pub day_usd: Option<Option<Usd>>,
    pub month_usd: Option<Option<Usd>>,
    pub total_usd: Option<Option<Usd>>,
    pub per_call_usd: Option<Option<Usd>>,
    pub per_session_usd: Option<Option<Usd>>,
}

impl BudgetChange {
    pub fn applied_to(self, budget: Budget) -> Budget {
        Budget {
            day_usd: self.day_usd.unwrap_or(budget.day_usd),
            month_usd: self.month_usd.unwrap_or(budget.month_usd),
            total_usd: self.total_usd.unwrap_or(budget.total_usd),
            per_call_usd: self.per_call_usd.unwrap_or(budget.per_call_usd),
            per_session_usd: self.per_session_usd.unwrap_or(budget.per_session_usd),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BudgetScope {
    Account,
    Key,
    Session,
    /// Set when the app is connected.
    App,
    /// All of one person's keys, apps and sign-ins.
    Member,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Day,
    Month,
    Total,
    /// One session's share of a key.
    Session,
}

/// Where one cap stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BudgetStanding {
    pub scope: BudgetScope,
    /// The key, session, app or member.
    pub id: Option<String>,
    pub period: Period,
    pub limit_usd: Usd,
    pub spent_usd: Usd,
    pub held_usd: Usd,
    pub remaining_usd: Usd,
    pub resets_at: Option<Millis>,
    /// The caller put this total on its own session.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub set_by_caller: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BudgetInfo {
    pub scope: BudgetScope,
    pub id: Option<String>,
    pub budget: Budget,
    pub standings: Vec<BudgetStanding>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BudgetList {
    pub budgets: Vec<BudgetInfo>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    pub name: String,
    pub scopes: Vec<Scope>,
    pub expires_at: Option<Millis>,
    pub budget: Option<Budget>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<ApprovalRule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<Rule>>,
    /// It uses the account's connections, and none of its person's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared_connections_only: bool,
    /// With either list, the key runs only these tools and these providers' tools. A `*` is any text.
    pub allowed_tools: Option<Vec<String>>,
    pub allowed_providers: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeyInfo {
    pub key_id: String,
    pub name: String,
    pub scopes: Vec<Scope>,
    pub created_at: Millis,
    pub expires_at: Option<Millis>,
    pub revoked_at: Option<Millis>,
    #[serde(default)]
    pub budget: Budget,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<ApprovalRule>,
    pub allowed_tools: Option<Vec<String>>,
    pub allowed_providers: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    /// About `rules`, in the reply that saves them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// It uses the account's connections, and none of its person's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared_connections_only: bool,
    /// Who made it. It ends when they leave the account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person_id: Option<String>,
    /// The key itself, in the reply that creates it and never again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

/// Replaces both lists. With neither, the key may run any tool. A `*` is any text.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AllowList {
    pub allowed_tools: Option<Vec<String>>,
    pub allowed_providers: Option<Vec<String>>,
}

pub fn is_allowed(tools: Option<&[String]>, providers: Option<&[String]>, tool_id: &str) -> bool {
    let lists = |list: Option<&[String]>, id: &str| list.unwrap_or_default().iter().any(|entry| matches(entry, id));
    (tools.is_none() && providers.is_none()) || lists(tools, tool_id) || lists(providers, provider_of(tool_id))
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyQuery {
    /// A part of the key's name or id. The case of English letters does not matter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// Leave out those that are revoked or expired.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub live: Option<bool>,
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct KeyPage {
    pub keys: Vec<KeyInfo>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WhoamiQuery {
    /// Also report the budgets of this session.
    pub session_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Whoami {
    pub account_id: String,
    pub account_name: String,
    pub suspended: bool,
    pub caller: Caller,
    pub scopes: Vec<Scope>,
    pub expires_at: Option<Millis>,
    pub allowed_tools: Option<Vec<String>>,
    pub allowed_providers: Option<Vec<String>>,
    /// The lowest per-call cap that binds the caller.
    pub per_call_usd: Option<Usd>,
    /// When set, every call needs a `session_id`.
    pub per_session_usd: Option<Usd>,
    pub budgets: Vec<BudgetStanding>,
    /// All that bind the caller: the account's, the member's, the key's and the app's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    /// Which of the caller's calls need the owner's approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<ApprovalRule>,
}

/// An app that was let in through OAuth.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AppInfo {
    pub app_id: String,
    /// What the app calls itself.
    pub name: String,
    /// The key that approved it.
    pub key_id: String,
    /// Who connected it.
    pub person_id: Option<String>,
    pub scopes: Vec<Scope>,
    pub resource: String,
    pub created_at: Millis,
    pub budget: Budget,
    pub approval: Option<ApprovalRule>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    pub standings: Vec<BudgetStanding>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AppList {
    pub apps: Vec<AppInfo>,
    /// There are more than the 1,000 that were renewed last.
    #[serde(default)]
    pub truncated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    Day,
    Tool,
    Key,
    Session,
    Person,
    App,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Json,
    Csv,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UsageQuery {
    /// The first day. The default is 29 days before `to`.
    pub from: Option<Millis>,
    /// The last day. The default is today.
    pub to: Option<Millis>,
    /// The default is `day`.
    pub group_by: Option<Vec<Dimension>>,
    pub format: Option<Format>,
}

/// The first and last day of a report.
pub fn report_days(from: Option<Millis>, to: Option<Millis>, now: Millis) -> Result<(Millis, Millis), crate::ApiError> {
    let to = to.unwrap_or(now).day_start();
    let from = from.unwrap_or(to.minus(29 * crate::time::DAY_MS)).day_start();
    if from > to { Err(crate::ApiError::invalid("from", "must not be after `to`")) } else { Ok((from, to)) }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UsageRow {
    /// Null unless grouped by it, like the next five.
    pub day: Option<String>,
    pub tool_id: Option<String>,
    pub key_id: Option<String>,
    pub session_id: Option<String>,
    #[serde(default)]
    pub person_id: Option<String>,
    #[serde(default)]
    pub app_id: Option<String>,
    /// It comes with `app_id`.
    #[serde(default)]
    pub app_name: Option<String>,
    pub runs: u64,
    pub completed: u64,
    pub charged_usd: Usd,
    pub refunded_usd: Usd,
    pub net_usd: Usd,
    /// The list price of calls on the account's own provider keys.
    pub own_key_usd: Usd,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct UsageReport {
    pub from: String,
    pub to: String,
    pub rows: Vec<UsageRow>,
    pub total: UsageRow,
}

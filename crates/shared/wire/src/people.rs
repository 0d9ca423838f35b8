//! People, and their places in accounts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApiError, Millis,
    account::{Budget, BudgetChange, BudgetStanding, Scope},
    error::check_name,
    rule::Rule,
};

pub const PERSON_ID_PREFIX: &str = "per_";

/// Someone who has signed in through an identity provider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Person {
    /// It follows from their issuer and subject.
    pub person_id: String,
    pub name: String,
    /// In lower case, and only if their provider has verified it.
    pub email: Option<String>,
    /// Further addresses that their provider has verified.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_emails: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub voucher: Option<Voucher>,
}

/// Whose word it is that a person has their addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Voucher {
    OpenId,
    /// It verifies an address once, and never learns that the address has passed to someone else.
    Github,
    /// GitHub's word does not count on a gateway that has OpenID Connect.
    Nobody,
}

impl Person {
    /// Those that count for an invitation or a domain.
    pub fn addresses(&self) -> Vec<&str> {
        if self.voucher == Some(Voucher::Nobody) {
            return Vec::new();
        }
        self.email.iter().chain(&self.other_emails).map(String::as_str).collect()
    }

    /// Anyone can choose any name, so the address is better.
    pub fn label(&self) -> &str {
        self.email.as_deref().unwrap_or(&self.name)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Owner,
    #[default]
    Member,
}

impl Role {
    pub fn scopes(self) -> Vec<Scope> {
        match self {
            Self::Owner => vec![Scope::Invoke, Scope::Read, Scope::Manage],
            Self::Member => vec![Scope::Invoke, Scope::Read],
        }
    }
}

/// It names the person by `email` or by `person_id`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMember {
    /// The first person who signs in with this address, verified, becomes the member.
    pub email: Option<String>,
    /// For someone whose provider verifies no address. The console shows them their id.
    pub person_id: Option<String>,
    /// The default is `member`.
    pub role: Option<Role>,
    /// It covers all of their keys, apps and sign-ins together. An owner has none.
    pub budget: Option<Budget>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<Rule>>,
}

impl NewMember {
    /// With the address as it is compared.
    pub fn checked(mut self) -> Result<Self, ApiError> {
        self.email = self.email.map(|email| email.trim().to_lowercase());
        match (&self.email, &self.person_id) {
            (Some(email), None) => check_email(email)?,
            (None, Some(id)) if id.starts_with(PERSON_ID_PREFIX) => check_name("person_id", id)?,
            (None, Some(_)) => {
                return Err(ApiError::invalid("person_id", format!("must start with {PERSON_ID_PREFIX}")));
            }
            _ => return Err(ApiError::invalid("email", "or `person_id` is required, but not both")),
        }
        Ok(self)
    }
}

fn check_email(email: &str) -> Result<(), ApiError> {
    check_name("email", email)?;
    let parts: Vec<&str> = email.split('@').collect();
    let is_one_address = !email.contains(|c: char| c.is_whitespace() || matches!(c, '<' | '>' | ',' | ';'));
    if is_one_address && parts.len() == 2 && !parts.contains(&"") {
        return Ok(());
    }
    Err(ApiError::invalid("email", "must be one address, such as name@example.com"))
}

/// Fields that are left out stay as they are.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberChange {
    /// A new owner loses their budget, and a former one their keys with `manage`.
    pub role: Option<Role>,
    /// It replaces the budget.
    pub budget: Option<Budget>,
    /// It changes only the caps that it names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_change: Option<BudgetChange>,
    /// They replace those that are there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<Rule>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MemberInfo {
    pub member_id: String,
    pub person_id: Option<String>,
    pub email: Option<String>,
    pub name: Option<String>,
    pub role: Role,
    pub budget: Budget,
    pub standings: Vec<BudgetStanding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    /// About `rules`, in the reply that saves them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    pub created_at: Millis,
    /// Null while they are only invited.
    pub joined_at: Option<Millis>,
    /// They then enter the account when they first sign in. Anyone else's invitation waits for them to choose it.
    #[serde(default)]
    pub invited_by_operator: bool,
}

/// The oldest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MemberList {
    pub members: Vec<MemberInfo>,
}

//! Who calls an account, and what they ask. The auditor keeps its books from these, and never from a message.

use std::ops::Range;

use toolbooth_wire::{
    account::{Budget, BudgetScope},
    approval::Verdict,
    batch::BatchMode,
    rule::Otherwise,
};

use crate::{CENT, Pico, tools::Tool};

/// More keys and sessions than the account keeps in its own row.
pub const KEYS: [&str; 7] = ["k0", "k1", "k2", REVOKED_KEY, EXPIRING_KEY, MEMBERS_KEYS[0], MEMBERS_KEYS[1]];
pub const REVOKED_KEY: &str = "k3";
pub const EXPIRING_KEY: &str = "k4";
/// One member has made both, so the member's budget binds them together.
pub const MEMBERS_KEYS: [&str; 2] = ["m0", "m1"];
/// Each with its key. The first is for HTTP. The second is for MCP, and may be disconnected.
pub const APPS: [(&str, &str); 2] = [("a0", "k0"), ("a1", "k1")];
pub const SESSIONS: [&str; 3] = ["s0", "s1", "s2"];

/// A key, and the app on it if there is one.
pub type Agent = (&'static str, Option<&'static str>);

/// The cost above which an agent's calls need approval.
pub fn approval_mark(agent: Agent) -> Option<Pico> {
    match agent {
        ("k2", _) => Some(CENT),
        (_, Some("a0")) => Some(2 * CENT),
        _ => None,
    }
}

/// Whose a connection is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Account,
    Member,
}

/// Whom a rule binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Account,
    Member,
    Key(&'static str),
    App(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The default is every tool.
    pub tool: Option<Tool>,
    /// Without it, no call passes.
    pub most_units: Option<u32>,
    pub otherwise: Otherwise,
}

/// What an agent asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    /// Empty if it gave none, until the edge has made one up.
    pub idempotency_key: String,
    pub key: &'static str,
    pub app: Option<&'static str>,
    pub session: &'static str,
    pub tool: Tool,
    /// The provider's.
    pub rate: Pico,
    pub pricing_version: String,
    pub units: u32,
    pub cap: Pico,
    /// Its input is too large for the run's row.
    pub is_large: bool,
    /// A model asked for it, with no idempotency key.
    pub is_keyless: bool,
}

impl Order {
    pub fn is_members(&self) -> bool {
        MEMBERS_KEYS.contains(&self.key)
    }

    pub fn is_of_batch(&self) -> bool {
        self.idempotency_key.contains(':')
    }

    /// Each credential has its own idempotency keys.
    pub fn scoped_key(&self) -> String {
        format!("{} {} {:?}", self.idempotency_key, self.key, self.app)
    }

    pub fn fingerprint(&self) -> String {
        format!("{:?}", Self { idempotency_key: String::new(), ..self.clone() })
    }
}

/// A batch that an agent asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// Empty if a model gave none.
    pub idempotency_key: String,
    /// A list of calls or, with `steps`, every step's own call and its fallbacks.
    pub orders: Vec<Order>,
    pub total: Pico,
    pub mode: BatchMode,
    pub steps: Vec<JobStep>,
    /// Each step makes its call for this many items, whose `units` count from 1.
    pub items: usize,
    pub resumes: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobStep {
    /// Among its job's orders.
    pub tries: Range<usize>,
    /// The step that it takes its items from, if not from the data.
    pub after: Option<usize>,
}

/// An order that the owner was asked about.
pub struct Question {
    pub approval_id: String,
    pub order: Order,
}

/// A credential that must be refused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intrusion {
    AlteredKey,
    RefreshTokenAsBearer,
    CookieAsBearer,
    CookieFromElsewhere,
    KeyAsOperator,
    AlteredAdminToken,
    ShortenedAdminToken,
    TokenForOtherResource,
    AgentAsOwner,
}

#[derive(Clone, Debug)]
pub enum Act {
    Invoke(Order),
    StartBatch(Job),
    ReadRun(Agent, String),
    ReadResult(Agent, String),
    CapSession(Agent, &'static str, Pico),
    Intrude(Intrusion),

    Stop(String),
    StopBatch(String),
    Erase(String),
    Decide(String, Verdict),
    SetBudget(BudgetScope, Option<&'static str>, Budget),
    SetOwnKey(bool),
    /// With the provider's number for the grant, once the flow has been begun.
    Connect(Owner, Option<usize>),
    Disconnect(Owner),
    SetRule(Subject, Option<Rule>),
    RevokeKey(&'static str),
    RevokeApp(&'static str),
    SetAllowList(&'static str, Option<Vec<String>>),
    Renew(&'static str),
    ReadWallet,

    /// These three have a reference.
    Credit(String, Pico),
    Adjust(String, Pico),
    Refund(String, String, Option<Pico>),
    Suspend(bool),
    Grant(bool),
}

impl Act {
    pub fn agent(&self) -> Option<Agent> {
        match self {
            Self::Invoke(order) => Some((order.key, order.app)),
            Self::StartBatch(job) => Some((job.orders[0].key, job.orders[0].app)),
            Self::ReadRun(agent, _) | Self::ReadResult(agent, _) | Self::CapSession(agent, ..) => Some(*agent),
            _ => None,
        }
    }

    /// What an identical one has too, if a model has asked for it with no key.
    pub fn keyless_fingerprint(&self) -> Option<String> {
        match self {
            Self::Invoke(order) if order.is_keyless => Some(order.fingerprint()),
            Self::StartBatch(job) if job.idempotency_key.is_empty() => Some(format!("{job:?}")),
            _ => None,
        }
    }
}

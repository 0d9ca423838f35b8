//! What the directory is asked. It holds the list of disabled tools, and keeps a copy in R2 for when it is down.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use toolbooth_platform::Env;
use toolbooth_stripe::Reversals;
use toolbooth_wire::{
    ApiError, Millis,
    account::PageQuery,
    admin::{AccountListing, AccountQuery, Disabled, FeedbackQuery, FeedbackSender, NewFeedback},
    alert::Alert,
    change::Change,
    people::{MemberInfo, Person},
    sale::Sale,
};

use crate::transport::{self, DEADLINE_MS, Object};

pub const DISABLED_COPY_KEY: &str = "operator/disabled.json";

/// One sign-in of a person's, or with the admin token.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SignIn {
    pub id: String,
    pub ends_at: Millis,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OperatorCommand {
    AddAccount(AccountListing),
    Accounts(AccountQuery),
    /// Answers with the ids of the accounts that may have a run, the likeliest first.
    AccountsForRun {
        prefix: String,
    },
    /// Answers with the person's [`Membership`]s.
    Memberships(Person),
    IndexMembers {
        account_id: String,
        members: Vec<MemberInfo>,
    },
    AddRestored {
        account: AccountListing,
        members: Vec<MemberInfo>,
    },
    /// The member has just signed in.
    NoteSignIn {
        account_id: String,
        member: MemberInfo,
        /// Their account has dropped its other invitations to these.
        addresses: Vec<String>,
    },
    ForgetMember {
        account_id: String,
        member_id: String,
    },
    /// Answers with a [`Founding`].
    BeginFounding {
        founder: Person,
        account_id: String,
    },
    Disabled,
    SetDisabled {
        id: String,
        disabled: bool,
        operator: Option<Person>,
    },
    /// Each with its number in its account's log.
    LogChanges(Vec<(i64, Change)>),
    Changes(PageQuery),
    AddFeedback(NewFeedback, Option<FeedbackSender>),
    Feedback(FeedbackQuery),
    Raise(Vec<Alert>),
    NoteSales {
        account_id: String,
        sales: Vec<Sale>,
    },
    SignOut(SignIn),
    IsSignedOut(SignIn),
    /// Answers with all that is known of the payment.
    NotePayment(Payment),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Membership {
    pub account_id: String,
    pub member_id: String,
    pub name: String,
    /// They have yet to sign in to it.
    pub is_invitation: bool,
    pub invited_by_operator: bool,
}

/// The account that a new person is to get.
#[derive(Debug, Serialize, Deserialize)]
pub struct Founding {
    pub account_id: String,
    /// Neither the person nor their address has made an account before.
    pub is_first: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Payment {
    pub payment_intent: String,
    pub top_up_id: Option<String>,
    pub reversals: Reversals,
}

pub async fn ask<T: DeserializeOwned>(env: &Env, command: OperatorCommand) -> Result<T, ApiError> {
    transport::call(env, Object::Directory, &command, DEADLINE_MS).await
}

/// The directory, and then the copy, each get `each_ms` to answer.
pub async fn read_disabled(env: &Env, each_ms: i64) -> Option<BTreeSet<String>> {
    match transport::call::<Disabled>(env, Object::Directory, &OperatorCommand::Disabled, each_ms).await {
        Ok(list) => Some(list.disabled),
        Err(_) => env.within(each_ms, read_copy(env)).await.flatten(),
    }
}

/// `None` if it cannot be read. There is none until a tool is first disabled.
async fn read_copy(env: &Env) -> Option<BTreeSet<String>> {
    let Some(mut copy) = env.find_blob(DISABLED_COPY_KEY, None).await.ok()? else { return Some(BTreeSet::new()) };
    let bytes = copy.body.read_whole().await.ok()?.to_vec();
    serde_json::from_slice::<Disabled>(&bytes).ok().map(|list| list.disabled)
}

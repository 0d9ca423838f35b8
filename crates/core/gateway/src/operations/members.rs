//! Members, whom their account holds and the directory indexes, and a person's way into an account.

use toolbooth_auth::{
    Actor,
    secrets::{Kind, account_id},
};
use toolbooth_protocol::{
    Command, OperatorCommand,
    directory::{self, Founding, Membership},
};
use toolbooth_wire::{
    ApiError, Code, Usd,
    admin::AccountListing,
    people::{MemberInfo, Person},
};

use super::{call::Call, output::Output, rules};
use crate::{auth::bearer::mint, gateway::Gateway};

fn new_member_id(gateway: &Gateway) -> Result<String, ApiError> {
    Ok(format!("mem_{}", gateway.env.nonce::<8>()?))
}

/// If the directory cannot be told, the caller gets a 503 and can send the same invitation again.
pub async fn invite(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let warnings = rules::check(gateway, call).await?;
    let member_id = new_member_id(gateway)?;
    let new = call.checked(gateway, call.arguments()).await?;
    let member: MemberInfo = call.ask(gateway, Command::InviteMember { member_id, new }).await?;
    let account_id = call.account()?.0.to_owned();
    directory::ask::<()>(&gateway.env, OperatorCommand::IndexMembers { account_id, members: vec![member.clone()] })
        .await?;
    Ok(Output::of(&MemberInfo { warnings, ..member }))
}

pub async fn change(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let warnings = rules::check(gateway, call).await?;
    Ok(Output::of(&MemberInfo { warnings, ..call.ask(gateway, call.as_command()).await? }))
}

pub async fn remove(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let member: MemberInfo = call.ask(gateway, call.as_command()).await?;
    // An entry that stays behind lets nobody in, and goes when its person next tries it.
    forget(gateway, call.account()?.0, &member.member_id).await.ok();
    Ok(Output::of(&member))
}

async fn forget(gateway: &Gateway, account_id: &str, member_id: &str) -> Result<(), ApiError> {
    let (account_id, member_id) = (account_id.to_owned(), member_id.to_owned());
    directory::ask(&gateway.env, OperatorCommand::ForgetMember { account_id, member_id }).await
}

pub async fn memberships(gateway: &Gateway, person: &Person) -> Result<Vec<Membership>, ApiError> {
    directory::ask(&gateway.env, OperatorCommand::Memberships(person.clone())).await
}

/// Signs the person in to an account that they have been in, or that the operator has invited them to. Anyone else
/// could send an invitation to see their inputs and take their payments, so they must choose to take it.
pub async fn enter_unasked(gateway: &Gateway, person: &Person) -> Result<Option<String>, ApiError> {
    let mut memberships = memberships(gateway, person).await?;
    memberships.retain(|membership| !membership.is_invitation || membership.invited_by_operator);
    enter_first(gateway, person, &memberships).await
}

/// Signs the person in to the first of `memberships` that still has them, and returns the cookie.
pub async fn enter_first(
    gateway: &Gateway,
    person: &Person,
    memberships: &[Membership],
) -> Result<Option<String>, ApiError> {
    for Membership { account_id, member_id, .. } in memberships {
        match enter(gateway, person, account_id).await {
            Err(error) if error.code == Code::Forbidden => forget(gateway, account_id, member_id).await?,
            Err(error) if error.code == Code::AccountNotFound => {}
            entered => return entered.map(Some),
        }
    }
    Ok(None)
}

async fn enter(gateway: &Gateway, person: &Person, account_id: &str) -> Result<String, ApiError> {
    let (cookie, token) = mint(&gateway.env, Kind::Cookie, account_id)?;
    let sign_in = Command::SignIn { person: person.clone(), id: token.id, hash: token.hash };
    let member = gateway.ask(account_id, &Actor::Admin, sign_in).await?;
    let addresses = person.addresses().into_iter().map(String::from).collect();
    directory::ask::<()>(
        &gateway.env,
        OperatorCommand::NoteSignIn { account_id: account_id.to_owned(), member, addresses },
    )
    .await?;
    Ok(cookie)
}

/// Makes a new person's account, and returns the cookie for it. Each step can be repeated.
pub async fn found(gateway: &Gateway, founder: &Person, welcome: Usd) -> Result<Option<String>, ApiError> {
    let begin =
        OperatorCommand::BeginFounding { founder: founder.clone(), account_id: account_id(gateway.env.random()?) };
    let Some(Founding { account_id, is_first }) = directory::ask(&gateway.env, begin).await? else {
        return enter_unasked(gateway, founder).await;
    };
    let welcome_usd = if is_first { welcome } else { Usd::ZERO };
    let found = Command::Found { founder: founder.clone(), member_id: new_member_id(gateway)?, welcome_usd };
    gateway.ask::<()>(&account_id, &Actor::Admin, found).await?;
    let name = founder.label().to_owned();
    let listing =
        AccountListing { account_id: account_id.clone(), name, created_at: gateway.env.now(), location_hint: None };
    directory::ask::<AccountListing>(&gateway.env, OperatorCommand::AddAccount(listing)).await?;
    enter(gateway, founder, &account_id).await.map(Some)
}

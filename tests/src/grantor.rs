//! An OAuth server that rotates refresh tokens, and ends a grant whose old one it is shown. Tests can hold its answers.

use std::{
    collections::HashMap,
    sync::{LazyLock, Mutex},
};

use axum::{
    Router,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::{provider, unique};

pub static URL: LazyLock<String> =
    LazyLock::new(|| provider::serve(Router::new().route("/token", post(token)).route("/revoke", post(revoke))));

static GRANTS: LazyLock<Mutex<HashMap<String, watch::Sender<Grant>>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Hold {
    #[default]
    Nothing,
    /// A refresh is not looked at. If it is still held when this changes, it is dropped.
    Request,
    /// A refresh takes effect, and its answer waits.
    Answer,
}

#[derive(Clone, Debug, Default)]
pub struct Grant {
    /// The number in the newest tokens.
    pub generation: u32,
    /// Of the next access token.
    pub life_s: u32,
    pub hold: Hold,
    pub refreshes_asked: u32,
    pub has_ended: bool,
}

/// Someone's account at the provider. Its name is the code that the provider would send back.
#[derive(Clone)]
pub struct Login {
    pub name: String,
    grant: watch::Sender<Grant>,
}

impl Login {
    pub fn with_life(life_s: u32) -> Self {
        let login = Self { name: unique(), grant: watch::Sender::new(Grant { life_s, ..Grant::default() }) };
        GRANTS.lock().unwrap().insert(login.name.clone(), login.grant.clone());
        login
    }

    pub fn grant(&self) -> Grant {
        self.grant.borrow().clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut Grant)) {
        self.grant.send_modify(change);
    }

    pub async fn until(&self, holds: impl Fn(&Grant) -> bool) {
        crate::eventually("the OAuth server", 60, async || holds(&self.grant()).then_some(())).await;
    }

    pub fn bearer(&self, generation: u32) -> String {
        format!("Bearer {}.access.{generation}", self.name)
    }
}

/// A provider's `auth`. Its client is set by `GRANTOR_ID` and `GRANTOR_SECRET`.
pub fn auth() -> Value {
    json!({"secret": "GRANTOR_SECRET", "oauth2": {
        "client_id": "GRANTOR_ID",
        "authorization_url": format!("{}/authorize", *URL),
        "token_url": format!("{}/token", *URL),
        "revocation_url": format!("{}/revoke", *URL),
        "scopes": ["read"],
    }})
}

fn field(form: &str, name: &str) -> Option<String> {
    url::form_urlencoded::parse(form.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn login_of(shown: &str) -> Login {
    let name = shown.split('.').next().unwrap().to_owned();
    Login { grant: GRANTS.lock().unwrap()[&name].clone(), name }
}

fn tokens(login: &Login) -> Response {
    let (name, Grant { generation, life_s, has_ended, .. }) = (&login.name, login.grant());
    let granted = json!({
        "token_type": "Bearer",
        "access_token": format!("{name}.access.{generation}"),
        "refresh_token": format!("{name}.refresh.{generation}"),
        "expires_in": life_s,
    });
    let (status, body) = if has_ended {
        (StatusCode::BAD_REQUEST, json!({"error": "invalid_grant"}))
    } else {
        (StatusCode::OK, granted)
    };
    (status, [(CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

async fn token(form: String) -> Response {
    let Some(shown) = field(&form, "refresh_token") else {
        let login = login_of(&field(&form, "code").unwrap());
        login.change(|grant| (grant.generation, grant.has_ended) = (grant.generation + 1, false));
        return tokens(&login);
    };

    let login = login_of(&shown);
    let let_go = async |hold: Hold| login.grant.subscribe().wait_for(|grant| grant.hold != hold).await.is_ok();
    login.change(|grant| grant.refreshes_asked += 1);
    if login.grant().hold == Hold::Request {
        let_go(Hold::Request).await;
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    login.change(|grant| {
        grant.has_ended |= !shown.ends_with(&format!(".refresh.{}", grant.generation));
        grant.generation += u32::from(!grant.has_ended);
    });
    let answer = tokens(&login);
    let_go(Hold::Answer).await;
    answer
}

async fn revoke(form: String) {
    login_of(&field(&form, "token").unwrap()).change(|grant| grant.has_ended = true);
}

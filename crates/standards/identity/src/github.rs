//! GitHub, which has plain OAuth and no ID token.

use serde::Deserialize;
use toolbooth_wire::people::{Person, Voucher};

use crate::{Attempt, Client, Fault, Request, person, person_id, read};

const PUBLIC: &str = "https://github.com";

pub struct GitHub {
    site: String,
    api: String,
}

impl GitHub {
    /// `server` is the address of a GitHub Enterprise Server.
    pub fn new(server: Option<&str>) -> Self {
        let site = server.unwrap_or(PUBLIC).trim_end_matches('/').to_owned();
        let api = if site == PUBLIC { "https://api.github.com".to_owned() } else { format!("{site}/api/v3") };
        Self { site, api }
    }

    pub fn authorization_url(&self, client: &Client, attempt: &Attempt) -> Result<String, Fault> {
        client.authorization_url(&format!("{}/login/oauth/authorize", self.site), "user:email", attempt)
    }

    pub fn token_request(&self, client: &Client, code: &str, attempt: &Attempt) -> Request {
        let url = format!("{}/login/oauth/access_token", self.site);
        Request { url, authorization: None, form: Some(client.code_form(code, attempt, true)) }
    }

    /// For the user and for their addresses. A refusal of the code comes as a 200 with no token.
    pub fn profile_requests(&self, token_reply: &[u8]) -> Result<[Request; 2], Fault> {
        #[derive(Deserialize)]
        struct Tokens {
            access_token: String,
        }
        let Tokens { access_token } = read(token_reply, "GitHub refused the code")?;
        Ok(["user", "user/emails"].map(|path| Request::get_with_token(format!("{}/{path}", self.api), &access_token)))
    }

    /// A login can pass to someone else, so the subject is the user's number.
    pub fn person_id(&self, number: &str) -> String {
        person_id(&self.site, number)
    }

    pub fn person(&self, user: &[u8], addresses: &[u8]) -> Result<Person, Fault> {
        #[derive(Deserialize)]
        struct User {
            id: u64,
            login: String,
            name: Option<String>,
        }
        #[derive(Deserialize)]
        struct Address {
            email: String,
            primary: bool,
            verified: bool,
        }
        let User { id, login, name } = read(user, "GitHub's user cannot be read")?;
        let mut addresses: Vec<Address> = read(addresses, "GitHub's list of addresses cannot be read")?;
        addresses.sort_by_key(|address| !address.primary);
        let verified: Vec<&str> =
            addresses.iter().filter(|address| address.verified).map(|address| address.email.as_str()).collect();
        Ok(person(self.person_id(&id.to_string()), &name.unwrap_or(login), &verified, Voucher::Github))
    }
}

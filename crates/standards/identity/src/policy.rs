//! Who may make an account, and who is an operator.

use std::str::FromStr;

use toolbooth_wire::people::{Person, Voucher};

use crate::github::GitHub;

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c == ',' || c.is_whitespace()).filter(|item| !item.is_empty())
}

#[derive(Debug, Default, PartialEq)]
pub enum SignUp {
    #[default]
    Closed,
    Open,
    Domains(Vec<String>),
}

impl FromStr for SignUp {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text {
            "closed" => Ok(Self::Closed),
            "open" => Ok(Self::Open),
            _ => {
                let domains: Vec<String> =
                    items(text).map(|domain| domain.trim_start_matches('@').to_owned()).collect();
                let is_domain = |domain: &String| domain.contains('.') && !domain.contains(['@', '*', '/']);
                if domains.iter().all(is_domain) { Ok(Self::Domains(domains)) } else { Err(()) }
            }
        }
    }
}

impl SignUp {
    /// Why the person cannot have an account of their own, if they cannot. It is for them to read.
    pub fn refusal(&self, person: &Person) -> Option<&'static str> {
        let domains = match self {
            Self::Open => return None,
            Self::Closed => &Vec::new(),
            Self::Domains(domains) => domains,
        };
        let is_listed = |address: &&str| {
            address.rsplit_once('@').is_some_and(|(_, own)| domains.iter().any(|listed| listed == own))
        };
        if person.addresses().iter().any(is_listed) {
            return None;
        }
        Some(match (person.voucher, &person.email) {
            (Some(Voucher::Nobody), _) => {
                "On this gateway only single sign-on vouches for an address. Sign in that way, or ask to be invited by your id."
            }
            (Some(Voucher::Github), None) => {
                "GitHub has verified no address of yours. Verify one there, or ask to be invited by your id."
            }
            (_, None) => {
                "Your provider vouched for no address of yours. Ask to be invited by your id, or ask the operator to have \
                it send `email_verified` or, from Microsoft Entra, the optional claim `xms_edov`."
            }
            _ if domains.is_empty() => "This gateway makes accounts only by invitation.",
            _ => "None of your addresses is at a domain for which this gateway makes accounts.",
        })
    }
}

/// `list` has people's ids, GitHub users as `github:NUMBER`, and addresses. Only OpenID Connect vouches for an address.
pub fn is_operator(list: &str, person: &Person, github: &GitHub) -> bool {
    let email = person.email.as_ref().filter(|_| person.voucher == Some(Voucher::OpenId));
    let is_theirs = |item: &str| match item.strip_prefix("github:") {
        Some(number) => github.person_id(number) == person.person_id,
        None => item == person.person_id || email.is_some_and(|email| email.eq_ignore_ascii_case(item)),
    };
    items(list).any(is_theirs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_very_domain_or_address_counts() {
        let sign_up: SignUp = "example.com, @example.org".parse().unwrap();
        let cases = [
            (Some("Kit@Example.com"), true, true),
            (Some("b@example.org"), true, false),
            (Some("\u{212a}it@example.com"), true, false),
            (Some("kit@sub.example.com"), false, false),
            (Some("kit@example.com@evil.test"), false, false),
            (Some("kit@example.com.evil.test"), false, false),
            (None, false, false),
        ];
        for (email, may_sign_up, is_listed) in cases {
            for voucher in [Voucher::OpenId, Voucher::Github, Voucher::Nobody] {
                let person = crate::person("per_1".to_owned(), "kit@example.com", email.as_slice(), voucher);
                assert_eq!(sign_up.refusal(&person).is_none(), may_sign_up && voucher != Voucher::Nobody);
                let is_operator = is_operator("x@y.z KIT@example.com", &person, &GitHub::new(None));
                assert_eq!(is_operator, is_listed && voucher == Voucher::OpenId);
            }
        }
        assert!(["true", "*.example.com", "a@example.com"].iter().all(|text| text.parse::<SignUp>().is_err()));
    }
}

//! Which secrets a provider has, which each operation sends, and which parameters are credentials and so never inputs.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;
use toolbooth_terms::connector::Auth;

use super::{
    document::{Document, Operation, is_true, place_and_name},
    flow::Flow,
    schemes::{is_at, of_scheme, placed},
    scopes::{Ranking, Scopes, scopes_in},
};
use crate::{Connect, items, members, names};

const STRONG_ENDINGS: [&str; 8] = [
    "apikey",
    "apitoken",
    "accesstoken",
    "authtoken",
    "authorization",
    "subscriptionkey",
    "subscriptiontoken",
    "apisecret",
];
/// Credentials in some APIs, and ordinary inputs in others.
const WEAK_NAMES: [&str; 5] = ["token", "key", "auth", "secret", "appid"];

/// Comparing schemes and choices with each other must stay quick.
const SCHEMES_MAX: usize = 100;

/// Places in [`Security::credentials`].
pub type Selection = BTreeSet<usize>;

pub struct Wishes<'w> {
    pub provider: &'w str,
    pub base_url: &'w str,
    /// Without it, the provider's `auth` is what serves the most operations.
    pub scheme: Option<&'w str>,
    /// `auth` must be one fixed key, as it was in an earlier import.
    pub is_simple: bool,
    pub connect: Connect,
}

/// Two places in [`Security::credentials`].
#[derive(Clone, Copy)]
struct Connection {
    own: usize,
    /// The operator's token for the same scheme. It is sent where another secret is too, as a connection never is.
    stand_in: usize,
}

/// One way of sending a secret.
struct Credential {
    /// The name of the first scheme or parameter that has it.
    label: String,
    auth: Auth,
}

pub struct Security<'a> {
    document: &'a Document,
    credentials: Vec<Credential>,
    /// Each scheme that Toolbooth can speak, with its place in `credentials`.
    schemes: HashMap<&'a str, usize>,
    /// The plain name of a parameter that most operations take and that could be a key.
    everywhere: Option<String>,
    /// What a tool sends unless it says otherwise.
    usual: Selection,
    /// The other secrets that some required parameter takes.
    asked_by_parameters: Selection,
    connection: Option<Connection>,
    /// The document has a flow that people could connect by, whether or not it is used.
    has_flow: bool,
    ranking: Ranking<'a>,
}

/// What to do with a parameter.
#[derive(Debug, PartialEq)]
pub enum Role {
    Input,
    /// It is where a key goes anyway.
    Sent,
    /// The first key, in another place.
    Key,
    /// A credential that may be some other one.
    OtherCredential,
}

fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

fn is_strong(name: &str) -> bool {
    STRONG_ENDINGS.iter().any(|ending| plain(name).ends_with(ending))
}

impl<'a> Security<'a> {
    pub fn of(document: &'a Document, operations: &[Operation<'a>], wishes: &Wishes<'_>) -> Result<Self, String> {
        let mut security = Self {
            document,
            credentials: Vec::new(),
            schemes: HashMap::new(),
            everywhere: None,
            usual: Selection::new(),
            asked_by_parameters: Selection::new(),
            connection: None,
            has_flow: false,
            ranking: Ranking::default(),
        };
        let declared = members(document.at(&document.root, &["securityDefinitions"])?)
            .chain(members(document.at(&document.root, &["components", "securitySchemes"])?));
        let resolved =
            |(name, scheme): (&'a String, _)| (name.as_str(), document.resolve(scheme).unwrap_or(&Value::Null));
        let declared: Vec<_> = declared.take(SCHEMES_MAX).map(resolved).collect();
        let has_schemes = !declared.is_empty();
        security.add_schemes(&declared, operations, wishes);
        for operation in operations {
            let alternatives = security.alternatives(operation);
            security.ranking.count(operation, alternatives);
        }
        security.usual = security.most_served(operations, wishes)?;
        if let Some((name, auth)) = security.commonest_key(operations, has_schemes) {
            if let Some(auth) = auth.filter(|_| security.usual.is_empty()) {
                security.usual = Selection::from([security.add(&name, auth)]);
            }
            security.everywhere = Some(name);
        }
        security.add_required_parameters(operations);
        security.name_secrets(wishes.provider);
        Ok(security)
    }

    fn add_schemes(&mut self, declared: &[(&'a str, &'a Value)], operations: &[Operation<'a>], wishes: &Wishes<'_>) {
        let Wishes { base_url, connect, .. } = *wishes;
        let flows: Vec<_> = declared.iter().filter_map(|(name, scheme)| Flow::of(name, scheme, base_url)).collect();
        self.has_flow = !flows.is_empty();
        let merit = |name: &str| {
            let takes_it =
                |operation: &&Operation<'a>| self.choices(operation).iter().any(|choice| choice.get(name).is_some());
            (wishes.scheme == Some(name), operations.iter().filter(takes_it).count())
        };
        let flow = Flow::choose(flows, connect, base_url, merit);
        let is_connected = |scheme| flow.as_ref().is_some_and(|flow| flow.meets(scheme, connect, base_url));
        let (connected, others): (Vec<_>, Vec<_>) =
            declared.iter().copied().partition(|(_, scheme)| is_connected(scheme));

        let tokens_from = if wishes.is_simple { None } else { Some(base_url) };
        for (name, scheme) in others {
            if let Some(auth) = of_scheme(scheme, tokens_from) {
                let index = self.add(name, auth);
                self.schemes.insert(name, index);
            }
        }
        let Some(Flow { name, scheme, oauth }) = flow else { return };
        let Some(fixed) = of_scheme(scheme, tokens_from) else { return };
        let own = self.add(name, Auth { oauth2: Some(oauth), ..fixed.clone() });
        self.connection = Some(Connection { own, stand_in: self.add(name, fixed) });
        self.schemes.extend(connected.into_iter().map(|(name, _)| (name, own)));
    }

    /// Returns its place, which is an earlier one's if that is sent in the same way.
    fn add(&mut self, label: &str, auth: Auth) -> usize {
        let has_place = auth.header.is_some() || auth.query.is_some();
        let same = self.credentials.iter().position(|known| known.auth == auth && (has_place || known.label == label));
        same.unwrap_or_else(|| {
            self.credentials.push(Credential { label: label.to_owned(), auth });
            self.credentials.len() - 1
        })
    }

    fn most_served(&self, operations: &[Operation<'a>], wishes: &Wishes<'_>) -> Result<Selection, String> {
        let mut served: HashMap<Selection, usize> = self.schemes.values().map(|index| ([*index].into(), 0)).collect();
        for operation in operations {
            let selections: BTreeSet<Selection> = self.speakable(operation).map(|(selection, _)| selection).collect();
            selections.into_iter().for_each(|selection| *served.entry(selection).or_default() += 1);
        }
        served.retain(|selection, _| selection.len() == 1 || !wishes.is_simple);
        if let Some(wanted) = wishes.scheme {
            let index = self.schemes.get(wanted).ok_or(format!(
                "The document has no security scheme `{wanted}` that is a key, a token or HTTP Basic."
            ))?;
            let fixed = self.beside_others(*index);
            served.retain(|selection, _| {
                selection.contains(index) || (selection.len() > 1 && selection.contains(&fixed))
            });
        } else if wishes.connect == Connect::Always {
            served.retain(|selection, _| self.is_connection(selection));
        }
        let merit = |(selection, count): &(Selection, usize)| {
            let is_in_headers = self.entries(selection).all(|auth| auth.header.is_some());
            let needs_nobody = !self.is_connection(selection);
            (
                *count,
                needs_nobody,
                std::cmp::Reverse(selection.len()),
                is_in_headers,
                std::cmp::Reverse(selection.clone()),
            )
        };
        Ok(served.into_iter().max_by_key(merit).map(|(selection, _)| selection).unwrap_or_default())
    }

    /// The plain name of the parameter that is likeliest to be the key, and how it is sent.
    fn commonest_key(&self, operations: &[Operation<'a>], has_schemes: bool) -> Option<(String, Option<Auth>)> {
        let mut uses: HashMap<String, (usize, Option<Auth>)> = HashMap::new();
        for parameter in operations.iter().flat_map(|operation| self.document.parameters(operation).unwrap_or_default())
        {
            let (place, name) = place_and_name(parameter);
            let is_about_pages = mentions(&parameter["description"], &["page", "pagin", "cursor"]);
            let may_be_key = WEAK_NAMES.contains(&plain(&name).as_str()) && !is_about_pages && operations.len() > 2;
            if place != "path" && (is_strong(&name) || may_be_key) {
                let (count, auth) = uses.entry(plain(&name)).or_default();
                *count += 1;
                *auth = auth.take().or_else(|| placed(&place, &name, &parameter["description"]));
            }
        }
        uses.retain(|name, (count, _)| *count * 2 > operations.len() || (!has_schemes && is_strong(name)));
        let (name, (_, auth)) =
            uses.into_iter().min_by_key(|(name, (count, _))| (std::cmp::Reverse(*count), name.clone()))?;
        Some((name, auth))
    }

    fn add_required_parameters(&mut self, operations: &[Operation<'a>]) {
        let document = self.document;
        for parameter in operations.iter().flat_map(|operation| document.parameters(operation).unwrap_or_default()) {
            let (place, name) = place_and_name(parameter);
            let description = &parameter["description"];
            let is_another = is_true(&parameter["required"])
                && !name.eq_ignore_ascii_case("authorization")
                && self.role(&place, &name, description, &self.usual) == Role::OtherCredential;
            if is_another && self.credentials.len() < 2 * SCHEMES_MAX {
                let index = match self.credential_at(&place, &name) {
                    Some((index, _)) => index,
                    None => self.add(&name, placed(&place, &name, description).unwrap_or_default()),
                };
                self.asked_by_parameters.insert(index);
            }
        }
    }

    /// A lone key is `…_API_KEY`, and any other has the name of its scheme or parameter.
    fn name_secrets(&mut self, provider: &str) {
        let mut taken = BTreeSet::new();
        let mut free_name = |what: &str| {
            let wanted = names::setting(provider, what);
            let numbered = (2..).map(|number| format!("{wanted}_{number}"));
            [wanted.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
        };
        let others = (0..self.credentials.len()).filter(|index| !self.usual.contains(index));
        for index in self.usual.iter().copied().chain(others).collect::<Vec<_>>() {
            let is_lone_key = self.usual == Selection::from([index]);
            let Credential { label, auth } = &mut self.credentials[index];
            auth.secret = match &mut auth.oauth2 {
                Some(oauth) => {
                    oauth.client_id = free_name("client id");
                    free_name("client secret")
                }
                None => free_name(if is_lone_key { "api key" } else { label }),
            };
        }
    }

    pub fn usual(&self) -> &Selection {
        &self.usual
    }

    /// The secrets that a tool may come to send because of its parameters. `needed` are those that operations name.
    pub fn asked_by_parameters(&self, needed: &Selection) -> Selection {
        if self.asked_by_parameters.is_empty() {
            return Selection::new();
        }
        needed.iter().chain(&self.asked_by_parameters).map(|index| self.beside_others(*index)).collect()
    }

    pub fn has_flow(&self) -> bool {
        self.has_flow
    }

    pub fn is_connection(&self, selection: &Selection) -> bool {
        self.connection.is_some_and(|connection| selection.contains(&connection.own))
    }

    fn beside_others(&self, index: usize) -> usize {
        self.connection.filter(|connection| connection.own == index).map_or(index, |connection| connection.stand_in)
    }

    /// What meets these together, since a connection goes only alone.
    pub fn together(&self, selection: Selection) -> Selection {
        if selection.len() == 1 {
            return selection;
        }
        selection.into_iter().map(|index| self.beside_others(index)).collect()
    }

    pub fn entries(&self, selection: &Selection) -> impl Iterator<Item = &Auth> {
        selection.iter().map(|index| &self.credentials[*index].auth)
    }

    /// The operation may meet any one of these.
    fn choices(&self, operation: &Operation<'a>) -> &'a [Value] {
        items(operation.node.get("security").unwrap_or(&self.document.root["security"]))
    }

    /// Each choice that needs something and can be met, with what meets it.
    fn speakable(&self, operation: &Operation<'a>) -> impl Iterator<Item = (Selection, &'a Value)> {
        self.choices(operation).iter().take(SCHEMES_MAX).filter_map(|choice| {
            let selection: Selection =
                members(choice).map(|(name, _)| self.schemes.get(name.as_str()).copied()).collect::<Option<_>>()?;
            (!selection.is_empty()).then(|| (self.together(selection), choice))
        })
    }

    /// The secrets that the operation sends. It is an error if it needs something else.
    pub fn needed_by(&self, operation: &Operation<'a>) -> Result<Selection, String> {
        let choices = self.choices(operation);
        let is_open = |choice: &Value| members(choice).next().is_none();
        if operation.node["security"].is_array() && choices.iter().all(is_open) {
            return Ok(Selection::new());
        }
        if choices.is_empty() || self.speakable(operation).any(|(selection, _)| selection == self.usual) {
            return Ok(self.usual.clone());
        }
        if choices.iter().any(is_open) {
            return Ok(Selection::new());
        }
        let selections = self.speakable(operation).map(|(selection, _)| selection);
        selections.min_by_key(|selection| selection.difference(&self.usual).count()).ok_or_else(|| {
            let needed: Vec<&str> = members(&choices[0]).map(|(name, _)| name.as_str()).collect();
            format!("It needs `{}`, which Toolbooth cannot send.", needed.join("` and `"))
        })
    }

    /// Any one of these lets a connection call the operation.
    fn alternatives(&self, operation: &Operation<'a>) -> Vec<Scopes<'a>> {
        let met = self.speakable(operation).filter(|(selection, _)| self.is_connection(selection));
        met.map(|(_, choice)| scopes_in(members(choice).flat_map(|(_, scopes)| items(scopes)))).collect()
    }

    fn least_scopes(&self, operation: &Operation<'a>) -> Scopes<'a> {
        self.ranking.least(self.alternatives(operation))
    }

    pub fn has_choice_of_scopes(&self, operation: &Operation<'a>) -> bool {
        self.alternatives(operation).len() > 1
    }

    /// What a first connection asks for, if these operations' tools run on it.
    pub fn first_scopes(&self, operations: &[&Operation<'a>]) -> Scopes<'a> {
        self.ranking.first(operations.iter().map(|operation| self.least_scopes(operation)))
    }

    /// What the operation asks of the token among the secrets that it sends.
    pub fn scopes(&self, operation: &Operation<'a>, sent: &Selection) -> Vec<&'a str> {
        if self.is_connection(sent) {
            return self.least_scopes(operation).into_iter().collect();
        }
        let Some((_, choice)) = self.speakable(operation).find(|(selection, _)| selection.is_subset(sent)) else {
            return Vec::new();
        };
        let fetches_token = |index: &usize| self.credentials[self.beside_others(*index)].auth.oauth2.is_some();
        let is_token = |name: &str| self.schemes.get(name).is_some_and(fetches_token);
        members(choice)
            .filter(|(name, _)| is_token(name))
            .flat_map(|(_, scopes)| items(scopes))
            .filter_map(Value::as_str)
            .collect()
    }

    pub fn credential_at(&self, place: &str, name: &str) -> Option<(usize, &Auth)> {
        let is_there = |Credential { label, auth }: &Credential| match place {
            "formdata" => auth.header.is_none() && auth.query.is_none() && label == name,
            _ => is_at(auth, place, name),
        };
        let index = self.credentials.iter().position(is_there)?;
        Some((index, &self.credentials[index].auth))
    }

    /// `sent` is what the operation sends so far.
    pub fn role(&self, place: &str, name: &str, description: &Value, sent: &Selection) -> Role {
        let is_among = |selection: &Selection| self.entries(selection).any(|auth| is_at(auth, place, name));
        let is_the_common_one = self.everywhere == Some(plain(name)) && plain(name) != "authorization";
        let is_declared = self.schemes.values().any(|index| is_at(&self.credentials[*index].auth, place, name));
        let says_so = mentions(description, &["authenticat", "api key", "access token"]);
        if place == "path" {
            Role::Input
        } else if is_among(sent) || is_among(&self.usual) {
            Role::Sent
        } else if is_the_common_one && self.usual.len() == 1 && place != "cookie" {
            Role::Key
        } else if place == "body" {
            // Such a field of a JSON body is as a rule something to store, not the caller's own credential.
            Role::Input
        } else if is_declared || is_strong(name) || (WEAK_NAMES.contains(&plain(name).as_str()) && says_so) {
            Role::OtherCredential
        } else {
            Role::Input
        }
    }
}

fn mentions(description: &Value, words: &[&str]) -> bool {
    description.as_str().is_some_and(|text| words.iter().any(|word| text.to_lowercase().contains(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn three_schemes() -> Document {
        let text = "
openapi: 3.0.0
security: [main: []]
components:
  securitySchemes:
    admin: { type: http, scheme: basic }
    main: { type: apiKey, in: query, name: k }
    odd: { type: mutualTLS }
paths:
  /inherits: { get: {}, post: {} }
  /open: { get: { security: [] } }
  /either: { get: { security: [admin: [], main: []] } }
  /other: { get: { security: [admin: []] } }
  /both: { get: { security: [{ admin: [], main: [] }] } }
  /odd: { get: { security: [odd: []] } }
";
        Document::alone(text)
    }

    fn wishes(scheme: Option<&str>) -> Wishes<'_> {
        Wishes { provider: "p", base_url: "https://p.invalid", scheme, is_simple: false, connect: Connect::IfNeeded }
    }

    #[test]
    fn the_scheme_that_serves_the_most_operations_is_the_usual_one_unless_one_is_named() {
        let document = three_schemes();
        let (operations, _) = document.operations();
        let sent = |scheme| {
            let security = Security::of(&document, &operations, &wishes(scheme))?;
            let names =
                |sent: Selection| security.entries(&sent).map(|auth| &auth.secret[2..]).collect::<Vec<_>>().join("+");
            let each = operations.iter().map(|operation| security.needed_by(operation).map_or("?".to_owned(), names));
            Ok::<_, String>(each.collect::<Vec<_>>().join(" "))
        };
        assert_eq!(sent(None).unwrap(), "API_KEY API_KEY  API_KEY ADMIN ADMIN+API_KEY ?");
        assert_eq!(sent(Some("admin")).unwrap(), "MAIN MAIN  API_KEY API_KEY API_KEY+MAIN ?");
        assert!(sent(Some("missing")).unwrap_err().contains("no security scheme `missing`"));
    }

    #[test]
    fn a_credential_is_told_from_an_input() {
        let document = three_schemes();
        let security = Security::of(&document, &document.operations().0, &wishes(None)).unwrap();
        let cases = [
            ("query", "k", "", Role::Sent),
            ("header", "X-Api-Key", "", Role::OtherCredential),
            ("query", "token", "Authenticates you.", Role::OtherCredential),
            ("query", "token", "The next page.", Role::Input),
            ("body", "api_key", "", Role::Input),
            ("path", "api_key", "", Role::Input),
        ];
        for (place, name, description, expected) in cases {
            assert_eq!(
                security.role(place, name, &description.into(), security.usual()),
                expected,
                "{name} in {place}"
            );
        }
    }
}

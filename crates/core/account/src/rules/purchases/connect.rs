//! Chooses a call's connection, and says what to do when it has none that will serve.

use serde_json::{Map, json};
use toolbooth_run::Run;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::Terms;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, RunError,
    connection::{Choice, Choices, ID_PREFIX, NewConnection},
    text::{digest, shorten},
};
use url::form_urlencoded::Serializer;

use crate::{
    access::{Access, Connection, Owner},
    purchases::batches::job::Question,
    state::State,
};

/// A connection that a person must make, or make again.
pub struct Lack {
    /// The person, unless it is to be the account's.
    person_id: Option<String>,
    name: Option<String>,
    problem: String,
}

/// `Ok(None)` for a call that is made with the operator's key, or with none.
pub type Chosen = Result<Option<Connection>, Lack>;

impl Lack {
    pub fn of(connection: &Connection, problem: &str) -> Self {
        let info = connection.info();
        let problem = format!("The connection `{}` to `{}` {problem}.", info.name, info.provider);
        Self { person_id: info.person_id.clone(), name: Some(info.name.clone()), problem }
    }

    pub fn dead(connection: &Connection) -> Self {
        Self::of(connection, "has ended, and must be made again")
    }

    pub fn owner(&self) -> Owner<'_> {
        Owner(self.person_id.as_deref())
    }

    /// The console's. It signs nobody in, and begins nothing by itself.
    pub fn page(&self, provider: &str) -> String {
        let mut query = Serializer::new(String::new());
        query.append_pair("provider", provider).extend_pairs(self.name.iter().map(|name| ("name", name)));
        query.extend_pairs(self.person_id.is_none().then_some(("shared", "true")));
        format!("connections?{}", query.finish())
    }

    pub fn error(&self, provider: &str, origin: &str, then: Hint) -> RunError {
        let url = format!("{origin}/#/{}", self.page(provider));
        let whom = if self.person_id.is_some() { "the person you work for" } else { "the account's owner" };
        let hint = Hint::new(HintCode::Connect, format!("Give {whom} this link: {url}"));
        let mut error = RunError::blocked(
            Code::ConnectionRequired,
            &self.problem,
            hint.with("url", url).with("provider", provider),
        );
        error.hints.push(then);
        error
    }
}

pub fn scopes_of(terms: &Terms) -> &[String] {
    terms.connector.connection().map_or(&[], |oauth| &oauth.scopes)
}

pub fn disconnected() -> ApiError {
    let hint = Hint::new(HintCode::RetryWithNewKey, "Send the call with a new key, to learn what it needs now.");
    ApiError::new(Code::ConnectionRequired, "The connection has been disconnected.", hint)
}

/// `wanted` is a name or an id. A call that names one is never made with anything else.
pub fn choose(
    access: &Access,
    owner: Owner<'_>,
    wanted: Option<&str>,
    terms: &Terms,
) -> Result<Chosen, TransactionError> {
    let (connector, provider) = (&terms.connector, &terms.provider);
    // A tool that takes no key still calls the host that is stored with one.
    if connector.auth.is_none() && connector.variables.is_empty() {
        return Ok(Ok(None));
    }

    let takes_token = connector.connection().is_some();
    let usable = access.connections.usable(owner, Some(provider))?;
    let choices = Choices::new(usable.iter().map(Connection::info), provider, takes_token);
    let id = match (choices.choose(wanted), wanted) {
        (Choice::One(info), _) => &info.connection_id,
        (Choice::Several, _) => return Err(ambiguous(provider, &choices.names()).into()),
        (Choice::None, None) if !takes_token => return Ok(Ok(None)),
        (Choice::None, Some(id)) if id.starts_with(ID_PREFIX) => return Err(disconnected().into()),
        (Choice::None, _) => return Ok(Err(missing(owner, wanted, provider, &choices.names()))),
    };

    let connection = usable.iter().find(|connection| connection.id() == id).ok_or_else(disconnected)?;
    if connection.is_dead() {
        return Ok(Err(Lack::dead(connection)));
    }
    Ok(match scopes_of(terms).iter().find(|scope| !connection.may_have(scope)) {
        Some(scope) => Err(Lack::of(connection, &format!("lacks the scope {scope}, and must be made again"))),
        None => Ok(Some(connection.clone())),
    })
}

fn listed(names: &[String]) -> String {
    shorten(&format!("`{}`", names.join("`, `")), 1_000)
}

fn ambiguous(provider: &str, names: &[String]) -> ApiError {
    let message = format!("There are several connections to `{provider}`: {}.", listed(names));
    let hint = Hint::new(HintCode::FixRequest, "Name one in `connection`. If you cannot tell which, ask your person.");
    ApiError::new(Code::ConnectionAmbiguous, message, hint.with("connections", names)).with("connections", names)
}

fn missing(owner: Owner<'_>, wanted: Option<&str>, provider: &str, names: &[String]) -> Lack {
    let problem = match (wanted, names) {
        (None, _) => format!("The tool needs a connection to `{provider}`."),
        (Some(name), []) => format!("There is no connection `{name}` to `{provider}`."),
        (Some(name), _) => format!("There is no connection `{name}` to `{provider}`, only {}.", listed(names)),
    };
    let named = NewConnection { name: wanted.map(String::from), ..NewConnection::default() };
    Lack { person_id: owner.0.map(String::from), name: wanted.and(named.checked_name().ok()), problem }
}

/// Why the run is blocked. It notes the tool's scopes, so that the flow behind the link asks for them.
pub fn ask(state: &mut State, lack: &Lack, run: &Run, terms: &Terms, origin: &str) -> Result<RunError, SqlError> {
    let request = digest(format!("{} {}", run.caller.key_id, run.fingerprint), 16);
    let now = state.now();
    let was_asked_before =
        state.access.wishes.add(lack.owner(), &terms.provider, scopes_of(terms), Some(request), now)?;

    let advice = "Then send the same call again. With `Prefer: wait=60`, it waits for the connection.";
    let mut error = lack.error(&terms.provider, origin, Hint::new(HintCode::RetryWithSameKey, advice));
    error.message.push_str(" Nothing was held or sent.");
    error.details = Some(Map::from_iter([
        ("provider".to_owned(), json!(terms.provider)),
        ("asked_before".to_owned(), json!(was_asked_before)),
    ]));
    Ok(error)
}

/// The connection that a blocked call needs.
pub fn awaited_by(block: &RunError) -> Option<Question> {
    let hint = block.hints.iter().find(|hint| hint.code == HintCode::Connect)?;
    let text = |name: &str| hint.params.get(name)?.as_str().map(String::from);
    Some(Question::Connection { provider: text("provider")?, url: text("url")? })
}

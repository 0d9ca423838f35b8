//! Tools from an OpenAPI 2.0, 3.0 or 3.1 document.

mod body;
mod document;
mod files;
mod flow;
mod inputs;
mod parts;
mod payment;
mod provider;
mod schema;
mod schemes;
mod scopes;
mod security;
mod segments;
mod servers;
#[cfg(test)]
mod tests;
mod tool;

use serde_json::Value;
use toolbooth_compiler::is_local;
use toolbooth_wire::{
    connection::add_scopes,
    limits::{IMPORT_BYTES_MAX, TOOLS_MAX},
};

pub use self::files::{Fetch, Fetched};
use self::{
    document::{Document, Operation},
    provider::Provider,
    security::{Security, Selection, Wishes},
    servers::{Server, Servers},
};
use crate::{Connect, Draft, DraftTool, Folder, items, names};

const NO_PAYEE: &str =
    "The document has prices but no payee. Give --pay-to the address that the seller's 402 has as `payTo`.";
const NO_FLOW: &str = "The document has no authorization code flow with both of its addresses, so people cannot \
    connect it. Import it with --no-oauth.";
const UNUSED_FLOW: &str = "The document has a flow by which each person could connect their own account. With --oauth, \
    every tool that can run on a connection does.";
const CHOSEN_SCOPES: &str = "Where an operation takes any of several scopes, its tool has the one that opens the fewest \
    operations. Check `scopes`, since a provider may keep such a scope for special apps.";

#[derive(Default)]
pub struct Options {
    /// Takes the place of every server in the document.
    pub base_url: Option<String>,
    /// A private address that someone else's document gives as its server must be confirmed, by `base_url`.
    pub doubts_private_server: bool,
    pub security_scheme: Option<String>,
    /// Without it, as the folder says.
    pub connect: Option<Connect>,
    /// The seller's address, for operations that have `x-payment-info`.
    pub pay_to: Option<String>,
    /// An operation is imported if it matches an entry of each list that is not empty.
    pub tags: Vec<String>,
    /// Each matches itself and what is below it or, with a `*` at its end, whatever starts so.
    pub paths: Vec<String>,
    pub methods: Vec<String>,
}

impl Options {
    fn selects(&self, operation: &Operation<'_>) -> bool {
        let any = |wanted: &[String], matches: &dyn Fn(&str) -> bool| {
            wanted.is_empty() || wanted.iter().any(|entry| matches(entry))
        };
        let is_below = |path: &str| {
            let rest =
                operation.path.trim_start_matches('/').strip_prefix(path.trim_start_matches('/').trim_end_matches('*'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || path.ends_with(['*', '/']))
        };
        any(&self.methods, &|method| method.eq_ignore_ascii_case(&operation.method))
            && any(&self.tags, &|wanted| {
                items(&operation.node["tags"])
                    .iter()
                    .any(|tag| tag.as_str().is_some_and(|tag| tag.to_lowercase() == wanted.to_lowercase()))
            })
            && any(&self.paths, &is_below)
    }
}

/// From best to worst.
fn name_candidates(operation: &Operation<'_>) -> Vec<String> {
    let method = operation.method.to_lowercase();
    let whole_path = names::snake(operation.path);
    let id = names::snake(operation.node["operationId"].as_str().unwrap_or_default());
    // Some generators end each id with its path and method.
    let id = id.strip_suffix(&format!("_{whole_path}_{method}")).unwrap_or(&id);
    let is_version =
        |part: &&str| *part == "api" || part.strip_prefix('v').is_some_and(|rest| rest.parse::<f32>().is_ok());
    let parts: Vec<&str> = operation.path.split('/').filter(|part| !part.is_empty()).skip_while(is_version).collect();
    let nouns = parts.iter().filter(|part| !part.starts_with('{')).copied().collect::<Vec<_>>().join("_");
    let by = parts.last().filter(|part| part.starts_with('{')).map(|last| format!("by_{last}")).unwrap_or_default();
    let verb = if id.is_empty() || id.contains('_') { &method } else { id };
    let made = [format!("{verb}_{nouns}"), format!("{verb}_{nouns}_{by}"), format!("{method}_{whole_path}")];
    [id.to_owned()].into_iter().chain(made.iter().map(|name| names::snake(name))).collect()
}

pub fn draft(main: &Fetched, fetch: Fetch, options: &Options, folder: &Folder) -> Result<Draft, String> {
    let document = Document::read(main, fetch)?;
    let (mut operations, unread) = document.operations();
    for operation in &mut operations {
        operation.keeps_first_form = folder.has_first_form(&operation.label());
    }
    if operations.len() > TOOLS_MAX {
        return Err(format!("The document has {} operations, over the limit of {TOOLS_MAX}.", operations.len()));
    }
    let servers = Servers::new(&document, &folder.provider, !folder.has_simple_auth());
    let given = options.base_url.as_deref().or(folder.base_url()).map(|url| url.trim_end_matches('/').to_owned());
    let mut notes = Vec::new();
    let Server { url: base_url, mut variables } = match &given {
        Some(url) => Server { url: url.clone(), variables: servers.variables_in(url, &Value::Null) },
        None => main_server(&servers, operations.first(), &mut notes)?,
    };
    toolbooth_compiler::check_base_url(&base_url, false)?;
    let wishes = Wishes {
        provider: &folder.provider,
        base_url: &base_url,
        scheme: options.security_scheme.as_deref(),
        is_simple: folder.has_simple_auth(),
        connect: options.connect.unwrap_or(folder.connect()),
    };
    let security = Security::of(&document, &operations, &wishes)?;
    if wishes.connect == Connect::Always && !security.has_flow() {
        return Err(NO_FLOW.to_owned());
    }

    let candidates: Vec<_> =
        operations.iter().map(|operation| (operation.label(), name_candidates(operation))).collect();
    let labels =
        candidates.iter().map(|(label, _)| label).chain(unread.iter().map(|(path, _)| path)).cloned().collect();
    let mut tools = Vec::new();
    let mut skipped = unread;
    let mut secrets_used = Selection::new();
    let mut on_connection = Vec::new();
    let mut bytes_made = 0;
    let mut is_sold = false;
    for (operation, name) in operations.iter().zip(names::choose(&candidates)) {
        let own_url = match servers.of(Some(operation)).into_iter().next() {
            _ if given.is_some() => Ok(None),
            Some(server) if server.url == base_url => Ok(None),
            Some(server) => {
                variables = server.variables.into_iter().chain(variables).collect();
                Ok(Some(server.url))
            }
            None => Err("Its server has no HTTP address.".to_owned()),
        };
        // An import of some other selection may have written a tool that needs these.
        let needed = security.needed_by(operation).unwrap_or_default();
        secrets_used.extend(&needed);
        if !options.selects(operation) {
            continue;
        }
        match own_url.and_then(|url| tool::source(&document, &security, operation, url, &mut bytes_made)) {
            Ok(mut source) => {
                on_connection.extend(security.is_connection(&needed).then_some(operation));
                payment::add_to(&mut source, operation.node);
                is_sold |= source.get("x402").is_some_and(|seller| seller.get("pay_to").is_none());
                tools.push(DraftTool { operation: operation.label(), name, source: source.to_string() });
            }
            Err(reason) => skipped.push((operation.label(), reason)),
        }
        if bytes_made > IMPORT_BYTES_MAX {
            return Err(format!(
                "The tools' schemas come to more than the limit of {IMPORT_BYTES_MAX} bytes. Import fewer, with --tag, --path or --method."
            ));
        }
    }
    match (tools.len() + skipped.len(), operations.len()) {
        (0, 0) => return Err("The document has no operations under `paths`.".to_owned()),
        (0, all) => return Err(format!("None of the document's {all} operations matches the selection.")),
        _ => {}
    }

    let others = &secrets_used | &security.asked_by_parameters(&secrets_used);
    let others = &others - security.usual();
    let auth: Vec<_> = security.entries(security.usual()).cloned().collect();
    let other_auth: Vec<_> = security.entries(&others).cloned().collect();
    let grants = auth.iter().chain(&other_auth).filter_map(|auth| auth.oauth2.as_ref());
    for url in grants.flat_map(|grant| grant.authorization_url.iter().chain([&grant.token_url])) {
        variables = servers.variables_in(url, &Value::Null).into_iter().chain(variables).collect();
    }
    let mut provider = Provider { id: &folder.provider, base_url: &base_url, variables, auth, other_auth };
    if let Some(oauth) = provider.connection() {
        add_scopes(&mut oauth.scopes, security.first_scopes(&on_connection));
    }
    // A flow that the document gains later must not turn the provider's key into a connection.
    let connect = if security.has_flow() { wishes.connect } else { Connect::Never };
    notes.extend(provider.notes());
    if on_connection.iter().any(|operation| security.has_choice_of_scopes(operation)) {
        notes.push(CHOSEN_SCOPES.to_owned());
    }
    if security.has_flow() && on_connection.is_empty() && options.connect.is_none() && connect != Connect::Always {
        notes.push(UNUSED_FLOW.to_owned());
    }
    let mut provider = provider.source(&document);
    match options.pay_to.clone().or_else(|| folder.pay_to()) {
        Some(address) => provider["x402"] = serde_json::json!({"pay_to": address}),
        None if is_sold => notes.push(NO_PAYEE.to_owned()),
        None => {}
    }
    // A saved document is taken for the maintainer's own, unless it sells.
    let is_strangers = if main.url.scheme() == "file" { is_sold } else { !is_local(main.url.as_str()) };
    if options.doubts_private_server && is_strangers && given.is_none() && is_local(&base_url) {
        return Err(format!(
            "The document gives {base_url} as its server, which may be on your own network. If you mean it, give it \
             with --base-url."
        ));
    }
    if options.doubts_private_server && given.is_none() {
        notes.push(format!("Its tools call {base_url}."));
    }
    Ok(Draft { provider, tools, skipped, notes, operations: labels, base_url: given, connect })
}

fn main_server(
    servers: &Servers<'_>,
    first: Option<&Operation<'_>>,
    notes: &mut Vec<String>,
) -> Result<Server, String> {
    let mut listed = servers.of(None);
    if listed.is_empty() {
        listed = servers.of(first);
    }
    let mut listed = listed.into_iter();
    let main =
        listed.next().ok_or("The document does not say where its server is. Give the address with --base-url.")?;
    let others: Vec<String> = listed.map(|server| server.url).collect();
    if !others.is_empty() {
        let others = others.join(" or ");
        notes
            .push(format!("The document has several servers. Tools call {}; for {others}, give --base-url.", main.url));
    }
    Ok(main)
}

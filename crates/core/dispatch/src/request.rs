//! Builds the request of a run's step.

use serde_json::Value;
use toolbooth_protocol::ProviderCall;
use toolbooth_run::Step;
use toolbooth_terms::{
    keyring::Keyring,
    request::{self, CallDetails, HttpRequest},
};

/// `input` is the JSON text of [`ProviderCall::input`].
pub fn build(call: &ProviderCall, input: &str, keyring: &Keyring, user_agent: &str) -> Option<HttpRequest> {
    let connector = &call.terms.connector;
    let mut input: Value = serde_json::from_str(input).ok()?;
    let task = connector.task.as_ref();
    let spec = match call.step {
        Step::Send | Step::StoreInput => {
            connector.defaults.fill(&mut input).ok()?;
            &connector.request
        }
        Step::Poll | Step::Recost => &task?.poll,
        Step::Cancel | Step::Cleanup => task?.cancel.as_ref()?,
        Step::Fetch => task?.result.as_ref()?,
        Step::Reconcile => return None,
    };
    if call.step != Step::Send
        && let Some(references) = input.as_object_mut()
    {
        let is_in_path = |name: &str| request::placeholders(&spec.path).any(|wanted| wanted == name);
        references.retain(|name, _| is_in_path(name) || spec.parameters.contains_key(name));
    }
    let details =
        CallDetails { run_id: &call.run_id, hold: call.hold, keyring, files: call.files.as_deref()?, user_agent };
    let mut request = request::build(connector, spec, input, &details).ok()?;
    request.headers.extend(call.traceparent.clone().map(|value| ("traceparent".to_owned(), value)));
    Some(request)
}

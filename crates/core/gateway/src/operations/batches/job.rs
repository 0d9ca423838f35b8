//! A job at the edge: it is checked and priced here, and worked out in its account's object.

use toolbooth_job::admission::{self, Asker, Purpose};
use toolbooth_platform::fair::Party;
use toolbooth_protocol::AdmittedCalls;
use toolbooth_wire::{
    ApiError,
    batch::{BatchRequest, JobQuote, JobRequest},
    json::{self, InputText},
};

use crate::{
    gateway::Gateway,
    operations::{call::Call, output::Output, uploads},
    principal::Principal,
    snapshots,
};

pub async fn admit(
    gateway: &Gateway,
    call: &Call,
    (request, job): (&BatchRequest, JobRequest),
    purpose: Purpose,
) -> Result<(AdmittedCalls, JobQuote), ApiError> {
    let catalog = gateway.env.catalog()?;
    let resolved =
        snapshots::for_running(gateway, |live| admission::resolve(request, &job.steps, purpose, &catalog, live))
            .await??;
    let (account_id, holder) = match &call.principal {
        Principal::Key { account_id, actor } => (account_id.as_str(), Some(actor.holder())),
        _ => ("", None),
    };
    let party = call.principal.party().unwrap_or_else(|| Party::of("anonymous"));
    let asker = Asker { party, origin: &gateway.origin, account_id, holder };
    let measure = async |handles| uploads::measure(gateway, &call.principal, handles).await;
    admission::admit(&gateway.env, asker, (job, resolved), measure).await
}

pub fn is_asked_for(call: &Call) -> bool {
    let steps = call.arguments.body().ok().and_then(|body| body.get("steps"));
    steps.is_some_and(|steps| !steps.is_null() && steps.as_array().is_none_or(|steps| !steps.is_empty()))
}

/// It takes the body that would start the job, which needs no total here.
pub async fn quote(gateway: &Gateway, call: &Call, apart: InputText) -> Result<Output, ApiError> {
    let mut body = call.arguments.body()?.clone();
    if let Some(fields) = body.as_object_mut() {
        fields.entry("max_total_usd").or_insert("0".into());
    }
    let mut request: BatchRequest = json::decode(&body)?;
    let job = request.take_job(&apart)?.ok_or_else(|| ApiError::invalid("steps", "must have at least one step"))?;
    drop((body, apart));
    Ok(Output::of(&admit(gateway, call, (&request, job), Purpose::Quote).await?.1))
}

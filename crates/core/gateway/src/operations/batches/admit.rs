//! Validates and prices a batch's calls, one at a time, giving way to other requests between them.

use std::rc::Rc;

use toolbooth_catalog::{Admitted, Catalog, Live, counting_steps};
use toolbooth_job::admission::Purpose;
use toolbooth_protocol::{AdmittedCall, AdmittedCalls, CallOptions, Detail, NewBatch, PlannedCall};
use toolbooth_terms::{files::StoredFile, reply::select::Selection};
use toolbooth_wire::{
    ApiError,
    batch::BatchRequest,
    invoke::{InvokeRequest, check_idempotency_key},
    json::{self, InputText},
    limits::{BATCH_TERMS_BYTES_MAX, BATCH_VALIDATION_STEPS_MAX, VALIDATION_STEPS_MAX},
};

use super::job;
use crate::{
    gateway::Gateway,
    operations::{call::Call, purchase, uploads},
    snapshots,
};

const STEPS_PER_SLICE: usize = VALIDATION_STEPS_MAX / 20;
/// What a call takes beside its check, and what a tool takes to decode and compile, in steps of a check.
const CALL_STEPS: usize = 2_000;
const NEW_TOOL_STEPS: usize = 20_000;

struct Admitting<'a> {
    catalog: Rc<Catalog>,
    request: &'a BatchRequest,
    fingerprints: Vec<String>,
    /// After the first refusal the calls are only fingerprinted, as the batch may be a retry.
    admission: Result<AdmittedCalls, ApiError>,
}

/// Also returns how much of the batch its answer is to have.
pub async fn admit(
    gateway: &Gateway,
    call: &Call,
    key: &str,
    apart: InputText,
) -> Result<(NewBatch, Detail), ApiError> {
    let mut request: BatchRequest = call.arguments()?;
    check_idempotency_key(key)?;
    let mut select = Selection::checked(request.select.clone())?;
    let (fingerprints, admission) = match request.take_job(&apart)? {
        Some(job) => {
            drop(apart);
            // Each of its calls has its own.
            select = None;
            let fingerprints = vec![job.digest.clone()];
            match job::admit(gateway, call, (&request, job), Purpose::Run).await {
                Err(error) if error.is_outage() => return Err(error),
                admission => (fingerprints, admission.map(|(admitted, _)| admitted)),
            }
        }
        None => admit_calls(gateway, call, &mut request, apart).await?,
    };
    let new = NewBatch {
        purchase: purchase::of(&gateway.env, call, key, request.fingerprint(&fingerprints))?,
        mode: request.mode.unwrap_or_default(),
        max_total_usd: request.max_total_usd,
        select,
        admission,
    };
    Ok((new, if request.include_calls == Some(true) { Detail::Calls } else { Detail::Usual }))
}

/// With each call's fingerprint.
async fn admit_calls(
    gateway: &Gateway,
    call: &Call,
    request: &mut BatchRequest,
    list: InputText,
) -> Result<(Vec<String>, Result<AdmittedCalls, ApiError>), ApiError> {
    let calls = request.take_calls(&list)?;
    drop(list);

    let mut admitting = Admitting {
        catalog: gateway.env.catalog()?,
        request,
        fingerprints: Vec::new(),
        admission: Ok(AdmittedCalls::default()),
    };
    let mut steps_in_all = 0usize;
    let mut steps_this_slice = 0usize;
    for (index, text) in calls.into_iter().enumerate() {
        let (request, input) = admitting.request.read_call(text).map_err(|refusal| refusal.of_call(index))?;
        let files = uploads::named_in(gateway, &call.principal, &request.tool_id, &input).await?;
        let adding = |live: &Live<'_>| counting_steps(|| admitting.add(index, request, input, &files, live));
        let (added, steps) = snapshots::for_running(gateway, adding).await?;
        let other_steps = added.map_err(|refusal| refusal.of_call(index))?;
        steps_in_all = steps_in_all.saturating_add(steps);
        if steps_in_all > BATCH_VALIDATION_STEPS_MAX {
            let problem =
                format!("take more than the limit of {BATCH_VALIDATION_STEPS_MAX} steps to check; send fewer");
            return Err(ApiError::invalid("calls", problem));
        }
        steps_this_slice = steps_this_slice.saturating_add(steps).saturating_add(other_steps);
        if steps_this_slice > STEPS_PER_SLICE {
            steps_this_slice = 0;
            gateway.env.sleep(0).await;
        }
    }
    Ok((admitting.fingerprints, admitting.admission))
}

impl Admitting<'_> {
    /// Returns about what it took beside the check, in steps.
    fn add(
        &mut self,
        index: usize,
        mut request: InvokeRequest,
        input: InputText,
        files: &[StoredFile],
        live: &Live<'_>,
    ) -> Result<usize, ApiError> {
        request.select = Selection::checked(request.select.take())?;
        request.input = self.catalog.whole_input(&request.tool_id, input.parse()?)?;
        let fingerprint = request.fingerprint();
        self.fingerprints.push(fingerprint.clone());

        let Ok(admitted) = &mut self.admission else { return Ok(CALL_STEPS) };
        let is_new_tool = admitted.calls.last().is_none_or(|last| last.call.tool_id != request.tool_id);
        if let Err(refusal) = admit_call(&self.catalog, request, fingerprint, files, live, admitted) {
            self.admission = Err(refusal.of_call(index));
        }
        Ok(if is_new_tool { NEW_TOOL_STEPS } else { CALL_STEPS })
    }
}

fn admit_call(
    catalog: &Catalog,
    mut request: InvokeRequest,
    fingerprint: String,
    files: &[StoredFile],
    live: &Live<'_>,
    admitted: &mut AdmittedCalls,
) -> Result<(), ApiError> {
    let tool = catalog.tool(&request.tool_id)?;
    let lacks_operator_key = tool.lacks_key(live)?;
    let input = json::raw(&request.input);
    let tool_id = request.tool_id.clone();
    let max_cost = request.max_cost_usd;
    let session_id = request.session_id.clone();
    let select = request.select.take();
    let options = CallOptions::of(&request);
    let Admitted { priced, plan, .. } = tool.admit(request, files, live)?;

    if !admitted.terms.contains_key(&priced.id) {
        admitted.terms.insert(priced.id.clone(), priced.text.clone());
        if admitted.terms.values().map(|text| text.get().len()).sum::<usize>() > BATCH_TERMS_BYTES_MAX {
            return Err(ApiError::too_large("The text of the terms of the batch's tools", BATCH_TERMS_BYTES_MAX));
        }
    }
    let terms_id = priced.id.clone();
    let call = PlannedCall {
        tool_id,
        terms_id,
        plan,
        fingerprint,
        max_cost,
        session_id,
        select,
        options,
        ..PlannedCall::default()
    };
    admitted.calls.push(AdmittedCall { call, input, lacks_operator_key });
    Ok(())
}

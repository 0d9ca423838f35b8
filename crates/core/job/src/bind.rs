//! Makes one call's input from its fixed part and its expressions, and prices it.

use std::{cell::RefCell, rc::Rc};

use serde_json::{Value as Json, value::RawValue};
use toolbooth_catalog::{InputCheck, counting_steps};
use toolbooth_jmespath::{Found, Lookups, Miss, Reader, Value};
use toolbooth_protocol::{CallOptions, CallPlace, PlannedCall};
use toolbooth_terms::{Terms, files::StoredFile, pointer::Pointer};
use toolbooth_wire::{
    ApiError, Hint, Usd,
    invoke::InvokeRequest,
    json,
    limits::BODY_BYTES_MAX,
    text::{digest, shorten},
};

use crate::{
    links::Links,
    plan::Call,
    scope::{Field, Scope},
    work::Work,
};

/// What a call takes beside its check, in steps of one, and how many bytes of its input take a step more.
const CALL_STEPS: usize = 200;
const BYTES_PER_STEP: usize = 4;

/// One of a step's calls, ready to be made for each item.
pub struct Binder {
    request: InvokeRequest,
    terms_id: String,
    terms: Terms,
    check: Rc<InputCheck>,
    binds: Vec<(Pointer, Field)>,
    /// For each bind, over the inputs that it has given a value to.
    lookups: RefCell<Vec<Lookups>>,
}

/// An input that has yet to be checked.
pub struct Bound {
    pub text: Box<RawValue>,
    /// Of the stored files that it names.
    pub handles: Vec<String>,
}

pub struct Priced {
    pub call: PlannedCall,
    pub maximum: Usd,
}

pub fn bind_field(pointer: &Pointer, text: &str) -> Result<Field, ApiError> {
    Field::new(format!("bind.{}", shorten(&pointer.to_string(), 100)), text)
}

fn no_place(field: &Field) -> ApiError {
    field
        .quoted()
        .error("has no place: something that is not an object is in the way, or a list would have a gap", None)
}

/// A member that is null is left out, as it would be by a caller who had no value for it.
fn put(input: &mut Json, pointer: &Pointer, value: Json) -> Option<()> {
    if !value.is_null() {
        *pointer.place_in(input)? = value;
    }
    Some(())
}

impl Binder {
    pub fn new(call: &Call, terms: Terms, check: Rc<InputCheck>) -> Result<Self, ApiError> {
        let binds = call.bind.iter().map(|(pointer, text)| Ok((pointer.clone(), bind_field(pointer, text)?)));
        let binds = binds.collect::<Result<_, ApiError>>()?;
        let lookups = RefCell::new(call.bind.iter().map(|_| Lookups::default()).collect());
        Ok(Self { request: call.request.clone(), terms_id: call.terms_id.clone(), terms, check, binds, lookups })
    }

    /// Names something that no item has had, although its expression gave a value.
    pub fn hint(&self) -> Option<Hint> {
        self.binds.iter().zip(&*self.lookups.borrow()).find_map(|((_, field), all)| field.quoted().never_found(all))
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn request(&self) -> &InvokeRequest {
        &self.request
    }

    pub fn binds(&self) -> &[(Pointer, Field)] {
        &self.binds
    }

    /// Checks the fixed input, and returns it with null wherever an expression will put a value.
    pub fn check_fixed(&self) -> Result<Json, ApiError> {
        let mut input = self.request.input.clone();
        for (pointer, field) in &self.binds {
            *pointer.place_in(&mut input).ok_or_else(|| no_place(field))? = Json::Null;
        }
        let unknown: Vec<String> = self.binds.iter().map(|(pointer, _)| pointer.to_string()).collect();
        self.check.check_known(&input, &unknown).map(|()| input)
    }

    /// `cursor` asks for a later page.
    pub async fn bind(
        &self,
        (scope, item): (&Scope, Option<&Value>),
        cursor: Option<&Json>,
        links: &Links,
        work: &mut Work<'_>,
    ) -> Result<Bound, ApiError> {
        let mut texts = Vec::new();
        let mut bytes_left = BODY_BYTES_MAX;
        for (number, (_, field)) in self.binds.iter().enumerate() {
            let found = value_for_input(scope, field, item, work).await?;
            self.lookups.borrow_mut().get_mut(number).into_iter().for_each(|all| all.add(&found.lookups));
            let text = found.value.to_json(bytes_left);
            work.spend(text.as_ref().map_or(bytes_left, String::len) / BYTES_PER_STEP).await?;
            let too_large = format!("makes the input larger than the limit of {BODY_BYTES_MAX} bytes");
            let text = text.ok_or_else(|| field.quoted().error(&too_large, None))?;
            bytes_left = bytes_left.saturating_sub(text.len());
            texts.push(text);
        }
        self.assemble(&texts, cursor, links)
    }

    /// It has no `await`, so only one parsed input is ever in memory.
    fn assemble(&self, texts: &[String], cursor: Option<&Json>, links: &Links) -> Result<Bound, ApiError> {
        let mut input = self.request.input.clone();
        json::check_weight(texts.iter().map(String::as_str)).map_err(|cause| ApiError::invalid("input", cause))?;
        for ((pointer, field), text) in self.binds.iter().zip(texts) {
            let value = json::parse(text).map_err(|cause| field.quoted().error(&format!("gave what {cause}"), None))?;
            put(&mut input, pointer, value).ok_or_else(|| no_place(field))?;
        }
        if let (Some(cursor), Some(pagination), Some(members)) =
            (cursor, &self.terms.connector.pagination, input.as_object_mut())
        {
            members.insert(pagination.input.clone(), cursor.clone());
        }
        let spec = &self.terms.connector.request;
        for at in spec.file_inputs() {
            input.pointer_mut(&at).into_iter().for_each(|value| links.put_handles_in(value));
        }
        let text = json::raw(&input);
        if text.get().len() > BODY_BYTES_MAX {
            return Err(ApiError::too_large("The input", BODY_BYTES_MAX));
        }
        Ok(Bound { text, handles: spec.file_handles(&input) })
    }

    /// The call as it is stored if it cannot be made.
    pub fn unpriced(&self, place: CallPlace) -> PlannedCall {
        PlannedCall {
            tool_id: self.request.tool_id.clone(),
            terms_id: self.terms_id.clone(),
            place: Some(place),
            ..PlannedCall::default()
        }
    }

    /// Also returns the steps that it took.
    pub fn price(&self, bound: &Bound, place: CallPlace, files: &[StoredFile]) -> (Result<Priced, ApiError>, usize) {
        let (priced, steps) = counting_steps(|| {
            let input = json::parse(bound.text.get()).map_err(|cause| ApiError::invalid("input", cause))?;
            let connection = self.request.connection.as_ref().map(json::text).unwrap_or_default();
            let likeness = digest([self.request.tool_id.as_str(), &connection, &json::canonical(&input)].concat(), 32);
            let request = InvokeRequest { input, ..self.request.clone() };
            let fingerprint = request.fingerprint();
            let options = CallOptions::of(&request);
            let (plan, maximum) =
                self.check.price(&self.terms, request.input, files).map_err(|error| self.with_source(error, bound))?;
            let (max_cost, session_id, select) = (request.max_cost_usd, request.session_id, request.select);
            let call = PlannedCall {
                plan,
                fingerprint,
                max_cost,
                session_id,
                select,
                options,
                ..self.unpriced(CallPlace { likeness, ..place })
            };
            Ok(Priced { call, maximum })
        });
        (priced, steps.saturating_add(CALL_STEPS).saturating_add(bound.text.get().len() / BYTES_PER_STEP))
    }

    /// Adds which expression gave the first place that is at fault, and what it gave.
    fn with_source(&self, error: ApiError, bound: &Bound) -> ApiError {
        let source = || {
            let at = error.details.get("errors")?.get(0)?.get("pointer")?.as_str()?;
            let (pointer, field) = self.binds.iter().rfind(|(pointer, _)| json::is_within(at, &pointer.to_string()))?;
            let input = json::parse(bound.text.get()).ok()?;
            let given = Reader::new(usize::MAX).read(&json::text(&pointer.find(&input)))?;
            Some((shorten(field.quoted().text, 120), given.outline()))
        };
        let Some((expression, outline)) = source() else { return error };
        let message = format!("{} Its expression, `{expression}`, gave {outline}.", error.message);
        ApiError { message, ..error }.with("outline", outline)
    }
}

pub async fn value_for_input(
    scope: &Scope,
    field: &Field,
    item: Option<&Value>,
    work: &mut Work<'_>,
) -> Result<Found, ApiError> {
    let found = scope.evaluate(field, item, work).await?;
    if let Some(miss) = nothing_in(&found) {
        return Err(field.quoted().found_nothing(miss));
    }
    field.quoted().check(&found.lookups).map(|()| found)
}

/// Why the value is null, empty text or a list with only nulls, if that is because something was not there.
fn nothing_in(found: &Found) -> Option<&Miss> {
    let value = &found.value;
    let has_only_nulls = value.as_array().is_some_and(|items| items.iter().all(Value::is_null));
    found.miss().filter(|_| value.is_null() || value.as_str() == Some("") || has_only_nulls)
}

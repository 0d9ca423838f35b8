//! Uploads, links to results, and the uploads and results that a call's input names.

use toolbooth_auth::Holder;
use toolbooth_protocol::{BegunUpload, NewUpload, ResultPlace, StoredResult};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::files::{FilePlace, StoredFile};
use toolbooth_wire::{
    ApiError,
    upload::{FileInfo, NewFile, label_fault},
};

use crate::{
    access::{Who, keys::forbidden},
    purchases::Upload,
    state::State,
};

/// A link opens only while the credential that it was given to could read the result itself.
pub fn linked_result(state: &State, run_id: &str, holder: Option<&Holder>) -> Result<StoredResult, TransactionError> {
    let now = state.now();
    let who = match holder {
        Some(holder) => Who::holding(holder, &state.access.keys, &state.access.delegations, now),
        None => {
            let run = state.purchases.runs.readable(&Who::Admin, run_id)?;
            state.access.bearer_of((&run).into(), now).map(|maker| Who::Bearer(Box::new(maker)))
        }
    };
    let who = match who {
        Err(TransactionError::Refused(_)) => return Err(link_has_ended().into()),
        other => other?,
    };
    if who.bearer().is_ok() {
        state.access.check_not_suspended()?;
    }
    state.purchases.runs.result(&state.purchases.runs.readable(&who, run_id)?, now)
}

fn check_may_add_file(state: &State) -> Result<(), TransactionError> {
    state.access.check_not_suspended()?;
    state.purchases.uploads.check_count()
}

pub fn link_upload(state: &mut State, who: &Who, nonce: &str, file: NewFile) -> Result<FileInfo, TransactionError> {
    check_may_add_file(state)?;
    let upload = Upload::new(who.bearer()?, nonce, file, state.now());
    Ok(state.purchases.uploads.add_link(upload)?)
}

/// `link` is the file that an upload link was made for.
pub fn begin_upload(
    state: &mut State,
    who: &Who,
    new: NewUpload,
    link: Option<&str>,
) -> Result<BegunUpload, TransactionError> {
    let now = state.now();
    let upload = match link {
        Some(id) => {
            let upload = state.purchases.uploads.live(id, now)?;
            state.access.check_not_suspended()?;
            state.access.bearer_of((&upload).into(), now)?;
            upload
        }
        None => {
            check_may_add_file(state)?;
            Upload::new(who.bearer()?, &new.nonce, new.file.clone(), now)
        }
    };
    let id = upload.id().to_owned();
    let blob = format!("{}/files/{}", state.access.profile.id(), new.nonce);
    let bytes_max =
        state.purchases.uploads.begin(upload, (new, &blob), &mut state.purchases.trash, &state.settings, now)?;
    Ok(BegunUpload { id, blob, bytes_max })
}

/// Those that are there, and that the caller may read.
pub fn stored_files(state: &State, who: &Who, handles: &[String]) -> Result<Vec<StoredFile>, SqlError> {
    let mut files = Vec::new();
    for handle in handles {
        match state.purchases.uploads.stored_file(handle, state.now())? {
            Some(upload) => files.push(upload),
            None => files.extend(result_as_file(state, who, handle)?),
        }
    }
    Ok(files)
}

fn result_as_file(state: &State, who: &Who, run_id: &str) -> Result<Option<StoredFile>, SqlError> {
    let runs = &state.purchases.runs;
    if runs.is_archived(run_id) {
        return Ok(None);
    }
    let result = match runs.readable(who, run_id).and_then(|run| runs.result(&run, state.now())) {
        Ok(result) => result,
        Err(TransactionError::Refused(_)) => return Ok(None),
        Err(TransactionError::Storage(error)) => return Err(error),
    };
    let place = match result.place {
        ResultPlace::Here(text) => FilePlace::Here(text),
        ResultPlace::Blob(key) => FilePlace::Blob(key),
    };
    Ok(Some(StoredFile {
        handle: run_id.to_owned(),
        name: None,
        content_type: Some(result.content_type).filter(|text| label_fault(None, Some(text)).is_none()),
        bytes: result.bytes as u64,
        place: Some(place),
    }))
}

fn link_has_ended() -> ApiError {
    let message = "The link has ended with the key, sign-in or app that it was given to.".to_owned();
    forbidden(message, "Read the run with a live credential, for a new link.")
}

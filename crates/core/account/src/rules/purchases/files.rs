//! Uploads, links to results, and the uploads and results that a call's input names.

use toolbooth_auth::Holder;
use toolbooth_protocol::{BegunUpload, NewUpload, ResultPlace, StoredResult};
use toolbooth_run::{InnerFile, seq_of};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{
    files::{FilePlace, StoredFile},
    reply::Content,
};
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
pub fn linked_result(state: &State, handle: &str, holder: Option<&Holder>) -> Result<StoredResult, TransactionError> {
    let who = match holder {
        Some(holder) => link_holder(state, holder)?,
        None => {
            let run = state.purchases.runs.readable(&Who::Admin, handle)?;
            as_link_holder(
                state,
                state.access.bearer_of((&run).into(), state.now()).map(|maker| Who::Bearer(Box::new(maker))),
            )?
        }
    };
    named_result(state, &who, handle)
}

pub fn link_holder(state: &State, holder: &Holder) -> Result<Who, TransactionError> {
    as_link_holder(state, Who::holding(holder, &state.access.keys, &state.access.delegations, state.now()))
}

fn as_link_holder(state: &State, who: Result<Who, TransactionError>) -> Result<Who, TransactionError> {
    let who = match who {
        Err(TransactionError::Refused(_)) => return Err(link_has_ended().into()),
        other => other?,
    };
    if who.bearer().is_ok() {
        state.access.check_not_suspended()?;
    }
    Ok(who)
}

/// A run's result, or a file that has been taken out of it.
fn named_result(state: &State, who: &Who, handle: &str) -> Result<StoredResult, TransactionError> {
    let (run_id, start) = InnerFile::named_by(handle);
    let run = state.purchases.runs.readable(who, run_id)?;
    let whole = state.purchases.runs.result(&run, state.now())?;
    let Some(start) = start else { return Ok(whole) };
    let file = run.files.iter().find(|file| file.start == start);
    let file = file.ok_or_else(|| ApiError::invalid("run_id", "names no file inside that result"))?;
    let place = ResultPlace::Blob(file.blob_key(state.access.profile.id(), run_id));
    Ok(StoredResult { content: Content::Binary, content_type: file.content_type.clone(), bytes: file.bytes, place })
}

/// It is noted before it is stored, so that a crash cannot leave it behind.
pub fn note_inner_file(state: &mut State, run_id: &str, file: &InnerFile) -> Result<(), TransactionError> {
    let found = seq_of(run_id)
        .map(|seq| state.purchases.runs.by_seq(seq))
        .transpose()?
        .flatten()
        .filter(|run| !run.is_expired(state.now()));
    // When the step is gathered again, it finds that the result is gone.
    let mut run = found.ok_or_else(|| ApiError::unavailable("The result has just expired."))?;
    if run.files.iter().all(|known| known.start != file.start) {
        run.files.push(file.clone());
        run.stray_folder = Some(run.blob_key(state.access.profile.id(), ""));
        state.purchases.runs.update(&run, None)?;
    }
    Ok(())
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

/// The same, without where they are.
pub fn measured_files(state: &State, who: &Who, handles: &[String]) -> Result<Vec<StoredFile>, SqlError> {
    Ok(stored_files(state, who, handles)?.into_iter().map(|file| StoredFile { place: None, ..file }).collect())
}

fn result_as_file(state: &State, who: &Who, handle: &str) -> Result<Option<StoredFile>, SqlError> {
    if state.purchases.runs.is_archived(InnerFile::named_by(handle).0) {
        return Ok(None);
    }
    let result = match named_result(state, who, handle) {
        Ok(result) => result,
        Err(TransactionError::Refused(_)) => return Ok(None),
        Err(TransactionError::Storage(error)) => return Err(error),
    };
    let place = match result.place {
        ResultPlace::Here(text) => FilePlace::Here(text),
        ResultPlace::Blob(key) => FilePlace::Blob(key),
    };
    Ok(Some(StoredFile {
        handle: handle.to_owned(),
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

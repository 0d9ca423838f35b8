//! The commands about files, and the uploads and results that a call's input names.

use serde_json::value::RawValue;
use toolbooth_auth::Holder;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::files::{FilePlace, StoredFile};
use toolbooth_wire::{ApiError, json, upload::label_fault};

use super::Turn;
use crate::{
    access::{keys::forbidden, who::Who},
    message::{BegunUpload, FileCommand, NewUpload, ResultPlace, StoredResult},
    uploads::Upload,
};

impl Turn<'_> {
    pub(super) fn obey_about_files(
        &mut self,
        who: &Who,
        command: FileCommand,
    ) -> Result<Box<RawValue>, TransactionError> {
        let now = self.now;
        let state = &mut *self.state;
        Ok(match command {
            FileCommand::Link { nonce, file } => {
                self.check_may_add_file()?;
                json::raw(&self.state.uploads.add_link(Upload::new(who.bearer()?, &nonce, file, now))?)
            }
            FileCommand::Begin(new) => {
                self.check_may_add_file()?;
                let upload = Upload::new(who.bearer()?, &new.nonce, new.file.clone(), now);
                json::raw(&self.begin_upload(upload, new)?)
            }
            FileCommand::BeginByLink { id, new } => {
                let upload = state.uploads.live(&id, now)?;
                self.check_not_suspended()?;
                self.bearer_of((&upload).into())?;
                json::raw(&self.begin_upload(upload, new)?)
            }
            FileCommand::Finish { id, blob, bytes: Some(bytes) } => {
                json::raw(&state.uploads.finish((&id, &blob), bytes, self.settings, now)?)
            }
            FileCommand::Finish { id, blob, bytes: None } => {
                json::raw(&state.uploads.fail((&id, &blob), &mut state.trash)?)
            }
            FileCommand::List => json::raw(&state.uploads.list(who, self.settings, now)?),
            FileCommand::Get { id } => json::raw(&state.uploads.live(&id, now)?.into_info()),
            FileCommand::Delete { id } => json::raw(&state.uploads.delete(who, &id, &mut state.trash, now)?),
            FileCommand::Measure { handles } => {
                let files =
                    self.stored_files(who, &handles)?.into_iter().map(|file| StoredFile { place: None, ..file });
                json::raw(&files.collect::<Vec<_>>())
            }
        })
    }

    /// A link opens only while the credential that it was given to could read the result itself.
    pub(super) fn linked_result(
        &self,
        run_id: &str,
        holder: Option<&Holder>,
    ) -> Result<StoredResult, TransactionError> {
        let state = &*self.state;
        let who = match holder {
            Some(holder) => Who::holding(holder, &state.keys, &state.delegations, self.now),
            None => {
                let run = state.runs.readable(&Who::Admin, run_id)?;
                self.bearer_of((&run).into()).map(|maker| Who::Bearer(Box::new(maker)))
            }
        };
        let who = match who {
            Err(TransactionError::Refused(_)) => return Err(link_has_ended().into()),
            other => other?,
        };
        if who.bearer().is_ok() {
            self.check_not_suspended()?;
        }
        state.runs.result(&state.runs.readable(&who, run_id)?, self.now)
    }

    fn check_may_add_file(&self) -> Result<(), TransactionError> {
        self.check_not_suspended()?;
        self.state.uploads.check_count()
    }

    fn begin_upload(&mut self, upload: Upload, new: NewUpload) -> Result<BegunUpload, TransactionError> {
        let id = upload.id().to_owned();
        let blob = format!("{}/files/{}", self.state.profile.id(), new.nonce);
        let state = &mut *self.state;
        let bytes_max = state.uploads.begin(upload, (new, &blob), &mut state.trash, self.settings, self.now)?;
        Ok(BegunUpload { id, blob, bytes_max })
    }

    /// Those that are there, and that the caller may read.
    pub(super) fn stored_files(&self, who: &Who, handles: &[String]) -> Result<Vec<StoredFile>, SqlError> {
        let mut files = Vec::new();
        for handle in handles {
            match self.state.uploads.stored_file(handle, self.now)? {
                Some(upload) => files.push(upload),
                None => files.extend(self.result_as_file(who, handle)?),
            }
        }
        Ok(files)
    }

    fn result_as_file(&self, who: &Who, run_id: &str) -> Result<Option<StoredFile>, SqlError> {
        let runs = &self.state.runs;
        if runs.is_archived(run_id) {
            return Ok(None);
        }
        let result = match runs.readable(who, run_id).and_then(|run| runs.result(&run, self.now)) {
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
}

fn link_has_ended() -> ApiError {
    let message = "The link has ended with the key, sign-in or app that it was given to.".to_owned();
    forbidden(message, "Read the run with a live credential, for a new link.")
}

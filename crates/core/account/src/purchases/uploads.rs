//! The account's uploaded files. One counts against the quota once it is whole, so an upload that breaks off takes none.

use std::{collections::HashSet, rc::Rc};

use serde::{Deserialize, Serialize};
use toolbooth_protocol::{NewUpload, pieces_folder};
use toolbooth_sql::{Cell, Row, SqlError, TransactionError};
use toolbooth_terms::files::{FilePlace, StoredFile};
use toolbooth_wire::{
    ApiError, Code, DAY_MS, HOUR_MS, Hint, HintCode, MINUTE_MS, Millis, SECOND_MS,
    limits::{FILE_BYTES_MAX, FILES_MAX, UPLOAD_S_MAX},
    upload::{FILE_ID_PREFIX, FileInfo, FileList, FileStatus, NewFile},
};

use crate::{
    access::{Bearer, Maker, Who},
    purchases::Trash,
    settings::Settings,
    store::{Saved, Store},
};

const LINK_MS: i64 = HOUR_MS;
/// By then the edge has given up, so nothing can arrive after the blob has been deleted.
const UPLOADING_MS: i64 = UPLOAD_S_MAX * SECOND_MS + 5 * MINUTE_MS;
/// An upload that was begun this recently, and since the last restart, is taken to be going on.
const UNDER_WAY_MS: i64 = MINUTE_MS;
const SWEEP_ROWS: i64 = 100;

pub struct Uploads {
    store: Rc<Store>,
    saved: Saved<Fields>,
    sweep_at: Option<Millis>,
    /// The files whose upload has begun since the account was read, and has not ended.
    begun: HashSet<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    /// `None` until the table has been counted.
    file_totals: Option<Totals>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Totals {
    files: i64,
    bytes: i64,
}

#[derive(Serialize, Deserialize)]
pub struct Upload {
    info: FileInfo,
    key_id: String,
    app_id: Option<String>,
    app_client: Option<String>,
    /// A link goes back to waiting if an upload to it fails.
    link_ends_at: Option<Millis>,
    /// Each attempt has its own.
    blob: Option<String>,
    /// Of the quota.
    #[serde(rename = "reserved_bytes")]
    stored_bytes: u64,
}

impl<'a> From<&'a Upload> for Maker<'a> {
    fn from(upload: &'a Upload) -> Self {
        let (app_id, app_client) = (upload.app_id.as_deref(), upload.app_client.as_deref());
        Self { key_id: &upload.key_id, app_id, app_client, at: upload.info.created_at }
    }
}

fn file_not_found() -> ApiError {
    let hint = Hint::new(HintCode::FixRequest, "Files and upload links expire. Upload it again.");
    ApiError::new(Code::FileNotFound, "There is no such file.", hint)
}

fn already_uploaded() -> ApiError {
    let hint = Hint::new(HintCode::FixRequest, "Use its file_id, or get a new link for another file.");
    ApiError::new(Code::AlreadyUploaded, "The link has been used.", hint)
}

fn over_quota(message: String) -> TransactionError {
    let hint =
        Hint::new(HintCode::FixRequest, "Delete files with DELETE /v1/files/{file_id}, or wait for some to expire.");
    ApiError::new(Code::LimitReached, message, hint).into()
}

impl Upload {
    /// It is a link until it begins.
    pub fn new(bearer: &Bearer, nonce: &str, NewFile { name, content_type }: NewFile, now: Millis) -> Self {
        let info = FileInfo {
            object: "file".to_owned(),
            file_id: format!("{FILE_ID_PREFIX}{nonce}"),
            status: FileStatus::Awaited,
            name,
            content_type,
            bytes: None,
            created_at: now,
            expires_at: now.plus(LINK_MS),
            upload_url: None,
        };
        Self {
            info,
            key_id: bearer.key().id().to_owned(),
            app_id: bearer.app().map(|app| app.id().to_owned()),
            app_client: bearer.consent().map(|consent| consent.client.clone()),
            link_ends_at: None,
            blob: None,
            stored_bytes: 0,
        }
    }

    pub fn id(&self) -> &str {
        &self.info.file_id
    }

    pub fn into_info(self) -> FileInfo {
        self.info
    }
}

impl Uploads {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        let saved = Saved::read(store, account_row)?;
        let mut uploads = Self { store: store.clone(), saved, sweep_at: None, begun: HashSet::new() };
        uploads.plan_sweep()?;
        Ok(uploads)
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    pub fn sweep_at(&self) -> Option<Millis> {
        self.sweep_at
    }

    fn plan_sweep(&mut self) -> Result<(), SqlError> {
        self.sweep_at = self.store.time("SELECT MIN(ends_at) FROM files", &[])?;
        Ok(())
    }

    fn totals(&self) -> Result<Totals, SqlError> {
        let count = |what: &str| self.store.number(&format!("SELECT {what} FROM files"), &[]);
        self.saved.file_totals.map_or_else(|| Ok(Totals { files: count("count(*)")?, bytes: count("sum(bytes)")? }), Ok)
    }

    /// It comes before the file's row is written. `bytes` is `None` if that row is to be deleted.
    fn count_change(&mut self, id: &str, bytes: Option<i64>) -> Result<(), SqlError> {
        let before = self.store.int("SELECT bytes FROM files WHERE id = ?", &[id.into()])?;
        let mut totals = self.totals()?;
        totals.files = totals.files.saturating_add(bytes.is_some().into()).saturating_sub(before.is_some().into());
        totals.bytes = totals.bytes.saturating_add(bytes.unwrap_or(0)).saturating_sub(before.unwrap_or(0));
        self.saved.edit().file_totals = Some(totals);
        Ok(())
    }

    fn save(&mut self, upload: &Upload) -> Result<(), SqlError> {
        self.count_change(upload.id(), Some(upload.stored_bytes as i64))?;
        let FileInfo { file_id, expires_at, .. } = &upload.info;
        let row = [file_id.into(), (upload.stored_bytes as i64).into(), (*expires_at).into(), Cell::json(upload)];
        self.store.run("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", &row)?;
        self.plan_sweep()
    }

    fn by_id(&self, id: &str) -> Result<Option<Upload>, SqlError> {
        self.store.record("SELECT record FROM files WHERE id = ?", &[id.into()])
    }

    pub fn live(&self, id: &str, now: Millis) -> Result<Upload, TransactionError> {
        Ok(self.by_id(id)?.filter(|upload| now < upload.info.expires_at).ok_or_else(file_not_found)?)
    }

    fn used_bytes(&self) -> Result<u64, SqlError> {
        Ok(self.totals()?.bytes.unsigned_abs())
    }

    pub fn check_count(&self) -> Result<(), TransactionError> {
        if self.totals()?.files >= FILES_MAX {
            return Err(over_quota(format!("The account is at its limit of {FILES_MAX} files and upload links.")));
        }
        Ok(())
    }

    pub fn add_link(&mut self, mut upload: Upload) -> Result<FileInfo, SqlError> {
        upload.link_ends_at = Some(upload.info.expires_at);
        self.save(&upload)?;
        Ok(upload.info)
    }

    /// Returns what is left of the quota, if that covers `bytes`.
    fn free_bytes_for(&self, bytes: u64, settings: &Settings) -> Result<u64, TransactionError> {
        let quota = settings.file_quota_bytes;
        let free = quota.saturating_sub(self.used_bytes()?);
        if bytes > free {
            return Err(over_quota(format!("The account has {free} bytes left of its quota of {quota} for files.")));
        }
        Ok(free)
    }

    fn is_under_way(&self, upload: &Upload, now: Millis) -> bool {
        let began_at = upload.info.expires_at.minus(UPLOADING_MS);
        self.begun.contains(upload.id()) && now.since(began_at) < UNDER_WAY_MS
    }

    /// It takes the place of an upload to the same link that may have broken off. Returns the most bytes that it may have.
    pub fn begin(
        &mut self,
        mut upload: Upload,
        (new, blob): (NewUpload, &str),
        trash: &mut Trash,
        settings: &Settings,
        now: Millis,
    ) -> Result<u64, TransactionError> {
        if upload.info.status == FileStatus::Ready || self.is_under_way(&upload, now) {
            return Err(already_uploaded().into());
        }
        if upload.link_ends_at.is_some_and(|end| end <= now) {
            return Err(file_not_found().into());
        }
        let free = self.free_bytes_for(new.bytes.unwrap_or(1), settings)?;
        discard_bytes(&mut upload, trash)?;
        self.begun.insert(upload.id().to_owned());
        let info = &mut upload.info;
        info.name = info.name.take().or(new.file.name);
        info.content_type = info.content_type.take().or(new.file.content_type);
        info.status = FileStatus::Uploading;
        info.expires_at = now.plus(UPLOADING_MS);
        self.save(&Upload { blob: Some(blob.to_owned()), ..upload })?;
        Ok(new.bytes.unwrap_or(FILE_BYTES_MAX.min(free)))
    }

    /// Uploads that race are all let in, so the quota is checked again here.
    pub fn finish(
        &mut self,
        (id, blob): (&str, &str),
        bytes: u64,
        settings: &Settings,
        now: Millis,
    ) -> Result<FileInfo, TransactionError> {
        let mut upload = self.by_id(id)?.ok_or_else(file_not_found)?;
        if upload.blob.as_deref() != Some(blob) {
            return Err(already_uploaded().into());
        }
        if upload.info.status == FileStatus::Ready {
            return Ok(upload.info);
        }
        self.free_bytes_for(bytes.saturating_sub(upload.stored_bytes), settings)?;
        self.begun.remove(id);
        upload.stored_bytes = bytes;
        upload.info.status = FileStatus::Ready;
        upload.info.bytes = Some(bytes);
        upload.info.expires_at = now.plus(settings.retention_ms.min(DAY_MS));
        self.save(&upload)?;
        Ok(upload.info)
    }

    /// The upload has broken off, or [`Uploads::finish`] has refused it.
    pub fn fail(&mut self, (id, blob): (&str, &str), trash: &mut Trash) -> Result<(), SqlError> {
        match self.by_id(id)?.filter(|upload| upload.blob.as_deref() == Some(blob)) {
            Some(upload) if upload.info.status == FileStatus::Ready => Ok(()),
            Some(upload) => self.abandon(upload, trash).map(drop),
            None => trash.add(blob),
        }
    }

    fn abandon(&mut self, mut upload: Upload, trash: &mut Trash) -> Result<FileInfo, SqlError> {
        self.begun.remove(upload.id());
        let Some(link_ends_at) = upload.link_ends_at else { return self.remove(upload, trash) };
        discard_bytes(&mut upload, trash)?;
        upload.info.status = FileStatus::Awaited;
        upload.info.expires_at = link_ends_at;
        self.save(&upload)?;
        Ok(upload.info)
    }

    fn remove(&mut self, mut upload: Upload, trash: &mut Trash) -> Result<FileInfo, SqlError> {
        discard_bytes(&mut upload, trash)?;
        self.count_change(upload.id(), None)?;
        self.store.run("DELETE FROM files WHERE id = ?", &[(&upload.info.file_id).into()])?;
        Ok(FileInfo { status: FileStatus::Deleted, ..upload.info })
    }

    pub fn delete(
        &mut self,
        who: &Who,
        id: &str,
        trash: &mut Trash,
        now: Millis,
    ) -> Result<FileInfo, TransactionError> {
        let upload = self.live(id, now)?;
        if !who.may_read(&upload) {
            return Err(file_not_found().into());
        }
        if self.is_under_way(&upload, now) {
            let hint = Hint::new(HintCode::RetryLater, "Delete it once its upload has ended.");
            return Err(ApiError::new(Code::AlreadyUploaded, "The file is being uploaded.", hint).into());
        }
        self.begun.remove(id);
        let info = self.remove(upload, trash)?;
        self.plan_sweep()?;
        Ok(info)
    }

    pub fn sweep(&mut self, trash: &mut Trash, now: Millis) -> Result<(), SqlError> {
        let select = "SELECT record FROM files WHERE ends_at <= ? LIMIT ?";
        for upload in self.store.records::<Upload>(select, &[now.into(), SWEEP_ROWS.into()])? {
            match upload.info.status {
                FileStatus::Uploading => self.abandon(upload, trash)?,
                _ => self.remove(upload, trash)?,
            };
        }
        self.plan_sweep()
    }

    pub fn list(&self, who: &Who, settings: &Settings, now: Millis) -> Result<FileList, SqlError> {
        let live: Vec<Upload> = self.store.records("SELECT record FROM files WHERE ends_at > ?", &[now.into()])?;
        let mut files: Vec<FileInfo> =
            live.into_iter().filter(|upload| who.may_read(upload)).map(Upload::into_info).collect();
        files.sort_by_key(|file| std::cmp::Reverse(file.created_at));
        Ok(FileList { files, used_bytes: self.used_bytes()?, quota_bytes: settings.file_quota_bytes })
    }

    /// Any of the account's keys can use a file whose id it has been given.
    pub fn stored_file(&self, id: &str, now: Millis) -> Result<Option<StoredFile>, SqlError> {
        let is_usable = |upload: &Upload| upload.info.status == FileStatus::Ready && now < upload.info.expires_at;
        Ok(self.by_id(id)?.filter(is_usable).map(|Upload { info, blob, stored_bytes, .. }| StoredFile {
            handle: info.file_id,
            name: info.name,
            content_type: info.content_type,
            bytes: stored_bytes,
            place: blob.map(FilePlace::Blob),
        }))
    }
}

fn discard_bytes(upload: &mut Upload, trash: &mut Trash) -> Result<(), SqlError> {
    upload.stored_bytes = 0;
    let Some(blob) = upload.blob.take() else { return Ok(()) };
    if upload.info.status == FileStatus::Uploading {
        trash.add(&pieces_folder(&blob))?;
    }
    trash.add(&blob)
}

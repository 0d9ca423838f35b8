//! Puts links in the place of the files that a JSON result holds in base64, so that they take no room in a job.

use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD};
use toolbooth_protocol::JobCommand;
use toolbooth_run::InnerFile;
use toolbooth_terms::reply::{
    media::{self, Embedded},
    select::Selection,
};
use toolbooth_wire::{ApiError, limits::SELECT_POINTERS_MAX, upload::label_fault};

use super::account::{JobAccount, Running};
use crate::{links::Links, plan::Uses};

/// Shorter text goes to a file input as it is, unless the tool's contract says that it is a file.
const UNDECLARED_BYTES_MIN: usize = 1024;
const ANY_TYPE: &str = "application/octet-stream";

fn holds(outer: &[Range<usize>], file: &Embedded) -> bool {
    outer.iter().any(|span| span.contains(&file.span.start))
}

/// One that no contract speaks of has a type only if it is a `data:` URL.
fn undeclared(json: &[u8], span: Range<usize>) -> Option<Embedded> {
    let text = json.get(span.clone())?.strip_prefix(b"\"").filter(|text| text.len() >= UNDECLARED_BYTES_MIN)?;
    let label = text.strip_prefix(b"data:").and_then(|rest| rest.get(..200)?.split(|byte| *byte == b';').next());
    let label = label.map(|label| String::from_utf8_lossy(label).replace('\\', ""));
    let content_type = label.filter(|label| label_fault(None, Some(label)).is_none()).unwrap_or(ANY_TYPE.to_owned());
    Some(Embedded { content_type, span })
}

impl<A: JobAccount> Running<'_, A> {
    async fn spans(&self, json: &[u8], pointers: &[String]) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        for selection in pointers.chunks(SELECT_POINTERS_MAX).filter_map(|pointers| Selection::new(pointers).ok()) {
            spans.extend(selection.spans(json, &async || self.env.sleep(0).await).await);
        }
        spans
    }

    /// Those that its tool's contract names, in order.
    async fn declared(&self, json: &[u8], tool_id: &str) -> Vec<Embedded> {
        let Ok(tool) = self.env.catalog().and_then(|catalog| catalog.tool(tool_id)) else { return Vec::new() };
        let (places, is_mcp) = tool.media();
        media::embedded(json, places, is_mcp, &async || self.env.sleep(0).await).await
    }

    /// A file that goes to a file input is decoded and stored, so that it can be streamed from there. One that goes to
    /// any other input stays as it is.
    pub async fn with_links(
        &self,
        json: Vec<u8>,
        (run_id, tool_id): (&str, &str),
        uses: &Uses,
        links: &Links,
    ) -> Result<Vec<u8>, ApiError> {
        let declared = self.declared(&json, tool_id).await;
        if declared.is_empty() && uses.as_files.is_empty() {
            return Ok(json);
        }
        let as_files = self.spans(&json, &uses.as_files).await;
        let as_values = self.spans(&json, &uses.as_values).await;
        let is_new = |file: &Embedded| declared.iter().all(|known| known.span != file.span);
        let others: Vec<Embedded> =
            as_files.iter().filter_map(|span| undeclared(&json, span.clone())).filter(is_new).collect();

        let mut linked = Vec::new();
        let numbers = (1..=declared.len()).map(Some).chain(std::iter::repeat(None));
        for (file, number) in declared.iter().chain(&others).zip(numbers).filter(|(file, _)| !holds(&as_values, file)) {
            let stored = if holds(&as_files, file) { self.store_file(&json, file, run_id).await? } else { None };
            match (stored, number) {
                (Some(handle), _) => linked.push((file, links.to(&handle, None, &file.content_type))),
                (None, Some(_)) => linked.push((file, links.to(run_id, number, &file.content_type))),
                (None, None) => {}
            }
        }
        linked.sort_by_key(|(file, _)| file.span.start);
        linked.dedup_by_key(|(file, _)| file.span.start);
        Ok(media::replaced(&json, linked.into_iter()))
    }

    /// Returns its handle, unless it is not base64.
    async fn store_file(&self, json: &[u8], file: &Embedded, run_id: &str) -> Result<Option<String>, ApiError> {
        let Some(bytes) = file.base64(json).and_then(|encoded| BASE64_STANDARD.decode(encoded).ok()) else {
            return Ok(None);
        };
        let inner = InnerFile { start: file.span.start, bytes: bytes.len(), content_type: file.content_type.clone() };
        let body = self.env.outside_wasm(&bytes);
        drop(bytes);
        self.tell(JobCommand::NoteFile { run_id: run_id.to_owned(), file: inner.clone() }).await?;
        self.storage(self.env.put_blob(&inner.blob_key(&self.standing.account_id, run_id), body)).await?;
        Ok(Some(inner.handle(run_id)))
    }
}

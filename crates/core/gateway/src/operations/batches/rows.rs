//! A batch's result: its rows, or a job's output. It is read in parts as a run's is, or downloaded from a link.

use serde::Serialize;
use serde_json::value::RawValue;
use toolbooth_auth::{Actor, Holder, ResultLink};
use toolbooth_platform::{Body, Lease, memory, settings};
use toolbooth_protocol::{BatchReceipt, BatchView, CallResult, Command, Detail, ResultPlace, StoredResult};
use toolbooth_terms::reply::{Content, part, select::Selection};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Usd,
    batch::{BatchCall, CallStatus, check_ended},
    json,
    limits::BATCH_ROWS_BYTES_MAX,
    run::PartQuery,
};

use crate::{
    gateway::Gateway,
    operations::{call::Call, output::Output, runs},
    reply::Reply,
    spreadsheet,
};

/// Rows that are made before it gives way to other requests.
const ROWS_PER_SLICE: usize = 25;

#[derive(Serialize)]
struct Row<'a> {
    index: usize,
    input: Option<Box<RawValue>>,
    tool_id: &'a str,
    status: CallStatus,
    empty: bool,
    charge_usd: Usd,
    run_id: Option<&'a str>,
    error: Option<Failure<'a>>,
    output: Option<Box<RawValue>>,
    /// To an output that is binary, or too large to be here.
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<String>,
}

#[derive(Serialize)]
struct Failure<'a> {
    code: &'a str,
    message: &'a str,
}

/// Someone who reads a batch's result.
struct Reader<'a, R> {
    gateway: &'a Gateway,
    account_id: &'a str,
    holder: Holder,
    /// Asks the account for the batch.
    read: R,
}

/// As JSON, with whether it is a list of objects.
struct Document {
    json: Vec<u8>,
    has_rows: bool,
    _memory: Lease,
}

fn no_result(message: &str) -> ApiError {
    ApiError::new(Code::NoResult, message, Hint::new(HintCode::PollBatch, "Read the batch for its status."))
}

impl<R: AsyncFn(BatchView) -> Result<BatchReceipt, ApiError>> Reader<'_, R> {
    async fn document(&self) -> Result<Document, ApiError> {
        let env = &self.gateway.env;
        let memory =
            memory::for_large_answer(env, self.gateway.party_in(self.account_id), memory::LARGE_ANSWER_BYTES_MAX)
                .await?;
        let from = async |offset: usize| (self.read)(BatchView { offset, select: None, detail: Detail::Rows }).await;
        let mut receipt = from(0).await?;
        check_ended(&receipt.batch.batch_id, receipt.batch.status)?;
        let has_rows = receipt.has_rows;
        if !receipt.batch.steps.is_empty() {
            let output =
                receipt.output.ok_or_else(|| no_result("The job has no output, or it has expired or been erased."))?;
            return Ok(Document { json: self.bytes_of(output).await?, has_rows, _memory: memory });
        }
        let mut json = b"[".to_vec();
        while let Some(offset) = self.add_rows(receipt, &mut json).await? {
            receipt = from(offset).await?;
        }
        json.push(b']');
        Ok(Document { json, has_rows, _memory: memory })
    }

    /// The document's lease covers them.
    async fn bytes_of(&self, result: StoredResult) -> Result<Vec<u8>, ApiError> {
        match result.place {
            ResultPlace::Here(text) => Ok(text.into_bytes()),
            ResultPlace::Blob(key) => runs::read(self.gateway, &key).await,
        }
    }

    /// Returns where the next page starts.
    async fn add_rows(&self, receipt: BatchReceipt, json: &mut Vec<u8>) -> Result<Option<usize>, ApiError> {
        let BatchReceipt { batch, select, results, inputs, .. } = receipt;
        let (mut results, mut inputs) = (results.into_iter().peekable(), inputs.into_iter().peekable());
        for call in batch.calls.iter().take_while(|call| Some(call.index) != batch.next_offset) {
            let input = match inputs.next_if(|(index, _)| *index == call.index) {
                Some((_, input)) => {
                    self.bytes_of(input).await.ok().and_then(|bytes| part::as_value(Content::Json, &bytes))
                }
                None => None,
            };
            let output = match results.next_if(|found| found.index == call.index) {
                Some(found) => {
                    self.output(found, select.as_deref(), BATCH_ROWS_BYTES_MAX.saturating_sub(json.len())).await?
                }
                None => None,
            };
            json.extend((call.index > 0).then_some(b','));
            json.extend(json::text(&self.row(call, input, output)?).as_bytes());
            if call.index.saturating_add(1).is_multiple_of(ROWS_PER_SLICE) {
                self.gateway.env.sleep(0).await;
            }
        }
        Ok(batch.next_offset)
    }

    /// After `select`. `None` if that is longer than `bytes_max`.
    async fn output(
        &self,
        found: CallResult,
        select: Option<&[String]>,
        bytes_max: usize,
    ) -> Result<Option<Box<RawValue>>, ApiError> {
        let content = found.result.content;
        let select = found.select.as_deref().or(select).filter(|_| content == Content::Json);
        if select.is_none() && found.result.bytes > bytes_max {
            return Ok(None);
        }
        let mut bytes = Some(self.bytes_of(found.result).await?);
        if let (Some(pointers), Some(whole)) = (select, &bytes) {
            bytes = Selection::new(pointers)?.apply(whole, &async || self.gateway.env.sleep(0).await).await.ok();
        }
        Ok(bytes.and_then(|bytes| part::as_value(content, &bytes)).filter(|output| output.get().len() <= bytes_max))
    }

    fn row<'c>(
        &self,
        call: &'c BatchCall,
        input: Option<Box<RawValue>>,
        output: Option<Box<RawValue>>,
    ) -> Result<Row<'c>, ApiError> {
        let mut link = None;
        if let Some(run_id) = call.run_id.clone().filter(|_| call.output_left_out && output.is_none()) {
            let to = ResultLink {
                account_id: self.account_id.to_owned(),
                subject: run_id,
                holder: Some(self.holder.clone()),
            };
            link = Some(to.url(
                &settings::secrets(&self.gateway.env)?,
                &self.gateway.origin,
                ResultLink::WHOLE,
                self.gateway.env.now(),
            ));
        }
        let BatchCall { index, status, empty, charge_usd, .. } = *call;
        let error = call.error.as_ref().map(|error| Failure { code: &error.code, message: &error.message });
        Ok(Row {
            index,
            input,
            tool_id: &call.tool_id,
            status,
            empty,
            charge_usd,
            run_id: call.run_id.as_deref(),
            error,
            output,
            link,
        })
    }
}

pub async fn result(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let query: PartQuery = call.checked(gateway, call.arguments()).await?;
    let (account_id, actor) = call.account()?;
    // It takes much memory, which an ended key must not be able to hold.
    gateway.check_live(&call.principal).await?;
    let read = async |view| call.ask(gateway, Command::ReadBatch { id: call.subject(), view }).await;
    let document = Reader { gateway, account_id, holder: actor.holder(), read }.document().await?;
    if query == PartQuery::default() {
        let content_type = "application/json".to_owned();
        return Ok(Output::Download { name: call.subject(), content_type, body: Body::Bytes(document.json) });
    }
    part::cut(Content::Json, &document.json, &query, async || gateway.env.sleep(0).await).await.map(Output::Part)
}

/// `None` if `name` is not that of a form which rows have.
pub async fn serve_link(gateway: &Gateway, link: &ResultLink, name: &str) -> Result<Option<Reply>, ApiError> {
    let (Some(holder), Some((_, extension @ ("csv" | "jsonl")))) = (&link.holder, name.rsplit_once('.')) else {
        return Ok(None);
    };
    let read = async |view| {
        gateway
            .ask(
                &link.account_id,
                &Actor::Admin,
                Command::LinkedBatch { id: link.subject.clone(), holder: holder.clone(), view },
            )
            .await
    };
    let document = Reader { gateway, account_id: &link.account_id, holder: holder.clone(), read }.document().await?;
    if !document.has_rows {
        return Err(no_result("The job's output is not a list of objects."));
    }
    let pause = async || gateway.env.sleep(0).await;
    let (content_type, bytes) = match extension {
        "csv" => ("text/csv; charset=utf-8", spreadsheet::csv(&document.json, &pause).await?),
        _ => ("application/jsonl", spreadsheet::json_lines(&document.json, &pause).await),
    };
    let reply =
        Reply::new(200, content_type, Body::Bytes(bytes)).into_download(&format!("{}.{extension}", link.subject));
    Ok(Some(reply.with("referrer-policy", "no-referrer")))
}

//! Writes an operation's output as an HTTP response.

use toolbooth_platform::{Body, Env};
use toolbooth_wire::{ApiError, account::Format, routes::Operation, statement::StatementFormat};

use super::{
    statement::{statement_csv, statement_page},
    usage_csv::usage_csv,
};
use crate::{
    operations::{Output, refusal_as_json},
    reply::Reply,
};

const STATEMENT_POLICY: &str = "default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn reply(env: &Env, operation: Operation, output: Output) -> Result<Reply, ApiError> {
    let csv = |bytes: Option<Vec<u8>>, name: String| {
        let bytes = bytes.ok_or_else(|| env.bug(format!("{name} could not be written")))?;
        Ok(Reply::new(200, "text/csv; charset=utf-8", Body::Bytes(bytes)).into_download(&name))
    };
    let reply = match output {
        Output::Json(text) => Reply::text(200, "application/json", text),
        Output::WithCookie(text, cookie) => Reply::text(200, "application/json", text).with_cookie(cookie),
        Output::Found(found) => Reply::text(200, "application/json", found.to_json()),
        Output::Run(run) => Reply::json(if operation.buys() { run.http_status() } else { 200 }, &run),
        Output::Runs(page) => Reply::json(200, &page),
        Output::Part(part) => Reply::json(200, &part),
        Output::Batch(batch) => Reply::json(if operation.buys() && batch.status.is_open() { 202 } else { 200 }, &batch),
        Output::Download { name, content_type, body } => Reply::new(200, &content_type, body).into_download(&name),
        Output::Usage(report, query) if query.format == Some(Format::Csv) => {
            let bytes = usage_csv(&report, &query.group_by.unwrap_or_default());
            csv(bytes, format!("usage-{}-{}.csv", report.from, report.to))?
        }
        Output::Usage(report, _) => Reply::json(200, &report),
        Output::Statement(statement, StatementFormat::Json) => Reply::json(200, &statement),
        Output::Statement(statement, StatementFormat::Csv) => {
            csv(statement_csv(&statement), format!("statement-{}.csv", statement.month))?
        }
        Output::Statement(statement, StatementFormat::Html) => {
            Reply::text(200, "text/html; charset=utf-8", statement_page(&statement))
                .with("content-security-policy", STATEMENT_POLICY)
        }
    };
    Ok(if matches!(operation, Operation::GetTool | Operation::Catalog) { reply.with_etag() } else { reply })
}

pub fn refusal(operation: Operation, error: &ApiError) -> Reply {
    Reply::refusal(error, refusal_as_json(operation, error.clone()))
}

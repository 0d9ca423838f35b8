//! Every bound on what callers, providers and catalogs may send. `docs/limits.md` has the same table.

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

pub const BODY_BYTES_MAX: usize = MIB;
pub const BODY_READ_S_MAX: i64 = 30;
pub const JSON_DEPTH_MAX: usize = 64;
/// Values in a tool's input, as `json::weigh` counts them. A parsed value takes about [`PARSED_VALUE_BYTES`].
pub const INPUT_VALUES_MAX: usize = 200_000;
/// Values in the rest of a request.
pub const FIELD_VALUES_MAX: usize = 5_000;
pub const PARSED_VALUE_BYTES: usize = 128;
pub const NUMBER_CHARS_MAX: usize = 400;
pub const NUMBER_EXPONENT_MAX: u64 = 400;
pub const QUERY_CHARS_MAX: usize = 500;
pub const NAME_CHARS_MAX: usize = 200;
pub const FILTER_ITEMS_MAX: usize = 100;
pub const FIND_LIMIT_DEFAULT: u32 = 5;
pub const FIND_LIMIT_MAX: u32 = 50;
pub const DISCOVER_LIMIT_MAX: u32 = 5;
pub const SEARCH_PAGE_DEFAULT: u32 = 20;
pub const SEARCH_PAGE_MAX: u32 = 200;
/// How many matches a search orders, over all its pages.
pub const SEARCH_RANKED_MAX: usize = 200;
pub const SEARCH_LISTED_MAX: usize = 2_000;
pub const CATALOG_PAGE_MAX: u32 = 5_000;
pub const LIST_PAGE_DEFAULT: u32 = 50;
pub const LIST_PAGE_MAX: u32 = 200;
/// A page ends after the item that takes it past its size, and its cursor leads on.
pub const LIST_PAGE_BYTES: usize = 2 * MIB;
pub const CATALOG_PAGE_BYTES: usize = 4 * MIB;
/// Find leaves out the contracts that would take its answer past this.
pub const FIND_BYTES_MAX: usize = MIB;
pub const APPS_LISTED_MAX: usize = 1_000;
pub const INPUT_FAULTS_MAX: usize = 20;
/// Of checking an input against its schema. Looking at a value once is a step.
pub const VALIDATION_STEPS_MAX: usize = 1_500_000;
/// Longer text cannot be checked within those steps against a pattern that has to backtrack, and is refused.
pub const BACKTRACKED_BYTES_MAX: usize = 4 * KIB;
pub const URL_BYTES_MAX: usize = 16 * KIB;
/// Of a query or a form. A name repeats for each item of a list, so a small input can make a lot of text.
pub const FIELDS_MAX: usize = 20_000;
pub const FIELD_BYTES_MAX: usize = 4 * MIB;

pub const INVOKE_WAIT_S_DEFAULT: u32 = 25;
pub const INVOKE_WAIT_S_MAX: u32 = 60;
pub const POLL_WAIT_S_MAX: u32 = 30;
/// Of an MCP call with no idempotency key that names no wait. Some hosts give up after 5 s.
pub const KEYLESS_WAIT_MS: u32 = 4_500;

pub const TEXT_REPLY_BYTES_MAX: usize = 12 * MIB;
pub const BINARY_REPLY_BYTES_MAX: usize = 100 * MIB;
pub const REPLY_DEPTH_MAX: usize = 1_000;
/// A value that a condition or meter reads out of a reply.
pub const PROBED_VALUE_BYTES_MAX: usize = 64 * KIB;
pub const ERROR_BODY_CHARS_MAX: usize = 20_000;
/// Of all the headers that a run shows. One that would pass it is left out.
pub const SHOWN_HEADERS_BYTES_MAX: usize = 8 * KIB;
/// Of the requests that an upstream MCP server can make of us during one call.
pub const UPSTREAM_REQUESTS_MAX: usize = 100;
pub const REDIRECTS_MAX: usize = 5;
/// Larger inputs and results live in R2.
pub const ROW_PAYLOAD_BYTES_MAX: usize = 16 * KIB;
pub const INLINE_OUTPUT_BYTES_MAX: usize = 256 * KIB;
pub const RESULT_PART_BYTES_MAX: usize = MIB;
pub const SELECT_POINTERS_MAX: usize = 20;
pub const SELECTED_BYTES_MAX: usize = 4 * MIB;
pub const PASSAGES_MAX: u32 = 20;

pub const FILE_BYTES_MAX: u64 = 100 * MIB as u64;
pub const FILE_NAME_CHARS_MAX: usize = 255;
pub const MEDIA_TYPE_CHARS_MAX: usize = 255;
/// That one account has at once.
pub const FILES_MAX: i64 = 1_000;
/// Uploads and results in one call's input.
pub const FILES_PER_CALL_MAX: usize = 20;
pub const UPLOAD_S_MAX: i64 = 15 * 60;

pub const BATCH_CALLS_MAX: usize = 500;
/// Of checking all of a batch's inputs.
pub const BATCH_VALIDATION_STEPS_MAX: usize = 10 * VALIDATION_STEPS_MAX;
/// Of the terms of all the different tools in a batch.
pub const BATCH_TERMS_BYTES_MAX: usize = MIB;
/// An answer has outputs until they pass this, and its `next_offset` leads on.
pub const BATCH_OUTPUT_BYTES: usize = 2 * MIB;
pub const OPEN_BATCHES_MAX: usize = 100;
/// Of one batch, which leaves room for the account's other calls.
pub const BATCH_OPEN_RUNS_MAX: usize = 64;

pub const JOB_STEPS_MAX: usize = 20;
pub const FALLBACKS_MAX: usize = 5;
/// Of one call.
pub const BINDS_MAX: usize = 50;
/// That one step's `for_each` gives.
pub const STEP_ITEMS_MAX: usize = 5_000;
pub const STEP_PAGES_MAX: u32 = 100;
/// With every fallback, whether or not it is needed.
pub const JOB_CALLS_MAX: usize = 20_000;
/// Of the inputs of all its calls.
pub const JOB_INPUT_BYTES_MAX: usize = 32 * MIB;
/// The memory that a job's data takes, with the parts of its results that its expressions read.
pub const JOB_VALUE_BYTES_MAX: usize = 12 * MIB;
pub const JOB_OUTPUT_BYTES_MAX: usize = 4 * MIB;
/// Of all its expressions, and of checking all its inputs.
pub const JOB_WORK_STEPS_MAX: usize = 50_000_000;
/// How many jobs back a chain of `resume` is followed.
pub const RESUMED_JOBS_MAX: usize = 10;
pub const EXPRESSION_CHARS_MAX: usize = 2_000;
pub const EXPRESSION_DEPTH_MAX: usize = 100;
/// Of one evaluation. Looking at a value is a step.
pub const EXPRESSION_STEPS_MAX: usize = 1_500_000;
/// The memory for the lists, objects and text that one evaluation makes.
pub const EXPRESSION_BYTES_MAX: usize = 4 * MIB;
/// What a value that it makes would take if it shared nothing.
pub const EXPRESSION_VALUE_BYTES_MAX: usize = 32 * MIB;
/// Of the outputs in a batch's rows. One that would pass it has a link in its place.
pub const BATCH_ROWS_BYTES_MAX: usize = 8 * MIB;
pub const CSV_COLUMNS_MAX: usize = 1_000;
pub const CSV_BYTES_MAX: usize = 16 * MIB;

pub const OPEN_RUNS_MAX: usize = 1_000;
pub const BLOCKED_RUNS_KEPT: i64 = 1_000;
/// Of ended batches, the calls that never ran and still have their own message.
pub const UNRUN_CALLS_KEPT: i64 = 1_000;
/// Ended batches in which no call ran.
pub const UNRUN_BATCHES_KEPT: i64 = 1_000;
/// Revoked or expired keys that never spent anything.
pub const UNUSED_KEYS_KEPT: i64 = 1_000;
/// In the change log, of one person, or of all the keys that are nobody's.
pub const CHANGES_KEPT: i64 = 10_000;
pub const LIVE_KEYS_MAX: i64 = 1_000;
/// Of a person who is not an owner, so that they cannot take them all.
pub const LIVE_KEYS_PER_MEMBER_MAX: usize = 50;
/// Of one account, with those who are only invited.
pub const MEMBERS_MAX: i64 = 500;
/// Sign-ins, and connected apps, for one key. One more ends the one that was used least recently.
pub const DELEGATIONS_PER_KEY_MAX: i64 = 50;
pub const SESSION_BUDGETS_MAX: i64 = 1_000;
/// That one key has put on sessions in which it has spent nothing.
pub const UNUSED_SESSION_CAPS_MAX: i64 = 1_000;
pub const PENDING_APPROVALS_MAX: i64 = 200;
/// So that one key cannot take them all.
pub const PENDING_APPROVALS_PER_KEY_MAX: i64 = 50;
/// Each person can have this many, even once their colleagues have filled the account's limit.
pub const PENDING_APPROVALS_KEPT_FOR_PERSON: i64 = 3;
pub const REASON_CHARS_MAX: usize = 1_000;
/// Of one key, app, member or account.
pub const RULES_MAX: usize = 50;
/// Of their text, with each `$ref` written out.
pub const RULE_BYTES_MAX: usize = 32 * KIB;
/// The regular expressions in them, each of which takes time and memory to compile.
pub const RULE_PATTERNS_MAX: usize = 50;
pub const RULE_PATTERN_CHARS_MAX: usize = 1_000;
/// Of all the rules in one account. Members who are not owners can fill only half.
pub const ACCOUNT_RULE_BYTES_MAX: usize = 2 * MIB;
/// Of the rules that one member who is not an owner puts on their own keys.
pub const MEMBER_RULE_BYTES_MAX: usize = 64 * KIB;
/// Of one person.
pub const CONNECTIONS_MAX: i64 = 50;
/// Of the account itself, with its provider keys.
pub const SHARED_CONNECTIONS_MAX: i64 = 500;
/// The time that a person has at a provider, to allow a connection.
pub const CONNECTING_MS: i64 = 10 * 60_000;
pub const CONNECTION_NAME_CHARS_MAX: usize = 60;
/// Of all the scopes of one connection.
pub const SCOPE_BYTES_MAX: usize = 4 * KIB;
pub const WEBHOOKS_MAX: usize = 10;
pub const WEBHOOK_URL_CHARS_MAX: usize = 2_000;
/// That wait for one webhook. Past it a `run.ended` fails at once, and past twice as many any event does.
pub const PENDING_DELIVERIES_MAX: i64 = 1_000;
/// Of one webhook, beside those that wait.
pub const DELIVERIES_KEPT: i64 = 100;
pub const GRANTS_MAX: usize = 1_000;
/// Stripe takes no less.
pub const TOP_UP_CENTS_MIN: u32 = 50;
pub const TOP_UP_CENTS_MAX: u32 = 1_000_000;
/// That one key has asked for in the last day.
pub const UNPAID_TOP_UPS_MAX: i64 = 50;
/// That all an account's keys have.
pub const UNPAID_TOP_UPS_PER_ACCOUNT_MAX: i64 = 500;
pub const ACCOUNT_BYTES_MAX: u64 = 8_000_000_000;
/// A part of an export ends with the row that takes it past this.
pub const EXPORT_PART_BYTES: usize = 512 * KIB;
pub const RESTORED_PART_BYTES_MAX: usize = 6 * MIB;
/// A stored result can be larger than the reply that it came from, once secrets in it are replaced.
pub const RESTORED_BLOB_BYTES_MAX: u64 = 4 * FILE_BYTES_MAX;
pub const USAGE_ROWS_MAX: usize = 50_000;
pub const STATEMENT_LINES_MAX: usize = 20_000;
/// Of the days and ids that head a usage report's rows.
pub const USAGE_BYTES_MAX: usize = 6 * MIB;
pub const PROVIDER_KEY_CHARS_MIN: usize = 8;
pub const PROVIDER_KEY_CHARS_MAX: usize = 4 * KIB;
pub const TOKEN_CHARS_MAX: usize = 16 * KIB;
pub const TOKEN_REPLY_BYTES_MAX: usize = 64 * KIB;
pub const FEEDBACK_KEPT: i64 = 10_000;
pub const FEEDBACK_BYTES_MAX: usize = 4 * KIB;

pub const TOOLS_MAX: usize = 50_000;
pub const TOOL_ID_CHARS_MAX: usize = 100;
pub const SOURCE_BYTES_MAX: usize = 4 * MIB;
/// An OpenAPI document with all its files, or a saved `tools/list`.
pub const DOCUMENT_BYTES_MAX: usize = 64 * MIB;
pub const DOCUMENT_FILES_MAX: usize = 20_000;
/// The input schemas of one import together.
pub const IMPORT_BYTES_MAX: usize = 128 * MIB;
pub const DURATION_MS_MAX: u32 = 6 * 60 * 60 * 1000;

/// Of the operator's `TOOLBOOTH_SECRET_KEY`.
pub const SECRET_KEY_CHARS_MIN: usize = 32;

const _: () = assert!(ROW_PAYLOAD_BYTES_MAX < INLINE_OUTPUT_BYTES_MAX);
const _: () = assert!(INLINE_OUTPUT_BYTES_MAX < TEXT_REPLY_BYTES_MAX);

/// A Worker has 128 secrets of 5 KB each, so this many of them may hold several providers' keys.
pub const KEY_PACKS_MAX: usize = 96;

pub fn key_pack_name(number: usize) -> String {
    format!("TOOLBOOTH_PROVIDER_KEYS_{number}")
}

"""The fields of answers that most programs read. `/openapi.json` has them all. Amounts are exact decimal strings."""

from collections.abc import Callable
from typing import Any, Literal, TypedDict

RunStatus = Literal["READY", "RUNNING", "STOPPING", "COMPLETED", "FAILED", "BLOCKED", "STOPPED", "TIMED_OUT"]


class _Hint(TypedDict):
    code: str
    message: str


class Hint(_Hint, total=False):
    #: For `CONNECT` and `ASK_OWNER`, `url` is the link to give a person.
    params: dict[str, Any]


class Connection(TypedDict):
    connection_id: str
    provider: str
    name: str
    kind: Literal["oauth", "token", "key"]
    status: Literal["active", "dead"]
    #: None for the account's.
    person_id: str | None
    identity: str | None
    scopes: list[str]


class ConnectionPage(TypedDict):
    connections: list[Connection]
    next_cursor: str | None


class _ConnectionUse(TypedDict):
    connection_id: str
    name: str


class ConnectionUse(_ConnectionUse, total=False):
    shared: bool


class ToolConnection(TypedDict, total=False):
    #: Absent if the call must name one of `choices`.
    name: str
    identity: str
    shared: bool
    choices: list[str]


class _OnConnection(TypedDict, total=False):
    needs_connection: bool
    #: Which of yours a call would use.
    connection: ToolConnection


class _UsedConnection(TypedDict, total=False):
    connection: ConnectionUse


class FileInfo(TypedDict):
    file_id: str
    name: str | None
    content_type: str | None
    bytes: int | None
    expires_at: str


class Price(TypedDict):
    summary: str
    free: bool
    max_per_call_usd: str | None
    pricing_version: str | None


class Candidate(_OnConnection):
    tool_id: str
    title: str
    description: str
    required_inputs: list[str]
    executable: bool
    price: Price


class FindResponse(TypedDict):
    match: Literal["exact", "partial", "none"]
    confidence: Literal["high", "medium", "low"]
    candidates: list[Candidate]
    hints: list[Hint]


class Contract(_OnConnection):
    tool_id: str
    title: str
    description: str
    input_schema: dict[str, Any]
    examples: list[dict[str, Any]]
    executable: bool
    pricing: Price


class Quote(TypedDict):
    maximum_usd: str
    pricing_version: str
    tool_version: str


class Billing(TypedDict):
    status: str
    reason: str
    pricing_version: str
    reserved_usd: str
    customer_charge_usd: str
    net_charge_usd: str
    charge_is_new: bool


class RunError(TypedDict):
    code: str
    message: str
    origin: Literal["client", "provider", "platform"]
    retryable: bool | None
    details: dict[str, Any] | None


class _StoredResult(TypedDict):
    available: bool
    bytes: int | None
    content_type: str | None
    inline: bool


class RunResult(_StoredResult, total=False):
    link: str


class Run(_UsedConnection):
    run_id: str
    status: RunStatus
    tool_id: str
    idempotency_key: str
    completed_at: str | None
    replayed: bool
    error: RunError | None
    billing: Billing
    result: RunResult
    next_cursor: str | None
    hints: list[Hint]
    output: Any


class RunPage(TypedDict):
    runs: list[Run]
    next_cursor: str | None


class Passage(TypedDict):
    pointer: str
    offset: int
    text: str


class _Part(TypedDict):
    value: Any
    total: int | None
    next_offset: int | None


class ResultPart(_Part, total=False):
    passages: list[Passage]


class BatchCall(TypedDict):
    index: int
    tool_id: str
    run_id: str | None
    status: RunStatus | Literal["WAITING", "SKIPPED"]
    charge_usd: str
    empty: bool
    output: Any
    output_left_out: bool
    error: RunError | None


class StepSummary(TypedDict):
    id: str
    status: Literal["WAITING", "RUNNING", "COMPLETED", "FAILED", "SKIPPED", "STOPPED"]
    counts: dict[str, int]
    empty: int
    reused: int
    charge_usd: str
    run_id: str | None
    errors: list[RunError]


class _BatchParts(TypedDict, total=False):
    #: These four are a job's.
    steps: list[StepSummary]
    output: Any
    output_left_out: bool
    error: RunError
    #: By `csv` and `jsonl`.
    links: dict[str, str]


class JobQuote(TypedDict):
    #: None if the number of a step's items has no bound yet.
    maximum_usd: str | None
    steps: list[dict[str, Any]]


class Batch(_BatchParts):
    batch_id: str
    status: RunStatus
    replayed: bool
    total_charge_usd: str
    completed_at: str | None
    counts: dict[str, int]
    success_index: int | None
    calls: list[BatchCall]
    next_offset: int | None
    hints: list[Hint]


class _ApprovalParts(_UsedConnection, total=False):
    #: Of the rule that asked for it.
    rule_message: str


class Approval(_ApprovalParts):
    approval_id: str
    status: Literal["pending", "approved", "denied", "used"]
    tool_id: str
    input: Any
    maximum_usd: str
    caller: dict[str, str]
    expires_at: str
    reason: str | None


class ApprovalPage(TypedDict):
    approvals: list[Approval]
    next_cursor: str | None


class Standing(TypedDict):
    limit_usd: str
    spent_usd: str
    held_usd: str
    remaining_usd: str


class BudgetInfo(TypedDict):
    standings: list[Standing]


class FindOptions(TypedDict, total=False):
    limit: int
    provider: str
    category_ids: list[str]
    group_ids: list[str]
    tags: list[str]
    include_contract: bool


class _CallOptions(TypedDict, total=False):
    #: Without it, the tool's current price is accepted.
    pricing_version: str
    max_cost_usd: str
    session_id: str
    tool_version: str
    select: list[str]
    #: Which of your accounts at the provider to use, if you have several.
    connection: str
    #: For a tool that only reads: take, for free, the result of an identical call of up to this age that gave it too.
    max_age_s: int
    #: The default is a new one. Give your own to make a retry safe across restarts.
    idempotency_key: str
    #: With False, the run or batch is returned as soon as it is accepted.
    wait: bool


class InvokeOptions(_CallOptions, total=False):
    #: How long to wait for an approval or a connection that the call lacks. The default is to return it blocked.
    wait_for_person_s: float
    #: Called before that wait, once for each link that a person must open.
    on_link: Callable[[str, Run], object]


class BatchOptions(_CallOptions, total=False):
    """Give `calls`, a `tool_id` and its `inputs`, or `steps`. An invoke's fields stand for each call without them."""

    calls: list[dict[str, Any]]
    tool_id: str
    inputs: list[Any]
    mode: Literal["all", "first_success"]
    steps: list[dict[str, Any]]
    data: Any
    output: str
    resume: str
    include_calls: bool


class BatchQuery(TypedDict, total=False):
    #: Seconds to wait for the batch to end, up to 30.
    wait: int
    offset: int
    select: list[str]
    include_calls: bool


class PageQuery(TypedDict, total=False):
    limit: int
    cursor: str


class RunFilter(TypedDict, total=False):
    status: list[RunStatus]
    tool_id: str
    session_id: str
    idempotency_key: str
    limit: int
    cursor: str


class PartQuery(TypedDict, total=False):
    pointer: str
    offset: int
    limit: int
    max_bytes: int
    select: list[str]
    search: str

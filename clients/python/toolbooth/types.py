"""The fields of answers that most programs read. `/openapi.json` has them all. Amounts are exact decimal strings."""

from typing import Any, Literal, TypedDict

RunStatus = Literal["READY", "RUNNING", "STOPPING", "COMPLETED", "FAILED", "BLOCKED", "STOPPED", "TIMED_OUT"]


class Hint(TypedDict):
    code: str
    message: str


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


class Candidate(TypedDict):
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


class Contract(TypedDict):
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


class Run(TypedDict):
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


class Approval(TypedDict):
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


class InvokeOptions(TypedDict, total=False):
    #: Without it, the tool's current price is accepted.
    pricing_version: str
    max_cost_usd: str
    session_id: str
    tool_version: str
    select: list[str]
    #: The default is a new one. Give your own to make a retry safe across restarts.
    idempotency_key: str
    #: With False, the run or batch is returned as soon as it is accepted.
    wait: bool


class BatchOptions(InvokeOptions, total=False):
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

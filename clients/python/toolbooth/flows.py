"""What each call sends and how it retries, with no I/O, so that the two clients share it."""

import copy
import os
import random
import time
import uuid
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from .errors import ToolboothError
from .exact import dumps, loads
from .types import Batch, BatchOptions, InvokeOptions, Run

BACKOFF_S_MAX = 60.0
WAIT_S = 25
#: The gateway answers at once when it asks a person a new question.
REPEAT_PAUSE_S = 1.0


@dataclass
class Request:
    path: str
    body: Mapping[str, Any] | None = None
    query: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    as_bytes: bool = False
    #: The default is POST with a body, and GET without.
    method: str | None = None
    #: In place of a JSON body.
    content: bytes | None = None

    def arguments(self) -> dict[str, Any]:
        """For `httpx.Client.request`."""
        method = self.method or ("GET" if self.body is None else "POST")
        arguments = {"method": method, "url": self.path, "params": self.query, "headers": self.headers}
        if self.body is None:
            return {**arguments, "content": self.content}
        headers = {"content-type": "application/json", **self.headers}
        return {**arguments, "headers": headers, "content": dumps(self.body).encode()}


T = TypeVar("T")
#: It yields a request and is sent its response or failure, or yields the seconds to pause for.
Flow = Generator[Request | float, httpx.Response | httpx.RequestError | None, T]


def run_path(run_id: str, rest: str = "") -> str:
    return f"/v1/runs/{quote(run_id, safe='')}{rest}"


def batch_path(batch_id: str, rest: str = "") -> str:
    return f"/v1/batches/{quote(batch_id, safe='')}{rest}"


def approval_path(approval_id: str) -> str:
    return f"/v1/approvals/{quote(approval_id, safe='')}"


def session_cap(session_id: str, total_usd: str) -> Request:
    return Request(f"/v1/budgets/sessions/{quote(session_id, safe='')}", {"total_usd": total_usd}, method="PUT")


def upload(file: bytes | os.PathLike[str] | str, name: str | None, content_type: str | None) -> Request:
    if not isinstance(file, bytes):
        name = name or Path(file).name
        file = Path(file).read_bytes()
    labels = {"name": name, "content_type": content_type}
    return Request("/v1/files", query={key: text for key, text in labels.items() if text}, method="POST", content=file)


def file_deletion(file_id: str) -> Request:
    return Request(f"/v1/files/{quote(file_id, safe='')}", method="DELETE")


def _json_object(response: httpx.Response) -> dict[str, Any] | None:
    try:
        answer = loads(response.content)
    except ValueError:
        return None
    return answer if isinstance(answer, dict) else None


def send(request: Request, retries: int) -> Flow[Any]:
    """Every request has an idempotency key or costs nothing when repeated, so any may be sent again."""
    retry = 0
    while True:
        wait_s = 0.25 * 2.0**retry * (0.5 + random.random())
        outcome = yield request
        if isinstance(outcome, httpx.Response):
            if outcome.is_success and request.as_bytes:
                return outcome.content
            answer = _json_object(outcome)
            if answer is not None and (outcome.is_success or answer.get("object") == "run"):
                return answer
            error = (answer or {}).get("error")
            status = 0 if outcome.is_success else outcome.status_code
            failure = ToolboothError(status, error if isinstance(error, dict) else None)
            asked = outcome.headers.get("retry-after", "")
            if asked.isdecimal():
                wait_s = float(asked)
        else:
            failure = ToolboothError(0)
            failure.__cause__ = outcome
        may_pass = failure.status in (0, 429) or failure.status >= 500
        if not may_pass or retry >= retries:
            raise failure
        yield min(wait_s, BACKOFF_S_MAX)
        retry += 1


def _pricing_version(tool_id: str, given_key: str | None, retries: int) -> Flow[str]:
    """A key that already has a run must be sent with that run's price, even if the tool's has changed since."""
    if given_key is not None:
        page = yield from send(Request("/v1/runs", query={"idempotency_key": given_key, "tool_id": tool_id}), retries)
        for run in page["runs"]:
            if run["status"] != "BLOCKED":
                return str(run["billing"]["pricing_version"])
    contract = yield from send(Request("/v1/describe", {"tool_id": tool_id}), retries)
    # With no price, the gateway's refusal says why.
    return str(contract["pricing"]["pricing_version"] or "pending")


def _awaited_link(run: Run) -> str | None:
    """Where a person can approve or connect what a blocked call lacks."""
    code = run["error"]["code"] if run["status"] == "BLOCKED" and run["error"] else None
    if code not in ("APPROVAL_REQUIRED", "CONNECTION_REQUIRED"):
        return None
    links = (hint.get("params", {}).get("url") for hint in run["hints"])
    return next(filter(None, links), None)


def _until_unblocked(
    request: Request, patience_s: float, on_link: Callable[[str, Run], object] | None, retries: int
) -> Flow[Run]:
    """Sends the call, and again for as long as only a person is lacking. The gateway holds a repeat until they act."""
    run: Run = yield from send(request, retries)
    until = time.monotonic() + patience_s
    told = None
    while (link := _awaited_link(run)) and time.monotonic() < until:
        if on_link and link != told:
            on_link(link, run)
        told = link
        yield REPEAT_PAUSE_S
        wait_s = int(max(1, min(until - time.monotonic(), WAIT_S)))
        run = yield from send(replace(request, headers={**request.headers, "prefer": f"wait={wait_s}"}), retries)
    return run


def invoke(tool_id: str, tool_input: Any, options: InvokeOptions, retries: int) -> Flow[Run]:
    body: dict[str, Any] = {"tool_id": tool_id, "input": tool_input, **options}
    given_key = body.pop("idempotency_key", None)
    wait = body.pop("wait", True)
    patience_s = body.pop("wait_for_person_s", None) or 0
    on_link = body.pop("on_link", None)
    key = given_key or f"py-{uuid.uuid4()}"
    try:
        if body.get("pricing_version") is None:
            body["pricing_version"] = yield from _pricing_version(tool_id, given_key, retries)
        headers = {"idempotency-key": key, "prefer": f"wait={WAIT_S if wait else 0}"}
        request = Request("/v1/invoke", body, headers=headers)
        first = yield from _until_unblocked(request, patience_s, on_link, retries)
        run = first
        while wait and run["completed_at"] is None:
            run = yield from send(Request(run_path(run["run_id"]), query={"wait": 30}), retries)
        if run is not first and body.get("select") and run["result"]["available"]:
            # A poll brings the whole output. A replay is free, and selects.
            run = yield from send(request, retries)
    except ToolboothError as error:
        error.idempotency_key = key
        raise
    # A poll charges nothing, but the call as a whole may have.
    run["replayed"] = first["replayed"]
    run["billing"]["charge_is_new"] = first["billing"]["charge_is_new"]
    return run


def _set_current_prices(body: dict[str, Any], retries: int) -> Flow[None]:
    """Gives each tool that is named without a `pricing_version` its current one."""
    versions: dict[str, str] = {}
    if body.get("tool_id") and body.get("pricing_version"):
        versions[body["tool_id"]] = body["pricing_version"]
    fallbacks = [fallback for step in body["steps"] for fallback in step.get("fallbacks") or []]
    for part in [body, *body["calls"], *body["steps"], *fallbacks]:
        tool_id = part.get("tool_id")
        if not tool_id or part.get("pricing_version"):
            continue
        if tool_id not in versions:
            versions[tool_id] = yield from _pricing_version(tool_id, None, retries)
        part["pricing_version"] = versions[tool_id]


def batch(max_total_usd: str, options: BatchOptions, retries: int) -> Flow[Batch]:
    body: dict[str, Any] = {"max_total_usd": max_total_usd, **options}
    body["calls"] = [dict(call) for call in options.get("calls", [])]
    body["steps"] = copy.deepcopy(options.get("steps", []))
    key = body.pop("idempotency_key", None) or f"py-{uuid.uuid4()}"
    wait = body.pop("wait", True)
    try:
        yield from _set_current_prices(body, retries)
        headers = {"idempotency-key": key, "prefer": f"wait={WAIT_S if wait else 0}"}
        answer: Batch = yield from send(Request("/v1/batches", body, headers=headers), retries)
        replayed = answer["replayed"]
        path = batch_path(answer["batch_id"])
        select = options.get("select", [])
        # An offset asks for a job's calls too.
        start = {"offset": 0} if options.get("include_calls") else {}
        while wait and answer["completed_at"] is None:
            answer = yield from send(Request(path, query={"wait": 30, "select": select, **start}), retries)
        while wait and (offset := answer["next_offset"]) is not None:
            page: Batch = yield from send(Request(path, query={"offset": offset, "select": select}), retries)
            answer["calls"][offset:] = page["calls"]
            answer["next_offset"] = page["next_offset"]
        if wait and answer.pop("output_left_out", False):
            answer["output"] = loads((yield from send(Request(f"{path}/result", as_bytes=True), retries)))
    except ToolboothError as error:
        error.idempotency_key = key
        raise
    answer["replayed"] = replayed
    return answer

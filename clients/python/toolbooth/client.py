import asyncio
import os
import time
from typing import Any, Literal, Self, cast

import httpx
from typing_extensions import Unpack

from . import flows
from .flows import Flow, Request, T, approval_path, batch_path, run_path
from .types import (
    Approval,
    ApprovalPage,
    Batch,
    BatchOptions,
    BatchQuery,
    BudgetInfo,
    ConnectionPage,
    Contract,
    FileInfo,
    FindOptions,
    FindResponse,
    InvokeOptions,
    JobQuote,
    PageQuery,
    PartQuery,
    Quote,
    ResultPart,
    Run,
    RunFilter,
    RunPage,
)

REQUEST_S = 90.0


def _settings(url: str | None, api_key: str | None) -> dict[str, Any]:
    key = api_key or os.environ.get("TOOLBOOTH_API_KEY")
    return {
        "base_url": url or os.environ.get("TOOLBOOTH_URL") or "http://127.0.0.1:8787",
        "headers": {"authorization": f"Bearer {key}"} if key else {},
        "timeout": REQUEST_S,
    }


class Toolbooth:
    """The defaults are TOOLBOOTH_URL and TOOLBOOTH_API_KEY. It retries after a lost connection, a 429 or a 5xx."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        retries: int = 5,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._http = httpx.Client(**_settings(url, api_key), transport=transport)
        self._retries = retries

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def invoke(self, tool_id: str, input: Any = None, **options: Unpack[InvokeOptions]) -> Run:
        """Runs a tool and waits for it to end. Every retry carries the same idempotency key."""
        return self._follow(flows.invoke(tool_id, input, options, self._retries))

    def find(self, query: str, **options: Unpack[FindOptions]) -> FindResponse:
        return cast(FindResponse, self._send(Request("/v1/find", {"query": query, **options})))

    def describe(self, tool_id: str) -> Contract:
        return cast(Contract, self._send(Request("/v1/describe", {"tool_id": tool_id})))

    def quote(self, tool_id: str, input: Any = None) -> Quote:
        """Checks an input, and gives the most that it would cost."""
        return cast(Quote, self._send(Request("/v1/quote", {"tool_id": tool_id, "input": input})))

    def quote_job(self, steps: list[dict[str, Any]], *, data: Any = None, output: str | None = None) -> JobQuote:
        """Checks a job, and gives the most that it would cost."""
        return cast(JobQuote, self._send(Request("/v1/quote", {"steps": steps, "data": data, "output": output})))

    def get_run(self, run_id: str, *, wait: int = 0) -> Run:
        """`wait` is how many seconds to wait for the run to end, up to 30."""
        return cast(Run, self._send(Request(run_path(run_id), query={"wait": wait})))

    def list_runs(self, **filter: Unpack[RunFilter]) -> RunPage:
        return cast(RunPage, self._send(Request("/v1/runs", query=filter)))

    def stop(self, run_id: str) -> Run:
        return cast(Run, self._send(Request(run_path(run_id, "/stop"), {})))

    def result(self, run_id: str) -> bytes:
        """The whole result, as the provider sent it."""
        return cast(bytes, self._send(Request(run_path(run_id, "/result"), as_bytes=True)))

    def result_part(self, run_id: str, **query: Unpack[PartQuery]) -> ResultPart:
        return cast(ResultPart, self._send(Request(run_path(run_id, "/result"), query={"offset": 0, **query})))

    def upload(
        self, file: bytes | os.PathLike[str] | str, *, name: str | None = None, content_type: str | None = None
    ) -> FileInfo:
        """Takes bytes or a path. Give the answer's `file_id` as the value of a tool's file input."""
        return cast(FileInfo, self._send(flows.upload(file, name, content_type)))

    def delete_file(self, file_id: str) -> FileInfo:
        return cast(FileInfo, self._send(flows.file_deletion(file_id)))

    def batch(self, *, max_total_usd: str, **options: Unpack[BatchOptions]) -> Batch:
        """Runs many calls or a job under one total, waits for them, and gathers their outputs."""
        return self._follow(flows.batch(max_total_usd, options, self._retries))

    def get_batch(self, batch_id: str, **query: Unpack[BatchQuery]) -> Batch:
        return cast(Batch, self._send(Request(batch_path(batch_id), query=query)))

    def stop_batch(self, batch_id: str) -> Batch:
        return cast(Batch, self._send(Request(batch_path(batch_id, "/stop"), {})))

    def cap_session(self, session_id: str, total_usd: str) -> BudgetInfo:
        """Caps what this key spends in a session. Unless the key has `manage`, the total can only be lowered."""
        return cast(BudgetInfo, self._send(flows.session_cap(session_id, total_usd)))

    def list_connections(self, **page: Unpack[PageQuery]) -> ConnectionPage:
        """Yours and the account's or, with `manage`, everyone's."""
        return cast(ConnectionPage, self._send(Request("/v1/connections", query=page)))

    def list_approvals(self, **page: Unpack[PageQuery]) -> ApprovalPage:
        """Those that are pending. It needs `manage`."""
        return cast(ApprovalPage, self._send(Request("/v1/approvals", query=page)))

    def get_approval(self, approval_id: str, *, wait: int = 0) -> Approval:
        """`wait` is how many seconds to wait for the decision, up to 30."""
        return cast(Approval, self._send(Request(approval_path(approval_id), query={"wait": wait})))

    def decide_approval(
        self, approval_id: str, decision: Literal["approve", "deny"], *, reason: str | None = None
    ) -> Approval:
        """It needs `manage`. The agent sees the reason."""
        body = {"decision": decision, "reason": reason}
        return cast(Approval, self._send(Request(approval_path(approval_id), body)))

    def _send(self, request: Request) -> Any:
        return self._follow(flows.send(request, self._retries))

    def _follow(self, flow: Flow[T]) -> T:
        outcome: httpx.Response | httpx.RequestError | None = None
        while True:
            try:
                step = flow.send(outcome)
            except StopIteration as end:
                return cast(T, end.value)
            if not isinstance(step, Request):
                time.sleep(step)
                continue
            try:
                outcome = self._http.request(**step.arguments())
            except httpx.RequestError as failure:
                outcome = failure


class AsyncToolbooth:
    """The defaults are TOOLBOOTH_URL and TOOLBOOTH_API_KEY. It retries after a lost connection, a 429 or a 5xx."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        retries: int = 5,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._http = httpx.AsyncClient(**_settings(url, api_key), transport=transport)
        self._retries = retries

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def invoke(self, tool_id: str, input: Any = None, **options: Unpack[InvokeOptions]) -> Run:
        """Runs a tool and waits for it to end. Every retry carries the same idempotency key."""
        return await self._follow(flows.invoke(tool_id, input, options, self._retries))

    async def find(self, query: str, **options: Unpack[FindOptions]) -> FindResponse:
        return cast(FindResponse, await self._send(Request("/v1/find", {"query": query, **options})))

    async def describe(self, tool_id: str) -> Contract:
        return cast(Contract, await self._send(Request("/v1/describe", {"tool_id": tool_id})))

    async def quote(self, tool_id: str, input: Any = None) -> Quote:
        """Checks an input, and gives the most that it would cost."""
        return cast(Quote, await self._send(Request("/v1/quote", {"tool_id": tool_id, "input": input})))

    async def quote_job(self, steps: list[dict[str, Any]], *, data: Any = None, output: str | None = None) -> JobQuote:
        """Checks a job, and gives the most that it would cost."""
        return cast(JobQuote, await self._send(Request("/v1/quote", {"steps": steps, "data": data, "output": output})))

    async def get_run(self, run_id: str, *, wait: int = 0) -> Run:
        """`wait` is how many seconds to wait for the run to end, up to 30."""
        return cast(Run, await self._send(Request(run_path(run_id), query={"wait": wait})))

    async def list_runs(self, **filter: Unpack[RunFilter]) -> RunPage:
        return cast(RunPage, await self._send(Request("/v1/runs", query=filter)))

    async def stop(self, run_id: str) -> Run:
        return cast(Run, await self._send(Request(run_path(run_id, "/stop"), {})))

    async def result(self, run_id: str) -> bytes:
        """The whole result, as the provider sent it."""
        return cast(bytes, await self._send(Request(run_path(run_id, "/result"), as_bytes=True)))

    async def result_part(self, run_id: str, **query: Unpack[PartQuery]) -> ResultPart:
        return cast(ResultPart, await self._send(Request(run_path(run_id, "/result"), query={"offset": 0, **query})))

    async def upload(
        self, file: bytes | os.PathLike[str] | str, *, name: str | None = None, content_type: str | None = None
    ) -> FileInfo:
        """Takes bytes or a path. Give the answer's `file_id` as the value of a tool's file input."""
        return cast(FileInfo, await self._send(flows.upload(file, name, content_type)))

    async def delete_file(self, file_id: str) -> FileInfo:
        return cast(FileInfo, await self._send(flows.file_deletion(file_id)))

    async def batch(self, *, max_total_usd: str, **options: Unpack[BatchOptions]) -> Batch:
        """Runs many calls or a job under one total, waits for them, and gathers their outputs."""
        return await self._follow(flows.batch(max_total_usd, options, self._retries))

    async def get_batch(self, batch_id: str, **query: Unpack[BatchQuery]) -> Batch:
        return cast(Batch, await self._send(Request(batch_path(batch_id), query=query)))

    async def stop_batch(self, batch_id: str) -> Batch:
        return cast(Batch, await self._send(Request(batch_path(batch_id, "/stop"), {})))

    async def cap_session(self, session_id: str, total_usd: str) -> BudgetInfo:
        """Caps what this key spends in a session. Unless the key has `manage`, the total can only be lowered."""
        return cast(BudgetInfo, await self._send(flows.session_cap(session_id, total_usd)))

    async def list_connections(self, **page: Unpack[PageQuery]) -> ConnectionPage:
        """Yours and the account's or, with `manage`, everyone's."""
        return cast(ConnectionPage, await self._send(Request("/v1/connections", query=page)))

    async def list_approvals(self, **page: Unpack[PageQuery]) -> ApprovalPage:
        """Those that are pending. It needs `manage`."""
        return cast(ApprovalPage, await self._send(Request("/v1/approvals", query=page)))

    async def get_approval(self, approval_id: str, *, wait: int = 0) -> Approval:
        """`wait` is how many seconds to wait for the decision, up to 30."""
        return cast(Approval, await self._send(Request(approval_path(approval_id), query={"wait": wait})))

    async def decide_approval(
        self, approval_id: str, decision: Literal["approve", "deny"], *, reason: str | None = None
    ) -> Approval:
        """It needs `manage`. The agent sees the reason."""
        body = {"decision": decision, "reason": reason}
        return cast(Approval, await self._send(Request(approval_path(approval_id), body)))

    async def _send(self, request: Request) -> Any:
        return await self._follow(flows.send(request, self._retries))

    async def _follow(self, flow: Flow[T]) -> T:
        outcome: httpx.Response | httpx.RequestError | None = None
        while True:
            try:
                step = flow.send(outcome)
            except StopIteration as end:
                return cast(T, end.value)
            if not isinstance(step, Request):
                await asyncio.sleep(step)
                continue
            try:
                outcome = await self._http.request(**step.arguments())
            except httpx.RequestError as failure:
                outcome = failure

"""Uses the Python client as its package installs it. The first answer to its invoke is lost."""

import asyncio
import json
import sys

import httpx
from toolbooth import AsyncToolbooth, Toolbooth, ToolboothError, agent_tools


class LosesFirstInvoke(httpx.HTTPTransport):
    invokes = 0

    def handle_request(self, request):
        response = super().handle_request(request)
        self.invokes += request.url.path == "/v1/invoke"
        if request.url.path == "/v1/invoke" and self.invokes == 1:
            response.read()
            raise httpx.ReadError("connection reset")
        return response


async def wait_for_task(task):
    async with AsyncToolbooth() as client:
        return await client.invoke("mock.task", task, idempotency_key="task", select=["/units"])


async def run_batch(task):
    async with AsyncToolbooth() as client:
        return await client.batch(tool_id="mock.task", inputs=[task, task], max_total_usd="0.12", select=["/units"])


flat, task = (json.loads(text) for text in sys.argv[1:3])
client = Toolbooth(transport=LosesFirstInvoke())
tool_id = client.find("mock.seven")["candidates"][0]["tool_id"]
report = {"retried": client.invoke(tool_id, flat), "waited": asyncio.run(wait_for_task(task))}
run_id = client.list_runs(status=["COMPLETED", "FAILED"], tool_id=tool_id)["runs"][0]["run_id"]
try:
    client.invoke(tool_id, {})
except ToolboothError as error:
    report["refused"] = error.code
calls = [{"tool_id": "mock.finder", "input": task}, {"tool_id": "mock.free", "input": task}]
waterfall = client.batch(calls=calls, max_total_usd="1", mode="first_success")
steps = [
    {"id": "first", "tool_id": "mock.free", "input": task},
    {"id": "second", "tool_id": "mock.free", "input": task, "bind": {"/data": "first"}, "for_each": "data"},
]
job = client.batch(steps=steps, data=[1 << 63], output="second[].{n: item, status: status}", max_total_usd="0")
asking = Toolbooth(api_key=sys.argv[3])
asking.invoke("mock.write", task)
approval_id = client.list_approvals()["approvals"][0]["approval_id"]
client.decide_approval(approval_id, "deny", reason="No.")
report |= {
    "batch": asyncio.run(run_batch(task)),
    "waterfall": client.stop_batch(waterfall["batch_id"]),
    "job": json.dumps(job["output"], separators=(",", ":")),
    "ceiling": client.quote_job(steps, data=[1]),
    "capped": asking.cap_session("job", "0.5"),
    "approval": asking.get_approval(approval_id, wait=30),
    "blocked": client.invoke(tool_id, flat, max_cost_usd="0.01"),
    "quoted": client.quote(tool_id, flat),
    "stopped": client.stop(run_id),
    "whole": client.result(run_id).decode(),
    "part": client.result_part(run_id, pointer="/ok"),
    "by_agent": json.loads(agent_tools(client)[2](tool_id, json.dumps(flat), "by-agent")),
}
print(json.dumps(report))

"""The gateway as plain functions, which agent frameworks turn into tools."""

from collections.abc import Callable
from typing import Any

from .client import Toolbooth
from .errors import ToolboothError
from .exact import dumps
from .types import InvokeOptions

OUTPUT_CHARS_MAX = 20_000


def _answer(call: Callable[[], Any]) -> str:
    """A refusal is an answer too, because its hints tell the model what to change."""
    try:
        return dumps(call())
    except ToolboothError as error:
        refusal = {"code": error.code, "message": str(error), "details": error.details, "hints": error.hints}
        return dumps({"error": refusal})


def agent_tools(client: Toolbooth, *, max_cost_usd: str = "0.5") -> list[Callable[..., str]]:
    """The model cannot raise `max_cost_usd`, which caps each call."""

    def find_tools(query: str) -> str:
        """Finds third-party API tools for a task, with their prices. Free."""
        return _answer(lambda: client.find(query))

    def describe_tool(tool_id: str) -> str:
        """Gives a tool's input schema, examples and price. Free."""
        return _answer(lambda: client.describe(tool_id))

    def invoke_tool(tool_id: str, input_json: str, idempotency_key: str, connection: str = "") -> str:
        """Runs a tool, which costs money. Give each new call its own idempotency_key, and reuse it if no run came.

        Leave connection empty, unless the user has several accounts at the provider and you must name one.
        """
        options: InvokeOptions = {"max_cost_usd": max_cost_usd, "idempotency_key": idempotency_key}
        if connection:
            options["connection"] = connection

        def run_in_brief() -> dict[str, Any]:
            run = client.invoke(tool_id, input_json, **options)
            brief = {"status": run["status"], "run_id": run["run_id"], "charge_usd": run["billing"]["net_charge_usd"]}
            output = dumps(run["output"])
            if run["result"]["available"] and (not run["result"]["inline"] or len(output) > OUTPUT_CHARS_MAX):
                return {**brief, "link": run["result"].get("link"), "hint": "Read the output with search_result."}
            return {**brief, "output": run["output"], "error": run["error"]}

        return _answer(run_in_brief)

    def search_result(run_id: str, words: str) -> str:
        """Gives the passages of a run's large output that have these words. Free."""
        return _answer(lambda: client.result_part(run_id, search=words))

    return [find_tools, describe_tool, invoke_tool, search_result]

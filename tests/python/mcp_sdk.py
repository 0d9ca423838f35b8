"""Goes from find to a receipt with the official Python MCP client, and prints the run."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def main():
    http = httpx2.AsyncClient(
        headers={"authorization": f"Bearer {os.environ['TOOLBOOTH_API_KEY']}"},
        trust_env=False,
    )
    async with Client(streamable_http_client(f"{os.environ['TOOLBOOTH_URL']}/mcp", http_client=http)) as client:

        async def call(name, **arguments):
            return (await client.call_tool(name, arguments)).structured_content

        tools = (await client.list_tools()).tools
        tool_id = (await call("find_tools", query="mock.seven"))["candidates"][0]["tool_id"]
        version = (await call("describe_tool", tool_id=tool_id))["pricing"]["pricing_version"]
        run = await call(
            "invoke_tool",
            tool_id=tool_id,
            pricing_version=version,
            input=json.loads(sys.argv[1]),
        )
        print(json.dumps({"version": client.protocol_version, "tools": len(tools), "run": run}))


asyncio.run(main())

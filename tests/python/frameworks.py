"""An agent framework goes from find to a result, led by a scripted model: `frameworks.py FRAMEWORK PATH TASK`."""

import asyncio
import json
import os
import sys

import agents
from agents.mcp import MCPServerStreamableHttp
from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_openai import ChatOpenAI
from openai import AsyncOpenAI

framework, path, task = sys.argv[1:]
server = {
    "url": os.environ["TOOLBOOTH_URL"] + path,
    "headers": {"Authorization": "Bearer " + os.environ["TOOLBOOTH_API_KEY"]},
}
model = {"base_url": os.environ["MODEL_URL"], "api_key": "unused"}


async def with_openai_agents():
    agents.set_tracing_disabled(True)
    scripted = agents.OpenAIChatCompletionsModel("scripted", AsyncOpenAI(**model))
    async with MCPServerStreamableHttp(server) as tools:
        strict = {"convert_schemas_to_strict": True}
        agent = agents.Agent(name="buyer", model=scripted, mcp_servers=[tools], mcp_config=strict)
        return (await agents.Runner.run(agent, task, max_turns=20)).final_output


async def with_langchain():
    tools = await MultiServerMCPClient({"toolbooth": {**server, "transport": "streamable_http"}}).get_tools()
    agent = create_agent(ChatOpenAI(model="scripted", **model), tools)
    return (await agent.ainvoke({"messages": [{"role": "user", "content": task}]}))["messages"][-1].content


print(json.dumps(asyncio.run({"openai": with_openai_agents, "langchain": with_langchain}[framework]())))

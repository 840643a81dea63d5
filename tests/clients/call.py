"""Makes one tool call with the official Python client and prints its result as JSON.

Usage: call.py ERA TOOL ARGUMENTS COMMAND...
       call.py ERA TOOL ARGUMENTS URL TOKEN
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def call(era: str, tool: str, arguments: str, target: str, *rest: str) -> str:
    server = (
        streamable_http_client(
            target, http_client=httpx2.AsyncClient(headers={"Authorization": f"Bearer {rest[0]}"}, timeout=120)
        )
        if target.startswith(("http://", "https://"))
        else StdioServerParameters(command=target, args=list(rest))
    )
    async with Client(server, mode="legacy" if era == "legacy" else "auto", read_timeout_seconds=120) as client:
        if (client.protocol_version >= "2026-07-28") != (era == "modern"):
            raise RuntimeError(f"wanted the {era} era, but got {client.protocol_version}")
        await client.list_tools()
        result = await client.call_tool(tool, json.loads(arguments))
        return result.model_dump_json(by_alias=True, exclude_none=True)


if __name__ == "__main__":
    print(asyncio.run(call(*sys.argv[1:])))

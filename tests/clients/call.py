"""Makes one tool call with the official Python client and prints its result as JSON.

Usage: call.py ERA TOOL ARGUMENTS COMMAND...
"""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters


async def call(era: str, tool: str, arguments: str, command: str, *args: str) -> str:
    server = StdioServerParameters(command=command, args=list(args))
    async with Client(server, mode="legacy" if era == "legacy" else "auto", read_timeout_seconds=120) as client:
        if (client.protocol_version >= "2026-07-28") != (era == "modern"):
            raise RuntimeError(f"wanted the {era} era, but got {client.protocol_version}")
        await client.list_tools()
        result = await client.call_tool(tool, json.loads(arguments))
        return result.model_dump_json(by_alias=True, exclude_none=True)


if __name__ == "__main__":
    print(asyncio.run(call(*sys.argv[1:])))

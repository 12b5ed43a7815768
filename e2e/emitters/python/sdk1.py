"""The three calls through version 1 of the official SDK, which Logfire and OpenLLMetry patch."""

import scenario
from mcp.server.fastmcp import FastMCP
from mcp.shared.memory import create_connected_server_and_client_session


async def call_tools() -> None:
    server = FastMCP("demo-mcp", log_level="ERROR")
    server.tool()(scenario.summarize)
    server.tool()(scenario.fetch_page)
    async with create_connected_server_and_client_session(server) as client:
        for name, arguments in scenario.CALLS:
            await client.call_tool(name, arguments)

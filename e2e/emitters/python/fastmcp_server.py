"""FastMCP. With --record, a middleware puts the call's text on FastMCP's span."""

import asyncio
import json
import sys

import scenario
from fastmcp import Client, FastMCP
from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
from fastmcp.tools import ToolResult
from mcp.types import CallToolRequestParams
from opentelemetry import trace


class RecordText(Middleware):
    async def on_call_tool(
        self, context: MiddlewareContext[CallToolRequestParams], call_next: CallNext[CallToolRequestParams, ToolResult]
    ) -> ToolResult:
        span = trace.get_current_span()
        span.set_attribute("gen_ai.tool.call.arguments", json.dumps(context.message.arguments))
        result = await call_next(context)
        span.set_attribute("gen_ai.tool.call.result", result.model_dump_json(exclude_none=True))
        return result


async def main() -> None:
    scenario.start_tracing()
    server = FastMCP("demo-mcp")
    if "--record" in sys.argv:
        server.add_middleware(RecordText())
    server.tool(scenario.summarize)
    server.tool(scenario.fetch_page)
    async with Client(server) as client:
        for name, arguments in scenario.CALLS:
            await client.call_tool(name, arguments)


asyncio.run(main())

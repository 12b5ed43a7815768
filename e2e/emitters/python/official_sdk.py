"""The official Python SDK. With --record, a middleware puts the call's text on the SDK's span."""

import asyncio
import json
import sys
from typing import Any

import scenario
from mcp import Client
from mcp.server import MCPServer
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from opentelemetry import trace
from pydantic_core import to_jsonable_python


async def record_text(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
    if ctx.method != "tools/call":
        return await call_next(ctx)
    span = trace.get_current_span()
    span.set_attribute("gen_ai.tool.call.arguments", json.dumps((ctx.params or {}).get("arguments")))
    result = await call_next(ctx)
    span.set_attribute("gen_ai.tool.call.result", json.dumps(to_jsonable_python(result)))
    return result


async def main() -> None:
    scenario.start_tracing()
    server = MCPServer("demo-mcp")
    if "--record" in sys.argv:
        server.middleware.append(record_text)
    server.tool()(scenario.summarize)
    server.tool()(scenario.fetch_page)
    async with Client(server) as client:
        for name, arguments in scenario.CALLS:
            await client.call_tool(name, arguments)


asyncio.run(main())

"""OpenLLMetry's MCP instrumentation."""

import asyncio

import scenario
import sdk1
from opentelemetry.instrumentation.mcp import McpInstrumentor

McpInstrumentor().instrument(tracer_provider=scenario.start_tracing())
asyncio.run(sdk1.call_tools())

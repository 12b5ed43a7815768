"""Logfire's MCP instrumentation."""

import asyncio

import logfire
import sdk1

# Logfire exports to OTEL_EXPORTER_OTLP_ENDPOINT by itself.
logfire.configure(service_name="demo-mcp", send_to_logfire=False, console=False, metrics=False)
logfire.instrument_mcp()
asyncio.run(sdk1.call_tools())

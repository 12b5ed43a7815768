"""Logfire's MCP instrumentation. With --password, the one call holds a word that Logfire scrubs, unless --raw."""

import asyncio
import sys

import logfire
import scenario
import sdk1

if "--password" in sys.argv:
    scenario.CALLS = [("summarize", {"text": f"{scenario.SENTENCE} and your password."})]

# Logfire exports to OTEL_EXPORTER_OTLP_ENDPOINT by itself.
logfire.configure(
    service_name="demo-mcp",
    send_to_logfire=False,
    console=False,
    metrics=False,
    scrubbing=False if "--raw" in sys.argv else None,
)
logfire.instrument_mcp()
asyncio.run(sdk1.call_tools())

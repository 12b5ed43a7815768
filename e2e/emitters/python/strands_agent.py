"""Strands' tracer, called as its tool executor calls it."""

import scenario
from strands.telemetry.tracer import get_tracer

scenario.start_tracing()
tracer = get_tracer()
for i, (name, arguments) in enumerate(scenario.CALLS):
    span = tracer.start_tool_call_span({"name": name, "toolUseId": f"call-{i}", "input": arguments})
    text = getattr(scenario, name)(**arguments)
    tracer.end_tool_call_span(span, {"toolUseId": f"call-{i}", "status": "success", "content": [{"text": text}]})

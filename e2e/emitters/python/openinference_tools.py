"""OpenInference's tool spans. With --hide, it hides inputs and outputs."""

import sys

import scenario
from openinference.instrumentation import OITracer, TraceConfig

hide = "--hide" in sys.argv
tracer = OITracer(scenario.start_tracing().get_tracer("demo"), TraceConfig(hide_inputs=hide, hide_outputs=hide))
tools = {"summarize": tracer.tool(scenario.summarize), "fetch_page": tracer.tool(scenario.fetch_page)}
for name, arguments in scenario.CALLS:
    tools[name](*arguments.values())

"""A Google ADK agent, with a scripted model."""

import asyncio
from collections.abc import AsyncGenerator

import scenario
from google.adk.agents import Agent
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, Part

calls = list(scenario.CALLS)


class Scripted(BaseLlm):
    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse]:
        part = Part(text="Done.")
        if calls:
            name, arguments = calls.pop(0)
            part = Part.from_function_call(name=name, args=arguments)
        yield LlmResponse(content=Content(role="model", parts=[part]))


scenario.start_tracing()
agent = Agent(name="demo", model=Scripted(model="scripted"), tools=[scenario.summarize, scenario.fetch_page])
asyncio.run(InMemoryRunner(agent).run_debug("Use the tools.", quiet=True))

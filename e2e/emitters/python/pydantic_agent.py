"""A pydantic-ai agent, with a scripted model."""

import scenario
from pydantic_ai import Agent
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

calls = list(scenario.CALLS)


def model(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    return ModelResponse([ToolCallPart(*calls.pop(0)) if calls else TextPart("Done.")])


scenario.start_tracing()
Agent.instrument_all()
Agent(FunctionModel(model), tools=[scenario.summarize, scenario.fetch_page]).run_sync("Use the tools.")

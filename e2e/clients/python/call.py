"""Runs the plan in argv[1] with the official Python client, and prints a report.

clients_test.go defines both formats.
"""

import asyncio
import json
import os
import sys
from typing import Any

from mcp import Client, StdioServerParameters


async def run(plan: dict[str, Any]) -> dict[str, Any]:
    errors: list[str] = []
    answers: list[dict[str, Any]] = []

    async def on_message(message: object) -> None:
        if isinstance(message, Exception):
            errors.append(repr(message))

    server = plan["url"] or StdioServerParameters(
        command=plan["command"][0], args=plan["command"][1:], env=dict(os.environ)
    )
    mode = plan["protocol"] if plan["modern"] else "legacy"
    async with Client(server, mode=mode, message_handler=on_message) as client:
        await client.list_tools()
        for call in plan["calls"]:
            try:
                result = await client.call_tool(call["tool"], {"text": call["text"]})
            except Exception as error:  # noqa: BLE001 (the report says what was thrown)
                answers.append({"thrown": repr(error)})
            else:
                answers.append({"result": result.model_dump(mode="json", by_alias=True, exclude_none=True)})
    return {"errors": errors, "answers": answers}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(run(json.loads(sys.argv[1])))))

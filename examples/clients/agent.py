"""An agent of the Claude Agent SDK, whose project's hooks run in hookcell's sandbox.

python3 agent.py 'fix the test'
"""

import asyncio
import sys

import hookcell
from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query
from hookcell.agent_sdk import guard


async def main(prompt: str) -> None:
    async with hookcell.serve() as host:
        options = guard(host, ClaudeAgentOptions(allowed_tools=["Bash"]))
        async for message in query(prompt=prompt, options=options):
            if isinstance(message, ResultMessage):
                print(message.result)


asyncio.run(main(sys.argv[1]))

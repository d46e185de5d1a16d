"""The adapters, with the real libraries."""

import asyncio
import json
import re
import subprocess
import sys

import anthropic
import mcp
import pytest

from layerperm import Guard
from layerperm.hosts.sdk.functions import Denied, guarded, tool_result

SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("db")

@server.tool(annotations={"readOnlyHint": True})
def query(database: str) -> str:
    return "rows of " + database

@server.tool(annotations={"destructiveHint": True, "readOnlyHint": True})
def drop() -> str:
    return "dropped"

server.run()
"""


def test_a_function_runs_only_when_allowed_however_its_arguments_are_passed(world, monkeypatch):
    monkeypatch.chdir(world.project)
    guard = Guard(world.engine(policy={"deny": ["Read(/private/**)"]}))

    @guarded(guard)
    def read_file(path="private/a"):
        return "read"

    @guarded(guard, "Read")
    async def fetch(**given):
        return "read"

    assert read_file("a") == read_file(world.project / "a") == asyncio.run(fetch(file_path="a")) == "read"
    for call in (
        read_file,
        lambda: read_file(path="private/b"),
        lambda: asyncio.run(fetch(path="private/c")),
    ):
        with pytest.raises(Denied, match="project layer"):
            call()
    monkeypatch.chdir(world.write("private/a").parent)
    with pytest.raises(Denied):
        read_file("a")


@pytest.mark.parametrize("reply", [{"error": {"code": 1, "message": "x"}}, {"result": {"tools": None}}])
def test_the_proxy_refuses_while_the_tools_cannot_be_listed(world, reply):
    server = f"""import json, sys
for line in sys.stdin:
    print(json.dumps({{"jsonrpc": "2.0", "id": json.loads(line)["id"], **{reply}}}), flush=True)"""
    arguments = ["mcp", "--allowed-tools", "mcp__server", *world.options, "--", sys.executable, "-c", server]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": world.project}
    with subprocess.Popen([sys.executable, "-m", "layerperm", *arguments], **pipes) as proxy:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "drop"}}
        print(json.dumps(call), file=proxy.stdin, flush=True)
        assert "did not list" in proxy.stdout.readline()


def test_a_refusal_goes_through_the_anthropic_client(world, server):
    server.reply = b'{"content": []}'
    block = tool_result("toolu_1", Guard(world.engine()).check("bash", {"command": "rm -rf ~"}))
    client = anthropic.Anthropic(api_key="none", base_url=server.url)
    client.messages.create(model="m", max_tokens=1, messages=[{"role": "user", "content": [block]}])
    assert b'"is_error":true' in server.requests[0][1] and b"Denied" in server.requests[0][1]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_proxy_guards_a_real_server_for_a_real_client(world, mode):
    rule = '[[rule]]\neffect = "deny"\ntool = "mcp__db"\nargs = { database = "prod*" }'
    world.policy("org", rule)
    script = world.write("server.py", SERVER)
    arguments = ["-m", "layerperm", "mcp", "--name", "db", *world.options, "--", sys.executable, str(script)]
    parameters = mcp.StdioServerParameters(command=sys.executable, args=arguments, cwd=world.project)

    async def session():
        async with mcp.Client(parameters, mode=mode) as client:

            async def call(name, **args):
                result = await client.call_tool(name, args)
                return result.is_error, result.content[0].text

            assert "layerperm approve" in (await call("query", database="dev"))[1]  # its hint is not believed
            assert {tool.name for tool in (await client.list_tools()).tools} == {"query", "drop"}
            world.policy("org", f'trusted_servers = ["db"]\n{rule}')
            assert await call("query", database="dev") == (False, "rows of dev")
            assert (await call("query", database="production"))[0]
            world.policy("org", 'allow = ["mcp__db__*"]')
            refused, text = await call("drop")
            assert refused and "destructive" in text
            world.cli("approve", re.search(r"approve (\w+)", text)[1])
            assert [(await call("drop"))[0] for _ in range(2)] == [False, True]

    asyncio.run(asyncio.wait_for(session(), 60))

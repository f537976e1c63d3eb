import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from datavet.agents.tools.mcp_servers import Server
from datavet.errors import DatavetError, InputError
from tests.support.agents import DONE, configured, define, loaded, run
from tests.support.scripted import Fails, call
from tests.support.tables import ROOT

SERVER = str(ROOT / "tests/support/mcp_server.py")


def serve(**server):
    define(mcp_servers=["shop"])
    stdio = {} if "url" in server else {"command": sys.executable, "args": [SERVER, "orders.log"]}
    configured("mcp.yaml", {"servers": {"shop": {"enabled": True, **stdio, **server}}})


def test_no_server_starts_until_it_is_enabled(model):
    serve(enabled=False)
    model.will(DONE)
    run()
    assert not Path("orders.log").exists()
    assert "lacks `enabled: true`" in loaded().warnings[0]


def test_tools_and_resources_over_stdio_and_a_retry_repeats_no_call(model, monkeypatch):
    monkeypatch.setenv("SHOP_PASS", "open-sesame")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-servers")
    serve(env={"PASS": "${SHOP_PASS}"})
    model.will(call("mcp_shop_order", item="tea"), call("mcp_shop_order", item="unicorn"), Fails(400))
    with pytest.raises(DatavetError, match="refused the request"):
        run()
    model.will(call("list_mcp_resources"), call("read_mcp_resource", uri="shop://hours"), DONE)
    run()
    assert model.last_message(1) == "ordered tea with [key] and None"
    assert re.match("Error.*out of stock", model.last_message(2))
    assert [model.last_message(at) for at in (4, 5)] == ["shop shop://hours: Opening hours", "Nine to five."]
    assert "Nine to five" not in str(model.requests[:5])
    assert Path("orders.log").read_text() == "tea\n"
    assert not [
        child
        for child in psutil.Process().children(recursive=True)
        if child.status() != "zombie" and SERVER in child.cmdline()
    ]


def test_nothing_of_a_call_or_its_result_is_dropped_and_no_names_collide(model):
    def the_tool_for(name):
        def reply(request):
            [found] = (tool["function"] for tool in request["tools"] if name in tool["function"]["description"])
            return call(found["name"])

        return reply

    serve()
    names = ("查询", "删除", "x" * 70 + "a", "x" * 70 + "b")
    model.will(call("mcp_shop_stock", config="back room"), *map(the_tool_for, names), DONE)
    run()
    assert all(part in model.last_message(1) for part in ("shop://hours", '"config": "back room"', '"left": 7'))
    assert [model.last_message(at) for at in range(2, 6)] == [f"ran {name}" for name in names]
    assert all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name in model.tool_names(0))


def test_over_http(model):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with subprocess.Popen([sys.executable, SERVER, "orders.log", str(port)]) as server:
        try:
            while server.poll() is None and not psutil.Process(server.pid).net_connections():
                time.sleep(0.1)
            serve(url=f"http://127.0.0.1:{port}/mcp")
            model.will(call("mcp_shop_order", item="milk"), DONE)
            run()
        finally:
            server.kill()
    assert Path("orders.log").read_text() == "milk\n"


@pytest.mark.parametrize("server", [{"command": "./no-such-program"}, {"args": ["-c", "pass"]}])
def test_a_server_that_does_not_start_is_named(model, server):
    serve(**server)
    with pytest.raises(InputError, match=r"The MCP server shop .* Check it in config/mcp.yaml"):
        run()


def test_a_silent_server_is_reported_as_a_time_out(model):
    serve(args=["-c", "import sys; sys.stdin.read()"], timeout_seconds=1)
    with pytest.raises(InputError, match="did not answer within its timeout_seconds"):
        run()


def test_an_address_where_nothing_listens_is_named(model):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        serve(url=f"http://127.0.0.1:{unused.getsockname()[1]}/mcp", timeout_seconds=2)
        with pytest.raises(InputError, match="The MCP server shop"):
            run()


@pytest.mark.parametrize(
    ("server", "value", "is_secret"),
    [
        ({"env": {"REGION": "${WHERE}"}}, "eu-central-1", False),
        ({"args": ["--database", "${WHERE}"]}, "warehouse_prod", False),
        ({"args": ["${WHERE}"]}, "https://wiki.example.org/docs", False),
        ({"args": ["--token", "${WHERE}"]}, "plain-words", True),
        ({"args": ["--api-key=${WHERE}"]}, "plain-words", True),
        ({"env": {"DB_PASSWORD": "${WHERE}"}}, "plain-words", True),
        ({"args": ["postgresql://me:${WHERE}@db/shop"]}, "plain-words", True),
        ({"args": ["${WHERE}"]}, "postgresql://me:plain-words@db/shop", True),
        ({"args": ["${WHERE}"]}, "ab_4f9Xk27Qm01zTT", True),
    ],
)
def test_only_a_placeholder_that_may_be_a_secret_is_kept_from_the_model(monkeypatch, server, value, is_secret):
    monkeypatch.setenv("WHERE", value)
    assert (value in Server(command="any", **server).secrets()) == is_secret

"""The page's guard, around an application that answers everything."""

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from datavet.settings import private_folder
from datavet_cli.app.access import Guard, page_token

PAGE, STREAM = "http://127.0.0.1:8501", "ws://127.0.0.1:8501/stream"


@pytest.fixture
def browser():
    async def stream(socket):
        await socket.accept()
        await socket.send_text("in")

    routes = [WebSocketRoute("/stream", stream), Route("/{path:path}", lambda _: PlainTextResponse("in"))]
    return TestClient(Guard(Starlette(routes=routes), page_token()), base_url=PAGE)


def test_only_the_printed_address_opens_the_page_and_then_its_parts(browser):
    assert {browser.get(path).status_code for path in ("/", "/?token=", "/?token=é", "/media/a.csv")} == {403}
    with pytest.raises(WebSocketDisconnect), browser.websocket_connect(STREAM):
        pass
    assert [browser.get(path).text for path in (f"/?token={page_token()}", "/media/a.csv")] == ["in", "in"]
    with browser.websocket_connect(STREAM, headers={"origin": PAGE}) as socket:
        assert socket.receive_text() == "in"
    assert not (private_folder("page") / "token").stat().st_mode & 0o077


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9000"}, 200),
        ({"host": "elsewhere.invalid:8501"}, 403),
        ({"host": "localhost.elsewhere.invalid"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
    ],
)
def test_the_token_counts_only_under_the_pages_own_names(browser, headers, status):
    assert browser.get(f"/?token={page_token()}", headers=headers).status_code == status

"""A model's server on loopback that gives scripted replies, and records what it was sent."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def call(tool, /, **arguments):
    return calls((tool, json.dumps(arguments)))


def calls(*pairs):
    sent = [
        {"id": f"id{at}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for at, (name, arguments) in enumerate(pairs)
    ]
    return {"content": None, "tool_calls": sent}


def says(text, **more):
    return {"content": text, **more}


def action(tool, /, **arguments):
    return says(json.dumps({"thought": "next", "action": tool, "action_input": arguments}))


@dataclass
class Fails:
    status: int
    message: str = "trouble"
    code: str | None = None
    headers: dict = field(default_factory=dict)
    details: list = field(default_factory=list)


@dataclass
class Raw:
    """A body that is sent as it is, with the status 200."""

    body: bytes
    content_type: str = "application/json"


class Hangs:
    pass


class Drips:
    pass


class Lenient:
    """A provider that refuses nothing. `providers.py` has the strict ones."""

    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}

    def refusal(self, path, request):
        return None

    def own_api(self, path, request):
        """Return the status and the body for a path outside OpenAI's API."""
        return 404, b"404 page not found"

    def as_chat(self, request):
        return request

    def error_body(self, fails):
        return {"error": {"message": fails.message, "code": fails.code}}

    def body(self, request, message):
        if "input" in request:
            return _response(request, message)
        choice = {"index": 0, "finish_reason": message.pop("finish_reason", "stop"), "message": message}
        return {"id": "r", "object": "chat.completion", "model": "m", "choices": [choice], "usage": self.usage}


def _response(request, message):
    """Return the message in the form of the Responses API."""
    thought = {"type": "reasoning", "id": f"rs_{len(request['input'])}", "summary": []}
    thought |= (
        {"encrypted_content": "gAAAA" * 200} if "reasoning.encrypted_content" in request.get("include", ()) else {}
    )
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": message["content"]}]}
    made = [
        {"type": "function_call", "call_id": call["id"], **call["function"]} for call in message.get("tool_calls", ())
    ]
    usage = {"input_tokens": 1000, "output_tokens": 150, "input_tokens_details": {"cached_tokens": 600}}
    return {
        "object": "response",
        "status": "completed",
        "error": None,
        "output": [thought, *(made or [said])],
        "usage": usage,
    }


class ScriptedModel(ThreadingHTTPServer):
    """A reply may be a function of the request."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests, self.sent_headers, self.paths = [], [], [], []
        self.otherwise = Fails(400, "the script ran out")
        self.provider, self.offers, self.completions = Lenient(), [], 0
        self.closing = threading.Event()

    def __enter__(self):
        self._serving = threading.Thread(target=self._serve, daemon=True)
        self._serving.start()
        return self

    def _serve(self):
        """`serve_forever` would have to poll, or else keep each test waiting for its end."""
        while not self.closing.is_set():
            self.handle_request()

    def __exit__(self, *_):
        self.closing.set()
        socket.create_connection(self.server_address).close()
        self._serving.join()
        self.server_close()

    def will(self, *replies):
        self.script += replies

    def last_message(self, request):
        return self.requests[request]["messages"][-1]["content"]

    def tool_names(self, request):
        return [tool["function"]["name"] for tool in self.requests[request].get("tools", [])]

    def everything_sent(self):
        return json.dumps(self.requests, ensure_ascii=False)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.startswith("/api/"):
            self._send(*server.provider.own_api(self.path, request))
            return
        server.requests.append(request)
        server.sent_headers.append({name.lower(): value for name, value in self.headers.items()})
        server.paths.append(self.path)
        provider = server.provider
        reply = provider.refusal(self.path, request) or (server.script.pop(0) if server.script else server.otherwise)
        reply = reply(provider.as_chat(request)) if callable(reply) else reply
        if isinstance(reply, Hangs):
            server.closing.wait(60)
        elif isinstance(reply, Drips):
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                while not server.closing.wait(0.1):
                    self.wfile.write(b" ")
        elif isinstance(reply, Raw):
            self._send(200, reply.body, {"Content-Type": reply.content_type})
        elif isinstance(reply, Fails):
            self._send(reply.status, provider.error_body(reply), reply.headers)
        else:
            server.completions += 1
            self._send(200, provider.body(request, {"role": "assistant", **reply}))

    def do_GET(self):
        if not self.path.endswith("/models"):
            return self._send(*self.server.provider.own_api(self.path, None))
        return self._send(200, {"object": "list", "data": [{"id": name} for name in self.server.offers]})

    def _send(self, status, content, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass

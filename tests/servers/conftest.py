import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

import kpgen
from kpgen.servers import client


class Mock:
    """A chat server on loopback. `respond` maps a request to (status, body, headers)."""

    def __init__(self):
        self.requests, self.keys = [], []
        self.respond = self.answer
        self.models = []  # what it lists

    def answer(self, request, text='["tidal power", "sea level"]', logprobs=(-0.5, -1.0), n=None, **fields):
        choice = {
            "message": {"role": "assistant", "content": text},
            "finish_reason": "stop",
            "logprobs": logprobs and {"content": [{"token": "x", "logprob": value} for value in logprobs]},
        } | fields
        n = request.get("n", 1) if n is None else n
        body = {
            "model": request["model"] + "-2024",
            "system_fingerprint": "fp_1",
            "choices": [{"index": i, **choice} for i in range(n)],
            "usage": {"prompt_tokens": 100, "completion_tokens": 2 * n},
        }
        return 200, body, {}

    @staticmethod
    def error(status, message, headers=None, **fields):
        return status, {"error": {"message": message, **fields}}, headers or {}

    def reject(self, message, when, status=400, **fields):
        """Reject the requests that `when` picks, and treat the others as before."""
        before = self.respond
        self.respond = lambda r: self.error(status, message, **fields) if when(r) else before(r)

    @staticmethod
    def is_about(request, document):
        return any(f"Tides {document}." in turn["content"] for turn in request["messages"])


@pytest.fixture
def mock(monkeypatch):
    mock = Mock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append(request)
            mock.keys.append(self.headers["Authorization"])
            self.reply(*mock.respond(request))

        def do_GET(self):
            self.reply(200, {"object": "list", "data": mock.models}, {})

        def reply(self, status, body, headers):
            if status is None:  # hang up
                return
            data = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

        def handle_error(self, request, address):
            if not isinstance(sys.exception(), ConnectionError):  # a client may give up waiting
                super().handle_error(request, address)

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        mock.url = f"http://127.0.0.1:{server.server_port}/v1"
        monkeypatch.setenv("OPENAI_BASE_URL", mock.url)
        monkeypatch.setattr(client, "FIRST_WAIT", 0.001)
        yield mock
        server.shutdown()


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("KPGEN_CONCURRENCY", raising=False)
    monkeypatch.delenv("KPGEN_TIMEOUT", raising=False)


@pytest.fixture
def generate():
    """`kpgen.generate` on documents "0", "1" and so on, through the server that the test set up."""

    def generate(documents=1, model="small", abstract="The sea rises.", **settings):
        ids = [str(i) for i in range(documents)]
        docs = pd.DataFrame({"id": ids, "title": [f"Tides {i}." for i in ids], "abstract": abstract})
        return kpgen.generate(docs, model, **{"n": 3, "backend": "openai", "progress": False, **settings})

    return generate

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "caché"
    monkeypatch.setenv("RUMORBENCH_CACHE", str(folder))
    return folder


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.asked.append(path)
        self.server.tokens.append(self.headers.get("Authorization"))
        reply = self.server.files.get(path)
        if callable(reply):
            reply(self)
        elif reply is None:
            self.answer(b"", status=404)
        else:
            self.answer(reply)

    def answer(self, body, status=200, length=None, headers=()):
        self.send_response(status)
        for header in (("Content-Length", str(length or len(body))), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves `files`, which maps a path to bytes or to a function that answers."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.asked, running.tokens = {}, [], []
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def hub(server, cache, monkeypatch):
    """The server, standing in for the Hugging Face Hub."""
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setenv("HF_TOKEN", "test-token")
    return server

"""A loopback HTTP server that stands in for the UKSSDC's service and for GitHub."""

import json
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from grbplateau.io.datasets import download

SHUTDOWN_POLL_SECONDS = 0.01


class MockRequestHandler(BaseHTTPRequestHandler):
    """Serves the server's `responses`. The decoded body of a POST request is in `json_body`."""

    def do_GET(self):
        self.server.requested_paths.append(self.path)
        response = self.server.responses.get(self.path)
        if response is None:
            self.send_error(HTTPStatus.NOT_FOUND)
        elif callable(response):
            response(self)
        else:
            self.send_content(response, content_length=len(response))

    def do_POST(self):
        self.json_body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.json_bodies.append(self.json_body)
        self.do_GET()

    def send_content(self, content, *, content_length=None):
        self.send_response(HTTPStatus.OK)
        if content_length is not None:
            self.send_header("Content-Length", str(content_length))
        self.end_headers()
        self.wfile.write(content)

    def withhold_response(self):
        """Keep the connection open until the test ends, so that the client times out."""
        self.server.test_finished.wait()

    def log_message(self, *_):
        pass


class MockServer(ThreadingHTTPServer):
    """`responses` maps a URL path to bytes, or to a function of the `MockRequestHandler`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), MockRequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.responses = {}
        self.requested_paths = []
        self.json_bodies = []
        self.test_finished = threading.Event()


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("GRBPLATEAU_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def mock_server(cache_directory, monkeypatch):
    """A running server at the UKSSDC's URL, with an empty cache and no delay between retries."""
    monkeypatch.setattr(download, "RETRY_DELAYS_SECONDS", (0, 0))
    monkeypatch.setattr(download, "_cooldown_end_by_url", {})
    with MockServer() as server:
        monkeypatch.setenv("GRBPLATEAU_UKSSDC", server.url)
        threading.Thread(
            target=server.serve_forever, args=(SHUTDOWN_POLL_SECONDS,), daemon=True
        ).start()
        yield server
        server.test_finished.set()
        server.shutdown()

"""What `notify.url` names in the tests: an HTTP server on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

SECRET = "s3cret-topic"


class Post(NamedTuple):
    path: str
    title: str | None
    kind: str
    body: str


class Listener(ThreadingHTTPServer):
    """It answers with `status`, and only once `answers` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/{SECRET}"
        self.posts, self.status, self.answers = [], 200, threading.Event()
        self.answers.set()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def bodies(self):
        return [each.body for each in self.posts]

    def __exit__(self, *_):
        self.answers.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.posts.append(Post(self.path, self.headers["Title"], self.headers["Content-Type"], body))
        self.server.answers.wait()
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass

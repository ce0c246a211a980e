"""A Hugging Face hub on loopback, with one repository and a second server for its large files."""

import hashlib
import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

REPOSITORY = "owner/model"
LARGE_BYTES = 100_000


@dataclass
class Request:
    method: str
    path: str
    to_storage: bool
    authorization: str | None
    first_byte: int


class MockHub:
    def __init__(self, files):
        self.files = files
        self.commit = "c0" * 20
        self.etag = None  # Replaces every file's own.
        self.status = None  # Replaces every answer.
        self.faults = []  # One for each of the next downloads from storage.
        self.requests = []
        self.stalled = threading.Event()
        self.release = threading.Event()
        self.servers = [ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
        self.url, self.storage_url = (f"http://127.0.0.1:{server.server_port}" for server in self.servers)
        for server in self.servers:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.release.set()
        for server in self.servers:
            server.shutdown()
            server.server_close()

    def downloads(self):
        return [request for request in self.requests if request.to_storage and request.method == "GET"]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub = self.server.hub
        path = unquote(self.path.partition("?")[0])
        first_byte = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        to_storage = self.server is hub.servers[1]
        hub.requests.append(
            Request(self.command, path, to_storage, self.headers["Authorization"], first_byte)
        )
        with suppress(ConnectionError):
            if hub.status:
                self.answer(hub.status, b"refused")
            elif to_storage:
                self.serve_large(hub, hub.files[path[1:]], first_byte)
            else:
                self.serve_hub(hub, path)

    do_HEAD = do_GET

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def serve_hub(self, hub, path):
        if "owner/old-name" in path:
            return self.answer(307, b"moved", {"Location": self.path.replace("owner/old-name", REPOSITORY)})
        if path == f"/api/models/{REPOSITORY}/revision/main":
            listing = {
                "id": REPOSITORY,
                "sha": hub.commit,
                "siblings": [{"rfilename": name} for name in hub.files],
            }
            return self.answer(200, json.dumps(listing).encode())
        name = path.removeprefix(f"/{REPOSITORY}/resolve/").partition("/")[2]
        if name not in hub.files:
            return self.answer(404)
        data = hub.files[name]
        headers = {"X-Repo-Commit": hub.commit}
        if len(data) < LARGE_BYTES:
            return self.answer(
                200, data, headers | {"ETag": f'W/"{hub.etag or hashlib.sha1(data).hexdigest()}"'}
            )
        headers["X-Linked-Etag"] = f'"{hashlib.sha256(data).hexdigest()}"'
        headers["X-Linked-Size"] = len(data)
        self.answer(302, b"found", headers | {"Location": f"{hub.storage_url}/{quote(name)}"})

    def serve_large(self, hub, data, first_byte):
        fault = hub.faults.pop(0) if hub.faults and self.command == "GET" else None
        if fault == "busy":
            return self.answer(503, b"busy")
        if fault == "no ranges":
            first_byte = 0
        body = data[first_byte:]
        if fault == "corrupt":
            body = body[:-1] + b"?"
        if fault == "too long":
            body += b" "
        headers = {"Content-Length": len(body), "ETag": '"storage"'}
        if first_byte:
            headers["Content-Range"] = f"bytes {first_byte}-{len(data) - 1}/{len(data)}"
        half = len(body) // 2
        self.answer(206 if first_byte else 200, body[:half] if fault in ("cut", "stall") else body, headers)
        if fault == "stall":
            hub.stalled.set()
            hub.release.wait(60)
            self.wfile.write(body[half:])
